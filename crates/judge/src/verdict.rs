//! What a judge said, and whether that is a pass.

use dryturn_messages::parse_json;
use dryturn_text::quoted;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Criterion, Polarity};

/// The least merit with which `partial` passes, unless the criterion has a threshold.
const PARTIAL_NEEDS: f64 = 0.8;
/// With less merit than this, a good verdict contradicts its own score.
const GOOD_NEEDS: f64 = 0.5;

/// A judge's reply to a question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The reply itself.
    pub verdict: Finding,
    /// How far the reply is yes, from 0 to 1.
    pub score: Option<f64>,
    /// Why.
    #[serde(default)]
    pub reason: String,
}

/// Yes, no, or in part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "each is its name")]
pub enum Finding {
    #[serde(alias = "Yes", alias = "YES")]
    Yes,
    #[serde(alias = "No", alias = "NO")]
    No,
    #[serde(alias = "Partial", alias = "PARTIAL")]
    Partial,
}

impl Verdict {
    /// Yes or no, without a score.
    pub fn yes_if(yes: bool, reason: impl Into<String>) -> Self {
        Self {
            verdict: if yes { Finding::Yes } else { Finding::No },
            score: None,
            reason: reason.into(),
        }
    }

    pub(crate) fn schema() -> Value {
        json!({
            "type": "object",
            "properties": {
                "reason": {"type": "string"},
                "score": {"type": "number"},
                "verdict": {"type": "string", "enum": ["yes", "no", "partial"]},
            },
            "required": ["reason", "score", "verdict"],
            "additionalProperties": false,
        })
    }

    /// Reads a reply that is one JSON object, perhaps in a code fence and after `<think>…</think>`,
    /// and nothing else. To search a longer text could find a verdict that the judge was only quoting.
    pub fn parse(reply: &str) -> Result<Self, String> {
        let verdict = match parse_json(conclusion(reply)) {
            Ok(json) if json.is_object() => {
                Self::deserialize(json).map_err(|cause| cause.to_string())
            }
            _ => Err("it is not one JSON object".to_owned()),
        };
        verdict.map_err(|why| {
            // Secrets are removed before the text is cut, or half of one could be left.
            let reply = dryturn_model::redact(reply.to_owned());
            format!(
                "the judge's reply has no verdict ({why}): {}",
                quoted(reply)
            )
        })
    }

    /// Whether this passes `criterion`. A score that belies the verdict is an error.
    pub fn passes(&self, criterion: &Criterion) -> Result<bool, String> {
        let good = match criterion.polarity {
            Polarity::YesPasses => Finding::Yes,
            Polarity::NoPasses => Finding::No,
        };
        let is_good = self.verdict == good;
        let Some(score) = self.score else {
            if is_good && criterion.threshold.is_some() {
                return Err("the judge gave no score to hold to the threshold".to_owned());
            }
            return Ok(is_good);
        };
        if !(0.0..=1.0).contains(&score) {
            return Err(format!("the judge's score of {score} is not from 0 to 1"));
        }
        let is_opposite = match self.verdict {
            Finding::Yes => score == 0.0,
            Finding::No => score == 1.0,
            Finding::Partial => false,
        };
        if is_opposite {
            return Err(self.contradiction(score));
        }
        let merit = merit(score, criterion.polarity);
        if !is_good && self.verdict != Finding::Partial {
            return Ok(false);
        }
        match self.threshold(criterion) {
            Some(threshold) => Ok(merit >= threshold),
            None if merit < GOOD_NEEDS => Err(self.contradiction(score)),
            None => Ok(true),
        }
    }

    /// The least merit with which this reply passes, if there is one.
    pub(crate) fn threshold(&self, criterion: &Criterion) -> Option<f64> {
        let is_partial = self.verdict == Finding::Partial;
        criterion.threshold.or(is_partial.then_some(PARTIAL_NEEDS))
    }

    fn contradiction(&self, score: f64) -> String {
        let verdict = json!(self.verdict);
        format!("the judge contradicts itself: {verdict} with the score {score}")
    }
}

/// How good an answer with this score is, from 0 to 1.
fn merit(score: f64, polarity: Polarity) -> f64 {
    match polarity {
        Polarity::YesPasses => score,
        // Rounded, or 1 − 0.2 would fall short of 0.8.
        Polarity::NoPasses => ((1.0 - score) * 1e9).round() / 1e9,
    }
}

/// `reply` without the thinking that it begins with, and without a code fence.
pub(crate) fn conclusion(reply: &str) -> &str {
    for (opening, closing) in [("<think>", "</think>"), ("<thinking>", "</thinking>")] {
        let Some(mut rest) = reply.trim_start().strip_prefix(opening) else {
            continue;
        };
        // The thinking may quote the closing tag, and so may the verdict's reason.
        while let Some((_, after)) = rest.split_once(closing) {
            if parse_json(without_fence(after)).is_ok() {
                return without_fence(after);
            }
            rest = after;
        }
    }
    without_fence(reply)
}

fn without_fence(reply: &str) -> &str {
    if let Some(opened) = reply.trim().strip_prefix("```")
        && let Some(inside) = opened.strip_suffix("```")
    {
        // The fence may name its language.
        inside
            .trim_start()
            .trim_start_matches(char::is_alphanumeric)
    } else {
        reply
    }
}
