//! Which of its reviews a function has waited for.
//!
//! A scenario decides at once. So a function that asks and does not wait would often be approved in
//! time, where a person would never have been quick enough.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Map, Value};

/// A call, as a review and a start both name it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct CallKey {
    pub(super) turn: usize,
    pub(super) tool: String,
    pub(super) arguments: Map<String, Value>,
}

/// For each call whose review was asked for outside its body, whether a decision has been awaited.
#[derive(Default)]
pub(super) struct Reviews(Mutex<HashMap<CallKey, bool>>);

impl Reviews {
    pub(super) fn note_asked(&self, call: CallKey) {
        self.calls().entry(call).or_insert(false);
    }

    pub(super) fn note_awaited(&self, call: CallKey) {
        self.calls().insert(call, true);
    }

    pub(super) fn was_asked(&self, call: &CallKey) -> bool {
        self.calls().contains_key(call)
    }

    pub(super) fn was_awaited(&self, call: &CallKey) -> bool {
        self.calls().get(call) == Some(&true)
    }

    fn calls(&self) -> MutexGuard<'_, HashMap<CallKey, bool>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
