//! Argument text means one thing, or is kept as unreadable.

use dryturn_messages::{Arguments, Usage};
use serde_json::json;

#[test]
fn blank_text_is_an_empty_object() {
    for text in ["", " ", "{}"] {
        assert_eq!(Arguments::parse(text), Arguments::Object(json!({})));
    }
}

#[test]
fn broken_and_ambiguous_text_is_kept_with_its_cause() {
    for (text, cause) in [
        (r#"{"a":"#, "not valid JSON"),
        (r#"{"p": 9999, "p": 1}"#, "`p` is repeated"),
        (r#"{"a": [{"p": 1, "p": 1}]}"#, "`p` is repeated"),
        ("[1]", "not a JSON object"),
    ] {
        let arguments = Arguments::parse(text);
        assert_eq!(arguments, Arguments::Unreadable(text.to_owned()));
        assert!(arguments.object().unwrap_err().contains(cause), "{text}");
    }
}

#[test]
fn each_kind_survives_storage() {
    for arguments in [
        json!({"n": u64::MAX}).into(),
        Arguments::parse("{"),
        Arguments::NotCaptured,
    ] {
        let stored = serde_json::to_string(&arguments).unwrap();
        assert_eq!(
            serde_json::from_str::<Arguments>(&stored).unwrap(),
            arguments
        );
    }
}

#[test]
fn one_unknown_usage_makes_the_sum_unknown() {
    let known = Some(Usage::new(3, 1));
    assert_eq!(Usage::sum([known, known]).map(Usage::total_tokens), Some(8));
    assert_eq!(Usage::sum([known, None, known]), None);
    assert_eq!(Usage::sum([]), None);
}
