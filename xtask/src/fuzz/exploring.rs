//! The schemas, rules and SQL that an exploration reads to choose its values.

use dryturn_explore::{DEFAULT_CALLS, Explorer, Hints, Tool};
use serde_json::{Value, json};

use super::Fuzzer;

pub(super) fn run(fuzzer: &mut Fuzzer) -> anyhow::Result<()> {
    let schema = json!({
        "type": "object",
        "required": ["id", "pence", "items", "day"],
        "properties": {
            "id": {"type": "string", "pattern": "^[A-Z]{2}-\\d{1,4}$", "maxLength": 9},
            "pence": {"type": "integer", "minimum": 1, "exclusiveMaximum": 5000, "multipleOf": 5},
            "items": {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/item"}},
            "day": {"anyOf": [{"type": "string", "format": "date"}, {"enum": [null, 0.5]}]},
        },
        "$defs": {"item": {"properties": {"part": {"$ref": "#/$defs/item"}}}},
    });
    fuzzer.feed("explored schemas", &[schema.to_string()], |text| {
        let schema = serde_json::from_str::<Value>(text);
        schema.is_ok_and(|it| is_called(Tool::builder("t").schema(&it).approval(&it).build()))
    })?;
    let sql = "UPDATE \"orders\" SET state = 'it''s' /* :no */ WHERE id = :id AND total >= :pence + 2.5; \
               INSERT INTO refunds (id, pence) VALUES (:id, :pence) -- done";
    fuzzer.feed("explored SQL", &[sql.to_owned()], |text| {
        is_called(Tool::builder("t").sql(text).build())
    })
}

/// Whether the first conversation of a search calls `tool`.
fn is_called(tool: Tool) -> bool {
    let mut explorer = Explorer::new(Hints::default(), 1, DEFAULT_CALLS);
    let first = explorer.generation().into_iter().next();
    first.is_some_and(|mut player| player.next_step(&[tool]).is_some())
}
