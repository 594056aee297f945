//! Connecting, and the schema.

use std::sync::LazyLock;
use std::time::Duration;

use deadpool_postgres::{Manager, Pool};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{PostgresStore, begin};
use crate::LedgerError;
use crate::error::Result;
use crate::sql::{READ_VERSION, SCHEMA, accept_version};

const CONNECTIONS: usize = 16;
/// A frozen worker must not hold a turn's row for ever.
const SESSION: &str =
    "-c default_transaction_read_only=on -c idle_in_transaction_session_timeout=30s";

impl PostgresStore {
    /// Connects to a `postgres://` URL, and creates the ledger's tables if they are not there.
    ///
    /// TLS is used where the server offers it, except on loopback, and always with `sslmode=require`.
    /// Certificates are always verified, against the system's roots. No error repeats the URL.
    pub async fn connect(url: &str) -> Result<Self> {
        Self::open(url, None).await
    }

    /// Connects with a new schema of its own as the whole search path, for a throwaway run.
    pub async fn scratch(url: &str) -> Result<Self> {
        Self::open(
            url,
            Some(format!("dryturn_run_{}", uuid::Uuid::new_v4().simple())),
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
        let mut client = self.client().await?;
        let transaction = begin(&mut client).await?;
        transaction
            .batch_execute(&format!("DROP SCHEMA {schema} CASCADE"))
            .await?;
        Ok(transaction.commit().await?)
    }

    async fn open(url: &str, scratch: Option<String>) -> Result<Self> {
        let url = url
            .replace("sslmode=verify-full", "sslmode=require")
            .replace("sslmode=verify-ca", "sslmode=require");
        let unreadable = |_| {
            LedgerError::Database("expected postgres://USER:PASSWORD@HOST:PORT/DATABASE, with options that tokio-postgres knows".to_owned())
        };
        let mut config: Config = url
            .parse()
            .map_err(|cause| unreadable(cause).opening("the URL".to_owned()))?;
        let is_local = |host: &Host| !matches!(host, Host::Tcp(name) if !["localhost", "127.0.0.1", "::1"].contains(&name.as_str()));
        if config.get_ssl_mode() == SslMode::Prefer && config.get_hosts().iter().all(is_local) {
            config.ssl_mode(SslMode::Disable);
        }
        let path = scratch
            .as_ref()
            .map_or(String::new(), |schema| format!("-c search_path={schema}"));
        config.options(format!(
            "{} {SESSION} {path}",
            config.get_options().unwrap_or_default()
        ));
        config.connect_timeout(
            config
                .get_connect_timeout()
                .copied()
                .unwrap_or(Duration::from_secs(10)),
        );
        let place = format!(
            "the Postgres database `{}`",
            config
                .get_dbname()
                .or(config.get_user())
                .unwrap_or_default()
        );
        let opened = async {
            let manager = if config.get_ssl_mode() == SslMode::Disable {
                Manager::new(config, tokio_postgres::NoTls)
            } else {
                Manager::new(config, tls()?)
            };
            let pool = Pool::builder(manager)
                .max_size(CONNECTIONS)
                .build()
                .map_err(|cause| LedgerError::Database(cause.to_string()))?;
            let store = Self { pool, scratch };
            store.prepare().await.map(|()| store)
        };
        opened
            .await
            .map_err(|error: LedgerError| error.opening(place))
    }

    async fn prepare(&self) -> Result<()> {
        let mut client = self.client().await?;
        let transaction = begin(&mut client).await?;
        let first = match &self.scratch {
            Some(schema) => format!("CREATE SCHEMA {schema}"),
            // Workers that start together must not both create the tables.
            None => "SELECT pg_advisory_xact_lock(hashtext('dryturn_schema'))".to_owned(),
        };
        transaction.batch_execute(&first).await?;
        let exists = "SELECT 1 FROM pg_tables WHERE tablename = 'dryturn_schema' AND schemaname = ANY (current_schemas(false))";
        if transaction.query(exists, &[]).await?.is_empty() {
            transaction
                .batch_execute(
                    &SCHEMA
                        .replace("INTEGER", "BIGINT")
                        .replace(", WITHOUT ROWID", "")
                        .replace(" STRICT", ""),
                )
                .await?;
        }
        accept_version(transaction.query_one(READ_VERSION, &[]).await?.try_get(0)?)?;
        Ok(transaction.commit().await?)
    }
}

fn tls() -> Result<MakeRustlsConnect> {
    static TLS: LazyLock<Option<MakeRustlsConnect>> = LazyLock::new(|| {
        MakeRustlsConnect::with_native_certs()
            .ok()
            .map(|(tls, _)| tls)
    });
    TLS.clone()
        .ok_or_else(|| LedgerError::Database("the system has no root certificates".to_owned()))
}
