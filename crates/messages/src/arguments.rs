//! What a model passed to a tool.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{MAX_NESTING, parse_json, too_deep};

/// The arguments of a call. In JSON they are an object, a string or null, in the order below.
///
/// ```
/// use dryturn_messages::Arguments;
///
/// assert_eq!(Arguments::parse(r#"{"pence": 42}"#).object()?["pence"], 42);
/// assert!(matches!(Arguments::parse(r#"{"pence": 4"#), Arguments::Unreadable(_)));
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(untagged, from = "Value")]
pub enum Arguments {
    /// A JSON object.
    Object(Value),
    /// Text that is not one unambiguous JSON object, kept as the model wrote it.
    Unreadable(String),
    /// The source, such as a trace with content capture off, does not say.
    #[default]
    NotCaptured,
}

impl Arguments {
    /// Reads argument text as providers send it. Blank text stands for no arguments.
    pub fn parse(text: &str) -> Self {
        match read(text) {
            Ok(object) => Self::Object(object),
            Err(_) => Self::Unreadable(text.to_owned()),
        }
    }

    /// The arguments as an object, or why there is none.
    pub fn object(&self) -> Result<&Value, String> {
        match self {
            Self::Object(object) => Ok(object),
            Self::Unreadable(text) => match read(text) {
                Err(why) => Err(why),
                Ok(_) => Err("the arguments could not be read".to_owned()),
            },
            Self::NotCaptured => Err("the arguments were not captured".to_owned()),
        }
    }
}

fn read(text: &str) -> Result<Value, String> {
    if text.trim().is_empty() {
        return Ok(Map::new().into());
    }
    match parse_json(text) {
        Ok(deep) if too_deep(&deep) => Err(format!(
            "the arguments nest deeper than {MAX_NESTING} levels"
        )),
        Ok(object @ Value::Object(_)) => Ok(object),
        Ok(_) => Err("the arguments are not a JSON object".to_owned()),
        Err(cause) => Err(format!("the arguments are not valid JSON: {cause}")),
    }
}

/// A string is taken as argument text, and null as not captured.
impl From<Value> for Arguments {
    fn from(value: Value) -> Self {
        match value {
            Value::Object(_) if !too_deep(&value) => Self::Object(value),
            Value::String(text) => Self::parse(&text),
            Value::Null => Self::NotCaptured,
            other => Self::Unreadable(other.to_string()),
        }
    }
}

impl fmt::Display for Arguments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Object(object) => write!(f, "{object}"),
            Self::Unreadable(text) => write!(f, "<unreadable: {text}>"),
            Self::NotCaptured => f.write_str("<not captured>"),
        }
    }
}
