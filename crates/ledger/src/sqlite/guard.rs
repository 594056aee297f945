//! Keeps the application's SQL from breaking the ledger's promises.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Instant;

use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};

use super::statements;

use crate::{Work, WorkResult};

/// The settings that durability rests on. Attempts to change them do nothing.
const FIXED_PRAGMAS: [&str; 6] = [
    "synchronous",
    "journal_mode",
    "locking_mode",
    "query_only",
    "writable_schema",
    "fullfsync",
];

/// SQLite's hooks are installed once, as installing one discards every prepared statement. They
/// act only while `running` is set.
#[derive(Default)]
pub(super) struct Guard {
    running: Mutex<Option<Running>>,
    settings_changed: AtomicBool,
}

/// What the application's work may do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Licence {
    /// Run inside the ledger's transaction.
    Nested,
    /// The same, but fail at the first sign of taking time or changing a setting.
    Brief,
    /// Begin and end transactions of its own.
    Script,
}

struct Running {
    licence: Licence,
    deadline: Option<Instant>,
    caller: Weak<()>,
}

impl Running {
    fn is_over(&self) -> bool {
        self.caller.strong_count() == 0
            || self
                .deadline
                .is_some_and(|deadline| Instant::now() > deadline)
    }
}

impl Guard {
    pub(super) fn install(connection: &mut Connection) -> rusqlite::Result<Arc<Self>> {
        let guard = Arc::new(Self::default());
        let [authorizer, committer, timer] = [(); 3].map(|()| guard.clone());
        connection.authorizer(Some(move |context: AuthContext<'_>| {
            authorizer.authorize(context.action)
        }))?;
        // After `INSERT OR ROLLBACK` has ended the transaction, later statements would commit alone.
        connection.commit_hook(Some(move || {
            committer
                .running()
                .as_ref()
                .is_some_and(|work| work.licence != Licence::Script)
        }))?;
        connection.progress_handler(
            10_000,
            Some(move || {
                timer
                    .running()
                    .as_ref()
                    .is_some_and(|work| work.licence == Licence::Brief || work.is_over())
            }),
        )?;
        Ok(guard)
    }

    fn running(&self) -> MutexGuard<'_, Option<Running>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn saw_settings_change(&self) -> bool {
        self.settings_changed.load(Ordering::Relaxed)
    }

    /// Runs the application's work until its limit, for as long as `caller` waits for it.
    pub(super) fn run(
        &self,
        connection: &Connection,
        work: &Work,
        licence: Licence,
        caller: &Weak<()>,
    ) -> WorkResult {
        *self.running() = Some(Running {
            licence,
            deadline: Instant::now().checked_add(work.limit),
            caller: caller.clone(),
        });
        let result = catch_unwind(AssertUnwindSafe(|| statements::run(connection, &work.job)));
        if self.running().take().is_some_and(|work| work.is_over()) {
            return Err(work.timed_out());
        }
        work.conclude(result.unwrap_or_else(|panic| Err(dryturn_text::panicked(&*panic))))
    }

    fn authorize(&self, action: AuthAction<'_>) -> Authorization {
        use AuthAction as A;
        let Some(licence) = self.running().as_ref().map(|work| work.licence) else {
            return Authorization::Allow;
        };
        let outlives_tables = matches!(
            action,
            A::Pragma { .. }
                | A::Attach { .. }
                | A::Analyze { .. }
                | A::CreateTempTable { .. }
                | A::CreateTempView { .. }
                | A::CreateTempTrigger { .. }
        );
        self.settings_changed
            .fetch_or(outlives_tables, Ordering::Relaxed);
        match action {
            _ if outlives_tables && licence == Licence::Brief => Authorization::Deny,
            A::Transaction { .. } if licence != Licence::Script => Authorization::Deny,
            A::Pragma {
                pragma_name,
                pragma_value: Some(_),
            } if FIXED_PRAGMAS
                .iter()
                .any(|fixed| fixed.eq_ignore_ascii_case(pragma_name)) =>
            {
                Authorization::Ignore
            }
            A::Insert { table_name: name }
            | A::Update {
                table_name: name, ..
            }
            | A::Delete { table_name: name }
            | A::DropTable { table_name: name }
            | A::AlterTable {
                table_name: name, ..
            }
            | A::CreateTable { table_name: name }
            | A::CreateView { view_name: name }
            | A::CreateIndex {
                table_name: name, ..
            }
            | A::DropIndex {
                table_name: name, ..
            }
            | A::CreateTrigger {
                table_name: name, ..
            }
            | A::CreateTempTable { table_name: name }
            | A::CreateTempView { view_name: name }
            | A::CreateTempTrigger {
                table_name: name, ..
            }
            | A::Savepoint {
                savepoint_name: name,
                ..
            } if name
                .get(..8)
                .is_some_and(|prefix| prefix.eq_ignore_ascii_case("dryturn_")) =>
            {
                Authorization::Deny
            }
            _ => Authorization::Allow,
        }
    }
}
