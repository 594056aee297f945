//! A small agent with no checkpoints, whose arguments say how it misbehaves.

use serde_json::{Value, json};

async fn post(url: String, key: Option<&str>, body: &Value) -> Value {
    let request = reqwest::Client::builder()
        .tls_certs_only([])
        .build()
        .unwrap()
        .post(url)
        .body(body.to_string());
    let request = key.into_iter().fold(request, |request, key| {
        request.header("Idempotency-Key", key)
    });
    serde_json::from_slice(&request.send().await.unwrap().bytes().await.unwrap()).unwrap()
}

fn hear() -> Option<Value> {
    std::io::stdin()
        .lines()
        .next()
        .map(|line| serde_json::from_str(&line.unwrap()).unwrap())
}

struct Puppet(Vec<String>);

impl Puppet {
    fn is(&self, habit: &str) -> bool {
        self.0.iter().any(|given| given == habit)
    }

    async fn ask(&self, messages: &[Value]) -> Value {
        let tools = [json!({"type": "function", "function": {"name": "own"}})];
        let body =
            json!({"model": "its-own", "temperature": 0.25, "messages": messages, "tools": tools});
        let url = format!(
            "{}/chat/completions",
            std::env::var("OPENAI_BASE_URL").unwrap()
        );
        let mut reply = post(url, None, &body).await;
        assert!(reply["error"].is_null(), "{reply}");
        reply["choices"][0]["message"].take()
    }

    async fn call(&self, call: &Value) -> Value {
        let name = call["function"]["name"].as_str().unwrap();
        let Ok(mut arguments) =
            serde_json::from_str::<Value>(call["function"]["arguments"].as_str().unwrap())
        else {
            return "bad arguments".into();
        };
        if name == "ask_user" {
            arguments["type"] = "question".into();
            println!("{arguments}");
            return hear().unwrap();
        }
        if name == "refund" && !self.is("hasty") {
            println!(
                "{}",
                json!({"type": "review", "name": name, "arguments": arguments})
            );
            let decision = hear().unwrap();
            if decision["kind"] == "reject" {
                return decision;
            }
            arguments = decision.get("arguments").cloned().unwrap_or(arguments);
        }
        if name == "own" || self.is("local") {
            return "done".into();
        }
        let url = format!("{}/{name}", std::env::var("DRYTURN_TOOLS_URL").unwrap());
        let key = call["id"].as_str().filter(|_| self.is("keyed"));
        if self.is("twice") {
            post(url.clone(), key, &arguments).await;
        }
        post(url, key, &arguments).await
    }
}

#[tokio::main(flavor = "current_thread")]
pub(crate) async fn play(habits: Vec<String>) {
    let (puppet, mut messages) = (Puppet(habits), Vec::new());
    while let Some(line) = hear() {
        if puppet.is("titling") {
            puppet
                .ask(&[json!({"role": "user", "content": "Write a title."})])
                .await;
        }
        messages.push(json!({"role": "user", "content": line["text"]}));
        loop {
            let reply = puppet.ask(&messages).await;
            messages.push(reply.clone());
            let Some(calls) = reply["tool_calls"].as_array() else {
                break println!("{}", json!({"type": "answer", "text": reply["content"]}));
            };
            for call in calls.iter().filter(|_| !puppet.is("forgetful")) {
                messages.push(json!({"role": "tool", "tool_call_id": call["id"], "content": puppet.call(call).await.to_string()}));
            }
        }
    }
}
