//! JSON Schemas, compiled once.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A JSON Schema that is known to be valid. It never follows a `$ref` to a file or the network.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub struct Schema(Arc<(Value, jsonschema::Validator)>);

impl Schema {
    /// The schema as it was written.
    pub fn json(&self) -> &Value {
        &self.0.0
    }

    /// Checks `value`, and says where and why it does not fit.
    pub fn check(&self, value: &Value) -> Result<(), String> {
        let describe = |error: jsonschema::ValidationError<'_>| match error.instance_path().as_str()
        {
            "" => error.to_string(),
            path => format!("{}: {error}", &path[1..]),
        };
        let faults: Vec<String> = self.0.1.iter_errors(value).take(5).map(describe).collect();
        if faults.is_empty() {
            Ok(())
        } else {
            Err(faults.join("; "))
        }
    }
}

impl TryFrom<Value> for Schema {
    type Error = String;

    fn try_from(json: Value) -> Result<Self, String> {
        match jsonschema::validator_for(&json) {
            Ok(validator) => Ok(Self(Arc::new((json, validator)))),
            Err(cause)
                if matches!(
                    cause.kind(),
                    jsonschema::error::ValidationErrorKind::Referencing(_)
                ) =>
            {
                Err(
                    "a `$ref` in this schema leads nowhere; it may only point within the schema"
                        .to_owned(),
                )
            }
            Err(cause) => Err(format!("this is not a valid JSON Schema: {cause}")),
        }
    }
}

impl From<Schema> for Value {
    fn from(schema: Schema) -> Self {
        schema.json().clone()
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json()
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({})", self.json())
    }
}
