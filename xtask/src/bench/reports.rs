//! Writing each report, merging shards and comparing.

use std::io::sink;

use dryturn::eval::{ScenarioResult, Summary};
use dryturn::report::{Github, Html, Json, Junit, Markdown, Reporter, Scope, Stored, Terminal};

use super::figure::{Figure, print_growth, timed};
use super::rig::Rig;
use super::runs::write_rows;

type Open = fn() -> Box<dyn Reporter>;

const KINDS: [(&str, Open); 6] = [
    ("terminal", || {
        Box::new(Terminal::new(sink(), Default::default()))
    }),
    ("json", || Box::new(Json::new(sink(), Scope::default()))),
    ("junit", || Box::new(Junit::new(sink(), Default::default()))),
    ("html", || Box::new(Html::new(sink(), Default::default()))),
    ("markdown", || {
        Box::new(Markdown::new(sink(), Default::default()))
    }),
    ("github", || {
        Box::new(Github::new(sink(), Default::default()))
    }),
];

fn render(mut report: Box<dyn Reporter>, results: &[ScenarioResult]) -> anyhow::Result<bool> {
    for result in results {
        report.scenario(result)?;
    }
    report.finish(&Summary::default())?;
    Ok(!results.is_empty())
}

/// Each row's name, with its figure for a run of `count` scenarios.
fn figures(rig: &Rig, count: usize) -> anyhow::Result<Vec<(String, Figure)>> {
    write_rows(rig, count)?;
    for shard in ["1", "2", "3"] {
        let part = format!("{shard}/3");
        let report = format!("json={shard}.json");
        rig.dryturn_once(&[
            "eval",
            "call.eval.yaml",
            "--shard",
            &part,
            "--report",
            &report,
        ])?;
    }
    let merge = [
        "report",
        "1.json",
        "2.json",
        "3.json",
        "--report",
        "json=all.json",
    ];
    let mut rows = vec![
        (
            "Merging three shards of 10, 10,000 and 100,000 scenarios in all".to_owned(),
            rig.dryturn(&merge, 0)?,
        ),
        (
            "`dryturn compare` on two such runs".to_owned(),
            rig.dryturn(&["compare", "all.json", "all.json"], 0)?,
        ),
    ];
    let stored = Stored::read(&rig.scratch.path().join("all.json"));
    let results: Vec<_> = stored
        .and_then(|stored| stored.results().collect())
        .map_err(anyhow::Error::msg)?;
    for (kind, reporter) in KINDS {
        let request = format!("{kind}=out");
        let arguments = ["report", "all.json", "--report", &request];
        let arguments = if kind == "terminal" {
            &arguments[..2]
        } else {
            &arguments
        };
        rows.push((
            format!("`dryturn report` of such a run, to {kind}"),
            rig.dryturn(arguments, 0)?,
        ));
        rows.push((
            "The same in the library, already read".to_owned(),
            timed(|| render(reporter(), &results))?,
        ));
    }
    Ok(rows)
}

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    let small = figures(rig, 10)?;
    let large = figures(rig, 10_000)?;
    let tenfold = figures(rig, 100_000)?;
    for (row, (work, figure)) in small.iter().enumerate() {
        print_growth(work, &[*figure, large[row].1, tenfold[row].1]);
    }
    Ok(())
}
