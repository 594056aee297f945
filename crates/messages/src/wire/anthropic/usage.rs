//! Token counts in the Messages API, which alone leaves the cache out of `input_tokens`.

use serde_json::{Value, json};

use crate::Usage;
use crate::wire::usage::UsageNames;
use crate::wire::values::{items, type_of};

pub(super) const NAMES: UsageNames = UsageNames {
    // These two have the same names as in the Responses API, and are found under those.
    input: &[],
    output: &[],
    cache_read: &["/cache_read_input_tokens"],
    cache_write: &["/cache_creation_input_tokens"],
    reasoning: &["/output_tokens_details/thinking_tokens"],
};

/// The cached tokens that the input count of `usage` leaves out.
pub(in crate::wire) fn uncounted_input(usage: &Value) -> u64 {
    // Proxies add Anthropic's cache counts to OpenAI's `prompt_tokens`, which already includes them.
    if usage["prompt_tokens"].is_u64() {
        return 0;
    }
    let read = usage["cache_read_input_tokens"].as_u64().unwrap_or(0);
    let written = usage["cache_creation_input_tokens"].as_u64().unwrap_or(0);
    read.saturating_add(written)
}

/// The iterations that the counts of `usage` leave out, such as a compaction or an advisor's reply.
pub(in crate::wire) fn uncounted_iterations(usage: &Value) -> impl Iterator<Item = &Value> {
    let iterations = items(&usage["iterations"]).iter();
    iterations.filter(|iteration| !matches!(type_of(iteration), "message" | "fallback_message"))
}

pub(super) fn write(usage: Usage) -> Value {
    json!({
        "input_tokens": usage.uncached_input_tokens(),
        "cache_read_input_tokens": usage.cache_read_tokens,
        "cache_creation_input_tokens": usage.cache_write_tokens,
        "output_tokens": usage.output_tokens,
    })
}
