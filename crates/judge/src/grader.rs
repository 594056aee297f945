//! Whoever casts a vote: a model, a closure, or anything else.

use std::sync::Arc;

use async_trait::async_trait;
use dryturn_messages::{History, Message, Reply, Request, Stop, Usage};
use dryturn_model::Model;
use serde::{Deserialize, Serialize};

use crate::verdict::conclusion;
use crate::{Case, Criterion, Prompt, Verdict};

/// Answers a question about a case.
#[async_trait]
pub trait Grader: Send + Sync {
    /// One vote.
    async fn vote(&self, criterion: &Criterion, case: &Case) -> Ballot;

    /// What its votes take. A test run goes by this when it is offline, capped or replayed.
    fn needs(&self) -> Needs {
        Needs::Unknown
    }
}

/// What a grader needs in order to vote.
#[derive(Clone)]
pub enum Needs {
    /// No model and no network.
    Nothing,
    /// This model, which it asks as [`Judge::model`](crate::Judge::model) does.
    Model(Arc<dyn Model>),
    /// It may call out and spend money in ways of its own.
    Unknown,
}

/// A vote as it was cast.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ballot {
    /// The verdict, or why there is none.
    pub verdict: Result<Verdict, String>,
    /// The model that gave it, if one did.
    pub model: Option<String>,
    /// What it cost, if that is known.
    pub usage: Option<Usage>,
}

/// A ballot that took no model.
impl From<Result<Verdict, String>> for Ballot {
    fn from(verdict: Result<Verdict, String>) -> Self {
        Self {
            verdict,
            model: None,
            usage: Some(Usage::NONE),
        }
    }
}

pub(crate) struct ByClosure<F>(pub(crate) F);

#[async_trait]
impl<F: Fn(&Criterion, &Case) -> Result<Verdict, String> + Send + Sync> Grader for ByClosure<F> {
    async fn vote(&self, criterion: &Criterion, case: &Case) -> Ballot {
        self.0(criterion, case).into()
    }

    fn needs(&self) -> Needs {
        Needs::Nothing
    }
}

pub(crate) struct ByModel(pub(crate) Arc<dyn Model>);

#[async_trait]
impl Grader for ByModel {
    fn needs(&self) -> Needs {
        Needs::Model(self.0.clone())
    }

    async fn vote(&self, criterion: &Criterion, case: &Case) -> Ballot {
        let prompt = Prompt::new(criterion, case);
        let schema = Verdict::schema();
        let mut history = History::default();
        history.push(Message::User(prompt.data));
        let mut request = Request::new(&history);
        request.instructions = &prompt.instructions;
        request.answer_schema = Some(&schema);
        request.stands_alone = true;
        let reply = match self.0.reply(request).await {
            Ok(reply) => reply,
            Err(error) => return Err(format!("the judge could not be reached: {error}")).into(),
        };
        Ballot {
            verdict: read_verdict(&reply, case),
            model: reply.model,
            usage: reply.usage,
        }
    }
}

fn read_verdict(reply: &Reply, case: &Case) -> Result<Verdict, String> {
    match reply.stop {
        Stop::Finished => {}
        Stop::Refused => return Err("the judge refused".to_owned()),
        _ => return Err("the judge's reply was cut off".to_owned()),
    }
    let text = reply.whole_text();
    let verdict = Verdict::parse(&text)?;
    if is_copied_from(&case.output, conclusion(&text)) {
        return Err("the judge only repeated a verdict from the answer".to_owned());
    }
    Ok(verdict)
}

/// Whether `reply` is found in `answer`, apart from white space.
fn is_copied_from(answer: &str, reply: &str) -> bool {
    let answer: String = answer.split_whitespace().collect();
    let reply: String = reply.split_whitespace().collect();
    answer.contains(&reply)
}
