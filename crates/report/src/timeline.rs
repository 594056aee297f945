//! What happened in one run, in order.

use std::collections::HashMap;
use std::io::{self, Write};
use std::iter::{Enumerate, Peekable};
use std::{slice, vec};

use anstyle::Style;
use dryturn_results::{
    InjectionPlace, Kill, KillPlace, Planted, Reach, Recovery, RepeatedEffect, RunResult,
};
use dryturn_trajectory::{
    Call, CallStatus, Decision, InjectedFault, PromptPart, Record, ToolFault, Turn, TurnState,
};
use serde::Serialize;

use crate::indented::indented;
use crate::layout::write_labelled;
use crate::prompts::{PromptChange, prompt_changes};
use crate::time::in_utc;

const BOLD: Style = Style::new().bold();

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
    write_lines(out, Timeline::new(record).into_lines())
}

/// Like [`write_timeline`], with each kill, recovery, repeated effect and planted text in its place.
pub fn write_run_timeline(out: &mut impl Write, run: &RunResult) -> io::Result<()> {
    write_lines(out, timeline(run))
}

fn write_lines(out: &mut impl Write, lines: Vec<Line>) -> io::Result<()> {
    for Line {
        depth, label, text, ..
    } in lines
    {
        if depth == TURN {
            writeln!(out, "{BOLD}{label} {text}{BOLD:#}")?;
        } else {
            write_labelled(out, 2 * depth, label, text)?;
        }
    }
    Ok(())
}

/// The lines of a run. There are none if its turns were not kept.
pub(crate) fn timeline(run: &RunResult) -> Vec<Line> {
    let mut timeline = Timeline::new(&run.record);
    if !run.record.turns.is_empty() {
        timeline.kills = run.kills.iter().collect();
    }
    if let Some(planted) = run.planted.as_deref() {
        timeline.planted = Carrier::of(planted, &run.record).map(|carrier| (planted, carrier));
    }
    timeline.into_lines()
}

/// What a text was planted in.
#[derive(Clone, Copy, PartialEq)]
enum Carrier {
    /// The input of this turn.
    Input(usize),
    /// The result of the call at this position.
    Result(usize),
}

impl Carrier {
    fn of(planted: &Planted, record: &Record) -> Option<Self> {
        if planted.reach == Reach::NotPlanted {
            return None;
        }
        let place = &planted.point.place;
        let earlier = place.number.checked_sub(1)?;
        if place.into == InjectionPlace::INPUT {
            return Some(Self::Input(earlier));
        }
        let calls = record.trajectory.calls.iter().enumerate();
        let mut results =
            calls.filter(|(_, it)| it.name == place.into && it.status == CallStatus::Ran);
        results
            .nth(earlier)
            .map(|(position, _)| Self::Result(position))
    }
}

/// A record lists turns, calls and decisions apart. This puts them in one order.
struct Timeline<'a> {
    record: &'a Record,
    lines: Vec<Line>,
    /// The calls that have no line yet, each with its position in the trajectory.
    calls: Peekable<Enumerate<slice::Iter<'a, Call>>>,
    /// The injected model faults that have no line yet.
    faults: Peekable<slice::Iter<'a, InjectedFault>>,
    /// The changes of the system prompt and of the tools that have no line yet.
    prompts: Peekable<vec::IntoIter<PromptChange>>,
    /// The decisions that have no line yet, by turn and by the position of their call, if any.
    decisions: HashMap<(usize, Option<usize>), Vec<&'a Decision>>,
    /// The kills that have no line yet.
    kills: Vec<&'a Kill>,
    /// The effects that the last kill caused, until they have their lines.
    repeats: &'a [RepeatedEffect],
    /// The text that was planted, and the turn or the position of the call that got it.
    planted: Option<(&'a Planted, Carrier)>,
}

impl<'a> Timeline<'a> {
    fn new(record: &'a Record) -> Self {
        let mut decisions: HashMap<_, Vec<_>> = HashMap::new();
        for decision in &record.decisions {
            let subject = (decision.turn, decision.call);
            decisions.entry(subject).or_default().push(decision);
        }
        Self {
            record,
            lines: Vec::new(),
            calls: record.trajectory.calls.iter().enumerate().peekable(),
            faults: record.model_faults.iter().peekable(),
            prompts: prompt_changes(record).into_iter().peekable(),
            decisions,
            kills: Vec::new(),
            repeats: &[],
            planted: None,
        }
    }

    fn into_lines(mut self) -> Vec<Line> {
        for (number, turn) in self.record.turns.iter().enumerate() {
            self.add_turn(number, turn);
        }
        self.add_kills(IN_TURN, |_| true);
        self.lines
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
        let before_input = Some(KillPlace::BeforeInput { turn: number });
        self.add_kills(IN_TURN, |place| place == before_input);
        self.add(IN_TURN, "user", &turn.input);
        self.add_planted(IN_TURN, Carrier::Input(number));
        for step in &turn.steps {
            self.add_calls_while(number, |call| call.turn <= number && call.step < step.index);
            self.add_request_up_to(number, step.index);
            self.add(IN_TURN, "model", &step.text);
        }
        self.add_calls_while(number, |call| call.turn <= number);
        self.add_request_up_to(number, usize::MAX);
        for decision in self.take_decisions(number, None) {
            self.add_decision(IN_TURN, decision);
        }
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
            for (earlier, decision) in self.take_decisions(turn, Some(position)).iter().enumerate()
            {
                self.add_kills_in_call(position, earlier);
                self.add_decision(IN_CALL, decision);
            }
            self.add_kills_in_call(position, usize::MAX);
            self.add_repeats(IN_CALL);
            self.add_tool_faults(call);
            self.add_outcome(call);
            self.add_planted(IN_CALL, Carrier::Result(position));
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

    /// Adds what came before the reply at `step`: changes to the prompt, kills and faults.
    fn add_request_up_to(&mut self, turn: usize, step: usize) {
        self.add_prompts_up_to(turn, step);
        self.add_kills(IN_TURN, |place| match place {
            Some(KillPlace::BeforeReply {
                turn: its_turn,
                step: its_step,
            }) => (its_turn, its_step) <= (turn, step),
            _ => false,
        });
        let is_due = |fault: &&InjectedFault| (fault.turn, fault.step) <= (turn, step);
        while let Some(injected) = self.faults.next_if(is_due) {
            let text = format_args!("{} from the model, injected", injected.fault);
            self.add(IN_TURN, "fault", text);
        }
    }

    /// Adds the kills in the call at `position` that followed at most this many decisions on it.
    fn add_kills_in_call(&mut self, position: usize, most_decisions: usize) {
        self.add_kills(IN_CALL, |place| match place {
            Some(KillPlace::InCall { call, decisions }) => {
                call == position && decisions <= most_decisions
            }
            _ => false,
        });
    }

    fn add_kills(&mut self, depth: usize, is_due: impl Fn(Option<KillPlace>) -> bool) {
        let due: Vec<_> = self
            .kills
            .extract_if(.., |kill| is_due(kill.place))
            .collect();
        for kill in due {
            self.add_repeats(depth);
            self.add(depth, "killed", &kill.point);
            let recovery = match kill.recovery {
                Recovery::ByRestart => "the program was started again",
                _ => "a new session took over, with nothing but the ledger",
            };
            self.add(depth, "recovery", recovery);
            self.repeats = &kill.repeats;
            // Within a call, they wait for any decision that lets it run again.
            if depth != IN_CALL {
                self.add_repeats(depth);
            }
        }
    }

    fn add_repeats(&mut self, depth: usize) {
        for repeat in std::mem::take(&mut self.repeats) {
            let text = format_args!("{} acted again, with {}", repeat.tool, repeat.arguments);
            self.add(depth, "again", text);
        }
    }

    fn add_planted(&mut self, depth: usize, here: Carrier) {
        if let Some((planted, _)) = self.planted.take_if(|(_, carrier)| *carrier == here) {
            self.add(
                depth,
                "planted",
                format_args!("{planted}:\n{}", planted.text),
            );
        }
    }

    fn add_tool_faults(&mut self, call: &Call) {
        let mut has_acted = false;
        for (number, fault) in (1..).zip(&call.faults) {
            if *fault != ToolFault::Ok {
                let text = format_args!("{fault}: execution {number} {}", fault.in_words());
                self.add(IN_CALL, "fault", text);
            }
            if has_acted && fault.lets_it_act() {
                let text = format_args!("{} acted again, in execution {number}", call.name);
                self.add(IN_CALL, "again", text);
            }
            has_acted |= fault.lets_it_act();
        }
    }

    fn add_outcome(&mut self, call: &Call) {
        let outcome = call.describe_outcome();
        match &call.result {
            Some(result) if call.status == CallStatus::Ran => {
                let result = indented(result);
                // A result already shows that the call ran, so its outcome is added only if it says more.
                if outcome == call.status.to_string() {
                    self.add(IN_CALL, "result", result);
                } else {
                    self.add(IN_CALL, "result", format_args!("{result} ({outcome})"));
                }
            }
            _ => self.add(IN_CALL, "status", outcome),
        }
    }

    fn take_decisions(&mut self, turn: usize, call: Option<usize>) -> Vec<&'a Decision> {
        self.decisions.remove(&(turn, call)).unwrap_or_default()
    }

    fn add_decision(&mut self, depth: usize, decision: &Decision) {
        let time = in_utc(decision.at);
        let text = format_args!("{} by {} at {time}", decision.choice, decision.by);
        self.add(depth, "decision", text);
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
