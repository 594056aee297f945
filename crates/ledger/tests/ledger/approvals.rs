use dryturn_ledger::{Admission, Approval, Effect, LedgerError, Next, ToolOutcome, ToolPolicy};
use dryturn_messages::Reply;
use dryturn_trajectory::{CallStatus, Choice, Pattern, ReviewChoice};
use serde_json::{Value, json};

use crate::support::*;

async fn gates(approval: &Approval, arguments: Value) -> bool {
    let mut conversation = begun(&shop().await.0, "c").await;
    let policy = policy(Effect::AtMostOnce, approval.clone());
    let mut lease = conversation.claim().await.unwrap().unwrap();
    lease
        .record_reply(Reply::call("refund", arguments), |_| {
            Admission::Tool(&policy)
        })
        .unwrap();
    lease.next().await.unwrap() == Next::Rest
}

#[tokio::test]
async fn a_condition_gates_what_it_matches_and_what_it_cannot_read() {
    #[derive(serde::Deserialize)]
    struct Refund {
        pence: i64,
    }
    let pattern = Approval::When(Pattern::parse(&json!({"pence": {"$gt": 2500}})).unwrap());
    for approval in [
        pattern,
        Approval::when(|refund: Refund| refund.pence > 2500),
    ] {
        assert!(!gates(&approval, json!({"pence": 2500, "why": "leak"})).await);
        for gated in [
            json!({"pence": 2501}),
            json!({"pence": "1"}),
            json!({"pence": null}),
            json!({}),
        ] {
            assert!(gates(&approval, gated.clone()).await, "{gated}");
        }
    }
}

#[tokio::test]
async fn a_rule_that_panics_gates() {
    assert!(gates(&Approval::when(|_: Value| panic!("broken rule")), json!({})).await);
    assert!(!gates(&Approval::Never, json!({})).await);
}

#[tokio::test]
async fn once_covers_only_the_arguments_that_were_approved() {
    let mut conversation = parked(&shop().await.0, "c").await;
    conversation
        .edit(0, json!({"pence": 5}), "ops", |_, _| Ok(()))
        .await
        .unwrap();
    let once = policy(Effect::AtMostOnce, Approval::Once);
    let mut lease = conversation.claim().await.unwrap().unwrap();
    for (call, next) in [
        (0, Reply::call("refund", json!({"pence": 5.0}))),
        (1, refund(1)),
    ] {
        lease.start(call, Effect::AtMostOnce).await.unwrap();
        lease
            .finish(call, ToolOutcome::Returned(json!("ok")))
            .await
            .unwrap();
        lease
            .record_reply(next, |_| Admission::Tool(&once))
            .unwrap();
    }
    assert_eq!(lease.next().await.unwrap(), Next::Rest);
}

#[tokio::test]
async fn nothing_in_a_step_runs_until_every_gated_call_is_decided() {
    let mut conversation = begun(&shop().await.0, "c").await;
    let (open, gated) = (
        ToolPolicy::default(),
        policy(Effect::AtMostOnce, Approval::Always),
    );
    let reply = Reply::call("lookup", json!({}))
        .and_call("refund", json!({}))
        .and_call("refund", json!({}));
    let mut lease = conversation.claim().await.unwrap().unwrap();
    lease
        .record_reply(reply, |call| {
            Admission::Tool(if call.name == "lookup" { &open } else { &gated })
        })
        .unwrap();
    assert!(lease.start(0, Effect::AtMostOnce).await.is_err());
    lease.next().await.unwrap();

    conversation
        .decide(2, Choice::Approve, "ops")
        .await
        .unwrap();
    assert!(conversation.claim().await.unwrap().is_none());
    conversation
        .decide(1, Choice::Reject { reason: None }, "ops")
        .await
        .unwrap();
    assert_eq!(
        conversation
            .claim()
            .await
            .unwrap()
            .unwrap()
            .next()
            .await
            .unwrap(),
        Next::Call(0)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn of_racing_approvals_one_wins_and_the_others_are_told_who() {
    let (ledger, _) = shop().await;
    let mut conversation = parked(&ledger, "c").await;
    let mut racers = tokio::task::JoinSet::new();
    for desk in 0..8 {
        let mut handle = ledger.conversation("c");
        racers.spawn(async move {
            handle
                .decide(0, Choice::Approve, &format!("desk {desk}"))
                .await
        });
    }
    let losers: Vec<_> = racers
        .join_all()
        .await
        .into_iter()
        .filter_map(Result::err)
        .collect();
    let log = conversation.record().await.unwrap().decisions;
    assert_eq!((losers.len(), log.len()), (7, 1));
    for loser in losers {
        assert_eq!(
            loser.to_string(),
            format!("the call was already approved by {}", log[0].by)
        );
    }
}

#[tokio::test]
async fn a_choice_that_is_not_on_offer_leaves_the_pause_open() {
    let mut conversation = begun(&shop().await.0, "c").await;
    let strict = ToolPolicy {
        allowed_decisions: [ReviewChoice::Reject].into(),
        ..policy(Effect::AtMostOnce, Approval::Always)
    };
    let mut lease = conversation.claim().await.unwrap().unwrap();
    lease
        .record_reply(refund(1), |_| Admission::Tool(&strict))
        .unwrap();
    lease.next().await.unwrap();

    let refused = conversation
        .decide(0, Choice::Approve, "ops")
        .await
        .unwrap_err();
    assert_eq!(
        refused.to_string(),
        "`approve` is not allowed here; on offer: reject"
    );
    assert!(
        conversation
            .decide(0, Choice::Reject { reason: None }, " ")
            .await
            .is_err()
    );
    assert_eq!(conversation.record().await.unwrap().held().count(), 1);
}

#[tokio::test]
async fn a_late_approval_fails_the_turn_without_a_sweep() {
    let (ledger, clock) = shop().await;
    let mut conversation = parked(&ledger, "c").await;
    clock.advance(A_WEEK);
    for _ in 0..2 {
        assert!(matches!(
            conversation.decide(0, Choice::Approve, "ops").await,
            Err(LedgerError::Expired)
        ));
    }
    let record = conversation.record().await.unwrap();
    assert!(record.ending().contains("approval_expired"));
    assert_eq!(record.trajectory.calls[0].status, CallStatus::Pending);
}

#[tokio::test]
async fn the_inbox_pages_by_deadline_and_the_sweep_takes_only_the_overdue() {
    let (ledger, clock) = shop().await;
    for id in ["c", "b", "a"] {
        parked(&ledger, id).await;
        clock.advance(A_WEEK / 3);
    }
    begun(&ledger, "queued").await;
    let ids = |page: &dryturn_ledger::Page| {
        page.conversations
            .iter()
            .map(|c| c.id().to_owned())
            .collect::<Vec<_>>()
    };
    let first = ledger.waiting(None, 2).await.unwrap();
    let second = ledger.waiting(first.next.clone(), 2).await.unwrap();
    assert_eq!(
        (ids(&first), ids(&second), second.next),
        (vec!["c".into(), "b".into()], vec!["a".into()], None)
    );

    assert_eq!(ledger.expire().await.unwrap(), 1);
    assert_eq!(ids(&ledger.waiting(None, 9).await.unwrap()), ["b", "a"]);
    assert_eq!(ledger.runnable(9).await.unwrap(), ["queued"]);
}

#[tokio::test]
async fn an_edit_that_could_not_be_read_back_leaves_the_pause_open() {
    let (ledger, _) = shop().await;
    let mut conversation = parked(&ledger, "c").await;
    let deep = (0..200).fold(json!(1), |inner, _| json!({"a": inner}));
    for arguments in [json!([1]), deep] {
        let edited = conversation.edit(0, arguments, "ops", |_, _| Ok(())).await;
        assert!(matches!(edited, Err(LedgerError::InvalidEdit(_))));
    }
    assert_eq!(conversation.record().await.unwrap().held().count(), 1);
}

#[tokio::test]
async fn an_edit_is_stored_only_once_a_check_has_accepted_it() {
    let (ledger, _) = shop().await;
    let mut conversation = parked(&ledger, "c").await;
    let check = |tool: &str, arguments: &Value| match arguments["pence"].as_u64() {
        Some(_) => Ok(()),
        None => Err(format!("{tool} needs pence")),
    };

    let arguments = json!({"pence": 5});
    let unchecked = conversation
        .decide(0, Choice::Edit { arguments }, "ops")
        .await;
    assert!(matches!(unchecked, Err(LedgerError::NotAllowed(_))));
    let invalid = conversation
        .edit(0, json!({"pence": "all"}), "ops", check)
        .await;
    assert!(matches!(invalid, Err(LedgerError::InvalidEdit(why)) if why == "refund needs pence"));
    let record = conversation.record().await.unwrap();
    assert_eq!((record.held().count(), record.decisions.len()), (1, 0));

    conversation
        .edit(0, json!({"pence": 5}), "ops", check)
        .await
        .unwrap();
    let stored = conversation.refresh().await.unwrap();
    assert_eq!(
        stored.invocations[0].arguments(),
        Some(&json!({"pence": 5}))
    );
}

#[tokio::test]
async fn what_is_not_there_to_decide_or_cancel_is_named_by_a_variant() {
    let (ledger, _) = shop().await;
    let mut unknown = ledger.conversation("unknown");
    for refused in [
        unknown.decide(0, Choice::Approve, "ops").await,
        unknown.cancel("ops").await,
    ] {
        assert!(matches!(refused, Err(LedgerError::NoSuchConversation(id)) if id == "unknown"));
    }

    let mut conversation = parked(&ledger, "c").await;
    let stray = conversation.decide(7, Choice::Approve, "ops").await;
    assert!(matches!(stray, Err(LedgerError::NotWaiting(7))));
    conversation.cancel("ops").await.unwrap();
    assert!(matches!(
        conversation.cancel("ops").await,
        Err(LedgerError::TurnOver)
    ));
}
