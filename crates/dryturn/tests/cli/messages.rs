//! What a miss or a load error shows of the thing that is wrong.

use crate::project::{Project, Ran};

fn eval(file: &str) -> Ran {
    Project::with(&[("a.eval.yaml", file)]).run("eval a.eval.yaml")
}

/// A scenario whose model says `answer`.
fn answering(answer: &str, check: &str) -> Ran {
    eval(&format!(
        "scenarios:\n  - {{name: s, input: Hi, script: [text: {answer}], expect: [{check}]}}\n"
    ))
}

#[test]
fn combining_marks_stay_readable() {
    answering("สวัสดีค่ะ", "contains: नमस्ते")
        .ends(1, "the answer is \"สวัสดีค่ะ\"")
        .ends(1, "to contain \"नमस्ते\"");
}

#[test]
fn quotes_and_invisible_characters_are_escaped() {
    answering(r#""it's \"a\"\u200b\n""#, "contains: b").ends(1, r#""it's \"a\"\u{200b}\n""#);
}

#[test]
fn a_miss_on_rows_names_the_field() {
    let of_two_rows = |equals: &str| {
        let query = "SELECT 'A' AS id, 42 AS pence UNION SELECT 'B', 7";
        answering(
            "Hi",
            &format!("sql: {{query: \"{query}\", equals: {equals}}}"),
        )
    };
    of_two_rows("[{id: A, pence: 42}, {id: B, pence: 8}]")
        .ends(1, "which differs at [1].pence: expected 8, got 7");
    of_two_rows("[[A, 42], [C, 7]]").ends(1, r#"which differs at [1][0]: expected "C", got "B""#);
    let too_few = of_two_rows("[[A, 42]]").ends(1, "it gave [");
    assert!(!too_few.stdout.contains("differs"));
}

#[test]
fn a_load_error_shows_its_line_with_a_caret() {
    let file = "\u{feff}scenarios:\r\n  - {name: 注文, inptu: Hi}\r\n";
    let excerpt = "     2 |   - {name: 注文, inptu: Hi}\n       |                  ^\n";
    eval(file).ends(2, excerpt);
}

#[test]
fn a_line_that_may_hold_a_key_is_not_shown() {
    for field in [
        "api_key: hunter2hunter2",
        "dsn: 'postgres://app:hunter2@db/shop'",
        "sign: sk_live_hunter2hunter2hunter2",
        "dump: [mysql, -phunter2]",
    ] {
        let ran = eval(&format!("{field}\nscenarios: []\n")).ends(2, "a.eval.yaml:1:1");
        assert!(!ran.stderr.contains("hunter2"), "{}", ran.stderr);
    }
}

#[test]
fn a_load_error_does_not_quote_a_generated_key() {
    for field in [
        "env: {A: !sk_live_hunter2hunter2hunter2 x}",
        "agent: {key:sk_live_hunter2hunter2hunter2}",
        "sk-hunter2hunter2hunter2: 1",
    ] {
        let ran = eval(&format!("{field}\nscenarios: []\n")).ends(2, "a.eval.yaml:1:");
        assert!(!ran.stderr.contains("hunter2"), "{}", ran.stderr);
    }
}

#[test]
fn a_fault_is_named_beside_a_crash_with_the_same_miss() {
    eval(
        "tools: {pay: {effect: idempotent, sql: INSERT INTO paid VALUES (1)}}\n\
         fixtures: {f: {sql: CREATE TABLE paid (n)}}\n\
         scenarios: [{name: s, fixture: f, crash: sweep, faults: sweep, input: Hi, \
         script: [call: pay, text: Paid], expect: [sql: {query: SELECT n FROM paid, equals: 1}]}]",
    )
    .ends(1, "killed    after pay acted")
    .ends(1, "      fault     ");
}

#[test]
fn markdown_has_no_green_tick_for_what_was_skipped() {
    let live = "scenarios: [{name: s, mode: real, input: Hi, expect: [contains: Hello]}]";
    let project = Project::with(&[("a.eval.yaml", live)]);
    project
        .run("eval a.eval.yaml --offline --report markdown=-")
        .ends(0, "## ☑️");
}

#[test]
fn the_line_under_a_keys_name_is_not_shown() {
    let ran = eval("env:\n  DB_PASSWORD:\n    'hunter\nscenarios: []\n").ends(2, "a.eval.yaml:");
    assert!(!ran.stderr.contains("hunter"), "{}", ran.stderr);
}
