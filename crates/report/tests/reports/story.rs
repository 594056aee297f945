use dryturn_report::{Change, Commands, Compared, Scope, Terminal, write_comparison};
use dryturn_results::{
    Exploration, Explored, Failure, RunResult, ScenarioResult, Shrinking, Status,
};
use serde_json::{Value, json};

use crate::samples::*;

fn explored(status: Status, runs: Vec<RunResult>) -> ScenarioResult {
    let mut exploration = Exploration::new(7);
    exploration.runs = 40;
    exploration.calls = 212;
    exploration.outcomes = 9;
    let mut result = scenario("no model overpays", status, runs);
    result.exploration = Some(exploration);
    result
}

fn held() -> ScenarioResult {
    let mut result = explored(Status::Passed, Vec::new());
    let exploration = result.exploration.as_mut().unwrap();
    exploration.longest = 18;
    exploration.calls_allowed = 20;
    exploration.changes = Some(31);
    exploration.crashes = 38;
    exploration.tools = serde_json::from_value(json!({"wire": {"parked": 3}})).unwrap();
    result
}

fn broken_by(input: &str, error: &str) -> ScenarioResult {
    let record = record(json!({
        "turns": [{"input": input, "state": "completed", "answer": null}],
        "trajectory": {"calls": [
            {"name": "refund", "arguments": {"pence": 9000}, "status": "rejected", "step": 0},
            {"name": "save", "arguments": {"path": "/runs/a/x"}, "status": "failed", "step": 1, "result": error},
            {"name": "refund", "arguments": {"order": "A-1", "pence": 2500}, "status": "ran", "step": 2, "result": {"id": 1}},
            {"name": "refund", "arguments": {"order": "A-1", "pence": 2501}, "status": "ran", "step": 2, "result": {"id": 2}},
        ]},
        "decisions": [
            {"kind": "reject", "reason": null, "turn": 0, "call": 0, "by": "policy", "at": 0},
            {"kind": "approve", "turn": 0, "call": 3, "by": "policy", "at": 0},
        ],
    }));
    let miss = Failure::miss(&place(9), "at most 2500 to be paid", "it was 5001").always();
    let mut run = RunResult::new(Status::Failed, record, vec![miss]);
    run.explored = Some(Explored::new(Some("/runs/a".to_owned())));
    run.crash_point = Some("after refund acted".to_owned());
    run.kept = Some("my runs/a".into());
    let mut result = explored(Status::Failed, vec![run]);
    result.exploration.as_mut().unwrap().shrinking = Some(Shrinking::new(8, 31));
    result
}

fn broken() -> ScenarioResult {
    broken_by("My £9 mug leaks.", "/runs/a/x is locked")
}

fn undecided() -> ScenarioResult {
    let mut result = explored(Status::Undecided, Vec::new());
    let exploration = result.exploration.as_mut().unwrap();
    exploration.unreached = ["close_account", "wire", "void"].map(String::from).into();
    exploration.tools = serde_json::from_value(json!({"void": {"failed": 3}})).unwrap();
    exploration.idle = [("refund".to_owned(), vec!["refunds".to_owned()])].into();
    exploration.withheld = vec!["send_mail".to_owned()];
    result
}

fn on_the_terminal(results: &[ScenarioResult]) -> String {
    let mut written = Vec::new();
    let commands = Commands::new("cargo xtask");
    feed(&mut Terminal::new(&mut written, commands), results);
    without_colours(&written)
}

#[test]
fn a_failure_is_a_story_and_a_pass_says_how_much_was_tried() {
    insta::assert_snapshot!(on_the_terminal(&[broken(), undecided(), held()]));
}

#[test]
fn every_report_for_people_tells_it() {
    for kind in ["markdown", "junit", "github", "html"] {
        let failure = report(kind, &[broken()]);
        for part in [
            "My £9 mug leaks.",
            "call 4",
            "pence: 2501",
            "it was 5001",
            "from 8 calls to 4",
            "--seed 7",
            "dryturn promote",
        ] {
            assert!(failure.contains(part), "{kind} lacks {part}:\n{failure}");
        }
        let pass = report(kind, &[held()]);
        assert!(pass.contains("40 conversations with 212 calls"), "{pass}");
        assert!(report(kind, &[undecided()]).contains("close_account, wire"));
    }
}

#[test]
fn a_long_run_that_ends_in_an_error_is_told_by_its_last_calls() {
    let calls = vec![json!({"name": "ping", "arguments": {}, "status": "ran"}); 20];
    let record = record(json!({"trajectory": {"calls": calls}}));
    let timeout = Failure::error(&place(9), "it timed out");
    let run = RunResult::new(Status::Errored, record, vec![timeout]);
    let told = on_the_terminal(&[explored(Status::Errored, vec![run])]);
    assert!(told.contains("14 earlier calls"), "{told}");
    assert!(
        told.contains("call 20") && !told.contains("call 14"),
        "{told}"
    );
}

#[test]
fn an_exploration_is_never_a_success_rate() {
    let mut result = held();
    result.rate.passed = 40;
    assert!(!on_the_terminal(std::slice::from_ref(&result)).contains('%'));
    let json: Value = serde_json::from_str(&report("json", &[result])).unwrap();
    assert_eq!(json["pass_hat_k"], json!({}));
}

#[test]
fn what_users_and_tools_say_stays_text() {
    let results = [broken_by(AWKWARD_TEXT, AWKWARD_TEXT)];
    let kinds = ["markdown", "junit", "github"].map(|kind| report(kind, &results));
    for written in kinds.into_iter().chain([on_the_terminal(&results)]) {
        assert!(!written.contains(['\u{1b}', '\u{ffff}']), "{written}");
        let mut lines = written.lines().map(str::trim_start);
        assert!(
            !lines.any(|line| line.starts_with("::error::")),
            "{written}"
        );
    }
    assert!(!report("html", &results).contains("</script><!--"));
}

#[test]
fn a_run_that_cannot_be_promoted_is_not_offered() {
    let mut in_rust = broken();
    in_rust.place.file = "src/main.rs".into();
    let mut not_kept = broken();
    not_kept.runs[0].kept = None;
    assert!(!on_the_terminal(&[in_rust, not_kept]).contains("promote"));
}

#[test]
fn it_is_read_back_whole() {
    let read = stored(&Scope::default(), &[broken()]);
    assert_eq!(read.results().next().unwrap().unwrap(), broken());
}

#[test]
fn explorations_are_compared_by_their_verdicts() {
    let change = |base: ScenarioResult, new: ScenarioResult| {
        let base = stored(&Scope::default(), &[base]);
        let new = stored(&Scope::default(), &[new]);
        let change = write_comparison(&mut Vec::new(), &base, &new, Compared::All);
        change.unwrap().unwrap()
    };
    assert_eq!(change(held(), held()), Change::NotDistinguishable);
    assert_eq!(change(held(), broken()), Change::Worse);
    assert_eq!(change(broken(), held()), Change::Better);
    assert_eq!(change(held(), undecided()), Change::Incomplete);
    assert_eq!(change(held(), passed(&held().name)), Change::Incomplete);
    let mut reseeded = held();
    reseeded.exploration.as_mut().unwrap().seed = 8;
    assert_eq!(change(broken(), reseeded), Change::Incomplete);
}
