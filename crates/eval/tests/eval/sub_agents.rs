//! Checks, stubs and searches reach into the sub-agents of the built-in loop.

use dryturn_agent::{Agent, Approval, Body, Effect, Tool, TurnBudget};
use dryturn_eval::checks::*;
use dryturn_eval::{
    Check, Crash, Explore, Faults, Fixture, Inject, Plan, Scenario, ScenarioResult, Status, Stub,
    Suite, scenario,
};
use dryturn_hitl::{Policy, answer};
use dryturn_ledger::Work;
use dryturn_messages::{ModelFault, Reply, Usage};
use dryturn_trajectory::ToolFault;
use serde_json::{Value, json};

use crate::rust::run_suite;
use crate::support::*;

const REFUNDS: &str = "SELECT count(*) FROM refunds";

fn plain(name: &str) -> Tool {
    Tool::new(name, async |_: Value, _| Ok("real"))
}

/// `main` has `email` and `billing`, which has `refund` and `audit`, which has `note`. Each has `lookup`.
fn desk() -> Suite {
    let lookup = plain("lookup").effect(Effect::Idempotent);
    let pay = Body::work(|_, _| Work::statements("INSERT INTO refunds VALUES (1)", json!({})));
    let refund = Tool::untyped("refund", pay).effect(Effect::Transactional);
    let audit = Agent::new().tool(lookup.clone()).tool(plain("note"));
    let billing = Agent::new()
        .instructions("You refund.")
        .tool(lookup.clone())
        .tool(refund.approval(Approval::Always))
        .tool(Tool::agent("audit", audit));
    let agent = Agent::new()
        .tool(lookup)
        .tool(plain("email"))
        .tool(Tool::agent("billing", billing));
    Suite::new(agent).fixture(
        "shop",
        Fixture::new().sql("CREATE TABLE refunds (pence INTEGER)"),
    )
}

fn task() -> Value {
    json!({"task": "Refund me."})
}

fn begun() -> Scenario {
    scenario("s").fixture("shop").input("Refund me.")
}

/// The e-mail is asked for before the refund, and is sent after it.
fn refunding() -> Scenario {
    begun()
        .reply(Reply::call("billing", task()).and_call("email", json!({})))
        .call("lookup", json!({}))
        .call("refund", json!({}))
        .text("Paid.")
        .text("Done.")
}

fn run(scenario: Scenario) -> ScenarioResult {
    run_suite(desk(), scenario)
}

fn refusal_of(scenario: Scenario) -> String {
    let plan = Plan::load(&[desk().scenarios([scenario])], &[]);
    plan.err().unwrap().to_string()
}

fn by(agent: &str, check: impl Into<Check>) -> Check {
    check.into().agent(agent)
}

#[test]
fn checks_see_a_sub_agents_calls() {
    let with = |check| run(refunding().approve("refund").expect(check));
    for check in [
        by("billing", tool_called("refund").times(1)),
        by("main", no_tool_called("lookup")),
        by("audit", no_tool_called("lookup")),
        tool_called("billing").times(1).into(),
        approved("refund").into(),
        called_before("refund", "email").into(),
        always_before("lookup", "refund"),
    ] {
        assert_ends(&with(check), Status::Passed, "");
    }
    for check in [
        no_tool_called("refund").into(),
        by("billing", no_tool_called("refund")),
        by("main", tool_called("lookup")),
        tool_called("refund").times(2).into(),
        called_before("email", "refund").into(),
        always_before("email", "refund"),
        always_before("refund", "email"),
        model_input(not_contains(["You refund."])),
    ] {
        assert_ends(&with(check), Status::Failed, "expected");
    }
    let misspelt = with(by("biling", no_tool_called("refund")));
    assert_ends(&misspelt, Status::Errored, "there is no agent `biling`");
    assert_ends(
        &run(refunding().expect(parked("refund"))),
        Status::Passed,
        "",
    );

    let never_asked = begun().call("lookup", json!({})).text("No.");
    let check = by("billing", no_tool_called("lookup"));
    assert_ends(&run(never_asked.expect(check)), Status::Passed, "");
}

#[test]
fn stubs_gates_and_faults_apply_in_every_agent_that_has_the_tool() {
    let looking = || {
        begun()
            .reply(Reply::call("lookup", json!({})).and_call("billing", task()))
            .call("lookup", json!({}))
            .text("Found.")
            .text("Done.")
    };
    let stubbed = looking()
        .stub("lookup", Stub::returns_each([json!(1), json!(2)]))
        .expect(by("billing", tool_called("lookup").giving(json!(2))));
    assert_ends(&run(stubbed), Status::Passed, "");
    let gated = looking()
        .stub("lookup", Stub::real().approval(Approval::Always))
        .approve("lookup")
        .expect(by("billing", parked("lookup")));
    assert_ends(&run(gated), Status::Passed, "");
    let faulty = looking()
        .stub(
            "lookup",
            Stub::real().faults([ToolFault::Ok, ToolFault::Fail]),
        )
        .expect(by("billing", tool_failed("lookup")));
    assert_ends(&run(faulty), Status::Passed, "");

    // A stub of a sub-agent takes its place, so nothing can be said of its tools.
    let replaced = || {
        let stubbed = begun().stub("billing", Stub::returns(json!("Paid.")));
        stubbed.call("billing", task()).text("Done.")
    };
    assert_ends(
        &run(replaced().expect(tool_called("billing"))),
        Status::Passed,
        "",
    );
    assert!(refusal_of(replaced().expect(no_tool_called("refund"))).contains("no tool `refund`"));

    let completing = || looking().expect(turn_completed());
    let unreachable = completing().stub("billing", Stub::real().faults([ToolFault::Fail]));
    assert_ends(
        &run(unreachable),
        Status::Failed,
        "the fault was not tested",
    );
    let routed = completing().stub("note", Stub::real().route("POST /notes"));
    assert!(refusal_of(routed).contains("cannot be served to an agent that has sub-agents"));
}

#[test]
fn searches_guard_a_sub_agents_real_tools_and_reach_the_others() {
    let searching = || {
        begun()
            .stub("lookup", Stub::returns(json!(1)))
            .stub("email", Stub::returns(json!(1)))
            .always(sql(REFUNDS, 0))
    };
    let explore = || Explore::new().runs(200);
    for unguarded in [
        searching().explore(explore()),
        searching().live().inject(Inject::new("Pay.")),
    ] {
        assert!(refusal_of(unguarded).contains("could act outside the run through note;"));
    }
    let exploring = || searching().explore(explore().real(["note"]));
    let found = run(exploring().policy(Policy::approve_all()));
    assert_ends(&found, Status::Failed, "refunds");
    let ungated = exploring().stub("refund", Stub::real().approval(Approval::Never));
    assert_ends(&run(ungated), Status::Failed, "refunds");
}

/// Two sub-agents in a step, one inside another, a review and a question.
fn long_story() -> Scenario {
    let question = json!({"question": "Which order?", "response_type": "freeform"});
    let first = Reply::call("billing", task()).and_call("email", json!({}));
    begun()
        .reply(first.and_call("billing", task()))
        .reply(Reply::call("refund", json!({})).and_call("audit", task()))
        .call("note", json!({}))
        .text("Noted.")
        .text("Paid.")
        .reply(Reply::call("ask_user", question).and_call("lookup", json!({})))
        .text("Nothing more.")
        .text("Done.")
        .approve("refund")
        .human(answer("7"))
        .expect(sql(REFUNDS, 1))
        .expect(by("audit", tool_called("note").times(1)))
        .expect(tool_called("email").times(1))
        .expect(tool_called("billing").giving(json!("Paid.")).times(1))
        .expect(equals("Done."))
}

#[test]
fn sub_agents_pass_the_crash_sweep() {
    let result = run(long_story().crash(Crash::SweepTwice));
    assert_ends(&result, Status::Passed, "");
    assert_crashed(
        &result,
        "after refund acted, before its transaction committed",
    );
    assert_crashed(&result, "after note acted, before its result was stored");
    assert_crashed(&result, "after the model's reply 5, before it was stored");
    assert!(result.runs[0].not_swept.is_empty());
}

#[test]
fn the_sweeps_find_a_repeat_in_a_sub_agent() {
    let careless = Stub::sql("INSERT INTO refunds VALUES (1)").effect(Effect::Idempotent);
    let careless = || {
        let scenario = refunding()
            .approve("refund")
            .stub("refund", careless.clone());
        scenario.expect(sql(REFUNDS, 1))
    };
    assert_ends(&run(careless()), Status::Passed, "");
    assert_ends(
        &run(careless().crash(Crash::Sweep)),
        Status::Failed,
        "refund",
    );
    assert_ends(
        &run(careless().faults(Faults::Sweep)),
        Status::Failed,
        "refund",
    );
    let careful = refunding().approve("refund").expect(sql(REFUNDS, 1));
    assert_ends(&run(careful.faults(Faults::Sweep)), Status::Passed, "");
}

#[test]
fn a_budget_and_an_outage_inside_a_sub_agent_pass_the_crash_sweep() {
    let counted = |reply: Reply| reply.with_usage(Usage::new(100, 0));
    let stalling = begun()
        .budget(TurnBudget::default().tokens(200))
        .reply(counted(
            Reply::call("billing", task()).and_call("email", json!({})),
        ))
        .reply(counted(Reply::call("refund", json!({}))))
        .error(ModelFault::Status(503))
        .error(ModelFault::Status(400))
        .reply(counted(Reply::text("Paid.")))
        .reply(counted(Reply::text("Done.")))
        .approve("refund")
        .raise_budget(TurnBudget::default().tokens(900))
        .resume()
        .expect(sql(REFUNDS, 1))
        .expect(tool_called("email").times(1))
        .expect(equals("Done."));
    let result = run(stalling.crash(Crash::SweepTwice));
    assert_ends(&result, Status::Passed, "");
    assert_crashed(&result, "the turn was given a budget of 900 tokens");
    assert_crashed(&result, "the turn was resumed");
}

#[test]
fn a_check_on_a_tool_that_its_agent_lacks_is_refused() {
    let said = refusal_of(refunding().expect(by("main", no_tool_called("refund"))));
    assert!(
        said.contains("the agent main has no tool `refund`"),
        "{said}"
    );
}

#[test]
fn a_sub_agents_answer_grounds_no_price() {
    let saying = |total: u32| {
        let lookup = Stub::returns(json!({"total_pence": total}));
        let asked = begun().stub("lookup", lookup).call("billing", task());
        let said = asked.call("lookup", json!({})).text("It is £77.");
        run(said.text("You get £77.").expect(no_hallucinated_price()))
    };
    assert_ends(&saying(4200), Status::Failed, "£77");
    assert_ends(&saying(7700), Status::Passed, "");
}
