//! Workloads that are wrong on purpose, to show that the audit can fail.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, ensure};
use dryturn::prelude::*;

use super::Site;
use super::audit::audit;
use super::workload::Workload;

#[derive(Clone, Copy, Debug)]
enum Mistake {
    /// A sub-agent's tool runs again after its result was lost.
    RepeatInASubAgent,
    /// The model is asked though the budget is used up.
    NoBudget,
    /// A new message is sent where the turn should be resumed.
    NewMessageAfterTheOutage,
}

pub(super) async fn run() -> anyhow::Result<()> {
    for (mistake, finding) in [
        (Mistake::RepeatInASubAgent, "had notify act 2 times"),
        (Mistake::NoBudget, "asked the model past its budget"),
        (Mistake::NewMessageAfterTheOutage, "had email act 0 times"),
    ] {
        let site = site_with(mistake).await?;
        let found = audit(&site, false).await.err();
        let found = found.with_context(|| format!("the audit missed {mistake:?}"))?;
        ensure!(
            found.to_string().contains(finding),
            "the audit took {mistake:?} for something else: {found}"
        );
        println!("a planted mistake is found: conversation {found}");
    }
    Ok(())
}

/// A site whose one conversation has been held with `mistake`.
async fn site_with(mistake: Mistake) -> anyhow::Result<Site> {
    let mut site = Site::new(None).await?;
    site.feed(1).await?;
    let mut workload = Workload::new(site.dir.path());
    match mistake {
        Mistake::RepeatInASubAgent => workload.agent = notifying_twice(workload.agent),
        Mistake::NoBudget => workload.agent = workload.agent.budget(TurnBudget::default()),
        Mistake::NewMessageAfterTheOutage => {
            let mut session = workload.open(&site.ledger, "0")?;
            while session.outcome().await?.is_pause() {
                workload.move_on(&mut site.ledger.conversation("0")).await?;
            }
            session.send("Are you there?").await?;
            session.outcome().await?;
        }
    }
    workload.finish(&site.ledger, "0").await?;
    site.read_effects()?;
    Ok(site)
}

fn notifying_twice(agent: Agent) -> Agent {
    let has_lost_one = AtomicBool::new(false);
    agent
        .change_tools(|tool| {
            if tool.spec().name == "notify" {
                *tool = tool.clone().effect(Effect::Idempotent);
            }
        })
        .inject_faults(move |starting| {
            if starting.tool == "notify" && !has_lost_one.swap(true, Ordering::SeqCst) {
                ToolFault::LoseResult
            } else {
                ToolFault::Ok
            }
        })
}
