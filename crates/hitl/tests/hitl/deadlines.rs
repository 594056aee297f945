//! Code that hangs or panics.

use std::time::Duration;

use dryturn_hitl::{Deadline, DriveError, Provider, Stopped};
use dryturn_messages::Reply;
use serde_json::json;
use tokio::time::sleep;

use crate::plain::Plain;

const LIMIT: Duration = Duration::from_secs(10);
/// One such step fits in the limit, and two do not.
const STEP: Duration = Duration::from_secs(6);

#[tokio::test(start_paused = true)]
async fn steps_share_one_time_limit() {
    let deadline = Deadline::after(LIMIT);
    assert_eq!(deadline.guard(sleep(STEP)).await, Ok(()));
    assert_eq!(
        deadline.guard(sleep(STEP)).await,
        Err(Stopped::TimedOut(LIMIT))
    );
}

#[tokio::test]
async fn a_panic_is_caught_with_its_message() {
    let stopped: Result<(), _> = Deadline::after(LIMIT)
        .guard(async { panic!("no order {}", 7) })
        .await;
    assert_eq!(stopped, Err(Stopped::Panicked("no order 7".to_owned())));
}

#[tokio::test(start_paused = true)]
async fn a_providers_fixture_and_conversation_share_its_timeout() {
    let provider = Provider::one_shot(async |input: String, ()| {
        sleep(STEP).await;
        Ok::<_, String>(input)
    })
    .fixture("quick", async || Ok::<_, String>(()))
    .fixture("slow", async || {
        sleep(STEP).await;
        Ok::<_, String>(())
    })
    .timeout(LIMIT);
    assert_eq!(provider.run("quick", "Hi.").await.unwrap().text(), "Hi.");
    let failed = provider.run("slow", "Hi.").await.unwrap_err();
    assert_eq!(failed.error, DriveError::Timeout(LIMIT));
}

#[tokio::test]
async fn a_session_that_panics_is_an_error_that_keeps_what_it_did() {
    let provider = Provider::new(async |()| {
        let script = (0..).map(|step| match step {
            0 => Reply::call("delete", json!({"id": 1})),
            _ => panic!("out of replies"),
        });
        Ok::<_, String>(Plain::playing(script))
    })
    .fixture("empty", async || Ok::<_, String>(()));
    let failed = provider.run("empty", "Go.").await.unwrap_err();
    assert_eq!(
        failed.error,
        DriveError::Broken("it panicked: out of replies".to_owned())
    );
    assert_eq!(failed.record.trajectory.calls.len(), 1);
    assert_eq!(failed.record.decisions.len(), 1);
}
