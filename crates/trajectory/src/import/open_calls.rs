//! Finds the call that a result belongs to. Logs reuse ids, or leave out ids and names.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use crate::{Call, CallStatus};

/// A step of up to so many calls is searched without the index.
const SHORT_STEP: usize = 16;

/// The calls that have no result yet. They are indexed only once a result needs that.
#[derive(Default)]
pub(super) struct OpenCalls {
    /// The provider's id of each call that is not indexed yet. These are the last calls of the run.
    new_ids: Vec<String>,
    /// The step and position of the calls under each key, latest step first.
    index: HashMap<Key, BTreeSet<(Reverse<usize>, usize)>>,
}

/// Which calls to look among.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    WithId(String),
    WithoutId,
    Named(String),
    NamedWithoutId(String),
    All,
}

impl OpenCalls {
    /// Makes room for so many calls.
    pub(super) fn reserve(&mut self, calls: usize) {
        self.new_ids.reserve(calls);
    }

    /// Notes that the run has one more call, with this id, which may be empty.
    pub(super) fn add(&mut self, id: String) {
        self.new_ids.push(id);
    }

    /// The position in `calls` of the call that a result with this id and name belongs to. Either
    /// may be empty.
    pub(super) fn take(&mut self, calls: &[Call], id: &str, name: &str) -> Option<usize> {
        if let Some(position) = self.find_in_last_step(calls, id) {
            return Some(position);
        }
        self.index_new_calls(calls);
        if let Some(position) = self.take_first(calls, &Key::WithId(id.to_owned())) {
            return Some(position);
        }
        // A result with an id never belongs to a call with another.
        let fallback = match (id, name) {
            ("", "") => Key::All,
            ("", _) => Key::Named(name.to_owned()),
            (_, "") => Key::WithoutId,
            _ => Key::NamedWithoutId(name.to_owned()),
        };
        self.take_first(calls, &fallback)
    }

    /// The usual case: the result has the id of an open call in a short last step.
    fn find_in_last_step(&self, calls: &[Call], id: &str) -> Option<usize> {
        let step = calls.last()?.step;
        let latest = calls.iter().rev().take(SHORT_STEP + 1);
        let length = latest.take_while(|call| call.step == step).count();
        if id.is_empty() || length > SHORT_STEP || length > self.new_ids.len() {
            return None;
        }
        let ids = &self.new_ids[self.new_ids.len() - length..];
        let mut candidates = (calls.len() - length..).zip(ids);
        let (position, _) =
            candidates.find(|&(position, other)| other == id && is_open(&calls[position]))?;
        Some(position)
    }

    fn index_new_calls(&mut self, calls: &[Call]) {
        let first_new = calls.len() - self.new_ids.len();
        for (position, id) in (first_new..).zip(self.new_ids.drain(..)) {
            let call = &calls[position];
            if !is_open(call) {
                continue;
            }
            let mut list_under = |key| {
                let candidates = self.index.entry(key).or_default();
                candidates.insert((Reverse(call.step), position));
            };
            if id.is_empty() {
                list_under(Key::WithoutId);
                list_under(Key::NamedWithoutId(call.name.clone()));
            } else {
                list_under(Key::WithId(id));
            }
            list_under(Key::Named(call.name.clone()));
            list_under(Key::All);
        }
    }

    /// The first open call under `key`, in the latest step that has one.
    fn take_first(&mut self, calls: &[Call], key: &Key) -> Option<usize> {
        let candidates = self.index.get_mut(key)?;
        while let Some((_, position)) = candidates.pop_first() {
            // It may have been given its result under another key.
            if is_open(&calls[position]) {
                return Some(position);
            }
        }
        None
    }
}

fn is_open(call: &Call) -> bool {
    call.result.is_none() && matches!(call.status, CallStatus::Unknown | CallStatus::Invalid)
}
