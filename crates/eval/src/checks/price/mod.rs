//! Whether every price in the answer is one that the agent saw.

mod keys;
mod money;
mod seen;
mod spelled;

use dryturn_text::listed;
use serde_json::Value;

use super::check::{Check, Finding};
use seen::Seen;

/// Every amount of money in the answer traces to a number in an input or in a tool's result.
///
/// Counts, ids and dates ground nothing. A key such as `total_pence` fixes a number's unit, and a
/// currency that is known must agree.
#[track_caller]
pub fn no_hallucinated_price() -> Check {
    no_hallucinated_price_but::<Value>([])
}

/// Like [`no_hallucinated_price`], with further amounts that the answer may state: `4.99` or `"£4.99"`.
#[track_caller]
pub fn no_hallucinated_price_but<T: Into<Value>>(allowed: impl IntoIterator<Item = T>) -> Check {
    let mut granted = Seen::default();
    for amount in allowed.into_iter().map(Into::into) {
        if !granted.allow(&amount) {
            return Check::faulty(format!("{amount} is not an amount of money"));
        }
    }
    Check::on_answer(
        "every price in the answer to be one that the agent saw",
        move |answer, record| {
            let mut seen = granted.clone();
            record
                .turns
                .iter()
                .for_each(|turn| seen.read_input(&turn.input));
            let started = record
                .trajectory
                .calls
                .iter()
                .filter(|call| call.status != dryturn_trajectory::CallStatus::Invalid);
            started
                .filter_map(|call| call.result.as_ref())
                .for_each(|result| seen.read_result(result));

            let mut invented: Vec<_> = money::stated(answer)
                .into_iter()
                .filter(|price| !seen.grounds(price))
                .map(|price| price.words)
                .collect();
            invented.dedup();
            Finding::new(invented.is_empty(), move || match invented.is_empty() {
                true => "the answer has no other price".to_owned(),
                false => format!("no input or tool result gives {}", listed(invented)),
            })
        },
    )
}

#[expect(
    clippy::expect_used,
    reason = "the pattern is built from constants, and the tests compile it"
)]
fn constant_regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("a constant pattern is valid")
}
