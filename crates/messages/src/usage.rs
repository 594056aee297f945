//! Token counts.

use std::ops::Add;

use serde::{Deserialize, Serialize};

/// Tokens spent. Where they are not known there is no `Usage`, never one of zero.
///
/// ```
/// use dryturn_messages::Usage;
///
/// let known = Some(Usage::new(100, 20));
/// assert_eq!(Usage::sum([known, known]).map(Usage::total_tokens), Some(240));
/// assert_eq!(Usage::sum([known, None]), None);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Usage {
    /// The whole input, cached tokens included.
    pub input_tokens: u64,
    /// The whole output, reasoning included.
    pub output_tokens: u64,
    /// The part of the input that was read from a cache.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cache_read_tokens: u64,
    /// The part of the input that was written to a cache.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cache_write_tokens: u64,
    /// The part of the output that was reasoning.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub reasoning_tokens: u64,
    /// What it cost in US dollars, if that is known.
    #[serde(default)]
    pub cost: Option<f64>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Usage {
    /// What it takes to ask no model.
    pub const NONE: Self = Self {
        input_tokens: 0,
        output_tokens: 0,
        cache_read_tokens: 0,
        cache_write_tokens: 0,
        reasoning_tokens: 0,
        cost: Some(0.0),
    };

    /// Usage with nothing cached and no reasoning.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self {
            input_tokens,
            output_tokens,
            ..Self::default()
        }
    }

    /// Input and output together.
    pub fn total_tokens(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// The part of the input that was neither read from a cache nor written to one.
    pub fn uncached_input_tokens(self) -> u64 {
        self.input_tokens
            .saturating_sub(self.cache_read_tokens)
            .saturating_sub(self.cache_write_tokens)
    }

    /// The sum of the parts, which is unknown if any part is, or if there are none.
    pub fn sum(parts: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        let mut parts = parts.into_iter();
        let mut sum = parts.next().flatten()?;
        for part in parts {
            sum = sum + part?;
        }
        Some(sum)
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            cost: self
                .cost
                .zip(other.cost)
                .map(|(ours, theirs)| ours + theirs),
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            cache_read_tokens: self
                .cache_read_tokens
                .saturating_add(other.cache_read_tokens),
            cache_write_tokens: self
                .cache_write_tokens
                .saturating_add(other.cache_write_tokens),
            reasoning_tokens: self.reasoning_tokens.saturating_add(other.reasoning_tokens),
        }
    }
}
