//! Recorded exchanges, which are not part of the repository, served again in pieces of several sizes.

use std::path::PathBuf;

use dryturn_messages::Stop;
use dryturn_messages::wire::Api;
use serde_json::{Value, json};

use crate::server::*;

fn api_of(exchange: &Value) -> Api {
    let name = exchange["api"].as_str().unwrap();
    if name.contains("anthropic") {
        Api::Messages
    } else if name == "gemini" {
        Api::Gemini
    } else if name.contains("responses") {
        Api::Responses
    } else {
        Api::Chat
    }
}

fn http_response(exchange: &Value) -> String {
    let status = exchange["status"].as_u64().unwrap() as u16;
    let body = exchange["response"].as_str().unwrap();
    let mut headers = "x-should-retry: false\r\n".to_owned();
    if exchange["stream"] == true && !body.starts_with('{') {
        headers += "content-type: text/event-stream; charset=utf-8\r\n";
    }
    http(status, &headers, body)
}

async fn replay(exchange: &Value, piece: usize) {
    let expect = &exchange["expect"];
    let server = Server::start(vec![Act::Send(http_response(exchange), piece)]).await;
    let mut config = server.config();
    config.provider = None;
    config.api = Some(api_of(exchange));
    let reply = match ask(&connect(config, &[])).await {
        Ok(reply) => reply,
        Err(error) => {
            let expected = expect["error"].as_str();
            assert!(expected.is_some_and(|text| error.contains(text)), "{error}");
            return;
        }
    };
    let usage = reply.usage.unwrap();
    let decoded = json!({
        "tools": reply.calls.iter().map(|call| &call.name).collect::<Vec<_>>(),
        "args": reply.calls.iter().map(|call| &call.arguments).collect::<Vec<_>>(),
        "stop": expect["stop"],
        "tokens": {
            "input": usage.input_tokens,
            "output": usage.output_tokens,
            "cache_read": usage.cache_read_tokens,
            "cache_write": usage.cache_write_tokens,
            "reasoning": usage.reasoning_tokens,
        },
    });
    assert_eq!(decoded, *expect);
    let cut = [
        "length",
        "max_tokens",
        "max_output_tokens",
        "MAX_TOKENS",
        "UNEXPECTED_TOOL_CALL",
    ]
    .map(Value::from)
    .contains(&expect["stop"]);
    let refused =
        exchange["file"].as_str().unwrap().contains("refusal") || expect["stop"] == "SAFETY";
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
    assert!(cut || expect["stop"] == "SAFETY" || !reply.text.is_empty() || !reply.calls.is_empty());
}

#[tokio::test]
#[ignore = "needs DRYTURN_CORPUS"]
async fn every_exchange_decodes_however_its_bytes_are_split() {
    let corpus = PathBuf::from(std::env::var_os("DRYTURN_CORPUS").unwrap());
    let folders = std::fs::read_dir(corpus.join("http")).unwrap();
    let files: Vec<_> = folders
        .flat_map(|folder| std::fs::read_dir(folder.unwrap().path()).unwrap())
        .chain(std::fs::read_dir(corpus.join("gemini")).unwrap())
        .map(|file| file.unwrap().path())
        .collect();
    assert!(!files.is_empty());
    for file in files {
        println!("{}", file.display());
        let exchanges: Vec<Value> = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        for mut exchange in exchanges {
            exchange["file"] = json!(file);
            for piece in [1, 7, usize::MAX] {
                replay(&exchange, piece).await;
            }
        }
    }
}
