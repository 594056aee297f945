//! Holding what the ledger says against what happened outside it.

use std::collections::{HashMap, HashSet};

use anyhow::ensure;
use dryturn::ledger::{Ending, Rows, Work};
use dryturn::prelude::*;
use dryturn::trajectory::{CallStatus, Record};

use super::Site;
use super::workload::{OVERSPENT, Workload};

const AT_MOST_ONCE: [&str; 2] = ["notify", "email"];

/// What the model and the user saw, without times, names or counts of attempts.
fn transcript(record: &Record) -> Value {
    let calls = record.trajectory.calls.iter();
    let calls: Value = calls
        .map(|call| {
            json!([
                call.agent,
                call.name,
                call.arguments,
                call.status,
                call.result
            ])
        })
        .collect();
    json!([record.turns, calls, record.trajectory.usage])
}

/// The transcript of a conversation in which nothing goes wrong.
async fn clean() -> anyhow::Result<Value> {
    let mut site = Site::new(None).await?;
    site.feed(1).await?;
    Workload::new(site.dir.path())
        .finish(&site.ledger, "0")
        .await?;
    let record = site.ledger.conversation("0").record().await?;
    Ok(transcript(&record))
}

/// How many refunds each conversation was paid.
async fn refunds_paid(site: &Site) -> anyhow::Result<HashMap<String, u64>> {
    let query = Work::query("SELECT id, count(*) FROM refunds GROUP BY id");
    let table = site.ledger.work(query).await?.map_err(anyhow::Error::msg)?;
    let rows: Vec<(String, u64)> = serde_json::from_value(table["rows"].clone())?;
    Ok(rows.into_iter().collect())
}

/// How many executions of the at-most-once tools did not return.
fn interruptions(rows: &Rows) -> usize {
    rows.invocations
        .iter()
        .filter(|invocation| AT_MOST_ONCE.contains(&invocation.call.name.as_str()))
        .flat_map(|invocation| &invocation.executions)
        .filter(|execution| execution.ending != Some(Ending::Returned))
        .count()
}

/// Checks every conversation, and sums up. Where the database was made to fail, a refund may have
/// failed with it, and must then have paid nothing.
pub(super) async fn audit(site: &Site, refunds_may_fail: bool) -> anyhow::Result<String> {
    let clean = clean().await?;
    let paid = refunds_paid(site).await?;
    let mut doubts = 0;
    let mut reruns = 0;
    for id in (0..site.conversations).map(|number| number.to_string()) {
        let mut conversation = site.ledger.conversation(id.as_str());
        let rows = conversation.refresh().await?;
        let record = rows.record();
        let refund_failed = refunds_may_fail
            && record
                .trajectory
                .calls_by_name("refund")
                .any(|call| call.status == CallStatus::Failed);
        let refunds = paid.get(&id).copied().unwrap_or(0);
        let refunds_due = if refund_failed { 0 } else { 1 };
        ensure!(refunds == refunds_due, "{id} was not refunded exactly once");
        for tool in AT_MOST_ONCE {
            let times = site.keys_used(&id, tool).len();
            ensure!(times == 1, "{id} had {tool} act {times} times");
        }
        let kept_to_its_budget = site.keys_used(&id, OVERSPENT).is_empty();
        ensure!(kept_to_its_budget, "{id} asked the model past its budget");
        let reservations = site.keys_used(&id, "reserve");
        let keys: HashSet<_> = reservations.iter().collect();
        ensure!(keys.len() == 1, "{id} was not reserved under one key");
        ensure!(
            refund_failed || transcript(&record) == clean,
            "{id} differs from the clean run: {record:#?}"
        );

        let interrupted = interruptions(rows);
        let count = |kind| {
            record
                .decisions
                .iter()
                .filter(|decision| decision.choice.kind() == kind)
                .count()
        };
        ensure!(
            count("resolve") == interrupted
                && ["approve", "raise_budget", "resume"].map(count) == [1; 3],
            "{id} has the wrong decisions: {:?}",
            record.decisions
        );
        doubts += interrupted;
        reruns += reservations.len() - 1;
    }
    Ok(format!(
        "{} conversations, each with a sub-agent, a raised budget and a resumed turn, finished with \
         no effect repeated or lost; {doubts} calls were flagged \
         in doubt, and {reruns} idempotent calls acted again under their key",
        site.conversations
    ))
}
