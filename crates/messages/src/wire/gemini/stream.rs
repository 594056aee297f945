//! Streams of `streamGenerateContent`, in which each event is a response with the next parts.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::response::is_blocked_prompt;
use crate::wire::events::Stream;
use crate::wire::values::take;

/// What has come so far of one candidate.
#[derive(Default)]
struct Candidate {
    fields: Map<String, Value>,
    /// They are not joined, since a signature belongs to the part that it came on.
    parts: Vec<Value>,
}

pub(super) fn read(stream: Stream) -> Option<Value> {
    let mut response = Map::new();
    let mut candidates: BTreeMap<u64, Candidate> = BTreeMap::new();
    for mut event in stream.events {
        if let Value::Array(chunks) = take(&mut event, "/candidates") {
            for chunk in chunks {
                let index = chunk["index"].as_u64().unwrap_or(0);
                candidates.entry(index).or_default().add(chunk)?;
            }
        }
        // Token counts are running totals, so they replace the earlier ones.
        replace_fields(&mut response, event);
    }
    let candidates = candidates.into_values().map(Candidate::whole).collect();
    response.insert("candidates".to_owned(), candidates);
    let response = Value::Object(response);
    let has_ended = response["candidates"][0]["finishReason"].is_string();
    (has_ended || is_blocked_prompt(&response)).then_some(response)
}

impl Candidate {
    fn add(&mut self, mut chunk: Value) -> Option<()> {
        match take(&mut chunk, "/content/parts") {
            Value::Array(parts) => self.parts.extend(parts),
            Value::Null => {}
            _ => return None,
        }
        replace_fields(&mut self.fields, chunk);
        Some(())
    }

    fn whole(mut self) -> Value {
        let content = json!({"role": "model", "parts": self.parts});
        self.fields.insert("content".to_owned(), content);
        self.fields.into()
    }
}

fn replace_fields(whole: &mut Map<String, Value>, chunk: Value) {
    if let Value::Object(fields) = chunk {
        whole.extend(fields.into_iter().filter(|(_, value)| !value.is_null()));
    }
}
