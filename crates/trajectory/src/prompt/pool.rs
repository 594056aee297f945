//! One copy of each system prompt and list of tools, however many records have it.

use std::any::Any;
use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};

use dryturn_messages::ToolSpec;
use foldhash::fast::FixedState;

/// The values that some record holds, by hash. It keeps none of them alive.
#[derive(Default)]
struct Pool {
    values: HashMap<u64, Weak<dyn Any + Send + Sync>>,
    /// The size at which the entries of dropped values are next removed.
    prune_at: usize,
}

static POOL: LazyLock<Mutex<Pool>> = LazyLock::new(Mutex::default);

pub(super) fn text(text: &str) -> Arc<String> {
    let hash = FixedState::default().hash_one(text);
    find_or_add(hash, |held: &String| held == text, || text.to_owned())
}

pub(super) fn tools(tools: &[impl Borrow<ToolSpec>]) -> Arc<Vec<ToolSpec>> {
    let specs = || tools.iter().map(Borrow::<ToolSpec>::borrow);
    // Schemas are slow to hash, and seldom the only difference.
    let hash = specs().fold(0, |hash, spec| {
        FixedState::default().hash_one((hash, &spec.name, &spec.description))
    });
    let is_equal = |held: &Vec<ToolSpec>| held.iter().eq(specs());
    find_or_add(hash, is_equal, || specs().cloned().collect())
}

fn find_or_add<T: Any + Send + Sync>(
    hash: u64,
    is_equal: impl FnOnce(&T) -> bool,
    make: impl FnOnce() -> T,
) -> Arc<T> {
    let mut pool = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(held) = pool.values.get(&hash).and_then(Weak::upgrade)
        && let Ok(held) = held.downcast::<T>()
        && is_equal(&held)
    {
        return held;
    }
    if pool.values.len() >= pool.prune_at {
        pool.values.retain(|_, held| held.strong_count() > 0);
        pool.prune_at = 2 * pool.values.len() + 64;
    }
    let value = Arc::new(make());
    let entry: Weak<T> = Arc::downgrade(&value);
    pool.values.insert(hash, entry);
    value
}
