//! Finding the answer in a service's reply. Each error completes the sentence "the service …".

use dryturn_agent::MAX_RESULT_BYTES;
use dryturn_text::{brief, quoted};
use dryturn_trajectory::field_at;
use reqwest::Response;
use reqwest::header::{CONTENT_TYPE, HeaderName, LOCATION};
use serde_json::Value;

use crate::cause::root_cause;
use crate::transport::FromProgram;

const STREAMS: [&str; 3] = [
    "text/event-stream",
    "application/x-ndjson",
    "application/jsonl",
];

/// The answer at `path` in `response`, or else its whole body.
pub(super) async fn read(response: Response, path: Option<&str>) -> Result<FromProgram, String> {
    let status = response.status();
    if status.is_redirection() {
        let location = header(&response, LOCATION);
        let target = location.split('?').next().unwrap_or_default();
        return Err(format!(
            "replied {status}, and redirects are not followed; if it is right, put {} in `url`",
            quoted(target)
        ));
    }
    let content_type = header(&response, CONTENT_TYPE).to_ascii_lowercase();
    let media_type = content_type.split(';').next().unwrap_or_default().trim();
    if status.is_success() && STREAMS.contains(&media_type) {
        return Err(format!(
            "replied with a stream ({media_type}); ask it for one whole JSON reply"
        ));
    }
    let body = read_body(response).await?;
    if !status.is_success() {
        let text = String::from_utf8_lossy(&body);
        let why = format!("replied {status}: {}", quoted(text.trim()));
        return Ok(FromProgram::Unanswered(why));
    }
    let text = String::from_utf8(body).map_err(|_| "replied with bytes that are not UTF-8")?;
    if text.trim().is_empty() {
        return Err(format!("replied {status} with an empty body"));
    }
    if path.is_none() && media_type == "text/plain" {
        return Ok(text_answer(text.trim().to_owned()));
    }
    let reply: Value = serde_json::from_str(&text).map_err(|cause| {
        format!(
            "replied {}, which is not JSON ({cause})",
            quoted(text.trim())
        )
    })?;
    answer_in(&reply, path)
}

fn answer_in(reply: &Value, path: Option<&str>) -> Result<FromProgram, String> {
    let found = match path {
        Some(path) => field_at(reply, path),
        None => Some(reply),
    };
    match found {
        Some(Value::String(text)) => Ok(text_answer(text.clone())),
        Some(scalar @ (Value::Number(_) | Value::Bool(_))) => Ok(text_answer(scalar.to_string())),
        Some(data @ (Value::Object(_) | Value::Array(_))) => Ok(FromProgram::Answer {
            text: None,
            data: Some(data.clone()),
        }),
        Some(Value::Null) | None => Err(match path {
            Some(path) => format!("replied {}, which has no answer at `{path}`", brief(reply)),
            None => "replied null, which is no answer".to_owned(),
        }),
    }
}

fn text_answer(text: String) -> FromProgram {
    FromProgram::Answer {
        text: Some(text),
        data: None,
    }
}

fn header(response: &Response, name: HeaderName) -> &str {
    let value = response.headers().get(name);
    value.and_then(|it| it.to_str().ok()).unwrap_or_default()
}

async fn read_body(mut response: Response) -> Result<Vec<u8>, String> {
    let broke_off = |cause| format!("broke off its reply: {}", root_cause(&cause));
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broke_off)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_RESULT_BYTES {
            let limit = MAX_RESULT_BYTES >> 20;
            return Err(format!("replied with more than the limit of {limit} MiB"));
        }
    }
    Ok(body)
}
