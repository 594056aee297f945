#![doc = include_str!("../README.md")]

mod budget;
#[cfg(feature = "http")]
mod http;
mod model;
mod scripted;
mod secrets;

pub use budget::{Budget, Metered};
pub use dryturn_messages::{ModelFault, Request};
#[cfg(feature = "http")]
pub use http::{ConnectError, HttpModel, ModelConfig, ModelProvider, Price, RetryPolicy};
pub use model::{Embedder, Embeddings, Model, ModelError};
pub use scripted::{Script, ScriptedModel};
pub use secrets::{
    DUMMY_KEY, KEY_REMOVED, dummy_for, has_secrets, keep_secret, keep_variable_secret,
    may_hold_secret, redact, redact_bytes, redact_within, redacted,
};
