//! A ledger of version 1 opens whole on both stores, however its migration goes.

use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use dryturn_ledger::{
    Choice, Effect, Ledger, LedgerError, ManualClock, Next, SqliteStore, ToolOutcome, Work,
    rusqlite,
};
use dryturn_trajectory::{CallStatus, Hold, Resolution, TurnState};
use serde_json::json;

use crate::support::*;

/// A dump of a ledger that the first release wrote. It is never rewritten.
const VERSION_1: &str = include_str!("../stored/1.sql");
/// Names the file or the URL that [`opener`] opens.
const PLACE: &str = "DRYTURN_TEST_LEDGER";

async fn open(place: &str) -> Result<Ledger, LedgerError> {
    #[cfg(feature = "postgres")]
    if place.starts_with("postgres://") {
        let store = dryturn_ledger::PostgresStore::connect(place).await?;
        return Ok(Ledger::new(Arc::new(store)));
    }
    Ledger::open(place).await
}

/// What the processes of [`spawn_opener`] run.
#[tokio::test]
#[ignore = "other tests run it as a process"]
async fn opener() {
    if let Ok(place) = std::env::var(PLACE) {
        assert_is_whole(&open(&place).await.unwrap()).await;
    }
}

/// Killed when it is dropped.
struct Opener(Child);

impl Drop for Opener {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn spawn_opener(place: &str) -> Opener {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["migration::opener", "--exact", "--ignored"]);
    command.env(PLACE, place).stdout(Stdio::null());
    Opener(command.spawn().unwrap())
}

/// Waits until `is_so`, which `opener` must live to see.
async fn wait_until(opener: &mut Opener, is_so: impl AsyncFn() -> bool) {
    while !is_so().await {
        assert_eq!(opener.0.try_wait().unwrap(), None);
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

async fn assert_is_whole(ledger: &Ledger) {
    let mut holds = Vec::new();
    for mut conversation in ledger.waiting(None, 10).await.unwrap().conversations {
        let record = conversation.record().await.unwrap();
        let hold = record.held().next().unwrap().hold.as_ref().unwrap();
        holds.push(format!("{}: {hold}", conversation.id()));
    }
    assert_eq!(holds, ["review: awaiting review", "doubt: in doubt"]);

    let paid = ledger.conversation("paid").record().await.unwrap();
    assert_eq!(paid.text(), "Refunded.");
    assert_eq!(paid.trajectory.calls[0].status, CallStatus::Ran);
    assert_eq!(paid.decisions[0].by, "dana");
    assert_eq!(refunds(ledger).await, 1);
}

/// Decides the review and the doubt, and takes both turns to their ends.
async fn finish_the_open_turns(ledger: Ledger) {
    assert_is_whole(&ledger).await;
    let ledger = ledger.with_clock(Arc::new(ManualClock::default()));

    let mut review = ledger.conversation("review");
    review.decide(0, Choice::Approve, "eve").await.unwrap();
    let mut lease = review.claim().await.unwrap().unwrap();
    lease.start(0, Effect::AtMostOnce).await.unwrap();
    let returned = ToolOutcome::Returned(json!("paid"));
    lease.finish(0, returned).await.unwrap();
    lease
        .record_reply(dryturn_ledger::Reply::text("Done."), |_| unreachable!())
        .unwrap();
    lease.end(Ok(None)).unwrap();
    lease.commit().await.unwrap();

    let mut doubt = ledger.conversation("doubt");
    let rows = doubt.refresh().await.unwrap();
    assert_eq!(rows.blockers()[0].hold(), Some(&Hold::InDoubt));
    let result = json!("paid");
    let ran = Choice::Resolve(Resolution::Ran { result });
    doubt.decide(0, ran, "eve").await.unwrap();
    let mut lease = doubt.claim().await.unwrap().unwrap();
    assert_eq!(lease.next().await.unwrap(), Next::Reply);
    lease.end(Ok(None)).unwrap();
    lease.commit().await.unwrap();

    for id in ["review", "doubt"] {
        let record = ledger.conversation(id).record().await.unwrap();
        assert_eq!(record.state(), Some(&TurnState::Completed { answer: None }));
        let call = &record.trajectory.calls[0];
        assert_eq!((call.status, call.times()), (CallStatus::Ran, 1));
    }
    let version = Work::query("SELECT version FROM dryturn_schema");
    let version = ledger.work(version).await.unwrap().unwrap();
    assert_eq!(version["rows"], json!([[2]]));
}

/// A file of version 1, and a connection to it.
fn sqlite_version_1() -> (tempfile::TempDir, String, rusqlite::Connection) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ledger.db").display().to_string();
    let connection = rusqlite::Connection::open(&path).unwrap();
    connection.execute_batch(VERSION_1).unwrap();
    (folder, path, connection)
}

#[tokio::test]
async fn processes_that_open_a_file_at_once_migrate_it_once() {
    let (_folder, path, _) = sqlite_version_1();
    for mut opener in [(); 4].map(|()| spawn_opener(&path)) {
        assert!(opener.0.wait().unwrap().success());
    }
    finish_the_open_turns(open(&path).await.unwrap()).await;
}

#[tokio::test]
async fn a_kill_in_the_migration_leaves_a_file_as_it_was() {
    let (_folder, path, connection) = sqlite_version_1();
    // The migration's last statement writes more than the cache holds, and then never ends.
    let stall = "CREATE TABLE ballast (bytes);
        CREATE TRIGGER stall AFTER UPDATE ON dryturn_schema BEGIN
          INSERT INTO ballast VALUES (zeroblob(8000000));
          SELECT (WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n);
        END";
    connection.execute_batch(stall).unwrap();
    let mut opener = spawn_opener(&path);
    let log = format!("{path}-wal");
    let has_spilled = async || std::fs::metadata(&log).is_ok_and(|log| log.len() > 1_000_000);
    wait_until(&mut opener, has_spilled).await;
    drop(opener);

    let read = "SELECT version, (SELECT count(*) FROM pragma_table_info('dryturn_steps'))
        FROM dryturn_schema";
    let found = connection.query_one(read, [], |row| <(i64, i64)>::try_from(row));
    assert_eq!(found.unwrap(), (1, 4));
    connection.execute_batch("DROP TRIGGER stall").unwrap();
    finish_the_open_turns(open(&path).await.unwrap()).await;
}

#[tokio::test]
async fn a_migration_that_fails_says_so_and_can_be_tried_again() {
    let (_folder, path, connection) = sqlite_version_1();
    let refuse = "CREATE TRIGGER refuse AFTER UPDATE ON dryturn_schema
        BEGIN SELECT RAISE(FAIL, 'not today'); END";
    connection.execute_batch(refuse).unwrap();
    let error = open(&path).await.err().unwrap().to_string();
    assert!(
        error.ends_with("it is of version 1 and could not be migrated to version 2: not today"),
        "{error}"
    );
    connection.execute_batch("DROP TRIGGER refuse").unwrap();
    finish_the_open_turns(open(&path).await.unwrap()).await;
}

#[tokio::test]
async fn a_file_that_is_only_read_is_left_as_it_is() {
    let (_folder, path, _) = sqlite_version_1();
    let before = std::fs::read(&path).unwrap();
    let reader = Ledger::new(Arc::new(SqliteStore::open_read_only(&path).await.unwrap()));
    assert_is_whole(&reader).await;
    assert!(reader.conversation("new").begin_turn("Hi.").await.is_err());
    assert!(std::fs::read(&path).unwrap() == before);

    // The reader goes on working when someone else migrates the file.
    let writer = open(&path).await.unwrap();
    assert_is_whole(&reader).await;
    finish_the_open_turns(writer.clone()).await;
    let mut read = reader.conversation("review");
    let mut written = writer.conversation("review");
    assert_eq!(
        read.refresh().await.unwrap(),
        written.refresh().await.unwrap()
    );
}

#[cfg(feature = "postgres")]
mod postgres {
    use dryturn_ledger::PostgresStore;
    use dryturn_ledger::tokio_postgres::{self, Client, NoTls};

    use super::*;

    async fn connect(url: &str) -> Client {
        let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
        tokio::spawn(connection);
        client
    }

    /// The URL of a new database of version 1, and a connection to it.
    async fn version_1(name: &str) -> (String, Client) {
        let server = std::env::var("DRYTURN_POSTGRES").unwrap();
        let database = format!("dryturn_{name}_{}", std::process::id());
        let create = format!("CREATE DATABASE {database}");
        connect(&server).await.batch_execute(&create).await.unwrap();
        let url = format!("{}/{database}", server.rsplit_once('/').unwrap().0);
        let client = connect(&url).await;
        let dump = VERSION_1
            .replace("INTEGER", "BIGINT")
            .replace(", WITHOUT ROWID", "")
            .replace(" STRICT", "");
        client.batch_execute(&dump).await.unwrap();
        (url, client)
    }

    async fn number(client: &Client, query: &str) -> i64 {
        client.query_one(query, &[]).await.unwrap().get(0)
    }

    /// Stalls a migration at its last statement, until the returned client's transaction ends.
    async fn stall(url: &str) -> Client {
        let client = connect(url).await;
        let lock = "BEGIN; SELECT * FROM dryturn_schema FOR UPDATE";
        client.batch_execute(lock).await.unwrap();
        client
    }

    const STALLED: &str = "SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event_type = 'Lock'";

    #[tokio::test]
    #[ignore = "needs DRYTURN_POSTGRES"]
    async fn processes_that_connect_at_once_migrate_it_once() {
        let (url, client) = version_1("race").await;
        let stall = stall(&url).await;
        let mut openers = [(); 3].map(|()| spawn_opener(&url));
        let all_wait = async || number(&client, STALLED).await == 3;
        wait_until(&mut openers[0], all_wait).await;
        stall.batch_execute("ROLLBACK").await.unwrap();
        for mut opener in openers {
            assert!(opener.0.wait().unwrap().success());
        }
        finish_the_open_turns(open(&url).await.unwrap()).await;
    }

    #[tokio::test]
    #[ignore = "needs DRYTURN_POSTGRES"]
    async fn a_kill_in_the_migration_leaves_it_as_it_was() {
        let (url, client) = version_1("kill").await;
        let stall = stall(&url).await;
        let mut opener = spawn_opener(&url);
        wait_until(&mut opener, async || number(&client, STALLED).await == 1).await;
        drop(opener);
        stall.batch_execute("ROLLBACK").await.unwrap();

        // This waits for the locks of the migration's transaction.
        let steps = client.query("SELECT * FROM dryturn_steps", &[]).await;
        assert_eq!(steps.unwrap()[0].len(), 4);
        assert_eq!(
            number(&client, "SELECT version FROM dryturn_schema").await,
            1
        );
        finish_the_open_turns(open(&url).await.unwrap()).await;
    }

    #[tokio::test]
    #[ignore = "needs DRYTURN_POSTGRES"]
    async fn a_ledger_that_is_only_read_is_left_as_it_is() {
        let (url, client) = version_1("read").await;
        let store = PostgresStore::connect_read_only(&url).await.unwrap();
        let reader = Ledger::new(Arc::new(store));
        assert_is_whole(&reader).await;
        assert!(reader.work(pay(7)).await.unwrap().is_err());
        assert_eq!(
            number(&client, "SELECT version FROM dryturn_schema").await,
            1
        );

        open(&url).await.unwrap();
        assert_is_whole(&reader).await;
    }
}
