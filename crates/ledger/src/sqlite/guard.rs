//! Keeps the application's SQL from breaking the ledger's promises.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Instant;

use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};

use super::{TablesUsed, statements};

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
    /// How many rows the application's work has written, whether or not that was undone.
    rows_written: AtomicU64,
}

/// What the application's work may do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum WorkMode {
    /// Run inside the ledger's transaction.
    Nested,
    /// The same, on the runtime's own thread: fail at the first sign of taking time or changing a setting.
    Inline,
    /// Begin and end transactions of its own.
    Script,
}

struct Running {
    mode: WorkMode,
    deadline: Option<Instant>,
    /// Alive for as long as someone awaits the work's result.
    caller: Weak<()>,
    /// The tables that it has used so far, if those are wanted.
    tables: Option<TablesUsed>,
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
        let shared = guard.clone();
        connection.authorizer(Some(move |context: AuthContext<'_>| {
            shared.authorize(context.action)
        }))?;
        let shared = guard.clone();
        connection.commit_hook(Some(move || shared.forbids_commit()))?;
        let shared = guard.clone();
        connection.progress_handler(10_000, Some(move || shared.must_interrupt()))?;
        Ok(guard)
    }

    /// After `INSERT OR ROLLBACK` has ended the transaction, later statements would commit alone.
    fn forbids_commit(&self) -> bool {
        self.running()
            .as_ref()
            .is_some_and(|work| work.mode != WorkMode::Script)
    }

    fn must_interrupt(&self) -> bool {
        self.running()
            .as_ref()
            .is_some_and(|work| work.mode == WorkMode::Inline || work.is_over())
    }

    fn running(&self) -> MutexGuard<'_, Option<Running>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn saw_settings_change(&self) -> bool {
        self.settings_changed.load(Ordering::Relaxed)
    }

    pub(super) fn rows_written(&self) -> u64 {
        self.rows_written.load(Ordering::Relaxed)
    }

    /// Runs the application's work until its limit, for as long as `caller` waits for it.
    pub(super) fn run(
        &self,
        connection: &Connection,
        work: &Work,
        mode: WorkMode,
        caller: &Weak<()>,
    ) -> WorkResult {
        *self.running() = Some(Running {
            mode,
            deadline: Instant::now().checked_add(work.limit),
            caller: caller.clone(),
            tables: None,
        });
        let changes_before = connection.total_changes();
        let result = catch_unwind(AssertUnwindSafe(|| match mode {
            WorkMode::Inline => statements::run_cached(connection, &work.job),
            WorkMode::Nested | WorkMode::Script => statements::run(connection, &work.job),
        }));
        let written = connection.total_changes() - changes_before;
        self.rows_written.fetch_add(written, Ordering::Relaxed);
        if self.running().take().is_some_and(|work| work.is_over()) {
            return Err(work.timed_out());
        }
        let result = result.unwrap_or_else(|panic| Err(dryturn_text::panicked(&*panic).into()));
        match result {
            // This mode refuses sound SQL too, so only the next attempt can show a defect.
            Err(error) if mode == WorkMode::Inline => Err(error.to_string()),
            result => work.conclude(result),
        }
    }

    /// Prepares the application's statements under the rules for its work, and notes their tables.
    pub(super) fn noting_tables<T>(&self, prepare: impl FnOnce() -> T) -> (T, TablesUsed) {
        let caller = Arc::new(());
        *self.running() = Some(Running {
            mode: WorkMode::Nested,
            deadline: None,
            caller: Arc::downgrade(&caller),
            tables: Some(TablesUsed::default()),
        });
        let prepared = prepare();
        let tables = self.running().take().and_then(|work| work.tables);
        (prepared, tables.unwrap_or_default())
    }

    fn authorize(&self, action: AuthAction<'_>) -> Authorization {
        let mut running = self.running();
        let Some(work) = running.as_mut() else {
            return Authorization::Allow;
        };
        if let Some(tables) = &mut work.tables {
            tables.note(&action);
        }
        let mode = work.mode;
        if changes_settings(&action) {
            self.settings_changed.store(true, Ordering::Relaxed);
            if mode == WorkMode::Inline {
                return Authorization::Deny;
            }
        }
        if matches!(action, AuthAction::Transaction { .. }) && mode != WorkMode::Script {
            return Authorization::Deny;
        }
        if sets_fixed_pragma(&action) {
            return Authorization::Ignore;
        }
        if changed_name(&action).is_some_and(belongs_to_ledger) {
            return Authorization::Deny;
        }
        Authorization::Allow
    }
}

/// Whether it could leave a trace that dropping the application's tables would not remove.
fn changes_settings(action: &AuthAction<'_>) -> bool {
    matches!(
        action,
        AuthAction::Pragma { .. }
            | AuthAction::Attach { .. }
            | AuthAction::Analyze { .. }
            | AuthAction::CreateTempTable { .. }
            | AuthAction::CreateTempView { .. }
            | AuthAction::CreateTempTrigger { .. }
    )
}

fn sets_fixed_pragma(action: &AuthAction<'_>) -> bool {
    let AuthAction::Pragma {
        pragma_name,
        pragma_value: Some(_),
    } = action
    else {
        return false;
    };
    FIXED_PRAGMAS
        .iter()
        .any(|fixed| fixed.eq_ignore_ascii_case(pragma_name))
}

/// The table, view or savepoint that it would change.
fn changed_name<'a>(action: &AuthAction<'a>) -> Option<&'a str> {
    match *action {
        AuthAction::Insert { table_name }
        | AuthAction::Update { table_name, .. }
        | AuthAction::Delete { table_name }
        | AuthAction::DropTable { table_name }
        | AuthAction::AlterTable { table_name, .. }
        | AuthAction::CreateTable { table_name }
        | AuthAction::CreateIndex { table_name, .. }
        | AuthAction::DropIndex { table_name, .. }
        | AuthAction::CreateTrigger { table_name, .. }
        | AuthAction::CreateTempTable { table_name }
        | AuthAction::CreateTempTrigger { table_name, .. } => Some(table_name),
        AuthAction::CreateView { view_name } | AuthAction::CreateTempView { view_name } => {
            Some(view_name)
        }
        AuthAction::Savepoint { savepoint_name, .. } => Some(savepoint_name),
        _ => None,
    }
}

fn belongs_to_ledger(name: &str) -> bool {
    const PREFIX: &str = "dryturn_";
    name.get(..PREFIX.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(PREFIX))
}
