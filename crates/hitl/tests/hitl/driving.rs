use std::time::Duration;

use dryturn_hitl::*;
use dryturn_messages::{Reply, Usage};
use dryturn_text::panicked;
use dryturn_trajectory::{Call, Pattern, Trajectory};
use serde_json::json;

use crate::plain::Plain;

fn delete(id: u8) -> Reply {
    Reply::call("delete", json!({"id": id}))
}

fn ask() -> Reply {
    Reply::call(
        ASK_USER,
        json!({"question": "Which?", "response_type": "single_select", "options": ["a", "b"]}),
    )
}

async fn started(
    script: impl IntoIterator<Item = Reply, IntoIter: Send + 'static>,
) -> (Driver<Plain>, Outcome) {
    let mut driver = Driver::new(Plain::playing(script.into_iter()));
    let outcome = driver.send("Go.").await.unwrap();
    (driver, outcome)
}

#[tokio::test]
async fn an_agent_that_asks_for_approval_forever_stops_at_a_bound() {
    let (driver, _) = started(std::iter::repeat(delete(1))).await;
    assert_eq!(
        driver
            .max_decisions(50)
            .run_to_completion(&Policy::approve_all())
            .await,
        Err(DriveError::Endless(50))
    );
}

#[tokio::test]
async fn by_default_reviews_are_approved_and_questions_are_not_answered() {
    let (mut driver, _) = started([delete(1), ask(), Reply::text("Done.")]).await;
    assert!(matches!(
        driver.run_to_completion(&Policy::default()).await,
        Err(DriveError::Unhandled(_))
    ));
    let log = driver
        .run_to_completion(&Policy::park().on_question(|asked| asked.answer("b")))
        .await
        .unwrap()
        .decisions;
    assert_eq!(
        log.iter()
            .map(|entry| entry.choice.to_string())
            .collect::<Vec<_>>(),
        ["approved", "answered (b)"]
    );
}

#[tokio::test]
async fn a_response_picks_its_call_and_one_for_no_call_says_what_waits() {
    let (mut driver, _) = started([delete(1).and_call("delete", json!({"id": 2}))]).await;
    let rest = driver
        .respond(approve("delete").matching(Pattern::literal(json!({"id": 2}))))
        .await
        .unwrap();
    assert_eq!(rest.assert_review("delete").call, 0);
    let refused = driver.respond(approve("remove")).await.unwrap_err();
    assert_eq!(
        refused.to_string(),
        r#"nothing waits for `approve` for remove: there is a review of delete {"id":1}"#
    );
}

#[tokio::test]
async fn each_assertion_can_fail() {
    let (_, review) = started([delete(1)]).await;
    let (_, question) = started([ask()]).await;
    let (_, halt) = started([]).await;
    let cases: [(&dyn Fn(), &str); 5] = [
        (
            &|| _ = review.assert_review("other"),
            "but there is a review of delete",
        ),
        (
            &|| _ = review.assert_question(any_question()),
            "expected a question, but",
        ),
        (
            &|| _ = question.assert_question(any_question().allow_other(true)),
            "there is a question with allow_other: false",
        ),
        (
            &|| _ = question.clone().refute_interrupt(),
            "the question \"Which?\" (single_select: a, b)",
        ),
        (
            &|| _ = halt.clone().refute_interrupt(),
            "an interrupt of the kind `halt`",
        ),
    ];
    for (case, saying) in cases {
        let said =
            panicked(&*std::panic::catch_unwind(std::panic::AssertUnwindSafe(case)).unwrap_err());
        assert!(said.contains(saying), "{said}");
    }
}

#[tokio::test]
async fn a_provider_runs_a_case_on_its_fixture_and_keeps_what_a_failed_one_did() {
    let provider = Provider::new(async |script: Vec<Reply>| {
        Ok::<_, String>(Plain::playing(script.into_iter()))
    })
    .fixture("deleting", async || {
        Ok::<_, String>(vec![delete(1), Reply::text("Done.")])
    })
    .fixture("asking", async || Ok::<_, String>(vec![delete(1), ask()]));
    let run = provider.run("deleting", "Go.").await.unwrap();
    assert_eq!(
        (run.text(), run.trajectory.calls.len(), run.decisions.len()),
        ("Done.", 1, 1)
    );
    assert_eq!(
        provider
            .run("asking", "Go.")
            .await
            .unwrap_err()
            .record
            .decisions
            .len(),
        1
    );
    assert!(
        provider
            .run("deletng", "Go.")
            .await
            .unwrap_err()
            .to_string()
            .ends_with("did you mean `deleting`?")
    );
}

#[tokio::test(start_paused = true)]
async fn a_one_shot_function_is_a_provider_with_a_timeout() {
    let provider = Provider::one_shot(async |input: String, seconds: u64| {
        tokio::time::sleep(Duration::from_secs(seconds)).await;
        Ok::<_, String>((
            input,
            Trajectory::new(
                vec![Call::new("extract", json!({}))],
                Some(Usage::new(3, 4)),
            ),
        ))
    });
    let provider = provider
        .fixture("quick", async || Ok::<_, String>(1))
        .fixture("slow", async || Ok::<_, String>(999));
    let run = provider.run("quick", "Hi.").await.unwrap();
    assert_eq!(
        (run.text(), run.trajectory.usage),
        ("Hi.", Some(Usage::new(3, 4)))
    );
    assert!(matches!(
        provider.run("slow", "Hi.").await.unwrap_err().error,
        DriveError::Timeout(_)
    ));
}
