//! Opening a store, and its schema.

use deadpool_postgres::Transaction;

use super::PostgresStore;
use super::connections::{Access, Connections, no_answer};
use super::target::Target;
use crate::error::Result;
use crate::sql::{READ_VERSION, Version};

const FIND_SCHEMA: &str = "SELECT 1 FROM pg_tables
    WHERE tablename = 'dryturn_schema' AND schemaname = ANY (current_schemas(false))";

impl PostgresStore {
    /// Connects to a `postgres://` URL, and creates the ledger's tables if they are not there.
    /// Those of an older version are migrated.
    ///
    /// TLS is used where the server offers it, except on loopback, and always with `sslmode=require`.
    /// Certificates are always verified, against `sslrootcert` or else the system's roots.
    /// `PGPASSWORD`, `PGSSLMODE` and `PGSSLROOTCERT` give what the URL lacks. The server may be
    /// behind PgBouncer. No error repeats the URL.
    ///
    /// It gives up after the URL's `connect_timeout`, or else 10 seconds, for each host.
    pub async fn connect(url: &str) -> Result<Self> {
        Self::open(url, None, Access::ReadWrite).await
    }

    /// Connects to a database that must already hold a ledger, of this version or an older one,
    /// and leaves it as it is. The role needs only `SELECT`.
    pub async fn connect_read_only(url: &str) -> Result<Self> {
        Self::open(url, None, Access::ReadOnly).await
    }

    /// Connects with a new schema of its own as the whole search path, for a throwaway run.
    pub async fn scratch(url: &str) -> Result<Self> {
        Self::open(
            url,
            Some(format!("dryturn_run_{}", uuid::Uuid::new_v4().simple())),
            Access::ReadWrite,
        )
        .await
    }

    /// The schema that [`scratch`](Self::scratch) made.
    pub fn scratch_schema(&self) -> Option<&str> {
        self.scratch.as_deref()
    }

    /// Drops the schema that [`scratch`](Self::scratch) made. Any other store is left as it is.
    pub async fn discard(&self) -> Result<()> {
        let Some(schema) = &self.scratch else {
            return Ok(());
        };
        let mut client = self.connections.client().await?;
        let transaction = self.connections.begin_writing(&mut client).await?;
        transaction
            .batch_execute(&format!("DROP SCHEMA {schema} CASCADE"))
            .await?;
        Ok(transaction.commit().await?)
    }

    async fn open(url: &str, scratch: Option<String>, access: Access) -> Result<Self> {
        let target = Target::read(url).map_err(|error| error.opening("the URL".to_owned()))?;
        let opening = async {
            let connections = Connections::open(&target, scratch.as_deref(), access).await?;
            let store = Self {
                connections,
                scratch,
            };
            match access {
                Access::ReadWrite => store.migrate().await?,
                Access::ReadOnly => store.require_a_ledger().await?,
            }
            Ok(store)
        };
        // A proxy may let us in and then have no server to pass the first statement to.
        let limit = target.connect_limit();
        let opened = match tokio::time::timeout(limit, opening).await {
            Ok(opened) => opened,
            Err(_) => Err(no_answer(limit)),
        };
        opened.map_err(|error| error.opening(target.place()))
    }

    async fn require_a_ledger(&self) -> Result<()> {
        let mut client = self.connections.client().await?;
        let snapshot = self.connections.begin_reading(&mut client).await?;
        version(&snapshot).await?.require_a_ledger()
    }

    /// Creates the ledger's tables, or brings them to the newest version, in one transaction.
    async fn migrate(&self) -> Result<()> {
        let mut client = self.connections.client().await?;
        let transaction = self.connections.begin_writing(&mut client).await?;
        let first = match &self.scratch {
            Some(schema) => format!("CREATE SCHEMA {schema}"),
            // Workers that start together must not both change the tables.
            None => "SELECT pg_advisory_xact_lock(hashtext('dryturn_schema'))".to_owned(),
        };
        transaction.batch_execute(&first).await?;
        let version = version(&transaction).await?;
        if let Some(script) = version.migration() {
            let in_postgres_dialect = script
                .replace("INTEGER", "BIGINT")
                .replace(", WITHOUT ROWID", "")
                .replace(" STRICT", "");
            let migrated = transaction.batch_execute(&in_postgres_dialect).await;
            migrated.map_err(|error| version.not_migrated(error))?;
        }
        Ok(transaction.commit().await?)
    }
}

/// The version of the ledger's tables. It is an error if this release cannot read them.
pub(super) async fn version(transaction: &Transaction<'_>) -> Result<Version> {
    if transaction.query_typed(FIND_SCHEMA, &[]).await?.is_empty() {
        return Ok(Version::NONE);
    }
    let found = transaction.query_typed_one(READ_VERSION, &[]).await?;
    Version::accept(found.try_get(0)?)
}
