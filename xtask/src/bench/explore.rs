//! Exploration of a small shop, beside Hypothesis's stateful testing of the same shop.

use anyhow::Context;
use serde_json::Value;

use super::figure::Figure;
use super::rig::Rig;

const SHOP: &str = include_str!("explore/shop.yaml");
const ON_HYPOTHESIS: &str = include_str!("explore/on_hypothesis.py");
const FILE: &str = "shop.eval.yaml";
/// The conversations of the clean search, in both files.
const RUNS: usize = 200;
const SEEDS: usize = 5;

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    rig.write(FILE, SHOP)?;
    rig.write("on_hypothesis.py", ON_HYPOTHESIS)?;
    let script = rig.scratch.path().join("on_hypothesis.py");
    let peer = rig.peer("hypothesis", &script.to_string_lossy(), &[])?;
    let peer = peer.unwrap_or_default();

    let theirs = peer["find_s"].as_f64().map(Figure::of_seconds);
    find_and_shrink(rig)?.print(
        "Finding and shrinking an over-refund, median of five seeds",
        theirs.map(|theirs| ("Hypothesis, without start-up", theirs)),
    );

    let clean = ["eval", FILE, "--name", "mended"];
    let search = rig.dryturn(&clean, 0)?;
    let ours = calls_made(rig, &clean)? / search.seconds;
    let beside = match peer["calls_per_s"].as_f64() {
        Some(theirs) => format!(
            "Hypothesis, on bare SQLite: {theirs:.0} | {:.1}x",
            ours / theirs
        ),
        None => "|".to_owned(),
    };
    println!("| Calls a second in a search that finds nothing | {ours:.0} | {beside} |");

    let more_runs = format!("runs: {}", RUNS * 10);
    rig.write(FILE, SHOP.replace(&format!("runs: {RUNS}"), &more_runs))?;
    let longer = rig.dryturn(&clean, 0)?;
    println!("| That search, of {RUNS} runs and of ten times as many | {search}; {longer} | | |");

    rig.dryturn_once(&["init", "desk"])?;
    rig.dryturn(&["eval", "desk"], 0)?
        .print("The whole gate of `init`, with its exploration", None);
    Ok(())
}

fn find_and_shrink(rig: &Rig) -> anyhow::Result<Figure> {
    let mut figures = Vec::new();
    for seed in 1..=SEEDS {
        let seed = seed.to_string();
        figures.push(rig.dryturn(&["eval", FILE, "--name", "holed", "--seed", &seed], 1)?);
    }
    figures.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
    Ok(figures[SEEDS / 2])
}

/// How many calls the exploration that these `arguments` run says that it made.
fn calls_made(rig: &Rig, arguments: &[&str]) -> anyhow::Result<f64> {
    rig.dryturn_once(&[arguments, &["--report", "json=report.json"]].concat())?;
    let report = std::fs::read(rig.scratch.path().join("report.json"))?;
    let report: Value = serde_json::from_slice(&report)?;
    let calls = report["scenarios"][0]["exploration"]["calls"].as_f64();
    calls.context("the report has no count of calls")
}
