//! Models whose exchanges are recorded or replayed.

use std::borrow::Cow;
use std::sync::Arc;

use dryturn_hitl::async_trait;
use dryturn_judge::{Ballot, Case, Criterion, Grader};
use dryturn_messages::wire::{RawResponse, ServiceRequest, ServiceResponse};
use dryturn_messages::{Reply, Request};
use dryturn_model::{Embedder, Embeddings, Model, ModelConfig, ModelError, redacted};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Mode, Recording, request};
use crate::sync::lock;

/// Whose model it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::world) enum Role {
    Agent,
    Judge,
    User,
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

/// A reply as a recording has it.
#[derive(Serialize, Deserialize)]
struct RecordedReply {
    #[serde(flatten)]
    reply: Reply,
    /// The provider's own response, where an outside agent was given that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    relayed: Option<RawResponse>,
}

impl RecordedReply {
    async fn from_live(model: &dyn Model, request: Request<'_>) -> Result<Self, ModelError> {
        let reply = model.reply(request).await?;
        let mut relayed = None;
        // A stream may have a secret in pieces, in which it would not be found.
        if let Some(response) = request.relay.and_then(|relay| relay.sink.finished())
            && matches!(redacted(&reply), Some(Cow::Borrowed(_)))
        {
            let mut response = response.clone();
            keep_only_content_type(&mut response);
            relayed = Some(response);
        }
        Ok(Self { reply, relayed })
    }
}

/// The other headers name the user's account, and differ each time.
fn keep_only_content_type(response: &mut RawResponse) {
    response.headers.retain(|(name, _)| name == "content-type");
}

#[async_trait]
impl Model for Recorded<dyn Model> {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let live = self
            .live
            .as_deref()
            .map(|model| RecordedReply::from_live(model, request));
        let RecordedReply { reply, relayed } = self
            .recording
            .exchange(&self.settings, || request::as_json(request), live)
            .await?;
        if self.live.is_none()
            && let Some(relay) = request.relay
            && let Some(response) = relayed
        {
            relay.sink.finish(response);
        }
        if self.role == Role::Agent {
            let mut kept = reply.clone();
            kept.native = None;
            lock(&self.recording.replies).insert(request.step(), kept);
        }
        Ok(reply)
    }

    async fn pass_on(
        &self,
        asked: ServiceRequest<'_>,
    ) -> Result<Option<ServiceResponse>, ModelError> {
        let live = self.live.as_ref().map(|model| async {
            let mut answered = model.pass_on(asked).await?;
            if let Some(answered) = &mut answered
                && matches!(self.recording.mode, Mode::Record { .. })
            {
                keep_only_content_type(&mut answered.response);
            }
            Ok(answered)
        });
        let request = || {
            let body: Value = serde_json::from_str(asked.request.body).unwrap_or_default();
            json!({"path": asked.path, "query": asked.request.query, "body": body})
        };
        self.recording.exchange(&self.settings, request, live).await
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
