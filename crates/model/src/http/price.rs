//! What a reply cost.

use dryturn_messages::Usage;
use genai_prices::PriceRequest;
use serde::Deserialize;

use super::ModelProvider;

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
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
    /// A price at which cached input costs the same as any other.
    pub fn new(input: f64, output: f64) -> Self {
        Self {
            input,
            output,
            cache_read: None,
            cache_write: None,
        }
    }

    pub(super) fn verify(&self) -> Result<(), String> {
        let rates = [
            self.input,
            self.output,
            self.cache_read_rate(),
            self.cache_write_rate(),
        ];
        if rates.iter().all(|rate| *rate >= 0.0 && rate.is_finite()) {
            Ok(())
        } else {
            Err("a price cannot be negative".to_owned())
        }
    }

    pub(super) fn of(&self, usage: Usage) -> f64 {
        let per_million = usage.uncached_input_tokens() as f64 * self.input
            + usage.output_tokens as f64 * self.output
            + usage.cache_read_tokens as f64 * self.cache_read_rate()
            + usage.cache_write_tokens as f64 * self.cache_write_rate();
        per_million / 1e6
    }

    fn cache_read_rate(&self) -> f64 {
        self.cache_read.unwrap_or(self.input)
    }

    fn cache_write_rate(&self) -> f64 {
        self.cache_write.unwrap_or(self.input)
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
    for (key, count) in parts {
        if count > 0 {
            counts.insert(key, count as f64);
        }
    }
    let maker = provider.profile().price_id;
    let request = || PriceRequest::new(model, &counts);
    let priced = genai_prices::calculate(&request().with_provider_api_url(url))
        .or_else(|_| genai_prices::calculate(&request().with_provider_id(maker)));
    priced.ok().map(|priced| priced.total_price)
}
