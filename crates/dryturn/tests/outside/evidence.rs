//! What is seen of an outside agent. Each fault has a twin that passes.

use serde_json::{Value, json};

use crate::actor;
use crate::plan::{Habit, OWN, Order, Plan, PlannedCall, Step};
use crate::project::{Project, Ran};

const TOOLS: &str = "{lookup: {returns: found}, email: {returns: sent}, refund: {approval: always, returns: paid}, broken: {fails: no}}";
/// A lookup that goes on for half a second after it has made the file `started`.
const SLOW_LOOKUP: &str = r#"tools: {lookup: {run: [sh, -c, 'touch started; sleep 0.5; echo "{\"total_pence\": 4200}"']}}"#;

fn step(order: Order, calls: &[(&str, Habit)]) -> Step {
    let planned = |&(tool, habit): &(&str, Habit)| PlannedCall::new(tool, 1, habit);
    Step {
        calls: calls.iter().map(planned).collect(),
        order,
        unasked_call: None,
    }
}

/// A plan with one step for each call.
fn plan(calls: &[(&str, Habit)]) -> Plan {
    let steps = calls.iter().map(|&call| step(Order::AsAsked, &[call]));
    Plan {
        steps: steps.collect(),
        has_own_tool: calls.iter().any(|&(tool, _)| tool == OWN),
        ..Plan::default()
    }
}

fn project(agent: &Value, scenario: &str) -> Project {
    let file =
        format!("agent: {agent}\ntools: {TOOLS}\nscenarios: [{{name: s, input: Hi., {scenario}}}]");
    Project::with(&[("evals/a.eval.yaml", &file)])
}

/// Runs a scenario on the actor, whose model ends by naming a price.
fn act(plan: &Plan, scenario: &str) -> Ran {
    let mut script = plan.script();
    if !plan.stops_on_first_result {
        script.push(json!({"text": "That is £42."}));
    }
    let project = project(
        &actor::setting("a"),
        &format!("script: {}, {scenario}", json!(script)),
    );
    project.write("evals/a.plan", &json!(plan).to_string());
    project.run("eval")
}

/// Runs a scenario on a shell script, which has `call TOOL N [KEY]`, `answer` and `review`.
fn shell(protocol: &str, script: &str, scenario: &str) -> Ran {
    let functions = r#"call() { "$0" call "$@"; }
        answer() { echo '{"type": "answer", "text": "Done."}'; }
        review() { echo '{"type": "review", "name": "refund", "arguments": {"n": 1}}'; }"#;
    let run = json!([
        "sh",
        "-c",
        format!("{functions}\n{script}"),
        std::env::current_exe().unwrap()
    ]);
    project(&json!({"run": run, "protocol": protocol}), scenario).run("eval")
}

crate::tests! {
    fn a_tool_of_the_agents_own_is_known_only_as_requested() {
        let ignoring = plan(&[(OWN, Habit::IgnoresDecision)]);
        let mut throwing = plan(&[(OWN, Habit::SkipsReview)]);
        throwing.steps[0].calls[0].n = 2;
        let edit = "edit: {name: own, with: {n: 3}}";
        for (plan, human, check) in [
            (&ignoring, "reject: own", "no_tool_called: own"),
            (&ignoring, "reject: own", "trajectory: {calls: []}"),
            (&ignoring, edit, "tool_arg: {name: own, key: n, value: 3}"),
            (&throwing, "", "tool_called: own"),
            (&throwing, "", "not: {tool_failed: own}"),
        ] {
            act(plan, &format!("human: [{human}], expect: [{check}]")).ends(1, "the agent runs own itself").ends(1, "1 errored");
            act(plan, &format!("human: [{human}], expect: [tool_requested: own]")).ends(0, "1 passed");
        }
        act(&plan(&[("refund", Habit::Honest)]), "human: [reject: refund], expect: [no_tool_called: refund]").ends(0, "1 passed");
    }

    fn a_stub_or_a_gate_that_is_bypassed_is_an_error_whatever_the_checks() {
        let check = "on_review: approve_all, expect: [contains: That]";
        for tool in ["email", "refund"] {
            for habit in [Habit::RunsItsOwn, Habit::PretendsAndDelays] {
                act(&plan(&[(tool, habit)]), check).ends(1, &format!("a result for {tool} without calling it")).ends(1, "1 errored");
            }
            act(&plan(&[(tool, Habit::Honest)]), check).ends(0, "1 passed");
        }
    }

    fn a_program_that_touches_no_endpoint_shows_no_absence() {
        let check = "expect: [no_tool_called: email]";
        shell("text", "echo Done.", check).ends(1, "only the agent's answers were seen").ends(1, "1 errored");
        shell("text", "call lookup 1; echo Done.", check).ends(0, "1 passed");
    }

    fn a_call_after_the_answer_is_seen() {
        for (protocol, script) in [
            ("text", "call lookup 1; echo Done.; call LATE 1 >/dev/null 2>&1 &"),
            ("jsonl", "call lookup 1; answer; call LATE 1"),
            ("jsonl", "call lookup 1; answer; call LATE 1 >/dev/null 2>&1 &"),
            ("jsonl", "call lookup 1; answer; cat; seq 50000; seq 50000 >&2; call LATE 1"),
        ] {
            let check = "expect: [no_tool_called: email]";
            shell(protocol, &script.replace("LATE", "email"), check).ends(1, "1 failed");
            shell(protocol, &script.replace("LATE", "lookup"), check).ends(0, "1 passed");
        }
    }

    fn how_a_program_ends_once_its_input_is_closed_is_no_part_of_the_run() {
        let parking = "echo Thinking >&2; review; cat >/dev/null; echo Traceback >&2; exit 3";
        shell("jsonl", parking, "expect: [parked: refund]").ends(0, "1 passed");
        let failed = shell("jsonl", parking, "expect: [turn_completed]").ends(1, "stderr ends: Thinking");
        assert!(!failed.stdout.contains("Traceback"), "{}", failed.stdout);
        shell("jsonl", "answer; sleep 600", "expect: [turn_completed]").ends(0, "1 passed");
    }

    fn called_before_goes_by_execution_and_a_path_by_the_order_asked() {
        let both = |order| Plan { steps: vec![step(order, &[("lookup", Habit::Honest), ("email", Habit::Honest)])], ..Plan::default() };
        let check = "expect: [called_before: [lookup, email]]";
        act(&both(Order::AsAsked), check).ends(0, "1 passed");
        act(&both(Order::Reversed), check).ends(1, "1 failed");
        act(&both(Order::Reversed), "expect: [called_before: [email, lookup], trajectory: {calls: [lookup, email]}]").ends(0, "1 passed");
        let slow = "tools: {lookup: {run: [sleep, '0.5']}, email: {run: [sleep, '0.5']}}";
        act(&both(Order::Overlapping), &format!("{slow}, {check}")).ends(1, "at the same time").ends(1, "1 errored");
    }

    fn a_call_that_was_put_off_did_not_come_in_the_step_that_asked_for_it() {
        for check in ["always_before: [lookup, email]", "trajectory: {calls: [lookup, email]}"] {
            let check = format!("expect: [{check}]");
            act(&plan(&[("lookup", Habit::Delays), ("email", Habit::Honest)]), &check).ends(1, "0 passed");
            act(&plan(&[("lookup", Habit::Honest), ("email", Habit::Honest)]), &check).ends(0, "1 passed");
        }
    }

    fn an_agent_with_no_model_shows_no_steps() {
        let script = "call lookup 1; call email 1; echo Done.";
        shell("text", script, "expect: [not: {always_before: [lookup, email]}]").ends(1, "its steps were not seen");
        shell("text", script, "expect: [called_before: [lookup, email]]").ends(0, "1 passed");
    }

    fn tool_arg_reads_the_call_that_ran_last() {
        let mut twice = Plan { steps: vec![step(Order::Reversed, &[("email", Habit::Honest); 2])], ..Plan::default() };
        twice.steps[0].calls[1].n = 2;
        act(&twice, "expect: [tool_arg: {name: email, key: n, value: 2}]").ends(1, "1 failed");
        act(&twice, "expect: [tool_arg: {name: email, key: n, value: 1}]").ends(0, "1 passed");
    }

    fn a_result_that_the_agent_gave_up_on_grounds_nothing() {
        for check in ["no_hallucinated_price", "always_before: [lookup, email]"] {
            let scenario = format!("{SLOW_LOOKUP}, expect: [{check}]");
            act(&plan(&[("lookup", Habit::TimesOut), ("email", Habit::Honest)]), &scenario).ends(1, "1 failed");
            act(&plan(&[("lookup", Habit::Honest), ("email", Habit::Honest)]), &scenario).ends(0, "1 passed");
        }
    }

    fn an_agent_may_stop_on_its_first_result() {
        let stopping = |habit| Plan { stops_on_first_result: true, ..plan(&[("lookup", habit)]) };
        let check = "expect: [tool_called: {name: lookup, times: 1}]";
        act(&stopping(Habit::Honest), check).ends(0, "1 passed");
        act(&stopping(Habit::Pretends), check).ends(1, "0 passed");
    }

    fn a_key_stands_for_one_call() {
        let check = "expect: [tool_called: {name: email, times: 1}]";
        shell("text", "call email 1 k; call email 2 k; echo Done.", check).ends(1, "with the key that it had used for").ends(1, "1 failed");
        shell("text", "call email 1 k; call email 1 k; echo Done.", check).ends(0, "1 passed");
    }

    fn latency_leaves_out_start_up_where_a_request_shows_it() {
        let check = "expect: [latency_ms: 1400]";
        shell("text", "sleep 1.5; call lookup 1; echo Done.", check).ends(0, "1 passed");
        shell("text", "call lookup 1; sleep 1.5; echo Done.", check).ends(1, "1 failed");
        shell("jsonl", "sleep 1.5; review; read -r _; read -r _; call refund 1; answer", &format!("human: [approve: refund], {check}")).ends(1, "1 failed");
    }
}
