//! A scenario's script, and the model that plays it for one run.

mod lane;
mod player;
mod serving;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io;

use dryturn_messages::{Arguments, Reply};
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
}

/// One step of a script.
pub(crate) struct Step {
    pub(crate) reply: Reply,
    pub(crate) when: Option<String>,
}

impl Script {
    pub(crate) fn push(&mut self, step: Step) {
        if let Some(text) = step.when {
            self.when.insert(self.replies().len(), text);
        }
        self.replies.push(step.reply);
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
            when: self.when.clone(),
        })
    }

    /// Checks that every `when` tells some requests from others.
    pub(crate) fn verify(&self) -> Result<(), String> {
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
        let replies = serde_json::json!(self.replies());
        if self.when.is_empty() {
            return replies.to_string();
        }
        format!("{replies} {:?}", self.when)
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
        let mut when = BTreeMap::new();
        let mut replies = Vec::with_capacity(steps.len());
        for step in steps {
            if let Some(text) = step.when {
                when.insert(replies.len(), text);
            }
            replies.push(step.reply);
        }
        Self {
            replies: replies.into(),
            when,
        }
    }
}
