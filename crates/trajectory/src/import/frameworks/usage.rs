//! Token counts, under the names that frameworks give them.

use dryturn_messages::Usage;
use dryturn_messages::wire::Raw;
use serde::Deserialize;

#[derive(Deserialize)]
struct Counts {
    #[serde(alias = "inputTokens", alias = "request_tokens")]
    #[serde(alias = "input_token_count", alias = "inputTokenCount")]
    input_tokens: u64,
    #[serde(alias = "outputTokens", alias = "response_tokens")]
    #[serde(alias = "output_token_count", alias = "outputTokenCount")]
    output_tokens: u64,
    #[serde(alias = "cached_input_tokens", alias = "cacheReadInputTokens")]
    #[serde(
        alias = "cache_read_input_token_count",
        alias = "cachedInputTokenCount"
    )]
    cache_read_tokens: Option<u64>,
    #[serde(alias = "cache_write_input_tokens", alias = "cacheWriteInputTokens")]
    #[serde(
        alias = "cache_creation_input_token_count",
        alias = "cacheCreationInputTokens"
    )]
    cache_write_tokens: Option<u64>,
    #[serde(alias = "reasoning_output_tokens", alias = "output_reasoning_tokens")]
    #[serde(alias = "reasoning_output_token_count", alias = "reasoningTokenCount")]
    reasoning_tokens: Option<u64>,
    #[serde(rename = "costUSD")]
    cost: Option<f64>,
}

/// Reads counts whose input includes the cached tokens. Zeros stand for counts that are not known.
pub(super) fn usage(counts: Option<Raw<'_>>) -> Option<Usage> {
    read(counts?).filter(|usage| usage.total_tokens() > 0)
}

/// Reads counts whose input leaves out the cached tokens.
pub(super) fn usage_with_cache_apart(counts: Raw<'_>) -> Option<Usage> {
    let mut usage = read(counts)?;
    let cached = usage
        .cache_read_tokens
        .saturating_add(usage.cache_write_tokens);
    usage.input_tokens = usage.input_tokens.saturating_add(cached);
    Some(usage)
}

fn read(counts: Raw<'_>) -> Option<Usage> {
    let counts: Counts = counts.read().ok()?;
    let mut usage = Usage::new(counts.input_tokens, counts.output_tokens);
    usage.cache_read_tokens = counts.cache_read_tokens.unwrap_or(0);
    usage.cache_write_tokens = counts.cache_write_tokens.unwrap_or(0);
    usage.reasoning_tokens = counts.reasoning_tokens.unwrap_or(0);
    usage.cost = counts.cost;
    Some(usage)
}
