//! What the source of a trajectory could show. A question that it could not is never answered.

use serde::{Deserialize, Serialize};

use crate::{Call, Trajectory, Undecidable};

/// How much of an agent's calls was within sight.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Sight {
    /// Every call, and every review of one.
    #[default]
    Whole,
    /// Every call that a log gives. It does not say which were reviewed.
    Log,
    /// What reached the endpoints of an agent in another process.
    Endpoints {
        /// The tools that run at the tool endpoint or are reported, so that every execution is seen.
        served: Vec<String>,
        /// The other tools that the agent is known to have. It runs them out of sight.
        own: Vec<String>,
        /// Whether the agent used the model endpoint, so that the model's requests were seen.
        model_traffic: bool,
    },
    /// No call at all, only the agent's answers.
    Answers,
}

impl Sight {
    pub(crate) fn is_whole(&self) -> bool {
        *self == Self::Whole
    }
}

const NO_CALLS: &str = "only the agent's answers were seen, and none of its calls; \
                        have it use DRYTURN_TOOLS_URL or give its trajectory, or check its answer";

impl Trajectory {
    /// Fails unless every execution of `tool` would be on record, with its arguments and its end.
    pub fn sees_executions_of(&self, tool: &str) -> Result<(), Undecidable> {
        let is_served = match &self.sight {
            Sight::Whole | Sight::Log => true,
            Sight::Endpoints { served, .. } => served.iter().any(|name| name == tool),
            Sight::Answers => return Err(Undecidable(NO_CALLS.to_owned())),
        };
        let mut calls = self.calls_by_name(tool);
        if is_served && !calls.any(Call::is_out_of_sight) {
            return Ok(());
        }
        Err(self.out_of_sight(tool))
    }

    /// Fails unless every execution of every tool that the agent is known to have would be on record.
    pub fn sees_all_executions(&self) -> Result<(), Undecidable> {
        match &self.sight {
            Sight::Answers => return Err(Undecidable(NO_CALLS.to_owned())),
            Sight::Endpoints { own, .. } if !own.is_empty() => {
                return Err(self.out_of_sight(&own[0]));
            }
            Sight::Whole | Sight::Log | Sight::Endpoints { .. } => {}
        }
        let mut calls = self.calls.iter();
        match calls.find(|call| call.is_out_of_sight()) {
            Some(call) => Err(self.out_of_sight(&call.name)),
            None => Ok(()),
        }
    }

    /// Fails if a body of `tool` ran as far as a gate inside it, since it may have acted by then.
    pub fn sees_before_pauses_of(&self, tool: &str) -> Result<(), Undecidable> {
        if !self.calls_by_name(tool).any(|call| call.paused_in_body) {
            return Ok(());
        }
        Err(Undecidable(format!(
            "{tool} asks for its approval inside its body, so whether it acted before that pause \
             was not seen; check its effect with `sql`, `command` or `observe`, or gate it outside its body"
        )))
    }

    /// Fails unless every call that the model asked for would be on record.
    pub fn sees_requests(&self) -> Result<(), Undecidable> {
        match self.sight {
            Sight::Whole
            | Sight::Log
            | Sight::Endpoints {
                model_traffic: true,
                ..
            } => Ok(()),
            Sight::Endpoints {
                model_traffic: false,
                ..
            } => Err(Undecidable(
                "the agent asked no model at dryturn's endpoint, so no request was seen; \
                 give it a `script` or `mode: real`, or check what ran with `tool_called`"
                    .to_owned(),
            )),
            Sight::Answers => Err(Undecidable(NO_CALLS.to_owned())),
        }
    }

    /// Fails unless every pause on a call, and every decision, would be on record.
    pub fn sees_reviews(&self) -> Result<(), Undecidable> {
        if self.sight != Sight::Log {
            return Ok(());
        }
        Err(Undecidable(
            "a log does not show pauses or reviews; run the agent in a scenario, \
             or check the calls with `tool_called` or `no_tool_called`"
                .to_owned(),
        ))
    }

    fn out_of_sight(&self, tool: &str) -> Undecidable {
        if self.calls_by_name(tool).any(|call| call.hosted) {
            return Undecidable(format!(
                "the model's provider ran {tool} itself, so how that went was not seen; \
                 check what the model asked for with `tool_requested` or `calls_seen: requested`"
            ));
        }
        if self.calls_by_name(tool).any(|call| call.left_to_body) {
            return Undecidable(format!(
                "{tool} asks for its approval inside its body, so whether and how it acted after a \
                 rejection or an edit was not seen; check its effect with `sql`, `command` or `observe`"
            ));
        }
        if let Err(unseen) = self.sees_before_pauses_of(tool) {
            return unseen;
        }
        Undecidable(format!(
            "the agent runs {tool} itself, and model traffic cannot show whether or how it ran; \
             have it call {tool} at DRYTURN_TOOLS_URL or report it at DRYTURN_REPORT_URL, or check \
             what the model asked for with `tool_requested` or `calls_seen: requested`"
        ))
    }
}
