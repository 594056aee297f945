//! What only Rust can use: a function under test, sub-agents, and one effect by key.

use std::sync::Arc;

use anyhow::Context;
use dryturn::eval::{Options, Plan};
use dryturn::ledger::Work;
use dryturn::model::ScriptedModel;
use dryturn::prelude::*;
use tokio::runtime::Runtime;

use super::figure::{Figure, print_growth, timed};
use super::rig::Rig;

const SIZES: [usize; 2] = [100, 1_000];

pub(super) fn run(_: &Rig) -> anyhow::Result<()> {
    let runtime = Runtime::new()?;
    let at_each_size = |work: &dyn Fn(usize) -> anyhow::Result<bool>| {
        let figures = SIZES.map(|count| timed(|| work(count)));
        figures.into_iter().collect::<anyhow::Result<Vec<Figure>>>()
    };
    print_growth(
        "100 and 1,000 scenarios of an in-process function's approved refund",
        &at_each_size(&|count| runtime.block_on(function_scenarios(count)))?,
    );
    print_growth(
        "One conversation in which a sub-agent is given 100 and 1,000 tasks",
        &at_each_size(&|count| runtime.block_on(tasks_for_a_sub_agent(count)))?,
    );
    print_growth(
        "100 and 1,000 effects by key, each asked for twice, in memory",
        &at_each_size(&|count| runtime.block_on(effects_by_key(count)))?,
    );
    Ok(())
}

async fn refund_if_approved(run: AgentHandle) -> anyhow::Result<&'static str> {
    let refund = run.tool("refund");
    let arguments = json!({"order": run.input()});
    if !run.review("refund", &arguments).await.approves() {
        return Ok("Turned down.");
    }
    let pay = async |_: Value| Ok::<_, std::io::Error>("paid".to_owned());
    refund.call(arguments, pay).await?;
    Ok("Refunded.")
}

async fn function_scenarios(count: usize) -> anyhow::Result<bool> {
    let scenarios = (0..count).map(|order| {
        scenario(format!("refund {order}"))
            .in_process(InProcess::new(refund_if_approved))
            .input(format!("A-{order}"))
            .human(approve("refund"))
            .expect(tool_called("refund").times(1))
    });
    let plan = Plan::of(&Suite::default(), scenarios)?;
    let never_interrupted = std::future::pending();
    let summary = plan.run(Options::default(), never_interrupted, drop).await;
    Ok(summary.passed == count)
}

async fn tasks_for_a_sub_agent(count: usize) -> anyhow::Result<bool> {
    let refund = Tool::new("refund", async |_: Value, _| Ok("paid"));
    let desk = Agent::new().tool(Tool::agent("billing", Agent::new().tool(refund)));
    let script = (0..count).flat_map(|order| {
        [
            Reply::call("billing", json!({"task": format!("Refund A-{order}.")})),
            Reply::call("refund", json!({"order": order})),
            Reply::text("It is refunded."),
            Reply::text("Your refund is on its way."),
        ]
    });
    let model = ScriptedModel::new(script.collect::<Vec<_>>());
    let conversation = Ledger::in_memory()?.conversation("c");
    let mut driver = Driver::new(desk.open(conversation, Arc::new(model))?);
    for _ in 0..count {
        driver.send("Refund me.").await?;
    }
    let calls = driver.record().await?.trajectory.calls;
    Ok(calls.iter().filter(|call| call.is_by("billing")).count() == count)
}

async fn effects_by_key(count: usize) -> anyhow::Result<bool> {
    let ledger = Ledger::in_memory()?;
    let table = Work::script("CREATE TABLE refunds (id INTEGER)");
    ledger.work(table).await?.ok().context("no table")?;
    for order in (0..count).chain(0..count) {
        let refund = json!({"id": order});
        let insert = Work::statements("INSERT INTO refunds VALUES (:id)", refund.clone());
        let effect = ledger.once(format!("refund/{order}"));
        effect.transact(refund, insert).await?;
    }
    let paid = Work::statements("SELECT count(*) AS n FROM refunds", json!({}));
    Ok(ledger.work(paid).await? == Ok(json!([{"n": count}])))
}
