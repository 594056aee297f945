use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use dryturn_runner::*;

#[tokio::test(start_paused = true)]
async fn failures_and_errors_are_told_apart_and_both_count() {
    let provider = async |attempt: Attempt| match attempt.number {
        1 => Err("503"),
        2 => panic!("boom"),
        3 => std::future::pending().await,
        number => Ok(number),
    };
    let result = repeat(provider)
        .iterations(10)
        .case_timeout(Duration::from_secs(1))
        .spend(|run| Spend {
            tokens: run.ok().map(u64::from),
            cost: None,
        })
        .pass(|&number| {
            assert!(number != 4 && number != 5, "too small");
            if number == 6 {
                Err("no grader")
            } else {
                Ok(number != 7)
            }
        })
        .await;
    let expected = "3/10 = 30% (11% to 60%), 4 errored
  2 failed: too small
  1 failed: the predicate was false
  1 errored: 503
  1 errored: no grader
  1 errored: the run panicked: boom
  1 errored: the run timed out after 2s";
    assert_eq!(result.to_string(), expected);
    assert_eq!(
        (result.verdict, result.tokens().unwrap().mean, result.cost()),
        (Verdict::Fail, 7.0, None)
    );
    result.assert_success_rate(0.3);
    assert!(
        quietly(|| result.assert_success_rate(0.31))
            .unwrap_err()
            .contains("2 failed: too small")
    );
}

#[tokio::test(start_paused = true)]
async fn by_default_five_runs_go_four_at_once() {
    let began = tokio::time::Instant::now();
    let result = repeat(move |_| async move {
        let at = began.elapsed().as_secs();
        tokio::time::sleep(Duration::from_secs(1)).await;
        Ok::<_, String>(at)
    });
    let starts: Vec<_> = result
        .pass(|_| true)
        .await
        .iterations
        .into_iter()
        .map(|run| run.output.unwrap().unwrap())
        .collect();
    assert_eq!(starts, [0, 0, 0, 0, 1]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_run_that_blocks_its_thread_is_an_error_and_holds_nothing_up() {
    let (release, blocked) = mpsc::channel::<()>();
    let blocked = Arc::new(Mutex::new(blocked));
    let provider = move |attempt: Attempt| {
        let blocked = blocked.clone();
        async move {
            Ok::<_, String>(
                attempt.number > 1
                    || tokio::task::block_in_place(|| blocked.lock().unwrap().recv().is_err()),
            )
        }
    };
    let result = repeat(provider)
        .concurrency(1)
        .timeout(Duration::from_secs(1))
        .pass(|&done| done)
        .await;
    drop(release);
    assert_eq!(
        result.rate,
        Rate {
            passed: 4,
            failed: 0,
            errored: 1
        }
    );
}

#[tokio::test(start_paused = true)]
async fn work_that_outlives_its_run_can_tell() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let keeper = seen.clone();
    let provider = move |attempt: Attempt| {
        keeper
            .lock()
            .unwrap()
            .push((attempt.is_abandoned(), attempt));
        std::future::pending::<Result<(), String>>()
    };
    assert_eq!(
        repeat(provider)
            .iterations(1)
            .pass(|()| true)
            .await
            .rate
            .errored,
        1
    );
    let (at_first, attempt) = seen.lock().unwrap().remove(0);
    assert!(!at_first && attempt.is_abandoned());
}

#[tokio::test(start_paused = true)]
async fn quick_failures_cannot_bias_a_sequential_test_and_no_run_is_wasted() {
    let goal = Goal::until_sure(Sequential::new(0.9, 0.7).unwrap());
    let mut outcomes = Vec::new();
    for concurrency in [1, 64] {
        let begun = Arc::new(AtomicU32::new(0));
        let counter = begun.clone();
        let provider = move |attempt: Attempt| {
            counter.fetch_add(1, Ordering::Relaxed);
            let passes = !attempt.number.is_multiple_of(9);
            async move {
                tokio::time::sleep(Duration::from_millis(if passes { 900 } else { 1 })).await;
                Ok::<_, String>(passes)
            }
        };
        let result = repeat(provider)
            .goal(goal)
            .concurrency(concurrency)
            .pass(|&passes| passes)
            .await;
        outcomes.push((
            result.verdict,
            result.rate.runs(),
            begun.load(Ordering::Relaxed),
        ));
    }
    assert_eq!(outcomes, [(Verdict::Pass, 23, 23); 2]);
}
