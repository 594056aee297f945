//! Token counts, made to mean the same for every provider.

use serde_json::Value;

use super::{Api, anthropic, gemini};
use crate::Usage;

/// Where a `usage` object has each count, as JSON pointers.
pub(super) struct UsageNames {
    pub(super) input: &'static [&'static str],
    pub(super) output: &'static [&'static str],
    pub(super) cache_read: &'static [&'static str],
    pub(super) cache_write: &'static [&'static str],
    pub(super) reasoning: &'static [&'static str],
}

/// The names in LangChain's logs, and of servers that depart from the API they speak.
const OTHER_NAMES: UsageNames = UsageNames {
    input: &[],
    output: &[],
    cache_read: &[
        "/input_token_details/cache_read",
        "/prompt_cache_hit_tokens",
        "/cached_tokens",
    ],
    cache_write: &["/input_token_details/cache_creation"],
    reasoning: &["/output_token_details/reasoning"],
};

/// Reads any provider's `usage`, or LangChain's or Gemini's `usage_metadata`.
pub fn read_usage(usage: &Value) -> Option<Usage> {
    let stated = read_counts(usage)?;
    let mut whole = stated;
    for iteration in anthropic::uncounted_iterations(usage) {
        whole = whole + read_counts(iteration)?;
    }
    // What a server says that it charged is for the whole response.
    whole.cost = stated.cost;
    Some(whole)
}

fn read_counts(usage: &Value) -> Option<Usage> {
    let Some(input) = count(usage, |names| names.input) else {
        return gemini::read_usage(usage);
    };
    let cost = usage["cost"].as_f64().or(usage["cost_usd"].as_f64());
    Some(Usage {
        input_tokens: input.saturating_add(anthropic::uncounted_input(usage)),
        output_tokens: count(usage, |names| names.output)?,
        cache_read_tokens: count(usage, |names| names.cache_read).unwrap_or(0),
        cache_write_tokens: count(usage, |names| names.cache_write).unwrap_or(0),
        reasoning_tokens: count(usage, |names| names.reasoning).unwrap_or(0),
        cost: cost.filter(|cost| *cost >= 0.0),
    })
}

/// One count, under the first of its names that `usage` has. Proxies and logs mix the APIs' names.
fn count(usage: &Value, pointers: fn(&UsageNames) -> &'static [&'static str]) -> Option<u64> {
    let of_apis = Api::ALL.iter().map(|api| api.format().usage_names());
    for names in of_apis.chain([&OTHER_NAMES]) {
        for pointer in pointers(names) {
            if let Some(count) = usage.pointer(pointer).and_then(Value::as_u64) {
                return Some(count);
            }
        }
    }
    None
}
