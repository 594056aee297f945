//! What the loopback endpoints add to a call, as a client on a kept connection sees it.

use std::sync::Arc;

use dryturn::bridge::{Bridge, Routes};
use dryturn::messages::wire::Api;
use dryturn::messages::{History, Message, Request};
use dryturn::model::ScriptedModel;
use dryturn::prelude::*;

use super::figure::timed;
use super::rig::Rig;

pub(super) fn run(_: &Rig) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let client = reqwest::Client::builder().no_proxy().build()?;
    let agent = Agent::new().tool(Tool::new("echo", async |given: Value, _| Ok(given)));
    let model = Arc::new(ScriptedModel::new(vec![Reply::text("Hello."); 101]));
    let endpoints = runtime.block_on(
        Bridge::new(agent, Ledger::in_memory()?)
            .model(model)
            .serve(),
    )?;
    let time = |path: &str, body: Value| {
        let url = format!("{}{path}", endpoints.url());
        let body = body.to_string();
        timed(|| {
            runtime.block_on(async {
                let response = client.post(&url).body(body.clone()).send().await?;
                Ok(response.text().await?.contains("Hello."))
            })
        })
    };
    for earlier in [0, 100] {
        let said = "My kettle leaks. ".repeat(6);
        let mut history = History::default();
        history.push(Message::User(said.clone()));
        for _ in 0..earlier {
            history.push(Message::Assistant(Reply::text(&said)));
            history.push(Message::User(said.clone()));
        }
        let body = Api::Chat.request("m", Request::new(&history), None, true);
        time("/v1/chat/completions", body)?.print(
            &format!("The model endpoint, streamed, after {earlier} turns"),
            None,
        );
    }
    time("/tools/echo", json!({"say": "Hello."}))?
        .print("The tool endpoint, with its ledger", None);
    time_a_route(&runtime, &client)?;
    super::mcp::run(&runtime, &client, &endpoints)
}

/// A request as Stripe's SDK sends it: a form with nested names, and a new idempotency key.
fn time_a_route(runtime: &tokio::runtime::Runtime, client: &reqwest::Client) -> anyhow::Result<()> {
    let schema = json!({"properties": {"amount": {"type": "integer"}}});
    let schema = Schema::try_from(schema).map_err(anyhow::Error::msg)?;
    let refund = Tool::new("refund", async |given: Value, _| Ok(given)).parameters(schema);
    let agent = Agent::new().tool(refund);
    let mut routes = Routes::default();
    let route = "POST /v1/charges/{charge}/refunds".parse();
    route
        .and_then(|route| routes.add(&agent, "refund", route))
        .map_err(anyhow::Error::msg)?;
    let bridge = Bridge::new(agent, Ledger::in_memory()?).routes(routes);
    let endpoints = runtime.block_on(bridge.serve())?;
    let url = format!("{}/tools/v1/charges/ch_1/refunds", endpoints.url());
    let figure = timed(|| {
        runtime.block_on(async {
            let request = client
                .post(&url)
                .header("Idempotency-Key", fastrand::u64(..))
                .body("amount=4200&reason=duplicate&metadata[order]=A-17");
            Ok(request.send().await?.text().await?.contains(":4200"))
        })
    })?;
    figure.print("A route, with its form, its key and its ledger", None);
    Ok(())
}
