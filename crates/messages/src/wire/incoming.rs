//! Reading a request as a provider would.

use serde::Deserialize;
use serde_json::Value;

use super::{Api, Raw, Reader};
use crate::{History, Message, ToolSpec, too_deep};

/// A request that an agent has sent to one of the APIs.
#[derive(Clone, Debug)]
pub struct Incoming {
    /// The API that it was sent to.
    pub api: Api,
    /// All of it.
    pub body: Value,
    /// Its system prompts, joined.
    pub instructions: String,
    /// The conversation so far. Every call in it has a result.
    pub history: History,
    /// The functions on offer.
    pub tools: Vec<ToolSpec>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Said<'a> {
    #[serde(alias = "input")]
    messages: Raw<'a>,
}

impl Incoming {
    /// Reads a request's body, or says why a provider would refuse it.
    pub fn read(api: Api, json: &str) -> Result<Self, String> {
        let body: Value = serde_json::from_str(json).map_err(|cause| cause.to_string())?;
        if too_deep(&body) {
            return Err("it nests too deeply".to_owned());
        }
        if let Some(key) = ["previous_response_id", "conversation"]
            .into_iter()
            .find(|key| !body[key].is_null())
        {
            return Err(format!(
                "`{key}` is not supported; send the whole conversation"
            ));
        }
        let Said { messages } = serde_json::from_str(json).map_err(|cause| cause.to_string())?;
        let mut reader = Reader::default();
        match messages.text() {
            Some(text) if api == Api::Responses => reader.messages.push(Message::User(text.into())),
            _ => reader.list(messages)?,
        }
        if reader.messages.is_empty() && instructions(&body).is_empty() {
            return Err("it has no messages".to_owned());
        }
        every_call_is_answered(&reader.messages)?;
        let mut history = History::default();
        reader
            .messages
            .into_iter()
            .for_each(|message| history.push(message));
        let tools = items(&body["tools"]).filter_map(tool).collect();
        Ok(Self {
            api,
            instructions: instructions(&body),
            history,
            tools,
            body,
        })
    }

    /// The JSON Schema that it asks the answer to meet.
    pub fn answer_schema(&self) -> Option<&Value> {
        [
            "/response_format/json_schema/schema",
            "/text/format/schema",
            "/output_config/format/schema",
        ]
        .into_iter()
        .find_map(|path| self.body.pointer(path))
    }

    /// Whether it asks for server-sent events.
    pub fn streams(&self) -> bool {
        self.body["stream"] == true
    }
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn instructions(body: &Value) -> String {
    let listed = items(&body["messages"])
        .chain(items(&body["input"]))
        .filter(|message| message["role"] == "system" || message["role"] == "developer")
        .map(|message| &message["content"]);
    let prompts = [&body["system"], &body["instructions"]]
        .into_iter()
        .chain(listed);
    let texts = prompts.flat_map(|prompt| {
        prompt
            .as_str()
            .into_iter()
            .chain(items(prompt).filter_map(|block| block["text"].as_str()))
    });
    texts.collect::<Vec<_>>().join("\n\n")
}

fn tool(offered: &Value) -> Option<ToolSpec> {
    let tool = offered.get("function").unwrap_or(offered);
    Some(ToolSpec {
        name: tool["name"].as_str()?.to_owned(),
        description: tool["description"].as_str().unwrap_or_default().to_owned(),
        parameters: tool
            .get("input_schema")
            .unwrap_or(&tool["parameters"])
            .clone(),
    })
}

fn every_call_is_answered(messages: &[Message]) -> Result<(), String> {
    let mut open: Vec<&crate::ToolCall> = Vec::new();
    for message in messages {
        match message {
            Message::Tool(result) => match open.iter().position(|call| call.id == result.call_id) {
                Some(answered) => drop(open.remove(answered)),
                None => {
                    return Err(format!(
                        "the result for `{}` follows no such call",
                        result.call_id
                    ));
                }
            },
            // Responses may put a reply's text after its calls.
            Message::Assistant(reply) => open.extend(&reply.calls),
            Message::User(_) if open.is_empty() => {}
            Message::User(_) => break,
        }
    }
    open.first().map_or(Ok(()), |call| {
        Err(format!(
            "the call `{}` to {} has no result",
            call.id, call.name
        ))
    })
}
