//! The program as a [`Session`].

use std::sync::Arc;

use async_trait::async_trait;
use dryturn_hitl::{ASK_USER, Outcome, Session, SessionError};
use dryturn_messages::Reply;
use dryturn_trajectory::{Answer, Choice, Record, TurnState};
use serde_json::Value;

use crate::bridge::Shared;
use crate::child::Process;
use crate::protocol::{Heard, Told};
use crate::{Endpoints, Findings, KillPoint, Program, Protocol};

/// One conversation with a program. Its whole process group is killed when this is dropped.
pub struct OutsideSession {
    program: Program,
    /// With the life that it is.
    process: Option<(usize, Process)>,
    endpoints: Endpoints,
    /// Where the turn has come to rest, once it has.
    rest: Option<Result<Outcome, String>>,
}

/// Gives a session's [`Findings`], even after the session is dropped.
#[derive(Clone)]
pub struct Monitor(Arc<Shared>);

impl Monitor {
    /// What the bridge has seen so far.
    pub fn findings(&self) -> Findings {
        self.0.book().findings()
    }
}

impl OutsideSession {
    pub(crate) fn new(program: Program, endpoints: Endpoints) -> Self {
        Self {
            program,
            process: None,
            endpoints,
            rest: None,
        }
    }

    /// A way to ask for its [`Findings`], which outlasts the session.
    pub fn monitor(&self) -> Monitor {
        Monitor(self.shared())
    }

    fn shared(&self) -> Arc<Shared> {
        self.endpoints.shared.clone()
    }

    /// Lets the program run until the turn rests, and starts it again whenever it is killed.
    async fn run(&mut self, input: &str) -> Result<Outcome, String> {
        let shared = self.shared();
        loop {
            let mut deaths = shared.life.subscribe();
            let life = *deaths.borrow();
            if let Some((_, dead)) = self.process.take_if(|(born, _)| *born != life) {
                dead.kill().await;
            }
            let (_, process) = match &mut self.process {
                Some(process) => process,
                none => {
                    let command = self.program.command(&self.endpoints, life > 0);
                    let process = command.and_then(|command| {
                        Process::start(command, self.program.protocol, shared.clone())
                    });
                    let mut process = process
                        .map_err(|cause| format!("the agent could not be started: {cause}"))?;
                    process.tell(&Told::Input { text: input });
                    none.insert((life, process))
                }
            };
            let heard = tokio::select! {
                biased;
                _ = deaths.changed() => continue,
                heard = process.hear() => heard?,
            };
            let (name, arguments) = match heard {
                Heard::Answer { text, data } => {
                    return Ok(end(&shared, text.unwrap_or_default(), data).await);
                }
                Heard::Failed(failure) => {
                    shared.book().set_state(TurnState::Failed(failure.clone()));
                    return Ok(Outcome::Error(failure));
                }
                Heard::Review { name, arguments } => (name, Value::from(arguments)),
                Heard::Question(arguments) => (ASK_USER.to_owned(), Value::from(arguments)),
            };
            let decided = shared.book().decided_before(&name, &arguments, life);
            match decided {
                Some(choice) => process.tell(&Told::Decision(&choice)),
                None => return shared.book().park(&name, arguments, life),
            }
        }
    }

    /// Tells the program, if it has begun. One that has not is given the turn's input when it does.
    fn tell(&mut self, told: &Told<'_>) {
        self.process
            .iter_mut()
            .for_each(|(_, process)| process.tell(told));
    }
}

async fn end(shared: &Shared, text: String, data: Option<Value>) -> Outcome {
    // A tool that the program did not wait for is part of the turn all the same.
    let _idle = shared.desk.lock().await;

    let answer = shared.bridge.agent.answer(&Reply {
        text,
        data,
        ..Reply::default()
    });
    let (state, outcome) = match answer.map(|answer| answer.map(Answer::with_data_from_text)) {
        Ok(answer) => (
            TurnState::Completed {
                answer: answer.clone(),
            },
            Outcome::Completed(answer),
        ),
        Err(failure) => (TurnState::Failed(failure.clone()), Outcome::Error(failure)),
    };
    shared.book().set_state(state);
    outcome
}

#[async_trait]
impl Session for OutsideSession {
    async fn send(&mut self, input: &str) -> Result<(), SessionError> {
        let (shared, refuse) = (self.shared(), |why: &str| {
            Err(SessionError::Refused(why.to_owned()))
        });
        let mut book = shared.book();
        match book.turn() {
            Some(turn) if !turn.state.is_final() => return refuse("the last turn is not over"),
            Some(_) if self.program.protocol == Protocol::Text => {
                return refuse("a second turn needs `protocol: jsonl`");
            }
            _ => book.begin_turn(input),
        }
        self.rest = None;
        self.tell(&Told::Input { text: input });
        Ok(())
    }

    async fn outcome(&mut self) -> Result<Outcome, SessionError> {
        let input = self.shared().book().turn().map(|turn| turn.input.clone());
        let input =
            input.ok_or_else(|| SessionError::Refused("no message has been sent".to_owned()))?;
        let rest = match self.rest.take() {
            Some(rest) => rest,
            None => self.run(&input).await,
        };
        self.rest.insert(rest).clone().map_err(SessionError::Broken)
    }

    async fn decide(&mut self, call: usize, choice: Choice, by: &str) -> Result<(), SessionError> {
        let Some(Ok(pause)) = &self.rest else {
            return Err(SessionError::Refused(format!(
                "call {call} is not waiting for a decision"
            )));
        };
        pause
            .validate(call, &choice)
            .map_err(SessionError::Refused)?;
        let shared = self.shared();
        let tool = shared
            .book()
            .decide(call, &choice, by, shared.bridge.ledger.now());
        let life = self.process.as_ref().map_or(0, |(life, _)| *life);
        if shared
            .pass(life, || KillPoint::BeforeDecision { tool })
            .is_ok()
        {
            self.tell(&Told::Decision(&choice));
        }
        self.rest = None;
        Ok(())
    }

    async fn close(&mut self) {
        if let Some((_, process)) = self.process.take() {
            process.kill().await;
        }
    }

    async fn record(&mut self) -> Result<Record, SessionError> {
        Ok(self.shared().book().record())
    }
}
