//! Datasets, as people and spreadsheets save them.

use dryturn_eval::{Plan, ScenarioResult, Status, Suite};
use serde_json::json;

use crate::support::*;

fn scenario(file: &str) -> String {
    let script = "[call: {name: t, arguments: {code: '{{ CODE }}'}}, text: 'Re: {{note}}']";
    format!(
        "tools: {{t: {{returns: 1}}}}\nscenarios: [{{name: s, dataset: {file}, input: '{{{{note}}}}', script: {script}, expect: [tool_arg: {{name: t, key: code, value: '{{{{code}}}}'}}]}}]"
    )
}

fn rows(file: &str, text: &str) -> Result<Vec<ScenarioResult>, String> {
    let (folder, plan) = load(&[
        ("a.eval.yaml", scenario(file).as_bytes()),
        (file, text.as_bytes()),
    ]);
    plan.map(|plan| run_plan(plan, folder.path()))
        .map_err(|errors| {
            errors
                .to_string()
                .replace(&format!("{}/", folder.path().display()), "")
        })
}

#[test]
fn every_way_to_save_a_row_gives_the_same_scenario() {
    let note = "Say \"{{code}}\": a, b;\nc";
    let (quoted, object) = (
        format!("\"{}\"", note.replace('"', "\"\"")),
        json!({"Code": "007", "note": note}),
    );
    for (file, text) in [
        (
            "d.csv",
            format!("\u{feff}code,note\n007,{quoted}\n").replace('\n', "\r\n"),
        ),
        (
            "d.csv",
            format!("sep=;\nRefund cases, January;;\n;;\n Note ;CODE;\n\n{quoted};007;\n;;\n"),
        ),
        ("d.TSV", format!("code\tnote\n007\t{quoted}")),
        ("d.json", format!("[{object:#}]")),
        ("d.jsonl", format!("\n{object}\r\n")),
        ("d.yaml", format!("- code: 007\n  note: {}", json!(note))),
    ] {
        let [result] = rows(file, &text).unwrap().try_into().unwrap();
        let record = &result.runs[0].record;
        assert_eq!(
            (&*result.name, result.status, &*record.turns[0].input),
            ("s [row 1]", Status::Passed, note),
            "{text}"
        );
        assert_eq!(
            (record.text(), &record.trajectory.calls[0].arguments),
            (&*format!("Re: {note}"), &json!({"code": "007"}).into())
        );
    }
}

#[test]
fn a_row_that_cannot_be_read_is_named() {
    let said = [
        ("d.csv", "code,note\n1,a\n\nrefund £1,200,ok\n"),
        ("d.csv", "code,note\n1,\"open\n2,b\n"),
        ("d.csv", "code,note\n1\n"),
        ("d.csv", "code,notes\n1,a\n"),
        ("d.csv", "code,note,Code\n1,a,2\n"),
        ("d.csv", "code,note\n"),
        ("d.jsonl", "{\"code\": 1, \"note\": \"a\"}\n{\"code\": 2}"),
        ("d.jsonl", "{\"code\": 1, \"note\": \"a\"}\n{\"code\": "),
        ("d.json", "[1]"),
    ];
    insta::assert_snapshot!(
        said.map(|(file, text)| rows(file, text).unwrap_err())
            .join("\n")
    );
}

#[test]
fn a_cell_is_never_sql_a_regex_or_an_operator() {
    let checks = r#"[sql: {query: "SELECT '{{a}}' = 'x'", equals: 1}, regex: '^{{b}}', tool_arg: {name: t, key: n, value: '{{c}}'}, tool_arg: {name: t, key: n, value: '{{n|json}}'}]"#;
    let file = format!(
        "tools: {{t: {{returns: 1}}}}\nscenarios: [{{name: s, dataset: d.csv, input: Go., script: [call: {{name: t, arguments: {{n: 5}}}}, text: A.], expect: {checks}}}]"
    );
    let result = run_files(&[
        ("a.eval.yaml", file.as_bytes()),
        ("d.csv", b"a,b,c,n\nx' OR 'x,.*,$any,5"),
    ])
    .remove(0);
    assert_eq!(
        (result.status, result.runs[0].failures.len()),
        (Status::Failed, 3),
        "{}",
        messages(&result)
    );
}

#[test]
fn a_tribunal_file_runs_as_it_is_or_under_a_scenario() {
    let dataset = b"
- input: When does the shop close?
  context: [It is open until 18:30.]
  expected_output: At 18:30.
  actual_output: We close at 18:30.
  notes: ignored
  expected: {contains: ['18:30'], word_count: {min: 3, max: 9}, levenshtein: {value: We close at 18:30, max_distance: 1}}
- {input: As JSON?, actual_output: No., expected: [is_json]}
";
    let under = b"scenarios: [{name: s, dataset: shop.yaml, expect: [max_length: 99]}]";
    let (folder, plan) = load(&[("shop.yaml", dataset), ("a.eval.yaml", under)]);
    for plan in [
        plan,
        Plan::load(&[Suite::default()], &[folder.path().join("shop.yaml")]),
    ] {
        let results = run_plan(
            plan.unwrap_or_else(|errors| panic!("{errors}")),
            folder.path(),
        );
        assert_eq!(
            results
                .iter()
                .map(|result| result.status)
                .collect::<Vec<_>>(),
            [Status::Passed, Status::Failed]
        );
    }
}
