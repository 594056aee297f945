//! Checks on what a run cost. A figure that is not known is an error, and never zero.

use super::check::Check;
use super::finding::Finding;
use super::needs::Needs;
use super::probe::Probe;

/// The agent's replies cost at most this many US dollars. Judges are not counted.
#[track_caller]
pub fn max_cost(dollars: f64) -> Check {
    Check::new(
        Needs::Usage,
        format!("a cost of at most ${dollars}"),
        move |record| {
            match record.trajectory.usage.and_then(|usage| usage.cost) {
                // A sum of floats may be a hair over the sum of the prices.
                Some(cost) => Finding::new(cost <= dollars + 1e-12, move || {
                    format!("it was ${cost:.6}")
                }),
                None => Finding::error(
                    "the cost is not known; give the model a `price`, or each step of the script a `usage`",
                ),
            }
        },
    )
}

/// The agent's replies took at most this many tokens, in and out.
#[track_caller]
pub fn max_total_tokens(tokens: u64) -> Check {
    Check::new(
        Needs::Usage,
        format!("at most {tokens} tokens in all"),
        move |record| match record.trajectory.usage.map(|usage| usage.total_tokens()) {
            Some(spent) => Finding::new(spent <= tokens, move || format!("there were {spent}")),
            None => Finding::error(
                "the usage is not known; use a model that reports it, or give each step of the script a `usage`",
            ),
        },
    )
}

/// The agent came to rest within this many milliseconds of its first input.
#[track_caller]
pub fn latency_ms(limit: f64) -> Check {
    Check::observing(Probe::Latency, within(limit), move |took, _| {
        timed(took, limit)
    })
}

/// Like [`latency_ms`], for a time that was recorded along with the answer.
pub(crate) fn recorded_latency_ms(took: f64, limit: f64) -> Check {
    Check::new(Needs::Turns, within(limit), move |_| timed(took, limit))
}

fn within(limit: f64) -> String {
    format!("a latency of at most {limit} ms")
}

fn timed<'r>(took: f64, limit: f64) -> Finding<'r> {
    Finding::new(took <= limit, move || format!("it was {took:.1} ms"))
}
