//! Each limit in docs/limits.md is refused by name, under a cap on memory and processor time.

use serde_json::json;

use crate::project::*;
use crate::provider::*;

/// Runs one scenario, given as the inside of a flow mapping, after the keys in `top`.
fn eval(top: &str, scenario: &str) -> Ran {
    let file = format!("{top}\nscenarios: [{{name: s, input: Go., {scenario}}}]");
    Project::with(&[("a.eval.yaml", &file)]).run_capped("eval a.eval.yaml")
}

fn dataset(name: &str, rows: &str) -> Ran {
    let file = format!(
        "scenarios: [{{name: s, dataset: {name}, script: [text: Hi.], expect: [contains: Hi]}}]"
    );
    Project::with(&[("a.eval.yaml", &file), (name, rows)]).run_capped("eval a.eval.yaml")
}

const SAYS_HI: &str = "script: [text: Hi.], expect: [contains: Hi]";
const CALLS: &str = "script: [call: t, text: Hi.], expect: [tool_called: t]";

#[test]
fn the_size_of_a_file() {
    let project = Project::with(&[("log.json", r#"[{"name": "t"}]"#)]);
    std::fs::File::create(project.path("vast"))
        .unwrap()
        .set_len(2 << 30)
        .unwrap();
    for (command, mib) in [
        ("eval vast", 64),
        ("eval /dev/zero", 64),
        ("trajectory vast", 1024),
        ("match log.json vast", 1024),
        ("report vast", 1024),
    ] {
        project
            .run_capped(command)
            .ends(2, &format!("over the limit of {mib} MiB"));
    }
}

#[test]
fn the_rows_and_cells_of_a_dataset() {
    let wide = format!("input{}\n", ",x".repeat(9999)).repeat(1002);
    let objects = "{}\n".repeat(1_000_001);
    let list = format!("[{}]", objects.trim_end().replace('\n', ","));
    for (name, rows) in [
        ("a.csv", "input\n".repeat(1_000_002)),
        ("a.csv", wide),
        ("a.jsonl", objects),
        ("a.json", list),
    ] {
        dataset(name, &rows).ends(2, "past a limit: 1000000 rows or 10000000 cells");
    }
}

#[test]
fn nesting() {
    let deep = |levels| "[".repeat(levels) + &"]".repeat(levels);
    for levels in [100, 1_000_000] {
        eval("", &format!("metadata: {}, {SAYS_HI}", deep(levels))).ends(2, "64 levels of nesting");
    }
    dataset("a.json", &format!(r#"[{{"input": {}}}]"#, deep(1_000_000))).ends(2, "recursion limit");
    let call = format!(
        r#"[{{"name": "t", "arguments": {{"a": {}}}}}]"#,
        deep(1_000_000)
    );
    let log = format!(r#"[{{"role": "assistant", "tool_calls": {call}}}]"#);
    let project = Project::with(&[
        ("deep.json", &deep(1_000_000)),
        ("call.json", &call),
        ("log.json", &log),
    ]);
    project
        .run_capped("trajectory deep.json")
        .ends(2, "nest too deeply");
    project
        .run_capped("trajectory log.json")
        .ends(0, r#""status": "invalid""#);
    project
        .run_capped("match log.json call.json")
        .ends(2, "recursion limit");
}

#[test]
fn what_aliases_expand_to() {
    let bomb = |seed: &str, levels| {
        let level = |n| format!(", &a{n} [{}]", format!("*a{}, ", n - 1).repeat(10));
        let levels: String = (1..=levels).map(level).collect();
        eval("", &format!("metadata: [&a0 {seed}{levels}], {SAYS_HI}")).ends(2, "past a limit");
    };
    bomb("ha", 12);
    bomb(&"ha".repeat(500_000), 4);
}

#[test]
fn what_a_program_writes() {
    let past = "more than the limit of 16 MiB";
    eval("tools: {t: {run: [yes]}}", CALLS).ends(1, "is broken");
    eval(
        "",
        "script: [text: Hi.], expect: [command: [sh, -c, 'yes >&2']]",
    )
    .ends(1, past);
    eval("agent: {run: [yes]}", "expect: [contains: y]").ends(1, past);
    eval(
        "agent: {run: [cat, /dev/zero], protocol: jsonl}",
        "expect: [contains: y]",
    )
    .ends(1, past);
    eval(
        "agent: {run: [sh, -c, 'yes >&2']}\ntimeout: 1s",
        "expect: [contains: y]",
    )
    .ends(1, "timed out");
}

#[test]
fn what_sql_gives() {
    let endless = |cell| {
        format!("WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT {cell} FROM n")
    };
    for cell in ["1", "zeroblob(1000000)", "hex(zeroblob(1000000))"] {
        let tool = format!("tools: {{t: {{sql: '{}'}}}}", endless(cell));
        eval(&tool, CALLS).ends(1, "the limit of 100000 rows or 16 MiB");
    }
    let tool = format!(
        "tools: {{t: {{sql: '{}', timeout: 100ms}}}}",
        endless("count(*)")
    );
    eval(&tool, CALLS).ends(1, "timed out");
}

#[test]
fn the_size_of_a_reply() {
    let provider = Provider::start(|_, _| {
        wiremock::ResponseTemplate::new(200).set_body_bytes(vec![b' '; 65 << 20])
    });
    eval(
        &format!("model: {}", provider.yaml("")),
        "mode: real, expect: [contains: Hi]",
    )
    .ends(1, "over the limit of 64 MiB");
    let step = |count| {
        format!(
            "script: [calls: [{}], text: Hi.], expect: [contains: Hi]",
            "t, ".repeat(count)
        )
    };
    eval("tools: {t: {returns: 1}}", &step(1000)).ends(0, "1 passed");
    eval("tools: {t: {returns: 1}}", &step(1001)).ends(1, "past the limit of 1000 calls");
}

#[test]
fn the_number_of_runs() {
    eval("", &format!("iterations: 100001, {SAYS_HI}")).ends(2, "from 1 to 100000");
    eval(
        "",
        &format!("until_sure: {{good: 0.5001, bad: 0.5}}, {SAYS_HI}"),
    )
    .ends(2, "too close to tell apart");
    Project::desk()
        .run_capped("eval --iterations 99999999999")
        .ends(2, "from 1 to 100000");
}

#[test]
fn the_cost_of_a_pattern() {
    let answers =
        |text: &str, check: &str| eval("", &format!("script: [text: {text}], expect: [{check}]"));
    let long = "a".repeat(20_000);
    answers("a", r"regex: '(\w{999}){999}'").ends(2, "over the limit of 10 MiB");
    answers(&format!("{long}b"), "regex: '^(a+)+$'").ends(1, "1 failed");
    answers(&long, &format!("levenshtein: {long}b")).ends(1, "past the limit of 10,000 characters");
    let unordered = format!(
        "answer_data: {{equals: {{$unordered: [{}]}}}}",
        "1, ".repeat(1001)
    );
    answers("a", &unordered).ends(2, "past the limit of 1000 items");

    let calls = |arguments: fn(u32) -> _| {
        json!(
            (0..3000)
                .map(|n| json!({"name": "t", "arguments": {"n": arguments(n)}}))
                .collect::<Vec<_>>()
        )
        .to_string()
    };
    let actual = calls(|n| json!(n));
    let expected = calls(|n| json!({"$lt": 3000 + n}));
    let project = Project::with(&[("actual.json", &actual), ("expected.json", &expected)]);
    project
        .run_capped("match actual.json expected.json --mode unordered")
        .ends(1, "2000000 possible pairs");
}

#[test]
fn the_cost_of_a_schema() {
    let checked = |schema: &str, text: &str| {
        let script = format!(
            "script: [call: {{name: t, arguments: {{a: {text}}}}}, text: Hi.], expect: [tool_called: t]"
        );
        eval(
            &format!("tools: {{t: {{returns: 1, parameters: {schema}}}}}"),
            &script,
        )
    };
    checked(
        "{properties: {a: {pattern: '^(a+)+(?=c)'}}}",
        &"a".repeat(10_000),
    )
    .ends(1, "invalid");
    checked(
        "{allOf: [$ref: '#'], properties: {a: {type: integer}}}",
        "a",
    )
    .ends(1, "invalid");
}
