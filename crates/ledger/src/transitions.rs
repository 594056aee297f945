//! The legal transitions of a turn, as pure functions of the rows.

use std::ops::Range;

use dryturn_messages::{Reply, ToolCall};
use dryturn_trajectory::{Choice, Decision, Hold, Timestamp, TurnFailure, TurnState};
use serde_json::Value;

use crate::error::Result;
use crate::review::EditCheck;
use crate::{
    Admission, Effect, Invocation, InvocationState as State, LedgerError, Rows, StepRow,
    ToolPolicy, TurnRow,
};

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

    /// The calls that the turn is parked on. Questions count only once their siblings have run.
    pub fn blockers(&self) -> Vec<&Invocation> {
        if self.turn().is_some_and(|turn| turn.state.is_final()) {
            return Vec::new();
        }
        let calls = &self.invocations[self.current_calls()];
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
        self.invocations[self.current_calls()]
            .iter()
            .any(|call| call.state == State::Started)
    }

    pub(crate) fn set_state(&mut self, state: TurnState, due: Timestamp) {
        if let Some(turn) = self.turns.last_mut() {
            if state != TurnState::Running {
                turn.holder = None;
            }
            turn.state = state;
            turn.due = due;
            turn.over_budget = None;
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

    /// Ends the turn and, unless it can be resumed, every call that is still open.
    pub(crate) fn end(&mut self, state: TurnState) {
        self.set_state(state, Timestamp::NEVER);
        if !self.can_resume() {
            self.close_open_calls();
        }
    }

    pub(crate) fn close_open_calls(&mut self) {
        let open = self.open_calls();
        for call in &mut self.invocations[open] {
            call.close();
        }
    }

    pub(crate) fn fail_as_canceled(&mut self) {
        self.fail(TurnFailure::CANCELED, "an operator canceled it");
    }

    fn fail(&mut self, reason: &str, detail: &str) {
        self.end(TurnState::Failed(TurnFailure::new(reason, detail)));
    }

    pub(crate) fn push_reply<'a>(
        &mut self,
        mut reply: Reply,
        mut admit: impl FnMut(&ToolCall) -> Admission<'a>,
    ) {
        let step = self.steps.len();
        let parent = self.delegation().map(|call| call.index);
        for call in std::mem::take(&mut reply.calls) {
            let admission = admit(&call);
            let invocation = self.new_invocation(step, call, admission);
            self.invocations.push(invocation);
        }
        self.steps.push(StepRow {
            index: step,
            turn: self.turns.len() - 1,
            parent,
            reply,
        });
    }

    /// The row of a call that has just been asked for.
    fn new_invocation(&self, step: usize, call: ToolCall, admission: Admission<'_>) -> Invocation {
        let mut row = Invocation {
            index: self.invocations.len(),
            step,
            call,
            edited: None,
            effect: Effect::default(),
            state: State::Ready,
            result: None,
            executions: Vec::new(),
        };
        match (admission, row.call.arguments.object()) {
            (Admission::Invalid(why), _) | (_, Err(why)) => row.refuse(why),
            (Admission::Question, Ok(_)) => row.state = State::Held(Hold::Question),
            (Admission::Cleared(effect), Ok(_)) => row.effect = effect,
            (Admission::Tool(policy), Ok(_)) => {
                row.effect = policy.effect;
                if let Some(review) = self.review_for(&row, policy) {
                    row.state = State::Held(review);
                }
            }
        }
        row
    }

    /// The review that `policy` asks for before `call` runs, if any.
    fn review_for(&self, call: &Invocation, policy: &ToolPolicy) -> Option<Hold> {
        let approved = self.approved_arguments(&call.call.name);
        let needs_review = policy.approval.needs_review(call.arguments()?, approved);
        needs_review.then(|| Hold::Review {
            allowed: policy.allowed_decisions.to_vec(),
        })
    }

    /// Holds a call that has neither started nor been decided on, if `policy` gates it.
    pub(crate) fn hold_if_gated(&mut self, index: usize, policy: &ToolPolicy) -> bool {
        let call = &self.invocations[index];
        let Some(review) = self.review_for(call, policy) else {
            return false;
        };
        let is_decided = self.decisions.iter().rev().any(|it| it.call == Some(index));
        if is_decided || !call.executions.is_empty() {
            return false;
        }
        self.invocations[index].state = State::Held(review);
        true
    }

    /// Names the pause that the turn is in. It stays while the calls of that pause are decided one
    /// by one. A later pause has another name, also in a new conversation of the same id.
    pub fn pause(&self) -> String {
        let key = self.header.as_ref().map_or("", |header| &header.key);
        let calls = self.invocations[self.open_calls()].iter();
        let executions: usize = calls.map(|call| call.executions.len()).sum();
        let is_on_the_turn = |decision: &&Decision| decision.call.is_none();
        let on_the_turn = self.decisions.iter().filter(is_on_the_turn).count();
        let turns = self.turns.len();
        let steps = self.steps.len();
        format!("{key}.{turns}.{steps}.{executions}.{on_the_turn}")
    }

    /// The arguments of each call to `tool` that a reviewer has approved.
    fn approved_arguments(&self, tool: &str) -> impl Iterator<Item = &Value> {
        self.decisions
            .iter()
            .filter(|decision| decision.choice.approves())
            .filter_map(|decision| self.invocations.get(decision.call?))
            .filter(move |call| call.call.name == tool)
            .filter_map(Invocation::arguments)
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
            None => LedgerError::NotWaiting(call),
        }
    }

    pub(crate) fn decide(
        &mut self,
        index: usize,
        choice: &Choice,
        by: &str,
        now: Timestamp,
        check_edit: Option<EditCheck<'_>>,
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
        hold.admits(choice).map_err(LedgerError::NotAllowed)?;
        if let Choice::Edit { arguments } = choice {
            self.invocations[index].admit_edit(arguments, check_edit)?;
        }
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
        let waiting: Vec<usize> = self.blockers().iter().map(|call| call.index).collect();
        for index in waiting {
            self.log(Choice::Expire, Some(index), "deadline", now);
        }
        self.fail(TurnFailure::APPROVAL_EXPIRED, "nobody decided in time");
        true
    }
}
