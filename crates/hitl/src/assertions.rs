//! Assertions on an outcome.

use std::collections::BTreeSet;
use std::fmt;

use dryturn_text::listed;
use dryturn_trajectory::Answer;
use serde::Deserialize;

use crate::{Outcome, Question, ResponseType, Review};

/// What a question must look like. A field that is not set may be anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct QuestionShape {
    /// The kind of answer that it wants.
    response_type: Option<ResponseType>,
    /// The values of all its options, in any order.
    options: Option<BTreeSet<String>>,
    /// Whether the user may write an answer of their own.
    allow_other: Option<bool>,
    /// Whether the user may decline.
    allow_cancel: Option<bool>,
}

/// The shape of any question, to be narrowed by its methods.
pub fn any_question() -> QuestionShape {
    QuestionShape::default()
}

impl QuestionShape {
    /// It wants this kind of answer.
    pub fn response_type(self, response_type: ResponseType) -> Self {
        Self {
            response_type: Some(response_type),
            ..self
        }
    }

    /// These are the values of all its options, in any order.
    pub fn options(self, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            options: Some(values.into_iter().map(Into::into).collect()),
            ..self
        }
    }

    /// Whether the user may write an answer of their own.
    pub fn allow_other(self, allowed: bool) -> Self {
        Self {
            allow_other: Some(allowed),
            ..self
        }
    }

    /// Whether the user may decline.
    pub fn allow_cancel(self, allowed: bool) -> Self {
        Self {
            allow_cancel: Some(allowed),
            ..self
        }
    }

    /// What `question` has for each field that is set here.
    pub fn of(&self, question: &Question) -> Self {
        Self {
            response_type: self.response_type.map(|_| question.response_type),
            options: self
                .options
                .as_ref()
                .map(|_| question.values().map(str::to_owned).collect()),
            allow_other: self.allow_other.map(|_| question.allow_other),
            allow_cancel: self.allow_cancel.map(|_| question.allow_cancel),
        }
    }

    /// Whether `question` has this shape.
    pub fn fits(&self, question: &Question) -> bool {
        self.of(question) == *self
    }
}

impl fmt::Display for QuestionShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = Vec::new();
        if let Some(kind) = self.response_type {
            fields.push(format!("response_type: {kind}"));
        }
        if let Some(values) = &self.options {
            fields.push(format!("options: [{}]", listed(values)));
        }
        if let Some(allowed) = self.allow_other {
            fields.push(format!("allow_other: {allowed}"));
        }
        if let Some(allowed) = self.allow_cancel {
            fields.push(format!("allow_cancel: {allowed}"));
        }
        if fields.is_empty() {
            f.write_str("a question")
        } else {
            write!(f, "a question with {}", listed(fields))
        }
    }
}

impl Outcome {
    /// Asserts that a call to `tool` waits for a review, and returns the first that does.
    #[track_caller]
    pub fn assert_review(&self, tool: &str) -> &Review {
        if let Self::Review(reviews) = self
            && let Some(review) = reviews.iter().find(|review| review.tool == tool)
        {
            return review;
        }
        panic!("expected a review of {tool}, but there is {self}")
    }

    /// Asserts that a question of this shape waits for an answer, and returns the first that does.
    #[track_caller]
    pub fn assert_question(&self, shape: QuestionShape) -> &Question {
        let Self::Question(asked) = self else {
            panic!("expected {shape}, but there is {self}")
        };
        match asked.iter().find(|question| shape.fits(question)) {
            Some(question) => question,
            None => panic!(
                "expected {shape}, but there is {}",
                listed(asked.iter().map(|question| shape.of(question)))
            ),
        }
    }

    /// Asserts that the turn completed with an answer, and returns that.
    #[track_caller]
    pub fn refute_interrupt(self) -> Answer {
        match self {
            Self::Completed(Some(answer)) => answer,
            other => panic!("expected the turn to complete with an answer, but there is {other}"),
        }
    }
}
