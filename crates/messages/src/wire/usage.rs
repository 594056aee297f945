//! Token counts, made to mean the same for every provider.

use serde_json::Value;

use crate::Usage;

/// Reads any provider's `usage`, or LangChain's or Gemini's `usage_metadata`.
pub fn read_usage(usage: &Value) -> Option<Usage> {
    let first = |paths: &[&str]| paths.iter().find_map(|path| usage.pointer(path)?.as_u64());
    let count = |paths: &[&str]| first(paths).unwrap_or(0);
    let input = first(&["/prompt_tokens", "/input_tokens", "/prompt_token_count"])?;
    // Anthropic alone leaves the cache out of `input_tokens`. Proxies add its keys to OpenAI's whole count.
    let apart = match first(&["/prompt_tokens"]) {
        None => count(&["/cache_read_input_tokens"])
            .saturating_add(count(&["/cache_creation_input_tokens"])),
        Some(_) => 0,
    };
    Some(Usage {
        input_tokens: input.saturating_add(apart),
        output_tokens: first(&[
            "/completion_tokens",
            "/output_tokens",
            "/candidates_token_count",
        ])?,
        cache_read_tokens: count(&[
            "/cache_read_input_tokens",
            "/prompt_tokens_details/cached_tokens",
            "/input_tokens_details/cached_tokens",
            "/input_token_details/cache_read",
            "/prompt_cache_hit_tokens",
            "/cached_tokens",
        ]),
        cache_write_tokens: count(&[
            "/cache_creation_input_tokens",
            "/prompt_tokens_details/cache_write_tokens",
            "/input_tokens_details/cache_write_tokens",
            "/input_token_details/cache_creation",
        ]),
        cost: ["cost", "cost_usd"]
            .iter()
            .find_map(|key| usage[key].as_f64())
            .filter(|cost| *cost >= 0.0),
        reasoning_tokens: count(&[
            "/output_tokens_details/thinking_tokens",
            "/completion_tokens_details/reasoning_tokens",
            "/output_tokens_details/reasoning_tokens",
            "/output_token_details/reasoning",
        ]),
    })
}
