//! A model whose decisions are written down beforehand.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use dryturn_messages::{Reply, Stop};

use crate::{Model, ModelError, Request};

/// A model's replies, in order. Clones are cheap.
#[derive(Clone, Debug, Default)]
pub struct Script(Arc<Vec<Reply>>);

impl Script {
    /// Adds a reply at the end.
    pub fn push(&mut self, reply: Reply) {
        Arc::make_mut(&mut self.0).push(reply);
    }

    /// The replies.
    pub fn replies(&self) -> &[Reply] {
        &self.0
    }

    /// The reply at `step`, in which each call has an id, or else the end of the script.
    pub fn reply(&self, step: usize) -> Reply {
        let Some(mut reply) = self.0.get(step).cloned() else {
            return Reply::default().with_stop(Stop::EndOfScript);
        };
        reply.script_step = Some(step);
        for (position, call) in reply.calls.iter_mut().enumerate() {
            if call.id.is_empty() {
                call.id = format!("call_{step}_{position}");
            }
        }
        reply
    }
}

impl<R: Into<Vec<Reply>>> From<R> for Script {
    fn from(replies: R) -> Self {
        Self(Arc::new(replies.into()))
    }
}

/// Plays a list of replies, then ends every turn with [`Stop::EndOfScript`].
///
/// The step is chosen by [the number of replies so far](Request::step) and not by a counter, so one model
/// serves many conversations, in any process. Questions that [stand alone](Request::stands_alone),
/// such as a judge's, have no history: they get the steps in order, and then from the first again.
///
/// ```
/// use dryturn_messages::{History, Message, Reply, Stop};
/// use dryturn_model::{Model, Request, ScriptedModel};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let model = ScriptedModel::new([Reply::text("Hello.")]);
/// let mut history = History::default();
/// let first = model.reply(Request::new(&history)).await?;
/// assert_eq!(first.text, "Hello.");
///
/// history.push(Message::Assistant(first));
/// assert_eq!(model.reply(Request::new(&history)).await?.stop, Stop::EndOfScript);
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct ScriptedModel {
    script: Script,
    played: AtomicUsize,
    lone_questions: AtomicUsize,
}

impl ScriptedModel {
    /// A model that plays `script`. Calls without an id are given one.
    pub fn new(script: impl Into<Script>) -> Self {
        Self {
            script: script.into(),
            played: AtomicUsize::new(0),
            lone_questions: AtomicUsize::new(0),
        }
    }

    /// The steps that no request has reached.
    pub fn unread(&self) -> &[Reply] {
        &self.script.replies()[self.played.load(Ordering::Relaxed)..]
    }
}

#[async_trait]
impl Model for ScriptedModel {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        let steps = self.script.replies().len();
        let step = if request.stands_alone {
            self.lone_questions.fetch_add(1, Ordering::Relaxed) % steps.max(1)
        } else {
            request.step()
        };
        if step < steps {
            self.played.fetch_max(step + 1, Ordering::Relaxed);
        }
        Ok(self.script.reply(step))
    }
}
