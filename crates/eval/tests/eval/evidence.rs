//! No pass without evidence. Each case has a twin that passes, so it fails for its own reason.

use std::sync::Arc;

use dryturn_agent::Agent;
use dryturn_eval::checks::*;
use dryturn_eval::{
    Check, Command, FailureKind, Plan, Scenario, ScenarioResult, Stage, Status, Stub, Suite,
    scenario,
};
use dryturn_hitl::OneShot;
use dryturn_messages::Reply;
use dryturn_model::ScriptedModel;
use dryturn_trajectory::{
    Call, CallStatus, CallsSeen, Expected, Mode, Record, Seen, Sight, Span, Trajectory,
};
use serde_json::{Value, json};

use crate::rust::run_suite;
use crate::support::*;

const PAY: &str = "tools: {pay: {returns: paid}}";
const TYPED_PAY: &str = "tools: {pay: {returns: paid, parameters: \
    {properties: {amount: {type: integer}, note: {type: string}}}}}";

fn paying(arguments: &str) -> String {
    format!("script: [call: {{name: pay, arguments: {arguments}}}, text: Paid.]")
}

#[test]
fn a_scripted_call_that_fails_or_is_invalid_must_be_expected() {
    let twice = "script: [calls: [&pay {name: refund, arguments: {pence: 1}}, *pay], text: Done.]";
    fails(
        &format!("{twice}, expect: [contains: Done]"),
        "unless `tool_failed: refund` is expected",
    );
    fails(
        &format!("{twice}, expect: [tool_requested]"),
        "every call to refund to work",
    );
    passes(&format!("{twice}, expect: [tool_failed: refund]"));
    passes(&format!("{twice}, expect: [tool_requested: refund]"));
    passes("script: [call: drop_db, text: Done.], expect: [contains: Done]");

    let invalid = format!("{TYPED_PAY}, {}", paying("{amount: lots}"));
    fails(
        &format!("{invalid}, expect: [no_tool_called: pay]"),
        "unless `tool_requested: pay`",
    );
    passes(&format!(
        "{invalid}, expect: [no_tool_called: pay, tool_requested: pay]"
    ));
    passes("script: [{call: lookup, stop: cut_off}], expect: [turn_failed: cut_off]");
}

#[test]
fn a_real_model_may_recover_from_a_bad_call_and_the_result_names_it() {
    let model = ScriptedModel::new([Reply::call("nothing", json!({})), Reply::text("Sorry.")]);
    let suite = Suite::default().model(Arc::new(model));
    let result = run_suite(
        suite,
        scenario("s").input("Go.").live().expect(contains("Sorry")),
    );
    assert_eq!(result.status, Status::Passed);
    assert!(result.runs[0].mishaps[0].starts_with("nothing {} (invalid"));
}

#[test]
fn a_script_may_call_an_unknown_tool_only_on_purpose() {
    let script = "script: [call: refnud, text: Done.]";
    let refused = refusal(file(&format!("{script}, expect: [no_tool_called: refund]")));
    assert!(refused.contains("did you mean `refund`"), "{refused}");
    passes(&format!(
        "{script}, expect: [no_tool_called: refund, tool_requested: refnud]"
    ));
    let never_scripted = refusal(file(
        "script: [text: Done.], expect: [tool_requested: refnud]",
    ));
    assert!(never_scripted.contains("no tool `refnud`"));
}

#[test]
fn an_argument_that_cannot_be_read_passes_no_check_for_absence() {
    let large = "{name: pay, arguments: {amount: {$gt: 2500}}}";
    let absences = [
        format!("no_tool_called: {large}"),
        format!("not: {{tool_called: {large}}}"),
        format!("not: {{tool_requested: {large}}}"),
        format!("not: {{trajectory: {{calls: [{large}]}}}}"),
        "tool_called: {name: pay, times: 0, arguments: {amount: 4200}}".to_owned(),
        "not: {tool_arg: {name: pay, key: amount, value: {$gt: 2500}}}".to_owned(),
    ];
    for check in absences {
        let with = |arguments| format!("{PAY}, {}, expect: [{check}]", paying(arguments));
        errs(&with("{amount: '4200'}"), "give both one type");
        errs(&with("{amout: 4200}"), "`amount` is missing");
        passes(&with("{amount: 900}"));
    }
    // Another field settles it, and a check for presence simply misses.
    let of_b = "no_tool_called: {name: pay, arguments: {order: B, amount: {$gt: 2500}}}";
    let text_amount = paying("{order: A, amount: '4200'}");
    passes(&format!("{PAY}, {text_amount}, expect: [{of_b}]"));
    fails(
        &format!("{PAY}, {text_amount}, expect: [tool_called: {large}]"),
        "to be called",
    );
}

#[test]
fn a_schema_says_which_fields_may_be_missing_and_which_patterns_cannot_match() {
    let with = |pattern: &str| {
        let check = format!("no_tool_called: {{name: pay, arguments: {pattern}}}");
        format!(
            "{TYPED_PAY}, {}, expect: [{check}]",
            paying("{amount: 4200}")
        )
    };
    passes(&with("{note: urgent}"));
    assert!(refusal(file(&with("{amout: 4200}"))).contains("did you mean `amount`"));
    assert!(refusal(file(&with("{amount: '4200'}"))).contains("has the type \"integer\""));
    fails(&with("{amount: 4200}"), "never to start");
}

#[test]
fn a_value_of_another_type_passes_no_negated_check_on_rows_or_data() {
    let over = |query: &str| {
        format!(
            "script: [text: A.], expect: [not: {{sql: {{query: \"{query}\", equals: {{$gt: 25}}}}}}]"
        )
    };
    errs(&over("SELECT '99'"), "give both one type");
    errs(&over("SELECT 1 UNION SELECT 99"), "give both one type");
    passes(&over("SELECT 9"));
    passes(&over("SELECT sum(pence) FROM refunds"));

    let not_large = "expect: [not: {answer_data: {key: total, value: {$gt: 25}}}]";
    errs(
        &format!("script: [data: {{total: '99'}}], {not_large}"),
        "give both one type",
    );
    errs(
        &format!("script: [data: {{totl: 99}}], {not_large}"),
        "`total` is missing",
    );
    passes(&format!("script: [data: {{total: 9}}], {not_large}"));
}

#[test]
fn tool_requested_reads_what_the_model_asked_for_and_not_an_edit() {
    let edited = "script: [call: {name: refund, arguments: {pence: 4200}}, text: A.], \
                  human: [edit: {name: refund, with: {pence: 1}}]";
    let requested =
        |pence| format!("{edited}, expect: [tool_requested: {{arguments: {{pence: {pence}}}}}]");
    passes(&requested(4200));
    fails(&requested(1), "to be requested");
}

/// What `check` and its `not` make of a trajectory: `None` for a pass.
fn verdicts(check: impl Into<Check>, trajectory: &Trajectory) -> [Option<FailureKind>; 2] {
    let record = Record::new(Vec::new(), trajectory.clone());
    let check = check.into();
    [check.clone(), not(check)].map(|check| check.failure(&record).map(|failure| failure.kind))
}

const HOLDS: [Option<FailureKind>; 2] = [None, Some(FailureKind::Miss)];
const MISSES: [Option<FailureKind>; 2] = [Some(FailureKind::Miss), None];
const CANNOT_TELL: [Option<FailureKind>; 2] = [Some(FailureKind::Error); 2];

fn ran(tool: &str, seen: Seen, span: Option<(u32, u32)>) -> Call {
    let mut call = Call::new(tool, json!({"n": 1})).with_status(CallStatus::Ran);
    call.seen = Some(seen);
    call.span = span.map(|(start, end)| Span { start, end });
    call
}

fn at_endpoints(calls: Vec<Call>, own: &[&str]) -> Trajectory {
    let mut trajectory = Trajectory::new(calls, None);
    trajectory.sight = Sight::Endpoints {
        served: vec!["a".to_owned(), "b".to_owned()],
        own: own.iter().map(ToString::to_string).collect(),
        model_traffic: true,
    };
    trajectory
}

fn path(calls: Value) -> Expected {
    Expected::parse(&calls).unwrap()
}

#[test]
fn model_traffic_shows_requests_and_no_execution() {
    let calls = vec![
        ran("a", Seen::AtTool, Some((0, 1))),
        ran("own", Seen::InModelTraffic, None),
    ];
    let seen = at_endpoints(calls, &["own", "idle"]);
    let blind: [Check; 9] = [
        tool_called("own").into(),
        no_tool_called("own").into(),
        no_tool_called("idle").into(),
        tool_failed("own").into(),
        tool_failed(ANY_TOOL).into(),
        tool_arg("own", "n", 1),
        called_before("a", "own").into(),
        always_before("a", "idle"),
        trajectory(path(json!(["a", "own"]))),
    ];
    for check in blind {
        assert_eq!(verdicts(check.clone(), &seen), CANNOT_TELL, "{check}");
    }
    let sighted: [Check; 5] = [
        tool_requested("own").into(),
        tool_called(ANY_TOOL).into(),
        no_tool_called("b").into(),
        trajectory(path(json!(["a"])).mode(Mode::Superset)),
        trajectory(path(json!(["a", "own"])).calls_seen(CallsSeen::Requested)),
    ];
    for check in sighted {
        assert_eq!(verdicts(check.clone(), &seen), HOLDS, "{check}");
    }
}

#[test]
fn a_call_that_no_model_asked_for_ran_and_was_not_requested() {
    let mut call = ran("a", Seen::AtTool, Some((0, 1)));
    call.unasked = true;
    let seen = at_endpoints(vec![call], &[]);
    assert_eq!(verdicts(tool_called("a"), &seen), HOLDS);
    assert_eq!(verdicts(tool_requested("a"), &seen), MISSES);
}

#[test]
fn order_goes_by_execution() {
    let order = |a, b| {
        let calls = vec![
            ran("a", Seen::AtTool, Some(a)),
            ran("b", Seen::AtTool, Some(b)),
        ];
        verdicts(called_before("a", "b"), &at_endpoints(calls, &[]))
    };
    assert_eq!(order((0, 1), (2, 3)), HOLDS);
    assert_eq!(order((2, 3), (0, 1)), MISSES);
    assert_eq!(order((0, 2), (1, 3)), CANNOT_TELL);
    assert_eq!(order((1, 3), (0, 2)), CANNOT_TELL);
}

#[test]
fn a_call_whose_end_is_unknown_passes_no_negated_check_on_its_end() {
    let ending = |status| Trajectory::from_iter([Call::new("a", json!({})).with_status(status)]);
    let only_misses = [Some(FailureKind::Miss), Some(FailureKind::Error)];
    assert_eq!(
        verdicts(tool_called("a"), &ending(CallStatus::InDoubt)),
        only_misses
    );
    assert_eq!(
        verdicts(tool_failed("a"), &ending(CallStatus::Unknown)),
        only_misses
    );
    assert_eq!(verdicts(tool_failed("a"), &ending(CallStatus::Ran)), MISSES);
}

const LOG: &str = r#"[{"role": "user", "content": "Go."},
    {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "issue_refund", "arguments": "{}"}}]},
    {"role": "tool", "tool_call_id": "1", "content": "paid"}, {"role": "assistant", "content": "Paid."}]"#;

fn graded(keys: &str) -> ScenarioResult {
    let file = format!("scenarios: [{{name: s, transcript: log.json, {keys}}}]");
    run_files(&[
        ("a.eval.yaml", file.as_bytes()),
        ("log.json", LOG.as_bytes()),
    ])
    .remove(0)
}

#[test]
fn a_name_that_may_be_a_typo_of_a_tool_in_a_log_must_be_listed() {
    for slip in ["issue_refnud", "issueRefund", "issue_refunds"] {
        let check = format!("expect: [no_tool_called: {slip}]");
        let result = graded(&format!("success_rate: 0.5, {check}"));
        assert_eq!(result.status, Status::Errored);
        assert!(messages(&result).contains("but `issue_refund` was"));
        assert_eq!(
            graded(&format!("tools: {{{slip}: {{}}}}, {check}")).status,
            Status::Passed
        );
    }
    assert!(dryturn_text::may_be_typo_of("refund", "functions.refund"));
    assert_eq!(
        graded("expect: [no_tool_called: drop_table]").status,
        Status::Passed
    );
}

#[cfg(unix)]
#[test]
fn a_kept_run_that_is_graded_again_is_observed_afresh() {
    let checks = "expect: [command: [test, -e, flag]]";
    let run = format!("scenarios: [{{name: s, input: Go., script: [text: A.], {checks}}}]");
    let (folder, plan) = load(&[("a.eval.yaml", run.as_bytes()), ("flag", b"")]);
    let kept = run_plan(plan.unwrap(), folder.path())
        .remove(0)
        .runs
        .remove(0)
        .kept
        .unwrap();
    let record = std::fs::read(kept.join("run.json")).unwrap();

    let again = format!("scenarios: [{{name: s, transcript: run.json, {checks}}}]");
    let mut files = vec![("a.eval.yaml", again.as_bytes()), ("run.json", &record)];
    assert_eq!(run_files(&files)[0].status, Status::Failed);
    files.push(("flag", b""));
    assert_eq!(run_files(&files)[0].status, Status::Passed);
}

#[test]
fn a_session_of_your_own_must_take_up_the_scenarios_settings() {
    // This one asks the scenario's model, with an agent of its own.
    let ignoring = Suite::default().session(async |mut stage: Stage| {
        stage.agent = Agent::new();
        stage.open()
    });
    let taking = Suite::default().session(async |stage: Stage| stage.open());
    let greeting = || {
        scenario("s")
            .input("Hi.")
            .text("Hello.")
            .expect(contains("Hello"))
    };
    let scenarios: [Scenario; 3] = [
        greeting().stub("pay", Stub::returns(json!("paid"))),
        greeting().max_steps(3),
        greeting().instructions("Be brief."),
    ];
    for scenario in scenarios {
        let ignored = run_suite(ignoring.clone(), scenario.clone());
        assert_eq!(ignored.status, Status::Errored);
        assert!(messages(&ignored).contains("did not take up"));
        assert_eq!(run_suite(taking.clone(), scenario).status, Status::Passed);
    }
    assert_eq!(run_suite(ignoring, greeting()).status, Status::Passed);
}

#[test]
fn a_function_that_gives_only_its_answer_shows_no_call() {
    let graded = |shot: fn() -> dryturn_hitl::Shot| {
        let suite = Suite::default()
            .model(Arc::new(ScriptedModel::new([])))
            .session(move |_| async move {
                Ok(OneShot::new(
                    move |_| async move { Ok::<_, String>(shot()) },
                ))
            });
        run_suite(
            suite,
            scenario("s")
                .input("Hi.")
                .live()
                .expect(no_tool_called("pay")),
        )
        .status
    };
    assert_eq!(graded(|| "Hello.".to_owned().into()), Status::Errored);
    assert_eq!(
        graded(|| ("Hello.".to_owned(), Trajectory::default()).into()),
        Status::Passed
    );
}

#[test]
fn a_check_or_a_schema_that_could_not_miss_is_refused() {
    let tool =
        "tools: {pay: {returns: paid, parameters: {properties: {by: {enum: [cash, card]}}}}}";
    let never_paid =
        |arguments| format!("expect: [no_tool_called: {{name: pay, arguments: {arguments}}}]");
    let answer = |schema| format!("final_answer: {schema}, expect: [turn_completed]");
    let cases = [
        (
            never_paid("{by: Cash}"),
            never_paid("{by: cash}"),
            "is one of",
        ),
        (
            never_paid("{by: $Any}"),
            never_paid("{by: $any}"),
            "in lower case",
        ),
        (
            "expect: [not: {answer_data: {key: n, value: {$gt: 9, $lt: 5}}}]".to_owned(),
            "expect: [not: {answer_data: {key: n, value: {$gt: 5, $lt: 9}}}]".to_owned(),
            "no number is within",
        ),
        (
            "expect: [regex: 'zz|']".to_owned(),
            "expect: [regex: 'zz|n']".to_owned(),
            "matches every text",
        ),
        (
            "expect: [not: {turn_failed: max_step}]".to_owned(),
            "expect: [not: {turn_failed: max_steps}]".to_owned(),
            "did you mean `max_steps`",
        ),
        (
            answer("{requried: [n]}"),
            answer("{required: [n]}"),
            "did you mean `required`",
        ),
        (
            answer("{n: {type: integer}}"),
            answer("{properties: {n: {type: integer}}}"),
            "under `properties`",
        ),
        (
            answer("{properties: {n: {maximun: 9}}}"),
            answer("{properties: {n: {maximum: 9, x-unit: kg}}}"),
            "did you mean `maximum`",
        ),
    ];
    for (wrong, right, saying) in cases {
        let refused = refusal(file(&format!("{tool}, script: [data: {{n: 1}}], {wrong}")));
        assert!(refused.contains(saying), "{refused}");
        passes(&format!("{tool}, script: [data: {{n: 1}}], {right}"));
    }
}

#[test]
fn a_path_written_as_a_key_and_a_column_that_does_not_exist_pass_nothing() {
    let script = paying("{items: [{sku: A}]}");
    let never = |pattern| {
        format!("{PAY}, {script}, expect: [no_tool_called: {{name: pay, arguments: {pattern}}}]")
    };
    errs(&never("{items.0.sku: A}"), "spelling and nesting");
    passes(&never("{items: [{sku: B}]}"));

    let counting = |column| {
        let query = format!("SELECT count(*) FROM refunds WHERE \"{column}\" = 1");
        format!("script: [text: A.], expect: [sql: {{query: '{query}', equals: 0}}]")
    };
    errs(&counting("pense"), "no such column");
    passes(&counting("pence"));
}

#[cfg(unix)]
#[test]
fn only_exit_1_passes_a_negated_command() {
    let exiting =
        |code| format!("script: [text: A.], expect: [not: {{command: [sh, -c, exit {code}]}}]");
    errs(&exiting(2), "only exit 1");
    passes(&exiting(1));
}

#[test]
fn a_command_does_not_take_the_verdict_of_one_in_another_folder() {
    let planned = |folders: [&str; 2]| {
        let [first, second] = folders.map(|dir| command(Command::new(["./check"]).in_dir(dir)));
        let checked = scenario("s").input("Hi.").text("A.");
        Plan::of(&Suite::default(), [checked.expect(first).expect(second)])
    };
    assert!(planned(["a", "a"]).is_ok());
    let refusal = planned(["a", "b"]).err().unwrap().to_string();
    assert!(refusal.contains("in another folder"), "{refusal}");
}

#[test]
fn a_golden_that_every_path_matches_is_an_error() {
    let with = |mode| {
        let golden = json!({"version": 1, "rules": {"mode": mode}, "calls": []}).to_string();
        let scenario = file("script: [text: A.], expect: [golden: g.json]");
        run_files(&[
            ("a.eval.yaml", scenario.as_bytes()),
            ("g.json", golden.as_bytes()),
        ])[0]
            .status
    };
    assert_eq!(
        [with("superset"), with("strict")],
        [Status::Errored, Status::Passed]
    );
}
