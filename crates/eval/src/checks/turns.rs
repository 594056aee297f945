//! A record cut into its turns, so that a check can look at one alone.

use std::collections::BTreeSet;

use dryturn_trajectory::Record;

/// Which turns something is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turns {
    /// The turn at this position, from 0.
    One(usize),
    Every,
}

/// One turn of a run, as a run of its own.
pub(crate) struct TurnAlone {
    /// Its position among the run's turns.
    pub(crate) position: usize,
    /// The position of each of its calls among the run's.
    pub(crate) calls: Vec<usize>,
    /// It has the turn, its calls and the decisions on them, and no usage or observations.
    pub(crate) record: Record,
}

impl Turns {
    pub(super) fn include(self, position: usize) -> bool {
        self == Self::Every || self == Self::One(position)
    }

    /// Those of them that `whole` has, each alone.
    pub(crate) fn of(self, whole: &Record) -> Vec<TurnAlone> {
        let positions = (0..whole.turns.len()).filter(|&position| self.include(position));
        let without_turns = without_turns(whole);
        let alone = |position: usize| {
            let mut record = without_turns.clone();
            record.turns.push(whole.turns[position].clone());
            TurnAlone {
                position,
                calls: Vec::new(),
                record,
            }
        };
        let mut turns: Vec<_> = positions.map(alone).collect();
        let Some(first) = turns.first().map(|turn| turn.position) else {
            return turns;
        };
        let index_of = |turn: usize| {
            let position = turn.min(whole.turns.len() - 1);
            self.include(position).then(|| position - first)
        };
        for (position, call) in whole.trajectory.calls.iter().enumerate() {
            if let Some(index) = index_of(call.turn) {
                let mut call = call.clone();
                call.turn = 0;
                turns[index].record.trajectory.calls.push(call);
                turns[index].calls.push(position);
            }
        }
        for decision in &whole.decisions {
            let call = decision.call.and_then(|it| whole.trajectory.calls.get(it));
            if let Some(index) = index_of(call.map_or(decision.turn, |call| call.turn)) {
                let turn = &mut turns[index];
                let mut decision = decision.clone();
                decision.turn = 0;
                decision.call = decision
                    .call
                    .and_then(|it| turn.calls.binary_search(&it).ok());
                turn.record.decisions.push(decision);
            }
        }
        for fault in &whole.model_faults {
            if let Some(index) = index_of(fault.turn) {
                let mut fault = *fault;
                fault.turn = 0;
                turns[index].record.model_faults.push(fault);
            }
        }
        turns
    }
}

/// What is true of all the turns of `whole`: its sight, its agents and its tools.
fn without_turns(whole: &Record) -> Record {
    let trajectory = &whole.trajectory;
    let callers = trajectory.calls.iter().filter_map(|it| it.agent.as_ref());
    let agents: BTreeSet<_> = trajectory.agents.iter().chain(callers).collect();
    let mut record = Record::default();
    record.trajectory.agents = agents.into_iter().cloned().collect();
    record.trajectory.sight = trajectory.sight.clone();
    record.tools = whole.tools.clone();
    record
}
