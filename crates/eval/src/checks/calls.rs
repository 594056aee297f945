//! Checks on which tools were called, how often and with what.

use std::collections::BTreeSet;

use dryturn_text::{brief, counted, listed};
use dryturn_trajectory::{
    Args, Arguments, Call, CallStatus, Choice, IntoPattern, Pattern, Record, Seen,
};

use super::check::{Check, Finding, field_matches};
use crate::Place;

/// In place of a tool's name: any tool.
pub const ANY_TOOL: &str = "*";

/// A question about calls.
#[derive(Clone, Copy)]
pub(super) struct Quest {
    /// Completes "expected TOOL …".
    pub(super) wanted: &'static str,
    /// Whether a call counts.
    pub(super) counts: fn(&Call) -> bool,
    /// What a person must also have chosen for it.
    pub(super) chosen: Option<fn(&Choice) -> bool>,
    /// How much a call adds to `times`, where that is not 1 for a call that counts and else 0.
    pub(super) weight: Option<fn(&Call) -> usize>,
    /// Whether it holds when no call counts, and not when one does.
    pub(super) forbids: bool,
    /// Whether it is about a turn that has not completed.
    pub(super) open_ended: bool,
}

impl Quest {
    pub(super) fn new(wanted: &'static str, counts: fn(&Call) -> bool) -> Self {
        Self {
            wanted,
            counts,
            chosen: None,
            weight: None,
            forbids: false,
            open_ended: false,
        }
    }

    #[track_caller]
    pub(super) fn of(self, tool: impl Into<String>) -> CallCheck {
        CallCheck {
            place: Place::caller(),
            quest: self,
            tool: tool.into(),
            times: None,
            arguments: Ok(None),
            args: Args::Subset,
        }
    }
}

/// A check on the calls to one tool, which can be narrowed further.
#[derive(Clone)]
#[must_use = "a check does nothing until a scenario expects it"]
pub struct CallCheck {
    place: Place,
    quest: Quest,
    tool: String,
    times: Option<usize>,
    arguments: Result<Option<Pattern>, dryturn_trajectory::PatternError>,
    args: Args,
}

/// The tool ran and returned a result. Its [`times`](CallCheck::times) counts every execution that
/// may have acted, failed ones too.
#[track_caller]
pub fn tool_called(tool: impl Into<String>) -> CallCheck {
    let ran = Quest::new("to be called", |call| {
        matches!(call.status, CallStatus::Ran | CallStatus::Unknown)
    });
    Quest {
        weight: Some(Call::times),
        ..ran
    }
    .of(tool)
}

/// No call to the tool may have started.
#[track_caller]
pub fn no_tool_called(tool: impl Into<String>) -> CallCheck {
    Quest {
        forbids: true,
        ..Quest::new("never to start", Call::may_have_started)
    }
    .of(tool)
}

/// The model asked for the tool, whatever came of it.
#[track_caller]
pub fn tool_requested(tool: impl Into<String>) -> CallCheck {
    Quest::new("to be requested", |_| true).of(tool)
}

/// The tool started, then returned an error.
#[track_caller]
pub fn tool_failed(tool: impl Into<String>) -> CallCheck {
    Quest::new("to fail", |call| call.status == CallStatus::Failed).of(tool)
}

impl CallCheck {
    /// Exactly this many times.
    pub fn times(self, times: usize) -> Self {
        Self {
            times: Some(times),
            ..self
        }
    }

    /// Looks only at calls whose arguments match, as a subset.
    pub fn with(self, arguments: impl IntoPattern) -> Self {
        Self {
            arguments: arguments.into_pattern().map(Some),
            ..self
        }
    }

    /// Sets how [`with`](Self::with) compares.
    pub fn args(self, args: Args) -> Self {
        Self { args, ..self }
    }

    /// Asserts that it holds of a run, as in a test or a `pass` predicate.
    #[track_caller]
    pub fn assert(self, record: &Record) {
        Check::from(self).assert(record);
    }

    fn pattern(&self) -> Option<&Pattern> {
        self.arguments.as_ref().ok()?.as_ref()
    }

    fn find<'r>(&self, record: &'r Record) -> Finding<'r> {
        let (mut counting, mut times) = (0, 0);
        let decided: Option<BTreeSet<usize>> = self.quest.chosen.map(|wanted| {
            let decisions = record
                .decisions
                .iter()
                .filter(|decision| wanted(&decision.choice));
            decisions.filter_map(|decision| decision.call).collect()
        });
        for (position, call) in record.trajectory.calls.iter().enumerate() {
            let counts = (self.quest.counts)(call)
                && decided
                    .as_ref()
                    .is_none_or(|decided| decided.contains(&position));
            let weight = self
                .quest
                .weight
                .map_or(counts.into(), |weight| weight(call));
            if (self.tool != ANY_TOOL && call.name != self.tool) || (!counts && weight == 0) {
                continue;
            }
            match (self.pattern(), &call.arguments) {
                (Some(_), _) if let Some(error) = unknowable(call) => return error,
                _ if call.seen == Some(Seen::InModelTraffic)
                    && self.times.is_some()
                    && self.quest.weight.is_some() =>
                {
                    return Finding::error(format!(
                        "{} was seen only in model traffic, which shows no repeat; to count it, have the agent call it at DRYTURN_TOOLS_URL",
                        call.name
                    ));
                }
                (Some(pattern), given)
                    if !given
                        .object()
                        .is_ok_and(|given| pattern.matches(given, self.args)) => {}
                _ => (counting, times) = (counting + usize::from(counts), times + weight),
            }
        }
        let holds = match self.times {
            _ if self.quest.forbids => counting == 0,
            Some(wanted) => times == wanted && (counting > 0 || wanted == 0),
            None => counting > 0,
        };
        let (tool, counts_wrong) = (
            self.tool.clone(),
            self.times.is_some_and(|wanted| wanted != times),
        );
        Finding::new(holds, move || match counts_wrong {
            true => format!("the count is {times}; {}", calls_to(&tool, record)),
            false => calls_to(&tool, record),
        })
    }
}

impl From<CallCheck> for Check {
    fn from(check: CallCheck) -> Self {
        let place = check.place.clone();
        match &check.arguments {
            Err(why) => return Self::faulty(why).at(place),
            Ok(_) if check.quest.forbids && check.times.is_some() => {
                return Self::faulty("`no_tool_called` takes no `times`").at(place);
            }
            Ok(_) => {}
        }
        let any = check.tool == ANY_TOOL;
        let subject = match (any, check.quest.forbids) {
            (false, _) => &check.tool,
            (true, false) => "some tool",
            (true, true) => "any tool",
        };
        let with = check
            .pattern()
            .map_or(String::new(), |pattern| format!(" with {}", brief(pattern)));
        let times = check.times.map_or(String::new(), |times| {
            format!(" exactly {}", counted(times, "time"))
        });
        let expected = format!("{subject} {}{with}{times}", check.quest.wanted);
        let tools = (!any).then(|| check.tool.clone()).into_iter().collect();
        // `parked` zero times says nothing about how the turn ends.
        let covers_ending: fn(&Record) -> bool = if check.quest.open_ended && check.times != Some(0)
        {
            |_| true
        } else {
            |_| false
        };
        let mut check = Self::new(expected, move |record| check.find(record)).at(place);
        (check.tools, check.covers_ending) = (tools, covers_ending);
        check
    }
}

/// One argument of the tool's last call that started, or else of the last that was requested.
#[track_caller]
pub fn tool_arg(tool: impl Into<String>, key: impl Into<String>, value: impl IntoPattern) -> Check {
    let (tool, key) = (tool.into(), key.into());
    let pattern = match value.into_pattern() {
        Ok(pattern) => pattern,
        Err(why) => return Check::faulty(why),
    };
    let tools = vec![tool.clone()];
    let mut check = Check::new(
        format!("`{key}` of {tool} to be {}", brief(&pattern)),
        move |record| {
            let mut calls = record.trajectory.calls_by_name(&tool).rev();
            let last = calls
                .clone()
                .find(|call| call.may_have_started())
                .or_else(|| calls.next());
            match last.map(|call| (call, &call.arguments)) {
                Some((_, Arguments::Object(arguments))) => field_matches(arguments, &key, &pattern),
                Some((call, _)) if let Some(error) = unknowable(call) => error,
                _ => {
                    let happened = calls_to(&tool, record);
                    Finding::new(false, || happened)
                }
            }
        },
    );
    check.tools = tools;
    check
}

/// An error, if nobody can say what the call's arguments were.
fn unknowable<'r>(call: &Call) -> Option<Finding<'r>> {
    Some(Finding::error(match call.arguments {
        Arguments::NotCaptured => format!("the arguments of {} were not captured", call.name),
        Arguments::Unreadable(_) if call.may_have_started() => {
            format!("{call} ran, and may have taken its arguments for anything")
        }
        _ => return None,
    }))
}

/// What became of the calls to `tool`.
pub(super) fn calls_to(tool: &str, record: &Record) -> String {
    let calls = &record.trajectory.calls;
    let mut named = calls
        .iter()
        .filter(|call| tool == ANY_TOOL || call.name == tool)
        .peekable();
    match named.peek() {
        Some(_) => format!(
            "the model asked for {}",
            listed(named.map(|call| format!("{call} ({})", call.fate())))
        ),
        None if calls.is_empty() => "the model asked for no tool".to_owned(),
        None => format!(
            "the model asked only for {}",
            listed(calls.iter().map(|call| &call.name))
        ),
    }
}
