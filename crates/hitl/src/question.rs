//! The `ask_user` tool's questions, and which answers fit them.

use std::collections::HashSet;
use std::fmt;

use dryturn_messages::ToolSpec;
use dryturn_text::{did_you_mean, listed, quoted};
use dryturn_trajectory::{Choice, Hold};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The name of the tool with which a model asks a question.
pub const ASK_USER: &str = "ask_user";

/// How many options a question that is not freeform may have.
const OPTIONS: std::ops::RangeInclusive<usize> = 2..=10;

/// What an agent asked the user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Question {
    /// Its position in the trajectory.
    #[serde(skip)]
    pub call: usize,
    /// The words.
    pub question: String,
    /// What kind of answer it wants.
    pub response_type: ResponseType,
    /// What there is to choose from.
    #[serde(default)]
    pub options: Vec<QuestionOption>,
    /// Why it is asked.
    #[serde(default)]
    pub context: Option<String>,
    /// Whether the user may write an answer that is not among the options.
    #[serde(default)]
    pub allow_other: bool,
    /// Whether the user may decline to answer.
    #[serde(default = "yes")]
    pub allow_cancel: bool,
}

fn yes() -> bool {
    true
}

/// The kind of answer that a question wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ResponseType {
    /// One of the options.
    SingleSelect,
    /// One or more of them.
    MultiSelect,
    /// Text.
    Freeform,
}

/// One thing to choose.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "WrittenOption")]
pub struct QuestionOption {
    /// What the user sees.
    pub label: String,
    /// What the model is told.
    pub value: String,
    /// More about it.
    pub description: Option<String>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "an option is text, or has a `label` and a `value`"
)]
enum WrittenOption {
    Text(String),
    Whole {
        label: String,
        value: String,
        description: Option<String>,
    },
}

impl From<WrittenOption> for QuestionOption {
    fn from(written: WrittenOption) -> Self {
        match written {
            WrittenOption::Text(value) => Self {
                label: value.clone(),
                value,
                description: None,
            },
            WrittenOption::Whole {
                label,
                value,
                description,
            } => Self {
                label,
                value,
                description,
            },
        }
    }
}

impl Question {
    /// What a model is told about the tool.
    pub fn tool() -> ToolSpec {
        let text = json!({"type": "string"});
        let option = json!({
            "type": "object",
            "properties": {"label": text, "value": text, "description": text},
            "required": ["label", "value"],
        });
        let description = "Ask the user something that you need in order to go on, and wait for \
                           the answer. Give options for single_select and multi_select, and none \
                           for freeform.";
        ToolSpec {
            name: ASK_USER.to_owned(),
            description: description.to_owned(),
            parameters: json!({
                "type": "object",
                "properties": {
                    "question": text,
                    "response_type": {"type": "string", "enum": ["single_select", "multi_select", "freeform"]},
                    "options": {"type": "array", "items": option, "maxItems": OPTIONS.end()},
                    "context": text,
                    "allow_other": {"type": "boolean", "default": false},
                    "allow_cancel": {"type": "boolean", "default": true},
                },
                "required": ["question", "response_type"],
            }),
        }
    }

    /// Reads the arguments of the call at position `call`, or says why they are not a question.
    pub fn parse(call: usize, arguments: &Value) -> Result<Self, String> {
        let mut asked = Self::deserialize(arguments).map_err(|cause| cause.to_string())?;
        asked.call = call;
        asked.check_form()?;
        Ok(asked)
    }

    fn check_form(&self) -> Result<(), &'static str> {
        let freeform = self.response_type == ResponseType::Freeform;
        if is_blank(&self.question) {
            return Err("the question is blank");
        }
        if freeform && !self.options.is_empty() {
            return Err("a freeform question has no options");
        }
        if !freeform && !OPTIONS.contains(&self.options.len()) {
            return Err("a choice needs 2 to 10 options");
        }
        for option in &self.options {
            if is_blank(&option.label) || is_blank(&option.value) {
                return Err("an option's label or value is blank");
            }
        }
        if has_repeats(self.values()) {
            return Err("two options have the same value");
        }
        Ok(())
    }

    /// The options' values.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.options.iter().map(|option| option.value.as_str())
    }

    /// The choice that answers with `value`: an option, or the text of a freeform answer.
    pub fn answer(&self, value: impl Into<String>) -> Choice {
        match self.response_type {
            ResponseType::Freeform => Choice::Answer {
                selected: Vec::new(),
                text: Some(value.into()),
            },
            _ => Choice::Answer {
                selected: vec![value.into()],
                text: None,
            },
        }
    }

    pub(crate) fn validate(&self, choice: &Choice) -> Result<(), String> {
        Hold::Question.admits(choice)?;
        let refuse = |fault| Err(format!("the question {self} {fault}"));
        let Choice::Answer { selected, text } = choice else {
            if self.allow_cancel {
                return Ok(());
            }
            return refuse("cannot be canceled");
        };
        for value in selected {
            if !self.values().any(|offered| offered == value) {
                let hint = did_you_mean(value, self.values());
                return Err(format!(
                    "{} is not an option of {self}{hint}",
                    quoted(value)
                ));
            }
        }
        let given = selected.len() + usize::from(text.is_some());
        if given == 0 || text.as_deref().is_some_and(is_blank) {
            return refuse("cannot have a blank answer");
        }
        let takes_text = self.allow_other || self.response_type == ResponseType::Freeform;
        if text.is_some() && !takes_text {
            return refuse("takes no answer but its options");
        }
        if given > 1 && self.response_type != ResponseType::MultiSelect {
            return refuse("takes exactly one answer");
        }
        if has_repeats(selected.iter().map(String::as_str)) {
            return refuse("takes each option at most once");
        }
        Ok(())
    }
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}

fn has_repeats<'a>(mut values: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    values.any(|value| !seen.insert(value))
}

impl fmt::Display for ResponseType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}", quoted(&self.question), self.response_type)?;
        if !self.options.is_empty() {
            write!(f, ": {}", listed(self.values()))?;
        }
        f.write_str(")")
    }
}
