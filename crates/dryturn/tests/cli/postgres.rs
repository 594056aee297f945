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
        .ends(1, "it gave 10")
        .ends(1, " --ledger \"$DRYTURN_LEDGER\"\n");
    for ledger in ["--ledger ", "--ledger="] {
        let ran = project.run(&format!("eval --report json=- {ledger}{}", url()));
        let report: Value = serde_json::from_str(&ran.stdout).unwrap();
        assert_eq!(
            report["scope"]["invocations"][0]["command"],
            r#"dryturn eval --report 'json=-' --ledger "$DRYTURN_LEDGER""#
        );
    }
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

const PLAIN: &str =
    "scenarios: [{name: s, input: Go., script: [text: A.], expect: [turn_completed]}]";

#[test]
#[ignore = "needs DRYTURN_POSTGRES"]
fn sslrootcert_names_the_roots_and_only_verify_full_needs_the_host() {
    let project = Project::with(&[("evals/a.eval.yaml", PLAIN), ("empty.pem", "")]);
    let roots = std::env::var("DRYTURN_POSTGRES_CERTIFICATE").unwrap();
    let by_address = url().replace("localhost", "127.0.0.1");
    let eval = |url: &str, query: String| project.run(&format!("eval --ledger {url}?{query}"));
    let full = format!("sslmode=verify-full&sslrootcert={roots}");
    eval(&url(), full.clone()).ends(0, "1 passed");
    eval(&by_address, full).ends(2, "not valid for name");
    eval(
        &by_address,
        format!("sslrootcert={roots}&sslmode=verify-ca"),
    )
    .ends(0, "1 passed");
    eval(&url(), "sslrootcert=empty.pem".to_owned()).ends(2, "holds no certificate");
    eval(&url(), "sslrootcert=gone.pem".to_owned()).ends(2, "gone.pem");
    eval(&url(), "sslmode=verify".to_owned()).ends(2, "`sslmode` must be");

    let stranger = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout k -out other.pem";
    let mut openssl = std::process::Command::new("openssl");
    openssl
        .args(stranger.split(' '))
        .current_dir(project.path(""));
    assert!(openssl.output().unwrap().status.success());
    eval(&url(), "sslrootcert=other.pem".to_owned()).ends(2, "certificate");
}

#[test]
#[ignore = "needs DRYTURN_POSTGRES"]
fn pgpassword_gives_the_password_that_the_url_lacks() {
    let project = Project::with(&[("evals/a.eval.yaml", PLAIN)]);
    let password = "planted-throwaway-password";
    let eval = |url: &str, password: &str| {
        Ran::of(
            project
                .command(&format!("eval --ledger {url}"))
                .env("PGPASSWORD", password),
        )
    };
    let bare = url().replace(&format!(":{password}"), "");
    eval(&bare, password).ends(0, "1 passed");
    eval(&bare, "mistaken").ends(2, "authentication failed");
    eval(&url(), "mistaken").ends(0, "1 passed");
}

#[tokio::test]
#[ignore = "needs DRYTURN_POSTGRES"]
async fn a_run_behind_a_pooler_stays_in_its_schema() {
    let with_types = SHOP
        .replace(
            "DROP TABLE IF EXISTS refunds;",
            "CREATE TYPE size AS ENUM ($$small$$);",
        )
        .replace("at TIMESTAMPTZ", "size size, at TIMESTAMPTZ")
        .replace("refunds", "pooled");
    let commits = with_types.replace("CREATE TABLE", "COMMIT; CREATE TABLE");
    let rolls_back = with_types.replace(
        "INSERT INTO",
        "ROLLBACK; CREATE TABLE public.pooled (); INSERT INTO",
    );
    for pooler in std::env::var("DRYTURN_POOLERS").unwrap().split(' ') {
        let eval = |file: &str, flags: &str| {
            Project::with(&[("evals/a.eval.yaml", file)])
                .run(&format!("eval --ledger {pooler}{flags}"))
        };
        eval(&with_types, " --crash-sweep").ends(0, "crashes were survived");
        eval(&commits, "").ends(1, "with no BEGIN or COMMIT");
        eval(&rolls_back, "").ends(1, "it ended the transaction");
    }
    let store = PostgresStore::connect(&url()).await.unwrap();
    let left = Work::query("SELECT count(*) FROM pg_tables WHERE tablename = 'pooled'");
    assert_eq!(
        store.work(left).await.unwrap().unwrap()["rows"],
        json!([[0]])
    );
}
