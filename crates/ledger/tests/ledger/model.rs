//! Random operations, legal or not, on the ledger and on a small independent model of it.
//!
//! Workers die at any point, and people decide at any point. After each operation the ledger must
//! have accepted exactly what the model did, and rows loaded afresh must show the model's state.

use std::sync::Arc;
use std::time::Duration;

use dryturn_ledger::{
    Admission, Approval, Effect, Lease, Ledger, ManualClock, Next, ToolOutcome, Work,
};
use dryturn_messages::{Reply, Usage};
use dryturn_trajectory::{CallStatus, Choice, Resolution, TurnBudget, TurnFailure, TurnState};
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

/// Each reply costs this many tokens, and takes a second for each of its calls.
const TOKENS_A_REPLY: u64 = 10;
const FIRST_BUDGET: Amounts = Amounts {
    tokens: 40,
    seconds: 7,
};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Amounts {
    tokens: u64,
    seconds: u64,
}

impl Amounts {
    fn as_budget(self) -> TurnBudget {
        let time = Duration::from_secs(self.seconds);
        TurnBudget::default().tokens(self.tokens).time(time)
    }

    fn reach(self, limits: Self) -> bool {
        self.tokens >= limits.tokens || self.seconds >= limits.seconds
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tool {
    Body(Effect),
    SubAgent,
}

/// The calls of a reply, each with whether it is gated. With none it is an answer.
type Calls = Vec<(Tool, bool)>;

#[derive(Clone, Debug)]
enum Op {
    Send,
    /// A new worker does one thing: if a reply is due it records these calls or an outage, else it
    /// runs a call.
    Work(Option<Calls>, End),
    /// Decides the call this far from the end.
    Decide(usize, Choice),
    /// Raises the budget by so much.
    Raise(Amounts),
    Resume,
    Cancel,
    Wait(bool),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Gated,
    Ready,
    Running,
    Delegated,
    Doubt,
    Over(CallStatus),
}

#[derive(Debug)]
struct Call {
    tool: Tool,
    /// The call whose sub-agent made it.
    parent: Option<usize>,
    stage: Stage,
    starts: usize,
}

#[derive(Debug, Default)]
struct Model {
    open: bool,
    leased: bool,
    overdue: bool,
    canceling: bool,
    over_budget: bool,
    resumable: bool,
    spent: Amounts,
    budget: Amounts,
    calls: Vec<Call>,
    paid: usize,
}

impl Model {
    fn any(&self, stage: Stage) -> bool {
        self.calls.iter().any(|call| call.stage == stage)
    }

    fn parked(&self) -> bool {
        self.any(Stage::Gated) || self.any(Stage::Doubt) || self.over_budget
    }

    fn delegation(&self) -> Option<usize> {
        self.calls
            .iter()
            .rposition(|call| call.stage == Stage::Delegated)
    }

    fn raised_by(&self, more: Amounts) -> Amounts {
        Amounts {
            tokens: self.budget.tokens + more.tokens,
            seconds: self.budget.seconds + more.seconds,
        }
    }

    fn close(&mut self) {
        (self.open, self.leased, self.overdue, self.canceling) = (false, false, false, false);
        (self.over_budget, self.resumable) = (false, false);
        for call in self
            .calls
            .iter_mut()
            .filter(|call| !matches!(call.stage, Stage::Over(_)))
        {
            call.stage = Stage::Over(if call.starts > 0 || call.stage == Stage::Delegated {
                CallStatus::InDoubt
            } else {
                CallStatus::Pending
            });
        }
    }

    fn apply(&mut self, op: &Op) -> bool {
        match op {
            Op::Send if self.open => false,
            Op::Send => {
                self.close();
                self.open = true;
                self.spent = Amounts::default();
                self.budget = FIRST_BUDGET;
                true
            }
            Op::Resume => {
                self.open |= self.resumable;
                std::mem::take(&mut self.resumable)
            }
            Op::Raise(more) => {
                let raised = self.raised_by(*more);
                if !self.over_budget || self.spent.reach(raised) {
                    return false;
                }
                self.budget = raised;
                self.over_budget = false;
                true
            }
            Op::Wait(long) => {
                self.leased = false;
                self.overdue |= *long && self.any(Stage::Gated);
                true
            }
            Op::Cancel if self.resumable => {
                self.close();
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
                self.work(reply.as_ref(), *end);
                self.leased = self.open && !self.parked();
                true
            }
        }
    }

    fn reply(&mut self, reply: Option<&Calls>) {
        if self.spent.reach(self.budget) {
            self.over_budget = true;
            return;
        }
        let Some(reply) = reply else {
            self.spent.seconds += 1;
            self.open = false;
            self.resumable = true;
            return;
        };
        self.spent.tokens += TOKENS_A_REPLY;
        self.spent.seconds += reply.len() as u64;
        let parent = self.delegation();
        let new = |&(tool, gated): &(Tool, bool)| Call {
            tool,
            parent,
            stage: if gated { Stage::Gated } else { Stage::Ready },
            starts: 0,
        };
        self.calls.extend(reply.iter().map(new));
        match parent {
            _ if !reply.is_empty() => {}
            Some(parent) => self.calls[parent].stage = Stage::Over(CallStatus::Ran),
            None => self.open = false,
        }
    }

    fn work(&mut self, reply: Option<&Calls>, end: End) {
        if self.canceling {
            return self.close();
        }
        let parent = self.delegation();
        let Some(call) = self.calls.iter_mut().find(|call| {
            call.parent == parent && matches!(call.stage, Stage::Ready | Stage::Running)
        }) else {
            return self.reply(reply);
        };
        let Tool::Body(effect) = call.tool else {
            call.stage = Stage::Delegated;
            return;
        };
        if (call.stage, effect) == (Stage::Running, Effect::AtMostOnce) {
            call.stage = Stage::Doubt;
            return;
        }
        let transactional = effect == Effect::Transactional;
        call.starts += 1;
        call.stage = match end {
            End::Succeed => Stage::Over(CallStatus::Ran),
            End::Die if !transactional => Stage::Running,
            _ => Stage::Over(CallStatus::Failed),
        };
        self.paid += usize::from(transactional && end == End::Succeed);
    }
}

fn record(lease: &mut Lease<'_>, clock: &ManualClock, calls: Option<&Calls>) {
    if !lease.keep_to(FIRST_BUDGET.as_budget()).unwrap() {
        return;
    }
    let Some(calls) = calls else {
        clock.advance(Duration::from_secs(1));
        let outage = TurnFailure::new(TurnFailure::MODEL_ERROR, "down");
        return lease.end(Err(outage)).unwrap();
    };
    clock.advance(Duration::from_secs(calls.len() as u64));
    let mut reply = Reply::default().with_usage(Usage::new(TOKENS_A_REPLY, 0));
    let mut policies = Vec::new();
    for &(tool, gated) in calls {
        let (name, effect) = match tool {
            Tool::Body(effect) => ("tool", effect),
            Tool::SubAgent => ("sub_agent", Effect::default()),
        };
        reply = reply.and_call(name, json!({}));
        let approval = if gated {
            Approval::Always
        } else {
            Approval::Never
        };
        policies.push(policy(effect, approval));
    }
    let mut each = policies.iter();
    lease
        .record_reply(reply, |_| Admission::Tool(each.next().unwrap()))
        .unwrap();
    match lease.rows().delegation() {
        _ if !calls.is_empty() => {}
        Some(_) => lease.end_delegation(Ok(json!("done"))).unwrap(),
        None => lease.end(Ok(None)).unwrap(),
    }
}

async fn work(mut lease: Lease<'_>, clock: &ManualClock, reply: Option<&Calls>, end: End) {
    match lease.next().await.unwrap() {
        Next::Rest => {}
        Next::Reply => {
            record(&mut lease, clock, reply);
            // `next` leaves a reply uncommitted when its first call is about to start.
            lease.commit().await.unwrap();
        }
        Next::Call(call) if lease.rows().invocations[call].call.name == "sub_agent" => {
            lease.delegate(call).unwrap();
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

async fn apply(ledger: &Ledger, clock: &Arc<ManualClock>, op: &Op, model: &Model) -> bool {
    let mut conversation = ledger.conversation("c");
    match op {
        Op::Send => conversation.begin_turn("Go.").await.is_ok(),
        Op::Resume => conversation.resume("ops").await.is_ok(),
        Op::Raise(more) => {
            let budget = model.raised_by(*more).as_budget();
            conversation.raise_budget(budget, "ops").await.is_ok()
        }
        Op::Cancel => conversation.cancel("ops").await.is_ok(),
        Op::Decide(back, choice) => conversation
            .decide(
                model.calls.len().wrapping_sub(back + 1),
                choice.clone(),
                "ops",
            )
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
            work(lease, clock, reply.as_ref(), *end).await;
            true
        }
    }
}

async fn agree(ops: Vec<Op>) {
    let (ledger, clock) = shop().await;
    let (mut model, mut watcher) = (Model::default(), ledger.conversation("c"));
    for op in &ops {
        assert_eq!(
            apply(&ledger, &clock, op, &model).await,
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
            Stage::Delegated => (CallStatus::InDoubt, 0),
            _ if call.starts > 0 => (CallStatus::InDoubt, call.starts),
            _ => (CallStatus::Pending, 0),
        });
        let actual = rows
            .invocations
            .iter()
            .map(|call| (call.status(), call.executions.len()));
        assert_eq!(actual.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
        assert_eq!(refunds(&ledger).await, model.paid);

        let parents = rows
            .invocations
            .iter()
            .map(|call| rows.parent_of(call).map(|it| it.index));
        assert!(parents.eq(model.calls.iter().map(|call| call.parent)));
        assert_eq!(rows.delegation().map(|call| call.index), model.delegation());
        assert_eq!(rows.can_resume(), model.resumable);
        assert_eq!(rows.record().over_budget().is_some(), model.over_budget);
        let spent = rows.spent();
        assert_eq!(spent.usage.unwrap().total_tokens(), model.spent.tokens);
        assert_eq!(spent.time_ms, model.spent.seconds * 1000);
        let inbox = ledger.waiting(None, 1).await.unwrap().conversations;
        assert_eq!(inbox.len(), usize::from(model.parked()));
        let failed = ledger.resumable(None, 9).await.unwrap();
        assert_eq!(failed.conversations.len(), usize::from(model.resumable));
    }
}

fn op() -> impl Strategy<Value = Op> {
    let tool = prop::sample::select(vec![
        Tool::Body(Effect::AtMostOnce),
        Tool::Body(Effect::Idempotent),
        Tool::Body(Effect::Transactional),
        Tool::SubAgent,
        Tool::SubAgent,
    ]);
    let calls = prop::collection::vec((tool, prop::bool::weighted(0.2)), 0..4);
    let reply = prop::option::weighted(0.85, calls);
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
        16 => (reply, prop::sample::select(vec![End::Succeed, End::Fail, End::Die])).prop_map(|(reply, end)| Op::Work(reply, end)),
        12 => (0..3_usize, choice).prop_map(|(back, choice)| Op::Decide(back, choice)),
        3 => (0..40_u64, 0..8_u64).prop_map(|(tokens, seconds)| Op::Raise(Amounts { tokens, seconds })),
        4 => Just(Op::Resume),
        1 => Just(Op::Cancel),
        16 => prop::bool::weighted(0.06).prop_map(Op::Wait),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_ledger_agrees_with_its_model(ops in prop::collection::vec(op(), 1..200)) {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(agree(ops));
    }
}
