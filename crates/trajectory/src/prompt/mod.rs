//! What a model is told besides the conversation: the system prompt and the tools on offer.

mod changes;
mod pool;
mod table;

pub use changes::{Change, Changes};
pub use table::{PromptPart, PromptTable};
