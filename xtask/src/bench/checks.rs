//! The checks that read a whole conversation.

use dryturn::eval::Check;
use dryturn::prelude::{
    any_of, claim, contains, every_turn, model_input, no_hallucinated_price, not_contains,
    tool_called, traces_to, turn,
};
use dryturn::trajectory::{Record, import_file_with_model_input};
use serde_json::{Value, json};

use super::figure::{print_growth, timed};
use super::rig::Rig;

/// A lookup, a payment, another lookup and an answer.
const STEPS_IN_A_TURN: usize = 4;

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    let records = [conversation(rig, 1_000)?, conversation(rig, 10_000)?];
    for (name, check) in checks() {
        let mut figures = Vec::new();
        for record in &records {
            figures.push(timed(|| Ok(check.failure(record).is_none()))?);
        }
        print_growth(&format!("{name}, 1,000 and 10,000 steps"), &figures);
    }
    Ok(())
}

fn checks() -> [(&'static str, Check); 7] {
    let claimed = || Check::from(claim("paid", "pay"));
    let traced = || Check::from(traces_to("pay", "card"));
    let plain = || [contains("paid"), tool_called("pay").into()];
    let looking_back = [claimed(), traced(), no_hallucinated_price().into()];
    [
        ("`turn`", turn(100, plain())),
        ("`every_turn`", every_turn(plain())),
        (
            "`any_of`",
            any_of([every_turn([contains("sorry")]), claimed()]),
        ),
        ("`claim`", claimed()),
        ("`traces_to`", traced()),
        ("`model_input`", model_input(not_contains(["4111 1111"]))),
        (
            "`claim`, `traces_to` and prices in `every_turn`",
            every_turn(looking_back),
        ),
    ]
}

/// A log of so many steps, in each turn of which the agent pays with another card.
fn conversation(rig: &Rig, steps: usize) -> anyhow::Result<Record> {
    let mut messages = vec![json!({"role": "system", "content": "Pay for orders."})];
    for order in 0..steps / STEPS_IN_A_TURN {
        let card = format!("card_{order}");
        let found = json!({"card": card, "price": order + 1});
        messages.push(json!({"role": "user", "content": format!("Pay for A-{order}.")}));
        messages.extend(exchange("lookup", &json!({}), &found));
        messages.extend(exchange("pay", &json!({"card": card}), &json!("ok")));
        messages.extend(exchange("lookup", &json!({}), &found));
        messages.push(json!({"role": "assistant", "content": format!("I paid £{}.", order + 1)}));
    }
    rig.write(
        "log.json",
        json!({"messages": messages, "tools": []}).to_string(),
    )?;
    let log = rig.scratch.path().join("log.json");
    Ok(import_file_with_model_input(log)?.remove(0))
}

fn exchange(tool: &str, arguments: &Value, result: &Value) -> [Value; 2] {
    let function = json!({"name": tool, "arguments": arguments.to_string()});
    [
        json!({"role": "assistant", "tool_calls": [{"id": "c", "type": "function", "function": function}]}),
        json!({"role": "tool", "tool_call_id": "c", "content": result.to_string()}),
    ]
}
