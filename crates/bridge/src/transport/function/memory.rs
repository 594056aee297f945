//! What a function keeps from turn to turn, and loses in a crash.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

/// At most one value of each type.
#[derive(Default)]
pub(super) struct Memory(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Memory {
    pub(super) fn get_or_default<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut values = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kept) = values.iter().find_map(|it| it.clone().downcast().ok()) {
            return kept;
        }
        let value = Arc::new(T::default());
        values.push(value.clone());
        value
    }
}
