#![doc = include_str!("../README.md")]

mod budget;
mod http;
mod model;
mod scripted;
mod secrets;

pub use budget::{Budget, Metered};
pub use dryturn_messages::Request;
pub use http::{ConnectError, HttpModel, ModelConfig, ModelProvider, Price};
pub use model::{Embedder, Embeddings, Model, ModelError};
pub use scripted::{Script, ScriptedModel};
pub use secrets::{keep_secret, redact, redact_within};
