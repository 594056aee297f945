//! The calls that a trace has shown so far. A prompt repeats them, and may show one that was missed.

use std::collections::HashSet;

/// The ids and names of the calls so far.
#[derive(Default)]
pub(super) struct KnownCalls {
    ids: HashSet<String>,
    /// The tools that were called without an id.
    names_without_id: HashSet<String>,
    names: HashSet<String>,
}

impl KnownCalls {
    /// Notes a call. Its id may be empty.
    pub(super) fn add(&mut self, id: &str, name: &str) {
        if !self.names.contains(name) {
            self.names.insert(name.to_owned());
        }
        if id.is_empty() {
            self.names_without_id.insert(name.to_owned());
        } else {
            self.ids.insert(id.to_owned());
        }
    }

    /// Whether a result with this id and name, either of which may be empty, is of a known call.
    pub(super) fn has_call_of(&self, id: &str, name: &str) -> bool {
        match (id, name) {
            ("", "") => !self.names.is_empty(),
            ("", name) => self.names.contains(name),
            (id, name) => self.ids.contains(id) || self.names_without_id.contains(name),
        }
    }

    pub(super) fn has_tool(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.names.is_empty()
    }
}
