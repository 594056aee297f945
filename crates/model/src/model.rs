//! The interface that every model has.

use async_trait::async_trait;
use dryturn_messages::{History, Reply, ToolSpec};
use serde_json::Value;

/// Decides what an agent does next.
#[async_trait]
pub trait Model: Send + Sync {
    /// The next reply in the conversation.
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError>;
}

/// All that a model is shown.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The system prompt, which may be empty.
    pub instructions: &'a str,
    /// The conversation so far. Every call in it has a result.
    pub history: &'a History,
    /// The tools on offer.
    pub tools: &'a [&'a ToolSpec],
    /// The JSON Schema that a final answer must meet.
    pub answer_schema: Option<&'a Value>,
}

impl<'a> Request<'a> {
    /// A request with no instructions, tools or schema.
    pub fn new(history: &'a History) -> Self {
        Self { instructions: "", history, tools: &[], answer_schema: None }
    }
}

/// The model gave no reply.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ModelError(pub String);
