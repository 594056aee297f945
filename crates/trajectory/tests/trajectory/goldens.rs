use dryturn_trajectory::{Golden, Rules, assert_trajectory};
use serde_json::json;

use crate::matching::path;

#[test]
fn a_golden_is_literal_except_where_it_may_vary() {
    let run = |id, query| {
        path(&[
            (
                "find",
                json!({"query": query, "items": [{"id": id, "n": 1}]}),
            ),
            ("log", json!({"items": [{"id": 1}]})),
        ])
    };
    let golden = Golden::record(
        &run(1, json!({"$gt": 1})),
        Rules::default(),
        vec!["find:items.*.id".to_owned()],
    );
    assert_trajectory!(run(2, json!({"$gt": 1})), golden.expected());
    assert_eq!(golden.expected().matches(&run(1, json!(5))), Ok(false));

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/find.json");
    assert_eq!(Golden::read(&file), Ok(None));
    golden
        .clone()
        .updated(&run(3, json!({"$gt": 1})))
        .unwrap()
        .write(&file)
        .unwrap();
    assert_eq!(Golden::read(&file), Ok(Some(golden)));
    insta::assert_snapshot!(std::fs::read_to_string(file).unwrap());
}

#[test]
fn a_later_version_or_uncaptured_arguments_are_refused() {
    assert!(
        Golden::parse(r#"{"version": 2, "steps": []}"#)
            .unwrap_err()
            .contains("version 2")
    );
    let blind = path(&[("find", json!(null))]);
    assert!(
        Golden::record(&blind, Rules::default(), Vec::new())
            .checked(&blind)
            .is_err()
    );
}

#[test]
fn an_update_replaces_a_golden_only_if_it_no_longer_matches() {
    let run = |id: u32, pence: u32| {
        crate::matching::path(&[("refund", json!({"id": id, "pence": pence}))])
    };
    let mut golden = Golden::record(&run(1, 5), Rules::default(), Vec::new());
    golden.vary = vec!["id".to_owned()];
    assert_eq!(golden.clone().updated(&run(2, 5)), Ok(golden.clone()));
    assert_eq!(
        golden
            .updated(&run(2, 6))
            .unwrap()
            .expected()
            .matches(&run(3, 6)),
        Ok(true)
    );
}
