//! What is kept of a run that an exploration made up, in order to write it as a script.

use dryturn_trajectory::Call;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What it takes to write a run that an exploration made up as a script.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Explored {
    /// The run's folder, as made-up paths have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// The arguments that had other values when the same conversation was held before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub varying: Vec<VaryingArgument>,
}

/// An argument that was taken from a result which differs from run to run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VaryingArgument {
    /// The call's position in the trajectory.
    pub call: usize,
    /// The argument's name.
    pub name: String,
}

impl Explored {
    /// What stands for the run's folder in a script's arguments.
    pub const FOLDER: &str = "${DRYTURN_RUN_DIR}";

    /// A run that had this folder.
    pub fn new(folder: Option<String>) -> Self {
        Self {
            folder,
            varying: Vec::new(),
        }
    }

    /// What the model asked `call` for, with [`Self::FOLDER`] in place of the run's folder.
    pub fn arguments_of(&self, call: &Call) -> Value {
        let asked = call.requested_arguments.as_ref().unwrap_or(&call.arguments);
        let mut arguments = serde_json::json!(asked);
        if let Some(folder) = self.folder.as_deref().filter(|folder| !folder.is_empty()) {
            replace_in_texts(&mut arguments, folder, Self::FOLDER);
        }
        arguments
    }
}

/// Replaces `from` with `to` in every text within `value`.
pub fn replace_in_texts(value: &mut Value, from: &str, to: &str) {
    match value {
        Value::String(text) if text.contains(from) => *text = text.replace(from, to),
        Value::Array(items) => {
            for item in items {
                replace_in_texts(item, from, to);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                replace_in_texts(field, from, to);
            }
        }
        _ => {}
    }
}
