//! What a judge said, and whether that is a pass.

use dryturn_messages::parse_json;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Criterion, Polarity};

const PARTIAL_NEEDS: f64 = 0.8;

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
            "properties": {"reason": {"type": "string"}, "score": {"type": "number"}, "verdict": {"type": "string", "enum": ["yes", "no", "partial"]}},
            "required": ["reason", "score", "verdict"],
            "additionalProperties": false,
        })
    }

    /// Reads a reply that is one JSON object, perhaps in a code fence, and nothing else. To search
    /// a longer text for a verdict could find one that the judge was only quoting.
    pub fn parse(reply: &str) -> Result<Self, String> {
        let fenced = reply
            .trim()
            .strip_prefix("```")
            .and_then(|rest| rest.strip_suffix("```"));
        let json = parse_json(fenced.map_or(reply, |inside| inside.trim_start_matches("json")))
            .ok()
            .filter(Value::is_object);
        let read = json
            .ok_or("it is not one JSON object".to_owned())
            .and_then(|json| Self::deserialize(json).map_err(|cause| cause.to_string()));
        read.map_err(|why| {
            format!(
                "the judge's reply has no verdict ({why}): {:?}",
                reply.chars().take(200).collect::<String>()
            )
        })
    }

    /// Whether this passes `criterion`. A score that belies the verdict is an error.
    pub fn passes(&self, criterion: &Criterion) -> Result<bool, String> {
        let good = if criterion.polarity == Polarity::YesPasses {
            Finding::Yes
        } else {
            Finding::No
        };
        // Rounded, or 1 − 0.2 would fall short of 0.8.
        let merit = self.score.map(|score| {
            if good == Finding::Yes {
                score
            } else {
                ((1.0 - score) * 1e9).round() / 1e9
            }
        });
        let belied = |score| {
            Err(format!(
                "the judge contradicts itself: {} with the score {score}",
                json!(self.verdict)
            ))
        };
        match (self.verdict, self.score) {
            (_, Some(score)) if !(0.0..=1.0).contains(&score) => {
                Err(format!("the judge's score of {score} is not from 0 to 1"))
            }
            (Finding::Yes, Some(score @ 0.0)) | (Finding::No, Some(score @ 1.0)) => belied(score),
            (Finding::Partial, _) => Ok(merit >= criterion.threshold.or(Some(PARTIAL_NEEDS))),
            (said, _) if said != good => Ok(false),
            (_, None) if criterion.threshold.is_some() => {
                Err("the judge gave no score to hold to the threshold".to_owned())
            }
            (_, Some(score)) if criterion.threshold.is_none() && merit < Some(0.5) => belied(score),
            _ => Ok(merit >= criterion.threshold),
        }
    }
}
