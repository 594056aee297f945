//! Looking for something anywhere in a text: in the answer, or in what the model was sent.

use std::ops::Range;
use std::sync::Arc;

use regex::Regex;

use super::answer::{answer_satisfies, composed};
use super::check::Check;

/// What a text check looks for, and how much of it there must be.
pub(super) struct Search {
    /// Completes the sentence "expected the answer to …".
    pub(super) wording: String,
    pub(super) sought: Vec<Sought>,
    pub(super) wanted: Wanted,
}

pub(super) enum Sought {
    Text(String),
    Match(Arc<Regex>),
}

/// Which of the things that are sought must be there.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    All,
    Any,
    None,
}

impl Sought {
    /// Where it first is in `text`, which is [`composed`].
    pub(super) fn find_in(&self, text: &str) -> Option<Range<usize>> {
        match self {
            Self::Text(part) => text.find(part).map(|start| start..start + part.len()),
            Self::Match(regex) => regex.find(text).map(|found| found.range()),
        }
    }
}

impl Search {
    /// Whether it holds, if this many of the things that it seeks are there.
    pub(super) fn holds_with(&self, found: usize) -> bool {
        match self.wanted {
            Wanted::All => found == self.sought.len(),
            Wanted::Any => found > 0,
            Wanted::None => found == 0,
        }
    }

    /// The check that it holds of the answer.
    #[track_caller]
    pub(super) fn in_answer(self) -> Check {
        let expected = format!("the answer to {}", self.wording);
        let search = Arc::new(self);
        let kept = search.clone();
        let mut check = answer_satisfies(expected, move |answer| {
            let text = composed(&answer.text);
            let found = search.sought.iter().filter_map(|it| it.find_in(&text));
            search.holds_with(found.count())
        });
        check.search = Some(kept);
        check
    }
}
