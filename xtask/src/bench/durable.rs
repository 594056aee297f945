//! The refund on a real file, safe against power loss, and its crash sweep.

use std::sync::Arc;
use std::time::Instant;

use anyhow::ensure;
use dryturn::ledger::Work;
use dryturn::model::ScriptedModel;
use dryturn::prelude::*;

use super::figure::{Figure, median};
use super::rig::Rig;

const REFUNDS: usize = 1024;
/// How many commits a refund makes.
const COMMITS: usize = 7;

async fn refund(agent: &Agent, ledger: &Ledger, id: String) -> anyhow::Result<()> {
    let script = [
        Reply::call("lookup_order", json!({"number": "R-1002"})),
        Reply::call(
            "issue_refund",
            json!({"number": "R-1002", "amount_pence": 6400}),
        ),
        Reply::text("Refunded £64."),
    ];
    let paid = Work::statements(
        "SELECT count(*) AS n FROM refunds WHERE id = :id",
        json!({"id": id}),
    );
    let session = agent.open(
        ledger.conversation(id),
        Arc::new(ScriptedModel::new(script)),
    )?;
    let mut driver = Driver::new(session);
    let pause = driver
        .send("The walnut monitor stand (order R-1002) arrived cracked.")
        .await?;
    let call = pause.assert_review("issue_refund").call;
    let outcome = driver.decide(&pause, call, Choice::Approve).await?;
    outcome.refute_interrupt();
    tool_called("issue_refund")
        .times(1)
        .assert(&driver.record().await?);
    ensure!(
        ledger.work(paid).await? == Ok(json!([{"n": 1}])),
        "the refund was not paid once"
    );
    Ok(())
}

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    rig.write("sweep.eval.yaml", super::gate::refunds(1))?;
    let one = Figure::of_peer(rig.peer("langgraph", "durable.py", &["bench"])?)
        .map(|figure| ("LangGraph, one clean run", figure));
    rig.dryturn(&["eval", "sweep.eval.yaml", "--crash-sweep"], 0)?
        .print("The refund's whole crash sweep", one);

    let peer = rig.peer(
        "langgraph",
        "durable.py",
        &["bench", "--scenarios", &REFUNDS.to_string()],
    )?;
    let peer = peer.and_then(|printed| {
        let figure = Figure::of_seconds(printed["loop_s"].as_f64()?);
        Some(("LangGraph, one at a time, without start-up", figure))
    });
    let floor = rig.peer("langgraph", "durable.py", &["floor"])?;
    let floor = floor.and_then(|printed| {
        let commits_a_second = printed["WAL_FULL"]["commits_per_s"].as_f64()?;
        let figure = Figure::of_seconds((COMMITS * REFUNDS) as f64 / commits_a_second);
        Some((
            "The disk's limit, as 7 bare one-row commits a refund",
            figure,
        ))
    });
    let lookup = Tool::new("lookup_order", async |_: Value, _| {
        Ok(json!({"total_pence": 6400}))
    })
    .effect(Effect::Idempotent);
    let pay = Body::work(|_, context| {
        Work::statements(
            "INSERT INTO refunds VALUES (:id, 6400)",
            json!({"id": context.conversation}),
        )
    });
    let agent = Agent::new().tool(lookup).tool(
        Tool::untyped("issue_refund", pay)
            .effect(Effect::Transactional)
            .approval(Approval::Always),
    );
    for at_once in [1, 64] {
        let ours = Figure::of_seconds(median(|| refunds(rig, &agent, at_once))?);
        ours.print(
            &format!("{REFUNDS} refunds on one synced file, {at_once} at once"),
            peer,
        );
        if at_once == 1 && floor.is_some() {
            ours.print("The same", floor);
        }
    }
    Ok(())
}

/// The seconds that all the refunds take on a new file.
fn refunds(rig: &Rig, agent: &Agent, at_once: usize) -> anyhow::Result<f64> {
    let folder = tempfile::tempdir_in(&rig.scratch)?;
    tokio::runtime::Runtime::new()?.block_on(async {
        let ledger = Ledger::open(folder.path().join("ledger.db")).await?;
        let tables =
            "CREATE TABLE refunds (id TEXT, pence INTEGER); CREATE INDEX by_id ON refunds (id)";
        ledger
            .work(Work::script(tables))
            .await?
            .map_err(anyhow::Error::msg)?;
        let began = Instant::now();
        let mut lanes = tokio::task::JoinSet::new();
        for lane in 0..at_once {
            let agent = agent.clone();
            let ledger = ledger.clone();
            lanes.spawn(async move {
                for number in (lane..REFUNDS).step_by(at_once) {
                    refund(&agent, &ledger, format!("s{number}")).await?;
                }
                anyhow::Ok(())
            });
        }
        for finished in lanes.join_all().await {
            finished?;
        }
        Ok(began.elapsed().as_secs_f64())
    })
}
