//! Files as people write and save them.

use dryturn_eval::Status;
use serde_json::json;

use crate::support::*;

#[test]
fn each_mistake_is_named_with_its_place() {
    let scenario = |rest: &str| {
        format!("scenarios:\n  - name: s\n    input: Hi.\n    script: [text: Hello.]\n    {rest}\n")
    };
    let tool = |rest: &str| {
        format!(
            "tools:\n  t: {rest}\n{}",
            scenario("expect: [turn_completed]")
        )
    };

    let mistakes = [
        String::new(),
        "scenarios: []".to_owned(),
        "scenarios: [".to_owned(),
        "- a list".to_owned(),
        "scenarios:\n\t- name: s".to_owned(),
        "senarios: []".to_owned(),
        "scenarios: []\n---\nscenarios: []".to_owned(),
        "scenarios: [{input: Hi.}]".to_owned(),
        scenario("expects: []"),
        scenario("input: Again."),
        scenario("max_steps: many"),
        scenario("max_steps: 0"),
        scenario("timeout: soon"),
        scenario("fixture: shop\n    expect: [turn_completed]"),
        scenario("expect: turn_completed"),
        scenario("expect: [turn_complete]"),
        scenario("expect: [final_matches]"),
        scenario("expect: [final_matches: (]"),
        scenario("expect: [{turn_failed: a, parked: b}]"),
        scenario("expect: [tool_called: {name: ask_user, time: 1}]"),
        scenario("expect: [tool_called: {name: ask_user, times: -1}]"),
        scenario("expect: [tool_called: [a, b]]"),
        scenario("expect: [sql: {query: SELECT 1}]"),
        scenario("expect: [answer_data: {key: a}]"),
        scenario("expect: [answer_data: {equals: {$grt: 1}}]"),
        scenario("expect: [command: ls -l]"),
        scenario("expect: [no_hallucinated_price: {allowed: [free]}]"),
        scenario("human: [approve]"),
        scenario("final_answer: {type: objekt}"),
        scenario("final_answer: {$ref: 'file:///schema.json'}"),
        scenario(
            "expect: [turn_completed]\n  - {name: s, input: Hi., script: [text: A.], expect: [turn_completed]}",
        ),
        scenario("expect: [turn_completed]\n  - {name: t, input: Hi., script: [{}]}"),
        scenario(&format!("metadata: {}", "[".repeat(100))),
        tool("{}"),
        tool("{returns: 1, fails: no}"),
        tool("{returns: 1, effect: idempotant}"),
        tool("{returns: 1, approval: true}"),
        tool("{returns: 1, approval: }"),
        tool("{run: [pay], effect: transactional}"),
        tool("{run: []}"),
    ];
    let mut said: Vec<_> = mistakes.iter().map(refusal).collect();
    said.push(refusal(b"scenarios:\n  - name: \xa342"));
    insta::assert_snapshot!(said.join("\n"));
}

#[test]
fn a_file_means_the_same_however_it_was_saved() {
    let clean = file("input: 1.50, script: [text: \"£1.50\"], expect: [no_hallucinated_price]");
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for saved in [
        clean.clone().into_bytes(),
        format!("\u{feff}{clean}")
            .replace('\n', "\r\n")
            .into_bytes(),
        utf16,
        format!("---\n{clean}...\n").into_bytes(),
    ] {
        let result = run_files(&[("A.Eval.YML", &saved)]).remove(0);
        assert_eq!(
            (result.status, result.runs[0].record.turns[0].input.as_str()),
            (Status::Passed, "1.50")
        );
    }
}

#[test]
fn text_that_looks_like_something_else_stays_text() {
    let result = run(
        "script: [call: {name: lookup, arguments: {country: NO, zip: 02134, at: 12:30, id: 18446744073709551615}}], expect: [turn_completed]",
    );
    let expected = json!({"country": "NO", "zip": "02134", "at": "12:30", "id": u64::MAX});
    assert_eq!(
        result.runs[0].record.trajectory.calls[0].arguments,
        expected.into()
    );
}

#[test]
fn the_nearest_setting_wins_and_tools_merge_by_name() {
    let config = b"max_steps: 1\ntools: {a: {returns: 1}, b: {returns: 1}}";
    let file = b"
max_steps: 3
tools: {b: {fails: no}}
scenarios:
  - {name: file, input: Go., script: [call: a, call: b], expect: [tool_called: a, tool_failed: b]}
  - {name: own, max_steps: 2, input: Go., script: [call: a, call: b], expect: [turn_failed: max_steps]}";
    let results = run_files(&[("dryturn.yaml", config), ("evals/deep/a.eval.yaml", file)]);
    assert_eq!(
        results
            .iter()
            .map(|result| result.status)
            .collect::<Vec<_>>(),
        [Status::Passed; 2]
    );
}

#[test]
fn an_unknown_key_is_compared_with_the_shared_keys_too() {
    let cases = [
        (
            "timout: 1s",
            "3:5: unknown key `timout`; did you mean `timeout`?",
        ),
        (
            "expect: [trajectory: {calls: [], paralel: x}]",
            "3:38: unknown key `paralel`; did you mean `parallel`?",
        ),
    ];
    for (line, wanted) in cases {
        let file = format!("scenarios:\n  - name: s\n    {line}\n");
        let (_folder, plan) = crate::support::load(&[("a.eval.yaml", file.as_bytes())]);
        let said = plan.err().unwrap().to_string();
        assert!(said.contains(wanted), "{said}");
    }
}
