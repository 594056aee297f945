//! Where a run's ledger is stored.

use std::path::Path;
use std::sync::Arc;

#[cfg(feature = "postgres")]
use dryturn_ledger::PostgresStore;
use dryturn_ledger::{LedgerError, SqliteStore, Store};

/// The ledger in a run's folder.
pub(crate) const LEDGER_FILE: &str = "ledger.db";

pub(crate) enum RunStore {
    Memory(Arc<SqliteStore>),
    /// In the run's folder, where other programs can open it.
    File(Arc<SqliteStore>),
    /// In a schema of its own.
    #[cfg(feature = "postgres")]
    Postgres(Arc<PostgresStore>),
}

impl RunStore {
    pub(super) fn in_memory(spare: Option<SqliteStore>) -> Result<Self, LedgerError> {
        let store = match spare {
            Some(spare) => spare,
            None => SqliteStore::in_memory()?,
        };
        Ok(Self::Memory(Arc::new(store)))
    }

    pub(super) async fn in_folder(dir: &Path) -> Result<Self, LedgerError> {
        let store = SqliteStore::open_unsynced(dir.join(LEDGER_FILE)).await?;
        Ok(Self::File(Arc::new(store)))
    }

    #[cfg(feature = "postgres")]
    pub(crate) async fn on_server(url: &str) -> Result<Self, LedgerError> {
        let store = PostgresStore::scratch(url).await?;
        Ok(Self::Postgres(Arc::new(store)))
    }

    #[cfg(not(feature = "postgres"))]
    pub(crate) async fn on_server(_: &str) -> Result<Self, LedgerError> {
        Err(LedgerError::Illegal(
            "this build lacks the `postgres` feature".to_owned(),
        ))
    }

    /// The store, for a ledger to use.
    pub(super) fn shared(&self) -> Arc<dyn Store> {
        match self {
            Self::Memory(store) | Self::File(store) => store.clone(),
            #[cfg(feature = "postgres")]
            Self::Postgres(store) => store.clone(),
        }
    }

    /// The store, unless it is on a server.
    pub(super) fn sqlite(&self) -> Option<&SqliteStore> {
        match self {
            Self::Memory(store) | Self::File(store) => Some(store),
            #[cfg(feature = "postgres")]
            Self::Postgres(_) => None,
        }
    }

    /// The run's own schema, on a server.
    pub(super) fn schema(&self) -> Option<&str> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(store) => store.scratch_schema(),
            _ => None,
        }
    }

    /// Writes a ledger that is in memory to `dir`.
    pub(super) async fn copy_into(&self, dir: &Path) -> Result<(), LedgerError> {
        match self {
            Self::Memory(store) => store.copy_to(dir.join(LEDGER_FILE)).await,
            _ => Ok(()),
        }
    }

    /// Drops the run's own schema, on a server.
    pub(crate) async fn drop_schema(&self) -> Result<(), LedgerError> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(store) => store.discard().await,
            _ => Ok(()),
        }
    }

    /// The store, emptied for another run, unless something still holds it.
    pub(super) fn into_spare(self) -> Option<SqliteStore> {
        match self {
            Self::Memory(store) => Arc::into_inner(store)?.recycled(),
            _ => None,
        }
    }
}
