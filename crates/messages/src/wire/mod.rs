//! Providers' wire formats.
//!
//! The formats differ mostly in their names for the same things, and real logs mix them. So there is
//! one reader for all: OpenAI Chat and Responses, Anthropic Messages, LangChain's serialised messages,
//! and the parts that OpenTelemetry and Gemini use.

mod block;
mod item;
mod raw;
mod usage;

pub use item::Reader;
pub use raw::Raw;
pub use usage::read_usage;
