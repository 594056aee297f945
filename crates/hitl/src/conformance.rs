//! The contract of a [`Session`], as a suite that you can run on your own.
//!
//! For each case [`check`] hands your factory a [`Rig`]. Build your agent with a model that plays
//! the rig's script, and with these tools, whose bodies call [`Rig::ran`]:
//!
//! - `notify`, which is never gated;
//! - `delete`, which is always gated, allows every decision, and has the schema [`Rig::schema`];
//! - `ask_user`.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use dryturn_messages::{Reply, Schema};
use dryturn_trajectory::{CallStatus, Choice};
use serde_json::{Value, json};

use crate::{ASK_USER, Driver, Outcome, Policy, Session, answer, approve, cancel, edit, reject};

/// What one case gives the agent under test.
#[derive(Clone)]
pub struct Rig {
    /// The model's replies, in order, across turns.
    pub script: Vec<Reply>,
    /// The schema of `delete`'s arguments.
    pub schema: Schema,
    executions: Arc<Mutex<Vec<String>>>,
}

impl Rig {
    /// Notes that a tool's body is running, and gives its result.
    pub fn ran(&self, tool: &str, arguments: &Value) -> Value {
        self.executions
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(format!("{tool} {}", arguments["id"]));
        "done".into()
    }

    /// Requires that exactly these tools have run, each given as its name and its `id`.
    fn saw(&self, expected: &[&str]) -> Checked {
        let seen = self
            .executions
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        require(
            *seen == expected,
            format!("the tools that ran were {seen:?}, not {expected:?}"),
        )
    }
}

type Checked = Result<(), Box<dyn std::error::Error + Send + Sync>>;

fn require(holds: bool, otherwise: impl Into<String>) -> Checked {
    if holds {
        Ok(())
    } else {
        Err(otherwise.into().into())
    }
}

fn completed(outcome: &Outcome) -> Checked {
    require(
        matches!(outcome, Outcome::Completed(Some(answer)) if answer.text == "Done."),
        format!("there is {outcome}, not the answer"),
    )
}

/// Runs every case on a session from `factory`. The error lists each that failed, and why.
pub async fn check<S: Session>(factory: impl AsyncFn(Rig) -> S) -> Result<(), String> {
    let schema = Schema::try_from(json!({
        "type": "object",
        "required": ["id"],
        "properties": {"id": {"type": "integer"}},
    }))?;
    let mut failures = Vec::new();
    for case in Case::ALL {
        let rig = Rig {
            script: case.script(),
            schema: schema.clone(),
            executions: Arc::default(),
        };
        let session = factory(rig.clone()).await;
        let mut driver = Driver::new(session)
            .named("tester")
            .timeout(Duration::from_secs(30));
        if let Err(why) = case.run(&mut driver, &rig).await {
            failures.push(format!("{case:?}: {why}"));
        }
    }
    if failures.is_empty() {
        Ok(())
    } else {
        Err(failures.join("\n"))
    }
}

#[derive(Clone, Copy, Debug)]
enum Case {
    TurnsFollowOneAnother,
    NothingRunsDuringAReview,
    ABadDecisionLeavesThePauseOpen,
    EachCallIsDecidedOnItsOwn,
    AQuestionDoesNotRepeatItsSiblings,
    DecisionsAreOnRecord,
}

impl Case {
    const ALL: [Self; 6] = [
        Self::TurnsFollowOneAnother,
        Self::NothingRunsDuringAReview,
        Self::ABadDecisionLeavesThePauseOpen,
        Self::EachCallIsDecidedOnItsOwn,
        Self::AQuestionDoesNotRepeatItsSiblings,
        Self::DecisionsAreOnRecord,
    ];

    fn script(self) -> Vec<Reply> {
        let done = Reply::text("Done.");
        match self {
            Self::TurnsFollowOneAnother => vec![notify(), done.clone(), notify(), done],
            Self::NothingRunsDuringAReview
            | Self::ABadDecisionLeavesThePauseOpen
            | Self::DecisionsAreOnRecord => vec![notify_and_delete(&[1]), done],
            Self::EachCallIsDecidedOnItsOwn => vec![notify_and_delete(&[1, 2, 3]), done],
            Self::AQuestionDoesNotRepeatItsSiblings => {
                let asking = notify()
                    .and_call(ASK_USER, a_or_b("First?"))
                    .and_call(ASK_USER, a_or_b("Second?"));
                vec![asking, done]
            }
        }
    }

    async fn run<S: Session>(self, driver: &mut Driver<S>, rig: &Rig) -> Checked {
        let first = driver.send("Go.").await?;
        let again = driver.await_outcome().await?;
        require(again == first, "asking again gave another outcome")?;
        match self {
            Self::TurnsFollowOneAnother => two_turns(driver, rig, &first).await,
            Self::NothingRunsDuringAReview => review(driver, rig).await,
            Self::ABadDecisionLeavesThePauseOpen => bad_decisions(driver, rig, &first).await,
            Self::EachCallIsDecidedOnItsOwn => separate_decisions(driver, rig, &first).await,
            Self::AQuestionDoesNotRepeatItsSiblings => two_questions(driver, rig, &first).await,
            Self::DecisionsAreOnRecord => audit_log(driver).await,
        }
    }
}

fn notify() -> Reply {
    Reply::call("notify", json!({"id": 0}))
}

fn notify_and_delete(ids: &[u8]) -> Reply {
    let mut reply = notify();
    for id in ids {
        reply = reply.and_call("delete", json!({"id": id}));
    }
    reply
}

fn a_or_b(question: &str) -> Value {
    json!({
        "question": question,
        "response_type": "single_select",
        "options": [{"label": "A", "value": "a"}, {"label": "B", "value": "b"}],
    })
}

async fn two_turns<S: Session>(driver: &mut Driver<S>, rig: &Rig, first: &Outcome) -> Checked {
    completed(first)?;
    completed(&driver.send("Again.").await?)?;
    let calls = driver.record().await?.trajectory.calls;
    let seen: Vec<_> = calls.iter().map(|call| (call.turn, call.status)).collect();
    require(
        seen == [(0, CallStatus::Ran), (1, CallStatus::Ran)],
        "the record does not show one call in each turn",
    )?;
    rig.saw(&["notify 0", "notify 0"])
}

async fn review<S: Session>(driver: &mut Driver<S>, rig: &Rig) -> Checked {
    rig.saw(&[])?;
    let sent = driver.session().send("Hello?").await;
    require(sent.is_err(), "a message was taken during a pause")?;
    let record = driver.record().await?;
    let held: Vec<_> = record
        .held()
        .map(|call| (&*call.name, call.status))
        .collect();
    require(
        held == [("delete", CallStatus::Pending)],
        "the record does not show the held call",
    )?;
    completed(&driver.respond(approve("delete")).await?)?;
    let late = driver.session().decide(1, Choice::Approve, "late").await;
    require(late.is_err(), "a call was decided twice")?;
    rig.saw(&["notify 0", "delete 1"])
}

async fn bad_decisions<S: Session>(driver: &mut Driver<S>, rig: &Rig, pause: &Outcome) -> Checked {
    let against_the_schema = Choice::Edit {
        arguments: json!({"id": "one"}),
    };
    for (call, bad) in [
        (0, Choice::Approve),
        (1, Choice::Cancel),
        (1, against_the_schema),
        (9, Choice::Approve),
    ] {
        let decided = driver.session().decide(call, bad.clone(), "tester").await;
        require(
            decided.is_err(),
            format!("{bad:?} for call {call} was taken"),
        )?;
        let now = driver.await_outcome().await?;
        require(
            now == *pause,
            format!("{bad:?} for call {call} changed the pause"),
        )?;
    }
    rig.saw(&[])
}

async fn separate_decisions<S: Session>(
    driver: &mut Driver<S>,
    rig: &Rig,
    pause: &Outcome,
) -> Checked {
    let rest = driver.decide(pause, 3, Choice::Approve).await?;
    require(
        matches!(&rest, Outcome::Review(left) if left.len() == 2),
        format!("after one of three decisions there is {rest}"),
    )?;
    driver.respond(reject("delete")).await?;
    rig.saw(&[])?;
    completed(&driver.respond(edit("delete", json!({"id": 20}))).await?)?;
    let calls = driver.record().await?.trajectory.calls;
    let rejected = calls
        .get(1)
        .is_some_and(|call| call.status == CallStatus::Rejected);
    require(rejected, "the record does not show the rejection")?;
    let edited = calls
        .get(2)
        .is_some_and(|call| call.arguments == json!({"id": 20}).into());
    require(edited, "the record does not show the edit")?;
    rig.saw(&["notify 0", "delete 20", "delete 3"])
}

async fn two_questions<S: Session>(driver: &mut Driver<S>, rig: &Rig, pause: &Outcome) -> Checked {
    require(
        matches!(pause, Outcome::Question(asked) if asked.len() == 2),
        format!("there is {pause}, not two questions"),
    )?;
    let stray = Choice::Answer {
        selected: vec!["c".to_owned()],
        text: None,
    };
    let decided = driver.session().decide(1, stray, "tester").await;
    require(
        decided.is_err(),
        "an answer that was not on offer was taken",
    )?;
    driver.respond(answer("a")).await?;
    completed(&driver.respond(cancel()).await?)?;
    rig.saw(&["notify 0"])
}

async fn audit_log<S: Session>(driver: &mut Driver<S>) -> Checked {
    let log = driver
        .run_to_completion(&Policy::approve_all())
        .await?
        .decisions;
    let entries: Vec<_> = log
        .iter()
        .map(|entry| (entry.call, &entry.choice, &*entry.by))
        .collect();
    require(
        entries == [(Some(1), &Choice::Approve, "tester")],
        format!("the audit log is {log:?}"),
    )
}
