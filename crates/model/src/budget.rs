//! A cap on what a set of models may spend between them.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use async_trait::async_trait;
use dryturn_messages::wire::{Service, ServiceRequest, ServiceResponse};
use dryturn_messages::{Reply, Request, Usage};

use crate::{Embedder, Embeddings, Model, ModelError};

/// Refuses further requests once the cap is reached. Those already under way may overshoot it.
///
/// ```
/// use std::sync::Arc;
///
/// use dryturn_messages::{History, Reply, Usage};
/// use dryturn_model::{Budget, Metered, Model, Request, ScriptedModel};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let mut usage = Usage::new(9000, 100);
/// usage.cost = Some(0.60);
/// let mut reply = Reply::text("Hello.");
/// reply.usage = Some(usage);
/// let model = Metered(Budget::new(0.50), Arc::new(ScriptedModel::new([reply])));
///
/// let history = History::default();
/// assert!(model.reply(Request::new(&history)).await.is_ok());
/// assert!(model.reply(Request::new(&history)).await.is_err());
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Budget {
    cap: f64,
    /// It is `None` once a reply has had no known cost.
    spent: Arc<Mutex<Option<f64>>>,
    refusal: OnceLock<ModelError>,
}

/// A model or an embedder that draws on a [`Budget`].
pub struct Metered<M: ?Sized>(pub Arc<Budget>, pub Arc<M>);

impl Budget {
    /// A budget of `cap` US dollars.
    pub fn new(cap: f64) -> Arc<Self> {
        Arc::new(Self {
            cap,
            spent: Arc::new(Mutex::new(Some(0.0))),
            refusal: OnceLock::new(),
        })
    }

    /// A budget that draws on the same money, and has a [`refusal`](Self::refusal) of its own. Give
    /// one to each run, to learn which runs the cap cut short.
    pub fn share(&self) -> Arc<Self> {
        Arc::new(Self {
            cap: self.cap,
            spent: self.spent.clone(),
            refusal: OnceLock::new(),
        })
    }

    fn spent(&self) -> MutexGuard<'_, Option<f64>> {
        self.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether another request may be made, and if not, why.
    pub fn allows_more(&self) -> Result<(), ModelError> {
        let cap = self.cap;
        let why = match *self.spent() {
            Some(spent) if spent < cap => return Ok(()),
            Some(spent) => format!("the cost cap of ${cap} is reached: ${spent:.4} is spent"),
            None => "the cost cap cannot be kept, since a reply's cost is not known; \
                     give the model a `price`"
                .to_owned(),
        };
        Err(ModelError::Outage(why))
    }

    /// Why a [`Metered`] request on this budget was refused, if one was.
    pub fn refusal(&self) -> Option<&ModelError> {
        self.refusal.get()
    }

    /// Like [`allows_more`](Self::allows_more), and remembers a [`refusal`](Self::refusal).
    pub fn admit(&self) -> Result<(), ModelError> {
        let allowed = self.allows_more();
        if let Err(why) = &allowed {
            self.refusal.get_or_init(|| why.clone());
        }
        allowed
    }

    /// Counts what a reply cost.
    pub fn charge(&self, usage: Option<Usage>) {
        let cost = usage.and_then(|usage| usage.cost);
        let mut spent = self.spent();
        *spent = match (*spent, cost) {
            (Some(spent), Some(cost)) => Some(spent + cost),
            _ => None,
        };
    }
}

#[async_trait]
impl<M: Model + ?Sized> Model for Metered<M> {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let Self(budget, model) = self;
        budget.admit()?;
        let reply = model.reply(request).await?;
        budget.charge(reply.usage);
        Ok(reply)
    }

    async fn pass_on(
        &self,
        asked: ServiceRequest<'_>,
    ) -> Result<Option<ServiceResponse>, ModelError> {
        let Self(budget, model) = self;
        if asked.service == Service::Embeddings {
            budget.admit()?;
        }
        let answered = model.pass_on(asked).await?;
        if let Some(answered) = &answered {
            budget.charge(answered.usage);
        }
        Ok(answered)
    }
}

#[async_trait]
impl<M: Embedder + ?Sized> Embedder for Metered<M> {
    async fn embed(&self, texts: &[&str]) -> Result<Embeddings, ModelError> {
        let Self(budget, embedder) = self;
        budget.admit()?;
        let embeddings = embedder.embed(texts).await?;
        budget.charge(embeddings.usage);
        Ok(embeddings)
    }
}
