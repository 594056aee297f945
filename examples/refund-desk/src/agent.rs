//! The agent as it ships.

use dryturn::ledger::rusqlite::OptionalExtension;
use dryturn::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The shop's tables. They share the ledger's database, so a refund commits with its record.
pub const SHOP: &str = "
    CREATE TABLE IF NOT EXISTS orders (number TEXT PRIMARY KEY, item TEXT, total_pence INTEGER);
    CREATE TABLE IF NOT EXISTS refunds (number TEXT REFERENCES orders, amount_pence INTEGER, reason TEXT);
    INSERT OR IGNORE INTO orders VALUES ('A-17', 'kettle', 4200), ('B-3', 'mug', 900);
";

/// A person must approve any refund that takes an order's refunds above this.
const APPROVAL_ABOVE_PENCE: u32 = 2500;

const INSTRUCTIONS: &str = "You handle refunds. \
    Look the order up first, and quote only prices that you have seen.";

/// Finds an order, with what has been refunded on it so far.
#[derive(Deserialize, JsonSchema)]
struct Lookup {
    /// The order number, such as A-17.
    number: String,
}

#[derive(Serialize)]
struct Order {
    item: String,
    total_pence: u32,
    refunded_pence: u32,
}

/// Refunds all or part of an order.
#[derive(Deserialize, JsonSchema)]
struct Refund {
    /// The order number.
    number: String,
    /// How much, in pence.
    #[schemars(range(min = 1))]
    amount_pence: u32,
    /// Why, in the customer's words.
    #[serde(default)]
    reason: String,
    /// Asks a person to approve it, however small it is.
    #[serde(default)]
    escalate: bool,
}

impl Refund {
    fn needs_approval(&self) -> bool {
        self.escalate || self.amount_pence > APPROVAL_ABOVE_PENCE
    }
}

/// The refund desk.
pub fn agent() -> Agent {
    let lookup_order = Tool::transactional("lookup_order", |Lookup { number }, db, _| {
        order(db, &number)
    });
    let approval = Approval::when(|refund: Refund| refund.needs_approval());
    let issue_refund = Tool::transactional("issue_refund", issue_refund).approval(approval);
    Agent::new()
        .instructions(INSTRUCTIONS)
        .tool(lookup_order)
        .tool(issue_refund)
}

fn order(db: &Connection, number: &str) -> Result<Order, ToolError> {
    let sql = "SELECT item, total_pence, (SELECT coalesce(sum(amount_pence), 0) FROM refunds WHERE number = ?1)
               FROM orders WHERE number = ?1";
    db.query_one(sql, [number], |row| {
        Ok(Order {
            item: row.get(0)?,
            total_pence: row.get(1)?,
            refunded_pence: row.get(2)?,
        })
    })
    .optional()?
    .ok_or_else(|| ToolError::new(format!("there is no order {number}")))
}

fn issue_refund(refund: Refund, db: &Connection, _: &Context) -> Result<Value, ToolError> {
    db.execute(
        "INSERT INTO refunds VALUES (?, ?, ?)",
        (&refund.number, refund.amount_pence, &refund.reason),
    )?;
    // An error undoes the insert.
    let order = order(db, &refund.number)?;
    if order.refunded_pence > order.total_pence {
        return Err(ToolError::new("that would refund more than was paid"));
    }
    // The gate sees one call at a time, so without this two small refunds would pass the limit.
    if order.refunded_pence > APPROVAL_ABOVE_PENCE && !refund.needs_approval() {
        return Err(ToolError::new("a person must approve that: set `escalate`"));
    }
    Ok(json!({"refunded_pence": refund.amount_pence}))
}
