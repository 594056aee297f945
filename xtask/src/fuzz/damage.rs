//! Seeded damage to a good input.

use fastrand::Rng;
use serde_json::Value;

const AWKWARD: [&str; 20] = [
    "null",
    "[]",
    "{}",
    "\"\"",
    "-1",
    "0",
    "1e308",
    "18446744073709551615",
    "true",
    "[null]",
    "[{}]",
    "\"é✓\"",
    "\"{{\"",
    "\"$any\"",
    "\"",
    "\n",
    ",",
    "é",
    "£",
    "99999999999999999999999999999999",
];

/// Replaces one value of a JSON text, or else one short stretch of any text.
pub(super) fn damage(text: &str, random: &mut Rng) -> String {
    let awkward = AWKWARD[random.usize(..AWKWARD.len())];
    if random.bool()
        && let Ok(mut json) = serde_json::from_str(text)
        && let Ok(new) = serde_json::from_str(awkward)
    {
        replace(&mut json, new, random);
        return json.to_string();
    }
    let words: Vec<&str> = text
        .split_inclusive([',', ':', ' ', '\n', '{', '[', '"'])
        .collect();
    let cut_from = random.usize(..=words.len());
    let another_word = random.choice(words.iter().copied()).unwrap_or_default();
    let cut_to = (cut_from + random.usize(..3)).min(words.len());
    // Half of the time, the delimiter that ended the word at the cut is kept.
    let delimiter = match words.get(cut_from) {
        Some(word) if random.bool() => word.get(word.len() - 1..).unwrap_or_default(),
        _ => "",
    };
    let mut damaged = words[..cut_from].concat();
    damaged += if random.bool() { awkward } else { another_word };
    damaged += delimiter;
    damaged + &words[cut_to..].concat()
}

/// Puts `new` in the place of `json`, or more often of a value somewhere inside it.
fn replace(json: &mut Value, new: Value, random: &mut Rng) {
    let inside: Vec<&mut Value> = match json {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => Vec::new(),
    };
    match random.choice(inside).filter(|_| random.u8(..6) > 0) {
        Some(inner) => replace(inner, new, random),
        None => *json = new,
    }
}
