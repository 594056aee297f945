//! The ledger file is all that two processes share.
#![allow(clippy::unwrap_used)]

use std::process::Command;

use dryturn::prelude::Connection;

#[test]
fn a_turn_parks_in_one_process_and_is_finished_by_another() {
    let folder = tempfile::tempdir().unwrap();
    let ledger = folder.path().join("desk.db");
    let desk = |step: &[&str]| {
        Command::new(env!("CARGO_BIN_EXE_refund-desk"))
            .arg(&ledger)
            .arg("ticket-1")
            .args(step)
            .output()
            .unwrap()
    };
    let refunds = || {
        Connection::open(&ledger)
            .unwrap()
            .query_one("SELECT count(*) FROM refunds", [], |row| {
                row.get::<_, u32>(0)
            })
            .unwrap()
    };

    assert!(
        String::from_utf8(desk(&["complain"]).stdout)
            .unwrap()
            .contains("a review of issue_refund")
    );
    assert_eq!(refunds(), 0);
    assert!(
        String::from_utf8(desk(&["approve", "day shift"]).stdout)
            .unwrap()
            .contains("I have refunded £42.")
    );
    assert!(!desk(&["approve", "night shift"]).status.success());
    assert_eq!(refunds(), 1);
}
