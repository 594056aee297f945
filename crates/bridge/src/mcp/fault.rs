//! What a server did that makes it broken.

use std::sync::{Arc, OnceLock};

/// The first thing that showed a server to be broken. Clones share it.
#[derive(Clone, Default)]
pub(super) struct Fault(Arc<OnceLock<String>>);

impl Fault {
    pub(super) fn note(&self, why: String) {
        self.0.get_or_init(|| why);
    }

    pub(super) fn get(&self) -> Option<String> {
        self.0.get().cloned()
    }
}
