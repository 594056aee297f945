//! Providers' wire formats.
//!
//! The formats differ mostly in their names for the same things, and real logs mix them. So there is
//! one reader for all: OpenAI Chat and Responses, Anthropic Messages, LangChain's serialised messages,
//! and the parts that OpenTelemetry and Gemini use.

mod block;
mod dialect;
mod incoming;
mod item;
mod outgoing;
mod raw;
mod request;
mod response;
mod stream;
mod usage;

pub use incoming::Incoming;
pub use item::Reader;
pub use raw::Raw;
pub use request::Api;
pub use response::WireError;
pub use usage::read_usage;
