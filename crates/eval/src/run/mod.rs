//! One run, one way through: act, observe, check, conclude, persist.

mod act;
mod acted;
mod check;
pub(crate) mod conclude;
mod context;
mod converse;
pub(crate) mod coverage;
mod error;
mod goldens;
mod judges;
mod kept;
mod logs;
mod observe;
mod own_tools;
mod persist;
mod pipeline;
mod prepare;
mod resources;
mod rules;
mod scrub;
#[cfg(feature = "mcp")]
mod servers;
mod tool_faults;
mod trial;
mod users;

pub(crate) use goldens::{PendingGoldens, has_goldens};
pub use kept::KeptRun;
pub(crate) use kept::Origin;
pub(crate) use logs::grade_logs;
pub(crate) use observe::{observe_command, observe_function, observe_query};
pub(crate) use persist::{clear_failures, clear_heading};
pub(crate) use pipeline::{lost, perform};
pub(crate) use resources::{Keep, Resources};
pub(crate) use trial::{Plain, Trial};
