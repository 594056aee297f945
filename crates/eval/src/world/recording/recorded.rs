//! Models whose exchanges are recorded or replayed.

use std::sync::Arc;

use dryturn_hitl::async_trait;
use dryturn_judge::{Ballot, Case, Criterion, Grader};
use dryturn_messages::{Reply, Request};
use dryturn_model::{Embedder, Embeddings, Model, ModelConfig, ModelError};
use serde_json::{Value, json};

use super::{Mode, Recording, request};
use crate::sync::lock;

/// Whose model it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::world) enum Role {
    Agent,
    Judge,
}

/// A model, an embedder or a grader whose exchanges go through a [`Recording`].
pub(in crate::world) struct Recorded<M: ?Sized> {
    recording: Arc<Recording>,
    role: Role,
    /// What the recording says of the model.
    settings: Value,
    /// There is none in a replay.
    live: Option<Arc<M>>,
}

impl<M: ?Sized> Recorded<M> {
    /// `connect` is not called in a replay.
    pub(in crate::world) fn new<E>(
        recording: &Arc<Recording>,
        role: Role,
        config: Option<&ModelConfig>,
        connect: impl FnOnce() -> Result<Arc<M>, E>,
    ) -> Result<Self, E> {
        let live = match recording.mode {
            Mode::Replay(_) => None,
            Mode::Off | Mode::Record { .. } => Some(connect()?),
        };
        Ok(Self {
            recording: recording.clone(),
            role,
            settings: config.map(request::model_settings).unwrap_or_default(),
            live,
        })
    }
}

#[async_trait]
impl Model for Recorded<dyn Model> {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let live = self.live.as_ref().map(|model| model.reply(request));
        let reply = self
            .recording
            .exchange(&self.settings, || request::as_json(request), live)
            .await?;
        if self.role == Role::Agent {
            let mut kept = reply.clone();
            kept.native = None;
            lock(&self.recording.replies).insert(request.history.replies(), kept);
        }
        Ok(reply)
    }
}

#[async_trait]
impl Embedder for Recorded<dyn Embedder> {
    async fn embed(&self, texts: &[&str]) -> Result<Embeddings, ModelError> {
        let live = self.live.as_ref().map(|embedder| embedder.embed(texts));
        self.recording
            .exchange(&self.settings, || json!({"embed": texts}), live)
            .await
    }
}

#[async_trait]
impl Grader for Recorded<dyn Grader> {
    async fn vote(&self, criterion: &Criterion, case: &Case) -> Ballot {
        let live = self
            .live
            .as_ref()
            .map(|grader| async { Ok(grader.vote(criterion, case).await) });
        let asked = || json!({"criterion": criterion, "case": case});
        match self.recording.exchange(&self.settings, asked, live).await {
            Ok(ballot) => ballot,
            Err(miss) => Err(miss.to_string()).into(),
        }
    }
}
