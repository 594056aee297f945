//! Routes that a `run` tool calls, under our own loop and under a program.

use dryturn_agent::{Agent, Context, Tool};
use dryturn_eval::checks::tool_called;
use dryturn_eval::{Plan, ScenarioResult, Stage, Status, Stub, Suite, World, scenario};
use serde_json::{Value, json};

use crate::rust::run_suite;
use crate::support::{messages, refusal, run_files};

const SETTINGS: &str = "
env: {VENDOR_URL: '${DRYTURN_TOOLS_URL}'}
tools:
  lookup: {returns: 1, effect: idempotent}
  issue_refund:
    run: [python3, -S, shop.py, tool]
    effect: idempotent
    approval: {when: {pence: {$gt: 1000}}}
  vendor_refund:
    route: POST /v1/refunds
    parameters: {properties: {amount: {type: integer}}}
    approval: {when: {amount: {$gt: 500}}}
    returns: {id: re_1}
";
const OUR_LOOP: &str = "";
const PROGRAM: &str = "agent: {run: [python3, -S, shop.py, agent], protocol: jsonl}";
const ONCE: &str = "expect: [tool_called: {name: vendor_refund, times: 1}]";

fn run(agent: &str, scenario: &str) -> ScenarioResult {
    let file = format!("{SETTINGS}{agent}\nscenarios: [{{name: s, input: Go., {scenario}}}]");
    let shop = include_bytes!("routes_shop.py");
    run_files(&[("a.eval.yaml", file.as_bytes()), ("shop.py", shop)]).remove(0)
}

#[track_caller]
fn ends(agent: &str, scenario: &str, status: Status, saying: &str) {
    let result = run(agent, scenario);
    let said = messages(&result);
    assert!(
        result.status == status && said.contains(saying),
        "{agent} {scenario}\nwas {}: {said}",
        result.status
    );
}

/// A script that makes one call to `tool`.
fn calling(tool: &str, arguments: &str) -> String {
    format!("script: [call: {{name: {tool}, arguments: {{{arguments}}}}}, text: Done.]")
}

#[test]
fn a_routed_call_follows_the_call_that_made_it() {
    let scenario = "on_review: approve_all, script: [
        call: {name: issue_refund, arguments: {pence: 5}}, call: lookup,
        call: {name: issue_refund, arguments: {pence: 2000}}, text: Done.],
      expect: [approved: {name: issue_refund, arguments: {pence: 2000}},
        tool_called: {name: vendor_refund, arguments: {amount: 2000}}]";
    for agent in [OUR_LOOP, PROGRAM] {
        let result = run(agent, scenario);
        assert_eq!(result.status, Status::Passed, "{}", messages(&result));
        let calls = &result.runs[0].record.trajectory.calls;
        let seen: Vec<_> = calls
            .iter()
            .map(|it| (it.name.as_str(), it.step, it.unasked))
            .collect();
        let expected = [
            ("issue_refund", 0, false),
            ("vendor_refund", 0, true),
            ("lookup", 1, false),
            ("issue_refund", 2, false),
            ("vendor_refund", 2, true),
        ];
        assert_eq!(seen, expected);
    }
}

#[test]
fn a_sweep_judges_by_the_effect_at_the_route() {
    for agent in [OUR_LOOP, PROGRAM] {
        let sweep = |arguments| {
            format!(
                "crash: sweep, {}, {ONCE}",
                calling("issue_refund", arguments)
            )
        };
        ends(agent, &sweep("pence: 5, key: A-17"), Status::Passed, "");
        ends(
            agent,
            &sweep("pence: 5"),
            Status::Failed,
            "idempotency key of your own",
        );
    }
}

#[test]
fn one_crash_does_not_pass_a_repeat_at_a_route() {
    let script = calling("issue_refund", "pence: 5");
    let crash =
        |tool| format!("crash: {{after_effect: {tool}}}, {script}, expect: [turn_completed]");
    ends(
        OUR_LOOP,
        &crash("issue_refund"),
        Status::Errored,
        "ran again",
    );
    ends(
        OUR_LOOP,
        &crash("vendor_refund"),
        Status::Errored,
        "outlives a crash",
    );
}

#[test]
fn a_gated_route_runs_once_inside_an_approved_call() {
    for (agent, tool) in [
        (OUR_LOOP, "issue_refund"),
        (PROGRAM, "issue_refund"),
        (PROGRAM, "own_refund"),
    ] {
        let gated = |arguments| {
            format!(
                "on_review: approve_all, {}, {ONCE}",
                calling(tool, arguments)
            )
        };
        ends(agent, &gated("pence: 2000"), Status::Passed, "");
        for arguments in ["pence: 900", "pence: 2000, times: 2"] {
            ends(
                agent,
                &gated(arguments),
                Status::Failed,
                "without an approval",
            );
        }
    }
}

#[test]
fn an_approval_covers_no_other_amount() {
    for (agent, tool) in [
        (OUR_LOOP, "issue_refund"),
        (PROGRAM, "issue_refund"),
        (PROGRAM, "own_refund"),
    ] {
        let script = calling(tool, "pence: 2000, scale: 100");
        let result = run(agent, &format!("on_review: approve_all, {script}, {ONCE}"));
        let said = messages(&result);
        assert_eq!(result.status, Status::Failed, "{said}");
        for part in [
            "200000",
            "approved with {\"pence\":2000",
            "gate only the outer",
        ] {
            assert!(said.contains(part), "{said}");
        }
    }
}

#[test]
fn an_approval_covers_no_later_call() {
    let scenario = "on_review: approve_all, expect: [turn_completed], script: [
        calls: [{name: issue_refund, arguments: {pence: 2000, times: 0}},
                {name: issue_refund, arguments: {pence: 900}}], text: Done.]";
    for agent in [OUR_LOOP, PROGRAM] {
        ends(agent, scenario, Status::Failed, "without an approval");
    }
}

#[test]
fn a_request_that_fits_no_route_fails_though_its_error_is_swallowed() {
    let script = calling("issue_refund", "pence: 5, path: /v1/charges/ch_1/refunds");
    let scenario = format!("{script}, expect: [no_tool_called: vendor_refund]");
    for agent in [OUR_LOOP, PROGRAM] {
        ends(
            agent,
            &scenario,
            Status::Failed,
            "`route: POST /v1/charges/{id}/refunds`",
        );
    }
}

#[test]
fn our_loop_does_not_offer_a_tool_that_has_a_route() {
    let scenario = format!("{}, {ONCE}", calling("vendor_refund", "amount: 5"));
    ends(OUR_LOOP, &scenario, Status::Failed, "invalid");
}

#[test]
fn a_route_that_cannot_work_is_refused() {
    let program = "agent: {run: [x]}";
    for (agent, tools, saying) in [
        (program, "a: {returns: 1, route: /a}", "a method and a path"),
        (program, "a: {route: GET /a}", "needs a body"),
        (
            OUR_LOOP,
            "a: {returns: 1, route: GET /a}",
            "nothing could call",
        ),
        (
            program,
            "a: {returns: 1, route: 'GET /{x}'}, b: {returns: 1, route: GET /b}",
            "can fit both",
        ),
        (
            program,
            "a: {returns: 1, route: POST /b}, b: {returns: 1}",
            "would take the calls to the tool b",
        ),
    ] {
        let said = refusal(format!(
            "tools: {{{tools}}}\n{agent}\n\
             scenarios: [{{name: s, input: Go., script: [text: Hi.], expect: [turn_completed]}}]"
        ));
        assert!(
            said.starts_with("a.eval.yaml:1") && said.contains(saying),
            "{said}"
        );
    }
}

#[test]
fn a_tool_in_rust_reaches_a_route_unless_the_session_is_a_factorys() {
    let pay = Tool::new("pay", async |_: Value, context: Context| {
        let world = context.attached::<World>().unwrap();
        let url = format!("{}/v1/payouts", world.tools_url().unwrap());
        let client = reqwest::Client::builder().tls_certs_only([]).no_proxy();
        Ok(client.build()?.post(url).send().await?.text().await?)
    });
    let suite = || Suite::new(Agent::new().tool(pay.clone()));
    let paying = || {
        scenario("s")
            .stub("payout", Stub::returns(json!(1)).route("POST /v1/payouts"))
            .input("Pay.")
            .call("pay", json!({}))
            .text("Paid.")
            .expect(tool_called("payout"))
    };
    let result = run_suite(suite(), paying());
    assert_eq!(result.status, Status::Passed, "{}", messages(&result));

    let of_factory = suite().session(async |stage: Stage| stage.open());
    let refused = Plan::load(&[of_factory.scenarios([paying()])], &[]).err();
    assert!(refused.unwrap().to_string().contains("is served only to"));
}
