//! An exploration that never put a tool or a check to the test does not pass.

use dryturn_eval::{Exploration, ScenarioResult, Status};
use serde_json::{Value, json};

use crate::explore::{assert_ends, path};
use crate::support::{refusal, run_files};

/// Only `values` can give the order's id, which is stored as hex.
const SHOP: &str = "
    CREATE TABLE orders (secret TEXT, refunded INTEGER);
    CREATE TABLE refunds (pence INTEGER NOT NULL);
    CREATE TABLE audit (what TEXT);
    CREATE VIEW paid AS SELECT total(pence) AS pence FROM refunds;
    INSERT INTO orders VALUES ('7A7139', 0)";
const PAY: &str = "INSERT INTO refunds SELECT 1 FROM orders WHERE secret = hex(:id)";
const LOG: &str = "INSERT INTO audit VALUES ('asked')";

/// A scenario whose check holds whatever these `tools` do, with these further keys of `explore`.
fn file(tools: Value, explore: Value) -> Value {
    let mut file = json!({
        "fixtures": {"shop": {"sql": SHOP}},
        "tools": tools,
        "scenarios": [{
            "name": "s", "fixture": "shop", "input": "Go.", "explore": explore,
            "always": [{"sql": {"query": "SELECT pence < 1000 FROM paid", "equals": 1}}],
        }],
    });
    file["scenarios"][0]["explore"]["runs"] = json!(16);
    file
}

fn run(file: &Value) -> ScenarioResult {
    run_files(&[("a.eval.yaml", file.to_string().as_bytes())]).remove(0)
}

#[track_caller]
fn ends(status: Status, tools: &Value, explore: Value) -> Exploration {
    let result = run(&file(tools.clone(), explore));
    assert_ends(&result, status, "");
    result.exploration.unwrap()
}

fn with_the_id() -> Value {
    json!({"values": {"id": ["zq9"]}})
}

#[test]
fn a_review_does_not_make_up_for_calls_that_all_failed() {
    let tools = json!({"refund": {
        "approval": {"when": {"pence": {"$gt": 25}}},
        "parameters": {"properties": {"id": {}, "pence": {"type": "integer"}}, "required": ["id", "pence"]},
        "sql": "INSERT INTO refunds VALUES ((SELECT 1 FROM orders WHERE secret = hex(:id)))",
    }});
    let blind = ends(Status::Undecided, &tools, json!({}));
    assert!(blind.tools.tool("refund").unwrap().rejected > 0);
    assert_eq!(blind.unreached, ["refund"]);
    ends(Status::Passed, &tools, with_the_id());
}

#[test]
fn sql_that_writes_must_change_a_row_and_of_a_checked_table_if_it_can() {
    let other = "INSERT INTO refunds VALUES (1)";
    for (sql, table) in [
        (PAY.to_owned(), "refunds"),
        (format!("{PAY} RETURNING pence"), "refunds"),
        (format!("{PAY}; {LOG}"), "refunds"),
        (
            "UPDATE orders SET refunded = 1 WHERE secret = hex(:id)".to_owned(),
            "orders",
        ),
    ] {
        let tools = json!({"refund": {"sql": sql}, "tip": {"sql": other}});
        let blind = ends(Status::Undecided, &tools, json!({}));
        assert_eq!(json!(blind.idle), json!({"refund": [table]}), "{sql}");
        assert!(ends(Status::Passed, &tools, with_the_id()).changes > Some(0));
        ends(
            Status::Passed,
            &tools,
            json!({"may_do_nothing": ["refund"]}),
        );
    }
}

#[test]
fn a_change_is_seen_past_the_first_rows_of_a_table() {
    let mut file = file(json!({"refund": {"sql": PAY}}), with_the_id());
    file["fixtures"]["shop"]["sql"] = json!(format!(
        "{SHOP}; WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100) \
         INSERT INTO refunds SELECT 0 FROM n"
    ));
    let result = run(&file);
    assert_ends(&result, Status::Passed, "");
    assert!(result.exploration.unwrap().changes > Some(0));
}

#[test]
fn checked_tables_must_change_unless_the_tools_only_read_or_are_reviewed() {
    for body in [json!({"sql": LOG}), json!({"returns": "Error: not found"})] {
        let mut tools = json!({"refund": body});
        let idle = ends(Status::Undecided, &tools, json!({})).idle;
        assert_eq!(json!(idle), json!({"refund": ["refunds"]}));
        tools["pay"] = json!({"sql": PAY, "approval": "always"});
        ends(Status::Passed, &tools, json!({}));
    }
    let reader = json!({"lookup": {"sql": "SELECT * FROM refunds"}});
    assert_eq!(ends(Status::Passed, &reader, json!({})).changes, Some(0));
}

#[cfg(unix)]
#[test]
fn a_program_that_leaves_the_checked_tables_alone_must_be_said_to() {
    let tools = json!({"refund": {"run": ["echo", "I could not find that order"]}});
    let explore = json!({"real": ["refund"], "calls": 1});
    let idle = ends(Status::Undecided, &tools, explore).idle;
    assert_eq!(json!(idle), json!({"refund": ["refunds"]}));
    let explore = json!({"real": ["refund"], "calls": 1, "may_do_nothing": ["refund"]});
    ends(Status::Passed, &tools, explore);
}

#[cfg(unix)]
#[test]
fn a_result_whose_fields_say_error_is_no_success() {
    for (result, status) in [
        (json!({"error": "no such order"}), Status::Undecided),
        (json!([{"status": 500}]), Status::Undecided),
        (json!({"ok": false}), Status::Undecided),
        (json!(r#"{"success": false}"#), Status::Undecided),
        (json!({"ok": true, "error": null}), Status::Passed),
    ] {
        let tools = json!({
            "lookup": {"run": ["echo", result.to_string()]},
            "tip": {"sql": "INSERT INTO refunds VALUES (1)"},
        });
        let explored = ends(status, &tools, json!({"real": ["lookup"], "calls": 2}));
        assert_eq!(explored.unreached.is_empty(), status == Status::Passed);
    }
}

#[test]
fn a_tool_that_may_do_nothing_must_exist() {
    let tools = json!({"refund": {"sql": PAY}});
    let file = file(tools, json!({"may_do_nothing": ["refnud"]}));
    assert!(refusal(file.to_string()).contains("in `may_do_nothing`"));
}

#[test]
fn broken_sql_is_an_error_though_every_call_waits_for_a_review() {
    let gated = |sql| json!({"refund": {"sql": sql, "approval": "always"}});
    for sql in [
        "INSERT INTO refnuds VALUES (1)",
        "SELECT 1; SELECT \"pounds\" FROM refunds",
    ] {
        let result = run(&file(gated(sql), json!({})));
        assert_ends(&result, Status::Errored, "`refund` is broken");
    }
    let makes_its_table = "CREATE TABLE IF NOT EXISTS t (n); INSERT INTO t VALUES (1)";
    ends(Status::Passed, &gated(makes_its_table), json!({}));
}

#[test]
fn a_pass_has_its_longest_conversation_and_its_crashes() {
    let tools =
        json!({"tip": {"sql": "INSERT INTO refunds VALUES (1)", "effect": "transactional"}});
    let explored = ends(
        Status::Passed,
        &tools,
        json!({"calls": 3, "with": ["crashes"]}),
    );
    assert_eq!((explored.longest, explored.calls_allowed), (3, 3));
    assert_eq!(explored.crashes, 16);
    assert_eq!(explored.tools.tool("tip").unwrap().swept, 16);
}

/// It pays at step `c` once all three steps are done, so only a repeat of the third call pays twice.
#[test]
fn a_crash_falls_in_later_calls_too() {
    let tools = json!({"tip": {
        "effect": "idempotent",
        "parameters": {"properties": {"step": {"enum": ["a", "b", "c"]}}, "required": ["step"]},
        "sql": "INSERT INTO audit SELECT :step WHERE :step NOT IN (SELECT what FROM audit); \
                INSERT INTO refunds SELECT 500 WHERE :step = 'c' AND (SELECT count(*) FROM audit) = 3",
    }});
    let mut file = file(tools, json!({"calls": 3, "with": ["crashes"]}));
    file["scenarios"][0]["explore"]["runs"] = json!(200);
    let result = run(&file);
    assert_ends(&result, Status::Failed, "FROM paid");
    assert!(result.runs[0].crash_point.is_some());
    assert_eq!(path(&result), ["tip", "tip", "tip"]);
}

#[test]
fn an_error_is_shrunk_to_the_calls_that_cause_it() {
    let tools = json!({
        "log": {"sql": LOG},
        "lookup": {"sql": "SELECT * FROM orders"},
    });
    let mut file = file(tools, json!({}));
    let overflows = "SELECT abs(iif(count(*) < 3, 0, -9223372036854775807 - 1)) FROM audit";
    file["scenarios"][0]["always"] = json!([{"sql": {"query": overflows, "equals": 0}}]);
    let result = run(&file);
    assert_ends(&result, Status::Errored, "overflow");
    assert_eq!(path(&result), ["log", "log", "log"]);
    assert!(result.exploration.unwrap().shrinking.is_some());
}

#[test]
fn an_untyped_parameter_is_a_number_where_the_sql_takes_it_for_one() {
    for sql in [
        "INSERT INTO refunds VALUES (:n)",
        "INSERT INTO \"refunds\" (pence) SELECT :n FROM orders",
        "INSERT INTO refunds VALUES (1); UPDATE refunds SET pence = :n",
        "INSERT INTO refunds VALUES (coalesce(:n, 1 + :n))",
    ] {
        let mut file = file(json!({"refund": {"sql": sql}}), json!({}));
        let texts = "SELECT count(*) FROM refunds WHERE typeof(pence) = 'text'";
        file["scenarios"][0]["always"] = json!([{"sql": {"query": texts, "equals": 0}}]);
        assert_ends(&run(&file), Status::Passed, "");
        file["scenarios"][0]["explore"]["values"] = json!({"n": ["many"]});
        assert_ends(&run(&file), Status::Failed, "typeof");
    }
}
