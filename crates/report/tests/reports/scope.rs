//! What the command behind a report left out, and how it is repeated.

use dryturn_report::{
    Change, Commands, Compared, Invocation, Scope, Stored, SweepPoint, write_comparison,
};
use dryturn_results::{CrashInfo, FaultEnding, FaultInfo, Shard, Status};
use dryturn_trajectory::Timestamp;

use crate::samples::*;

fn filtered() -> Invocation {
    let mut invocation = Invocation::new("dryturn eval --tag good");
    invocation.started = Timestamp(0);
    invocation.found = 5;
    invocation.filtered_out = 3;
    invocation
}

#[test]
fn every_report_of_a_part_says_what_was_left_out_by_which_command_and_when() {
    let mut invocation = filtered();
    invocation.in_other_shards = 1;
    invocation.points = vec![SweepPoint::Crash(vec![2, 5])];
    let shard = Shard::try_from("1/2".to_owned()).unwrap();
    let part = Scope::new("plan", Some(shard)).made_by(invocation);
    let whole = Scope::new("plan", None).made_by(Invocation::new("dryturn eval"));
    for kind in ["html", "junit", "markdown", "github"] {
        let written = report_of(&part, kind, &[passed("s")]);
        for fact in [
            "1 scenario in shards other than 1/2",
            "3 of 5 scenarios, by tag or name",
            "every run of a sweep but that of --crash-point 2,5",
            "dryturn eval --tag good",
            "1970-01-01T00:00:00Z",
        ] {
            assert!(written.contains(fact), "{kind} lacks {fact}");
        }
        assert!(!written.contains("Every scenario passed") && !written.contains('✅'));
        let written = report_of(&whole, kind, &[passed("s")]);
        assert!(!written.contains("left out\"") && !written.contains("left out:"));
    }
}

#[test]
fn a_merged_report_still_says_what_its_parts_left_out() {
    let part = stored(&Scope::new("a", None).made_by(filtered()), &[passed("a")]);
    let whole = Scope::new("b", None).made_by(Invocation::new("dryturn eval b"));
    let merged = Stored::merge(vec![part, stored(&whole, &[passed("b")])]).unwrap();
    let written = report_of(&merged.scope, "markdown", &[passed("a")]);
    assert!(written.contains("in merged report 1, 3 of 5"), "{written}");
    assert!(written.contains("command: dryturn eval b"), "{written}");
}

#[test]
fn a_repeat_has_the_flags_of_the_command_and_names_the_ledger_by_its_variable() {
    let arguments = ["eval", "--", "a b"].map(str::to_owned);
    let mut invocation = Commands::default().invocation(&arguments, true);
    invocation.flags = vec!["--replay".to_owned(), "$(old)".to_owned()];
    let written = report_of(
        &Scope::default().made_by(invocation),
        "markdown",
        &[failed("s")],
    );
    for command in [
        r#"dryturn eval --ledger "$DRYTURN_LEDGER" -- 'a b'"#,
        r#"--name s --replay '$(old)' --ledger "$DRYTURN_LEDGER""#,
    ] {
        assert!(written.contains(command), "{written}");
    }
}

#[test]
fn the_repeat_of_a_fault_sweep_that_was_cut_short_sweeps_again() {
    let mut stopped = passed_run();
    stopped.status = Status::Undecided;
    stopped.sweep = Some(CrashInfo::new(vec![1], None));
    let fault = FaultInfo::new("429", "request 1", FaultEnding::WentOn);
    stopped.fault = Some(Box::new(fault));
    let cut_short = scenario("s", Status::Undecided, vec![passed_run(), stopped]);
    let written = report_of(&Scope::default(), "markdown", &[cut_short]);
    assert!(written.contains("--name s --fault-sweep"), "{written}");
}

#[test]
fn one_point_cannot_show_that_a_sweep_got_no_worse() {
    let mut crashed = passed_run();
    crashed.sweep = Some(CrashInfo::new(vec![1], None));
    let swept = [scenario("s", Status::Passed, vec![passed_run(), crashed])];
    let mut invocation = Invocation::new("dryturn eval --crash-point 1");
    invocation.points = vec![SweepPoint::Crash(vec![1])];
    let whole = stored(&Scope::default(), &swept);
    let point = stored(&Scope::default().made_by(invocation), &swept);
    let change = |base, new| write_comparison(&mut Vec::new(), base, new, Compared::All).unwrap();
    assert_eq!(change(&whole, &point), Some(Change::Incomplete));
    assert_eq!(change(&point, &whole), Some(Change::NotDistinguishable));
}
