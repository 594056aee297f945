//! Whoever casts a vote: a model, a closure, or anything else.

use std::sync::Arc;

use async_trait::async_trait;
use dryturn_messages::{History, Message, Request, Stop, Usage};
use dryturn_model::Model;

use crate::{Case, Criterion, Prompt, Verdict};

/// Answers a question about a case.
#[async_trait]
pub trait Grader: Send + Sync {
    /// One vote.
    async fn vote(&self, criterion: &Criterion, case: &Case) -> Ballot;
}

/// A vote as it was cast.
#[derive(Clone, Debug, PartialEq)]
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
}

pub(crate) struct ByModel(pub(crate) Arc<dyn Model>);

#[async_trait]
impl Grader for ByModel {
    async fn vote(&self, criterion: &Criterion, case: &Case) -> Ballot {
        let (Prompt { instructions, data }, mut history) =
            (Prompt::new(criterion, case), History::default());
        history.push(Message::User(data));
        let request = Request {
            instructions: &instructions,
            answer_schema: Some(&Verdict::schema()),
            original: None,
            ..Request::new(&history)
        };
        let reply = match self.0.reply(request).await {
            Ok(reply) => reply,
            Err(error) => return Err(format!("the judge could not be reached: {error}")).into(),
        };
        let (text, squeezed) = (reply.whole_text(), |text: &str| {
            text.split_whitespace().collect::<String>()
        });
        let verdict = match reply.stop {
            Stop::Finished => Verdict::parse(&text),
            Stop::Refused => Err("the judge refused".to_owned()),
            _ => Err("the judge's reply was cut off".to_owned()),
        };
        let parroted = squeezed(&case.output)
            .contains(squeezed(&text).trim_matches('`').trim_start_matches("json"));
        let verdict = verdict.and_then(|verdict| {
            if parroted {
                Err("the judge only repeated a verdict from the answer".to_owned())
            } else {
                Ok(verdict)
            }
        });
        Ballot {
            verdict,
            model: reply.model,
            usage: reply.usage,
        }
    }
}
