//! Reading a provider's response.

use std::collections::HashMap;
use std::fmt;

use serde_json::{Value, json};

use super::request::without_nulls;
use super::{Api, Raw, Reader, read_usage, stream};
use crate::{Message, Reply, Stop, too_deep};

/// A response that holds no reply.
#[derive(Clone, Debug, PartialEq)]
pub struct WireError {
    /// What the provider said, or what is wrong with the response.
    pub message: String,
    /// The provider's names and numbers for the error, such as `overloaded_error`.
    pub codes: Vec<String>,
}

impl WireError {
    /// The code of a stream that ended before its reply did.
    pub const CUT_SHORT: &str = "cut_short";

    pub(super) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            codes: Vec::new(),
        }
    }

    /// The error that a body or an event reports, if it reports one.
    pub fn reported(body: &Value) -> Option<Self> {
        let nested = [
            &body["error"],
            &body["response"]["error"],
            &body["choices"][0]["error"],
            &body[0]["error"],
        ]
        .into_iter()
        .find(|error| !error.is_null());
        let error =
            nested.or((body["type"] == "error" || body["object"] == "error").then_some(body))?;
        let codes = ["type", "code", "status_code"]
            .iter()
            .filter_map(|key| error.get(key).filter(|code| !code.is_null()));
        Some(Self {
            message: crate::json_text(error.get("message").unwrap_or(error)).into_owned(),
            codes: codes
                .map(|code| crate::json_text(code).into_owned())
                .collect(),
        })
    }
}

impl fmt::Display for WireError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for WireError {}

impl Api {
    /// The reply in a whole stream of server-sent events.
    pub fn reply_from_events(self, events: &str) -> Result<Reply, WireError> {
        self.reply_from_json(&stream::assemble(self, events)?.to_string())
    }

    /// The reply in a response's JSON.
    pub fn reply_from_json(self, json: &str) -> Result<Reply, WireError> {
        let unreadable =
            |cause: String| WireError::new(format!("the response cannot be read: {cause}"));
        let mut body: Value =
            serde_json::from_str(json).map_err(|cause| unreadable(cause.to_string()))?;
        WireError::reported(&body).map_or(Ok(()), Err)?;
        let (key, stop) = match self {
            Self::Chat if body["choices"][0]["message"].is_object() => {
                ("choices", &body["choices"][0]["finish_reason"])
            }
            Self::Responses
                if body["output"].is_array()
                    && body["incomplete_details"]["reason"] == "content_filter" =>
            {
                ("output", &body["incomplete_details"]["reason"])
            }
            Self::Responses if body["output"].is_array() => ("output", &body["status"]),
            Self::Messages if body["content"].is_array() => ("content", &body["stop_reason"]),
            _ => return Err(unreadable("it holds no message".to_owned())),
        };
        let stop = stop.as_str().unwrap_or_default();
        if too_deep(&body)
            || [
                "error",
                "failed",
                "cancelled",
                "queued",
                "in_progress",
                "insufficient_system_resource",
            ]
            .contains(&stop)
        {
            return Err(unreadable(if too_deep(&body) {
                "it nests too deeply".to_owned()
            } else {
                format!("its status is `{stop}`")
            }));
        }
        // Read from the text and not from `body`, in which a repeated key has already been lost.
        let fields: HashMap<String, Raw<'_>> =
            serde_json::from_str(json).map_err(|cause| unreadable(cause.to_string()))?;
        let mut reader = Reader::of_replies();
        match self {
            Self::Chat => fields[key]
                .read::<Vec<Raw<'_>>>()
                .and_then(|choices| reader.entries(&choices[..1])),
            Self::Responses => reader.list(fields[key]),
            Self::Messages => serde_json::from_str(json)
                .map_err(|cause| cause.to_string())
                .and_then(|whole| reader.entry(whole)),
        }
        .map_err(unreadable)?;
        reader.messages.push(Message::Assistant(Reply::default()));
        reader.conclude(0, None, stop);
        let mut reply = Reply {
            usage: read_usage(&body["usage"]),
            model: body["model"].as_str().map(str::to_owned),
            ..joined(reader.messages)
        };
        reply.native = self
            .echo(body[key].take(), &mut reply)
            .map(|echo| (self, echo));
        Ok(reply)
    }

    /// What to send back in later requests. Calls without an id are given one, here and in `reply`.
    fn echo(self, mut said: Value, reply: &mut Reply) -> Option<Vec<Value>> {
        let unnamed = reply
            .calls
            .iter_mut()
            .enumerate()
            .filter(|(_, call)| call.id.is_empty());
        let named: Vec<_> = unnamed
            .map(|(position, call)| {
                call.id = format!("call_{position}");
                position
            })
            .collect();
        if reply.calls.is_empty() && (reply.text.trim().is_empty() || reply.stop != Stop::Finished)
        {
            return None;
        }
        match self {
            Self::Chat => {
                let mut message = said[0]["message"].take();
                for position in named {
                    message
                        .get_mut("tool_calls")?
                        .get_mut(position)?
                        .as_object_mut()?
                        .insert("id".to_owned(), reply.calls[position].id.as_str().into());
                }
                message.as_object_mut()?.retain(|key, field| {
                    key != "annotations" && field.as_array().is_none_or(|list| !list.is_empty())
                });
                message["role"] = "assistant".into();
                Some(vec![without_nulls(message)])
            }
            _ if !named.is_empty() => None,
            Self::Responses => said.as_array().cloned(),
            Self::Messages => {
                let blocks = said.as_array_mut()?;
                blocks.retain(|block| block["type"] != "text" || block["text"] != "");
                // A stream's arguments were put together as text.
                for input in blocks
                    .iter_mut()
                    .filter_map(|block| block.get_mut("input"))
                    .filter(|input| !input.is_object())
                {
                    *input = crate::Arguments::from(input.take())
                        .object()
                        .cloned()
                        .unwrap_or(json!({}));
                }
                Some(vec![json!({"role": "assistant", "content": said})])
            }
        }
    }
}

/// One response is one reply, however many items it came in.
fn joined(messages: Vec<Message>) -> Reply {
    let mut whole = Reply::default();
    for message in messages {
        if let Message::Assistant(part) = message {
            whole.text += if whole.text.is_empty() || part.text.is_empty() {
                ""
            } else {
                "\n"
            };
            whole.text += &part.text;
            whole.calls.extend(part.calls);
            whole.stop = if whole.stop == Stop::Finished {
                part.stop
            } else {
                whole.stop
            };
        }
    }
    whole
}
