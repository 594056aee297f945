//! One effect by key, with a crash before and after each write.

use std::future::{pending, ready};
use std::sync::{Arc, Mutex};

use dryturn_ledger::{Ledger, ManualClock, OnceError, Resolution, Store, ToolOutcome};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::interposed::Interposed;
use crate::once::add_refund;
use crate::support::*;

/// A ledger, and an outside service that notes the key of each request.
struct Site {
    store: Arc<dyn Store>,
    ledger: Ledger,
    clock: Arc<ManualClock>,
    requests: Mutex<Vec<String>>,
}

impl Site {
    async fn new() -> Self {
        let store = store().await;
        let (ledger, clock) = shop_in(Ledger::new(store.clone())).await;
        Self {
            store,
            ledger,
            clock,
            requests: Mutex::default(),
        }
    }

    /// Runs `program` until `point`, where it stops for good. Says whether it got that far.
    async fn crashes_at<T>(&self, point: usize, program: impl AsyncFnOnce(&Ledger) -> T) -> bool {
        let (crash, crashed) = oneshot::channel();
        let stop = async {
            crash.send(()).unwrap();
            pending().await
        };
        let dying = Interposed::at(point, &self.store, stop);
        let ledger = self.ledger.clone().with_store(dying);
        let has_crashed = tokio::select! {
            _ = program(&ledger) => false,
            _ = crashed => true,
        };
        self.clock.advance(PAST_THE_LEASE);
        has_crashed
    }

    fn request(&self, key: String) -> ToolOutcome {
        self.requests.lock().unwrap().push(key);
        ToolOutcome::Returned(json!("paid"))
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    /// Pays at most once, and settles a doubt by asking the service what it got.
    async fn pay(&self, ledger: &Ledger) -> Value {
        let once = ledger.once("a");
        loop {
            let request = || ready(self.request("a".to_owned()));
            match once.at_most_once(json!({}), request).await {
                Err(OnceError::InDoubt(_)) => {}
                other => return other.unwrap(),
            }
            let truth = match self.requests().len() {
                0 => Resolution::NeverActed,
                _ => Resolution::Ran {
                    result: json!("paid"),
                },
            };
            once.resolve(truth, "reconciler").await.unwrap();
        }
    }

    async fn assert_finished(&self) {
        let unfinished = self.ledger.unfinished_effects(None, 9).await.unwrap();
        assert_eq!(unfinished.effects, []);
    }
}

#[tokio::test]
async fn a_transaction_is_one_write_and_happens_exactly_once() {
    for (point, is_reached, committed) in [(0, true, 0), (1, true, 1), (2, false, 1)] {
        let site = Site::new().await;
        let pay = async |ledger: &Ledger| ledger.once("a").transact(json!({}), add_refund()).await;
        assert_eq!(site.crashes_at(point, pay).await, is_reached);
        assert_eq!(refunds(&site.ledger).await, committed);

        assert_eq!(
            pay(&site.ledger).await.unwrap(),
            json!({"rows_affected": 1})
        );
        assert_eq!(refunds(&site.ledger).await, 1);
        site.assert_finished().await;
    }
}

#[tokio::test]
async fn an_idempotent_effect_is_sent_again_only_if_its_result_was_lost() {
    for (point, sent) in [1, 1, 2, 1, 1].into_iter().enumerate() {
        let site = Site::new().await;
        let request = |key| ready(site.request(key));
        let pay = async |ledger: &Ledger| ledger.once("a").idempotent(json!({}), request).await;
        assert_eq!(site.crashes_at(point, pay).await, point < 4);

        assert_eq!(pay(&site.ledger).await.unwrap(), "paid");
        assert_eq!(site.requests(), vec!["a"; sent]);
        site.assert_finished().await;
    }
}

#[tokio::test]
async fn an_outside_effect_is_in_doubt_between_its_two_writes() {
    let expected = [(false, 1), (true, 0), (true, 1), (false, 1), (false, 1)];
    for (point, (is_in_doubt, sent)) in expected.into_iter().enumerate() {
        let site = Site::new().await;
        let request = || ready(site.request("a".to_owned()));
        let pay = async |ledger: &Ledger| ledger.once("a").at_most_once(json!({}), request).await;
        assert_eq!(site.crashes_at(point, pay).await, point < 4);

        let again = pay(&site.ledger).await;
        assert_eq!(matches!(again, Err(OnceError::InDoubt(_))), is_in_doubt);
        assert_eq!(site.requests().len(), sent);
    }
}

#[tokio::test]
async fn a_program_that_resolves_doubts_truly_pays_once_though_its_recovery_crashes_too() {
    for first in 0..4 {
        for second in 0.. {
            let site = Site::new().await;
            let pay = async |ledger: &Ledger| site.pay(ledger).await;
            assert!(site.crashes_at(first, pay).await);
            let has_crashed_again = site.crashes_at(second, pay).await;

            assert_eq!(pay(&site.ledger).await, "paid");
            assert_eq!(site.requests(), ["a"], "crashes at {first} and {second}");
            site.assert_finished().await;
            if !has_crashed_again {
                break;
            }
        }
    }
}
