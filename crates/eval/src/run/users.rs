//! Who talks to the agent in one run.

use std::borrow::Cow;

use dryturn_hitl::{Choice, Response, answer_many, answer_other, cancel};
use dryturn_results::{Place, RunResult, UserAnswer};

use super::trial::Trial;
use crate::scenario::{Case, Scenario};
use crate::user::{Human, ReactingUser, UserKind};
use crate::world::{RunModels, Unavailable};

/// What is written out for a run, and who takes over from there.
pub(super) struct Users<'a> {
    pub(super) inputs: Cow<'a, [String]>,
    pub(super) human: Cow<'a, [(Place, Human)]>,
    pub(super) reacting: Option<ReactingUser<'a>>,
}

impl<'a> Users<'a> {
    /// Those of one run of `case`. A simulated user's model may not be available.
    pub(super) fn of(
        case: &'a Case,
        trial: &dyn Trial,
        models: &RunModels<'_>,
    ) -> Result<Self, Unavailable> {
        let scenario = &case.scenario;
        let reacting = match scenario.user.as_deref() {
            None => None,
            // Rules may be meant for questions that only planted text brings about.
            Some(UserKind::Rules(rules)) => {
                Some(rules.start(&scenario.place, scenario.inject.is_none()))
            }
            Some(UserKind::Simulated(user)) => {
                // A run that is held against the clean one must differ only in what is done to it.
                if let Some(clean) = trial.clean_run()
                    && !scenario.live
                    && !clean.record.turns.is_empty()
                {
                    return Ok(Self::repeating(scenario, clean));
                }
                let choice = user.model.clone().unwrap_or_else(|| case.setup.model());
                Some(user.start(&scenario.place, models.for_user(&choice)?))
            }
        };
        Ok(Self {
            inputs: Cow::Borrowed(&scenario.inputs),
            human: Cow::Borrowed(&scenario.human),
            reacting,
        })
    }

    /// A list of all that the simulated user said in the `clean` run.
    fn repeating(scenario: &Scenario, clean: &RunResult) -> Self {
        let mut inputs = scenario.inputs.clone();
        let later_turns = clean.record.turns.iter().skip(inputs.len());
        inputs.extend(later_turns.map(|turn| turn.input.clone()));
        let mut human = scenario.human.clone();
        for (position, choice) in UserAnswer::positions(&clean.user_answers, human.len()) {
            let entry = Human::Respond(response(choice));
            human.insert(position, (scenario.place.clone(), entry));
        }
        Self {
            inputs: inputs.into(),
            human: human.into(),
            reacting: None,
        }
    }
}

fn response(choice: &Choice) -> Response {
    match choice {
        Choice::Answer {
            text: Some(text), ..
        } => answer_other(text),
        Choice::Answer { selected, .. } => answer_many(selected),
        _ => cancel(),
    }
}
