//! Questions, and the record that the rows give.

use dryturn_ledger::{Admission, Approval, Effect, Next};
use dryturn_messages::{Reply, Stop, Usage};
use dryturn_trajectory::{Choice, Hold, Step};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_question_parks_the_turn_only_once_its_siblings_have_run() {
    let (ledger, _) = shop().await;
    let mut conversation = parked(&ledger, "c").await;
    conversation.cancel("ops").await.unwrap();
    conversation.begin_turn("Ask me.").await.unwrap();
    let policy = policy(Effect::Transactional, Approval::Never);
    let mut lease = conversation.claim().await.unwrap().unwrap();
    let reply = Reply::call("ask_user", json!({})).and_call("refund", json!({}));
    let admit = |call: &dryturn_messages::ToolCall| {
        if call.name == "refund" {
            Admission::Tool(&policy)
        } else {
            Admission::Question
        }
    };
    lease.record_reply(reply, admit).unwrap();
    assert_eq!(lease.next().await.unwrap(), Next::Call(2));
    lease.transact(2, pay(1)).await.unwrap();
    assert_eq!(lease.next().await.unwrap(), Next::Rest);

    let mut inbox = ledger.conversation("c");
    assert_eq!(
        inbox.record().await.unwrap().trajectory.calls[1].hold,
        Some(Hold::Question)
    );
    inbox.decide(1, Choice::Cancel, "ops").await.unwrap();
    let turns: Vec<_> = inbox
        .record()
        .await
        .unwrap()
        .decisions
        .iter()
        .map(|made| made.turn)
        .collect();
    assert_eq!(turns, [0, 1]);
}

#[tokio::test]
async fn the_record_has_what_was_said_and_spent_but_not_the_end_of_a_script() {
    let (ledger, _) = shop().await;
    let mut conversation = begun(&ledger, "c").await;
    let mut lease = conversation.claim().await.unwrap().unwrap();
    let mut spent = Usage::NONE;
    spent.input_tokens = 9;
    let usage = Some(spent);
    let mut answer = Reply::text("So.");
    answer.usage = usage;
    for reply in [answer, Reply::default().with_stop(Stop::EndOfScript)] {
        lease.record_reply(reply, |_| Admission::Question).unwrap();
    }
    let record = lease.rows().record();
    assert_eq!(
        record.turns[0].steps,
        [Step {
            index: 0,
            text: "So.".to_owned()
        }]
    );
    assert_eq!(record.trajectory.usage, usage);
}
