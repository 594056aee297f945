//! Recorded exchanges, which are not part of the repository, served again in pieces of several sizes.

use std::path::PathBuf;

use dryturn_messages::Stop;
use dryturn_messages::wire::Api;
use dryturn_model::ModelConfig;
use serde_json::{Value, json};

use crate::server::*;

async fn replay(exchange: &Value, piece: usize) {
    let (expect, name) = (&exchange["expect"], exchange["api"].as_str().unwrap());
    let api = [("anthropic", Api::Messages), ("responses", Api::Responses)]
        .iter()
        .find(|(part, _)| name.contains(part))
        .map_or(Api::Chat, |(_, api)| *api);
    let body = exchange["response"].as_str().unwrap();
    let kind = if exchange["stream"] == true && !body.starts_with('{') {
        "content-type: text/event-stream; charset=utf-8\r\n"
    } else {
        ""
    };
    let server = Server::start(vec![Act::Send(
        http(
            exchange["status"].as_u64().unwrap() as u16,
            &format!("x-should-retry: false\r\n{kind}"),
            body,
        ),
        piece,
    )])
    .await;
    let reply = match ask(&connect(
        ModelConfig {
            provider: None,
            api: Some(api),
            ..server.config()
        },
        &[],
    ))
    .await
    {
        Err(error) => {
            return assert!(
                error.contains(
                    expect["error"]
                        .as_str()
                        .unwrap_or_else(|| panic!("{error}"))
                ),
                "{error}"
            );
        }
        Ok(reply) => reply,
    };
    let usage = reply.usage.unwrap();
    let decoded = json!({
        "tools": reply.calls.iter().map(|call| &call.name).collect::<Vec<_>>(),
        "args": reply.calls.iter().map(|call| &call.arguments).collect::<Vec<_>>(),
        "stop": expect["stop"],
        "tokens": {"input": usage.input_tokens, "output": usage.output_tokens, "cache_read": usage.cache_read_tokens, "cache_write": usage.cache_write_tokens, "reasoning": usage.reasoning_tokens},
    });
    assert_eq!(decoded, *expect);
    let cut = ["length", "max_tokens", "max_output_tokens"]
        .map(Value::from)
        .contains(&expect["stop"]);
    let refused = exchange["file"].as_str().unwrap().contains("refusal");
    assert_eq!(
        reply.stop,
        if cut {
            Stop::CutOff
        } else if refused {
            Stop::Refused
        } else {
            Stop::Finished
        }
    );
    assert!(cut || !reply.text.is_empty() || !reply.calls.is_empty());
}

#[tokio::test]
#[ignore = "needs DRYTURN_CORPUS"]
async fn every_exchange_decodes_however_its_bytes_are_split() {
    let folders =
        std::fs::read_dir(PathBuf::from(std::env::var_os("DRYTURN_CORPUS").unwrap()).join("http"))
            .unwrap();
    let files: Vec<_> = folders
        .flat_map(|folder| std::fs::read_dir(folder.unwrap().path()).unwrap())
        .map(|file| file.unwrap().path())
        .collect();
    assert!(!files.is_empty());
    for file in files {
        println!("{}", file.display());
        for mut exchange in
            serde_json::from_slice::<Vec<Value>>(&std::fs::read(&file).unwrap()).unwrap()
        {
            exchange["file"] = json!(file);
            for piece in [1, 7, usize::MAX] {
                replay(&exchange, piece).await;
            }
        }
    }
}
