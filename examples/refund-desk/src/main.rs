//! The desk as production runs it: each command is a process of its own, on one ledger file.
//! A script stands in for the model, so that it needs no key.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Parser, Subcommand};
use dryturn::ledger::Work;
use dryturn::model::ScriptedModel;
use dryturn::prelude::*;

/// Runs one step of a refund.
#[derive(Parser)]
struct Desk {
    /// The ledger file
    ledger: PathBuf,
    /// The ticket's id
    ticket: String,
    #[command(subcommand)]
    step: Step,
}

#[derive(Subcommand)]
enum Step {
    /// The customer writes in
    Complain,
    /// An operator approves the refund
    Approve { by: String },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let desk = Desk::parse();
    let ledger = Ledger::open(&desk.ledger).await?;
    ledger
        .work(Work::script(refund_desk::SHOP))
        .await?
        .map_err(anyhow::Error::msg)?;
    let model = ScriptedModel::new([
        Reply::call("lookup_order", json!({"number": "A-17"})),
        Reply::call(
            "issue_refund",
            json!({"number": "A-17", "amount_pence": 4200}),
        ),
        Reply::text("I have refunded £42."),
    ]);
    let conversation = ledger.conversation(desk.ticket);
    let session = refund_desk::agent().open(conversation, Arc::new(model))?;
    let mut driver = Driver::new(session);
    let outcome = match desk.step {
        Step::Complain => driver.send("My kettle (order A-17) leaks.").await?,
        Step::Approve { by } => driver.named(by).respond(approve("issue_refund")).await?,
    };
    println!("There is {outcome}");
    Ok(())
}
