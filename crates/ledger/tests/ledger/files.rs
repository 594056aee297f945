use dryturn_ledger::{Ledger, LedgerError, SqliteStore, Work, rusqlite};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_file_is_safe_against_power_loss_whatever_a_script_sets() {
    let folder = tempfile::tempdir().unwrap();
    let ledger = Ledger::open(folder.path().join("ledger.db")).await.unwrap();
    ledger
        .work(Work::script(
            "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF",
        ))
        .await
        .unwrap()
        .unwrap();
    let settings = ledger
        .work(Work::query(
            "SELECT * FROM pragma_synchronous, pragma_journal_mode",
        ))
        .await;
    assert_eq!(settings.unwrap().unwrap()["rows"], json!([[2, "wal"]]));
}

#[tokio::test]
async fn other_files_and_newer_ledgers_are_refused_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let (notes, newer) = (
        folder.path().join("notes.txt"),
        folder.path().join("newer.db"),
    );
    std::fs::write(&notes, "Not a database, but somebody's notes.").unwrap();
    drop(SqliteStore::open_unsynced(&newer).await.unwrap());
    rusqlite::Connection::open(&newer)
        .unwrap()
        .execute("UPDATE dryturn_schema SET version = 99", [])
        .unwrap();

    for (path, cause) in [
        (notes, "notes.txt cannot be opened as a ledger"),
        (newer, "newer.db is a ledger of version 99"),
    ] {
        let before = std::fs::read(&path).unwrap();
        let error = Ledger::open(&path).await.err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(std::fs::read(&path).unwrap(), before);
    }
}

#[tokio::test]
async fn rows_damaged_by_hand_are_an_error_and_not_a_panic() {
    for damage in [
        "DELETE FROM dryturn_steps",
        "UPDATE dryturn_steps SET turn = 1",
        "UPDATE dryturn_steps SET position = 5",
        "UPDATE dryturn_steps SET parent = 0",
        "UPDATE dryturn_steps SET parent = 9",
        "UPDATE dryturn_turns SET first_step = 2",
        "UPDATE dryturn_invocations SET step = 1",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("ledger.db");
        let ledger = Ledger::open(&path).await.unwrap();
        parked(&ledger, "c").await;
        rusqlite::Connection::open(&path)
            .unwrap()
            .execute_batch(&format!("PRAGMA foreign_keys = OFF; {damage}"))
            .unwrap();
        let read = ledger.conversation("c").record().await;
        assert!(matches!(read, Err(LedgerError::Database(_))), "{damage}");
    }
}
