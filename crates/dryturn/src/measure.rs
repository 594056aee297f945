//! Repeating a case on a provider.

use dryturn_hitl::{Provider, ProviderError};
use dryturn_runner::{Attempt, Repeat, Spend, repeat};
use dryturn_trajectory::Record;

type Run = std::pin::Pin<Box<dyn Future<Output = Result<Record, ProviderError>> + Send>>;

/// Repeats one case on `provider`, with its tokens and cost counted and twice its timeout for a run.
///
/// ```
/// use dryturn::prelude::*;
///
/// # #[tokio::main]
/// # async fn main() {
/// let provider = Provider::one_shot(async |_, ()| Ok::<_, String>("Edge failed.".to_owned()))
///     .fixture("empty", async || Ok::<_, String>(()));
/// let runs = dryturn::measure(&provider, "empty", "What happened with Edge?").iterations(RELEASE);
/// runs.pass(|run| contains("Edge").assert(run)).await.assert_success_rate(0.8);
/// # }
/// ```
pub fn measure<World: Send + 'static>(
    provider: &Provider<World>,
    fixture: &str,
    input: &str,
) -> Repeat<impl Fn(Attempt) -> Run + Send + Sync + use<World>, Record, ProviderError> {
    let timeout = provider.case_timeout();
    let provider = provider.clone();
    let fixture = fixture.to_owned();
    let input = input.to_owned();
    let run = move |_| -> Run {
        let provider = provider.clone();
        let fixture = fixture.clone();
        let input = input.clone();
        Box::pin(async move { provider.run(&fixture, &input).await })
    };
    repeat(run)
        .case_timeout(timeout)
        .spend(|outcome| match outcome {
            Ok(record) => spend_of(record),
            Err(failed) => spend_of(&failed.record),
        })
}

fn spend_of(record: &Record) -> Spend {
    let usage = record.trajectory.usage;
    Spend {
        tokens: usage.map(|usage| usage.total_tokens()),
        cost: usage.and_then(|usage| usage.cost),
    }
}
