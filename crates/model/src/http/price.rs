//! What a reply cost.

use dryturn_messages::Usage;
use genai_prices::PriceRequest;
use serde::Deserialize;

use super::ModelProvider;

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// Of input that is not cached.
    pub input: f64,
    /// Of output.
    pub output: f64,
    /// Of input that is read from a cache. The default is `input`.
    pub cache_read: Option<f64>,
    /// Of input that is written to a cache. The default is `input`.
    pub cache_write: Option<f64>,
}

impl Price {
    pub(super) fn verify(&self) -> Result<(), String> {
        let mut rates = [
            Some(self.input),
            Some(self.output),
            self.cache_read,
            self.cache_write,
        ]
        .into_iter()
        .flatten();
        if rates.all(|rate| rate >= 0.0 && rate.is_finite()) {
            Ok(())
        } else {
            Err("a price cannot be negative".to_owned())
        }
    }

    pub(super) fn of(&self, usage: Usage) -> f64 {
        let fresh = usage
            .input_tokens
            .saturating_sub(usage.cache_read_tokens)
            .saturating_sub(usage.cache_write_tokens);
        let parts = [
            (fresh, Some(self.input)),
            (usage.output_tokens, Some(self.output)),
            (usage.cache_read_tokens, self.cache_read),
            (usage.cache_write_tokens, self.cache_write),
        ];
        parts
            .iter()
            .map(|(tokens, rate)| *tokens as f64 * rate.unwrap_or(self.input))
            .sum::<f64>()
            / 1e6
    }
}

/// The cost by the built-in table, if that has the model: at the host if it is known, else at its maker.
pub(super) fn listed(model: &str, provider: ModelProvider, url: &str, usage: Usage) -> Option<f64> {
    let mut counts = genai_prices::Usage::default();
    let parts = [
        ("input_tokens", usage.input_tokens),
        ("output_tokens", usage.output_tokens),
        ("cache_read_tokens", usage.cache_read_tokens),
        ("cache_write_tokens", usage.cache_write_tokens),
    ];
    parts
        .into_iter()
        .filter(|(_, count)| *count > 0)
        .for_each(|(key, count)| _ = counts.insert(key, count as f64));
    let maker = if provider == ModelProvider::Anthropic {
        "anthropic"
    } else {
        "openai"
    };
    let request = || PriceRequest::new(model, &counts);
    let priced = genai_prices::calculate(&request().with_provider_api_url(url))
        .or_else(|_| genai_prices::calculate(&request().with_provider_id(maker)));
    priced.ok().map(|priced| priced.total_price)
}
