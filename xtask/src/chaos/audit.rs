//! Holding what the ledger says against what happened outside it.

use std::collections::{HashMap, HashSet};

use anyhow::ensure;
use dryturn::ledger::{Ending, Rows, Work};
use dryturn::prelude::*;
use dryturn::trajectory::{CallStatus, Record};

use super::{Site, worker};

/// What the model and the user saw, without times, names or counts of attempts.
fn transcript(record: &Record) -> Value {
    let calls = record.trajectory.calls.iter();
    let calls: Value = calls
        .map(|call| json!([call.name, call.arguments, call.status, call.result]))
        .collect();
    json!([record.turns, calls])
}

/// The transcript of a conversation in which nothing goes wrong.
async fn clean() -> anyhow::Result<Value> {
    let site = Site::new(None).await?;
    let agent = worker::agent(site.dir.path());
    let mut driver = Driver::new(worker::open(&agent, &site.ledger, "clean")?);
    driver.send("Refund me.").await?;
    let record = driver.run_to_completion(&Policy::approve_all()).await?;
    Ok(transcript(&record))
}

/// How many refunds each conversation was paid.
async fn refunds_paid(site: &Site) -> anyhow::Result<HashMap<String, u64>> {
    let query = Work::query("SELECT id, count(*) FROM refunds GROUP BY id");
    let table = site.ledger.work(query).await?.map_err(anyhow::Error::msg)?;
    let rows: Vec<(String, u64)> = serde_json::from_value(table["rows"].clone())?;
    Ok(rows.into_iter().collect())
}

/// How many attempts to send the e-mail did not return.
fn interrupted_emails(rows: &Rows) -> usize {
    rows.invocations
        .iter()
        .filter(|invocation| invocation.call.name == "email")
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
        ensure!(
            refund_failed || transcript(&record) == clean,
            "{id} differs from the clean run: {record:#?}"
        );
        let refunds = paid.get(&id).copied().unwrap_or(0);
        let refunds_due = if refund_failed { 0 } else { 1 };
        ensure!(refunds == refunds_due, "{id} was not refunded exactly once");
        let emails = site.keys_used(&id, "email").len();
        ensure!(emails == 1, "{id} got {emails} e-mails");
        let reservations = site.keys_used(&id, "reserve");
        let keys: HashSet<_> = reservations.iter().collect();
        ensure!(keys.len() == 1, "{id} was not reserved under one key");

        let interrupted = interrupted_emails(rows);
        let count = |kind| {
            record
                .decisions
                .iter()
                .filter(|decision| decision.choice.kind() == kind)
                .count()
        };
        ensure!(
            count("resolve") == interrupted && count("approve") == 1,
            "{id} has the wrong decisions: {:?}",
            record.decisions
        );
        doubts += interrupted;
        reruns += reservations.len() - 1;
    }
    Ok(format!(
        "{} conversations finished with no effect repeated or lost; {doubts} calls were flagged \
         in doubt, and {reruns} idempotent calls acted again under their key",
        site.conversations
    ))
}
