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

#[derive(Clone, Copy, Debug)]
enum Case {
    TurnsFollowOneAnother,
    NothingRunsDuringAReview,
    ABadDecisionLeavesThePauseOpen,
    EachCallIsDecidedOnItsOwn,
    AQuestionDoesNotRepeatItsSiblings,
    DecisionsAreOnRecord,
}

/// Runs every case on a session from `factory`. The error lists each that failed, and why.
pub async fn check<S: Session>(factory: impl AsyncFn(Rig) -> S) -> Result<(), String> {
    use Case::*;
    let schema = Schema::try_from(
        json!({"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}}}),
    )?;
    let mut failures = Vec::new();
    for case in [
        TurnsFollowOneAnother,
        NothingRunsDuringAReview,
        ABadDecisionLeavesThePauseOpen,
        EachCallIsDecidedOnItsOwn,
        AQuestionDoesNotRepeatItsSiblings,
        DecisionsAreOnRecord,
    ] {
        let rig = Rig {
            script: case.script(),
            schema: schema.clone(),
            executions: Arc::default(),
        };
        let mut driver = Driver::new(factory(rig.clone()).await)
            .named("tester")
            .timeout(Duration::from_secs(30));
        failures.extend(
            case.run(&mut driver, &rig)
                .await
                .err()
                .map(|why| format!("{case:?}: {why}")),
        );
    }
    if failures.is_empty() {
        Ok(())
    } else {
        Err(failures.join("\n"))
    }
}

impl Case {
    fn script(self) -> Vec<Reply> {
        let (notify, done) = (
            Reply::call("notify", json!({"id": 0})),
            Reply::text("Done."),
        );
        let deleting = |ids: &[u8]| {
            ids.iter().fold(notify.clone(), |reply, id| {
                reply.and_call("delete", json!({"id": id}))
            })
        };
        let asking = |text| json!({"question": text, "response_type": "single_select", "options": [{"label": "A", "value": "a"}, {"label": "B", "value": "b"}]});
        match self {
            Self::TurnsFollowOneAnother => vec![notify.clone(), done.clone(), notify, done],
            Self::NothingRunsDuringAReview
            | Self::ABadDecisionLeavesThePauseOpen
            | Self::DecisionsAreOnRecord => vec![deleting(&[1]), done],
            Self::EachCallIsDecidedOnItsOwn => vec![deleting(&[1, 2, 3]), done],
            Self::AQuestionDoesNotRepeatItsSiblings => vec![
                notify
                    .and_call(ASK_USER, asking("First?"))
                    .and_call(ASK_USER, asking("Second?")),
                done,
            ],
        }
    }

    async fn run<S: Session>(self, driver: &mut Driver<S>, rig: &Rig) -> Checked {
        let first = driver.send("Go.").await?;
        require(
            driver.await_outcome().await? == first,
            "asking again gave another outcome",
        )?;
        match self {
            Self::TurnsFollowOneAnother => {
                completed(&first)?;
                completed(&driver.send("Again.").await?)?;
                let calls = driver.record().await?.trajectory.calls;
                require(
                    calls
                        .iter()
                        .map(|call| (call.turn, call.status))
                        .eq([(0, CallStatus::Ran), (1, CallStatus::Ran)]),
                    "the record does not show one call in each turn",
                )?;
                rig.saw(&["notify 0", "notify 0"])
            }
            Self::NothingRunsDuringAReview => {
                rig.saw(&[])?;
                require(
                    driver.session().send("Hello?").await.is_err(),
                    "a message was taken during a pause",
                )?;
                let record = driver.record().await?;
                require(
                    record
                        .held()
                        .map(|call| (&*call.name, call.status))
                        .eq([("delete", CallStatus::Pending)]),
                    "the record does not show the held call",
                )?;
                completed(&driver.respond(approve("delete")).await?)?;
                require(
                    driver
                        .session()
                        .decide(1, Choice::Approve, "late")
                        .await
                        .is_err(),
                    "a call was decided twice",
                )?;
                rig.saw(&["notify 0", "delete 1"])
            }
            Self::ABadDecisionLeavesThePauseOpen => {
                for (call, bad) in [
                    (0, Choice::Approve),
                    (1, Choice::Cancel),
                    (
                        1,
                        Choice::Edit {
                            arguments: json!({"id": "one"}),
                        },
                    ),
                    (9, Choice::Approve),
                ] {
                    require(
                        driver
                            .session()
                            .decide(call, bad.clone(), "tester")
                            .await
                            .is_err(),
                        format!("{bad:?} for call {call} was taken"),
                    )?;
                    require(
                        driver.await_outcome().await? == first,
                        format!("{bad:?} for call {call} changed the pause"),
                    )?;
                }
                rig.saw(&[])
            }
            Self::EachCallIsDecidedOnItsOwn => {
                let rest = driver.decide(&first, 3, Choice::Approve).await?;
                require(
                    matches!(&rest, Outcome::Review(left) if left.len() == 2),
                    format!("after one of three decisions there is {rest}"),
                )?;
                driver.respond(reject("delete")).await?;
                rig.saw(&[])?;
                completed(&driver.respond(edit("delete", json!({"id": 20}))).await?)?;
                let calls = driver.record().await?.trajectory.calls;
                require(
                    calls
                        .get(1)
                        .is_some_and(|call| call.status == CallStatus::Rejected),
                    "the record does not show the rejection",
                )?;
                require(
                    calls
                        .get(2)
                        .is_some_and(|call| call.arguments == json!({"id": 20}).into()),
                    "the record does not show the edit",
                )?;
                rig.saw(&["notify 0", "delete 20", "delete 3"])
            }
            Self::AQuestionDoesNotRepeatItsSiblings => {
                require(
                    matches!(&first, Outcome::Question(asked) if asked.len() == 2),
                    format!("there is {first}, not two questions"),
                )?;
                let stray = Choice::Answer {
                    selected: vec!["c".to_owned()],
                    text: None,
                };
                require(
                    driver.session().decide(1, stray, "tester").await.is_err(),
                    "an answer that was not on offer was taken",
                )?;
                driver.respond(answer("a")).await?;
                completed(&driver.respond(cancel()).await?)?;
                rig.saw(&["notify 0"])
            }
            Self::DecisionsAreOnRecord => {
                let log = driver
                    .run_to_completion(&Policy::approve_all())
                    .await?
                    .decisions;
                require(
                    log.iter()
                        .map(|entry| (entry.call, &entry.choice, &*entry.by))
                        .eq([(Some(1), &Choice::Approve, "tester")]),
                    format!("the audit log is {log:?}"),
                )
            }
        }
    }
}
