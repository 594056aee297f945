//! Providers' wire formats.
//!
//! Each API has a folder that writes its requests, and writes and reads its responses and streams.
//! [`Api`] chooses the folder.
//!
//! Lists of messages are the exception. The formats differ mostly in their names for the same things,
//! and real logs mix them, so one [`Reader`] reads them all: OpenAI Chat and Responses, Anthropic
//! Messages, LangChain's serialised messages, and the parts that OpenTelemetry and Gemini use.

mod anthropic;
mod chat;
mod gemini;
mod responses;

mod api;
mod error;
mod events;
mod fault;
mod format;
mod guard;
mod incoming;
mod object;
mod openai;
mod raw;
mod reader;
mod request;
mod response;
mod route;
mod schema;
mod shown;
mod stored;
mod usage;
mod values;

pub use crate::api::Api;
pub use crate::relay::{
    RawRequest, RawResponse, Relay, ResponseSink, Service, ServiceRequest, ServiceResponse,
};
pub use error::WireError;
pub use gemini::GeminiReader;
pub use guard::{skip_value, skip_value_except};
pub use incoming::Incoming;
pub use object::Object;
pub use raw::Raw;
pub use reader::{Reader, STOP_KEYS, result_content, stop_in_log, stop_named};
pub use request::{prompt_text, read_tool};
use route::Delivery;
pub use route::Route;
pub use shown::{Shown, shown_in, shown_in_request};
pub use stored::StoredResponses;
pub use usage::read_usage;
