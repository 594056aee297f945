//! Token counts.

use std::ops::Add;

use serde::{Deserialize, Serialize};

/// Tokens spent. Where they are not known there is no `Usage`, never one of zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// The whole input, cached tokens included.
    pub input_tokens: u64,
    /// The whole output, reasoning included.
    pub output_tokens: u64,
}

impl Usage {
    /// Input and output together.
    pub fn total_tokens(self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// The sum of the parts, which is unknown if any part is, or if there are none.
    pub fn sum(parts: impl IntoIterator<Item = Option<Self>>) -> Option<Self> {
        parts.into_iter().reduce(|sum, part| Some(sum? + part?))?
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
        }
    }
}
