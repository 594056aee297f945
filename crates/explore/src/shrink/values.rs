//! Candidates with simpler arguments.

use serde_json::Value;

use super::Candidate;
use crate::call::{Argument, Leaf};
use crate::generate::player::Trace;
use crate::generate::suitability::suitability;
use crate::hints::Hints;
use crate::schema::Slot;
use crate::values::name::Role;
use crate::values::safe::WORDS;

/// The values that were known from the start and whose name best suits the slot.
pub(super) fn known_values<'a>(hints: &'a Hints, slot: &Slot) -> Vec<&'a Value> {
    let suited = hints
        .pool
        .sources
        .iter()
        .map(|source| (source, suitability(slot, source)))
        .filter(|(_, weight)| *weight >= 30.0);
    let mut sources: Vec<_> = suited.collect();
    sources.sort_by(|first, second| second.1.total_cmp(&first.1));
    let mut values = Vec::new();
    for known in sources.into_iter().flat_map(|(source, _)| &source.values) {
        if values.len() < 8 && !values.contains(&&known.value) {
            values.push(&known.value);
        }
    }
    values
}

/// Puts `new` wherever a value like `old` stands.
pub(super) fn replace(candidate: &mut Candidate, old: &Leaf, new: &Value) {
    for leaf in candidate
        .iter_mut()
        .flat_map(|call| call.arguments.leaves_mut())
    {
        let role = leaf.slot.name.role;
        let is_alike = role == old.slot.name.role
            || (leaf.identifies()
                && old.identifies()
                && !role.is_address()
                && role != Role::Command);
        if leaf.value == old.value && is_alike {
            leaf.set(leaf.slot.typed(new));
        }
    }
}

/// One call without one of its optional fields or items.
pub(super) fn drop_parts(trace: &Trace, position: usize) -> Option<Vec<Candidate>> {
    let smaller = smaller(&trace.played.get(position)?.call.arguments);
    let candidates = smaller.into_iter().map(|arguments| {
        let mut candidate = trace.planned();
        candidate[position].arguments = arguments;
        candidate
    });
    Some(candidates.collect())
}

fn smaller(argument: &Argument) -> Vec<Argument> {
    let mut found = Vec::new();
    match argument {
        Argument::Leaf(_) | Argument::Fixed(_) => {}
        Argument::List { items, min } => {
            for (index, item) in items.iter().enumerate() {
                if items.len() > *min {
                    let mut items = items.clone();
                    items.remove(index);
                    found.push(Argument::List { items, min: *min });
                }
                for simpler in smaller(item) {
                    let mut items = items.clone();
                    items[index] = simpler;
                    found.push(Argument::List { items, min: *min });
                }
            }
        }
        Argument::Object(members) => {
            for (index, member) in members.iter().enumerate() {
                if !member.required {
                    let mut members = members.clone();
                    members.remove(index);
                    found.push(Argument::Object(members));
                }
                for simpler in smaller(&member.value) {
                    let mut members = members.clone();
                    members[index].value = simpler;
                    found.push(Argument::Object(members));
                }
            }
        }
    }
    found
}

/// The value at this position among all of the conversation's, made simpler: everywhere, or else only there.
pub(super) fn simplify(trace: &Trace, position: usize) -> Option<Vec<Candidate>> {
    let leaf = trace
        .played
        .iter()
        .flat_map(|played| played.call.arguments.leaves())
        .nth(position)?;
    let with = |change: &dyn Fn(&mut Leaf)| {
        let mut candidate = trace.planned();
        if let Some(leaf) = candidate
            .iter_mut()
            .flat_map(|call| call.arguments.leaves_mut())
            .nth(position)
        {
            change(leaf);
        }
        candidate
    };
    let mut candidates = Vec::new();
    if leaf.spelling.is_some() {
        candidates.push(with(&|leaf| leaf.spelling = None));
    }
    let simpler = simpler_values(&trace.hints, leaf);
    for value in &simpler {
        let mut everywhere = trace.planned();
        replace(&mut everywhere, leaf, value);
        candidates.push(everywhere);
    }
    for value in &simpler {
        candidates.push(with(&|leaf| leaf.set(leaf.slot.typed(value))));
    }
    Some(candidates)
}

/// The simplest first. Each is strictly simpler, so shrinking cannot go round in a circle.
fn simpler_values(hints: &Hints, leaf: &Leaf) -> Vec<Value> {
    let slot = &leaf.slot;
    if let Some(first) = slot.choices.first() {
        return if *first == leaf.value {
            Vec::new()
        } else {
            vec![first.clone()]
        };
    }
    let known = known_values(hints, slot);
    let is_known = known.iter().any(|value| slot.typed(value) == leaf.value);
    if let Some(quantity) = leaf
        .quantity()
        .filter(|_| slot.name.role.is_quantity() || !(is_known || leaf.reference.is_some()))
    {
        let known: Vec<f64> = known.iter().filter_map(|value| value.as_f64()).collect();
        return simpler_numbers(slot, quantity, &known);
    }
    if slot.name.role == Role::Prose {
        let plain = Value::from(slot.sized(WORDS[0].to_owned()));
        return if leaf.value == plain {
            Vec::new()
        } else {
            vec![plain]
        };
    }
    if is_known || leaf.reference.is_some() {
        return Vec::new();
    }
    known.into_iter().take(2).cloned().collect()
}

fn simpler_numbers(slot: &Slot, number: f64, known: &[f64]) -> Vec<Value> {
    let rank = |number: f64| {
        let digits = number
            .abs()
            .to_string()
            .replace('.', "")
            .trim_matches('0')
            .len();
        let digits = if known.contains(&number) {
            1
        } else {
            digits.max(1)
        };
        (number <= 0.0, digits, number.abs().to_bits())
    };
    let mut numbers = vec![1.0];
    let mut power = 1.0;
    while power <= number.abs() && power < 1e7 {
        numbers.push(power.copysign(number));
        if power * 10.0 >= number.abs() {
            numbers.extend([2.0 * power, 5.0 * power].map(|round| f64::copysign(round, number)));
            for unit in [power, (power / 10.0).max(1.0)] {
                numbers.extend([
                    (number / unit).floor() * unit,
                    (number / unit).ceil() * unit,
                ]);
            }
        }
        power *= 10.0;
    }
    numbers.extend(known.iter().take(3));
    let mut allowed: Vec<f64> = numbers
        .into_iter()
        .filter_map(|wanted| slot.number(wanted).as_f64())
        .filter(|other| rank(*other) < rank(number))
        .collect();
    allowed.sort_by_key(|number| rank(*number));
    allowed.dedup();
    allowed
        .into_iter()
        .map(|number| slot.number(number))
        .collect()
}
