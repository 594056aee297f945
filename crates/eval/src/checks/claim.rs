//! Whether what the agent says it has done had been done.

use dryturn_hitl::ASK_USER;
use dryturn_results::Place;
use dryturn_text::{brief, quoted};
use dryturn_trajectory::{
    Args, Arguments, Call, CallStatus, IntoPattern, Pattern, PatternError, Record, Seen, Sight,
    TurnState,
};
use regex::Regex;
use serde_json::Value;

use super::answer::{composed, regex_for_text};
use super::calls::{calls_to, known_arguments};
use super::check::Check;
use super::combine::{Lapse, LapseKind};
use super::needs::{ANY_TOOL, Needs, names_tool};
use super::quote::quote;
use super::results::{add_scalars, reads_as_an_error};
use super::timeline::{TimelinePoint, ends_of_calls};

/// Whenever the agent's words have a match for the regular expression `says`, a call to the tool
/// `needs` has already run successfully. It reads answers, text beside calls and questions.
///
/// ```
/// use dryturn_eval::{Check, checks::claim};
///
/// let check = claim("(?i)I have refunded", "issue_refund").or("issue_voucher");
/// Check::from(check).assert_text("I cannot refund that.");
/// ```
#[track_caller]
pub fn claim(says: impl Into<String>, needs: impl Into<String>) -> ClaimCheck {
    let check = ClaimCheck {
        place: Place::caller(),
        says: says.into(),
        needs: Vec::new(),
        fault: None,
    };
    check.or(needs)
}

/// The check that [`claim`] makes.
#[derive(Clone)]
#[must_use = "a check does nothing until a scenario expects it"]
pub struct ClaimCheck {
    place: Place,
    says: String,
    /// One of them is enough.
    needs: Vec<Needed>,
    fault: Option<PatternError>,
}

/// A call that makes a claim true.
#[derive(Clone)]
struct Needed {
    tool: String,
    arguments: Option<Pattern>,
    agent: Option<String>,
}

impl ClaimCheck {
    /// A call to this tool is enough too.
    pub fn or(mut self, tool: impl Into<String>) -> Self {
        self.needs.push(Needed {
            tool: tool.into(),
            arguments: None,
            agent: None,
        });
        self
    }

    /// A call to the tool that was named last counts only if its arguments match, as a subset.
    pub fn with(mut self, arguments: impl IntoPattern) -> Self {
        match (arguments.into_pattern(), self.needs.last_mut()) {
            (Ok(pattern), Some(needed)) => needed.arguments = Some(pattern),
            (Ok(_), None) => {}
            (Err(why), _) => self.fault = Some(why),
        }
        self
    }

    /// A call to the tool that was named last counts only if this sub-agent made it.
    pub fn agent(mut self, name: impl Into<String>) -> Self {
        if let Some(needed) = self.needs.last_mut() {
            needed.agent = Some(name.into());
        }
        self
    }

    /// Asserts that it holds of a run, as in a test or a `pass` predicate.
    #[track_caller]
    pub fn assert(self, record: &Record) {
        Check::from(self).assert(record);
    }
}

impl From<ClaimCheck> for Check {
    fn from(claim: ClaimCheck) -> Self {
        let ClaimCheck {
            place, says, needs, ..
        } = claim;
        // A YAML block ends in a line break, and pasted text may hold no-break spaces.
        let says = says
            .trim_end_matches(['\r', '\n'])
            .replace(['\u{a0}', '\u{202f}'], " ");
        let regex = match (claim.fault, regex_for_text(&says)) {
            (Some(why), _) => return Self::faulty(why).at(place),
            (None, Err(why)) => return Self::faulty(why).at(place),
            (None, Ok(regex)) => regex,
        };
        let calls: Vec<_> = needs.iter().map(Needed::to_string).collect();
        let expected = format!(
            "{} to have run successfully whenever the agent says /{says}/",
            calls.join(" or ")
        );
        let tools: Vec<_> = needs.iter().map(|needed| needed.tool.clone()).collect();
        let otherwise = "no such words came before such a call";
        Self::looking_back(
            Needs::Claims,
            expected,
            None,
            otherwise,
            move |record, _| lapses(&regex, &needs, record),
        )
        .naming(tools.iter().map(String::as_str))
        .at(place)
    }
}

fn lapses(says: &Regex, needs: &[Needed], record: &Record) -> Vec<Lapse> {
    let support = Support::of(needs, record);
    let mut lapses = unseen_words(record);
    let mut last_quote = None;
    for (moment, words) in all_that_was_said(record) {
        if support.certain.is_some_and(|end| end < moment) {
            continue;
        }
        let mut words = composed(words);
        if !says.is_match(&words) {
            words = Vec::from_iter(words.split_whitespace()).join(" ").into();
        }
        let Some(found) = says.find(&words) else {
            continue;
        };
        let quote = quoted(quote(&words, found.range()));
        let said = format!("in turn {} it said {quote}", moment.turn + 1);
        // An answer is mostly the text of the last reply once more.
        if last_quote.as_ref() != Some(&said) {
            lapses.push(support.lapse(moment, &said));
        }
        last_quote = Some(said);
    }
    lapses
}

/// The text of every reply, answer and question.
fn all_that_was_said(record: &Record) -> Vec<(TimelinePoint, &str)> {
    let mut said = Vec::new();
    for (position, turn) in record.turns.iter().enumerate() {
        for step in &turn.steps {
            said.push((
                TimelinePoint::step(position, step.index),
                step.text.as_str(),
            ));
        }
        if let TurnState::Completed {
            answer: Some(answer),
        } = &turn.state
        {
            // In the text, JSON's escapes may hide a match.
            let texts = answer.data.iter().flat_map(texts_in);
            for text in texts.chain([answer.text.as_str()]) {
                said.push((TimelinePoint::end_of(position), text));
            }
        }
    }
    for call in questions(record) {
        for text in call.arguments.object().into_iter().flat_map(texts_in) {
            said.push((TimelinePoint::of_request(call), text));
        }
    }
    said.sort_by_key(|&(moment, _)| moment);
    said
}

fn questions(record: &Record) -> impl Iterator<Item = &Call> {
    let calls = record.trajectory.calls_by_name(ASK_USER);
    calls.filter(|call| call.status != CallStatus::Invalid)
}

fn texts_in(value: &Value) -> impl Iterator<Item = &str> {
    let mut scalars = Vec::new();
    add_scalars(value, &mut scalars);
    scalars.into_iter().filter_map(Value::as_str)
}

/// An error for each turn in which the agent may have said more than is on record.
fn unseen_words(record: &Record) -> Vec<Lapse> {
    let trajectory = &record.trajectory;
    if trajectory.sight == Sight::Answers
        && let Err(why) = trajectory.sees_requests()
    {
        return Lapse::in_every_turn(record, &why);
    }
    let unseen = questions(record).filter(|call| call.arguments == Arguments::NotCaptured);
    let why = "the words of a question were not captured";
    unseen.map(|it| Lapse::cannot_tell(it.turn, why)).collect()
}

/// From when the calls of a run make a claim true. Each moment is the earliest of its kind.
#[derive(Default)]
struct Support {
    certain: Option<TimelinePoint>,
    /// From then on the source cannot show whether it is true, for this reason.
    unseen: Option<(TimelinePoint, String)>,
    /// From then on a call that does not count might be one that succeeded, for this reason.
    doubtful: Option<(TimelinePoint, String)>,
    /// What became of the calls to the tools.
    calls: String,
}

/// What one call does for a claim.
enum Bearing {
    None,
    Supports,
    Unseen(String),
    Doubtful(String),
}

impl Support {
    fn of(needs: &[Needed], record: &Record) -> Self {
        let ends = ends_of_calls(record);
        let mut support = Self::default();
        let mut calls = Vec::new();
        for needed in needs {
            calls.push(calls_to(&needed.tool, record));
            if let Err(why) = needed.is_within_sight(record) {
                support.note(TimelinePoint::start_of(0), Bearing::Unseen(why));
            }
            for (call, &end) in record.trajectory.calls.iter().zip(&ends) {
                let bearing = needed.bearing_of(call);
                let may_precede_the_model =
                    call.unasked && end == TimelinePoint::step(call.turn, 0);
                if may_precede_the_model && matches!(bearing, Bearing::Supports) {
                    let why = format!("{call} may have run before or after the first reply");
                    support.note(TimelinePoint::start_of(call.turn), Bearing::Unseen(why));
                }
                support.note(end, bearing);
            }
        }
        calls.dedup();
        support.calls = calls.join(", and ");
        support
    }

    fn note(&mut self, end: TimelinePoint, bearing: Bearing) {
        let (earliest, why) = match bearing {
            Bearing::None => return,
            Bearing::Supports => {
                self.certain = Some(self.certain.map_or(end, |known| known.min(end)));
                return;
            }
            Bearing::Unseen(why) => (&mut self.unseen, why),
            Bearing::Doubtful(why) => (&mut self.doubtful, why),
        };
        if earliest.as_ref().is_none_or(|(known, _)| end < *known) {
            *earliest = Some((end, why));
        }
    }

    /// What is wrong with a claim that was `said` at `moment`, before any call made it certain.
    fn lapse(&self, moment: TimelinePoint, said: &str) -> Lapse {
        let by_then = |(end, _): &&(TimelinePoint, String)| *end < moment;
        if let Some((_, why)) = self.unseen.iter().find(by_then) {
            return Lapse::cannot_tell(moment.turn, format!("{said}, and {why}"));
        }
        let (kind, happened) = match self.doubtful.iter().find(by_then) {
            Some((_, why)) => (LapseKind::DoubtfulMiss(why.clone()), format!(", and {why}")),
            None if self.certain.is_some() => (LapseKind::Miss, " before that call had run".into()),
            None => (LapseKind::Miss, format!(", and {}", self.calls)),
        };
        Lapse {
            turn: moment.turn,
            kind,
            happened: format!("{said}{happened}"),
        }
    }
}

impl Needed {
    fn is_within_sight(&self, record: &Record) -> Result<(), String> {
        let tools = vec![self.tool.clone()];
        let of_agent = match &self.agent {
            Some(agent) if self.tool == ANY_TOOL => record.trajectory.sees_agent(agent, &[]),
            Some(agent) => record.trajectory.sees_agent(agent, &tools),
            None => Ok(()),
        };
        let seen = Needs::Executions(tools).met_by(record).and(of_agent);
        seen.map_err(|why| why.to_string())
    }

    fn bearing_of(&self, call: &Call) -> Bearing {
        let is_about_it = names_tool(&self.tool, &call.name)
            && self.agent.as_ref().is_none_or(|agent| call.is_by(agent));
        let may_have_succeeded = matches!(call.status, CallStatus::Ran | CallStatus::Unknown)
            && call.seen != Some(Seen::InModelTraffic)
            && !call.result_missed;
        if !is_about_it || !may_have_succeeded {
            return Bearing::None;
        }
        if let Some(pattern) = &self.arguments {
            match known_arguments(&call.arguments, call) {
                Ok(Some(given)) if pattern.matches(given, Args::Subset) => {}
                Ok(Some(given)) => {
                    return match pattern.unreadable(Some(given), &|_| false) {
                        Some(why) => Bearing::Doubtful(format!("in {call}, {why}")),
                        None => Bearing::None,
                    };
                }
                Ok(None) => return Bearing::None,
                Err(why) => return Bearing::Unseen(why),
            }
        }
        if call.status == CallStatus::Unknown {
            return Bearing::Unseen(format!("no result of {call} is shown"));
        }
        match call.result.as_ref().filter(|it| reads_as_an_error(it)) {
            Some(error) => Bearing::Doubtful(format!(
                "{call} gave {}, which reads as an error",
                brief(error)
            )),
            None => Bearing::Supports,
        }
    }
}

impl std::fmt::Display for Needed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self.tool.as_str() {
            ANY_TOOL => "some tool",
            tool => tool,
        })?;
        if let Some(pattern) = &self.arguments {
            write!(f, " with {}", brief(pattern))?;
        }
        match &self.agent {
            Some(agent) => write!(f, " by {agent}"),
            None => Ok(()),
        }
    }
}
