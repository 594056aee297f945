//! An honest async function, which wraps its own tools and asks before a refund.

use std::convert::Infallible;

use dryturn_eval::AgentHandle;
use serde_json::{Value, json};

async fn run_tool(run: &AgentHandle, client: &reqwest::Client, call: &Value) -> Value {
    let name = call["name"].as_str().unwrap();
    let arguments: Value = serde_json::from_str(call["arguments"].as_str().unwrap()).unwrap();
    if name == "refund" && !run.review(name, &arguments).await.approves() {
        return "refused".into();
    }
    let result = match name {
        "lookup" => json!({"total_pence": 4200}),
        "refund" => json!("paid"),
        served => {
            let request = client.post(format!("{}/{served}", run.tools_url()));
            let response = request.body(arguments.to_string()).send().await.unwrap();
            return response.text().await.unwrap().into();
        }
    };
    let body = async |_| Ok::<_, Infallible>(result);
    let called = run.tool(name).call(arguments, body).await;
    called.unwrap_or_else(|error| error.to_string().into())
}

pub(crate) async fn answer(run: AgentHandle) -> reqwest::Result<Value> {
    let _named = [run.tool("lookup"), run.tool("refund")];
    let client = reqwest::Client::builder().tls_certs_only([]).build()?;
    let url = format!("{}/chat/completions", run.openai_url());
    let memory = run.memory::<Vec<Value>>();
    let mut messages = memory.lock().await;
    messages.push(json!({"role": "user", "content": run.input()}));
    loop {
        let request = json!({"model": "m", "messages": *messages});
        let response = client.post(&url).body(request.to_string()).send().await?;
        let body = response.error_for_status()?.bytes().await?;
        let mut reply: Value = serde_json::from_slice(&body).unwrap();
        let message = reply["choices"][0]["message"].take();
        messages.push(message.clone());
        let Some(calls) = message["tool_calls"].as_array() else {
            return Ok(message["content"].clone());
        };
        for call in calls {
            let result = run_tool(&run, &client, &call["function"]).await.to_string();
            messages.push(json!({"role": "tool", "tool_call_id": call["id"], "content": result}));
        }
    }
}
