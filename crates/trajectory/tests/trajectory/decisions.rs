//! Decisions as JSON, in which a reviewer's page sends them.

use dryturn_trajectory::Choice;
use serde_json::{from_value, json, to_value};

#[test]
fn an_approval_is_read_as_it_is_written() {
    let written = to_value(Choice::Approve).unwrap();
    assert_eq!(written, json!({"kind": "approve"}));
    assert_eq!(from_value::<Choice>(written).unwrap(), Choice::Approve);
}

#[test]
fn an_approval_with_arguments_does_not_approve_the_old_ones() {
    let sent = json!({"kind": "approve", "arguments": {"pence": 100}});
    let refusal = from_value::<Choice>(sent).unwrap_err().to_string();
    assert!(refusal.contains("`edit`"), "{refusal}");
}
