//! The agent that ships. The gate in `xtask` runs this same definition.

use dryturn::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

/// Find an order by its number.
#[derive(Deserialize, JsonSchema)]
struct Lookup {
    number: String,
}

/// Pay money back on an order, once and up to its total.
#[derive(Deserialize, JsonSchema)]
struct Refund {
    number: String,
    amount_pence: u32,
}

pub fn agent() -> Agent {
    let lookup = Tool::transactional("lookup_order", |lookup: Lookup, db, _| {
        let query = "SELECT total_pence FROM orders WHERE number = ?";
        let total: u32 = db.query_row(query, [lookup.number], |row| row.get(0))?;
        Ok(json!({"total_pence": total}))
    });
    let refund = Tool::transactional("issue_refund", |refund: Refund, db, _| {
        // Without either AND, the exploration finds a way to be paid too much.
        let insert = "INSERT INTO refunds SELECT number, ?2 FROM orders WHERE number = ?1
            AND ?2 BETWEEN 1 AND total_pence
            AND number NOT IN (SELECT number FROM refunds)";
        if db.execute(insert, (refund.number, refund.amount_pence))? == 0 {
            return Err(ToolError::new("that order cannot be refunded by that much"));
        }
        Ok("paid")
    });
    let over_the_limit = Approval::when(|refund: Refund| refund.amount_pence > 2500);
    Agent::new()
        .instructions("Look an order up before you refund it.")
        .tool(lookup)
        .tool(refund.approval(over_the_limit))
}
