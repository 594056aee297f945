//! What a report's timeline needs to know of each crash: where it lies, and what was done again.

use std::collections::BTreeMap;

use dryturn_bridge::KillPoint;
use dryturn_results::{Kill, KillPlace, Recovery, RepeatedEffect};
use dryturn_trajectory::{Call, CallStatus, Record};
use serde_json::Value;

use super::point::Point;
use crate::search::effects::Effects;

/// How far a run had got when it died.
pub(super) struct Progress {
    /// How often each tool had acted.
    effects: BTreeMap<String, usize>,
    pub(super) position: Position,
}

pub(super) enum Position {
    /// No session has read the ledger since.
    Unknown,
    /// As the session that took over found it in the ledger.
    InLedger(KillPlace),
    /// A program was at `point`, which it had reached before for this many other calls.
    InProgram {
        point: KillPoint,
        earlier_calls: usize,
    },
}

impl Progress {
    pub(super) fn new(effects: &Effects) -> Self {
        let counts = effects.by_tool.iter();
        Self {
            effects: counts.map(|(tool, it)| (tool.clone(), it.len())).collect(),
            position: Position::Unknown,
        }
    }

    fn effects_of(&self, tool: &str) -> usize {
        self.effects.get(tool).copied().unwrap_or(0)
    }
}

/// Each of `crashes`, which have their `progress`, as the result of a run with this record has it.
pub(super) fn kills(
    crashes: &[Point],
    progress: &[Progress],
    effects: &Effects,
    record: &Record,
) -> Vec<Kill> {
    let mut kills = Vec::new();
    let mut surplus = surplus(effects, record);
    for (number, (crash, so_far)) in crashes.iter().zip(progress).enumerate() {
        let (place, recovery) = match &so_far.position {
            Position::Unknown => (None, Recovery::FromLedger),
            Position::InLedger(place) => (Some(*place), Recovery::FromLedger),
            Position::InProgram {
                point,
                earlier_calls,
            } => (
                place_in_program(point, *earlier_calls, record),
                Recovery::ByRestart,
            ),
        };
        let mut kill = Kill::new(&crash.words, place, recovery);
        let next_crash = progress.get(number + 1);
        for (tool, left) in &mut surplus {
            let all = effects.of(tool);
            let end = next_crash.map_or(all.len(), |next| next.effects_of(tool));
            let until_next = &all[..end.min(all.len())];
            let (before, after) =
                until_next.split_at(so_far.effects_of(tool).min(until_next.len()));
            // A repeat may have a new key among its arguments. Only after the last crash, or one
            // that cut the tool off, is such an effect sure not to be a later crash's doing.
            let may_differ = next_crash.is_none() || crash.acted_tool() == Some(tool);
            for arguments in repeats(before, after, may_differ).take(*left) {
                kill.repeats
                    .push(RepeatedEffect::new(*tool, arguments.clone()));
                *left -= 1;
            }
        }
        kills.push(kill);
    }
    kills
}

/// Each tool that acted more often than it was called, and by how much, in the order of first calls.
fn surplus<'a>(effects: &'a Effects, record: &Record) -> Vec<(&'a str, usize)> {
    let calls = &record.trajectory.calls;
    let mut surplus = Vec::new();
    for (tool, all) in &effects.by_tool {
        let started = calls
            .iter()
            .filter(|call| call.name == *tool && call.may_have_started());
        let more = all.len().saturating_sub(started.count());
        if more > 0 {
            surplus.push((tool.as_str(), more));
        }
    }
    surplus.sort_by_key(|(tool, _)| calls.iter().position(|call| call.name == *tool));
    surplus
}

/// Those of a tool's effects `after` a crash that may repeat one from `before` it, the likeliest first.
fn repeats<'a>(
    before: &[Value],
    after: &'a [Value],
    may_differ: bool,
) -> impl Iterator<Item = &'a Value> + use<'a> {
    let (mut same, other): (Vec<_>, Vec<_>) = after.iter().partition(|it| before.contains(it));
    if may_differ {
        same.extend(other);
    }
    same.into_iter().take(before.len())
}

/// Where a session died, given the `stored` record that it left.
pub(super) fn place_in_ledger(crash: &Point, stored: &Record) -> KillPlace {
    let turns = stored.turns.len();
    if stored.state().is_none_or(|state| state.is_final()) {
        return KillPlace::BeforeInput { turn: turns };
    }
    let turn = turns - 1;
    let calls = &stored.trajectory.calls;
    let open_tool = crash.open_call.as_ref().map(|open| &open.tool);
    let is_under_way = |call: &Call| {
        matches!(call.status, CallStatus::Pending | CallStatus::InDoubt)
            && call.turn == turn
            && !call.delegated
            && open_tool.is_none_or(|tool| *tool == call.name)
    };
    if let Some(call) = calls.iter().position(is_under_way) {
        let decisions = decisions_on(call, stored);
        return KillPlace::InCall { call, decisions };
    }
    let last_step = replies(stored).map(|(step, _)| step).max();
    let step = last_step.map_or(0, |last| last + 1);
    KillPlace::BeforeReply { turn, step }
}

/// Where a program died, given the record of its whole run.
fn place_in_program(point: &KillPoint, earlier_calls: usize, record: &Record) -> Option<KillPlace> {
    let calls = &record.trajectory.calls;
    let calls_to = |tool| (0..calls.len()).filter(move |&call| calls[call].name == tool);
    match point {
        KillPoint::BeforeReply { number } => {
            let step = number.saturating_sub(1);
            let next_reply = replies(record).filter(|(later, _)| *later >= step).min();
            let turn = match next_reply {
                Some((_, turn)) => turn,
                None => record.turns.len().checked_sub(1)?,
            };
            Some(KillPlace::BeforeReply { turn, step })
        }
        KillPoint::BeforeDecision { tool } => {
            let mut decided = calls_to(tool.as_str()).filter(|&it| decisions_on(it, record) > 0);
            let call = decided.nth(earlier_calls)?;
            Some(KillPlace::InCall { call, decisions: 0 })
        }
        KillPoint::BeforeEffect { tool } | KillPoint::AfterEffect { tool } => {
            let mut started = calls_to(tool.as_str()).filter(|&it| calls[it].may_have_started());
            let call = started.nth(earlier_calls)?;
            // A call is reviewed before it starts. A further decision on it follows the restart.
            let decisions = decisions_on(call, record).min(1);
            Some(KillPlace::InCall { call, decisions })
        }
    }
}

fn decisions_on(call: usize, record: &Record) -> usize {
    let decisions = record.decisions.iter();
    decisions.filter(|it| it.call == Some(call)).count()
}

/// The step and the turn of each reply that had a call or text, in no order.
fn replies(record: &Record) -> impl Iterator<Item = (usize, usize)> {
    let with_calls = record.trajectory.calls.iter().map(|it| (it.step, it.turn));
    let turns = record.turns.iter().enumerate();
    let with_text =
        turns.flat_map(|(turn, it)| it.steps.iter().map(move |step| (step.index, turn)));
    with_calls.chain(with_text)
}
