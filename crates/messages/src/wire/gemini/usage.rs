//! Token counts in `usageMetadata`, which counts thoughts apart from the output and omits zeros.

use serde_json::{Value, json};

use super::fields::field;
use crate::Usage;
use crate::wire::usage::UsageNames;

/// No count here means what another API's does, so [`read`] reads them all.
pub(super) const NAMES: UsageNames = UsageNames {
    input: &[],
    output: &[],
    cache_read: &[],
    cache_write: &[],
    reasoning: &[],
};

pub(in crate::wire) fn read(usage: &Value) -> Option<Usage> {
    let prompt = field(usage, "promptTokenCount").as_u64()?;
    let count = |name| field(usage, name).as_u64().unwrap_or(0);
    let thoughts = count("thoughtsTokenCount");
    Some(Usage {
        input_tokens: prompt.saturating_add(count("toolUsePromptTokenCount")),
        output_tokens: count("candidatesTokenCount").saturating_add(thoughts),
        cache_read_tokens: count("cachedContentTokenCount"),
        reasoning_tokens: thoughts,
        ..Usage::default()
    })
}

pub(super) fn write(usage: Usage) -> Value {
    json!({
        "promptTokenCount": usage.input_tokens,
        "cachedContentTokenCount": usage.cache_read_tokens,
        "candidatesTokenCount": usage.output_tokens.saturating_sub(usage.reasoning_tokens),
        "thoughtsTokenCount": usage.reasoning_tokens,
        "totalTokenCount": usage.total_tokens(),
    })
}
