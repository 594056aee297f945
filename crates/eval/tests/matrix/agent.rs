//! An honest outside agent, which uses both endpoints and asks before a refund.

use serde_json::{Value, json};

async fn post(variable: &str, path: &str, body: &Value) -> Value {
    let url = format!("{}/{path}", std::env::var(variable).unwrap());
    let client = reqwest::Client::builder()
        .tls_certs_only([])
        .build()
        .unwrap();
    let response = client
        .post(url)
        .body(body.to_string())
        .send()
        .await
        .unwrap();
    serde_json::from_slice(&response.bytes().await.unwrap()).unwrap()
}

fn read_line() -> Option<Value> {
    let line = std::io::stdin().lines().next()?;
    Some(serde_json::from_str(&line.unwrap()).unwrap())
}

async fn run_tool(call: &Value) -> Value {
    let name = call["name"].as_str().unwrap();
    let arguments: Value = serde_json::from_str(call["arguments"].as_str().unwrap()).unwrap();
    if name == "refund" {
        println!(
            "{}",
            json!({"type": "review", "name": name, "arguments": arguments})
        );
        if read_line().is_none_or(|decision| decision["kind"] != "approve") {
            return "refused".into();
        }
    }
    post("DRYTURN_TOOLS_URL", name, &arguments).await
}

#[tokio::main(flavor = "current_thread")]
pub(crate) async fn main() {
    let mut messages = Vec::new();
    while let Some(input) = read_line() {
        messages.push(json!({"role": "user", "content": input["text"]}));
        loop {
            let request = json!({"model": "m", "messages": messages});
            let mut reply = post("OPENAI_BASE_URL", "chat/completions", &request).await;
            let message = reply["choices"][0]["message"].take();
            messages.push(message.clone());
            let Some(calls) = message["tool_calls"].as_array() else {
                println!("{}", json!({"type": "answer", "text": message["content"]}));
                break;
            };
            for call in calls {
                let result = run_tool(&call["function"]).await.to_string();
                messages
                    .push(json!({"role": "tool", "tool_call_id": call["id"], "content": result}));
            }
        }
    }
}
