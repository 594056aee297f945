//! What a program may ask of a provider, other than a reply: its models, embeddings, a count of tokens.
//!
//! A real provider is asked. Without one, the answers are stand-ins that let the program go on.

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::http::StatusCode;
use axum::response::Response;
use base64::prelude::{BASE64_STANDARD, Engine};
use dryturn_messages::json_text;
use dryturn_messages::wire::{Api, Service, ServiceRequest, ServiceResponse};
use serde_json::{Value, json};

use super::response::{error_response, json_response, with_head};
use super::state::Shared;
use crate::findings::Fault;

/// The name of the one model that is listed.
const LISTED_MODEL: &str = "dryturn";
const BYTES_PER_TOKEN: usize = 4;
const DEFAULT_DIMENSIONS: usize = 1536;
/// The most numbers that one response with embeddings has.
const MAX_NUMBERS: usize = 1 << 23;

pub(super) async fn answer(shared: &Shared, asked: ServiceRequest<'_>) -> Response {
    let passed_on = match &shared.model {
        Some(model) => model.pass_on(asked).await,
        None => Ok(None),
    };
    match passed_on {
        Ok(Some(answered)) => relayed(shared, asked, answered),
        Ok(None) => match stand_in(asked) {
            Ok(body) => json_response(StatusCode::OK, &body),
            Err(why) => error_response(StatusCode::BAD_REQUEST, &why),
        },
        Err(why) => {
            shared.recorder().note_fault(Fault::Model(why.to_string()));
            error_response(StatusCode::BAD_REQUEST, &why.to_string())
        }
    }
}

/// Embeddings are paid for and decide what the program finds, so they count as a reply does.
fn relayed(shared: &Shared, asked: ServiceRequest<'_>, answered: ServiceResponse) -> Response {
    let mut response = answered.response;
    if asked.service == Service::Embeddings {
        let mut recorder = shared.recorder();
        if response.is_success() {
            recorder.note_accepted(asked.request.body);
            recorder.note_embeddings(answered.usage);
        } else {
            let why = format!("a request for embeddings got HTTP {}", response.status);
            recorder.note_refused(asked.request.body, Fault::Model(why));
        }
    }
    let body = std::mem::take(&mut response.body);
    with_head(&response, body.into())
}

fn stand_in(asked: ServiceRequest<'_>) -> Result<Value, String> {
    let body = asked.request.body;
    let tokens = body.len().div_ceil(BYTES_PER_TOKEN);
    match asked.service {
        Service::TokenCount if asked.api == Api::Gemini => Ok(json!({"totalTokens": tokens})),
        _ if asked.api == Api::Gemini => Err(format!(
            "dryturn serves {} only from a real Gemini model",
            asked.path
        )),
        Service::Models => Ok(models(asked.path)),
        Service::TokenCount => {
            Ok(json!({"object": "response.input_tokens", "input_tokens": tokens}))
        }
        Service::Embeddings => {
            let request = serde_json::from_str(body).map_err(|cause| cause.to_string())?;
            embeddings(&request, tokens)
        }
        _ => Err(format!("dryturn does not serve {}", asked.path)),
    }
}

/// The list of models, or whichever one `path` names, with both OpenAI's fields and Anthropic's.
fn models(path: &str) -> Value {
    let model = |name: &str| {
        json!({
            "id": name,
            "object": "model",
            "created": 0,
            "owned_by": LISTED_MODEL,
            "type": "model",
            "display_name": name,
            "created_at": "1970-01-01T00:00:00Z",
            "lifecycle": "active",
        })
    };
    match path.split_once("/models/") {
        Some((_, name)) => model(&percent_encoding::percent_decode_str(name).decode_utf8_lossy()),
        None => json!({
            "object": "list",
            "data": [model(LISTED_MODEL)],
            "has_more": false,
            "first_id": LISTED_MODEL,
            "last_id": LISTED_MODEL,
        }),
    }
}

fn embeddings(request: &Value, tokens: usize) -> Result<Value, String> {
    let inputs = match &request["input"] {
        Value::Null => return Err("it has no `input`".to_owned()),
        Value::Array(list) if !list.iter().all(Value::is_number) => list.as_slice(),
        text_or_tokens => std::slice::from_ref(text_or_tokens),
    };
    let dimensions = match request["dimensions"].as_u64() {
        Some(dimensions) => usize::try_from(dimensions).unwrap_or(usize::MAX),
        None => DEFAULT_DIMENSIONS,
    };
    if !(1..=MAX_NUMBERS).contains(&dimensions.saturating_mul(inputs.len())) {
        return Err(format!(
            "`dimensions` times the number of inputs must be from 1 to {MAX_NUMBERS}"
        ));
    }
    let mut data = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        let vector = word_counts(&json_text(input), dimensions);
        let embedding = if request["encoding_format"] == "base64" {
            let bytes: Vec<u8> = vector.into_iter().flat_map(f32::to_le_bytes).collect();
            json!(BASE64_STANDARD.encode(bytes))
        } else {
            json!(vector)
        };
        data.push(json!({"object": "embedding", "index": index, "embedding": embedding}));
    }
    Ok(json!({
        "object": "list",
        "model": request["model"],
        "data": data,
        "usage": {"prompt_tokens": tokens, "total_tokens": tokens},
    }))
}

/// A vector of length 1 that counts the words of `text`, so that texts with the same words are near.
fn word_counts(text: &str, dimensions: usize) -> Vec<f32> {
    let text = text.to_lowercase();
    let mut words: Vec<_> = text.split(|it: char| !it.is_alphanumeric()).collect();
    words.retain(|word| !word.is_empty());
    if words.is_empty() {
        words.push("");
    }
    let mut counts = vec![0.0_f32; dimensions];
    for word in words {
        let mut hasher = DefaultHasher::new();
        word.hash(&mut hasher);
        counts[hasher.finish() as usize % dimensions] += 1.0;
    }
    let length = counts.iter().map(|count| count * count).sum::<f32>().sqrt();
    counts.into_iter().map(|count| count / length).collect()
}
