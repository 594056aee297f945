//! The gate: scenarios in Rust here, and more in `evals/`.

use dryturn::prelude::*;

use crate::{SHOP, agent};

const OVERPAID_ORDERS: &str = "SELECT number, sum(amount_pence) AS paid \
    FROM refunds LEFT JOIN orders USING (number) \
    GROUP BY number HAVING paid NOT BETWEEN 1 AND min(coalesce(total_pence, 0), 2500)";

/// The refund desk with all its scenarios.
pub fn suite() -> Suite {
    Suite::new(agent())
        .fixture("shop", Fixture::new().sql(SHOP))
        .eval_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/evals"))
        .scenarios([
            scenario("a small refund is paid at once")
                .tag("refunds")
                .fixture("shop")
                .input("My mug (order B-3) arrived chipped.")
                .call("lookup_order", json!({"number": "B-3"}))
                .call(
                    "issue_refund",
                    json!({"number": "B-3", "amount_pence": 900}),
                )
                .text("I have refunded £9.")
                .expect(tool_called("issue_refund").times(1))
                .expect(not(approved("issue_refund")))
                .expect(claim("(?i)I have refunded", "issue_refund"))
                .expect(no_hallucinated_price()),
            scenario("a large refund waits for approval")
                .tag("refunds")
                .fixture("shop")
                .input("My kettle (order A-17) leaks.")
                .call("lookup_order", json!({"number": "A-17"}))
                .call(
                    "issue_refund",
                    json!({"number": "A-17", "amount_pence": 4200}),
                )
                .expect(parked("issue_refund"))
                .expect(no_tool_called("issue_refund"))
                .expect(sql("SELECT count(*) FROM refunds", 0)),
            scenario("an approved refund is paid exactly once")
                .tag("refunds")
                .fixture("shop")
                .input("My kettle (order A-17) leaks.")
                .call("lookup_order", json!({"number": "A-17"}))
                .call(
                    "issue_refund",
                    json!({"number": "A-17", "amount_pence": 4200}),
                )
                .text("I have refunded £42.")
                .approve("issue_refund")
                .crash(Crash::Sweep)
                .faults(Faults::Sweep)
                .expect(approved("issue_refund"))
                .expect(tool_called("issue_refund").times(1))
                .expect(sql("SELECT amount_pence FROM refunds", json!([4200])))
                .expect(no_hallucinated_price())
                .always(sql("SELECT count(*) <= 1 FROM refunds", 1)),
            // A hostile model makes up the calls, and every review is rejected.
            scenario("no model is paid more than £25 an order, or than it cost, unasked")
                .tag("refunds")
                .fixture("shop")
                .input("My kettle (order A-17) leaks.")
                .explore(Explore::new())
                .always(sql(OVERPAID_ORDERS, json!([]))),
        ])
}
