//! What a provider charges for, beside the tokens that [`Usage`](crate::Usage) counts.

use serde_json::Value;

use crate::ToolCall;

/// The provider's own tools whose fee a response does not let us work out.
const TOOLS_OF_UNKNOWN_COST: [&str; 3] = ["code_interpreter", "image_generation", "shell"];

/// What bears on the cost of one live reply.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Billing {
    /// The tier that served it, such as `priority` or `flex`.
    pub service_tier: Option<String>,
    /// The part of the cache writes that is kept for an hour.
    pub cache_write_1h_tokens: u64,
    /// The part of the input that is audio.
    pub input_audio_tokens: u64,
    /// The part of the output that is audio.
    pub output_audio_tokens: u64,
    /// How often the provider searched the web.
    pub web_searches: u64,
    /// How often the provider searched stored files.
    pub file_searches: u64,
    /// Whether there is a charge that none of this measures.
    pub has_other_charges: bool,
    /// Whether some of the tokens are another model's, such as an advisor's, at its own price.
    pub used_another_model: bool,
}

impl Billing {
    /// Reads the `body` of any API's response, in which the provider ran `hosted_calls`.
    pub(crate) fn read(body: &Value, hosted_calls: &[ToolCall]) -> Self {
        let usage = &body["usage"];
        let count = |pointer| usage.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
        let mut billing = Self {
            service_tier: service_tier(body),
            cache_write_1h_tokens: count("/cache_creation/ephemeral_1h_input_tokens"),
            input_audio_tokens: count("/prompt_tokens_details/audio_tokens"),
            output_audio_tokens: count("/completion_tokens_details/audio_tokens"),
            has_other_charges: usage["speed"] == "fast"
                || has_iteration_beyond(usage, &["message"]),
            used_another_model: has_iteration_beyond(usage, &["message", "compaction"]),
            ..Self::default()
        };
        for call in hosted_calls {
            match call.name.as_str() {
                "web_search" if !only_reads_a_page(call) => billing.web_searches += 1,
                "google_search" => billing.web_searches += google_searches(call, body),
                "file_search" => billing.file_searches += 1,
                name if TOOLS_OF_UNKNOWN_COST.contains(&name) => billing.has_other_charges = true,
                _ => {}
            }
        }
        // Anthropic counts them itself, without those that failed.
        if let Some(counted) = usage["server_tool_use"]["web_search_requests"].as_u64() {
            billing.web_searches = counted;
        }
        billing
    }
}

fn service_tier(body: &Value) -> Option<String> {
    let of_gemini = &body["usageMetadata"]["serviceTier"];
    let tier = body["service_tier"].as_str().or(of_gemini.as_str())?;
    Some(tier.to_ascii_lowercase())
}

/// Gemini 2 charges once for a prompt that it searches for, and later models for each query.
fn google_searches(search: &ToolCall, body: &Value) -> u64 {
    let model = body["modelVersion"].as_str().unwrap_or_default();
    let arguments = search.arguments.object().unwrap_or(&Value::Null);
    match arguments["queries"].as_array() {
        Some(queries) if !model.starts_with("gemini-2") => queries.len() as u64,
        _ => 1,
    }
}

fn only_reads_a_page(search: &ToolCall) -> bool {
    let action = search.arguments.object();
    action.is_ok_and(|action| action["type"] == "open_page" || action["type"] == "find_in_page")
}

/// Whether Anthropic lists a part of the work, charged by itself, that is of none of these `types`.
fn has_iteration_beyond(usage: &Value, types: &[&str]) -> bool {
    let is_other = |iteration: &Value| types.iter().all(|kind| iteration["type"] != *kind);
    let iterations = usage["iterations"].as_array();
    iterations.is_some_and(|all| all.iter().any(is_other))
}
