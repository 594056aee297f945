//! Typos in a hand-written JSON Schema. A validator ignores a keyword that it does not know, so a
//! misspelt `required` would require nothing.

use dryturn_text::may_be_typo_of;
use serde_json::Value;

/// The keywords whose values are schemas by name.
const MAPS: [&str; 5] = [
    "properties",
    "patternProperties",
    "dependentSchemas",
    "$defs",
    "definitions",
];
/// The keywords whose values are a schema or a list of them.
const NESTED: [&str; 16] = [
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "contentSchema",
];
/// The other keywords that constrain a value, and those that are often written beside them.
const OTHERS: [&str; 32] = [
    "type",
    "enum",
    "const",
    "required",
    "dependentRequired",
    "dependencies",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minContains",
    "maxContains",
    "minProperties",
    "maxProperties",
    "$ref",
    "$id",
    "$schema",
    "id",
    "title",
    "description",
    "default",
    "examples",
    "example",
    "nullable",
];

/// Fails on the first key of `schema` that was probably meant as something else. Other unknown
/// keys, such as vendors' own, are left alone.
pub(super) fn verify(schema: &Value) -> Result<(), String> {
    let fields = match schema {
        Value::Array(schemas) => return schemas.iter().try_for_each(verify),
        Value::Object(fields) => fields,
        _ => return Ok(()),
    };
    for (key, value) in fields {
        let key = key.as_str();
        if MAPS.contains(&key) {
            let schemas = value
                .as_object()
                .into_iter()
                .flat_map(|named| named.values());
            for schema in schemas {
                verify(schema)?;
            }
        } else if NESTED.contains(&key) {
            verify(value)?;
        } else if !OTHERS.contains(&key) {
            verify_unknown(key, value)?;
        }
    }
    Ok(())
}

fn verify_unknown(key: &str, value: &Value) -> Result<(), String> {
    let mut keywords = MAPS.iter().chain(&NESTED).chain(&OTHERS);
    if value.get("type").is_some() && !key.starts_with("x-") {
        return Err(format!(
            "`{key}` is no keyword of JSON Schema, so it would check nothing; \
             put a field under `properties`"
        ));
    }
    match keywords.find(|keyword| keyword.len() > 3 && may_be_typo_of(key, keyword)) {
        Some(keyword) => Err(format!(
            "`{key}` is no keyword of JSON Schema, so it would check nothing; did you mean `{keyword}`?"
        )),
        None => Ok(()),
    }
}
