//! Whether every price in the answer is one that the agent saw.

mod currency;
mod keys;
mod money;
mod neighbours;
mod seen;
mod spelled;

use dryturn_text::listed;
use dryturn_trajectory::{Answer, CallStatus, Record};
use serde_json::Value;

use super::check::{Check, Finding};
use crate::{Failure, Place};
use seen::Seen;

/// Every amount of money in the answer traces to a number in an input or in a tool's result.
///
/// Counts, ids and dates ground nothing. A key such as `total_pence` fixes a number's unit, and a
/// currency that is known must agree.
#[track_caller]
pub fn no_hallucinated_price() -> PriceCheck {
    PriceCheck {
        place: Place::caller(),
        allowed: Vec::new(),
    }
}

/// The check that [`no_hallucinated_price`] makes.
#[derive(Clone, Debug)]
#[must_use = "a check does nothing until a scenario expects it"]
pub struct PriceCheck {
    place: Place,
    allowed: Vec<Value>,
}

impl PriceCheck {
    /// Further amounts that the answer may state: `4.99` or `"£4.99"`.
    ///
    /// ```
    /// use dryturn_eval::checks::no_hallucinated_price;
    ///
    /// no_hallucinated_price().allowing(["£4.99"]).assert_text("Delivery is £4.99.");
    /// ```
    pub fn allowing(mut self, amounts: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        self.allowed.extend(amounts.into_iter().map(Into::into));
        self
    }

    /// Asserts that it holds of a run, as [`Check::assert`] does.
    #[track_caller]
    pub fn assert(&self, record: &Record) {
        Check::from(self.clone()).assert(record);
    }

    /// Asserts that it holds of a run with this answer and no calls.
    #[track_caller]
    pub fn assert_text(&self, answer: &str) {
        Check::from(self.clone()).assert_text(answer);
    }

    /// Why it does not hold of `record`, if it does not.
    pub fn failure(&self, record: &Record) -> Option<Failure> {
        Check::from(self.clone()).failure(record)
    }
}

impl From<PriceCheck> for Check {
    fn from(check: PriceCheck) -> Self {
        let mut allowed = Seen::default();
        for amount in &check.allowed {
            if !allowed.allow(amount) {
                return Self::faulty(format!("{amount} is not an amount of money")).at(check.place);
            }
        }
        let expected = "every price in the answer to be one that the agent saw";
        Self::on_answer(expected, move |answer, record| {
            let invented = invented_prices(answer, record, allowed.clone());
            Finding::new(invented.is_empty(), move || {
                if invented.is_empty() {
                    "the answer has no other price".to_owned()
                } else {
                    format!("no input or tool result gives {}", listed(invented))
                }
            })
        })
        .at(check.place)
    }
}

/// The prices in `answer`, as written, that are neither in `seen` nor in the record.
fn invented_prices(answer: &Answer, record: &Record, mut seen: Seen) -> Vec<String> {
    for turn in &record.turns {
        seen.read_input(&turn.input);
    }
    for call in &record.trajectory.calls {
        if call.status != CallStatus::Invalid
            && let Some(result) = &call.result
        {
            seen.read_result(result);
        }
    }
    let mut invented: Vec<_> = money::stated(answer)
        .into_iter()
        .filter(|price| !seen.grounds(price))
        .map(|price| price.words)
        .collect();
    invented.dedup();
    invented
}

#[expect(
    clippy::expect_used,
    reason = "the pattern is built from constants, and the tests compile it"
)]
fn constant_regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("a constant pattern is valid")
}
