//! Many cheap runs, and runs that wait on a slow model.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::ensure;
use dryturn::eval::{Options, Plan};
use dryturn::model::{Model, ModelError, Request};
use dryturn::prelude::*;
use dryturn::runner::{Attempt, repeat};

use super::rig::{Figure, Rig, timed};

struct Slow;

#[dryturn::hitl::async_trait]
impl Model for Slow {
    async fn reply(&self, _: Request<'_>) -> Result<Reply, ModelError> {
        tokio::time::sleep(Duration::from_millis(100)).await;
        Ok(Reply::text("hello"))
    }
}

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    let peer = Figure::of_peer(rig.peer(
        "pydantic-evals",
        "runner.py",
        &["--peer", "pydantic-evals", "--cases", "10000"],
    )?)
    .map(|figure| ("pydantic-evals", figure));
    rig.write("rows.eval.yaml", "scenarios: [{name: echo, dataset: rows.csv, script: [text: '{{input}}'], expect: [contains: hello]}]")?;
    for (rows, peer) in [(10_000, peer), (100_000, None)] {
        rig.write(
            "rows.csv",
            (0..rows).fold("input\n".to_owned(), |file, row| file + &format!("hello {row}\n")),
        )?;
        rig.dryturn(&["eval", "rows.eval.yaml"], 0)?
            .print(&format!("{rows} dataset rows, each on a ledger"), peer);
        rig.dryturn(&["eval", "rows.eval.yaml", "--report", "json=rows.json"], 0)?
            .print("The same with a JSON report", peer);
        rig.dryturn(&["compare", "rows.json", "rows.json"], 0)?
            .print("`dryturn compare` on two such reports", None);
    }

    let runtime = tokio::runtime::Runtime::new()?;
    let echo = async |attempt: Attempt| Ok::<_, String>(format!("hello {}", attempt.number));
    let all_pass = || {
        Ok(runtime
            .block_on(repeat(echo).iterations(10_000).pass(|text| text.contains("hello")))
            .rate
            .passed
            == 10_000)
    };
    timed(all_pass)?.print(
        "10000 runs through `dryturn-runner` (the peer's figure includes its start-up)",
        peer,
    );

    let plan = Plan::of(
        &Suite::default().model(Arc::new(Slow)),
        [scenario("slow").live().input("Hi.").iterations(2000).expect(contains("hello"))],
    )?;
    let began = Instant::now();
    ensure!(
        runtime
            .block_on(plan.run(
                Options { concurrency: 200.try_into()?, ..Options::default() },
                std::future::pending(),
                drop
            ))
            .passed
            == 1
    );
    Figure { seconds: began.elapsed().as_secs_f64(), mib: None }
        .print("2000 runs of a 100 ms model, 200 at once (ideal: 1 s)", None);
    Ok(())
}
