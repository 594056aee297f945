//! The pool of connections, and the settings under which each transaction runs.

use std::time::Duration;

use deadpool_postgres::{Manager, Object, Pool, PoolError, Runtime, Transaction};
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Config, IsolationLevel};

use super::target::Target;
use crate::LedgerError;
use crate::error::Result;

const CONNECTIONS: usize = 16;
/// A frozen worker must not hold a turn's row for ever.
const IDLE_LIMIT: &str = "idle_in_transaction_session_timeout=30000";
/// Nothing can be written outside a transaction of ours. The second setting shows that both arrived.
const SESSION: &str = "-c default_transaction_read_only=on -c dryturn.session=on";
const HAS_SESSION: &str =
    "SELECT current_setting('dryturn.session', true) IS NOT DISTINCT FROM 'on'";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    ReadWrite,
    ReadOnly,
}

pub(super) struct Connections {
    pool: Pool,
    pub(super) access: Access,
    /// Behind a pooler such as PgBouncer, each transaction may be served by another session of the
    /// server. So each begins with these statements, and nothing is left in a session.
    set_up: Option<String>,
}

impl Connections {
    /// Connects, with `schema` as the whole search path if there is one.
    pub(super) async fn open(
        target: &Target,
        schema: Option<&str>,
        access: Access,
    ) -> Result<Self> {
        let mut settings = vec![IDLE_LIMIT.to_owned()];
        if let Some(schema) = schema {
            settings.push(format!("search_path={schema}"));
        }

        let mut config = target.config.clone();
        let own_options = config.get_options().unwrap_or_default();
        let options = format!("{own_options} {SESSION} -c {}", settings.join(" -c "));
        config.options(options);
        let direct = Self {
            pool: pool(target, config)?,
            access,
            set_up: None,
        };
        if direct.has_session().await? {
            return Ok(direct);
        }
        Ok(Self {
            pool: pool(target, target.config.clone())?,
            access,
            set_up: Some(format!("SET LOCAL {}", settings.join("; SET LOCAL "))),
        })
    }

    /// Whether a session keeps the options that it was opened with. A pooler refuses or drops them.
    async fn has_session(&self) -> Result<bool> {
        match self.pool.get().await {
            Ok(client) => Ok(client.query_typed_one(HAS_SESSION, &[]).await?.try_get(0)?),
            Err(PoolError::Backend(cause))
                if cause.code() == Some(&SqlState::PROTOCOL_VIOLATION) =>
            {
                Ok(false)
            }
            Err(cause) => Err(self.explain(cause)),
        }
    }

    pub(super) fn is_behind_pooler(&self) -> bool {
        self.set_up.is_some()
    }

    pub(super) async fn client(&self) -> Result<Object> {
        self.pool.get().await.map_err(|cause| self.explain(cause))
    }

    pub(super) async fn begin_writing<'a>(
        &self,
        client: &'a mut Object,
    ) -> Result<Transaction<'a>> {
        let is_read_only = self.access == Access::ReadOnly;
        let builder = client.build_transaction().read_only(is_read_only);
        let begun = builder
            .isolation_level(IsolationLevel::ReadCommitted)
            .start();
        self.set_up(begun.await?).await
    }

    /// A transaction that reads one snapshot.
    pub(super) async fn begin_reading<'a>(
        &self,
        client: &'a mut Object,
    ) -> Result<Transaction<'a>> {
        let builder = client.build_transaction().read_only(true);
        let begun = builder
            .isolation_level(IsolationLevel::RepeatableRead)
            .start();
        self.set_up(begun.await?).await
    }

    async fn set_up<'a>(&self, transaction: Transaction<'a>) -> Result<Transaction<'a>> {
        if let Some(statements) = &self.set_up {
            transaction.batch_execute(statements).await?;
        }
        Ok(transaction)
    }

    fn explain(&self, cause: PoolError) -> LedgerError {
        match cause {
            PoolError::Backend(cause) => cause.into(),
            PoolError::Timeout(_) => no_answer(self.pool.timeouts().create.unwrap_or_default()),
            other => LedgerError::Database(other.to_string()),
        }
    }
}

pub(super) fn no_answer(limit: Duration) -> LedgerError {
    LedgerError::Database(format!(
        "the server did not answer within {limit:?}; check its host and port, or raise \
         `connect_timeout` in the URL"
    ))
}

fn pool(target: &Target, config: Config) -> Result<Pool> {
    let manager = if config.get_ssl_mode() == SslMode::Disable {
        Manager::new(config, tokio_postgres::NoTls)
    } else {
        Manager::new(config, target.trust.connector()?)
    };
    Pool::builder(manager)
        .max_size(CONNECTIONS)
        .runtime(Runtime::Tokio1)
        .create_timeout(Some(target.connect_limit()))
        .build()
        .map_err(|cause| LedgerError::Database(cause.to_string()))
}
