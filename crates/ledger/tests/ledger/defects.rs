//! Which failures lie with the SQL itself, on every store.

use std::sync::mpsc;

use dryturn_ledger::{Defect, Work};
use serde_json::json;

use crate::support::*;

/// Whether `sql` succeeds, and the last defect that was found in it.
async fn attempt(sql: &str) -> (bool, Option<Defect>) {
    let (ledger, _) = shop().await;
    let (sender, defects) = mpsc::channel();
    let work = Work::statements(sql, json!({"pence": 1}))
        .on_defect(move |defect| sender.send(defect.clone()).unwrap());
    let result = ledger.work(work).await.unwrap();
    (result.is_ok(), defects.try_iter().last())
}

#[tokio::test]
async fn sql_that_cannot_be_prepared_is_defective() {
    for sql in [
        "INSERT INTO refnuds VALUES (:pence)",
        "SELECT pounds FROM refunds",
        "SELECT no_such_function(1)",
        "INSERT INTO refunds VALUES (:pence); SELEKT 1",
        "INSERT INTO refunds VALUES (?)",
    ] {
        let outcome = attempt(sql).await;
        assert!(
            matches!(outcome, (false, Some(Defect::Invalid(_)))),
            "{sql}: {outcome:?}"
        );
    }
}

#[tokio::test]
async fn other_defects_have_kinds_of_their_own() {
    let many = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i <= 100000) \
                SELECT i FROM n";
    for (sql, defect) in [
        (" -- to do", Defect::Empty),
        ("SELECT :pounds", Defect::NoArgument(":pounds".to_owned())),
        (many, Defect::TooLarge),
    ] {
        assert_eq!(attempt(sql).await, (false, Some(defect)), "{sql}");
    }
}

#[tokio::test]
async fn sound_sql_has_no_defect_even_if_it_breaks_a_constraint() {
    let pay = "INSERT INTO refunds VALUES (:pence);";
    assert_eq!(attempt(pay).await, (true, None));
    assert_eq!(attempt(&pay.repeat(2)).await, (false, None));
    // SQLite's first, quick attempt refuses this.
    assert_eq!(
        attempt("CREATE TEMP TABLE notes (a TEXT)").await,
        (true, None)
    );
}
