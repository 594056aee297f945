//! `Suite::dataset`.

use dryturn_eval::checks::contains;
use dryturn_eval::{Options, Plan, Status, Suite, scenario};
use serde::Deserialize;

use crate::support::run_with;

#[derive(Deserialize)]
struct Order {
    #[serde(rename = "Order ID")]
    id: String,
    total: u32,
    urgent: bool,
    items: Option<Vec<String>>,
}

/// The status of each row, whose scripted answer must be about order 007, or else what is wrong.
fn statuses(name: &str, text: &str) -> Result<Vec<Status>, String> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(name);
    std::fs::write(&file, text).unwrap();
    let suite = Suite::default().dataset(file, |order: Order| {
        let Order {
            id,
            total,
            urgent,
            items,
        } = order;
        scenario("s")
            .input("Hi.")
            .text(format!("{id} {total} {urgent} {items:?}"))
            .expect(contains(r#"007 42 true Some(["mug"])"#))
    });
    let plan = Plan::load(&[suite], &[]).map_err(|errors| errors.to_string())?;
    let results = run_with(plan, Options::default());
    Ok(results.iter().map(|result| result.status).collect())
}

#[test]
fn each_row_has_its_own_verdict_in_every_format() {
    let csv = "\u{feff}Orders in May\r\n\r\nORDER ID;Total;Urgent;Items;Note\r\n\
               007;42;TRUE;\"[\"\"mug\"\"]\";a\r\n\r\n007;42;TRUE;;b\r\n";
    let jsonl = r#"{"order id": "007", "total": 42, "urgent": true, "items": ["mug"]}
                   {"order id": "007", "total": 42, "urgent": true}"#;
    let yaml = "- {Order ID: '007', total: 42, urgent: true, items: [mug]}\n\
                - {Order ID: '007', total: 42, urgent: true, items: null}";
    for (name, text) in [("a.csv", csv), ("a.jsonl", jsonl), ("a.yaml", yaml)] {
        let expected = vec![Status::Passed, Status::Failed];
        assert_eq!(statuses(name, text), Ok(expected), "{name}");
    }
}

#[test]
fn a_bad_cell_is_named_by_its_file_row_and_column() {
    let csv = "order id,total,urgent,items\n7,1,true,\n8,lots,true,\n";
    let why = statuses("a.csv", csv).unwrap_err();
    assert!(why.contains("row 2 of "), "{why}");
    assert!(
        why.contains("a.csv: column `total`: invalid type: string \"lots\""),
        "{why}"
    );
}

#[test]
fn a_misspelt_column_is_not_taken_for_an_absent_option() {
    let why = statuses("a.csv", "order id,total,urgent,itmes\n7,1,true,[]\n").unwrap_err();
    assert!(why.contains("items"), "{why}");
}

#[test]
fn a_file_without_rows_is_refused() {
    let why = statuses("a.csv", "order id,total,urgent,items\n").unwrap_err();
    assert!(why.contains("no rows"), "{why}");
}
