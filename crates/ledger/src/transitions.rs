//! The legal transitions, as pure functions of the rows.

use std::ops::Range;

use dryturn_messages::{Reply, ToolCall, too_deep};
use dryturn_trajectory::{
    Choice, Decision, Hold, Resolution, Timestamp, TurnFailure, TurnState, same_value,
};
use serde_json::{Value, json};

use crate::error::{Result, illegal};
use crate::{
    Admission, Change, Effect, Ending, Execution, Invocation, InvocationState as State,
    LedgerError, Rows, StepRow, ToolOutcome, TurnRow, WorkResult,
};

/// How often an idempotent call may time out or panic before it counts as failed.
const IDEMPOTENT_ATTEMPTS: usize = 3;

impl Rows {
    /// The last turn.
    pub fn turn(&self) -> Option<&TurnRow> {
        self.turns.last()
    }

    /// The positions of a step's invocations.
    pub fn calls_of(&self, step: usize) -> Range<usize> {
        let before = |step| self.invocations.partition_point(|call| call.step < step);
        before(step)..before(step + 1)
    }

    /// The positions of the last step's invocations. No others can change.
    pub fn open_calls(&self) -> Range<usize> {
        self.calls_of(self.steps.len().saturating_sub(1))
    }

    /// The calls that the turn is parked on. Questions count only once their siblings have run.
    pub fn blockers(&self) -> Vec<&Invocation> {
        let calls = &self.invocations[self.open_calls()];
        let held = |kind: fn(&Hold) -> bool| -> Vec<_> {
            calls
                .iter()
                .filter(|call| call.hold().is_some_and(kind))
                .collect()
        };
        let urgent = held(|hold| *hold != Hold::Question);
        let busy = calls
            .iter()
            .any(|call| matches!(call.state, State::Ready | State::Started));
        if !urgent.is_empty() || busy {
            urgent
        } else {
            held(|_| true)
        }
    }

    pub(crate) fn has_started_call(&self) -> bool {
        self.invocations[self.open_calls()]
            .iter()
            .any(|call| call.state == State::Started)
    }

    pub(crate) fn set_state(&mut self, state: TurnState, due: Timestamp) {
        if let Some(turn) = self.turns.last_mut() {
            if state != TurnState::Running {
                turn.holder = None;
            }
            (turn.state, turn.due) = (state, due);
        }
    }

    /// Parks the turn if only a person can move it on. A doubt has no deadline: it has no safe default.
    pub(crate) fn park_if_blocked(&mut self, deadline: Timestamp) {
        if let Some(blocker) = self.blockers().first() {
            let in_doubt = blocker.hold() == Some(&Hold::InDoubt);
            self.set_state(
                TurnState::Parked,
                if in_doubt { Timestamp::NEVER } else { deadline },
            );
        }
    }

    /// Ends the turn, and with it every call that is still open.
    pub(crate) fn end(&mut self, state: TurnState) {
        let open = self.open_calls();
        for call in &mut self.invocations[open] {
            call.close();
        }
        self.set_state(state, Timestamp::NEVER);
    }

    pub(crate) fn fail(&mut self, reason: &str, detail: &str) {
        self.end(TurnState::Failed(TurnFailure::new(reason, detail)));
    }

    pub(crate) fn push_reply<'a>(
        &mut self,
        mut reply: Reply,
        mut admit: impl FnMut(&ToolCall) -> Admission<'a>,
    ) {
        let step = self.steps.len();
        for call in std::mem::take(&mut reply.calls) {
            let (effect, state, result) = match (call.arguments.object(), admit(&call)) {
                (_, Admission::Invalid(why)) | (Err(why), _) => {
                    (Effect::default(), State::Invalid, Some(why.into()))
                }
                (_, Admission::Question) => (Effect::default(), State::Held(Hold::Question), None),
                (Ok(arguments), Admission::Tool(policy)) => {
                    let gated = policy
                        .approval
                        .gates(arguments, || self.approved_before(&call.name, arguments));
                    let review = || {
                        State::Held(Hold::Review {
                            allowed: policy.allowed_decisions.to_vec(),
                        })
                    };
                    (
                        policy.effect,
                        if gated { review() } else { State::Ready },
                        None,
                    )
                }
            };
            let index = self.invocations.len();
            self.invocations.push(Invocation {
                index,
                step,
                call,
                edited: None,
                effect,
                state,
                result,
                executions: Vec::new(),
            });
        }
        self.steps.push(StepRow {
            index: step,
            turn: self.turns.len() - 1,
            reply,
        });
    }

    fn approved_before(&self, tool: &str, arguments: &Value) -> bool {
        let approvals = self
            .decisions
            .iter()
            .filter(|decision| decision.choice.approves());
        approvals
            .filter_map(|decision| self.invocations.get(decision.call?))
            .any(|call| {
                call.call.name == tool
                    && call
                        .arguments()
                        .is_some_and(|approved| same_value(approved, arguments))
            })
    }

    pub(crate) fn log(&mut self, choice: Choice, call: Option<usize>, by: &str, at: Timestamp) {
        self.decisions.push(Decision {
            choice,
            turn: self.turns.len() - 1,
            call,
            by: by.to_owned(),
            at,
        });
    }

    /// What to tell someone who tries to decide a call that is not among the blockers.
    pub fn why_not_waiting(&self, call: usize) -> LedgerError {
        match self
            .decisions
            .iter()
            .rfind(|decision| decision.call == Some(call))
        {
            Some(winner) if winner.choice == Choice::Expire => LedgerError::Expired,
            Some(winner) => LedgerError::AlreadyDecided(Box::new(winner.clone())),
            None => LedgerError::Illegal(format!("call {call} is not waiting for a decision")),
        }
    }

    pub(crate) fn decide(
        &mut self,
        index: usize,
        choice: &Choice,
        by: &str,
        now: Timestamp,
    ) -> Result<()> {
        let parked = self
            .turn()
            .is_some_and(|turn| turn.state == TurnState::Parked);
        let waiting = self
            .blockers()
            .into_iter()
            .find(|call| parked && call.index == index);
        let Some(hold) = waiting.and_then(Invocation::hold) else {
            return Err(self.why_not_waiting(index));
        };
        hold.admits(choice).map_err(LedgerError::Illegal)?;
        self.invocations[index].apply(choice)?;
        self.log(choice.clone(), Some(index), by, now);
        if self.blockers().is_empty() {
            self.set_state(TurnState::Queued, now);
        }
        Ok(())
    }

    /// Fails a parked turn whose deadline has passed, and says whether it did.
    pub(crate) fn expire(&mut self, now: Timestamp) -> bool {
        let overdue = |turn: &TurnRow| {
            turn.state == TurnState::Parked && turn.due <= now && turn.due != Timestamp::NEVER
        };
        if !self.turn().is_some_and(overdue) {
            return false;
        }
        for index in self
            .blockers()
            .iter()
            .map(|call| call.index)
            .collect::<Vec<_>>()
        {
            self.log(Choice::Expire, Some(index), "deadline", now);
        }
        self.fail(TurnFailure::APPROVAL_EXPIRED, "nobody decided in time");
        true
    }
}

impl Invocation {
    pub(crate) fn start(&mut self, effect: Effect, now: Timestamp) {
        (self.effect, self.state) = (effect, State::Started);
        self.executions.push(Execution {
            started_at: now,
            ending: None,
        });
    }

    fn end_execution(&mut self, ending: Ending) {
        if let Some(execution) = self.executions.last_mut() {
            execution.ending = Some(ending);
        }
    }

    fn set(&mut self, state: State, result: impl Into<Value>) {
        (self.state, self.result) = (state, Some(result.into()));
    }

    pub(crate) fn finish(&mut self, outcome: ToolOutcome) {
        let interruptions = self
            .executions
            .iter()
            .filter(|run| run.ending == Some(Ending::Interrupted))
            .count();
        let (ending, state, result) = match (outcome, self.effect) {
            (ToolOutcome::Returned(result), _) => (Ending::Returned, State::Ran, result),
            (ToolOutcome::Failed(why) | ToolOutcome::Unknown(why), Effect::Transactional) => {
                (Ending::RolledBack, State::Failed, why.into())
            }
            (ToolOutcome::Failed(why), _) => (Ending::Failed, State::Failed, why.into()),
            (ToolOutcome::Unknown(why), Effect::AtMostOnce) => {
                (Ending::Interrupted, State::Held(Hold::InDoubt), why.into())
            }
            (ToolOutcome::Unknown(why), Effect::Idempotent)
                if interruptions + 1 < IDEMPOTENT_ATTEMPTS =>
            {
                (Ending::Interrupted, State::Ready, why.into())
            }
            (ToolOutcome::Unknown(why), Effect::Idempotent) => {
                let why = format!(
                    "{why}; it was tried {IDEMPOTENT_ATTEMPTS} times and may have taken effect"
                );
                (Ending::Interrupted, State::Failed, why.into())
            }
        };
        self.end_execution(ending);
        self.set(state, result);
    }

    pub(crate) fn refuse(&mut self, why: String) {
        if self.executions.is_empty() {
            self.set(State::Invalid, why)
        } else {
            self.close()
        }
    }

    /// Deals with a call that was started by a worker who is gone.
    pub(crate) fn recover(&mut self) {
        if self.state != State::Started {
            return;
        }
        let (ending, state) = match self.effect {
            Effect::AtMostOnce => (Ending::Lost, State::Held(Hold::InDoubt)),
            Effect::Idempotent => (Ending::Lost, State::Ready),
            // Had its transaction committed, the call would have a result.
            Effect::Transactional => (Ending::RolledBack, State::Ready),
        };
        self.end_execution(ending);
        self.set(state, "its worker stopped before the result was stored");
    }

    fn apply(&mut self, choice: &Choice) -> Result<()> {
        match choice {
            Choice::Approve | Choice::Resolve(Resolution::Retry) => self.state = State::Ready,
            Choice::Edit { arguments } if !arguments.is_object() => {
                return illegal("edited arguments must be an object");
            }
            Choice::Edit { arguments: value }
            | Choice::Resolve(Resolution::Ran { result: value })
                if too_deep(value) =>
            {
                return illegal("the value nests too deeply to be stored");
            }
            Choice::Edit { arguments } => {
                (self.edited, self.state) = (Some(arguments.clone()), State::Ready)
            }
            Choice::Reject { reason: None } => self.set(
                State::Rejected,
                "A reviewer rejected this call, so it did not run.",
            ),
            Choice::Reject {
                reason: Some(reason),
            } => {
                self.set(
                    State::Rejected,
                    format!("A reviewer rejected this call, so it did not run. Reason: {reason}"),
                );
            }
            Choice::Answer { selected, text } => {
                self.set(State::Ran, json!({"selected": selected, "text": text}))
            }
            Choice::Cancel => self.set(
                State::Ran,
                "The user declined to answer. Do not go on in this direction.",
            ),
            Choice::Resolve(Resolution::Ran { result }) => self.set(State::Ran, result.clone()),
            Choice::Resolve(Resolution::Failed { error }) => {
                self.set(State::Failed, error.as_str())
            }
            Choice::Resolve(Resolution::NeverActed) => {
                self.end_execution(Ending::NeverActed);
                self.state = State::Ready;
            }
            Choice::Resolve(Resolution::Abandon) | Choice::Expire | Choice::CancelTurn => {
                self.close()
            }
        }
        Ok(())
    }

    /// Gives an open call its last state, so that the model's history has a result for it.
    fn close(&mut self) {
        self.recover();
        match self.state {
            State::Ready | State::Held(_) if self.executions.is_empty() => {
                self.set(State::Dropped, "The turn ended before this call could run.");
            }
            State::Ready | State::Held(_) => {
                self.set(
                    State::Abandoned,
                    "This call was interrupted and may have taken effect. Do not repeat it.",
                );
            }
            _ => {}
        }
    }
}

impl Change {
    /// Puts the result of a transactional tool's work into the call that this change starts.
    pub fn settle(&mut self, result: &WorkResult) {
        if let Some(call) = self
            .invocations
            .iter_mut()
            .find(|call| call.state == State::Started)
        {
            call.finish(result.clone().into());
        }
    }
}
