//! The crash sweep finds a double refund, and passes once a migration has mended it.

mod glue;

use std::path::PathBuf;
use std::sync::Arc;

use dryturn::eval::{ScenarioResult, Status, World};
use dryturn::prelude::*;
use rig_shop::database::{self, MIGRATIONS};

/// Gives each run a database with these migrations and one order.
fn shop(migrations: &'static [&'static str]) -> Fixture {
    Fixture::new().with(move |world: Arc<World>| async move {
        let database = database::open(&world.dir()?).await?;
        for migration in migrations {
            sqlx::raw_sql(*migration).execute(&database).await?;
        }
        let order = "INSERT INTO orders VALUES ('A-17', 4200)";
        sqlx::query(order).execute(&database).await?;
        Ok(())
    })
}

async fn count_refunds(dir: PathBuf) -> sqlx::Result<i64> {
    let database = database::open(&dir).await?;
    let count = sqlx::query_scalar("SELECT count(*) FROM refunds");
    count.fetch_one(&database).await
}

fn refund_once() -> Scenario {
    // A restarted agent calls both tools again. The check says whether that did harm.
    let repeatable = || Stub::real().effect(Effect::Idempotent);
    scenario("a refund is paid once")
        .in_process(InProcess::new(glue::agent))
        .fixture("shop")
        .stub("find_order", repeatable())
        .stub("refund", repeatable())
        .input("My kettle (order A-17) leaks.")
        .call("find_order", json!({"number": "A-17"}))
        .call("refund", json!({"number": "A-17"}))
        .text("I have refunded £42.")
        .crash(Crash::Sweep)
        .expect(observe("the number of refunds", count_refunds, 1))
        .expect(no_hallucinated_price())
}

async fn sweep(migrations: &'static [&'static str]) -> ScenarioResult {
    let suite = Suite::default().fixture("shop", shop(migrations));
    suite.run(refund_once()).await.unwrap()
}

/// Each point at which a crash led to a failure, with that failure.
fn failures(result: &ScenarioResult) -> Vec<String> {
    let mut lines = Vec::new();
    for run in &result.runs {
        let point = run.crash_point.as_deref().unwrap_or("with no crash");
        for failure in &run.failures {
            lines.push(format!("{point}: {}", failure.message));
        }
    }
    lines
}

#[tokio::test]
async fn without_the_unique_index_a_crash_pays_twice() {
    let result = sweep(&MIGRATIONS[..1]).await;
    let twice = "expected the number of refunds to be 1, but it was 2";
    assert_eq!(
        failures(&result),
        [
            format!("after refund acted, before the agent had its result: {twice}"),
            format!("while the agent waited for the model's reply 3: {twice}"),
        ]
    );
    assert_eq!(result.status, Status::Failed);
}

#[tokio::test]
async fn with_it_every_crash_is_survived() {
    let result = sweep(&MIGRATIONS).await;
    assert_eq!(failures(&result), [""; 0]);
    assert_eq!(result.status, Status::Passed);
    // The clean run, three replies, and before and after each tool.
    assert_eq!(result.runs.len(), 8);
}
