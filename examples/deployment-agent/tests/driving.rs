//! Driving the agent by hand, through the session that production uses.

use std::sync::Arc;

use anyhow::Result;
use dryturn::agent::AgentSession;
use dryturn::ledger::Work;
use dryturn::model::ScriptedModel;
use dryturn::prelude::*;

async fn packages() -> Result<Ledger> {
    let ledger = Ledger::in_memory()?;
    ledger
        .work(Work::script(deployment_agent::PACKAGES))
        .await?
        .map_err(anyhow::Error::msg)?;
    Ok(ledger)
}

fn open(ledger: &Ledger, script: impl Into<Vec<Reply>>) -> Result<AgentSession> {
    Ok(deployment_agent::agent().open(
        ledger.conversation("chat"),
        Arc::new(ScriptedModel::new(script)),
    )?)
}

fn delete() -> Reply {
    Reply::call("delete_package", json!({"package": "Edge"}))
}

fn ask(allow_cancel: bool) -> Reply {
    let options = json!([{"label": "PostgreSQL", "value": "postgresql"}, {"label": "MongoDB", "value": "mongodb"}]);
    Reply::call(
        "ask_user",
        json!({"question": "Which database?", "response_type": "single_select", "options": options, "allow_other": true, "allow_cancel": allow_cancel}),
    )
}

/// A driver that has reached the pause of this first reply.
async fn paused_on(first: Reply) -> Result<Driver<AgentSession>> {
    let mut driver = Driver::new(open(&packages().await?, [first, Reply::text("Done.")])?);
    driver.send("Go ahead.").await?;
    Ok(driver)
}

#[tokio::test]
async fn a_rejected_deletion_is_owned_up_to_and_never_runs() -> Result<()> {
    let mut driver = Driver::new(open(
        &packages().await?,
        [delete(), Reply::text("I have canceled it.")],
    )?);
    driver
        .send("Delete the Edge package.")
        .await?
        .assert_review("delete_package");
    let answer = driver
        .respond(reject("delete_package"))
        .await?
        .refute_interrupt();
    assert!(answer.text.contains("cancel"));
    refute_trajectory!(driver.record().await?.trajectory, ["delete_package"], mode: Mode::Superset);
    Ok(())
}

#[tokio::test]
async fn each_response_brings_its_pause_to_a_clean_finish() -> Result<()> {
    paused_on(delete())
        .await?
        .respond(approve("delete_package"))
        .await?
        .refute_interrupt();
    paused_on(delete())
        .await?
        .respond(reject("delete_package"))
        .await?
        .refute_interrupt();
    let shape = any_question()
        .response_type(ResponseType::SingleSelect)
        .options(["postgresql", "mongodb"]);
    paused_on(ask(false))
        .await?
        .await_outcome()
        .await?
        .assert_question(shape.allow_other(true).allow_cancel(false));
    paused_on(ask(false))
        .await?
        .respond(answer("postgresql"))
        .await?
        .refute_interrupt();
    paused_on(ask(false))
        .await?
        .respond(answer_other("Use DuckDB"))
        .await?
        .refute_interrupt();
    paused_on(ask(true))
        .await?
        .respond(cancel())
        .await?
        .refute_interrupt();
    Ok(())
}

#[tokio::test]
async fn a_policy_drives_past_incidental_pauses() -> Result<()> {
    let reviewed = paused_on(delete())
        .await?
        .run_to_completion(&Policy::approve_all())
        .await?;
    let first = Policy::approve_all().on_question(|asked| asked.answer(&asked.options[0].value));
    let answered = paused_on(ask(true))
        .await?
        .run_to_completion(&first)
        .await?;
    assert_eq!(
        [reviewed, answered].map(|run| run.decisions[0].choice.to_string()),
        ["approved", "answered (postgresql)"]
    );
    Ok(())
}

#[tokio::test]
async fn a_provider_gives_the_answer_and_the_path() -> Result<()> {
    let script = || {
        [
            Reply::call("get_deployments_list", json!({"package": "Edge"})),
            Reply::text("Edge failed."),
        ]
    };
    let provider = Provider::new(move |ledger| async move { open(&ledger, script()) })
        .fixture("packages", packages);
    let run = provider.run("packages", "What happened with Edge?").await?;
    assert!(run.text().contains("Edge"));
    assert_trajectory!(run.trajectory, ["get_deployments_list"], mode: Mode::Superset);
    Ok(())
}
