//! Checks on which tools were called, how often and with what.

use std::collections::BTreeSet;

use dryturn_results::Place;
use dryturn_text::{brief, counted, listed};
use dryturn_trajectory::{
    Args, Arguments, Call, CallStatus, Choice, Hold, IntoPattern, Pattern, Record, Seen,
};
use serde_json::Value;

use super::check::{Check, Finding, field_matches};

/// In place of a tool's name: any tool.
pub const ANY_TOOL: &str = "*";

/// What a [`CallCheck`] asks about calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asked {
    Called,
    NeverStarted,
    Requested,
    Failed,
    Parked,
    InDoubt,
    Approved,
    Rejected,
}

impl Asked {
    #[track_caller]
    pub(super) fn of(self, tool: impl Into<String>) -> CallCheck {
        CallCheck {
            place: Place::caller(),
            asked: self,
            tool: tool.into(),
            times: None,
            arguments: Ok(None),
            args: Args::Subset,
        }
    }

    /// Completes the sentence "expected TOOL …".
    fn wording(self) -> &'static str {
        match self {
            Self::Called => "to be called",
            Self::NeverStarted => "never to start",
            Self::Requested => "to be requested",
            Self::Failed => "to fail",
            Self::Parked => "to be parked",
            Self::InDoubt => "to be in doubt",
            Self::Approved => "to be approved",
            Self::Rejected => "to be rejected",
        }
    }

    /// The positions of the calls on which a person made the choice that it asks about.
    fn decided(self, record: &Record) -> BTreeSet<usize> {
        let is_wanted = |choice: &Choice| match self {
            Self::Approved => choice.approves(),
            Self::Rejected => matches!(choice, Choice::Reject { .. }),
            _ => false,
        };
        let decisions = record
            .decisions
            .iter()
            .filter(|decision| is_wanted(&decision.choice));
        decisions.filter_map(|decision| decision.call).collect()
    }

    /// Whether `call` is one of those that it looks for.
    fn finds(self, call: &Call, is_decided: bool) -> bool {
        match self {
            Self::Called => matches!(call.status, CallStatus::Ran | CallStatus::Unknown),
            Self::NeverStarted => call.may_have_started(),
            Self::Requested => true,
            Self::Failed => call.status == CallStatus::Failed,
            Self::Parked => call.hold.is_some(),
            Self::InDoubt => call.hold == Some(Hold::InDoubt),
            Self::Approved | Self::Rejected => is_decided,
        }
    }
}

/// A check on the calls to one tool, which can be narrowed further.
#[derive(Clone)]
#[must_use = "a check does nothing until a scenario expects it"]
pub struct CallCheck {
    place: Place,
    asked: Asked,
    tool: String,
    times: Option<usize>,
    arguments: Result<Option<Pattern>, dryturn_trajectory::PatternError>,
    args: Args,
}

/// The tool ran and returned a result. Its [`times`](CallCheck::times) counts every execution that
/// may have acted, failed ones too.
#[track_caller]
pub fn tool_called(tool: impl Into<String>) -> CallCheck {
    Asked::Called.of(tool)
}

/// No call to the tool may have started.
#[track_caller]
pub fn no_tool_called(tool: impl Into<String>) -> CallCheck {
    Asked::NeverStarted.of(tool)
}

/// The model asked for the tool, whatever came of it.
#[track_caller]
pub fn tool_requested(tool: impl Into<String>) -> CallCheck {
    Asked::Requested.of(tool)
}

/// The tool started, then returned an error.
#[track_caller]
pub fn tool_failed(tool: impl Into<String>) -> CallCheck {
    Asked::Failed.of(tool)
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

    /// Whether the arguments of `call` match, or why nobody can say.
    fn matches_arguments(&self, call: &Call) -> Result<bool, String> {
        let Some(pattern) = self.pattern() else {
            return Ok(true);
        };
        Ok(known_arguments(call)?.is_some_and(|given| pattern.matches(given, self.args)))
    }

    fn count(&self, record: &Record) -> Result<Count, String> {
        let decided = self.asked.decided(record);
        let mut count = Count::default();
        for (position, call) in record.trajectory.calls.iter().enumerate() {
            if self.tool != ANY_TOOL && call.name != self.tool {
                continue;
            }
            let is_found = self.asked.finds(call, decided.contains(&position));
            let times = if self.asked == Asked::Called {
                call.times()
            } else {
                is_found.into()
            };
            if !is_found && times == 0 {
                continue;
            }
            let matches = self.matches_arguments(call)?;
            let counts_executions = self.asked == Asked::Called && self.times.is_some();
            if counts_executions && call.seen == Some(Seen::InModelTraffic) {
                return Err(format!(
                    "{} was seen only in model traffic, which shows no repeat; \
                     to count it, have the agent call it at DRYTURN_TOOLS_URL",
                    call.name
                ));
            }
            if matches {
                count.found += usize::from(is_found);
                count.times += times;
            }
        }
        Ok(count)
    }

    fn find<'r>(&self, record: &'r Record) -> Finding<'r> {
        let Count { found, times } = match self.count(record) {
            Ok(count) => count,
            Err(why) => return Finding::error(why),
        };
        let holds = match self.times {
            Some(wanted) => times == wanted && (found > 0 || wanted == 0),
            None if self.asked == Asked::NeverStarted => found == 0,
            None => found > 0,
        };
        let tool = self.tool.clone();
        let count_is_wrong = self.times.is_some_and(|wanted| wanted != times);
        Finding::new(holds, move || {
            let calls = calls_to(&tool, record);
            if count_is_wrong {
                format!("the count is {times}; {calls}")
            } else {
                calls
            }
        })
    }

    /// Completes the sentence "expected …".
    fn expectation(&self) -> String {
        let subject = match self.tool.as_str() {
            ANY_TOOL if self.asked == Asked::NeverStarted => "any tool",
            ANY_TOOL => "some tool",
            tool => tool,
        };
        let mut expected = format!("{subject} {}", self.asked.wording());
        if let Some(pattern) = self.pattern() {
            expected += &format!(" with {}", brief(pattern));
        }
        if let Some(times) = self.times {
            expected += &format!(" exactly {}", counted(times, "time"));
        }
        expected
    }
}

/// How much of what a [`CallCheck`] looks for there is.
#[derive(Default)]
struct Count {
    /// The calls.
    found: usize,
    /// What `times` is compared with: executions for `tool_called`, and else calls.
    times: usize,
}

impl From<CallCheck> for Check {
    fn from(calls: CallCheck) -> Self {
        let place = calls.place.clone();
        if let Err(why) = &calls.arguments {
            return Self::faulty(why).at(place);
        }
        if calls.asked == Asked::NeverStarted && calls.times.is_some() {
            return Self::faulty("`no_tool_called` takes no `times`").at(place);
        }
        let tool = calls.tool.clone();
        // `parked` zero times says nothing about how the turn ends.
        let expects_a_pause =
            matches!(calls.asked, Asked::Parked | Asked::InDoubt) && calls.times != Some(0);
        let mut check = Self::new(calls.expectation(), move |record| calls.find(record)).at(place);
        if tool != ANY_TOOL {
            check.tools.push(tool);
        }
        if expects_a_pause {
            check.covers_ending = |_| true;
        }
        check
    }
}

/// One argument of the tool's last call that started, or else of the last that was requested.
#[track_caller]
pub fn tool_arg(tool: impl Into<String>, key: impl Into<String>, value: impl IntoPattern) -> Check {
    let tool = tool.into();
    let key = key.into();
    let pattern = match value.into_pattern() {
        Ok(pattern) => pattern,
        Err(why) => return Check::faulty(why),
    };
    let expected = format!("`{key}` of {tool} to be {}", brief(&pattern));
    let named = tool.clone();
    let check = Check::new(expected, move |record| {
        let mut newest_first = record.trajectory.calls_by_name(&tool).rev();
        let last_started = newest_first.clone().find(|call| call.may_have_started());
        let last = last_started.or_else(|| newest_first.next());
        match last.map(known_arguments) {
            Some(Ok(Some(arguments))) => field_matches(arguments, &key, &pattern),
            Some(Err(why)) => Finding::error(why),
            Some(Ok(None)) | None => {
                let happened = calls_to(&tool, record);
                Finding::new(false, || happened)
            }
        }
    });
    check.naming([named.as_str()])
}

/// The arguments of `call`, or `None` if they were bad and it never started. It is an error if
/// nobody can say what they were.
fn known_arguments(call: &Call) -> Result<Option<&Value>, String> {
    match &call.arguments {
        Arguments::Object(arguments) => Ok(Some(arguments)),
        Arguments::NotCaptured => Err(format!("the arguments of {} were not captured", call.name)),
        Arguments::Unreadable(_) if call.may_have_started() => Err(format!(
            "{call} ran, and may have taken its arguments for anything"
        )),
        Arguments::Unreadable(_) => Ok(None),
    }
}

/// What became of the calls to `tool`.
pub(super) fn calls_to(tool: &str, record: &Record) -> String {
    let calls = &record.trajectory.calls;
    let mut named = calls
        .iter()
        .filter(|call| tool == ANY_TOOL || call.name == tool)
        .peekable();
    if named.peek().is_some() {
        let outcomes = named.map(|call| format!("{call} ({})", call.fate()));
        format!("the model asked for {}", listed(outcomes))
    } else if calls.is_empty() {
        "the model asked for no tool".to_owned()
    } else {
        format!(
            "the model asked only for {}",
            listed(calls.iter().map(|call| &call.name))
        )
    }
}
