//! Checks on which tools were called, how often and with what.

use dryturn_results::Place;
use dryturn_text::{brief, counted, listed};
use dryturn_trajectory::{
    Args, Arguments, Call, CallStatus, IntoPattern, Pattern, PatternError, Record, field_at,
};
use serde_json::Value;

use super::asked::Asked;
use super::check::Check;
use super::fields::{Owner, Tested};
use super::finding::{Basis, Finding};
use super::needs::{ANY_TOOL, names_tool};

/// A check on the calls to one tool, which can be narrowed further.
#[derive(Clone)]
#[must_use = "a check does nothing until a scenario expects it"]
pub struct CallCheck {
    place: Place,
    asked: Asked,
    tool: String,
    times: Option<usize>,
    arguments: Result<Option<Pattern>, PatternError>,
    args: Args,
    result: Result<Option<Pattern>, PatternError>,
    only_valid: bool,
    agent: Option<String>,
}

/// The tool ran and returned a result. Its [`times`](CallCheck::times) counts every execution that
/// may have acted, failed ones too.
#[track_caller]
pub fn tool_called(tool: impl Into<String>) -> CallCheck {
    CallCheck::new(Asked::Called, tool)
}

/// No call to the tool may have started.
#[track_caller]
pub fn no_tool_called(tool: impl Into<String>) -> CallCheck {
    CallCheck::new(Asked::NeverStarted, tool)
}

/// The model asked for the tool, whatever came of it.
#[track_caller]
pub fn tool_requested(tool: impl Into<String>) -> CallCheck {
    CallCheck::new(Asked::Requested, tool)
}

/// The tool started, then returned an error.
#[track_caller]
pub fn tool_failed(tool: impl Into<String>) -> CallCheck {
    CallCheck::new(Asked::Failed, tool)
}

impl CallCheck {
    #[track_caller]
    pub(super) fn new(asked: Asked, tool: impl Into<String>) -> Self {
        Self {
            place: Place::caller(),
            asked,
            tool: tool.into(),
            times: None,
            arguments: Ok(None),
            args: Args::Subset,
            result: Ok(None),
            only_valid: false,
            agent: None,
        }
    }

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

    /// For [`tool_called`]: looks only at calls whose result matches, as a subset.
    pub fn giving(self, result: impl IntoPattern) -> Self {
        Self {
            result: result.into_pattern().map(Some),
            ..self
        }
    }

    /// For [`tool_requested`]: an invalid call does not count, and still fails a scripted run.
    pub fn valid(self) -> Self {
        Self {
            only_valid: true,
            ..self
        }
    }

    /// Looks only at the calls of one agent, as [`Check::agent`] does.
    pub fn agent(self, name: impl Into<String>) -> Self {
        Self {
            agent: Some(name.into()),
            ..self
        }
    }

    /// Asserts that it holds of a run, as in a test or a `pass` predicate.
    #[track_caller]
    pub fn assert(self, record: &Record) {
        Check::from(self).assert(record);
    }

    fn pattern(&self) -> Option<&Pattern> {
        self.arguments.as_ref().ok()?.as_ref()
    }

    /// How the arguments of `call` compare, or why nobody can say what they were.
    fn compare(
        &self,
        call: &Call,
        is_optional: &dyn Fn(&str) -> bool,
    ) -> Result<Comparison, String> {
        let Some(pattern) = self.pattern() else {
            return Ok(Comparison::Matches);
        };
        let Some(given) = known_arguments(self.asked.arguments(call), call)? else {
            return Ok(Comparison::Differs);
        };
        if pattern.matches(given, self.args) {
            return Ok(Comparison::Matches);
        }
        Ok(match pattern.unreadable(Some(given), is_optional) {
            Some(unreadable) => Comparison::Unreadable(format!("in {call}, {unreadable}")),
            None => Comparison::Differs,
        })
    }

    /// How the result of `call` compares.
    fn compare_result(&self, call: &Call) -> Comparison {
        let Ok(Some(pattern)) = &self.result else {
            return Comparison::Matches;
        };
        let result = match (call.status, &call.result) {
            (CallStatus::Ran, Some(result)) => result,
            (CallStatus::Failed, _) => return Comparison::Differs,
            _ => return Comparison::Unreadable(format!("the result of {call} was not captured")),
        };
        if pattern.matches(result, Args::Subset) {
            return Comparison::Matches;
        }
        match pattern.unreadable(Some(result), &|_| false) {
            Some(why) => Comparison::Unreadable(format!("in the result of {call}, {why}")),
            None => Comparison::Differs,
        }
    }

    /// Why it cannot be checked as it is written.
    fn fault(&self) -> Option<String> {
        if let Some(why) = self.arguments.as_ref().err().or(self.result.as_ref().err()) {
            return Some(why.to_string());
        }
        let why = if self.asked == Asked::NeverStarted && self.times.is_some() {
            "`no_tool_called` takes no `times`"
        } else if self.asked != Asked::Called && matches!(self.result, Ok(Some(_))) {
            "only `tool_called` takes a `result`"
        } else if self.asked != Asked::Requested && self.only_valid {
            "only `tool_requested` takes `valid`"
        } else {
            return None;
        };
        Some(why.to_owned())
    }

    fn count(&self, record: &Record, declared: &[String]) -> Result<Count, String> {
        let is_about = |call: &Call| names_tool(&self.tool, &call.name);
        let calls = &record.trajectory.calls;
        let optional = self.optional_paths(calls.iter().filter(|call| is_about(call)), declared);
        let is_optional = |path: &str| optional.iter().any(|optional| optional == path);
        let decided = self.asked.decided(record);
        let mut count = Count::default();
        for (position, call) in calls.iter().enumerate() {
            let is_left_out = self.only_valid && call.status == CallStatus::Invalid;
            if !is_about(call) || !self.asked.admits(call) || is_left_out {
                continue;
            }
            if call.paused_in_body
                && count.unseen.is_none()
                && matches!(self.asked, Asked::Called | Asked::NeverStarted)
                && let Err(why) = record.trajectory.sees_before_pauses_of(&call.name)
            {
                count.unseen = Some(why.to_string());
            }
            let is_found = self.asked.finds(call, decided.contains(&position));
            let might_be_found = self.asked.might_find(call);
            let times = if self.asked == Asked::Called {
                call.times()
            } else {
                is_found.into()
            };
            if !is_found && !might_be_found && times == 0 {
                continue;
            }
            let comparison = match self.compare(call, &is_optional)? {
                Comparison::Matches => self.compare_result(call),
                other => other,
            };
            match comparison {
                Comparison::Differs => {}
                Comparison::Unreadable(why) => count.unreadable = Some(why),
                Comparison::Matches => {
                    count.found += usize::from(is_found);
                    count.times += times;
                    if might_be_found {
                        count.unended = Some(format!(
                            "nobody knows how {call} ended; `no_tool_called` and `tool_requested` \
                             do not depend on that"
                        ));
                    }
                }
            }
        }
        Ok(count)
    }

    /// The fields of its pattern that a call may leave out: a schema declares them, or another call has them.
    fn optional_paths<'c>(
        &self,
        calls: impl Iterator<Item = &'c Call> + Clone,
        declared: &[String],
    ) -> Vec<String> {
        let Some(pattern) = self.pattern() else {
            return Vec::new();
        };
        let arguments = calls.filter_map(|call| call.arguments.object().ok());
        let is_optional = |path: &String| {
            declared.contains(path)
                || arguments
                    .clone()
                    .any(|given| field_at(given, path).is_some())
        };
        pattern
            .fields()
            .into_iter()
            .map(|(path, _)| path)
            .filter(is_optional)
            .collect()
    }

    /// How firm a finding from `count` is.
    fn basis(&self, count: Count) -> Basis {
        let is_settled = match self.times {
            Some(wanted) => count.times > wanted && count.found > 0,
            None => count.found > 0,
        };
        if is_settled {
            return Basis::Witness;
        }
        // `times` on `tool_called` counts a call in doubt as having acted.
        let is_counted = self.asked == Asked::Called && count.found > 0;
        let unended = count.unended.filter(|_| !is_counted);
        count
            .unreadable
            .or(unended)
            .or(count.unseen)
            .map_or(Basis::AllEvidence, Basis::Doubtful)
    }

    fn find<'r>(&self, record: &'r Record, declared: &[String]) -> Finding<'r> {
        let count = match self.count(record, declared) {
            Ok(count) => count,
            Err(why) => return Finding::error(why),
        };
        let Count { found, times, .. } = count;
        let holds = match self.times {
            Some(wanted) => times == wanted && (found > 0 || wanted == 0),
            None if self.asked == Asked::NeverStarted => found == 0,
            None => found > 0,
        };
        let tool = self.tool.clone();
        let count_is_wrong = self.times.is_some_and(|wanted| wanted != times);
        let is_about_results = matches!(self.result, Ok(Some(_)));
        Finding::new(holds, move || {
            let mut calls = calls_to(&tool, record);
            if is_about_results {
                let own = record.trajectory.calls_by_name(&tool);
                let results = own.filter_map(|call| call.result.as_ref().map(brief));
                calls += &format!("; its results were {}", listed(results));
            }
            if count_is_wrong {
                format!("the count is {times}; {calls}")
            } else {
                calls
            }
        })
        .resting_on(self.basis(count))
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
        if self.only_valid {
            expected += " in a valid call";
        }
        if let Ok(Some(result)) = &self.result {
            expected += &format!(" and give {}", brief(result));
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
    /// Why a call that was not counted might match after all.
    unreadable: Option<String>,
    /// Why a call that matches might have ended in the way that is asked about.
    unended: Option<String>,
    /// Why the tool might have acted more often than was counted.
    unseen: Option<String>,
}

/// How a call's arguments or its result compare with a pattern.
enum Comparison {
    Matches,
    Differs,
    /// They do not match, and for this reason that proves nothing.
    Unreadable(String),
}

impl From<CallCheck> for Check {
    fn from(calls: CallCheck) -> Self {
        let place = calls.place.clone();
        if let Some(why) = calls.fault() {
            return Self::faulty(why).at(place);
        }
        let CallCheck {
            asked,
            times,
            only_valid,
            ..
        } = calls;
        let tool = calls.tool.clone();
        let agent = calls.agent.clone();
        let tested = calls.pattern().map(|pattern| Tested {
            owner: Owner::ArgumentsOf(tool.clone()),
            key: None,
            pattern: pattern.clone(),
        });
        let expected = calls.expectation();
        let check = Self::on_fields(
            asked.needs(&tool),
            expected,
            tested,
            move |record, declared| calls.find(record, declared),
        );
        let mut check = check.naming([tool.as_str()]).at(place);
        check.asserts_absence = asked == Asked::NeverStarted || times == Some(0);
        if !check.asserts_absence {
            match asked {
                Asked::Parked | Asked::InDoubt => check.covers_ending = |_| true,
                Asked::Failed => check.expects = &[CallStatus::Failed],
                Asked::Requested if tool != ANY_TOOL && only_valid => {
                    check.expects = &[CallStatus::Failed, CallStatus::InDoubt];
                }
                Asked::Requested if tool != ANY_TOOL => {
                    check.expects = &[CallStatus::Failed, CallStatus::Invalid, CallStatus::InDoubt];
                }
                _ => {}
            }
        }
        check.on_calls().of_agent_if_any(agent)
    }
}

/// The `arguments` of `call`, or `None` if they were bad and it never started. It is an error if
/// nobody can say what they were.
pub(super) fn known_arguments<'c>(
    arguments: &'c Arguments,
    call: &Call,
) -> Result<Option<&'c Value>, String> {
    match arguments {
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
    let is_about = |call: &&Call| names_tool(tool, &call.name);
    let (unasked, asked): (Vec<_>, Vec<_>) =
        calls.iter().filter(is_about).partition(|call| call.unasked);
    let mut clauses = Vec::new();
    if !asked.is_empty() {
        let outcomes = listed(asked.into_iter().map(describe));
        clauses.push(format!("the model asked for {outcomes}"));
    }
    if !unasked.is_empty() {
        let outcomes = listed(unasked.into_iter().map(describe));
        clauses.push(format!("code called {outcomes} with no model asking"));
    }
    if !clauses.is_empty() {
        return clauses.join(", and ");
    }
    let others: Vec<_> = calls.iter().filter(|call| !call.unasked).collect();
    if others.is_empty() {
        return "the model asked for no tool".to_owned();
    }
    let names = listed(others.iter().map(|call| &call.name));
    format!("the model asked only for {names}")
}

/// A call as the model asked for it, with what was changed and what became of it.
fn describe(call: &Call) -> String {
    let outcome = call.describe_outcome();
    match &call.requested_arguments {
        Some(requested) => format!(
            "{} {} (changed to {}; {outcome})",
            call.name,
            brief(requested),
            brief(&call.arguments)
        ),
        None => format!("{call} ({outcome})"),
    }
}
