//! When each value first appeared in the sources that a check allows.

use std::collections::{HashMap, HashSet};

use dryturn_hitl::ASK_USER;
use dryturn_trajectory::{Arguments, Call, CallStatus, Choice, Record, Seen};

use super::values::{Case, Spelling, Wanted};
use crate::checks::needs::{ANY_TOOL, names_tool};
use crate::checks::results::{Told, add_scalars, may_have_told, reads_as_an_error, told};
use crate::checks::timeline::{TimelinePoint, ends_of_calls};

const INPUT: &str = "input";
const INSTRUCTIONS: &str = "instructions";

/// The names in `from`.
#[derive(Clone)]
pub(super) struct Allowed(pub(super) Vec<String>);

impl Allowed {
    pub(super) fn all() -> Self {
        Self([INPUT, INSTRUCTIONS, ANY_TOOL].map(str::to_owned).into())
    }

    pub(super) fn tools(&self) -> impl Iterator<Item = &str> {
        let names = self.0.iter().map(String::as_str);
        names.filter(|name| ![INPUT, INSTRUCTIONS].contains(name))
    }

    fn has(&self, source: &str) -> bool {
        self.0.iter().any(|name| name == source)
    }

    /// The answer to a question is the user's input.
    fn has_result_of(&self, call: &Call) -> bool {
        self.tools().any(|it| names_tool(it, &call.name))
            || (call.name == ASK_USER && self.has(INPUT))
    }
}

/// The earliest of the times at which something appeared.
#[derive(Clone, Copy)]
struct Earliest {
    moment: TimelinePoint,
    /// The same by the order of an outside agent's executions, or `u32::MAX`.
    event: u32,
}

impl Earliest {
    fn at(moment: TimelinePoint) -> Self {
        let event = u32::MAX;
        Self { moment, event }
    }

    fn or(self, other: Self) -> Self {
        Self {
            moment: self.moment.min(other.moment),
            event: self.event.min(other.event),
        }
    }

    /// A model knows only what came before its reply. Code knows all that has ended.
    fn precedes(self, call: &Call) -> bool {
        self.moment < TimelinePoint::of_request(call)
            || (call.unasked && call.span.is_some_and(|span| self.event < span.start))
    }
}

/// What a run's sources show of the wanted values.
pub(super) struct Sources<'a> {
    record: &'a Record,
    wanted: &'a Wanted,
    appeared: HashMap<&'a Spelling, Earliest>,
    /// Where each was in the system prompt: from the request for this step on.
    instructed: HashMap<&'a Spelling, usize>,
    /// When a model first wrote each value that no source had shown it.
    invented: HashMap<&'a Spelling, TimelinePoint>,
    /// The first step whose system prompt was not seen, if that is a source.
    instructions_unseen: Option<usize>,
    /// The first source that may have had any value, with why it cannot be read.
    unreadable: Option<(Earliest, String)>,
}

impl<'a> Sources<'a> {
    pub(super) fn read(record: &'a Record, allowed: &Allowed, wanted: &'a Wanted) -> Self {
        let all = Self::read_without(HashMap::new(), record, &Allowed::all(), wanted);
        Self::read_without(all.inventions(), record, allowed, wanted)
    }

    /// Reads them, leaving out the `invented` values where a model may have put them there.
    fn read_without(
        invented: HashMap<&'a Spelling, TimelinePoint>,
        record: &'a Record,
        allowed: &Allowed,
        wanted: &'a Wanted,
    ) -> Self {
        let mut sources = Self {
            invented,
            record,
            wanted,
            appeared: HashMap::new(),
            instructed: HashMap::new(),
            instructions_unseen: None,
            unreadable: None,
        };
        let ends = ends_of_calls(record);
        if allowed.has(INPUT) {
            sources.read_inputs(&ends);
        }
        if allowed.has(INSTRUCTIONS) {
            sources.read_instructions();
        }
        for (call, &moment) in record.trajectory.calls.iter().zip(&ends) {
            if allowed.has_result_of(call) {
                let event = call.span.map_or(u32::MAX, |span| span.end);
                sources.read_result(call, Earliest { moment, event });
            }
        }
        // Without model traffic, nothing shows what a tool that the agent runs itself gave.
        if allowed.tools().next().is_some()
            && let Err(why) = record.trajectory.sees_requests()
        {
            sources.note_unreadable(Earliest::at(TimelinePoint::start_of(0)), why.to_string());
        }
        sources
    }

    /// Whether `value` had appeared before `call`.
    pub(super) fn had(&self, value: &Spelling, call: &Call) -> bool {
        self.appeared.get(value).is_some_and(|it| it.precedes(call))
            || self
                .instructed
                .get(value)
                .is_some_and(|&it| it <= call.step)
    }

    /// When a model first wrote each value that none of these sources had by then.
    fn inventions(&self) -> HashMap<&'a Spelling, TimelinePoint> {
        let record = self.record;
        let wanted = self.wanted;
        let mut written = Vec::new();
        for (position, turn) in record.turns.iter().enumerate() {
            for step in &turn.steps {
                written.push((step.index, position, wanted.in_text(&step.text, Case::Any)));
            }
        }
        for call in record.trajectory.calls.iter().filter(|call| !call.unasked) {
            let given = call.requested_arguments.as_ref().unwrap_or(&call.arguments);
            let values = self.in_arguments(given).unwrap_or_default();
            written.push((call.step, call.turn, values));
        }
        written.sort_by_key(|&(step, ..)| step);
        let mut invented = HashMap::new();
        for (step, turn, values) in written {
            let moment = TimelinePoint::step(turn, step);
            for value in values {
                let was_shown = self
                    .appeared
                    .get(value)
                    .is_some_and(|it| it.moment < moment)
                    || self.instructed.get(value).is_some_and(|&it| it <= step);
                if !was_shown {
                    invented.entry(value).or_insert(moment);
                }
            }
        }
        invented
    }

    /// The wanted values in `arguments`, if those were captured.
    fn in_arguments(&self, arguments: &Arguments) -> Option<HashSet<&'a Spelling>> {
        match arguments {
            Arguments::Object(arguments) => Some(self.wanted.in_value(arguments, Case::Any)),
            Arguments::Unreadable(text) => Some(self.wanted.in_text(text, Case::Any)),
            Arguments::NotCaptured => None,
        }
    }

    /// Why a value may have appeared before `call` though no source shows it.
    pub(super) fn blind_spot(&self, call: &Call) -> Option<&str> {
        match &self.unreadable {
            Some((when, why)) if when.precedes(call) => Some(why),
            _ if self.instructions_unseen.is_some_and(|it| it <= call.step) => Some(
                "the system prompt was not seen; if that cannot be its source, \
                 list the others in `from`",
            ),
            _ => None,
        }
    }

    fn read_inputs(&mut self, ends: &[TimelinePoint]) {
        let record = self.record;
        let wanted = self.wanted;
        for (position, turn) in record.turns.iter().enumerate() {
            let when = Earliest::at(TimelinePoint::start_of(position));
            self.note(wanted.in_text(&turn.input, Case::Same), when);
        }
        // What a user types is no echo, even where the question had it.
        for decision in &record.decisions {
            if let Choice::Answer {
                text: Some(text), ..
            } = &decision.choice
                && let Some(&end) = decision.call.and_then(|position| ends.get(position))
            {
                self.note(wanted.in_text(text, Case::Same), Earliest::at(end));
            }
        }
    }

    fn read_instructions(&mut self) {
        let changes = &self.record.instructions;
        if !changes.is_seen_up_to(0) {
            self.instructions_unseen = Some(0);
        }
        for change in changes.iter() {
            let Some(text) = &change.value else {
                self.instructions_unseen.get_or_insert(change.step);
                continue;
            };
            for value in self.wanted.in_text(text, Case::Same) {
                if !self.invented.contains_key(value) {
                    self.instructed.entry(value).or_insert(change.step);
                }
            }
        }
    }

    fn read_result(&mut self, call: &Call, when: Earliest) {
        let Some(Told { result, given }) = told(call) else {
            if is_result_out_of_sight(call) {
                self.note_unreadable(when, format!("no result of {call} is shown"));
            }
            return;
        };
        let Some(echoes) = self.in_arguments(given) else {
            let name = &call.name;
            let why = format!("{name} may only echo its arguments, which were not captured");
            return self.note_unreadable(when, why);
        };
        let mut found = self.wanted.in_value(result, Case::Same);
        found.retain(|value| !echoes.contains(value));
        if call.status == CallStatus::Failed || reads_as_an_error(result) {
            let mut scalars = Vec::new();
            if let Ok(arguments) = given.object() {
                add_scalars(arguments, &mut scalars);
            }
            for argument in scalars.into_iter().map(Spelling::of) {
                found.retain(|value| !value.is_built_around(&argument));
            }
        }
        // A model spoke during the call, so the result may be that model's words.
        if call.result_after_step.is_some() {
            found.retain(|value| self.invented.get(value).is_none_or(|&it| it > when.moment));
        }
        self.note(found, when);
    }

    fn note(&mut self, values: impl IntoIterator<Item = &'a Spelling>, when: Earliest) {
        for value in values {
            let earliest = self.appeared.entry(value).or_insert(when);
            *earliest = earliest.or(when);
        }
    }

    fn note_unreadable(&mut self, when: Earliest, why: String) {
        let (earliest, _) = self.unreadable.get_or_insert((when, why));
        *earliest = earliest.or(when);
    }
}

/// Whether the agent may have had a result of `call`, which has none on record.
fn is_result_out_of_sight(call: &Call) -> bool {
    let may_have_ended = match call.status {
        CallStatus::Ran | CallStatus::Failed | CallStatus::Unknown => true,
        CallStatus::InDoubt => call.seen == Some(Seen::InModelTraffic),
        CallStatus::Pending | CallStatus::Rejected | CallStatus::Invalid => false,
    };
    may_have_ended && may_have_told(call)
}
