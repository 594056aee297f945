//! A decision written before the pause that it is for.

use std::fmt;

use dryturn_trajectory::{Args, Choice, Pattern, Resolution};
use serde_json::Value;

use crate::{ASK_USER, Outcome};

/// A choice about a tool's first undecided call.
#[derive(Clone, Debug)]
#[must_use]
pub struct Response {
    tool: String,
    arguments: Option<Pattern>,
    choice: Choice,
}

fn response(tool: impl Into<String>, choice: Choice) -> Response {
    Response {
        tool: tool.into(),
        arguments: None,
        choice,
    }
}

/// Lets a gated call run.
pub fn approve(tool: impl Into<String>) -> Response {
    response(tool, Choice::Approve)
}

/// Refuses a gated call. Give the model a reason with [`Response::because`].
pub fn reject(tool: impl Into<String>) -> Response {
    response(tool, Choice::Reject { reason: None })
}

/// Lets a gated call run with `arguments` in place of the model's.
pub fn edit(tool: impl Into<String>, arguments: Value) -> Response {
    response(tool, Choice::Edit { arguments })
}

/// Settles a call in doubt.
pub fn resolve(tool: impl Into<String>, resolution: Resolution) -> Response {
    response(tool, Choice::Resolve(resolution))
}

/// Answers a question with one of its options, or a freeform one with text.
pub fn answer(value: impl Into<String>) -> Response {
    answer_many([value])
}

/// Answers a question with several of its options.
pub fn answer_many(values: impl IntoIterator<Item = impl Into<String>>) -> Response {
    response(
        ASK_USER,
        Choice::Answer {
            selected: values.into_iter().map(Into::into).collect(),
            text: None,
        },
    )
}

/// Answers a question with text that is not among its options.
pub fn answer_other(text: impl Into<String>) -> Response {
    response(
        ASK_USER,
        Choice::Answer {
            selected: Vec::new(),
            text: Some(text.into()),
        },
    )
}

/// Declines to answer a question.
pub fn cancel() -> Response {
    response(ASK_USER, Choice::Cancel)
}

impl Response {
    /// Gives a rejection its reason.
    pub fn because(mut self, why: impl Into<String>) -> Self {
        if let Choice::Reject { reason } = &mut self.choice {
            *reason = Some(why.into());
        }
        self
    }

    /// Picks the call whose arguments match `arguments`, as a subset.
    pub fn matching(self, arguments: Pattern) -> Self {
        Self {
            arguments: Some(arguments),
            ..self
        }
    }

    /// The tool that it names.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The waiting call that this is for, and the choice to apply to it, if there is such a call.
    pub fn address(&self, outcome: &Outcome) -> Option<(usize, Choice)> {
        let picks = |arguments| {
            self.arguments
                .as_ref()
                .is_none_or(|pattern| pattern.matches(arguments, Args::Subset))
        };
        let waiting = outcome.waiting();
        let &(call, ..) = waiting
            .iter()
            .find(|(_, tool, arguments)| *tool == self.tool && picks(arguments))?;
        // One tool can be reviewed first and in doubt later. Each response waits for its own pause.
        if matches!(outcome, Outcome::Review(_)) && matches!(self.choice, Choice::Resolve(_)) {
            return None;
        }
        // Only the question knows whether a single value is an option or freeform text.
        if let Choice::Answer {
            selected,
            text: None,
        } = &self.choice
            && let [value] = selected.as_slice()
        {
            return Some((call, outcome.question(call)?.answer(value)));
        }
        Some((call, self.choice.clone()))
    }
}

impl fmt::Display for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` for {}", self.choice.kind(), self.tool)?;
        if let Some(pattern) = &self.arguments {
            write!(f, " {pattern}")?;
        }
        Ok(())
    }
}
