//! Parked conversations: what they hold, and whether their number slows anything.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, ensure};
use dryturn::ledger::Work;
use dryturn::model::ScriptedModel;
use dryturn::prelude::*;

use super::figure::{Figure, timed};
use super::rig::Rig;

const RESUMED: usize = 50;

fn resident_mib() -> anyhow::Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kib = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    Ok(kib.context("no VmRSS")?.parse::<f64>()? / 1024.0)
}

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let agent = Agent::new().tool(
        Tool::untyped("refund", Body::work(|_, _| Work::done(Ok(json!("paid")))))
            .approval(Approval::Always),
    );
    let model = Arc::new(ScriptedModel::new([
        Reply::call("refund", json!({"pence": 4200})),
        Reply::text("Refunded."),
    ]));
    for count in [100, 10_000] {
        let ledger = runtime.block_on(Ledger::open(
            rig.scratch.path().join(format!("inbox-{count}.db")),
        ))?;
        let driver = |n: usize| {
            anyhow::Ok(Driver::new(
                agent.open(ledger.conversation(format!("c{n}")), model.clone())?,
            ))
        };
        let before = resident_mib()?;
        for n in 0..count {
            ensure!(runtime.block_on(driver(n)?.send("Refund me."))?.is_pause());
        }
        let added = resident_mib()? - before;
        let tasks = runtime.metrics().num_alive_tasks();
        println!("| {count} parked conversations | {tasks} tasks, {added:.1} MiB added | | |");
        timed(|| {
            let page = runtime.block_on(ledger.waiting(None, 20))?;
            Ok(page.conversations.len() == 20)
        })?
        .print(&format!("List 20 of {count} parked"), None);

        let started = Instant::now();
        for n in (0..count).step_by(count / RESUMED) {
            let outcome = runtime.block_on(driver(n)?.respond(approve("refund")))?;
            ensure!(!outcome.is_pause());
        }
        Figure::of_seconds(started.elapsed().as_secs_f64() / RESUMED as f64)
            .print(&format!("Approve and finish one of {count} parked"), None);
    }
    Ok(())
}
