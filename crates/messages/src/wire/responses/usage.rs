//! Token counts in the Responses API.

use serde_json::{Value, json};

use crate::Usage;
use crate::wire::usage::UsageNames;

pub(super) const NAMES: UsageNames = UsageNames {
    input: &["/input_tokens"],
    output: &["/output_tokens"],
    cache_read: &["/input_tokens_details/cached_tokens"],
    cache_write: &["/input_tokens_details/cache_write_tokens"],
    reasoning: &["/output_tokens_details/reasoning_tokens"],
};

pub(super) fn write(usage: Usage) -> Value {
    json!({
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "total_tokens": usage.total_tokens(),
        "input_tokens_details": {
            "cached_tokens": usage.cache_read_tokens,
            "cache_write_tokens": usage.cache_write_tokens,
        },
        "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
    })
}
