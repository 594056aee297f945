//! Connecting, and the schema.

use std::sync::LazyLock;
use std::time::Duration;

use deadpool_postgres::{Manager, Pool, Runtime};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{PostgresStore, begin};
use crate::LedgerError;
use crate::error::Result;
use crate::sql::{READ_VERSION, SCHEMA, accept_version};

const CONNECTIONS: usize = 16;
const DEFAULT_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A frozen worker must not hold a turn's row for ever.
const SESSION: &str =
    "-c default_transaction_read_only=on -c idle_in_transaction_session_timeout=30s";
const FIND_SCHEMA: &str = "SELECT 1 FROM pg_tables
    WHERE tablename = 'dryturn_schema' AND schemaname = ANY (current_schemas(false))";

impl PostgresStore {
    /// Connects to a `postgres://` URL, and creates the ledger's tables if they are not there.
    ///
    /// TLS is used where the server offers it, except on loopback, and always with `sslmode=require`.
    /// Certificates are always verified, against the system's roots. No error repeats the URL.
    ///
    /// It gives up after the URL's `connect_timeout`, or else 10 seconds, for each host.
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
        let config = configure(url, scratch.as_deref())
            .map_err(|error| error.opening("the URL".to_owned()))?;
        let database = config.get_dbname().or(config.get_user());
        let place = format!("the Postgres database `{}`", database.unwrap_or_default());
        let limit = connect_limit(&config);
        let pool = pool(config, limit).map_err(|error| error.opening(place.clone()))?;
        let store = Self { pool, scratch };
        // A proxy may let us in and then have no server to pass the first statement to.
        let prepared = match tokio::time::timeout(limit, store.prepare()).await {
            Ok(prepared) => prepared,
            Err(_) => Err(no_answer(limit)),
        };
        prepared.map_err(|error| error.opening(place))?;
        Ok(store)
    }

    /// Creates whatever is missing of the schema, and checks its version.
    async fn prepare(&self) -> Result<()> {
        let mut client = self.client().await?;
        let transaction = begin(&mut client).await?;
        let first = match &self.scratch {
            Some(schema) => format!("CREATE SCHEMA {schema}"),
            // Workers that start together must not both create the tables.
            None => "SELECT pg_advisory_xact_lock(hashtext('dryturn_schema'))".to_owned(),
        };
        transaction.batch_execute(&first).await?;
        if transaction.query(FIND_SCHEMA, &[]).await?.is_empty() {
            let in_postgres_dialect = SCHEMA
                .replace("INTEGER", "BIGINT")
                .replace(", WITHOUT ROWID", "")
                .replace(" STRICT", "");
            transaction.batch_execute(&in_postgres_dialect).await?;
        }
        let version = transaction.query_one(READ_VERSION, &[]).await?.try_get(0)?;
        accept_version(version)?;
        Ok(transaction.commit().await?)
    }
}

/// The URL's settings, with those that the ledger needs added.
fn configure(url: &str, scratch_schema: Option<&str>) -> Result<Config> {
    // tokio-postgres does not know these modes, and we verify certificates under `require` too.
    let url = url
        .replace("sslmode=verify-full", "sslmode=require")
        .replace("sslmode=verify-ca", "sslmode=require");
    // The parser's own error is left out, since it could repeat part of the URL.
    let Ok(mut config) = url.parse::<Config>() else {
        let expected = "expected postgres://USER:PASSWORD@HOST:PORT/DATABASE, \
                        with options that tokio-postgres knows";
        return Err(LedgerError::Database(expected.to_owned()));
    };
    if config.get_ssl_mode() == SslMode::Prefer && config.get_hosts().iter().all(is_local) {
        config.ssl_mode(SslMode::Disable);
    }
    let mut options = format!("{} {SESSION}", config.get_options().unwrap_or_default());
    if let Some(schema) = scratch_schema {
        options += &format!(" -c search_path={schema}");
    }
    config.options(options);
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(DEFAULT_CONNECT_TIMEOUT);
    }
    Ok(config)
}

/// How long connecting may take in all. tokio-postgres limits only the opening of each socket, and
/// would wait for ever on a server that accepts and stays silent.
fn connect_limit(config: &Config) -> Duration {
    let each = config
        .get_connect_timeout()
        .unwrap_or(&DEFAULT_CONNECT_TIMEOUT);
    let hosts = config.get_hosts().len().max(1);
    each.saturating_mul(u32::try_from(hosts).unwrap_or(u32::MAX))
}

pub(super) fn no_answer(limit: Duration) -> LedgerError {
    LedgerError::Database(format!(
        "the server did not answer within {limit:?}; check its host and port, or raise \
         `connect_timeout` in the URL"
    ))
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => ["localhost", "127.0.0.1", "::1"].contains(&name.as_str()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

fn pool(config: Config, connect_limit: Duration) -> Result<Pool> {
    let manager = if config.get_ssl_mode() == SslMode::Disable {
        Manager::new(config, tokio_postgres::NoTls)
    } else {
        Manager::new(config, tls()?)
    };
    Pool::builder(manager)
        .max_size(CONNECTIONS)
        .runtime(Runtime::Tokio1)
        .create_timeout(Some(connect_limit))
        .build()
        .map_err(|cause| LedgerError::Database(cause.to_string()))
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
