//! Token counts in Chat Completions.

use serde_json::{Value, json};

use crate::Usage;
use crate::wire::usage::UsageNames;

pub(super) const NAMES: UsageNames = UsageNames {
    input: &["/prompt_tokens"],
    output: &["/completion_tokens"],
    cache_read: &["/prompt_tokens_details/cached_tokens"],
    cache_write: &["/prompt_tokens_details/cache_write_tokens"],
    reasoning: &["/completion_tokens_details/reasoning_tokens"],
};

pub(super) fn write(usage: Usage) -> Value {
    json!({
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.total_tokens(),
    })
}
