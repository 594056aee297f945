//! JSON Schemas, compiled once.

use std::fmt;
use std::sync::Arc;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{KeyOrder, WrittenJson};

/// How many of the faults in one value are reported.
const MAX_FAULTS: usize = 5;

/// A JSON Schema that is known to be valid. It never follows a `$ref` to a file or the network.
///
/// One that is deserialized, as by `serde_json::from_str`, keeps the order of its properties. A
/// [`Value`] has none, so the properties of one made from that follow its `required` list.
///
/// ```
/// use dryturn_messages::Schema;
/// use serde_json::json;
///
/// let schema = Schema::try_from(json!({"properties": {"pence": {"type": "integer"}}}))?;
/// assert_eq!(schema.check(&json!({"pence": 42})), Ok(()));
/// assert!(schema.check(&json!({"pence": "all"})).is_err_and(|why| why.starts_with("pence: ")));
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "WrittenJson", into = "Value")]
pub struct Schema(Arc<Compiled>);

struct Compiled {
    json: Value,
    order: KeyOrder,
    validator: Validator,
}

impl Schema {
    /// The schema as it was written.
    pub fn json(&self) -> &Value {
        &self.0.json
    }

    /// The order in which a model is shown its properties.
    pub fn key_order(&self) -> &KeyOrder {
        &self.0.order
    }

    /// Checks `value`, and says where and why it does not fit.
    pub fn check(&self, value: &Value) -> Result<(), String> {
        let errors = self.0.validator.iter_errors(value);
        let faults: Vec<String> = errors.take(MAX_FAULTS).map(describe).collect();
        if faults.is_empty() {
            Ok(())
        } else {
            Err(faults.join("; "))
        }
    }
}

fn describe(error: ValidationError<'_>) -> String {
    match error.instance_path().as_str().strip_prefix('/') {
        Some(path) => format!("{path}: {error}"),
        None => error.to_string(),
    }
}

impl TryFrom<Value> for Schema {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let order = KeyOrder::default();
        WrittenJson { value, order }.try_into()
    }
}

impl TryFrom<WrittenJson> for Schema {
    type Error = String;

    fn try_from(written: WrittenJson) -> Result<Self, String> {
        let WrittenJson { value: json, order } = written;
        match jsonschema::validator_for(&json) {
            Ok(validator) => Ok(Self(Arc::new(Compiled {
                json,
                order,
                validator,
            }))),
            Err(cause) if matches!(cause.kind(), ValidationErrorKind::Referencing(_)) => Err(
                "a `$ref` in this schema leads nowhere; it may only point within the schema"
                    .to_owned(),
            ),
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
