//! The one pattern language: for expected calls, checks on values, and approval conditions.

mod can_read;
mod compare;
mod difference;
mod keys;
mod leaves;
mod matches;
mod number;
mod parse;
mod regex;
mod unreadable;
mod vary;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use ::regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::regex::compile_regex;
pub use compare::same_value;
pub use difference::Difference;
pub use parse::PatternError;
pub use unreadable::{Unreadable, field_at};

pub(crate) use keys::Keys;
pub(crate) use leaves::{hash, visit_leaves};
use number::Number;
pub(crate) use vary::selects;

/// How much of an actual value a pattern has to account for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Args {
    /// Objects have exactly the pattern's keys.
    #[default]
    Exact,
    /// Objects may have more keys, at any depth. Arrays keep their length and order.
    Subset,
    /// Anything matches.
    Ignore,
}

/// A description of JSON values.
///
/// Plain JSON matches itself. Numbers compare by exact value, so `1` is `1.0`, while `1`, `true`
/// and `"1"` all differ, as do null and absent. Operators stand in for a value:
///
/// | Operator | Matches |
/// |---|---|
/// | `"$any"` | any value that is present |
/// | `"$absent"` | a key that is not there |
/// | `{"$regex": R}` | a string in which `R` is found |
/// | `{"$contains": P}` | a string that holds the text `P`, or an array with an item that matches `P` |
/// | `{"$gt": N}`, `$gte`, `$lt`, `$lte` | a number on that side of `N` |
/// | `{"$approx": N}` | a number within a millionth of `N`'s size; or `{"value": N, "tolerance": T}` |
/// | `{"$one_of": [P…]}` | what any of the patterns matches |
/// | `{"$unordered": [P…]}` | an array whose items pair one to one with the patterns |
/// | `{"$literal": V}` | `V`, with no operator read inside it |
///
/// Several operators in one object must all match.
///
/// ```
/// use dryturn_trajectory::{Args, Pattern};
/// use serde_json::json;
///
/// let small = Pattern::parse(&json!({"pence": {"$lte": 2500}}))?;
/// assert!(small.matches(&json!({"order": "A-17", "pence": 900}), Args::Subset));
/// assert!(!small.matches(&json!({"order": "A-17", "pence": 4200}), Args::Subset));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Pattern(Node);

/// A pattern, or a part of one.
#[derive(Clone)]
enum Node {
    /// A value with no operator anywhere in it.
    Literal(Value),
    Object(Vec<(String, Node)>),
    Array(Vec<Node>),
    Operators(Arc<Operators>),
}

/// The operators that stand for one value. All of them must match.
struct Operators {
    /// The JSON that they were written as.
    written: Value,
    all: Vec<Operator>,
}

enum Operator {
    Any,
    Absent,
    Regex(Arc<Regex>),
    Contains(Node),
    Compare(fn(std::cmp::Ordering) -> bool, Number),
    Approx { value: f64, tolerance: f64 },
    OneOf(Vec<Node>),
    Unordered(Vec<Node>),
    Closure(Box<dyn Fn(&Value) -> bool + Send + Sync>),
}

impl Pattern {
    /// Reads a hand-written pattern.
    pub fn parse(pattern: &Value) -> Result<Self, PatternError> {
        parse::node(pattern).map(Self)
    }

    /// A pattern in which `$` means nothing special.
    pub fn literal(value: Value) -> Self {
        Self(Node::Literal(value))
    }

    /// A pattern that matches the values for which `test` is true.
    pub fn from_fn(test: impl Fn(&Value) -> bool + Send + Sync + 'static) -> Self {
        let operators = vec![Operator::Closure(Box::new(test))];
        Self(Node::operators(
            "<what the closure accepts>".into(),
            operators,
        ))
    }

    /// The value that it is, if it has no operator.
    pub(crate) fn as_literal(&self) -> Option<&Value> {
        match &self.0 {
            Node::Literal(value) => Some(value),
            _ => None,
        }
    }

    /// The JSON that it was written as.
    pub(crate) fn to_value(&self) -> Cow<'_, Value> {
        match self.as_literal() {
            Some(value) => Cow::Borrowed(value),
            None => Cow::Owned(self.0.to_value()),
        }
    }

    /// Whether `actual` matches.
    pub fn matches(&self, actual: &Value, args: Args) -> bool {
        self.matches_field(Some(actual), args)
    }

    /// Whether a field that may be absent matches.
    pub fn matches_field(&self, actual: Option<&Value>, args: Args) -> bool {
        args == Args::Ignore || self.0.matches(actual, args)
    }

    /// Every place at which `actual` does not match.
    pub fn differences(&self, actual: &Value, args: Args) -> Vec<Difference> {
        let mut found = Vec::new();
        if args != Args::Ignore {
            self.0.differences(Some(actual), args, "", &mut found);
        }
        found
    }

    /// Whether every field that the pattern tests is there and of the type that it tests for.
    ///
    /// `{"amount": {"$gt": 25}}` does not match `{"amount": "9999"}`, but that is no evidence of a
    /// small amount. A guard asks this before it trusts a mismatch.
    pub fn can_read(&self, actual: &Value) -> bool {
        self.0.can_read(Some(actual))
    }
}

/// JSON, which is read as a pattern, or a [`Pattern`] such as one made from a closure.
pub trait IntoPattern {
    /// The pattern, or why there is none.
    fn into_pattern(self) -> Result<Pattern, PatternError>;
}

impl IntoPattern for Pattern {
    fn into_pattern(self) -> Result<Pattern, PatternError> {
        Ok(self)
    }
}

impl<T: Into<Value>> IntoPattern for T {
    fn into_pattern(self) -> Result<Pattern, PatternError> {
        Pattern::parse(&self.into())
    }
}

impl Node {
    fn operators(written: Value, all: Vec<Operator>) -> Self {
        Self::Operators(Arc::new(Operators { written, all }))
    }

    /// A literal object or array as a node of the same shape, so that it is walked like any other.
    fn expanded(&self) -> Option<Self> {
        let literal = |value: &Value| Self::Literal(value.clone());
        match self {
            Self::Literal(Value::Array(items)) => {
                Some(Self::Array(items.iter().map(literal).collect()))
            }
            Self::Literal(Value::Object(fields)) => Some(Self::Object(
                fields
                    .iter()
                    .map(|(key, value)| (key.clone(), literal(value)))
                    .collect(),
            )),
            _ => None,
        }
    }

    fn to_value(&self) -> Value {
        match self {
            Self::Literal(value) => value.clone(),
            Self::Object(fields) => fields
                .iter()
                .map(|(key, node)| (key.clone(), node.to_value()))
                .collect(),
            Self::Array(items) => items.iter().map(Self::to_value).collect(),
            Self::Operators(operators) => operators.written.clone(),
        }
    }
}

/// The path of the field `name` inside the one at `parent`, which is empty for the whole value.
fn field_path(parent: &str, name: impl fmt::Display) -> String {
    if parent.is_empty() {
        name.to_string()
    } else {
        format!("{parent}.{name}")
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.to_value())
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pattern({self})")
    }
}
