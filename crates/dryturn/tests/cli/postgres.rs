//! These need the server that `cargo xtask postgres` starts.

use dryturn::ledger::{PostgresStore, Store, Work};
use dryturn::prelude::*;

use crate::project::*;

const SHOP: &str = "
fixtures: {shop: {sql: 'DROP TABLE IF EXISTS refunds; CREATE TABLE refunds (pence INTEGER, at TIMESTAMPTZ DEFAULT now())'}}
tools: {refund: {effect: transactional, approval: always, sql: 'INSERT INTO refunds VALUES (:pence) RETURNING *'}}
scenarios:
  - {name: s, fixture: shop, input: Go., script: [call: {name: refund, arguments: {pence: 5}}], human: [approve: refund],
     expect: [sql: {query: SELECT sum(pence) FROM refunds, equals: 5}]}";

fn url() -> String {
    std::env::var("DRYTURN_POSTGRES").unwrap()
}

#[tokio::test]
#[ignore = "needs DRYTURN_POSTGRES"]
async fn scenarios_run_in_schemas_of_their_own_and_drop_nothing_else() {
    let store = PostgresStore::connect(&url()).await.unwrap();
    store
        .work(Work::script(
            "CREATE TABLE refunds (precious TEXT); INSERT INTO refunds VALUES ('yes')",
        ))
        .await
        .unwrap()
        .unwrap();
    let count = async |from: &str| {
        store
            .work(Work::query(format!("SELECT count(*) FROM {from}")))
            .await
            .unwrap()
            .unwrap()["rows"]
            .take()
    };
    let project = Project::with(&[("evals/a.eval.yaml", SHOP)]);
    let schemas = count("pg_tables WHERE tablename = 'refunds'").await;
    project
        .run(&format!("eval --crash-sweep --ledger {}", url()))
        .ends(0, "crashes were survived");
    project.write(
        "evals/a.eval.yaml",
        &SHOP.replace("transactional", "idempotent"),
    );
    project
        .run(&format!("eval --crash-sweep --ledger {}", url()))
        .ends(1, "it gave 10");
    project
        .run("show .dryturn/runs/s")
        .ends(0, "killed after refund acted");
    assert_eq!(
        (
            count("refunds").await,
            count("pg_tables WHERE tablename = 'refunds'").await
        ),
        (json!([[1]]), schemas)
    );
}

#[test]
#[ignore = "needs DRYTURN_POSTGRES"]
fn tls_is_verified_and_no_password_is_printed() {
    let project = Project::with(&[(
        "evals/a.eval.yaml",
        "scenarios: [{name: s, input: Go., script: [text: A.], expect: [turn_completed]}]",
    )]);
    let secure = format!("eval --ledger {}?sslmode=verify-full", url());
    Ran::of(project.command(&secure).env(
        "SSL_CERT_FILE",
        std::env::var("DRYTURN_POSTGRES_CERTIFICATE").unwrap(),
    ))
    .ends(0, "1 passed");
    for (arguments, cause) in [
        (secure, "certificate"),
        (
            format!("eval --ledger {}", url().replace("password", "wrong")),
            "authentication failed",
        ),
        (format!("eval --ledger {}?what=1", url()), "the URL"),
    ] {
        assert!(
            !project
                .run(&arguments)
                .ends(2, cause)
                .stderr
                .contains("planted")
        );
    }
}

#[tokio::test]
#[ignore = "needs DRYTURN_POSTGRES"]
async fn a_tool_runs_the_body_for_its_database_and_one_without_is_refused() {
    let sqlite = Tool::transactional("t", |_: Value, db, _| {
        Ok(db.query_one("SELECT 'sqlite'", [], |row| row.get::<_, String>(0))?)
    });
    let both = sqlite.clone().or(Body::postgres(|_: Value, db, _| {
        Box::pin(async move {
            Ok(db
                .query_one("SELECT 'postgres'", &[])
                .await?
                .get::<_, String>(0))
        })
    }));
    let model = std::sync::Arc::new(dryturn::model::ScriptedModel::new([Reply::call(
        "t",
        json!({}),
    )]));
    let server = Ledger::new(std::sync::Arc::new(
        PostgresStore::scratch(&url()).await.unwrap(),
    ));
    assert_eq!(
        Agent::new()
            .tool(sqlite)
            .open(server.conversation("c"), model.clone())
            .err()
            .unwrap()
            .cause,
        "it has no body for Postgres"
    );
    for (ledger, said) in [
        (server, "postgres"),
        (Ledger::in_memory().unwrap(), "sqlite"),
    ] {
        let mut driver = Driver::new(
            Agent::new()
                .tool(both.clone())
                .open(ledger.conversation("c"), model.clone())
                .unwrap(),
        );
        driver.send("Go.").await.unwrap();
        assert_eq!(
            driver.record().await.unwrap().trajectory.calls[0].result,
            Some(said.into())
        );
    }
}
