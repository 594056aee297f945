//! The model behind an agent.
//!
//! An agent holds an `Arc<dyn Model>`, so a gate can swap in a [`ScriptedModel`] and leave all the
//! rest as it ships. [`HttpModel`] is a real one: Anthropic Messages, OpenAI Chat Completions or
//! OpenAI Responses.
//!
//! ```
//! use dryturn_messages::{History, Reply};
//! use dryturn_model::{Model, Request, ScriptedModel};
//!
//! # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
//! let model = ScriptedModel::new([Reply::text("Hello.")]);
//! let reply = model.reply(Request::new(&History::default())).await.unwrap();
//! assert_eq!(reply.text, "Hello.");
//! # });
//! ```

mod budget;
mod http;
mod model;
mod scripted;
mod secrets;

pub use budget::{Budget, Metered};
pub use dryturn_messages::Request;
pub use http::{ConnectError, HttpModel, ModelConfig, Price, Provider};
pub use model::{Embedder, Embeddings, Model, ModelError};
pub use scripted::ScriptedModel;
pub use secrets::{keep_secret, redact, redact_within};
