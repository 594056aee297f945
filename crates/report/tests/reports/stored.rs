use dryturn_report::{Scope, Stored};
use dryturn_results::{ScenarioResult, Shard};
use tempfile::NamedTempFile;

use crate::samples::*;

fn shard(plan: &str, part: &str, names: &[&str]) -> Stored {
    let shard = Shard::try_from(part.to_owned()).unwrap();
    let results: Vec<_> = names.iter().map(|name| passed(name)).collect();
    stored(&Scope::new(plan, Some(shard)), &results)
}

fn whole(name: &str) -> Stored {
    stored(&Scope::new("plan", None), &[passed(name)])
}

fn results(report: &Stored) -> Vec<ScenarioResult> {
    report.results().map(Result::unwrap).collect()
}

fn refusal(reports: Vec<Stored>) -> String {
    Stored::merge(reports).err().unwrap()
}

#[test]
fn what_was_written_is_read_back() {
    let scope = Scope::new("plan", None);
    let report = stored(&scope, &one_of_each());
    assert_eq!(report.scope, scope);
    assert_eq!(results(&report), one_of_each());
}

#[test]
fn shards_in_any_order_merge_to_the_whole_run() {
    let merged = Stored::merge(vec![
        shard("plan", "3/3", &["c"]),
        shard("plan", "1/3", &["a", "d"]),
        shard("plan", "2/3", &["b", "e"]),
    ])
    .unwrap();
    assert_eq!(results(&merged), ["a", "b", "c", "d", "e"].map(passed));
    assert_eq!(merged.scope, Scope::new("plan", None));
}

#[test]
fn a_shard_that_is_missing_or_repeated_is_named() {
    let first = || shard("plan", "1/3", &["a"]);
    assert_eq!(refusal(vec![first()]), "shards are missing: 2/3, 3/3");
    assert_eq!(refusal(vec![first(), first()]), "shard 1/3 is given twice");
}

#[test]
fn shards_of_different_runs_are_refused() {
    for other in [
        shard("another", "2/2", &["b"]),
        shard("plan", "2/3", &["b"]),
        whole("b"),
    ] {
        let why = refusal(vec![shard("plan", "1/2", &["a"]), other]);
        assert!(why.starts_with("these are not shards of one run"), "{why}");
    }
}

#[test]
fn whole_reports_join_unless_they_overlap_or_are_empty() {
    let joined = Stored::merge(vec![whole("b"), whole("a")]).unwrap();
    assert_eq!(results(&joined), ["b", "a"].map(passed));
    assert_eq!(joined.scope, Scope::default());
    let alone = Stored::merge(vec![whole("a")]).unwrap();
    assert_eq!(alone.scope, Scope::new("plan", None));

    let twice = refusal(vec![whole("a"), whole("a")]);
    assert_eq!(twice, r#"the scenario "a" is there twice"#);
    let empty = refusal(vec![stored(&Scope::default(), &[])]);
    assert_eq!(empty, "there is no scenario to report");
}

#[test]
fn a_file_that_is_no_report_is_named_with_the_cause() {
    let good = report("json", &[passed("a"), failed("b")]);
    for (text, cause) in [
        (good.replace(r#""version":1"#, r#""version":99"#), "99"),
        (
            good.replace(r#""name":"b""#, r#""name":7"#),
            "begins on line 3",
        ),
        (good[..good.len() / 2].to_owned(), "line"),
    ] {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let why = Stored::read(file.path()).err().unwrap();
        let start = format!("{} cannot be read as a report", file.path().display());
        assert!(why.strip_prefix(&start).unwrap().contains(cause), "{why}");
    }
}
