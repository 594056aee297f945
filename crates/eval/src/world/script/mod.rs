//! A scenario's script, and the model that plays it for one run.

mod lane;
mod player;
mod serving;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use dryturn_messages::{Arguments, ModelFault, Reply};
use dryturn_results::{Explored, replace_in_texts};
use serde_json::Value;

pub(crate) use player::ScriptPlayer;
pub(crate) use serving::with_first_call_ids;

/// The model's replies in order, and what else each step says.
#[derive(Clone, Default)]
pub(crate) struct Script {
    replies: dryturn_model::Script,
    /// The text that a request's system prompt must have, for each step that names one.
    when: BTreeMap<usize, String>,
    /// The fault of each step that has one. Such a step's reply is empty, and is never given.
    errors: BTreeMap<usize, ModelFault>,
    /// How long each step that has a delay is held back.
    delays: BTreeMap<usize, Duration>,
}

/// One step of a script.
#[derive(Default)]
pub(crate) struct Step {
    pub(crate) reply: Reply,
    /// What it gives in place of `reply`.
    pub(crate) error: Option<ModelFault>,
    pub(crate) delay: Option<Duration>,
    pub(crate) when: Option<String>,
}

impl From<Reply> for Step {
    fn from(reply: Reply) -> Self {
        Self {
            reply,
            ..Self::default()
        }
    }
}

impl From<ModelFault> for Step {
    fn from(fault: ModelFault) -> Self {
        Self {
            error: Some(fault),
            ..Self::default()
        }
    }
}

impl Script {
    pub(crate) fn push(&mut self, step: Step) {
        let reply = self.note(self.replies().len(), step);
        self.replies.push(reply);
    }

    /// Holds back the step that is pushed next for this much longer.
    pub(crate) fn delay_next(&mut self, delay: Duration) {
        let total = self.delays.entry(self.replies().len()).or_default();
        *total = total.saturating_add(delay);
    }

    /// Keeps all that the step at `position` says but its reply, which it gives back.
    fn note(&mut self, position: usize, step: Step) -> Reply {
        if let Some(text) = step.when {
            self.when.insert(position, text);
        }
        if let Some(fault) = step.error {
            self.errors.insert(position, fault);
        }
        if let Some(delay) = step.delay {
            self.delays.insert(position, delay);
        }
        step.reply
    }

    pub(crate) fn replies(&self) -> &[Reply] {
        self.replies.replies()
    }

    /// The script with the run's folder for `${DRYTURN_RUN_DIR}` in its calls' arguments. `folder`
    /// is asked only if there is one to fill in.
    pub(crate) fn in_folder(
        &self,
        folder: impl FnOnce() -> io::Result<String>,
    ) -> io::Result<Self> {
        let mut calls = self.replies().iter().flat_map(|reply| &reply.calls);
        if !calls
            .any(|call| matches!(&call.arguments, Arguments::Object(it) if names_the_folder(it)))
        {
            return Ok(self.clone());
        }
        let folder = folder()?;
        let mut replies = self.replies().to_vec();
        for call in replies.iter_mut().flat_map(|reply| &mut reply.calls) {
            if let Arguments::Object(arguments) = &mut call.arguments {
                replace_in_texts(arguments, Explored::FOLDER, &folder);
            }
        }
        Ok(Self {
            replies: replies.into(),
            ..self.clone()
        })
    }

    /// Checks that every `error` and `delay` can be given, and that every `when` tells some requests
    /// from others.
    pub(crate) fn verify(&self) -> Result<(), String> {
        for (step, fault) in &self.errors {
            let in_step = |why| format!("the `error` of step {}: {why}", step + 1);
            fault.verify().map_err(in_step)?;
        }
        if self.delays.contains_key(&self.replies().len()) {
            return Err("a `delay` needs a step after it to hold back".to_owned());
        }
        match self.when.iter().find(|(_, text)| text.trim().is_empty()) {
            Some((step, _)) => Err(format!(
                "the `when` of step {} is blank, and would fit every request",
                step + 1
            )),
            None => Ok(()),
        }
    }

    /// All of it, as text to be hashed. Saved journals hold that hash.
    pub(crate) fn description(&self) -> String {
        let mut text = serde_json::json!(self.replies()).to_string();
        if !self.when.is_empty() {
            text += &format!(" {:?}", self.when);
        }
        if !self.errors.is_empty() || !self.delays.is_empty() {
            text += &format!(" {:?} {:?}", self.errors, self.delays);
        }
        text
    }
}

fn names_the_folder(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains(Explored::FOLDER),
        Value::Array(items) => items.iter().any(names_the_folder),
        Value::Object(fields) => fields.values().any(names_the_folder),
        _ => false,
    }
}

impl From<Vec<Step>> for Script {
    fn from(steps: Vec<Step>) -> Self {
        let mut script = Self::default();
        let mut replies = Vec::with_capacity(steps.len());
        for step in steps {
            replies.push(script.note(replies.len(), step));
        }
        script.replies = replies.into();
        script
    }
}
