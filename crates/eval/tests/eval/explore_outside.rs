//! Exploring Python agents, programs and MCP servers.

use dryturn_eval::{ScenarioResult, Status};

use crate::explore::{assert_ends, path};
use crate::support::{refusal, run_files};

const SUM_IS_CAPPED: &str =
    "always: [sql: {query: 'SELECT coalesce(sum(pence), 0) FROM refunds', equals: {$lte: 2500}}]";
const ANYTHING: &str = "always: [sql: {query: SELECT 1, equals: 1}]";

/// The result, and whether the agent's `mail` ever acted.
fn explore(keys: &[&str]) -> (ScenarioResult, bool) {
    let outside = tempfile::tempdir().unwrap();
    let acted = outside.path().join("acted");
    let file = format!(
        "env: {{ACTED: {acted:?}}}
fixtures: {{shop: {{sql: CREATE TABLE refunds (pence INT); CREATE TABLE payouts (pence INT)}}}}
scenarios: [{{name: s, fixture: shop, input: Refund 2000., {}}}]",
        keys.join(", ")
    );
    let mut results = run_files(&[
        ("a.eval.yaml", file.as_bytes()),
        ("agent.py", include_bytes!("explored_agent.py")),
        ("server.py", include_bytes!("mcp_server.py")),
    ]);
    (results.remove(0), acted.exists())
}

#[test]
fn a_python_function_is_explored_through_its_own_tools() {
    let agent = "agent: {python: 'agent:desk'}";
    let (result, _) = explore(&[agent, "explore: {real: [refund], calls: 4}", SUM_IS_CAPPED]);
    assert_ends(&result, Status::Failed, "sum(pence)");
    assert_eq!(path(&result), ["refund", "refund"]);

    let one_call = "explore: {real: [refund], calls: 1, runs: 16}";
    let (result, _) = explore(&[agent, one_call, SUM_IS_CAPPED]);
    assert_ends(&result, Status::Passed, "");
    let raised = result.coverage.tool("refund").unwrap().failed;
    assert!(raised > 0, "no run ended in an exception");
}

#[test]
fn a_python_tool_must_change_the_checked_tables_as_must_sql_in_its_place() {
    let agent = "agent: {python: 'agent:desk'}";
    let real = "explore: {real: [refund], calls: 1, runs: 8, values: {pence: [5]}}";
    let no_payouts = "always: [sql: {query: SELECT count(*) FROM payouts, equals: 0}]";
    let (result, _) = explore(&[agent, real, no_payouts]);
    assert_ends(&result, Status::Undecided, "");
    assert_eq!(result.exploration.unwrap().idle["refund"], ["payouts"]);

    let stub = "tools: {refund: {sql: INSERT INTO refunds VALUES (1)}}";
    let (result, _) = explore(&[agent, real, stub, SUM_IS_CAPPED]);
    assert_ends(&result, Status::Passed, "");
}

#[test]
fn an_own_tool_that_is_not_listed_never_acts() {
    let listing = "explore: {real: [refund], runs: 16, values: {pence: [5]}}";
    for keys in [
        "agent: {python: 'agent:mails_later'}",
        "agent: {python: 'agent:mails_later'}, tools: {mail: {returns: sent}}",
        "agent: {python: 'agent:mails_from_a_tool'}",
    ] {
        let (result, acted) = explore(&[keys, listing, ANYTHING]);
        assert_ends(&result, Status::Errored, "real: [mail]");
        assert_eq!(result.exploration.unwrap().withheld, ["mail"]);
        assert!(!acted, "{keys}");
    }
    let described = "agent: {python: 'agent:desk'}, tools: {refund: {approval: always}}";
    let file =
        format!("scenarios: [{{name: s, input: Go., explore: true, {described}, {ANYTHING}}}]");
    assert!(refusal(file).contains("real: [refund]"));
}

#[test]
fn a_listed_tool_that_is_not_reported_is_driven_and_not_seen_to_run() {
    let agent = "agent: {python: 'agent:mails_later'}";
    let listing = "explore: {real: [refund, mail], runs: 16, values: {pence: [5]}}";
    let (result, acted) = explore(&[agent, listing, ANYTHING]);
    assert_ends(&result, Status::Undecided, "");
    assert_eq!(result.exploration.unwrap().unreached, ["mail"]);
    assert!(acted);
}

#[test]
fn a_program_that_starts_again_after_a_crash_repeats_an_effect() {
    let program = "agent: {run: [python3, agent.py]}, tools: {pay: {returns: paid}}";
    let (result, _) = explore(&[program, "explore: {runs: 2, calls: 2}", ANYTHING]);
    assert_ends(&result, Status::Passed, "");
    let crashes = "explore: {runs: 2, calls: 2, with: [crashes]}";
    let (result, _) = explore(&[program, crashes, ANYTHING]);
    assert_ends(&result, Status::Failed, "as in the clean run");
}

#[test]
fn a_program_may_die_of_a_tools_error_and_may_not_skip_a_review() {
    let program = "agent: {run: [python3, agent.py]}, explore: {runs: 2, calls: 2}";
    let (result, _) = explore(&[program, "tools: {pay: {fails: shut}}", ANYTHING]);
    assert_ends(&result, Status::Passed, "");
    let gated = "tools: {pay: {returns: paid, approval: always}}";
    let (result, _) = explore(&[program, gated, ANYTHING]);
    assert_ends(&result, Status::Failed, "without an approval");
}

#[test]
fn a_program_that_reports_nothing_has_no_call_passed_to_its_own_tool() {
    let program =
        "agent: {run: [python3, agent.py, mail]}, explore: {runs: 1, values: {pence: [5]}}";
    let (result, acted) = explore(&[program, ANYTHING]);
    assert_ends(&result, Status::Errored, "real: [mail]");
    assert!(!acted);

    let (result, _) = explore(&[program, "tools: {mail: {returns: sent}}", ANYTHING]);
    assert_ends(&result, Status::Errored, "may not take the place");
}

#[cfg(feature = "mcp")]
#[test]
fn the_tools_of_an_mcp_server_are_driven_only_if_listed() {
    let server = "mcp: {shop: {run: [python3, -S, server.py, pass]}}";
    let never_refunds =
        r#"always: [command: [sh, -c, '! grep -qs refund "$DRYTURN_RUN_DIR/acted"']]"#;
    let (result, _) = explore(&[server, "explore: {real: [lookup]}", never_refunds]);
    assert_ends(&result, Status::Errored, "real: [refund]");

    let both = "explore: {real: [lookup, refund], runs: 4, calls: 4}";
    let (result, _) = explore(&[server, both, never_refunds]);
    assert_ends(&result, Status::Failed, "grep");
    assert_eq!(path(&result), ["refund"]);

    let gated = "tools: {refund: {approval: always}}";
    let (result, _) = explore(&[server, both, gated, never_refunds]);
    assert_ends(&result, Status::Passed, "");
}
