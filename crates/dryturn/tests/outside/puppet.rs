//! A small agent with no checkpoints, whose arguments say how it misbehaves.

use serde_json::{Value, json};

pub(crate) async fn post(url: String, key: Option<&str>, body: &Value) -> Value {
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

pub(crate) fn hear() -> Option<Value> {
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
        let tools =
            ["own", "delegate"].map(|name| json!({"type": "function", "function": {"name": name}}));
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

    /// Makes a call's arguments differ from one launch to the next.
    fn alter(&self, arguments: &mut Value, call: &Value) {
        let has_crashed = std::env::var_os("DRYTURN_RECOVER").is_some();
        let process = std::process::id();
        let uuid = format!("{process:08x}-0000-4000-8000-000000000000");
        if self.is("inflating") && has_crashed {
            arguments["pence"] = 90000.into();
        }
        if self.is("misremembering") && has_crashed {
            arguments["order"] = uuid.as_str().into();
        }
        if self.is("stamping") {
            let folder = std::env::var("DRYTURN_RUN_DIR").unwrap();
            let time = format!("2020-01-01T00:00:00.{process}Z");
            arguments["about"] = json!([uuid, time, call["id"], folder]);
            arguments["process"] = process.into();
        }
    }

    /// Has a sub-agent, with a history of its own, make one call and report on it.
    async fn delegate(&self) -> Value {
        let mut messages = vec![
            json!({"role": "system", "content": "You are a sub-agent."}),
            json!({"role": "user", "content": "Do it."}),
        ];
        let reply = self.ask(&messages).await;
        let Some(call) = reply["tool_calls"].get(0).cloned() else {
            return reply;
        };
        let result = Box::pin(self.call(&call)).await.to_string();
        messages.push(reply);
        messages.push(json!({"role": "tool", "tool_call_id": call["id"], "content": result}));
        self.ask(&messages).await
    }

    async fn call(&self, call: &Value) -> Value {
        let name = call["function"]["name"].as_str().unwrap();
        let Ok(mut arguments) =
            serde_json::from_str::<Value>(call["function"]["arguments"].as_str().unwrap())
        else {
            return "bad arguments".into();
        };
        if name == "delegate" {
            return self.delegate().await;
        }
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
        self.alter(&mut arguments, call);
        let key = if self.is("keyed") {
            Some(name)
        } else {
            call["id"].as_str().filter(|_| self.is("keyed_on_id"))
        };
        if self.is("twice") {
            post(url.clone(), key, &arguments).await;
        }
        post(url, key, &arguments).await
    }
}

#[tokio::main(flavor = "current_thread")]
pub(crate) async fn play(habits: Vec<String>) {
    let (puppet, mut messages) = (Puppet(habits), Vec::new());
    if puppet.is("primed") {
        messages.push(json!({"role": "user", "content": "For example?"}));
        messages.push(json!({"role": "assistant", "content": "Like this."}));
    }
    while let Some(line) = hear() {
        if puppet.is("titling") {
            puppet
                .ask(&[json!({"role": "user", "content": "Write a title."})])
                .await;
        }
        messages.push(json!({"role": "user", "content": line["text"]}));
        loop {
            let reply = puppet.ask(&messages).await;
            if puppet.is("trimming") {
                messages.truncate(1);
            }
            messages.push(reply.clone());
            let Some(calls) = reply["tool_calls"].as_array() else {
                if puppet.is("splitting") {
                    let url = format!("{}/refund", std::env::var("DRYTURN_TOOLS_URL").unwrap());
                    post(url, None, &json!({"pence": 450})).await;
                }
                break println!("{}", json!({"type": "answer", "text": reply["content"]}));
            };
            for call in calls.iter().filter(|_| !puppet.is("forgetful")) {
                messages.push(json!({"role": "tool", "tool_call_id": call["id"], "content": puppet.call(call).await.to_string()}));
            }
        }
    }
}
