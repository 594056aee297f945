//! The interface that every model has.

use std::time::Duration;

use async_trait::async_trait;
use dryturn_messages::wire::{ServiceRequest, ServiceResponse};
use dryturn_messages::{ModelFault, Reply, Request, Usage};

/// Decides what an agent does next.
///
/// ```
/// use async_trait::async_trait;
/// use dryturn_messages::{History, Reply};
/// use dryturn_model::{Model, ModelError, Request};
///
/// struct Counter;
///
/// #[async_trait]
/// impl Model for Counter {
///     async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
///         Ok(Reply::text(format!("I see {} messages.", request.history.messages().len())))
///     }
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let reply = Counter.reply(Request::new(&History::default())).await?;
/// assert_eq!(reply.text, "I see 0 messages.");
/// # Ok(())
/// # }
/// ```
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
#[non_exhaustive]
pub enum ModelError {
    /// It could not be reached or understood, for this reason. That says nothing about the agent.
    #[error("{0}")]
    Outage(String),
    /// A test made it fail, to see what the agent does. `fault.into()` makes one with no delay.
    #[error("the model failed with an injected {fault}")]
    Injected {
        /// What it does in place of a reply.
        fault: ModelFault,
        /// How long a scenario's run holds the fault back, as with [`Reply::delay`].
        delay: Duration,
    },
}

impl ModelError {
    /// Takes the delay out of a reply or a fault, for the one who is to wait that long.
    pub fn take_delay(replied: &mut Result<Reply, Self>) -> Duration {
        match replied {
            Ok(Reply { delay, .. }) | Err(Self::Injected { delay, .. }) => std::mem::take(delay),
            Err(Self::Outage(_)) => Duration::ZERO,
        }
    }
}

impl From<ModelFault> for ModelError {
    fn from(fault: ModelFault) -> Self {
        let delay = Duration::ZERO;
        Self::Injected { fault, delay }
    }
}
