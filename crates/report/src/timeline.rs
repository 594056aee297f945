//! What happened in one run, in order.

use std::collections::HashMap;
use std::io::{self, Write};
use std::iter::{Enumerate, Peekable};
use std::time::{Duration, UNIX_EPOCH};
use std::{slice, vec};

use anstyle::Style;
use dryturn_trajectory::{
    Call, CallStatus, Decision, InjectedFault, PromptPart, Record, ToolFault, Turn, TurnState,
};
use serde::Serialize;

use crate::layout::write_labelled;
use crate::prompts::{PromptChange, prompt_changes};

const BOLD: Style = Style::new().bold();
/// 9999-12-31, the last day that RFC 3339 can write.
const LAST_MILLISECOND: i64 = 253_402_300_799_000;

/// The depth of a turn's heading.
const TURN: usize = 0;
/// The depth of what happened in a turn.
const IN_TURN: usize = 1;
/// The depth of what became of a call.
const IN_CALL: usize = 2;

/// One line of a timeline.
#[derive(Serialize)]
pub(crate) struct Line {
    depth: usize,
    label: &'static str,
    text: String,
    /// All of the system prompt or the tools that `text` sums up.
    #[serde(skip)]
    pub(crate) whole: Option<PromptPart>,
}

/// Writes a record's messages, calls and decisions in the order in which they happened.
pub fn write_timeline(out: &mut impl Write, record: &Record) -> io::Result<()> {
    for Line {
        depth, label, text, ..
    } in timeline(record)
    {
        if depth == TURN {
            writeln!(out, "{BOLD}{label} {text}{BOLD:#}")?;
        } else {
            write_labelled(out, 2 * depth, label, text)?;
        }
    }
    Ok(())
}

pub(crate) fn timeline(record: &Record) -> Vec<Line> {
    let mut timeline = Timeline::new(record);
    for (number, turn) in record.turns.iter().enumerate() {
        timeline.add_turn(number, turn);
    }
    timeline.lines
}

/// A record lists turns, calls and decisions apart. This puts them in one order.
struct Timeline<'a> {
    lines: Vec<Line>,
    /// The calls that have no line yet, each with its position in the trajectory.
    calls: Peekable<Enumerate<slice::Iter<'a, Call>>>,
    /// The injected model faults that have no line yet.
    faults: Peekable<slice::Iter<'a, InjectedFault>>,
    /// The changes of the system prompt and of the tools that have no line yet.
    prompts: Peekable<vec::IntoIter<PromptChange>>,
    /// The decisions that have no line yet, by turn and by the position of their call, if any.
    decisions: HashMap<(usize, Option<usize>), Vec<&'a Decision>>,
}

impl<'a> Timeline<'a> {
    fn new(record: &'a Record) -> Self {
        let mut decisions: HashMap<_, Vec<_>> = HashMap::new();
        for decision in &record.decisions {
            let subject = (decision.turn, decision.call);
            decisions.entry(subject).or_default().push(decision);
        }
        Self {
            lines: Vec::new(),
            calls: record.trajectory.calls.iter().enumerate().peekable(),
            faults: record.model_faults.iter().peekable(),
            prompts: prompt_changes(record).into_iter().peekable(),
            decisions,
        }
    }

    fn add(&mut self, depth: usize, label: &'static str, text: impl ToString) {
        let text = text.to_string();
        self.lines.push(Line {
            depth,
            label,
            text,
            whole: None,
        });
    }

    fn add_turn(&mut self, number: usize, turn: &Turn) {
        self.add(TURN, "turn", number + 1);
        self.add_prompts_up_to(0, 0);
        self.add(IN_TURN, "user", &turn.input);
        for step in &turn.steps {
            self.add_calls_while(number, |call| call.turn <= number && call.step < step.index);
            self.add_request_up_to(number, step.index);
            self.add(IN_TURN, "model", &step.text);
        }
        self.add_calls_while(number, |call| call.turn <= number);
        self.add_request_up_to(number, usize::MAX);
        self.add_decisions(IN_TURN, number, None);
        self.add_answer(turn);
        if let Some(over_budget) = &turn.over_budget {
            self.add(IN_TURN, "budget", over_budget);
        }
        self.add(IN_TURN, "end", format_args!("the turn {}", turn.state));
    }

    fn add_calls_while(&mut self, turn: usize, is_due: impl Fn(&Call) -> bool) {
        while let Some((position, call)) = self.calls.next_if(|(_, call)| is_due(call)) {
            self.add_request_up_to(turn, call.step);
            let arguments = call.requested_arguments.as_ref().unwrap_or(&call.arguments);
            self.add(IN_TURN, "call", format_args!("{} {arguments}", call.name));
            if let Some(agent) = &call.agent {
                self.add(IN_CALL, "agent", agent);
            }
            self.add_decisions(IN_CALL, turn, Some(position));
            self.add_tool_faults(call);
            self.add_outcome(call);
        }
    }

    fn add_prompts_up_to(&mut self, turn: usize, step: usize) {
        let is_due = |change: &PromptChange| (change.turn, change.step) <= (turn, step);
        while let Some(change) = self.prompts.next_if(is_due) {
            self.lines.push(Line {
                depth: IN_TURN,
                label: change.label,
                text: change.summary,
                whole: change.whole,
            });
        }
    }

    /// Adds what came before the reply at `step`: changes to the prompt, and faults.
    fn add_request_up_to(&mut self, turn: usize, step: usize) {
        self.add_prompts_up_to(turn, step);
        let is_due = |fault: &&InjectedFault| (fault.turn, fault.step) <= (turn, step);
        while let Some(injected) = self.faults.next_if(is_due) {
            let text = format_args!("{} from the model, injected", injected.fault);
            self.add(IN_TURN, "fault", text);
        }
    }

    fn add_tool_faults(&mut self, call: &Call) {
        for (number, fault) in (1..).zip(&call.faults) {
            if *fault != ToolFault::Ok {
                let text = format_args!("{fault}: execution {number} {}", fault.in_words());
                self.add(IN_CALL, "fault", text);
            }
        }
    }

    fn add_outcome(&mut self, call: &Call) {
        let fate = call.fate();
        match &call.result {
            Some(result) if call.status == CallStatus::Ran => {
                // A result already shows that the call ran, so its fate is added only if it says more.
                if fate == call.status.to_string() {
                    self.add(IN_CALL, "result", result);
                } else {
                    self.add(IN_CALL, "result", format_args!("{result} ({fate})"));
                }
            }
            _ => self.add(IN_CALL, "status", fate),
        }
    }

    fn add_decisions(&mut self, depth: usize, turn: usize, call: Option<usize>) {
        for decision in self.decisions.remove(&(turn, call)).unwrap_or_default() {
            let milliseconds = decision.at.0.clamp(0, LAST_MILLISECOND).unsigned_abs();
            let time = UNIX_EPOCH + Duration::from_millis(milliseconds);
            let time = humantime::format_rfc3339_seconds(time);
            let text = format_args!("{} by {} at {time}", decision.choice, decision.by);
            self.add(depth, "decision", text);
        }
    }

    fn add_answer(&mut self, turn: &Turn) {
        let TurnState::Completed {
            answer: Some(answer),
        } = &turn.state
        else {
            return;
        };
        // An outside agent's answer need not be its model's last words.
        let last_words = turn.steps.last().map(|step| step.text.trim());
        if let Some(data) = &answer.data {
            self.add(IN_TURN, "data", data);
        } else if last_words != Some(answer.text.trim()) {
            self.add(IN_TURN, "answer", &answer.text);
        }
    }
}
