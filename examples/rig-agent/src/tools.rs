//! What the agent can do.

use rig_core::message::ToolName;
use rig_core::tool::{DynamicTool, ToolExecutionError, ToolOutput};
use serde::Deserialize;
use serde_json::{Value, json};
use sqlx::SqlitePool;

#[derive(Deserialize)]
struct Order {
    number: String,
}

/// The agent's tools, on `database`.
pub fn tools(database: &SqlitePool) -> anyhow::Result<Vec<DynamicTool>> {
    Ok(vec![
        tool("find_order", "Gives an order's total.", database, find)?,
        tool("refund", "Pays an order back in full.", database, refund)?,
    ])
}

async fn find(database: SqlitePool, order: Order) -> sqlx::Result<Value> {
    let total: i64 = sqlx::query_scalar("SELECT total_pence FROM orders WHERE number = ?")
        .bind(&order.number)
        .fetch_one(&database)
        .await?;
    Ok(json!({"number": order.number, "total_pence": total}))
}

async fn refund(database: SqlitePool, order: Order) -> sqlx::Result<Value> {
    let pence: i64 = sqlx::query_scalar("SELECT total_pence FROM orders WHERE number = ?")
        .bind(&order.number)
        .fetch_one(&database)
        .await?;
    sqlx::query("INSERT INTO refunds VALUES (?, ?) ON CONFLICT DO NOTHING")
        .bind(&order.number)
        .bind(pence)
        .execute(&database)
        .await?;
    Ok(json!({"refunded_pence": pence}))
}

/// A tool that does `work` on one order.
fn tool<F>(
    name: &str,
    description: &str,
    database: &SqlitePool,
    work: fn(SqlitePool, Order) -> F,
) -> anyhow::Result<DynamicTool>
where
    F: Future<Output = sqlx::Result<Value>> + Send + 'static,
{
    let parameters = json!({
        "type": "object",
        "properties": {"number": {"type": "string"}},
        "required": ["number"],
    });
    let database = database.clone();
    let name = ToolName::new(name)?;
    Ok(DynamicTool::new(
        name,
        description,
        parameters,
        move |arguments| {
            let database = database.clone();
            Box::pin(async move {
                let order = serde_json::from_value(arguments)
                    .map_err(|cause| ToolExecutionError::invalid_args(cause.to_string()))?;
                let result = work(database, order).await;
                result
                    .map(ToolOutput::json)
                    .map_err(ToolExecutionError::from_error)
            })
        },
    ))
}
