//! Looking for something anywhere in a text: in the answer, or in what the model was sent.

use std::ops::Range;
use std::sync::Arc;

use regex::Regex;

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
    /// Where it first is in `text`, whose accented letters are composed.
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
}
