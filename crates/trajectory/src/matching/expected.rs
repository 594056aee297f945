//! The calls that were expected, and how to compare them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use dryturn_messages::Arguments;
use serde_json::Value;

use super::verdict::Comparison;
use super::{CallsSeen, Mismatch, Mode, Parallel, Rules, Undecidable};
use crate::{Args, Pattern, PatternError, Trajectory};
use dryturn_text::{brief, did_you_mean};

pub(super) type Comparator = Arc<dyn Fn(&Value, &Value) -> bool + Send + Sync>;

/// A path to compare trajectories with.
#[derive(Clone, Default)]
#[must_use]
pub struct Expected {
    pub(super) calls: Vec<ExpectedCall>,
    pub(super) rules: Rules,
    pub(super) comparators: BTreeMap<String, Comparator>,
}

/// One call of a path.
#[derive(Clone, Debug)]
pub struct ExpectedCall {
    pub(super) name: String,
    pub(super) wanted: Wanted,
}

#[derive(Clone, Debug)]
pub(super) enum Wanted {
    Anything,
    Pattern(Pattern),
    /// The same text that is not JSON, from a transcript or a golden.
    Unreadable(String),
    NotCaptured,
}

impl ExpectedCall {
    /// A call with any arguments.
    pub fn any(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            wanted: Wanted::Anything,
        }
    }

    /// A call whose arguments match a pattern, which may be a closure.
    pub fn new(name: impl Into<String>, arguments: Pattern) -> Self {
        Self {
            name: name.into(),
            wanted: Wanted::Pattern(arguments),
        }
    }

    pub(crate) fn literal(name: impl Into<String>, arguments: Arguments) -> Self {
        let wanted = match arguments {
            Arguments::Object(object) => Wanted::Pattern(Pattern::literal(object)),
            Arguments::Unreadable(text) => Wanted::Unreadable(text),
            Arguments::NotCaptured => Wanted::NotCaptured,
        };
        Self {
            name: name.into(),
            wanted,
        }
    }

    /// Reads a tool's name, or `{name, arguments}`. Arguments that are absent or null match anything.
    pub fn parse(written: &Value) -> Result<Self, PatternError> {
        const KEYS: [&str; 2] = ["name", "arguments"];
        if let Some(stray) = written
            .as_object()
            .and_then(|fields| fields.keys().find(|key| !KEYS.contains(&key.as_str())))
        {
            return Err(PatternError(format!(
                "unknown key `{stray}`; a call has `name` and `arguments`{}",
                did_you_mean(stray, KEYS)
            )));
        }
        let name = written
            .as_str()
            .or(written["name"].as_str())
            .ok_or_else(|| PatternError("a call needs a `name`".to_owned()))?;
        match &written["arguments"] {
            Value::Null => Ok(Self::any(name)),
            any if any == "$any" => Ok(Self::any(name)),
            arguments if arguments.is_object() => Ok(Self::new(name, Pattern::parse(arguments)?)),
            other => Err(PatternError(format!(
                "`arguments` must be an object, not {}",
                brief(other)
            ))),
        }
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for ExpectedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        match &self.wanted {
            Wanted::Pattern(pattern) => write!(f, " {}", brief(pattern)),
            Wanted::Unreadable(text) => {
                write!(f, " {}", brief(Arguments::Unreadable(text.clone())))
            }
            Wanted::Anything | Wanted::NotCaptured => Ok(()),
        }
    }
}

impl Expected {
    /// These calls, in this order, with exactly these arguments.
    pub fn new(calls: impl IntoIterator<Item = ExpectedCall>) -> Self {
        Self {
            calls: calls.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Reads a hand-written list of calls, whose arguments are patterns.
    pub fn parse(list: &Value) -> Result<Self, PatternError> {
        let list = list
            .as_array()
            .ok_or_else(|| PatternError("expected a list of `{name, arguments}`".to_owned()))?;
        let call = |(number, call)| {
            ExpectedCall::parse(call).map_err(|why| PatternError(format!("call {number}: {why}")))
        };
        (1..)
            .zip(list)
            .map(call)
            .collect::<Result<Vec<_>, _>>()
            .map(Self::new)
    }

    /// The calls of another run, taken literally, and seen as `calls_seen` says on both sides.
    pub fn like(reference: Trajectory, calls_seen: CallsSeen) -> Self {
        let seen = reference
            .calls
            .into_iter()
            .filter(|call| calls_seen.sees(call));
        Self::new(seen.map(|call| ExpectedCall::literal(call.name, call.arguments)))
            .calls_seen(calls_seen)
    }

    /// Reads a golden, a hand-written list of calls, or a transcript, whichever `json` is. A
    /// transcript's calls are picked by `calls_seen`.
    pub fn from_json(json: &str, calls_seen: CallsSeen) -> Result<Self, String> {
        #[derive(serde::Deserialize)]
        struct Stamped {
            #[serde(rename = "version")]
            _version: u32,
            #[serde(rename = "calls")]
            _calls: serde::de::IgnoredAny,
        }
        if json.trim_start().starts_with('{') && serde_json::from_str::<Stamped>(json).is_ok() {
            return Ok(crate::Golden::parse(json)?.expected());
        }
        if crate::import::is_call_list(json) {
            let list = dryturn_messages::parse_json(json).map_err(|cause| cause.to_string())?;
            return Self::parse(&list).map_err(|cause| cause.to_string());
        }
        json.parse()
            .map(|reference| Self::like(reference, calls_seen))
            .map_err(|cause: crate::ImportError| cause.to_string())
    }

    /// The rules as they stand.
    pub fn current_rules(&self) -> &Rules {
        &self.rules
    }

    /// Replaces every rule.
    pub fn rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// Sets which calls must be there, and in what order.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.rules.mode = mode;
        self
    }

    /// Sets how arguments compare.
    pub fn args(mut self, args: Args) -> Self {
        self.rules.args = args;
        self
    }

    /// Sets how one tool's arguments compare.
    pub fn args_for(mut self, tool: impl Into<String>, args: Args) -> Self {
        self.rules.args_by_tool.insert(tool.into(), args);
        self
    }

    /// Compares one tool's arguments with a closure, which gets the expected ones first.
    pub fn compare_with(
        mut self,
        tool: impl Into<String>,
        same: impl Fn(&Value, &Value) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.comparators.insert(tool.into(), Arc::new(same));
        self
    }

    /// Sets whether the order inside one step matters.
    pub fn parallel(mut self, parallel: Parallel) -> Self {
        self.rules.parallel = parallel;
        self
    }

    /// Sets which of the actual calls count.
    pub fn calls_seen(mut self, calls_seen: CallsSeen) -> Self {
        self.rules.calls_seen = calls_seen;
        self
    }

    /// Every tool that it names.
    pub fn tools(&self) -> impl Iterator<Item = &str> {
        let overridden = self
            .rules
            .args_by_tool
            .keys()
            .chain(self.comparators.keys());
        self.calls
            .iter()
            .map(ExpectedCall::name)
            .chain(overridden.map(String::as_str))
    }

    /// Whether `actual` matches.
    pub fn matches(&self, actual: &Trajectory) -> Result<bool, Undecidable> {
        Comparison::new(self, actual)?.holds()
    }

    /// How `actual` fails to match, or `None` if it matches.
    pub fn compare(&self, actual: &Trajectory) -> Result<Option<Mismatch>, Undecidable> {
        Comparison::new(self, actual)?.mismatch()
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "[{}] ({})",
            dryturn_text::listed(self.calls.iter().map(ExpectedCall::name)),
            self.rules.mode
        )
    }
}
