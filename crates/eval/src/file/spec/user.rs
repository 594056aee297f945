//! The `user` key.

use serde::Deserialize;

use super::models::{self, ModelSpec};
use crate::file::yaml::{At, Source};
use crate::{LoadError, SimulatedUser, UserKind, UserRules};

/// A user who reacts: by `rules`, or as a model with a `goal`.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct UserSpec {
    /// The first unused rule that matches gives the reply. With none, the conversation ends.
    rules: Option<Vec<At<RuleSpec>>>,
    /// What a simulated user wants, with all the facts that it knows.
    goal: Option<String>,
    /// Who it is, and how it talks.
    persona: Option<String>,
    /// The model that plays it. The default is the scenario's `model`.
    model: Option<At<Box<ModelSpec>>>,
    /// How many messages and answers it may take before the run fails. The default is 20.
    max_turns: Option<usize>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct RuleSpec {
    /// A regular expression, to be found in the agent's answer or question.
    when: String,
    /// The user's reply.
    say: String,
}

pub(super) fn compile(written: At<Box<UserSpec>>, source: &Source) -> Result<UserKind, LoadError> {
    let place = source.place(&written);
    let spec = *written.value;
    if let Some(rules) = spec.rules {
        let is_also_simulated = spec.goal.is_some()
            || spec.persona.is_some()
            || spec.model.is_some()
            || spec.max_turns.is_some();
        if is_also_simulated {
            let why = "a `user` with `rules` takes no `goal`, `persona`, `model` or `max_turns`";
            return Err(place.error(why));
        }
        let mut user = UserRules::new();
        for rule in rules {
            user = user.rule_at(source.place(&rule), &rule.value.when, rule.value.say);
        }
        return Ok(user.into());
    }
    let Some(goal) = spec.goal else {
        return Err(place.error("`user` needs `rules`, or a `goal` for a model to pursue"));
    };
    let mut user = SimulatedUser::new(goal);
    if let Some(persona) = spec.persona {
        user = user.persona(persona);
    }
    if let Some(max_turns) = spec.max_turns {
        user = user.max_turns(max_turns);
    }
    if let Some(model) = spec.model {
        user.model = Some(models::model(model, source)?);
    }
    Ok(user.into())
}
