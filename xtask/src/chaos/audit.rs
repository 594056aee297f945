//! Holding what the ledger says against what happened outside it.

use std::collections::HashMap;

use anyhow::{Context, ensure};
use dryturn::ledger::{Ending, Work};
use dryturn::prelude::*;
use dryturn::trajectory::{CallStatus, Record};

use super::{Site, worker};

/// What the model and the user saw, without times, names or counts of attempts.
fn transcript(record: &Record) -> Value {
    json!([
        record.turns,
        record
            .trajectory
            .calls
            .iter()
            .map(|call| json!([call.name, call.arguments, call.status, call.result]))
            .collect::<Value>()
    ])
}

async fn clean() -> anyhow::Result<Value> {
    let site = Site::new(None).await?;
    let mut driver = Driver::new(worker::open(
        &worker::agent(site.dir.path()),
        &site.ledger,
        "clean",
    )?);
    driver.send("Refund me.").await?;
    Ok(transcript(
        &driver.run_to_completion(&Policy::approve_all()).await?,
    ))
}

/// Checks every conversation, and sums up. Where the database was made to fail, a refund may have
/// failed with it, and must then have paid nothing.
pub(super) async fn audit(site: &Site, refunds_may_fail: bool) -> anyhow::Result<String> {
    let (clean, mut doubts, mut reruns) = (clean().await?, 0, 0);
    let paid = site
        .ledger
        .work(Work::query("SELECT id, count(*) FROM refunds GROUP BY id"))
        .await?
        .map_err(anyhow::Error::msg)?;
    let paid: HashMap<_, _> = paid["rows"]
        .as_array()
        .context("no rows")?
        .iter()
        .map(|row| (row[0].as_str(), row[1].as_u64()))
        .collect();
    for id in (0..site.conversations).map(|number| number.to_string()) {
        let rows = site
            .ledger
            .conversation(id.as_str())
            .refresh()
            .await?
            .clone();
        let (record, acts) = (rows.record(), |tool: &str| {
            site.effects
                .get(&(id.clone(), tool.to_owned()))
                .cloned()
                .unwrap_or_default()
        });
        let refund_failed = refunds_may_fail
            && record
                .trajectory
                .calls_by_name("refund")
                .any(|call| call.status == CallStatus::Failed);
        ensure!(
            refund_failed || transcript(&record) == clean,
            "{id} differs from the clean run: {record:#?}"
        );
        ensure!(
            paid.get(&Some(&id)).copied().flatten().unwrap_or(0) == u64::from(!refund_failed),
            "{id} was not refunded exactly once"
        );
        ensure!(
            acts("email").len() == 1,
            "{id} got {} e-mails",
            acts("email").len()
        );
        ensure!(
            !acts("reserve").is_empty()
                && acts("reserve").iter().all(|key| *key == acts("reserve")[0]),
            "{id} was not reserved under one key"
        );

        let emails = rows
            .invocations
            .iter()
            .filter(|call| call.call.name == "email")
            .flat_map(|call| &call.executions);
        let interrupted = emails
            .filter(|execution| execution.ending != Some(Ending::Returned))
            .count();
        let count = |kind| {
            record
                .decisions
                .iter()
                .filter(|decision| decision.choice.kind() == kind)
                .count()
        };
        ensure!(
            (count("resolve"), count("approve")) == (interrupted, 1),
            "{id} has the wrong decisions: {:?}",
            record.decisions
        );
        (doubts, reruns) = (doubts + interrupted, reruns + acts("reserve").len() - 1);
    }
    Ok(format!(
        "{} conversations finished with no effect repeated or lost; {doubts} calls were flagged in doubt, and {reruns} idempotent calls acted again under their key",
        site.conversations
    ))
}
