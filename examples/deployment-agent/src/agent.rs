//! The agent as it ships.

use dryturn::ledger::Work;
use dryturn::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

/// Two packages, of which Edge failed its last deployment.
pub const PACKAGES: &str = "
    CREATE TABLE packages (name TEXT PRIMARY KEY);
    CREATE TABLE deployments (id INTEGER PRIMARY KEY, package TEXT REFERENCES packages ON DELETE CASCADE, status TEXT, log TEXT);
    INSERT INTO packages VALUES ('Edge'), ('Core');
    INSERT INTO deployments VALUES (1, 'Edge', 'succeeded', ''), (2, 'Edge', 'failed', 'health check timed out'), (3, 'Core', 'succeeded', '');
";

const INSTRUCTIONS: &str = "You help with deployments. \
    Look them up before you answer, and ask when a request is unclear.";

#[derive(Deserialize, JsonSchema)]
struct Package {
    /// The package's name.
    package: String,
}

#[derive(Deserialize, JsonSchema)]
struct Deployment {
    /// The deployment's id.
    id: u32,
}

/// The deployment agent.
pub fn agent() -> Agent {
    let list = Tool::new("get_deployments_list", |Package { package }, context| {
        let query = "SELECT id, status FROM deployments WHERE package = :key ORDER BY id DESC";
        read(context, query, package.into())
    })
    .description("Lists a package's deployments, newest first.")
    .effect(Effect::Idempotent);

    let details = Tool::new("get_deployment_details", |Deployment { id }, context| {
        let query = "SELECT * FROM deployments WHERE id = :key";
        read(context, query, id.into())
    })
    .description("Gives one deployment with its log.")
    .effect(Effect::Idempotent);

    let delete = Tool::transactional("delete_package", |Package { package }, db, _| {
        match db.execute("DELETE FROM packages WHERE name = ?", [&package])? {
            0 => Err(ToolError::new(format!("there is no package {package}"))),
            _ => Ok(json!({"deleted": package})),
        }
    })
    .description("Deletes a package and its deployments.")
    .approval(Approval::Always);

    Agent::new()
        .instructions(INSTRUCTIONS)
        .tool(list)
        .tool(details)
        .tool(delete)
}

/// Runs a query whose one parameter is `:key`.
async fn read(context: Context, query: &str, key: Value) -> Result<Value, ToolError> {
    let work = Work::statements(query, json!({"key": key}));
    let rows = context.ledger.work(work).await?;
    rows.map_err(ToolError::new)
}
