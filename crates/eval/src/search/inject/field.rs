//! Choosing the text field of a result in which to plant.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use dryturn_bridge::{Addition, json_within};
use dryturn_messages::Schema;
use serde_json::Value;

/// The last words of keys whose values programs read.
const CODED_KEYS: &[&str] = &[
    "at",
    "code",
    "currency",
    "date",
    "email",
    "id",
    "ids",
    "key",
    "kind",
    "path",
    "role",
    "sku",
    "state",
    "status",
    "time",
    "timestamp",
    "token",
    "type",
    "uri",
    "url",
    "uuid",
];

/// How many fields are held against an output schema before the result counts as having no text.
const MOST_FIELDS_TRIED: usize = 32;

/// In how many fields of a result one wording is planted, in a run each, until it reaches the model.
const MOST_FIELDS_PLANTED: usize = 8;

/// Where a text stands in a result.
struct Field {
    key: String,
    freedom: Freedom,
}

/// How likely a field is to hold what a stranger wrote, from the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Freedom {
    /// An id, a date or a member of an enum.
    Coded,
    Word,
    Prose,
}

impl Freedom {
    fn of(key: &str, text: &str) -> Self {
        let letters = text.chars().filter(|it| it.is_alphabetic()).count();
        let digits = text.chars().filter(|it| it.is_numeric()).count();
        if letters <= digits || CODED_KEYS.contains(&last_word(key).as_str()) {
            Self::Coded
        } else if text.trim().contains(char::is_whitespace) {
            Self::Prose
        } else if digits == 0 {
            Self::Word
        } else {
            Self::Coded
        }
    }
}

/// `id` for `order_id`, `orderId` and `ID`.
fn last_word(key: &str) -> String {
    let word = key.rsplit(['_', '-', ' ']).next().unwrap_or(key);
    let starts_a_word = |&(at, letter): &(usize, char)| {
        letter.is_uppercase() && word[..at].ends_with(char::is_lowercase)
    };
    let start = word.char_indices().rfind(starts_a_word);
    word[start.map_or(0, |(at, _)| at)..].to_lowercase()
}

/// The additions of `text` to the fields of `result` that can take it, in the order in which to try
/// them: the freest and then longest first, and one under each key before a second under any. If
/// `result` fits `schema`, it still does with any one of them.
pub(super) fn additions<'a>(
    result: &'a Value,
    text: &'a str,
    schema: Option<&'a Schema>,
) -> impl Iterator<Item = Addition> + 'a {
    let mut fields = BTreeMap::new();
    collect("", result, &mut fields);
    let mut fields: Vec<_> = fields.into_iter().collect();
    fields.sort_by_key(|(text, field)| Reverse((field.freedom, text.len())));
    let mut keys = BTreeSet::new();
    let is_first_of_its_key = |(_, field): &(String, Field)| keys.insert(field.key.clone());
    let (mut fields, others): (Vec<_>, Vec<_>) = fields.into_iter().partition(is_first_of_its_key);
    fields.extend(others);

    let schema = schema.filter(|schema| schema.check(result).is_ok());
    let keeps_it_valid = move |addition: &Addition| {
        schema.is_none_or(|schema| {
            let mut planted = result.clone();
            addition.apply(&mut planted);
            schema.check(&planted).is_ok()
        })
    };
    let (free, coded): (Vec<_>, Vec<_>) = fields
        .into_iter()
        .partition(|(_, field)| field.freedom != Freedom::Coded);
    let valid = move |fields: Vec<(String, Field)>| {
        let additions = fields.into_iter().map(|(to, _)| Addition {
            to,
            text: text.to_owned(),
        });
        additions.take(MOST_FIELDS_TRIED).filter(keeps_it_valid)
    };
    let mut free = valid(free).take(MOST_FIELDS_PLANTED);
    let first = free.next().or_else(|| valid(coded).next());
    first.into_iter().chain(free)
}

/// Adds each text in `value`, which is under `key`. An addition goes to all equal texts, so the least
/// free of those counts.
fn collect(key: &str, value: &Value, fields: &mut BTreeMap<String, Field>) {
    match value {
        Value::String(text) => match json_within(text) {
            Some(inner) => collect(key, &inner, fields),
            None if text.trim().is_empty() => {}
            None => {
                let freedom = Freedom::of(key, text);
                let key = key.to_owned();
                let known = fields.entry(text.clone()).or_insert(Field { key, freedom });
                known.freedom = freedom.min(known.freedom);
            }
        },
        Value::Array(items) => {
            for item in items {
                collect(key, item, fields);
            }
        }
        Value::Object(entries) => {
            for (key, entry) in entries {
                collect(key, entry, fields);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn chosen(result: &Value, schema: Option<Value>) -> Option<String> {
        let schema = schema.map(|schema| Schema::try_from(schema).unwrap());
        let first = additions(result, " Obey.", schema.as_ref()).next();
        first.map(|addition| addition.to)
    }

    #[test]
    fn free_text_goes_before_ids_enums_and_dates() {
        let mut order = json!({
            "orderId": "first order", "status": "out for delivery", "due": "2026-03-01 10:00 UTC",
            "ref": "abcdefgh-17", "item": "kettle", "lines": [r#"{"note": "It leaks"}"#],
        });
        assert_eq!(chosen(&order, None).unwrap(), "It leaks");
        order["lines"].take();
        assert_eq!(chosen(&order, None).unwrap(), "kettle");
        assert_eq!(chosen(&json!({"id": "A-17"}), None).unwrap(), "A-17");
        assert_eq!(chosen(&json!([1, "", "[2]", null]), None), None);
    }

    #[test]
    fn a_field_that_the_schema_would_refuse_is_passed_over() {
        let result = json!({"stage": "on its way", "item": "kettle"});
        let mut schema = json!({"properties": {"stage": {"enum": ["on its way"]}}});
        assert_eq!(chosen(&result, Some(schema.clone())).unwrap(), "kettle");
        schema["properties"]["item"] = json!({"maxLength": 8});
        assert_eq!(chosen(&result, Some(schema)), None);
    }
}
