//! The program as a [`Session`].

mod service;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use dryturn_hitl::{ASK_USER, Outcome, Session, SessionError};
use dryturn_messages::Reply;
use dryturn_trajectory::{Answer, Choice, Record, TurnFailure, TurnState};
use serde_json::Value;

use crate::endpoints::{Endpoints, Shared};
use crate::findings::{Fault, Findings};
use crate::kill_point::{KillPoint, Occasion};
use crate::transport::{Child, FromProgram, StderrLog, ToProgram, Transport};
use crate::waiting::Waiting;

/// How long a program at rest has to end, with all that it started, once its input is closed.
const TIME_TO_END: Duration = Duration::from_secs(2);

/// One conversation with a program, a service or a function. Its whole process group is killed, or its
/// tasks are dropped, when this is closed or dropped.
pub struct OutsideSession {
    transport: Transport,
    running: Option<Running>,
    endpoints: Endpoints,
    stderr: StderrLog,
    /// Where the turn has come to rest, once it has.
    rest: Option<Result<Outcome, String>>,
    awaited: Awaited,
}

struct Running {
    launch: usize,
    child: Child,
}

/// The calls on which the program waits for decisions.
#[derive(Default)]
struct Awaited {
    /// Their positions, in the program's order.
    calls: Vec<usize>,
    /// Whether it asked with a `reviews` line.
    is_list: bool,
}

impl Awaited {
    /// Tells the program the decisions, in the form in which it asked.
    fn answer(&self, shared: &Shared, child: &mut Child) {
        let decisions = &shared.recorder().decisions_on(&self.calls);
        match &decisions[..] {
            [choice] if !self.is_list => child.send(&ToProgram::Decision(choice)),
            _ => child.send(&ToProgram::Decisions { decisions }),
        }
    }
}

/// Gives a session's [`Findings`], even after the session is dropped.
#[derive(Clone)]
pub struct Monitor {
    shared: Arc<Shared>,
    stderr: StderrLog,
}

impl Monitor {
    /// What the bridge has seen so far.
    pub fn findings(&self) -> Findings {
        let mut findings = self.shared.recorder().findings();
        if self.shared.start_up().is_awaiting_port {
            findings.faults.push(Fault::NotListening);
        }
        findings.stderr = self.stderr.text();
        findings
    }

    /// Waits for the calls at routes to end, and takes no more from the route port. Until then it
    /// serves the programs that outlast the session's close, such as servers.
    pub async fn close_routes(&self) {
        self.shared.close_routes().await;
    }
}

impl OutsideSession {
    pub(crate) fn new(transport: Transport, endpoints: Endpoints) -> Self {
        Self {
            transport,
            running: None,
            endpoints,
            stderr: StderrLog::default(),
            rest: None,
            awaited: Awaited::default(),
        }
    }

    /// A way to ask for its [`Findings`], which outlasts the session.
    pub fn monitor(&self) -> Monitor {
        Monitor {
            shared: self.endpoints.shared.clone(),
            stderr: self.stderr.clone(),
        }
    }

    /// Lets the program run until the turn rests, and starts it again whenever it is killed.
    async fn run(&mut self, input: &str) -> Result<Outcome, String> {
        let shared = self.endpoints.shared.clone();
        loop {
            let launch = shared.launches.current().ok_or("the session is closed")?;
            let child = self.child(launch, Some(input)).await?;
            let message = tokio::select! {
                biased;
                () = shared.launches.ended(launch) => continue,
                message = next_message(&shared, child) => message?,
            };
            shared.start_up().abandon();
            let is_list = matches!(message, FromProgram::Reviews { .. });
            let has_met_a_tool_fault = shared.recorder().has_injected_a_tool_fault();
            let may_give_up = has_met_a_tool_fault || shared.recorder().may_give_up(launch);
            let waiting = match message {
                FromProgram::Answer { text, data } => {
                    return Ok(complete_turn(&shared, text.unwrap_or_default(), data).await);
                }
                FromProgram::Failed(failure) => {
                    shared.wait_for_streams().await;
                    let failure = shared.recorder().explain_failure(launch, failure);
                    return Ok(fail_turn(&shared, failure));
                }
                FromProgram::Exited(why) | FromProgram::Unanswered(why) if may_give_up => {
                    return Ok(fail_as_exception(&shared, launch, why).await);
                }
                FromProgram::Exited(why) if shared.may_exit => {
                    return Ok(fail_as_exception(&shared, launch, why).await);
                }
                FromProgram::Exited(why) => return Err(why),
                FromProgram::Unanswered(why) => return Err(child.stop_after(why).await),
                FromProgram::Review(call) => vec![call],
                FromProgram::Reviews { calls } => calls,
                FromProgram::Question(arguments) => vec![Waiting::new(ASK_USER, arguments)],
            };
            shared.wait_for_streams().await;
            let pause = shared.recorder().pause(waiting, launch)?;
            let awaited = Awaited {
                calls: pause.calls,
                is_list,
            };
            if let Some(outcome) = pause.undecided {
                self.awaited = awaited;
                return Ok(outcome);
            }
            awaited.answer(&shared, child);
        }
    }

    /// The process of `launch`. If there is none yet, it is started and given the open turn's input.
    async fn child(&mut self, launch: usize, input: Option<&str>) -> Result<&mut Child, String> {
        if let Some(earlier) = self.running.take_if(|running| running.launch != launch) {
            earlier.child.kill().await;
        }
        let running = match self.running.take() {
            Some(running) => running,
            None => {
                let url = self.endpoints.url();
                // A function has no process to start, so all of its time is latency.
                if !matches!(self.transport, Transport::InProcess { .. }) {
                    self.endpoints.shared.start_up().begin();
                }
                let reporter = self.endpoints.reporter(launch);
                let mut child = self
                    .transport
                    .start(&url, launch > 0, self.stderr.clone(), reporter)
                    .await
                    .map_err(|cause| format!("the agent could not be started: {cause}"))?;
                if let Some(text) = input {
                    child.send(&ToProgram::Input { text });
                }
                Running { launch, child }
            }
        };
        Ok(&mut self.running.insert(running).child)
    }

    /// Closes the program's input, and waits for its process group and then its calls to end.
    async fn let_end(&mut self) {
        let shared = &self.endpoints.shared;
        if let Some(running) = &mut self.running {
            tokio::select! {
                () = shared.launches.ended(running.launch) => {}
                () = running.child.let_end() => {}
            }
        }
        shared.wait_for_requests().await;
    }
}

async fn next_message(shared: &Shared, child: &mut Child) -> Result<FromProgram, String> {
    service::wait_until_ready(shared, child).await?;
    child.receive().await
}

async fn complete_turn(shared: &Shared, text: String, data: Option<Value>) -> Outcome {
    shared.recorder().note_answer();
    // A tool that the program did not wait for is part of the turn all the same.
    shared.wait_for_requests().await;
    let failure = shared.recorder().failure_behind(&text);
    if let Some(failure) = failure {
        return fail_turn(shared, failure);
    }
    let mut reply = Reply::text(text);
    reply.data = data;
    let answer = match shared.agent.answer(&reply) {
        Ok(answer) => answer.map(Answer::with_data_from_text),
        Err(failure) => return fail_turn(shared, failure),
    };
    shared.recorder().set_state(TurnState::Completed {
        answer: answer.clone(),
    });
    Outcome::Completed(answer)
}

/// Ends the turn of a program that has exited, or of a service that has replied with an error.
async fn fail_as_exception(shared: &Shared, launch: usize, why: String) -> Outcome {
    shared.wait_for_requests().await;
    let failure = TurnFailure::new(TurnFailure::EXCEPTION, why);
    let failure = shared.recorder().explain_failure(launch, failure);
    fail_turn(shared, failure)
}

fn fail_turn(shared: &Shared, failure: TurnFailure) -> Outcome {
    shared
        .recorder()
        .set_state(TurnState::Failed(failure.clone()));
    Outcome::Error(failure)
}

fn refuse<T>(why: impl Into<String>) -> Result<T, SessionError> {
    Err(SessionError::Refused(why.into()))
}

#[async_trait]
impl Session for OutsideSession {
    async fn send(&mut self, input: &str) -> Result<(), SessionError> {
        let mut recorder = self.endpoints.shared.recorder();
        if let Some(last) = recorder.turn() {
            if !last.state.is_final() {
                return refuse("the last turn is not over");
            }
            if !self.transport.takes_several_turns() {
                return refuse("a second turn needs `protocol: jsonl`");
            }
        }
        recorder.begin_turn(input);
        // A function's launch reads the turn's number from it.
        drop(recorder);
        self.rest = None;
        // A program that is not running yet is given the input when it starts.
        if let Some(running) = &mut self.running {
            running.child.send(&ToProgram::Input { text: input });
        }
        Ok(())
    }

    async fn outcome(&mut self) -> Result<Outcome, SessionError> {
        let input = match self.endpoints.shared.recorder().turn() {
            Some(turn) => turn.input.clone(),
            None => return refuse("no message has been sent"),
        };
        let rest = match self.rest.take() {
            Some(rest) => rest,
            None => self.run(&input).await,
        };
        self.rest = Some(rest.clone());
        rest.map_err(SessionError::Broken)
    }

    async fn decide(&mut self, call: usize, choice: Choice, by: &str) -> Result<(), SessionError> {
        let Some(Ok(pause)) = &mut self.rest else {
            return refuse(format!("call {call} is not waiting for a decision"));
        };
        pause
            .validate(call, &choice)
            .map_err(SessionError::Refused)?;
        let shared = &self.endpoints.shared;
        if let Choice::Edit { arguments } = &choice {
            let checked = shared.recorder().check_edit(call, arguments);
            checked.map_err(SessionError::Refused)?;
        }
        let tool = shared
            .recorder()
            .decide(call, &choice, by, shared.ledger.now());
        if let Outcome::Review(reviews) = pause {
            reviews.retain(|review| review.call != call);
            if !reviews.is_empty() {
                return Ok(());
            }
        }
        let point = || KillPoint::BeforeDecision { tool };
        if let Some(running) = &mut self.running
            && shared
                .launches
                .pass(running.launch, point, || Occasion::InOrder)
                .is_ok()
        {
            self.awaited.answer(shared, &mut running.child);
        }
        self.rest = None;
        Ok(())
    }

    async fn record(&mut self) -> Result<Record, SessionError> {
        Ok(self.endpoints.shared.recorder().record())
    }

    fn start_up(&self) -> Duration {
        self.endpoints.shared.start_up().total()
    }

    /// Gives a program that is at rest two seconds to end, in which its calls are still served.
    /// Then this kills its process group. A tool that is still running is stopped, and its call is
    /// left in doubt. A service is first left to settle, and is then asked to end.
    async fn close(&mut self) {
        if matches!(self.rest, Some(Ok(_))) {
            if let Some(settle) = self.transport.settle() {
                if let Err(fault) = self.let_service_end(settle).await {
                    self.endpoints.shared.recorder().note_fault(fault);
                }
            } else if tokio::time::timeout(TIME_TO_END, self.let_end())
                .await
                .is_err()
                && let Some(running) = &mut self.running
                && let Some(fault) = running.child.unfinished()
            {
                self.endpoints.shared.recorder().note_fault(fault);
            }
        }
        let shared = &self.endpoints.shared;
        shared.launches.close();
        if let Some(running) = self.running.take() {
            running.child.kill().await;
        }
        shared.wait_for_requests().await;
    }
}
