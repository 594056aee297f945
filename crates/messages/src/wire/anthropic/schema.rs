//! An answer's schema, in the form that the Messages API takes.

use serde_json::{Map, Value, json};

use crate::wire::schema::{ENFORCED_KEYWORDS, describes_object};

/// `schema` with every object closed, and with the keywords that the API refuses moved into
/// descriptions.
pub(super) fn adapt(schema: &Value) -> Value {
    let Some(keywords) = schema.as_object() else {
        return schema.clone();
    };
    let mut adapted = json!({});
    let mut refused = Map::new();
    for (key, value) in keywords {
        match (key.as_str(), value) {
            ("properties" | "$defs", Value::Object(named)) => {
                adapted[key] = named
                    .iter()
                    .map(|(name, inner)| (name.clone(), adapt(inner)))
                    .collect();
            }
            ("anyOf" | "oneOf", Value::Array(options)) => {
                adapted["anyOf"] = options.iter().map(adapt).collect();
            }
            ("allOf", Value::Array(parts)) => adapted[key] = parts.iter().map(adapt).collect(),
            ("items", _) => adapted[key] = adapt(value),
            _ if ENFORCED_KEYWORDS.contains(&key.as_str()) => adapted[key] = value.clone(),
            _ => {
                refused.insert(key.clone(), value.clone());
            }
        }
    }
    if describes_object(schema) {
        adapted["type"] = schema.get("type").cloned().unwrap_or("object".into());
        adapted["additionalProperties"] = false.into();
    }
    if !refused.is_empty() {
        let written = schema["description"].as_str().unwrap_or_default();
        let description = format!("{written} {}", Value::Object(refused));
        adapted["description"] = description.trim_start().into();
    }
    adapted
}
