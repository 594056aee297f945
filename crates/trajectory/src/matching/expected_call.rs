//! One call that was expected.

use std::fmt;

use dryturn_messages::Arguments;
use dryturn_text::{brief, did_you_mean};
use serde_json::Value;

use crate::{Pattern, PatternError};

/// One call of a path.
#[derive(Clone, Debug)]
pub struct ExpectedCall {
    pub(super) name: String,
    pub(super) wanted: Wanted,
}

/// What a call's arguments must be.
#[derive(Clone, Debug)]
pub(super) enum Wanted {
    Anything,
    Pattern(Pattern),
    /// The same text that is not JSON, from a transcript or a golden.
    Unreadable(String),
    /// The run that serves as the reference did not show them.
    NotCaptured,
}

impl ExpectedCall {
    /// A call with any arguments.
    pub fn any(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            wanted: Wanted::Anything,
        }
    }

    /// A call whose arguments match a pattern, which may be a closure.
    pub fn new(name: impl Into<String>, arguments: Pattern) -> Self {
        Self {
            name: name.into(),
            wanted: Wanted::Pattern(arguments),
        }
    }

    pub(crate) fn literal(name: impl Into<String>, arguments: Arguments) -> Self {
        let wanted = match arguments {
            Arguments::Object(object) => Wanted::Pattern(Pattern::literal(object)),
            Arguments::Unreadable(text) => Wanted::Unreadable(text),
            Arguments::NotCaptured => Wanted::NotCaptured,
        };
        Self {
            name: name.into(),
            wanted,
        }
    }

    /// Reads a tool's name, or `{name, arguments}`. Arguments that are absent or null match anything.
    pub fn parse(written: &Value) -> Result<Self, PatternError> {
        const KEYS: [&str; 2] = ["name", "arguments"];
        if let Some(fields) = written.as_object()
            && let Some(stray) = fields.keys().find(|key| !KEYS.contains(&key.as_str()))
        {
            return Err(PatternError(format!(
                "unknown key `{stray}`; a call has `name` and `arguments`{}",
                did_you_mean(stray, KEYS)
            )));
        }
        let name = written
            .as_str()
            .or(written["name"].as_str())
            .ok_or_else(|| PatternError("a call needs a `name`".to_owned()))?;
        match &written["arguments"] {
            Value::Null => Ok(Self::any(name)),
            any if any == "$any" => Ok(Self::any(name)),
            arguments if arguments.is_object() => Ok(Self::new(name, Pattern::parse(arguments)?)),
            other => Err(PatternError(format!(
                "`arguments` must be an object, not {}",
                brief(other)
            ))),
        }
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for ExpectedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        match &self.wanted {
            Wanted::Pattern(pattern) => write!(f, " {}", brief(pattern)),
            Wanted::Unreadable(text) => {
                write!(f, " {}", brief(Arguments::Unreadable(text.clone())))
            }
            Wanted::Anything | Wanted::NotCaptured => Ok(()),
        }
    }
}
