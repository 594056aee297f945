//! The crash sweep on a tool whose body runs one effect by key.

use dryturn_agent::{Agent, Context, Effect, Tool, ToolError};
use dryturn_eval::checks::sql;
use dryturn_eval::{Crash, Fixture, ScenarioResult, Status, Suite, scenario};
use dryturn_ledger::Work;
use serde_json::{Value, json};

use crate::support::assert_ends;

fn insert() -> Work {
    Work::statements("INSERT INTO refunds VALUES (42)", json!({}))
}

async fn sweep(refund: Tool) -> ScenarioResult {
    let shop = Fixture::new().sql("CREATE TABLE refunds (pence INTEGER)");
    let agent = Agent::new().tool(refund.effect(Effect::Idempotent));
    let pays = scenario("s")
        .fixture("shop")
        .input("Refund me.")
        .call("refund", json!({}))
        .text("Done.")
        .crash(Crash::Sweep)
        .expect(sql("SELECT count(*) FROM refunds", 1));
    let suite = Suite::new(agent).fixture("shop", shop);
    suite.run(pays).await.unwrap()
}

#[tokio::test]
async fn a_key_keeps_a_tool_that_runs_again_from_writing_twice() {
    let unkeyed = Tool::new("refund", async |_: Value, context: Context| {
        context.ledger.work(insert()).await?.map_err(ToolError::new)
    });
    let twice = sweep(unkeyed).await;
    assert_ends(&twice, Status::Failed, "SELECT count(*) FROM refunds");

    let keyed = Tool::new("refund", async |arguments: Value, context: Context| {
        let once = context.ledger.once(context.idempotency_key);
        Ok(once.transact(arguments, insert()).await?)
    });
    let once = sweep(keyed).await;
    assert_ends(&once, Status::Passed, "");
    assert_eq!(once.runs.len(), twice.runs.len());
}

#[test]
fn a_repeat_that_writes_again_fails_with_no_check_on_the_tables() {
    let paying_with = |statement: &str| {
        crate::support::run(&format!(
            "crash: sweep, tools: {{pay: {{effect: idempotent, sql: '{statement}'}}}}, \
             fixtures: {{shop: {{sql: 'CREATE TABLE paid (id UNIQUE)'}}}}, \
             script: [call: pay, text: Paid.], expect: [contains: Paid]"
        ))
    };
    let twice = paying_with("INSERT INTO paid VALUES (NULL)");
    assert_ends(
        &twice,
        Status::Failed,
        "its repeat changed the run's database",
    );
    let once = paying_with("INSERT OR REPLACE INTO paid VALUES (1)");
    assert_ends(&once, Status::Passed, "");
}
