//! A cap on what a set of models may spend between them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use dryturn_messages::{Reply, Request, Usage};

use crate::{Embedder, Embeddings, Model, ModelError};

/// Refuses further requests once the cap is reached. Those already under way may overshoot it.
#[derive(Debug)]
pub struct Budget {
    cap: f64,
    /// `None` once a reply has had no known cost.
    spent: Mutex<Option<f64>>,
}

/// A model or an embedder that draws on a [`Budget`].
pub struct Metered<M: ?Sized>(pub Arc<Budget>, pub Arc<M>);

impl Budget {
    /// A budget of `cap` US dollars.
    pub fn new(cap: f64) -> Arc<Self> {
        Arc::new(Self {
            cap,
            spent: Mutex::new(Some(0.0)),
        })
    }

    fn spent(&self) -> MutexGuard<'_, Option<f64>> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether another request may be made, and if not, why.
    pub fn allows_more(&self) -> Result<(), ModelError> {
        match *self.spent() {
            Some(spent) if spent < self.cap => Ok(()),
            Some(spent) => Err(ModelError(format!("the cost cap of ${} is reached: ${spent:.4} is spent", self.cap))),
            None => Err(ModelError("the cost cap cannot be kept, since a reply's cost is not known; give the model a `price`".to_owned())),
        }
    }

    /// Whether `message` tells of a request that this budget refused.
    pub fn refused(&self, message: &str) -> bool {
        self.allows_more().is_err() && message.contains("the cost cap ")
    }

    /// Counts what a reply cost.
    pub fn charge(&self, usage: Option<Usage>) {
        let mut spent = self.spent();
        *spent = spent
            .zip(usage.and_then(|usage| usage.cost))
            .map(|(spent, cost)| spent + cost);
    }
}

#[async_trait]
impl<M: Model + ?Sized> Model for Metered<M> {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        self.0.allows_more()?;
        self.1
            .reply(request)
            .await
            .inspect(|reply| self.0.charge(reply.usage))
    }
}

#[async_trait]
impl<M: Embedder + ?Sized> Embedder for Metered<M> {
    async fn embed(&self, texts: &[&str]) -> Result<Embeddings, ModelError> {
        self.0.allows_more()?;
        self.1
            .embed(texts)
            .await
            .inspect(|embeddings| self.0.charge(embeddings.usage))
    }
}
