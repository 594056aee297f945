//! Where a run's ledger lives.

use std::path::Path;
use std::sync::Arc;

use dryturn_ledger::{LedgerError, SqliteStore, Store};

use crate::KeptRun;

pub(crate) enum Home {
    Memory(Arc<SqliteStore>),
    /// In the run's folder, where other programs can open it.
    File(Arc<SqliteStore>),
    #[cfg(feature = "postgres")]
    Postgres(Arc<dryturn_ledger::PostgresStore>),
}

impl Home {
    pub(crate) fn memory(spare: Option<SqliteStore>) -> Result<Self, LedgerError> {
        spare
            .map_or_else(SqliteStore::in_memory, Ok)
            .map(|store| Self::Memory(store.into()))
    }

    pub(crate) async fn file(dir: &Path) -> Result<Self, LedgerError> {
        SqliteStore::open_unsynced(dir.join(KeptRun::LEDGER_FILE))
            .await
            .map(|store| Self::File(store.into()))
    }

    #[cfg(feature = "postgres")]
    pub(crate) async fn server(url: &str) -> Result<Self, LedgerError> {
        dryturn_ledger::PostgresStore::scratch(url)
            .await
            .map(|store| Self::Postgres(store.into()))
    }

    #[cfg(not(feature = "postgres"))]
    pub(crate) async fn server(_: &str) -> Result<Self, LedgerError> {
        Err(LedgerError::Illegal(
            "this build lacks the `postgres` feature".to_owned(),
        ))
    }

    pub(crate) fn store(&self) -> Arc<dyn Store> {
        match self {
            Self::Memory(store) | Self::File(store) => store.clone(),
            #[cfg(feature = "postgres")]
            Self::Postgres(store) => store.clone(),
        }
    }

    /// The run's own schema, on a server.
    pub(crate) fn schema(&self) -> Option<&str> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(store) => store.scratch_schema(),
            _ => None,
        }
    }

    /// Leaves a SQLite ledger in `dir`.
    pub(crate) async fn keep(&self, dir: &Path) -> Result<(), LedgerError> {
        match self {
            Self::Memory(store) => store.copy_to(dir.join(KeptRun::LEDGER_FILE)).await,
            _ => Ok(()),
        }
    }

    /// Drops the run's own schema, on a server.
    pub(crate) async fn discard(&self) -> Result<(), LedgerError> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(store) => store.discard().await,
            _ => Ok(()),
        }
    }

    /// The store, emptied for another run, unless something still holds it.
    pub(crate) fn into_spare(self) -> Option<SqliteStore> {
        match self {
            Self::Memory(store) => Arc::into_inner(store)?.recycled(),
            _ => None,
        }
    }
}
