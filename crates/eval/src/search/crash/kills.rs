//! What a report's timeline needs to know of each crash: where it lies, and what was done again.

use std::collections::BTreeMap;

use dryturn_bridge::KillPoint;
use dryturn_results::{Kill, KillPlace, Recovery, RepeatedEffect};
use dryturn_trajectory::{Call, CallStatus, Record};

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
    // The tool that has acted without its result being stored, until it acts again.
    let mut cut_off = None;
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
        cut_off = crash.acted_tool().or(cut_off);
        if let Some(tool) = cut_off {
            let next_crash = progress.get(number + 1);
            kill.repeat = repeat(tool, so_far, next_crash, effects, record);
        }
        if kill.repeat.is_some() {
            cut_off = None;
        }
        kills.push(kill);
    }
    kills
}

/// The first effect of `tool` between two crashes, if it acted more often than it was called.
fn repeat(
    tool: &str,
    crash: &Progress,
    next_crash: Option<&Progress>,
    effects: &Effects,
    record: &Record,
) -> Option<RepeatedEffect> {
    let all = effects.of(tool);
    let calls = record.trajectory.calls.iter();
    let started = calls.filter(|call| call.name == tool && call.may_have_started());
    if all.len() <= started.count() {
        return None;
    }
    let end = next_crash.map_or(all.len(), |next| next.effects_of(tool));
    let arguments = all.get(crash.effects_of(tool)..end)?.first()?;
    Some(RepeatedEffect::new(tool, arguments.clone()))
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
