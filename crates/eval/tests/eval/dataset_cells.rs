//! A scenario with a dataset reads as it would with the cells written in by hand.

use dryturn_eval::{ScenarioResult, Status, read_rows};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

fn scenario(keys: &str, answer: &str, checks: &str) -> String {
    format!(
        "tools: {{t: {{returns: 1}}}}\nscenarios:\n- {{name: s, {keys} input: Go., \
         script: [call: {{name: t, arguments: {{n: 5}}}}, {answer}], expect: [{checks}]}}"
    )
}

/// The result of the first row, or why the scenario is refused.
fn outcome(yaml: &str, file: &str, rows: &str) -> Result<ScenarioResult, String> {
    let (folder, plan) = load(&[("a.eval.yaml", yaml.as_bytes()), (file, rows.as_bytes())]);
    let plan = plan.map_err(|errors| errors.to_string())?;
    Ok(run_plan(plan, folder.path()).remove(0))
}

fn status(answer: &str, checks: &str, file: &str, rows: &str) -> Result<Status, String> {
    let yaml = scenario(&format!("dataset: {file},"), answer, checks);
    outcome(&yaml, file, rows).map(|result| result.status)
}

#[test]
fn expected_holds_checks_in_csv_as_in_json() {
    let csv = "expected\n\"{\"\"contains\"\": [\"\"Paris\"\"]}\"";
    let of = |answer, file, rows| status(answer, "turn_completed", file, rows);
    assert_eq!(of("text: Berlin", "d.csv", csv), Ok(Status::Failed));
    assert_eq!(of("text: Paris", "d.csv", csv), Ok(Status::Passed));
    for (file, rows) in [
        ("d.csv", "expected\nParis"),
        ("d.json", r#"[{"expected": "Paris"}]"#),
        ("d.json", r#"[{"expected": 42}]"#),
    ] {
        assert!(
            of("text: Paris", file, rows)
                .unwrap_err()
                .contains("holds no checks")
        );
    }
}

#[test]
fn a_number_or_boolean_that_stands_for_text_is_as_it_was_typed() {
    for (checks, file, rows) in [
        ("contains: 42.50", "d.csv", "a\n1"),
        ("contains: [42.50]", "d.csv", "a\n1"),
        ("contains: '{{a}}'", "d.json", r#"[{"a": 42.50}]"#),
        ("contains: '{{a}}'", "d.jsonl", r#"{"a": [42.50]}"#),
        ("contains: '{{a}}'", "d.yaml", "- a: 42.50"),
        ("turn_completed", "d.yaml", "- expected: {contains: 42.50}"),
        ("not_contains: True", "d.csv", "a\n1"),
    ] {
        assert_eq!(
            status("text: 42.59 True", checks, file, rows),
            Ok(Status::Failed),
            "{rows}"
        );
        assert_eq!(
            status("text: 42.50", checks, file, rows),
            Ok(Status::Passed),
            "{rows}"
        );
    }
}

#[test]
fn a_blank_cell_never_empties_a_check() {
    for (checks, cell) in [
        ("regex: '{{a}}'", r#""Hi""#),
        ("regex: {pattern: '^{{a}}'}", r#""Hi""#),
        ("contains: {value: '{{a}}'}", r#""Hi""#),
        ("tool_called: {name: t, arguments: '{{a}}'}", r#"{"n": 5}"#),
        (
            "trajectory: {calls: [{name: t, arguments: '{{a}}'}]}",
            r#"{"n": 5}"#,
        ),
        ("no_tool_called: {name: t, arguments: {n: '{{a}}'}}", "6"),
    ] {
        let of = |cell| {
            status(
                "text: Hi",
                checks,
                "d.json",
                &format!(r#"[{{"a": {cell}}}]"#),
            )
        };
        assert_eq!(of(cell), Ok(Status::Passed), "{checks}");
        for blank in ["null", r#""""#, r#"" ""#] {
            assert!(of(blank).unwrap_err().contains("`a` is blank"), "{checks}");
        }
    }
}

#[test]
fn a_cell_is_no_operator_under_a_field_of_any_name() {
    for field in ["result", "with", "regex", "id"] {
        let checks = format!("answer_data: {{equals: {{{field}: '{{{{a}}}}'}}}}");
        let of = |said| {
            status(
                &format!("data: {{{field}: {said}}}"),
                &checks,
                "d.csv",
                "a\n$any",
            )
        };
        assert_eq!(of("other"), Ok(Status::Failed));
        assert_eq!(of("$any"), Ok(Status::Passed));
    }
}

#[test]
fn a_cell_may_be_a_list_a_number_or_a_name() {
    for (checks, right, wrong) in [
        (
            "trajectory: {calls: \"{{a}}\"}",
            r#"["t"]"#,
            r#"["t", "t"]"#,
        ),
        ("tool_called: {name: t, times: '{{a}}'}", "1", "2"),
        (
            "tool_arg: {name: t, key: n, value: {$gt: '{{a}}'}}",
            "4",
            "5",
        ),
        (
            "no_tool_called: {name: t, arguments: '{{a}}'}",
            r#"{"n": 6}"#,
            r#"{"n": 5}"#,
        ),
        ("'{{a}}'", r#"{"contains": "Hi"}"#, r#"{"contains": "Bye"}"#),
    ] {
        for (cell, expected) in [(right, Status::Passed), (wrong, Status::Failed)] {
            let json = format!(r#"[{{"a": {cell}}}]"#);
            assert_eq!(
                status("text: Hi", checks, "d.json", &json),
                Ok(expected),
                "{checks}"
            );
            let csv = format!("a\n\"{}\"", cell.replace('"', "\"\""));
            assert_eq!(
                status("text: Hi", checks, "d.csv", &csv),
                Ok(expected),
                "{checks}"
            );
        }
    }
}

#[test]
fn a_mistake_beside_such_a_cell_keeps_its_place() {
    let of = |checks| status("text: Hi", checks, "d.csv", "a\n1").unwrap_err();
    let misspelt = of("tool_called: {times: '{{a}}'},\n  contians: Hi");
    assert!(
        misspelt.contains(":4:3: unknown name `contians`"),
        "{misspelt}"
    );
    assert!(of("tool_called: {arguments: {'{{a}}': 1}}").contains("only values are filled in"));
}

#[test]
fn a_row_that_describes_the_data_is_refused_and_data_is_not() {
    let read = |rows: &str| {
        let (folder, _) = load(&[("d.csv", format!("input,note,pence\n{rows}").as_bytes())]);
        read_rows(&folder.path().join("d.csv"), &["input"]).map_err(|error| error.to_string())
    };
    for (rows, saying) in [
        (
            "a,x,1\nb,y,2\nTotal,,3",
            ":4:1: row 3 looks like a row of totals",
        ),
        (
            "a,,\"1,200.50\"\nb,,2\nGrand total:,,\"£1,202.50\"",
            "row 3 looks like a row of totals",
        ),
        ("a,x,1\nb,y,2\n,,3", "row 3 looks like a row of totals"),
        (",,(GBP)\na,x,1", "row 1 looks like a row of units"),
        ("a,x,1\n,,pence", "row 2 looks like a row of units"),
        ("a,x,1\ntext,text,pence", "row 2 looks like a row of units"),
        (
            "a,x,1\nInput,Note,Pence\nb,y,2",
            "row 2 looks like the header again",
        ),
    ] {
        assert!(read(rows).unwrap_err().contains(saying), "{rows}");
    }
    for rows in [
        "a,x,1\nb,y,2\nc,z,3",
        "a,x,1\nb,y,2\nTotal,asks for the total,3",
        "a,,1\nb,,2\nTotal,,9",
        "a,x,1\nb,y,2\nTotal for my order?,,3",
        "a,x,1\nb,y,2\n,,9",
        "(silence),,\nb,y,2\nc,z,4",
    ] {
        assert_eq!(read(rows).map(|rows| rows.len()), Ok(3), "{rows}");
    }
}

/// Checks with a place for one scalar.
const CHECKS: [&str; 12] = [
    "contains: @",
    "contains: [@, a]",
    "not_contains: {values: [@]}",
    "equals: @",
    "starts_with: {value: @}",
    "final_matches: @",
    "min_length: @",
    "word_count: {max: @}",
    "tool_called: {name: t, times: @}",
    "tool_arg: {name: t, key: n, value: @}",
    "tool_called: {arguments: {n: @}}",
    "not: {contains: @}",
];
const SCALAR: &str =
    "[0-9]|[1-9]\\.[0-9]0?|[1-9]e[0-2]|007|True|false|NO|[a-m]{1,3}|'[0-9]\\.50 a'";

/// The status and the words of each failure, or nothing if the scenario is refused.
fn reading(yaml: &str, rows: &str) -> Option<(Status, String)> {
    let result = outcome(yaml, "d.yaml", rows).ok()?;
    Some((result.status, messages(&result)))
}

proptest! {
    #![proptest_config(Config {
        cases: 120,
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_dataset_changes_nothing_that_a_scenario_says(
        check in select(&CHECKS[..]), scalar in SCALAR, other in SCALAR, is_said: bool,
    ) {
        let answer = format!("text: {}", if is_said { &scalar } else { &other });
        let written = check.replace('@', &scalar);
        let rows = format!("- a: {scalar}");
        let by_hand = reading(&scenario("", &answer, &written), &rows);
        for checks in [written, check.replace('@', "'{{a}}'")] {
            let yaml = scenario("dataset: d.yaml,", &answer, &checks);
            prop_assert_eq!(&reading(&yaml, &rows), &by_hand, "{}", yaml);
        }
    }
}

#[test]
fn a_list_in_a_csv_cell_forbids_each_of_its_items() {
    let check = "not_contains: '{{a}}'";
    let list = "id,a\n1,\"[\"\"secret\"\",\"\"x\"\"]\"";
    assert_eq!(
        status("text: a secret", check, "d.csv", list),
        Ok(Status::Failed)
    );
    assert_eq!(status("text: Hi", check, "d.csv", list), Ok(Status::Passed));
    assert_eq!(
        status("text: Gate 1", check, "d.csv", "a\n[1]"),
        Ok(Status::Passed)
    );
    let nested = status("text: Hi", "not_contains: ['{{a}}']", "d.csv", list);
    assert!(nested.unwrap_err().contains("a list inside a list"));
    let python = status("text: Hi", check, "d.csv", "a\n['secret']");
    assert!(python.unwrap_err().contains("is not JSON"));
}

#[test]
fn a_space_before_a_quote_is_refused() {
    let of = |rows| status("text: Hi", "not_contains: '{{a}}'", "d.csv", rows);
    assert!(
        of("id, a\n1, \"secret\"")
            .unwrap_err()
            .contains("a space before a quote")
    );
    assert_eq!(of("id, a\n1,\"secret\""), Ok(Status::Passed));
    assert_eq!(of("id,a\n1,\" \"\"secret\"\"\""), Ok(Status::Passed));
}

#[test]
fn a_placeholder_that_lacks_a_brace_is_refused() {
    let of = |text| {
        status(
            "text: Hi",
            &format!("not_contains: '{text}'"),
            "d.csv",
            "a\nsecret",
        )
    };
    for broken in ["{{a}", "{a}}", "{{ a", "{{a}} {{a}"] {
        assert!(
            of(broken).unwrap_err().contains("lacks a brace"),
            "{broken}"
        );
    }
    for whole in ["{{a}}", r#"{"b": {"c": {{a}}}}"#] {
        assert_eq!(of(whole), Ok(Status::Passed), "{whole}");
    }
}

#[test]
fn checks_under_a_misspelt_column_are_refused() {
    let of = |column| {
        let rows = format!(r#"[{{"{column}": {{"contains": ["Hi"]}}}}]"#);
        status("text: Hi", "turn_completed", "d.json", &rows)
    };
    for column in ["expcted", "expect"] {
        assert!(of(column).unwrap_err().contains("which nothing reads"));
    }
    for column in ["expected", "notes"] {
        assert_eq!(of(column), Ok(Status::Passed));
    }
}
