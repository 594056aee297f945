//! What a reply cost.

use dryturn_messages::{Billing, Usage};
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

/// The tiers that cost more than the standard one.
const PREMIUM_TIERS: [&str; 2] = ["priority", "fast"];

/// One model's entry in the built-in table: at the host if that is known, else at its maker.
pub(super) struct Listing<'a> {
    pub(super) model: &'a str,
    pub(super) provider: ModelProvider,
    pub(super) url: &'a str,
}

impl Listing<'_> {
    /// The cost of a reply, if the table has a price for all of it.
    pub(super) fn cost(&self, usage: Usage, billing: &Billing) -> Option<f64> {
        if billing.has_other_charges {
            return None;
        }
        Some(self.tokens(usage, billing)? + self.searches(billing)?)
    }

    /// The table gives the standard price where it lacks a higher one, which would be too low.
    fn tokens(&self, usage: Usage, billing: &Billing) -> Option<f64> {
        let counts = [
            ("input_tokens", usage.input_tokens),
            ("output_tokens", usage.output_tokens),
            ("cache_read_tokens", usage.cache_read_tokens),
            ("cache_write_tokens", usage.cache_write_tokens),
            ("input_audio_tokens", billing.input_audio_tokens),
            ("output_audio_tokens", billing.output_audio_tokens),
            ("cache_write_1h_tokens", billing.cache_write_1h_tokens),
        ];
        let [without_long_writes @ .., _] = &counts;
        let tier = billing.service_tier.as_deref();
        let cost = self.calculate(&counts, tier)?;
        let is_premium = tier.is_some_and(|tier| PREMIUM_TIERS.contains(&tier));
        if is_premium && cost <= self.calculate(&counts, None)? {
            return None;
        }
        if billing.cache_write_1h_tokens > 0 && cost <= self.calculate(without_long_writes, tier)? {
            return None;
        }
        Some(cost)
    }

    /// The fees for the provider's own searches.
    pub(super) fn searches(&self, billing: &Billing) -> Option<f64> {
        let mut fees = 0.0;
        for (key, count) in [
            ("web_searches", billing.web_searches),
            ("storage_searches", billing.file_searches),
        ] {
            if count > 0 {
                let fee = self.calculate(&[(key, count)], None)? - self.calculate(&[], None)?;
                if fee <= 0.0 {
                    return None;
                }
                fees += fee;
            }
        }
        Some(fees)
    }

    fn calculate(&self, counts: &[(&'static str, u64)], tier: Option<&str>) -> Option<f64> {
        let mut usage = genai_prices::Usage::default();
        for &(key, count) in counts {
            if count > 0 {
                usage.insert(key, count as f64);
            }
        }
        let mut request = PriceRequest::new(self.model, &usage);
        if let Some(tier) = tier {
            request = request.with_price_context("service_tier", tier);
        }
        let maker = self.provider.profile().price_id;
        let priced = genai_prices::calculate(&request.clone().with_provider_api_url(self.url))
            .or_else(|_| genai_prices::calculate(&request.with_provider_id(maker)));
        priced.ok().map(|priced| priced.total_price)
    }
}
