//! One effect by key.

use std::future::{pending, ready};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use dryturn_ledger::{
    Effect, EffectState, Ledger, LedgerError, Once, OnceError, Resolution, SqliteStore,
    ToolOutcome, Work,
};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::interposed::Interposed;
use crate::support::*;

/// Adds a row each time that it is committed.
pub(crate) fn add_refund() -> Work {
    Work::statements("INSERT INTO refunds VALUES (NULL)", json!({}))
}

async fn give(once: &Once, outcome: ToolOutcome) -> Result<Value, OnceError> {
    once.at_most_once(json!({}), || ready(outcome.clone()))
        .await
}

/// Asks for a result that must be stored already.
async fn ask(once: &Once) -> Result<Value, OnceError> {
    once.at_most_once(json!({}), || async { panic!("it ran again") })
        .await
}

fn paid() -> ToolOutcome {
    ToolOutcome::Returned(json!("paid"))
}

fn unknown() -> ToolOutcome {
    ToolOutcome::Unknown("no response came".to_owned())
}

/// A worker whose body has started, and ends when it is sent an outcome.
async fn running(
    once: &Once,
) -> (
    JoinHandle<Result<Value, OnceError>>,
    oneshot::Sender<ToolOutcome>,
) {
    let (start, started) = oneshot::channel();
    let (end, ended) = oneshot::channel();
    let mut channels = Some((start, ended));
    let body = move || {
        let (start, ended) = channels.take().unwrap();
        start.send(()).unwrap();
        async { ended.await.unwrap() }
    };
    let once = once.clone();
    let worker = tokio::spawn(async move { once.at_most_once(json!({}), body).await });
    started.await.unwrap();
    (worker, end)
}

#[tokio::test]
async fn the_same_key_gives_the_stored_result_and_another_key_runs() {
    let (ledger, _) = shop().await;
    for key in ["a", "a", "b", "a"] {
        let result = ledger.once(key).transact(json!({}), add_refund()).await;
        assert_eq!(result.unwrap(), json!({"rows_affected": 1}));
    }
    assert_eq!(refunds(&ledger).await, 2);

    let wire = ledger.once("wire");
    assert_eq!(give(&wire, paid()).await.unwrap(), "paid");
    assert_eq!(ask(&wire).await.unwrap(), "paid");
}

#[tokio::test]
async fn a_key_is_refused_with_other_arguments_or_in_another_mode() {
    let (ledger, _) = shop().await;
    let once = ledger.once("a");
    let first = json!({"pence": 1, "order": "A-17"});
    once.transact(&first, add_refund()).await.unwrap();
    once.transact(json!({"order": "A-17", "pence": 1.0}), add_refund())
        .await
        .unwrap();

    for refused in [
        once.transact(json!({"pence": 2, "order": "A-17"}), add_refund())
            .await,
        once.transact(json!({"pence": 1}), add_refund()).await,
        once.at_most_once(&first, || async { panic!("it ran") })
            .await,
    ] {
        assert!(matches!(
            refused,
            Err(OnceError::KeyReused { arguments, effect: Effect::Transactional }) if arguments == first
        ));
    }
    assert_eq!(refunds(&ledger).await, 1);
}

#[tokio::test]
async fn a_float_is_the_same_argument_after_it_was_stored() {
    let (ledger, _) = shop().await;
    let rates: Vec<f64> = (1..200).map(|n| f64::from(n) / 7e11).collect();
    for _ in 0..2 {
        ledger
            .once("a")
            .transact(json!({"rates": rates}), add_refund())
            .await
            .unwrap();
    }
    assert_eq!(refunds(&ledger).await, 1);
}

#[tokio::test]
async fn a_failure_is_the_result_until_the_key_is_forgotten() {
    let (ledger, _) = shop().await;
    let once = ledger.once("a");
    let half_done = "INSERT INTO refunds VALUES (1); INSERT INTO refunds VALUES (1)";
    for work in [Work::statements(half_done, json!({})), add_refund()] {
        assert!(matches!(
            once.transact(json!({}), work).await,
            Err(OnceError::Failed(_))
        ));
    }
    assert_eq!(refunds(&ledger).await, 0);

    once.forget().await.unwrap();
    assert!(matches!(once.forget().await, Err(OnceError::NoSuchKey)));
    once.transact(json!({}), add_refund()).await.unwrap();
    assert_eq!(refunds(&ledger).await, 1);
}

#[tokio::test]
async fn a_doubt_lasts_until_it_is_resolved_and_only_the_first_resolution_counts() {
    let (ledger, clock) = shop().await;
    let found = Resolution::Ran {
        result: json!("found"),
    };
    let declined = Resolution::Failed {
        error: "declined".to_owned(),
    };
    for (key, resolution, state) in [
        ("ran", found, json!({"kind": "ran", "detail": "found"})),
        (
            "failed",
            declined,
            json!({"kind": "failed", "detail": "declined"}),
        ),
        (
            "never acted",
            Resolution::NeverActed,
            json!({"kind": "ran", "detail": "paid"}),
        ),
        (
            "retry",
            Resolution::Retry,
            json!({"kind": "ran", "detail": "paid"}),
        ),
    ] {
        let once = ledger.once(key);
        assert!(matches!(
            give(&once, unknown()).await,
            Err(OnceError::InDoubt(_))
        ));
        clock.advance(A_WEEK * 100);
        assert_eq!(ledger.expire().await.unwrap(), 0);
        assert!(
            matches!(ask(&once).await, Err(OnceError::InDoubt(why)) if why == "no response came")
        );
        assert!(matches!(once.forget().await, Err(OnceError::Unfinished)));

        once.resolve(resolution, "ann").await.unwrap();
        let late = once.resolve(Resolution::Retry, "bob").await;
        assert!(matches!(
            late,
            Err(OnceError::Ledger(LedgerError::AlreadyDecided(_)))
        ));
        assert_eq!(give(&once, paid()).await.is_ok(), state["kind"] == "ran");
        let stored = once.stored().await.unwrap().unwrap();
        assert_eq!(json!(stored.state), state);
        assert_eq!(stored.decisions[0].by, "ann");
        once.forget().await.unwrap();
    }
}

#[tokio::test]
async fn an_abandoned_effect_is_not_run_again() {
    let (ledger, _) = shop().await;
    let resolved = ledger.once("resolved");
    give(&resolved, unknown()).await.unwrap_err();
    resolved.resolve(Resolution::Abandon, "ann").await.unwrap();
    let retried = ledger.once("retried");
    give(&retried, unknown()).await.unwrap_err();
    retried.resolve(Resolution::Retry, "ann").await.unwrap();
    retried.abandon("ann").await.unwrap();

    for once in [resolved, retried] {
        assert!(matches!(ask(&once).await, Err(OnceError::Abandoned(_))));
        assert!(matches!(
            once.abandon("ann").await,
            Err(OnceError::Finished)
        ));
    }
}

#[tokio::test]
async fn an_idempotent_effect_that_never_answers_is_not_called_a_failure() {
    let (ledger, _) = shop().await;
    let mut sent = Vec::new();
    for _ in 0..2 {
        let send = |key| {
            sent.push(key);
            ready(unknown())
        };
        let result = ledger.once("a").idempotent(json!({}), send).await;
        assert!(matches!(result, Err(OnceError::Abandoned(_))));
    }
    assert_eq!(sent, ["a", "a", "a"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn workers_that_race_on_a_key_all_get_the_one_result() {
    let (ledger, _) = shop().await;
    let runs = Arc::new(AtomicUsize::new(0));
    let mut workers = tokio::task::JoinSet::new();
    for _ in 0..8 {
        let (ledger, runs) = (ledger.clone(), runs.clone());
        workers.spawn(async move {
            ledger
                .once("row")
                .transact(json!({}), add_refund())
                .await
                .unwrap();
            let count = || {
                ready(ToolOutcome::Returned(json!(
                    runs.fetch_add(1, Ordering::SeqCst)
                )))
            };
            ledger
                .once("wire")
                .at_most_once(json!({}), count)
                .await
                .unwrap()
        });
    }
    assert_eq!(workers.join_all().await, vec![json!(0); 8]);
    assert_eq!(runs.load(Ordering::SeqCst), 1);
    assert_eq!(refunds(&ledger).await, 1);
}

#[tokio::test]
async fn a_worker_that_is_overtaken_between_its_read_and_its_write_runs_nothing() {
    let store = store().await;
    let (ledger, _) = shop_in(Ledger::new(store.clone())).await;
    let overtaken = |key: &'static str| {
        let winner = ledger.once(key);
        let win = async move {
            match key {
                "wire" => give(&winner, paid()).await.unwrap(),
                _ => winner.transact(json!({}), add_refund()).await.unwrap(),
            };
            Ok(())
        };
        ledger
            .clone()
            .with_store(Interposed::at(0, &store, win))
            .once(key)
    };

    assert_eq!(ask(&overtaken("wire")).await.unwrap(), "paid");
    overtaken("row")
        .transact(json!({}), add_refund())
        .await
        .unwrap();
    let other = overtaken("other")
        .transact(json!({"n": 2}), add_refund())
        .await;
    assert!(matches!(other, Err(OnceError::KeyReused { .. })));
    assert_eq!(refunds(&ledger).await, 2);
}

#[tokio::test]
async fn a_call_waits_for_the_worker_that_is_running_the_effect() {
    let (ledger, _) = shop().await;
    let once = ledger.once("a");
    let (_worker, end) = running(&once).await;
    let early = once.resolve(Resolution::NeverActed, "ann").await;
    assert!(matches!(early, Err(OnceError::NotInDoubt)));

    let mut waiting = std::pin::pin!(ask(&once));
    assert!(
        tokio::time::timeout(Duration::from_millis(20), &mut waiting)
            .await
            .is_err()
    );
    end.send(paid()).unwrap();
    assert_eq!(waiting.await.unwrap(), "paid");
}

#[tokio::test]
async fn a_slow_worker_stores_its_result_unless_the_doubt_was_resolved_first() {
    let (ledger, clock) = shop().await;
    for (key, result) in [("left", "paid"), ("resolved", "found")] {
        let once = ledger.once(key);
        let (worker, end) = running(&once).await;
        clock.advance(PAST_THE_LEASE);
        assert!(matches!(ask(&once).await, Err(OnceError::InDoubt(_))));
        if key == "resolved" {
            once.resolve(
                Resolution::Ran {
                    result: json!(result),
                },
                "ann",
            )
            .await
            .unwrap();
        }
        end.send(paid()).unwrap();
        assert_eq!(worker.await.unwrap().unwrap(), result);
        assert_eq!(ask(&once).await.unwrap(), result);
    }
}

#[tokio::test]
async fn unfinished_effects_have_a_listing_of_their_own() {
    let (ledger, clock) = shop().await;
    give(&ledger.once("done"), paid()).await.unwrap();
    ledger
        .once("row")
        .transact(json!({}), add_refund())
        .await
        .unwrap();
    give(&ledger.once("unknown"), unknown()).await.unwrap_err();
    let (worker, _end) = running(&ledger.once("died")).await;
    worker.abort();
    let page = ledger.unfinished_effects(None, 1).await.unwrap();
    assert_eq!(page.effects[0].state, EffectState::Running);

    clock.advance(PAST_THE_LEASE);
    let first = ledger.unfinished_effects(None, 1).await.unwrap();
    let rest = ledger.unfinished_effects(first.next, 9).await.unwrap();
    let listed = json!([first.effects, rest.effects].concat());
    assert_eq!(listed.as_array().unwrap().len(), 2);
    for (position, key) in ["died", "unknown"].into_iter().enumerate() {
        assert_eq!(listed[position]["key"], key);
        assert_eq!(listed[position]["state"]["kind"], "in_doubt");
    }
    assert!(ledger.runnable(9).await.unwrap().is_empty());
    assert!(
        ledger
            .waiting(None, 9)
            .await
            .unwrap()
            .conversations
            .is_empty()
    );
}

#[tokio::test]
async fn an_effect_is_no_conversation() {
    let store = Arc::new(SqliteStore::in_memory().unwrap());
    let ledger = Ledger::new(store.clone());
    give(&ledger.once("c"), paid()).await.unwrap();
    begun(&ledger, "c").await;
    assert_eq!(store.conversations().await.unwrap(), ["c"]);

    let deleted = ledger.conversation("dryturn:once:c").delete().await;
    assert!(matches!(deleted, Err(LedgerError::Illegal(_))));
    assert_eq!(ask(&ledger.once("c")).await.unwrap(), "paid");
}

#[tokio::test]
async fn what_cannot_be_stored_is_refused_before_it_runs_or_noted_after() {
    let (ledger, _) = shop().await;
    let deep = (0..200).fold(json!(1), |inner, _| json!({"a": inner}));
    for (key, arguments) in [
        (" ", json!({})),
        ("a\0", json!({})),
        (&"k".repeat(513), json!({})),
        ("a", json!("{}")),
        ("a", deep.clone()),
    ] {
        let refused = ledger.once(key).at_most_once(arguments, pending).await;
        assert!(matches!(refused, Err(OnceError::Invalid(_))));
    }

    let once = ledger.once("k".repeat(512));
    let note = give(&once, ToolOutcome::Returned(deep)).await.unwrap();
    assert!(note.as_str().unwrap().contains("nests too deeply"));
    assert_eq!(ask(&once).await.unwrap(), note);
}

#[tokio::test]
async fn a_script_is_refused_since_it_cannot_commit_with_its_result() {
    let (ledger, _) = shop().await;
    let once = ledger.once("k");
    let script = Work::script("INSERT INTO refunds VALUES (NULL)");
    let refused = once.transact(json!({}), script).await;
    assert!(matches!(refused, Err(OnceError::Invalid(_))));
    assert!(once.stored().await.unwrap().is_none());
}

#[tokio::test]
async fn a_verdict_on_one_attempt_does_not_settle_the_next() {
    let (ledger, _) = shop().await;
    let once = ledger.once("k");
    give(&once, unknown()).await.unwrap_err();
    let shown = once.stored().await.unwrap().unwrap();
    let on_the_first = once.clone().at_pause(shown.pause);
    on_the_first
        .resolve(Resolution::NeverActed, "ann")
        .await
        .unwrap();
    give(&once, unknown()).await.unwrap_err();
    let stale = on_the_first.resolve(Resolution::NeverActed, "bob").await;
    assert!(matches!(
        stale,
        Err(OnceError::Ledger(LedgerError::PauseOver))
    ));
}
