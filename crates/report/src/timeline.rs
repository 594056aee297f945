//! What happened in one run, in order.

use std::collections::HashMap;
use std::io::{self, Write};
use std::time::{Duration, UNIX_EPOCH};

use anstyle::Style;
use dryturn_trajectory::{Answer, Call, CallStatus, Decision, Record, TurnState};
use serde::Serialize;

use crate::failures::entry;

const BOLD: Style = Style::new().bold();
/// 9999-12-31, the last day that RFC 3339 can write.
const LAST_MILLISECOND: i64 = 253_402_300_799_000;

/// A turn at depth 0, what is in it at 1, and what became of a call at 2.
#[derive(Serialize)]
pub(crate) struct Line {
    depth: usize,
    label: &'static str,
    text: String,
}

fn line(depth: usize, label: &'static str, text: impl ToString) -> Line {
    Line {
        depth,
        label,
        text: text.to_string(),
    }
}

/// Writes a record's messages, calls and decisions in the order in which they happened.
pub fn write_timeline(out: &mut impl Write, record: &Record) -> io::Result<()> {
    timeline(record)
        .into_iter()
        .try_for_each(|Line { depth, label, text }| match depth {
            0 => writeln!(out, "{BOLD}{label} {text}{BOLD:#}"),
            _ => entry(out, 2 * depth, label, text),
        })
}

pub(crate) fn timeline(record: &Record) -> Vec<Line> {
    let mut decisions: HashMap<_, Vec<&Decision>> = HashMap::new();
    for decision in &record.decisions {
        decisions
            .entry((decision.turn, decision.call))
            .or_default()
            .push(decision);
    }
    let decided = |depth, turn, call| {
        decisions
            .get(&(turn, call))
            .into_iter()
            .flatten()
            .map(move |made| decision(depth, made))
    };
    let (mut calls, mut lines) = (
        record.trajectory.calls.iter().enumerate().peekable(),
        Vec::new(),
    );
    for (number, turn) in record.turns.iter().enumerate() {
        lines.extend([line(0, "turn", number + 1), line(1, "user", &turn.input)]);
        for step in turn.steps.iter().map(Some).chain([None]) {
            let is_earlier =
                |call: &Call| call.turn <= number && step.is_none_or(|step| call.step < step.index);
            while let Some((position, call)) = calls.next_if(|(_, call)| is_earlier(call)) {
                let arguments = call.requested_arguments.as_ref().unwrap_or(&call.arguments);
                lines.push(line(1, "call", format_args!("{} {arguments}", call.name)));
                lines.extend(decided(2, number, Some(position)).chain([outcome(call)]));
            }
            lines.extend(step.map(|step| line(1, "model", &step.text)));
        }
        lines.extend(decided(1, number, None));
        if let TurnState::Completed {
            answer: Some(Answer { text, data }),
        } = &turn.state
        {
            match data {
                Some(data) => lines.push(line(1, "data", data)),
                // An outside agent's answer need not be its model's last words.
                None if turn
                    .steps
                    .last()
                    .is_none_or(|step| step.text.trim() != text.trim()) =>
                {
                    lines.push(line(1, "answer", text))
                }
                None => {}
            }
        }
        lines.push(line(1, "end", format_args!("the turn {}", turn.state)));
    }
    lines
}

fn outcome(call: &Call) -> Line {
    match call
        .result
        .as_ref()
        .filter(|_| call.status == CallStatus::Ran)
    {
        Some(result) if call.fate() == call.status.to_string() => line(2, "result", result),
        Some(result) => line(2, "result", format_args!("{result} ({})", call.fate())),
        None => line(2, "status", call.fate()),
    }
}

fn decision(depth: usize, Decision { choice, by, at, .. }: &Decision) -> Line {
    let at = UNIX_EPOCH + Duration::from_millis(at.0.clamp(0, LAST_MILLISECOND).unsigned_abs());
    line(
        depth,
        "decision",
        format_args!(
            "{choice} by {by} at {}",
            humantime::format_rfc3339_seconds(at)
        ),
    )
}
