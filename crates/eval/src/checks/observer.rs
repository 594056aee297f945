//! A check's own async function, which looks at the world.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;

type Look = dyn Fn(PathBuf) -> BoxFuture<'static, Result<Value, String>> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Observer {
    /// What it looks at. Its observation is stored under this name.
    pub(crate) name: String,
    /// It is given the run's folder.
    pub(crate) look: Arc<Look>,
}

impl Observer {
    pub(super) fn new<F, T, E>(
        name: String,
        look: impl Fn(PathBuf) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<T, E>> + Send + 'static,
        T: Serialize,
        E: Display,
    {
        let as_json = |seen: Result<T, E>| match seen {
            Ok(seen) => serde_json::to_value(seen).map_err(|cause| cause.to_string()),
            Err(error) => Err(format!("{error:#}")),
        };
        Self {
            name,
            look: Arc::new(move |dir| look(dir).map(as_json).boxed()),
        }
    }

    /// Whether `other` is another function of the same name, so that one would get the other's observation.
    pub(crate) fn clashes_with(&self, other: &Self) -> bool {
        self.name == other.name && !Arc::ptr_eq(&self.look, &other.look)
    }
}
