//! Random operations, legal or not, on the ledger and on a small independent model of it.
//!
//! Workers die at any point, and people decide at any point. After each operation the ledger must
//! have accepted exactly what the model did, and rows loaded afresh must show the model's state.

use std::sync::Arc;

use dryturn_ledger::{
    Admission, Approval, Effect, Lease, Ledger, ManualClock, Next, ToolOutcome, Work,
};
use dryturn_messages::Reply;
use dryturn_trajectory::{CallStatus, Choice, Resolution, TurnState};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Succeed,
    Fail,
    Die,
}

#[derive(Clone, Debug)]
enum Op {
    Send,
    /// A new worker does one thing: if a reply is due it records these calls, else it runs a call.
    Work(Vec<(Effect, bool)>, End),
    /// Decides the call this far from the end.
    Decide(usize, Choice),
    Cancel,
    Wait(bool),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Gated,
    Ready,
    Running,
    Doubt,
    Over(CallStatus),
}

#[derive(Debug)]
struct Call {
    effect: Effect,
    stage: Stage,
    starts: usize,
}

#[derive(Debug, Default)]
struct Model {
    open: bool,
    leased: bool,
    overdue: bool,
    canceling: bool,
    calls: Vec<Call>,
    paid: usize,
}

impl Model {
    fn any(&self, stage: Stage) -> bool {
        self.calls.iter().any(|call| call.stage == stage)
    }

    fn parked(&self) -> bool {
        self.any(Stage::Gated) || self.any(Stage::Doubt)
    }

    fn close(&mut self) {
        (self.open, self.leased, self.overdue, self.canceling) = (false, false, false, false);
        for call in self
            .calls
            .iter_mut()
            .filter(|call| !matches!(call.stage, Stage::Over(_)))
        {
            call.stage = Stage::Over(if call.starts > 0 {
                CallStatus::InDoubt
            } else {
                CallStatus::Pending
            });
        }
    }

    fn apply(&mut self, op: &Op) -> bool {
        match op {
            Op::Send => !std::mem::replace(&mut self.open, true),
            Op::Wait(long) => {
                self.leased = false;
                self.overdue |= *long && self.any(Stage::Gated);
                true
            }
            _ if !self.open => false,
            Op::Cancel => {
                if self.leased && self.any(Stage::Running) {
                    self.canceling = true
                } else {
                    self.close()
                }
                true
            }
            _ if self.overdue => {
                self.close();
                false
            }
            Op::Decide(back, choice) => {
                let Some(call) = self.calls.iter_mut().rev().nth(*back) else {
                    return false;
                };
                call.stage = match (call.stage, choice) {
                    (Stage::Gated, Choice::Approve)
                    | (Stage::Doubt, Choice::Resolve(Resolution::Retry)) => Stage::Ready,
                    (Stage::Gated, Choice::Reject { .. }) => Stage::Over(CallStatus::Rejected),
                    (Stage::Doubt, Choice::Resolve(Resolution::Ran { .. })) => {
                        Stage::Over(CallStatus::Ran)
                    }
                    (Stage::Doubt, Choice::Resolve(Resolution::Abandon)) => {
                        Stage::Over(CallStatus::InDoubt)
                    }
                    _ => return false,
                };
                true
            }
            Op::Work(..) if self.leased || self.parked() => false,
            Op::Work(reply, end) => {
                self.work(reply, *end);
                self.leased = self.open && !self.parked();
                true
            }
        }
    }

    fn work(&mut self, reply: &[(Effect, bool)], end: End) {
        if self.canceling {
            return self.close();
        }
        let Some(call) = self
            .calls
            .iter_mut()
            .find(|call| matches!(call.stage, Stage::Ready | Stage::Running))
        else {
            let new = |&(effect, gated): &(Effect, bool)| Call {
                effect,
                stage: if gated { Stage::Gated } else { Stage::Ready },
                starts: 0,
            };
            self.calls.extend(reply.iter().map(new));
            self.open = !reply.is_empty();
            return;
        };
        if (call.stage, call.effect) == (Stage::Running, Effect::AtMostOnce) {
            call.stage = Stage::Doubt;
            return;
        }
        let transactional = call.effect == Effect::Transactional;
        call.starts += 1;
        call.stage = match end {
            End::Succeed => Stage::Over(CallStatus::Ran),
            End::Die if !transactional => Stage::Running,
            _ => Stage::Over(CallStatus::Failed),
        };
        self.paid += usize::from(transactional && end == End::Succeed);
    }
}

async fn work(mut lease: Lease<'_>, reply: &[(Effect, bool)], end: End) {
    match lease.next().await.unwrap() {
        Next::Rest => {}
        Next::Reply => {
            let gate = |gated| {
                if gated {
                    Approval::Always
                } else {
                    Approval::Never
                }
            };
            let policies: Vec<_> = reply
                .iter()
                .map(|&(effect, gated)| policy(effect, gate(gated)))
                .collect();
            let mut each = policies.iter();
            let calls = reply.iter().fold(Reply::default(), |reply, _| {
                reply.and_call("tool", json!({}))
            });
            lease
                .record_reply(calls, |_| Admission::Tool(each.next().unwrap()))
                .unwrap();
            if reply.is_empty() {
                lease.end(Ok(None)).unwrap();
            }
            // `next` leaves a reply uncommitted when its first call is about to start.
            lease.commit().await.unwrap();
        }
        Next::Call(call) => match lease.rows().invocations[call].effect {
            Effect::Transactional => {
                let then = if end == End::Succeed {
                    "SELECT 1"
                } else {
                    "SELECT * FROM missing"
                };
                let sql = format!("INSERT INTO refunds VALUES (NULL); {then}");
                lease
                    .transact(call, Work::statements(sql, json!({})))
                    .await
                    .unwrap();
            }
            effect => {
                lease.start(call, effect).await.unwrap();
                match end {
                    End::Succeed => lease
                        .finish(call, ToolOutcome::Returned(json!(1)))
                        .await
                        .unwrap(),
                    End::Fail => lease
                        .finish(call, ToolOutcome::Failed("no".into()))
                        .await
                        .unwrap(),
                    End::Die => {}
                }
            }
        },
    }
}

async fn apply(ledger: &Ledger, clock: &Arc<ManualClock>, op: &Op, calls: usize) -> bool {
    let mut conversation = ledger.conversation("c");
    match op {
        Op::Send => conversation.begin_turn("Go.").await.is_ok(),
        Op::Cancel => conversation.cancel("ops").await.is_ok(),
        Op::Decide(back, choice) => conversation
            .decide(calls.wrapping_sub(back + 1), choice.clone(), "ops")
            .await
            .is_ok(),
        Op::Wait(long) => {
            clock.advance(if *long { A_WEEK } else { PAST_THE_LEASE });
            true
        }
        Op::Work(reply, end) => {
            let Ok(Some(lease)) = conversation.claim().await else {
                return false;
            };
            work(lease, reply, *end).await;
            true
        }
    }
}

async fn agree(ops: Vec<Op>) {
    let (ledger, clock) = shop().await;
    let (mut model, mut watcher) = (Model::default(), ledger.conversation("c"));
    for op in &ops {
        assert_eq!(
            apply(&ledger, &clock, op, model.calls.len()).await,
            model.apply(op),
            "{op:?} on {model:?}"
        );
        let rows = ledger.conversation("c").refresh().await.unwrap().clone();
        assert_eq!(
            watcher.refresh().await.unwrap(),
            &rows,
            "a handle that loads only what changed"
        );

        let state = rows.turn().map(|turn| &turn.state);
        assert_eq!(state.is_some_and(|state| !state.is_final()), model.open);
        assert_eq!(state == Some(&TurnState::Parked), model.parked());
        let expected = model.calls.iter().map(|call| match call.stage {
            Stage::Over(status) => (status, call.starts),
            _ if call.starts > 0 => (CallStatus::InDoubt, call.starts),
            _ => (CallStatus::Pending, 0),
        });
        let actual = rows
            .invocations
            .iter()
            .map(|call| (call.status(), call.executions.len()));
        assert_eq!(actual.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
        assert_eq!(refunds(&ledger).await, model.paid);
    }
}

fn op() -> impl Strategy<Value = Op> {
    let effect = prop::sample::select(vec![
        Effect::AtMostOnce,
        Effect::Idempotent,
        Effect::Transactional,
    ]);
    let reply = prop::collection::vec((effect, prop::bool::weighted(0.3)), 0..4);
    let choice = prop::sample::select(vec![
        Choice::Approve,
        Choice::Approve,
        Choice::Reject { reason: None },
        Choice::Cancel,
        Choice::Resolve(Resolution::Retry),
        Choice::Resolve(Resolution::Abandon),
        Choice::Resolve(Resolution::Ran { result: json!(1) }),
    ]);
    prop_oneof![
        3 => Just(Op::Send),
        12 => (reply, prop::sample::select(vec![End::Succeed, End::Fail, End::Die])).prop_map(|(reply, end)| Op::Work(reply, end)),
        12 => (0..3_usize, choice).prop_map(|(back, choice)| Op::Decide(back, choice)),
        1 => Just(Op::Cancel),
        10 => prop::bool::weighted(0.1).prop_map(Op::Wait),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_ledger_agrees_with_its_model(ops in prop::collection::vec(op(), 1..120)) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(agree(ops));
    }
}
