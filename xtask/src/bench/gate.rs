//! The gate: one gated refund, approved and checked, and long conversations.

use super::rig::{Figure, Rig};

const SHOP: &str = "
fixtures:
  shop:
    sql: |
      CREATE TABLE orders (number TEXT, total_pence INTEGER);
      CREATE TABLE refunds (number TEXT, amount_pence INTEGER);
      INSERT INTO orders VALUES ('R-1002', 6400);
tools:
  lookup_order:
    effect: idempotent
    sql: SELECT * FROM orders WHERE number = :number
  issue_refund:
    effect: transactional
    approval: always
    sql: INSERT INTO refunds VALUES (:number, :amount_pence)
scenarios:
";

const REFUND: &str = "
    fixture: shop
    input: The walnut monitor stand (order R-1002) arrived cracked.
    script:
      - call: {name: lookup_order, arguments: {number: R-1002}}
      - call: {name: issue_refund, arguments: {number: R-1002, amount_pence: 6400}}
      - text: Refunded £64.00 for order R-1002.
    human:
      - approve: issue_refund
    expect:
      - tool_called: {name: lookup_order, times: 1}
      - tool_called: {name: issue_refund, times: 1, arguments: {amount_pence: 6400}}
      - approved: issue_refund
      - final_matches: Refunded
      - sql: {query: SELECT count(*) FROM refunds, equals: 1}
";

/// A file of `count` refund scenarios.
pub(super) fn refunds(count: usize) -> String {
    (0..count)
        .fold(SHOP.to_owned(), |file, number| file + &format!("  - name: refund {number}{REFUND}"))
}

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    for count in [1, 1000, 10_000] {
        rig.write("gate.eval.yaml", refunds(count))?;
        let ours = rig.dryturn(&["eval", "gate.eval.yaml"], 0)?;
        let theirs = if count <= 1000 {
            rig.peer("langgraph", "durable.py", &["bench", "--scenarios", &count.to_string()])?
        } else {
            None
        };
        let work = format!(
            "The gate, {count} gated refunds (our scratch ledger does not sync; LangGraph's does)"
        );
        ours.print(&work, Figure::of_peer(theirs).map(|theirs| ("LangGraph", theirs)));
    }
    for steps in [1000, 10_000] {
        let script = "{call: ping}, {text: Done.}, ".repeat(steps / 2);
        let (inputs, human) = ("Go., ".repeat(steps / 2), "{approve: ping}, ".repeat(steps / 2));
        let scenario = format!(
            "{{name: long, input: [{inputs}], script: [{script}], human: [{human}], expect: [tool_called: ping]}}"
        );
        rig.write(
            "long.eval.yaml",
            format!("tools: {{ping: {{returns: 1, approval: always}}}}\nscenarios: [{scenario}]"),
        )?;
        rig.dryturn(&["eval", "long.eval.yaml"], 0)?
            .print(&format!("One conversation of {steps} steps"), None);
    }
    Ok(())
}
