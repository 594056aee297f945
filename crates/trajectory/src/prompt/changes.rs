//! A system prompt or a list of tools, kept once for each change.

use std::borrow::Borrow;
use std::ops::Deref;
use std::sync::Arc;

use dryturn_messages::ToolSpec;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::pool;
use super::table::{self, PromptPart};

/// What lies between two system messages of one request, once they are joined.
const SEPARATOR: &str = "\n\n";

/// A value, and the request to the model from which it held.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change<T> {
    /// The position of that request's turn.
    pub turn: usize,
    /// The position of its reply, as in [`Call::step`](crate::Call::step).
    pub step: usize,
    /// It is `None` if it was not seen, and empty if the model was given none.
    pub value: Option<Arc<T>>,
    /// Whether it joins what held before, as a later system message does.
    pub added: bool,
}

/// The values that something had during a run, oldest first. There are none if it was never seen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes<T>(Vec<Change<T>>);

impl<T> Deref for Changes<T> {
    type Target = [Change<T>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> Changes<T> {
    /// Whether every request up to the one for `step` showed it.
    pub fn is_seen_up_to(&self, step: usize) -> bool {
        let mut changes = self.iter().take_while(|change| change.step <= step);
        self.first().is_some_and(|first| first.step == 0)
            && changes.all(|change| change.value.is_some())
    }

    /// Every value that held at `step` or before.
    pub fn up_to(&self, step: usize) -> impl Iterator<Item = &T> {
        let changes = self.iter().take_while(move |change| change.step <= step);
        changes.filter_map(|change| change.value.as_deref())
    }

    /// Notes that the request for `step` does not show it.
    pub fn note_unseen(&mut self, turn: usize, step: usize) {
        if self.last().is_some_and(|last| last.value.is_some()) {
            self.push(turn, step, None, false);
        }
    }

    pub(crate) fn was_never_seen(&self) -> bool {
        self.is_empty()
    }

    fn push(&mut self, turn: usize, step: usize, value: Option<Arc<T>>, added: bool) {
        // Most runs have one value.
        if self.is_empty() {
            self.0.reserve_exact(1);
        }
        self.0.push(Change {
            turn,
            step,
            value,
            added,
        });
    }
}

impl Changes<String> {
    /// Notes the whole system prompt of the request for `step`.
    pub fn note(&mut self, turn: usize, step: usize, text: &str) {
        let rest = self.rest_of(text);
        if rest == Some("") {
            return;
        }
        match rest.and_then(|rest| rest.strip_prefix(SEPARATOR)) {
            Some(more) => self.push(turn, step, Some(pool::text(more)), true),
            None => self.push(turn, step, Some(pool::text(text)), false),
        }
    }

    /// Notes one more system message, which the request for `step` is the first to have.
    pub fn add(&mut self, turn: usize, step: usize, text: &str) {
        let added = self.last().is_some_and(|last| last.value.is_some());
        self.push(turn, step, Some(pool::text(text)), added);
    }

    /// What `text` has after the prompt that holds now, if it begins with that.
    fn rest_of<'a>(&self, text: &'a str) -> Option<&'a str> {
        let first = self.iter().rposition(|change| !change.added)?;
        let mut rest = text;
        for change in &self[first..] {
            if change.added {
                rest = rest.strip_prefix(SEPARATOR)?;
            }
            rest = rest.strip_prefix(change.value.as_deref()?.as_str())?;
        }
        Some(rest)
    }
}

impl Changes<Vec<ToolSpec>> {
    /// Notes the tools of the request for `step`.
    pub fn note(&mut self, turn: usize, step: usize, tools: &[impl Borrow<ToolSpec>]) {
        let held = self.last().and_then(|last| last.value.as_deref());
        let specs = tools.iter().map(Borrow::<ToolSpec>::borrow);
        if !held.is_some_and(|held| held.iter().eq(specs)) {
            self.push(turn, step, Some(pool::tools(tools)), false);
        }
    }
}

/// A [`Change`] as it is stored. It has a `value`, or the number of one in a table, or neither.
#[derive(Serialize, Deserialize)]
struct Stored {
    turn: usize,
    step: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    value: Option<PromptPart>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    prompt: Option<usize>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    added: bool,
}

impl<T> Serialize for Changes<T>
where
    PromptPart: From<Arc<T>>,
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter().map(|change| {
            let value = change.value.clone().map(PromptPart::from);
            let prompt = value.as_ref().and_then(table::number_in_use);
            Stored {
                turn: change.turn,
                step: change.step,
                value: value.filter(|_| prompt.is_none()),
                prompt,
                added: change.added,
            }
        }))
    }
}

impl<'de, T> Deserialize<'de> for Changes<T>
where
    Option<Arc<T>>: From<PromptPart>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Vec::<Stored>::deserialize(deserializer)?;
        let changes = stored.into_iter().map(|stored| {
            let value = stored.value.or_else(|| table::part_in_use(stored.prompt?));
            Change {
                turn: stored.turn,
                step: stored.step,
                value: value.and_then(Into::into),
                added: stored.added,
            }
        });
        Ok(Self(changes.collect()))
    }
}
