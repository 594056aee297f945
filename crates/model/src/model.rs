//! The interface that every model has.

use async_trait::async_trait;
use dryturn_messages::wire::{ServiceRequest, ServiceResponse};
use dryturn_messages::{Reply, Request, Usage};

/// Decides what an agent does next.
#[async_trait]
pub trait Model: Send + Sync {
    /// The next reply in the conversation.
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError>;

    /// Asks its provider what an agent asked, other than a reply. It is `None` if the model has no
    /// provider that could answer.
    async fn pass_on(
        &self,
        _asked: ServiceRequest<'_>,
    ) -> Result<Option<ServiceResponse>, ModelError> {
        Ok(None)
    }
}

/// Turns texts into vectors.
#[async_trait]
pub trait Embedder: Send + Sync {
    /// A vector for each of `texts`.
    async fn embed(&self, texts: &[&str]) -> Result<Embeddings, ModelError>;
}

/// What an [`Embedder`] gives.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Embeddings {
    /// One for each text, in order.
    pub vectors: Vec<Vec<f64>>,
    /// What they cost, if known.
    pub usage: Option<Usage>,
    /// The model that made them.
    pub model: String,
}

/// The model gave no reply.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ModelError(pub String);
