//! Many cheap runs, and runs that wait on a slow model.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::ensure;
use dryturn::eval::{Options, Plan};
use dryturn::model::{Model, ModelError, Request};
use dryturn::prelude::*;
use dryturn::runner::{Attempt, repeat};

use super::figure::{Figure, print_growth, timed};
use super::rig::Rig;

struct Slow;

#[dryturn::hitl::async_trait]
impl Model for Slow {
    async fn reply(&self, _: Request<'_>) -> Result<Reply, ModelError> {
        tokio::time::sleep(Duration::from_millis(100)).await;
        Ok(Reply::text("hello"))
    }
}

const ECHO: &str = "scenarios: [{name: echo, dataset: rows.csv, script: [text: '{{input}}'], expect: [contains: hello]}]";
const CALL: &str = r"
tools: {look: {returns: {pence: 4200}}}
scenarios:
  - name: call
    dataset: rows.csv
    script: [call: {name: look, arguments: {id: '{{id}}'}}, text: 'Order {{id}} cost £42.']
    expect: [tool_called: {name: look, arguments: {id: '{{id}}'}}, final_matches: 'A-\d+', no_hallucinated_price]
";

/// Writes a dataset of `count` rows, and `echo.eval.yaml` and `call.eval.yaml`, which use it.
pub(super) fn write_rows(rig: &Rig, count: usize) -> std::io::Result<()> {
    let rows = (0..count).map(|row| format!("hello {row},A-{row}\n"));
    rig.write(
        "rows.csv",
        "input,id\n".to_owned() + &rows.collect::<String>(),
    )?;
    rig.write("echo.eval.yaml", ECHO)?;
    rig.write("call.eval.yaml", CALL)
}

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    let peer = Figure::of_peer(rig.peer(
        "pydantic-evals",
        "runner.py",
        &["--peer", "pydantic-evals", "--cases", "10000"],
    )?)
    .map(|figure| ("pydantic-evals", figure));
    let mut echoes = Vec::new();
    let mut calls = Vec::new();
    let mut repeats = Vec::new();
    for count in [10_000, 100_000] {
        write_rows(rig, count)?;
        echoes.push(rig.dryturn(&["eval", "echo.eval.yaml"], 0)?);
        calls.push(rig.dryturn(&["eval", "call.eval.yaml"], 0)?);
        rig.write("rows.csv", "input,id\nhello,A-1")?;
        repeats.push(rig.dryturn(
            &["eval", "call.eval.yaml", "--iterations", &count.to_string()],
            0,
        )?);
    }
    echoes[0].print("10,000 dataset rows, each on a ledger", peer);
    print_growth("10,000 and 100,000 such rows", &echoes);
    print_growth(
        "The same with a call, a regular expression and the price check",
        &calls,
    );
    print_growth("One such scenario, 10,000 and 100,000 times", &repeats);

    let runtime = tokio::runtime::Runtime::new()?;
    let echo = async |attempt: Attempt| Ok::<_, String>(format!("hello {}", attempt.number));
    let all_pass = || {
        let runs = repeat(echo)
            .iterations(10_000)
            .pass(|text| text.contains("hello"));
        Ok(runtime.block_on(runs).rate.passed == 10_000)
    };
    timed(all_pass)?.print(
        "10000 runs through `dryturn-runner` (the peer's figure includes its start-up)",
        peer,
    );

    let plan = Plan::of(
        &Suite::default().model(Arc::new(Slow)),
        [scenario("slow")
            .live()
            .input("Hi.")
            .iterations(2000)
            .expect(contains("hello"))],
    )?;
    let mut options = Options::default();
    options.concurrency = 200.try_into()?;
    let began = Instant::now();
    let summary = runtime.block_on(plan.run(options, std::future::pending(), drop));
    ensure!(summary.passed == 1);
    Figure::of_seconds(began.elapsed().as_secs_f64()).print(
        "2000 runs of a 100 ms model, 200 at once (ideal: 1 s)",
        None,
    );
    Ok(())
}
