//! Checks on the calls of one agent among several.

use crate::reporter::{errs, fails, passes};
use crate::support::{file, refusal};

/// `desk` looks and delegates, `billing` pays, and `idle` does nothing.
const TEAM: &str = "
AGENTS = {'look': 'desk', 'delegate': 'desk', 'pay': 'billing'}
plain_run, plain_review = run, review
named = lambda call: {**call, 'agent': AGENTS.get(call['name'])}
run = lambda call: plain_run(named(call))
review = lambda calls: plain_review([named(call) for call in calls])
report('tools', tools=[], agents=['idle'])
";
const SCRIPT: &str = "script: [call: look, call: delegate, call: {name: pay, arguments: {pence: 42}}, \
                      text: Paid., text: Done.]";

fn expecting(checks: &str) -> String {
    format!("{SCRIPT}, expect: [{checks}]")
}

#[test]
fn a_check_looks_only_at_the_calls_of_its_agent() {
    let result = passes(
        TEAM,
        &expecting(
            "tool_called: {name: pay, agent: billing, times: 1}, \
             no_tool_called: {name: pay, agent: desk}, no_tool_called: {agent: idle}, \
             tool_arg: {name: pay, key: pence, value: 42, agent: billing}, \
             trajectory: {calls: [look, delegate], agent: desk}, \
             called_before: {first: look, then: delegate, agent: desk}",
        ),
    );
    let calls = &result.runs[0].record.trajectory.calls;
    assert_eq!(calls[2].agent.as_deref(), Some("billing"));
    for check in [
        "no_tool_called: {name: pay, agent: billing}",
        "always_before: {first: look, then: pay, agent: billing}",
    ] {
        fails(TEAM, &expecting(check), "in the agent billing");
    }
}

#[test]
fn a_decision_belongs_to_the_agent_whose_call_it_is_on() {
    let gated = format!("{TEAM}GATED = ['pay']");
    let checks = "rejected: {name: pay, agent: billing}, not: {rejected: {agent: desk}}";
    passes(
        &gated,
        &format!("human: [reject: pay], {}", expecting(checks)),
    );
}

#[test]
fn a_misspelt_or_unknown_agent_cannot_tell() {
    let by = |agent| expecting(&format!("no_tool_called: {{name: pay, agent: {agent}}}"));
    errs(TEAM, &by("dseK"), "desk");
    errs("", &by("desk"), "no agent was named");
    let unnamed = format!("{TEAM}del AGENTS['pay']");
    errs(&unnamed, &by("desk"), "which agent made the call pay");
    let path = expecting("trajectory: {calls: [look, delegate], agent: desk}");
    errs(&unnamed, &path, "which agent made the call pay");
}

#[test]
fn an_agent_without_a_name_is_refused() {
    for agent in ["''", "null"] {
        let check = format!("no_tool_called: {{name: refund, agent: {agent}}}");
        let why = refusal(file(&format!("script: [text: Hi.], expect: [{check}]")));
        assert!(why.contains("a.eval.yaml"), "{why}");
    }
}
