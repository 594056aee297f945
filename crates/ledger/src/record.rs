//! From rows to the run record.

use dryturn_messages::{Arguments, Stop, Usage};
use dryturn_trajectory::{Call, CallStatus, Hold, Record, Seen, Step, Trajectory, Turn, TurnState};

use crate::{Effect, Ending, Invocation, InvocationState as State, Rows, TurnRow};

impl Rows {
    /// The facts that checks and reports read.
    pub fn record(&self) -> Record {
        let mut turns: Vec<Turn> = self.turns.iter().map(TurnRow::to_turn).collect();
        for step in &self.steps {
            let text = step.reply.said();
            if !text.is_empty() {
                turns[step.turn].steps.push(Step {
                    index: step.index,
                    text,
                });
            }
        }
        let mut calls: Vec<Call> = self
            .invocations
            .iter()
            .map(|call| self.call(call))
            .collect();
        if self
            .turn()
            .is_some_and(|turn| turn.state == TurnState::Parked)
        {
            for blocker in self.blockers() {
                calls[blocker.index].hold = blocker.hold().cloned();
            }
        }
        let has_sub_agents = self.has_sub_agents();
        if has_sub_agents {
            self.describe_sub_agents(&mut calls);
        }
        let replies = self
            .steps
            .iter()
            .map(|step| &step.reply)
            .filter(|reply| reply.stop != Stop::EndOfScript);
        let trajectory = Trajectory::new(calls, Usage::sum(replies.map(|reply| reply.usage)));
        let mut record = Record::new(turns, trajectory);
        record.decisions = self.decisions.clone();
        self.insert_hosted_calls(&mut record, has_sub_agents);
        record
    }

    /// Puts the calls that the provider ran before the other calls of their step. They are stored in
    /// their reply and have no rows, so the positions in the record's decisions move to make room.
    fn insert_hosted_calls(&self, record: &mut Record, names_agents: bool) {
        let calls = &mut record.trajectory.calls;
        for step in &self.steps {
            for hosted in &step.reply.hosted_calls {
                let mut call = Call::new(&hosted.name, hosted.arguments.clone());
                call.status = CallStatus::InDoubt;
                call.turn = step.turn;
                call.step = step.index;
                call.seen = Some(Seen::InModelTraffic);
                call.hosted = true;
                call.agent = names_agents.then(|| self.agent_of(step.index).to_owned());
                let position = calls.partition_point(|other| {
                    other.step < step.index || (other.step == step.index && other.hosted)
                });
                calls.insert(position, call);
                for decision in &mut record.decisions {
                    if let Some(decided) = &mut decision.call
                        && *decided >= position
                    {
                        *decided += 1;
                    }
                }
            }
        }
    }

    fn call(&self, invocation: &Invocation) -> Call {
        let requested = &invocation.call.arguments;
        let arguments = invocation
            .edited
            .clone()
            .map_or_else(|| requested.clone(), Arguments::Object);
        let mut call = Call::new(invocation.call.name.clone(), arguments);
        call.requested_arguments = invocation.edited.as_ref().map(|_| requested.clone());
        call.status = invocation.status();
        call.turn = self.steps[invocation.step].turn;
        call.step = invocation.step;
        call.result = invocation.result.clone();
        call.effects = Some(invocation.effects());
        call
    }
}

impl TurnRow {
    /// Its entry in the record, without its steps.
    fn to_turn(&self) -> Turn {
        let mut turn = Turn::new(self.input.to_string(), self.state.clone());
        turn.over_budget.clone_from(&self.over_budget);
        turn
    }
}

impl Invocation {
    /// How far it got, in the record's terms.
    pub fn status(&self) -> CallStatus {
        match self.state {
            State::Ran => CallStatus::Ran,
            State::Failed => CallStatus::Failed,
            State::Rejected => CallStatus::Rejected,
            State::Invalid => CallStatus::Invalid,
            State::Started | State::Delegated | State::Abandoned | State::Held(Hold::InDoubt) => {
                CallStatus::InDoubt
            }
            State::Ready if self.effects() > 0 => CallStatus::InDoubt,
            State::Ready | State::Held(_) | State::Dropped => CallStatus::Pending,
        }
    }

    /// How often it may have acted. The runs of one idempotent call act once between them.
    pub fn effects(&self) -> usize {
        let acted = self
            .executions
            .iter()
            .filter(|run| !matches!(run.ending, Some(Ending::RolledBack | Ending::NeverActed)))
            .count();
        let answered = usize::from(self.state == State::Ran);
        if self.effect == Effect::Idempotent {
            acted.min(1)
        } else {
            acted.max(answered)
        }
    }
}
