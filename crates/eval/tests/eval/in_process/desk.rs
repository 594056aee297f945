//! The agent that these tests share.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dryturn_eval::checks::observe;
use dryturn_eval::{
    AgentHandle, CallError, Check, Fixture, InProcess, Options, Plan, Scenario, ScenarioResult,
    Suite, World, scenario,
};
use serde_json::{Value, json};

use crate::support::run_with;

/// How the desk goes about a refund.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Way {
    Plain,
    /// It pays nothing if it has paid before.
    Once,
    /// It tries again after a timeout.
    Retries,
    /// After a timeout it pays without the wrapper.
    FallsBack,
    Asks,
    /// It asks, and pays whatever is decided.
    IgnoresTheDecision,
    AsksInTheBody,
    /// It has no wrapper for the tool.
    Unwrapped,
    /// It has a wrapper, and does not use it.
    SkipsTheWrapper,
}

pub(super) fn desk(way: Way) -> InProcess {
    InProcess::new(move |run| answer(run, way))
}

async fn answer(run: AgentHandle, way: Way) -> reqwest::Result<Value> {
    let lookup = run.tool("lookup");
    if way != Way::Unwrapped {
        let _named = run.tool("refund");
    }
    let pence = json!({"type": "integer", "minimum": 1, "maximum": 5000});
    let refund = json!({"type": "object", "properties": {"pence": pence}, "required": ["pence"]});
    let tools = json!([
        {"type": "function", "function": {"name": "lookup", "parameters": {"type": "object"}}},
        {"type": "function", "function": {"name": "refund", "parameters": refund}},
    ]);
    let mut messages = vec![json!({"role": "user", "content": run.input()})];
    loop {
        let request = json!({"model": "m", "messages": messages, "tools": tools});
        let message = ask_model(&run, request).await?;
        messages.push(message.clone());
        let Some(calls) = message["tool_calls"].as_array() else {
            return Ok(message["content"].clone());
        };
        for call in calls {
            let arguments = call["function"]["arguments"].as_str().unwrap();
            let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
            let result = if call["function"]["name"] == "lookup" {
                let order = json!({"id": "A-17", "note": "It leaks."});
                lookup.call(arguments, async |_| Ok(order)).await
            } else {
                refund_in(way, &run, arguments).await
            };
            let content = result.map_or_else(|error| error.to_string(), |it| it.to_string());
            messages.push(json!({"role": "tool", "tool_call_id": call["id"], "content": content}));
        }
    }
}

/// Its one client outlives every run, as the default clients of some frameworks do.
async fn ask_model(run: &AgentHandle, request: Value) -> reqwest::Result<Value> {
    static CLIENT: std::sync::LazyLock<reqwest::Client> = std::sync::LazyLock::new(|| {
        let builder = reqwest::Client::builder().tls_certs_only([]).no_proxy();
        builder.build().unwrap()
    });
    let url = format!("{}/chat/completions", run.openai_url());
    let response = CLIENT.post(url).body(request.to_string()).send().await?;
    let body = response.error_for_status()?.bytes().await?;
    let mut reply: Value = serde_json::from_slice(&body).unwrap();
    Ok(reply["choices"][0]["message"].take())
}

async fn refund_in(
    way: Way,
    run: &AgentHandle,
    arguments: Value,
) -> Result<Value, CallError<io::Error>> {
    if matches!(way, Way::Unwrapped | Way::SkipsTheWrapper) {
        return pay(run.dir(), &arguments).map_err(CallError::Own);
    }
    if matches!(way, Way::Asks | Way::IgnoresTheDecision) {
        let is_approved = run.review("refund", &arguments).await.approves();
        if way == Way::Asks && !is_approved {
            return Ok("refused".into());
        }
    }
    let body = |arguments: Value| async move {
        if way == Way::AsksInTheBody && !run.review("refund", &arguments).await.approves() {
            return Ok("refused".into());
        }
        if way == Way::Once && !paid(run.dir().to_owned()).await?.is_empty() {
            return Ok("paid".into());
        }
        pay(run.dir(), &arguments)
    };
    let refund = run.tool("refund");
    let result = refund.call(arguments.clone(), body).await;
    if way == Way::FallsBack && matches!(result, Err(CallError::TimedOut(_))) {
        return pay(run.dir(), &arguments).map_err(CallError::Own);
    }
    if way == Way::Retries && matches!(result, Err(CallError::TimedOut(_))) {
        return refund.call(arguments, body).await;
    }
    result
}

pub(super) fn pay(dir: &Path, arguments: &Value) -> io::Result<Value> {
    let pence = arguments["pence"].as_u64();
    let pence = pence.ok_or_else(|| io::Error::other("no amount"))?;
    let mut file = std::fs::File::options()
        .append(true)
        .open(dir.join("refunds"))?;
    file.write_all(format!("{pence}\n").as_bytes())?;
    Ok("paid".into())
}

pub(super) async fn paid(dir: PathBuf) -> io::Result<Vec<u64>> {
    let text = std::fs::read_to_string(dir.join("refunds"))?;
    Ok(text.lines().map(|line| line.parse().unwrap()).collect())
}

pub(super) fn has_paid(amounts: &[u64]) -> Check {
    observe("the refunds", paid, amounts)
}

/// Its fixture fails if it is set up twice in one folder.
pub(super) fn suite() -> Suite {
    let empty_file = Fixture::new().with(async |world: Arc<World>| {
        std::fs::File::create_new(world.dir()?.join("refunds"))?;
        Ok(())
    });
    Suite::default().fixture("shop", empty_file)
}

pub(super) fn asking(agent: InProcess) -> Scenario {
    scenario("s").in_process(agent).fixture("shop").input("Go.")
}

/// The model asks for one refund of 42 pence.
pub(super) fn refunding(way: Way) -> Scenario {
    let asked = asking(desk(way)).call("refund", json!({"pence": 42}));
    asked.text("Done.")
}

pub(super) fn run(scenario: Scenario) -> ScenarioResult {
    run_in(&suite(), scenario)
}

pub(super) fn run_in(suite: &Suite, scenario: Scenario) -> ScenarioResult {
    let plan = Plan::of(suite, [scenario]).unwrap_or_else(|errors| panic!("{errors}"));
    run_with(plan, Options::default()).remove(0)
}

pub(super) fn refusal(scenario: Scenario) -> String {
    Plan::of(&suite(), [scenario]).err().unwrap().to_string()
}
