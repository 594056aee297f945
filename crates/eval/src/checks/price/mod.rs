//! Whether every price in the answer is one that the agent saw.

mod currency;
mod keys;
mod markup;
mod money;
mod neighbours;
mod seen;
mod spelled;
mod stated;
mod tables;
mod units;

use std::collections::HashSet;

use dryturn_results::{Failure, Place};
use dryturn_text::listed;
use dryturn_trajectory::{Record, Turn};
use serde_json::Value;

use super::check::Check;
use super::finding::Finding;
use super::needs::Needs;
use super::text::constant_regex;
use seen::Seen;

/// Every amount of money that the agent states, in any turn, traces to a number in an input or in
/// a tool's result. A number that a tool only echoes from the model's arguments does not count.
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
        let allowed_by_turn = allowed.clone();
        Self::new(Needs::Turns, expected, move |record| {
            if record.turns.iter().all(stated::is_silent) {
                return Finding::no_answer(record);
            }
            finding(invented_prices(record, allowed.clone()).concat())
        })
        .by_turn(move |record, _| {
            let invented = invented_prices(record, allowed_by_turn.clone());
            let in_turn = |(turn, invented): (&Turn, _)| {
                if stated::is_silent(turn) {
                    return Finding::NoAnswer(format!(
                        "there is no answer: the turn {}",
                        turn.state
                    ));
                }
                finding(invented)
            };
            record.turns.iter().zip(invented).map(in_turn).collect()
        })
        .at(check.place)
    }
}

fn finding<'r>(mut invented: Vec<String>) -> Finding<'r> {
    let mut distinct = HashSet::new();
    invented.retain(|words| distinct.insert(words.clone()));
    Finding::new(invented.is_empty(), move || {
        if invented.is_empty() {
            "the answer has no other price".to_owned()
        } else {
            format!("no input or tool result gives {}", listed(invented))
        }
    })
}

/// For each turn, the prices that the agent stated, as written, and had not seen by its end.
fn invented_prices(record: &Record, mut seen: Seen) -> Vec<Vec<String>> {
    let mut by_turn = Vec::new();
    let mut calls = record.trajectory.calls.iter().peekable();
    for (position, turn) in record.turns.iter().enumerate() {
        seen.read_input(&turn.input);
        let is_last = position + 1 == record.turns.len();
        while let Some(call) = calls.next_if(|call| is_last || call.turn <= position) {
            seen.read_call(call);
        }
        let prices = stated::in_turn(turn).into_iter();
        let invented = prices.filter(|price| !seen.grounds(price));
        by_turn.push(invented.map(|price| price.words).collect());
    }
    by_turn
}
