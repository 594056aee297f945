//! A function that gives the trajectory of each turn alone.

use dryturn_hitl::{Driver, OneShot};
use dryturn_trajectory::{Call, CallStatus, Span, Trajectory};
use serde_json::json;

#[tokio::test]
async fn a_later_turns_calls_come_after_an_earlier_turns() {
    let function = async |tool: String| {
        let mut call = Call::new(&tool, json!({})).with_status(CallStatus::Ran);
        let start = if tool == "refund" { 3 } else { 1 };
        let end = start + 1;
        call.span = Some(Span { start, end });
        call.result_after_step = Some(1);
        Ok::<_, String>(("Done.".to_owned(), Trajectory::new(vec![call], None)))
    };
    let mut driver = Driver::new(OneShot::new(function));
    driver.send("refund").await.unwrap();
    driver.send("lookup").await.unwrap();
    let path = driver.record().await.unwrap().trajectory;
    assert_eq!(path.ran_before("lookup", "refund"), Ok(false));
    assert_eq!(path.ran_before("refund", "lookup"), Ok(true));
    assert!(path.always_before("refund", "lookup"));
    assert_eq!(path.calls[1].result_after_step, Some(3));
}
