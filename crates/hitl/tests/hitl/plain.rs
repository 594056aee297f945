//! A small hand-written agent, with all its state in memory.

use dryturn_hitl::conformance::{self, Rig};
use dryturn_hitl::*;
use dryturn_messages::Reply;
use dryturn_trajectory::{Call, CallStatus, Hold, Timestamp, Turn, TurnState};
use serde_json::Value;

/// A way in which a real agent might get it wrong.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Flaw {
    None,
    IgnoresEdits,
    TrustsDecisions,
    KeepsNoLog,
}

pub(crate) struct Plain {
    script: Box<dyn Iterator<Item = Reply> + Send>,
    rig: Option<Rig>,
    flaw: Flaw,
    record: Record,
}

impl Plain {
    pub(crate) fn playing(script: impl Iterator<Item = Reply> + Send + 'static) -> Self {
        Self {
            script: Box::new(script),
            rig: None,
            flaw: Flaw::None,
            record: Record::default(),
        }
    }

    fn pause(&self) -> Option<Outcome> {
        let held = || {
            self.record
                .trajectory
                .calls
                .iter()
                .enumerate()
                .filter(|(_, call)| call.hold.is_some())
        };
        let arguments = |call: &Call| call.arguments.object().unwrap().clone();
        let schema = || self.rig.as_ref().map(|rig| rig.schema.clone());
        let review = |(call, it): (usize, &Call)| Review {
            call,
            tool: it.name.clone(),
            arguments: arguments(it),
            allowed: ReviewChoice::ALL.into(),
            schema: schema(),
        };
        Some(match held().next()?.1.hold {
            Some(Hold::Question) => Outcome::Question(
                held()
                    .map(|(call, it)| Question::parse(call, &arguments(it)).unwrap())
                    .collect(),
            ),
            _ => Outcome::Review(held().map(review).collect()),
        })
    }
}

#[async_trait]
impl Session for Plain {
    async fn send(&mut self, input: &str) -> Result<(), SessionError> {
        if self.pause().is_some() {
            return Err(SessionError::Refused("paused".into()));
        }
        self.record.turns.push(Turn::new(input, TurnState::Parked));
        Ok(())
    }

    async fn outcome(&mut self) -> Result<Outcome, SessionError> {
        loop {
            if let Some(pause) = self.pause() {
                return Ok(pause);
            }
            if let Some(TurnState::Completed { answer }) = self.record.state() {
                return Ok(Outcome::Completed(answer.clone()));
            }
            for call in self
                .record
                .trajectory
                .calls
                .iter_mut()
                .filter(|call| call.status == CallStatus::Pending)
            {
                call.result = self
                    .rig
                    .as_ref()
                    .map(|rig| rig.ran(&call.name, call.arguments.object().unwrap()));
                call.status = CallStatus::Ran;
            }
            let Some(reply) = self.script.next() else {
                return Ok(Outcome::Interrupt {
                    kind: "halt".into(),
                    data: Value::Null,
                });
            };
            let turn = self.record.turns.len() - 1;
            if reply.calls.is_empty() {
                self.record.turns[turn].state = TurnState::Completed {
                    answer: Answer::from_text(reply.text),
                };
            }
            self.record
                .trajectory
                .calls
                .extend(reply.calls.into_iter().map(|call| {
                    let hold = match &*call.name {
                        "delete" => Some(Hold::Review {
                            allowed: ReviewChoice::ALL.into(),
                        }),
                        ASK_USER => Some(Hold::Question),
                        _ => None,
                    };
                    let mut pending = Call::new(call.name, call.arguments);
                    pending.turn = turn;
                    pending.hold = hold;
                    pending.status = CallStatus::Pending;
                    pending
                }));
        }
    }

    async fn decide(
        &mut self,
        position: usize,
        choice: Choice,
        by: &str,
    ) -> Result<(), SessionError> {
        if self.flaw != Flaw::TrustsDecisions {
            self.pause()
                .ok_or("not paused".to_owned())
                .and_then(|pause| pause.validate(position, &choice))
                .map_err(SessionError::Refused)?;
        }
        let call = &mut self.record.trajectory.calls[position];
        call.hold = None;
        match &choice {
            Choice::Edit { arguments } if self.flaw != Flaw::IgnoresEdits => {
                call.arguments = arguments.clone().into()
            }
            Choice::Reject { .. } => call.status = CallStatus::Rejected,
            Choice::Answer { .. } | Choice::Cancel => call.status = CallStatus::Ran,
            _ => {}
        }
        if self.flaw != Flaw::KeepsNoLog {
            self.record.decisions.push(Decision {
                choice,
                turn: call.turn,
                call: Some(position),
                by: by.into(),
                at: Timestamp(0),
            });
        }
        Ok(())
    }

    async fn record(&mut self) -> Result<Record, SessionError> {
        Ok(self.record.clone())
    }
}

#[tokio::test]
async fn it_conforms_and_each_flaw_is_caught() {
    let check = |flaw| {
        conformance::check(async move |rig: Rig| Plain {
            rig: Some(rig.clone()),
            flaw,
            ..Plain::playing(rig.script.into_iter())
        })
    };
    assert_eq!(check(Flaw::None).await, Ok(()));
    for (flaw, case) in [
        (Flaw::IgnoresEdits, "EachCall"),
        (Flaw::TrustsDecisions, "ABadDecision"),
        (Flaw::KeepsNoLog, "OnRecord"),
    ] {
        assert!(check(flaw).await.unwrap_err().contains(case));
    }
}
