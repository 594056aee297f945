//! Damaged routes, and damaged forms sent to one.

use dryturn::bridge::{Bridge, Route, Routes};
use dryturn::prelude::*;

use super::Fuzzer;

pub(super) fn run(fuzzer: &mut Fuzzer) -> anyhow::Result<()> {
    let route = "POST /v1/{charge}/refunds/re{id}.json";
    fuzzer.feed("routes", &[route.to_owned()], |text| {
        text.parse::<Route>().is_ok()
    })?;

    let schema = json!({"properties": {"n": {"type": "integer"}, "ids": {"type": "array"}}});
    let schema = Schema::try_from(schema).map_err(anyhow::Error::msg)?;
    let echo = Tool::new("echo", async |given: Value, _| Ok(given)).parameters(schema);
    let agent = Agent::new().tool(echo);
    let mut routes = Routes::default();
    route
        .parse()
        .and_then(|route| routes.add(&agent, "echo", route))
        .map_err(anyhow::Error::msg)?;
    let runtime = tokio::runtime::Runtime::new()?;
    let bridge = Bridge::new(agent, Ledger::in_memory()?).routes(routes);
    let endpoints = runtime.block_on(bridge.serve())?;
    let url = format!("{}/tools/v1/ch_1/refunds/re1.json?id=1", endpoints.url());
    let client = reqwest::Client::builder().no_proxy().build()?;
    let forms = [
        "n=42&ids=1&ids=2&a[b][0][c]=%C3%A9+x&d[]=1&d[]=2".to_owned(),
        r#"{"n": 42, "id": 1, "a": {"b": []}}"#.to_owned(),
    ];
    fuzzer.feed("forms", &forms, |text| {
        let sending = async { client.post(&url).body(text.to_owned()).send().await };
        let status = runtime.block_on(sending).map(|it| it.status().as_u16());
        // The endpoints turn a panic into a 500.
        assert!(matches!(status, Ok(200 | 400)));
        matches!(status, Ok(200))
    })
}
