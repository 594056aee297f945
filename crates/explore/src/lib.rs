#![doc = include_str!("../README.md")]

mod call;
mod explorer;
mod generate;
mod hints;
mod learn;
mod random;
mod schema;
mod shrink;
mod tool;
mod values;

pub use call::{Call, Outcome};
pub use explorer::{DEFAULT_CALLS, DEFAULT_RUNS, Explorer, GENERATION};
pub use generate::player::{Player, Trace};
pub use hints::{Hints, MAX_ROWS};
pub use learn::state::{Cell, State};
pub use shrink::{SHRINK_RUNS, Shrinker};
pub use tool::{Tool, ToolBuilder};
pub use values::numeric::Column;
pub use values::safe::FOLDER;
