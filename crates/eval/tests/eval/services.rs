//! Agents that are HTTP services, started for each run.

use std::collections::BTreeSet;

use dryturn_eval::{ScenarioResult, Status};

use crate::support::{file, messages, refusal, run_files};

const RUN: &str = "run: [python3, service.py, '${DRYTURN_PORT}']";
const REQUEST: &str = "url: 'http://127.0.0.1:${DRYTURN_PORT}/chat', answer: reply, \
                       body: {text: '${INPUT}', session: '${CONVERSATION}'}";

fn agent(run: &str, settle: &str) -> String {
    format!("agent: {{{run}, http: {{{REQUEST}, settle: {settle}}}}}")
}

/// The service, with no time for work in the background.
fn quick() -> String {
    agent(RUN, "0s")
}

fn run(agent: &str, keys: &str) -> ScenarioResult {
    let input = if keys.contains("input:") {
        ""
    } else {
        "input: hello, "
    };
    let text = format!(
        "tools: {{refund: {{returns: paid}}}}\nscenarios: [{{name: s, {agent}, {input}{keys}}}]"
    );
    let service = include_bytes!("service.py");
    run_files(&[("a.eval.yaml", text.as_bytes()), ("service.py", service)]).remove(0)
}

#[track_caller]
fn ends(agent: &str, keys: &str, status: Status, saying: &str) -> ScenarioResult {
    let result = run(agent, keys);
    let said = messages(&result);
    assert!(
        result.status == status && said.contains(saying),
        "{keys}\nwas {}: {said}",
        result.status
    );
    result
}

#[test]
fn each_run_has_its_own_service_and_one_conversation_and_leaves_nothing_running() {
    let keys = "input: [who, who], iterations: 6, expect: [turn_completed]";
    let result = ends(&quick(), keys, Status::Passed, "");
    let mut seen = BTreeSet::new();
    for run in &result.runs {
        assert_eq!(run.record.turns[0].state, run.record.turns[1].state);
        let who: serde_json::Value = serde_json::from_str(run.answer.as_ref().unwrap()).unwrap();
        for field in ["session", "pid", "folder"] {
            assert!(seen.insert(who[field].to_string()), "{who}");
        }
        let mut probe = std::process::Command::new("sh");
        probe.args(["-c", &format!("kill -0 {} 2>/dev/null", who["pid"])]);
        assert!(!probe.status().unwrap().success());
    }
}

#[test]
fn the_sweep_starts_it_again_in_the_same_conversation() {
    let swept = "crash: sweep, expect: [tool_called: refund]";
    let keyed = format!("input: [hello, refund with a key], {swept}");
    let result = ends(&quick(), &keyed, Status::Passed, "");
    assert_eq!(result.runs.len(), 3);
    let unkeyed = format!("input: [hello, refund], {swept}");
    ends(&quick(), &unkeyed, Status::Failed, "it ran twice");
}

#[test]
fn a_gated_tool_is_refused_since_nobody_can_approve_it() {
    let keys = "input: refund, tools: {refund: {approval: always}}, expect: [turn_completed]";
    let result = run(&quick(), keys);
    assert!(result.status.blocks());
    assert!(messages(&result).contains("approv"));
}

#[test]
fn work_after_the_last_reply_is_checked() {
    for input in ["refund later", "think, and refund later"] {
        let keys = format!("input: '{input}', expect: [no_tool_called: refund]");
        ends(&agent(RUN, "1s"), &keys, Status::Failed, "refund");
    }
    let keys = "env: {ON_SIGTERM: refund}, expect: [no_tool_called: refund]";
    ends(&quick(), keys, Status::Failed, "refund");
    // The shell ends at once, and the server some time later.
    let wrapped = agent("run: [sh, -c, 'python3 service.py $DRYTURN_PORT; :']", "0s");
    ends(&wrapped, keys, Status::Failed, "refund");
}

#[test]
fn a_service_that_is_killed_after_its_last_reply_is_started_again() {
    let keys = "input: queue a refund, crash: sweep, expect: [tool_called: refund]";
    ends(&agent(RUN, "1s"), keys, Status::Failed, "it ran twice");
}

#[test]
fn a_service_that_will_not_end_is_an_error() {
    let keys = "env: {ON_SIGTERM: ignore}, expect: [turn_completed]";
    ends(
        &quick(),
        keys,
        Status::Errored,
        "had not ended 10s after SIGTERM",
    );
}

#[test]
fn a_service_that_ends_by_itself_after_its_last_reply_is_an_error() {
    let keys = "input: die later, expect: [turn_completed]";
    let result = ends(
        &agent(RUN, "30s"),
        keys,
        Status::Errored,
        "before it was asked to",
    );
    let said = messages(&result);
    assert!(said.contains("out of memory"), "{said}");
}

#[test]
fn its_own_tool_may_end_in_a_call_to_a_route() {
    let keys = |more: &str| {
        format!(
            "input: pay out, tools: {{payout: {{route: POST /v1/payouts, returns: 1, {more}}}}}, \
             expect: [tool_called: pay_out, \
                      tool_called: {{name: payout, arguments: {{pence: '900'}}, times: 1}}]"
        )
    };
    ends(&quick(), &keys(""), Status::Passed, "");
    let gated = run(&quick(), &keys("approval: always"));
    assert!(gated.status.blocks());
    assert!(messages(&gated).contains("without an approval"));
}

#[test]
fn its_stdout_does_not_block_it() {
    ends(
        &quick(),
        "input: print, expect: [contains: Done]",
        Status::Passed,
        "",
    );
}

#[test]
fn env_can_give_the_port_another_name() {
    let agent = agent("run: [sh, -c, 'exec python3 service.py $PORT']", "0s");
    let keys = "env: {PORT: '${DRYTURN_PORT}'}, expect: [contains: Done, command: ['true']]";
    ends(&agent, keys, Status::Passed, "");
}

#[test]
fn a_service_that_breaks_is_an_error_with_its_stderr() {
    let errs = |agent: &str, keys: &str, saying| {
        let keys = format!("{keys}, expect: [not_contains: x]");
        ends(agent, &keys, Status::Errored, saying);
    };
    errs(&quick(), "input: raise", "ValueError: out of kettles");
    errs(&quick(), "input: exit", "exit status: 3");
    errs(
        &agent("run: [sh, -c, 'echo no app >&2; exit 1']", "0s"),
        "input: hello",
        "before it listened on DRYTURN_PORT; the agent's stderr ends: no app",
    );
    errs(
        &agent("run: [no-such-server]", "0s"),
        "input: hello",
        "no-such-server",
    );
    errs(
        &agent("run: [sleep, '60']", "0s"),
        "timeout: 2s",
        "never listened",
    );
    errs(
        &quick(),
        "script: [text: Hi.]",
        "never called the model endpoint",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn nothing_is_sent_to_a_listener_outside_its_process_group() {
    let run = "run: [sh, -c, 'OWN_SESSION=1 python3 service.py $DRYTURN_PORT; :']";
    let keys = "input: refund, expect: [turn_completed]";
    let result = ends(
        &agent(run, "0s"),
        keys,
        Status::Errored,
        "outside the service's",
    );
    assert!(result.runs[0].record.trajectory.calls.is_empty());
}

#[test]
fn what_cannot_work_is_refused() {
    let refused = |keys: String, saying: &str| {
        let said = refusal(file(&format!("{keys}, expect: [turn_completed]")));
        assert!(said.contains(saying), "{said}");
    };
    refused(
        quick().replace(":${DRYTURN_PORT}", ":20000"),
        "a port of its own",
    );
    refused(
        quick().replace("127.0.0.1", "shop.invalid"),
        "a port of its own",
    );
    refused(
        agent("run: [x, '${NO_SUCH_VARIABLE}']", "0s"),
        "`run` needs `${NO_SUCH_VARIABLE}`",
    );
    refused(agent("run: [x], protocol: jsonl", "0s"), "no `protocol`");
    refused(
        agent("python: 'a:b'", "0s"),
        "or `http` with or without `run`",
    );
    refused(quick() + ", human: [approve: refund]", "no way to pause");
    refused(quick() + ", on_review: approve_all", "no way to pause");
    refused(quick() + ", env: {DRYTURN_PORT: '1'}", "is set by the run");
}
