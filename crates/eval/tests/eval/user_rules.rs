//! `user: {rules}`, and what is refused of any `user`.

use dryturn_eval::{ScenarioResult, Status};

use crate::support::*;

const RULES: &str = "user: {rules: [{when: '(?i)shall I', say: 'Yes.'}, {when: order, say: A-17}, {when: order, say: B-3}]}";
const ASK: &str = "call: {name: ask_user, arguments: {question: Which order?, response_type: single_select, options: [{label: A-17, value: a}, {label: C-5, value: c}]}}";

pub(crate) fn inputs(result: &ScenarioResult) -> Vec<&str> {
    let turns = result.runs[0].record.turns.iter();
    turns.map(|turn| turn.input.as_str()).collect()
}

#[test]
fn the_first_unused_rule_that_matches_replies_after_the_inputs() {
    let result = run(&format!(
        "input: [Hi., Refund me.], {RULES}, expect: [contains: Done],
         script: [text: Shall I help?, text: Which order?, text: Shall I pay that order?, text: Another order?, text: Done with the order.]"
    ));
    assert_eq!(result.status, Status::Passed, "{}", messages(&result));
    assert_eq!(
        inputs(&result),
        ["Hi.", "Refund me.", "A-17", "Yes.", "B-3"]
    );
}

#[test]
fn rules_that_never_match_fail_the_run() {
    fails(
        &format!("{RULES}, script: [text: Hello.], expect: [no_tool_called: refund]"),
        "expected a rule of `user` to match, but none did",
    );
    let hidden = "script: [{text: Which order?, call: lookup}, text: Hello.]";
    fails(
        &format!("{RULES}, {hidden}, expect: [turn_completed]"),
        "a rule of `user` to match",
    );
    fails(
        &format!("{RULES}, script: [error: 400], expect: [turn_failed: model_error]"),
        "none did: the run ended at a turn that failed",
    );
}

#[test]
fn the_script_and_the_rules_must_end_together() {
    let expect = "expect: [no_tool_called: refund]";
    fails(
        &format!("{RULES}, script: [text: Which order?, text: May I?, call: refund], {expect}"),
        "1 step unread",
    );
    fails(
        &format!("{RULES}, script: [text: Shall I pay?], {expect}"),
        r#"it had ended before "Yes.""#,
    );
    fails(
        &format!("input: [a, b], {RULES}, script: [text: Shall I pay?], {expect}"),
        "every input to be sent",
    );
}

#[test]
fn reviews_are_left_to_human_and_on_review() {
    let script =
        "script: [text: Shall I pay?, call: {name: refund, arguments: {pence: 9999}}, text: Paid.]";
    let eager = "user: {rules: [{when: '', say: 'Yes.'}]}";
    for decides in ["human: [approve: refund]", "on_review: approve_all"] {
        passes(&format!(
            "{eager}, {script}, {decides}, crash: sweep, expect: [tool_called: refund]"
        ));
    }
    passes(&format!("{eager}, {script}, expect: [parked: refund]"));
    fails(
        &format!("{eager}, {script}, expect: [no_tool_called: refund]"),
        "parked",
    );
}

#[test]
fn a_rule_answers_a_question_that_human_leaves_open() {
    let script = format!("script: [{ASK}, {ASK}, text: Done.], expect: [turn_completed]");
    let result = run(&format!("{RULES}, {script}, human: [answer: c]"));
    assert_eq!(result.status, Status::Passed, "{}", messages(&result));
    let decisions = result.runs[0].record.decisions.iter();
    let decided: Vec<_> = decisions.map(|it| it.choice.to_string()).collect();
    assert_eq!(decided, ["answered (c)", "answered (a)"]);
    fails(
        &format!("{RULES}, {script}"),
        r#"expected "B-3" to answer the question that its rule matched"#,
    );
}

#[test]
fn a_user_that_could_take_no_effect_is_refused() {
    let checked = "script: [text: Hi.], expect: [turn_completed]";
    let cases = [
        ("user: {}", "needs `rules`, or a `goal`"),
        ("user: {rules: []}", "at least one entry"),
        ("user: {rules: [{when: '(', say: a}]}", "unclosed"),
        ("user: {rules: [{when: a, say: ' '}]}", "`say` is blank"),
        ("user: {rules: [{when: a, say: '###STOP###'}]}", "marker"),
        (
            "user: {rules: [{when: a, say: b}], max_turns: 2}",
            "takes no",
        ),
        ("user: {goal: ' '}", "is blank"),
        ("user: {goal: g, max_turns: 0}", "at least 1"),
        (
            "input: [a, b], user: {goal: g, max_turns: 1}",
            "each `input`",
        ),
        ("user: {goal: g, model: {votes: 3}}", "for a `judge`"),
        (
            "input: [], user: {rules: [{when: a, say: b}]}",
            "an `input`",
        ),
        ("agent: {run: [cat]}, user: {goal: g}", "`protocol: jsonl`"),
    ];
    for (keys, saying) in cases {
        let said = refusal(file(&format!("{keys}, {checked}")));
        assert!(said.contains(saying), "{keys}: {said}");
    }
    let explored = file("user: {goal: g}, explore: true, always: [no_tool_called: refund]");
    assert!(refusal(explored).contains("`explore` cannot stand beside `user`"));
}

#[test]
fn a_dataset_fills_rules_and_a_cell_matches_only_itself() {
    let scenario = file(
        "dataset: rows.csv, user: {rules: [{when: 'costs {{price}}', say: 'Pay {{price}}.'}]},
         script: [text: It costs 4x5 or $9., text: Paid.], expect: [contains: Paid]",
    );
    let results = run_files(&[
        ("a.eval.yaml", scenario.as_bytes()),
        ("rows.csv", b"price\n4x5 or $9\n4.5\n"),
    ]);
    assert_eq!(inputs(&results[0]), ["Go.", "Pay 4x5 or $9."]);
    assert_eq!(results[1].status, Status::Failed);
}
