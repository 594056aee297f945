//! Candidates with fewer calls or steps.

use super::Candidate;
use super::values::{known_values, replace};
use crate::call::{Leaf, Planned};
use crate::generate::player::Trace;

/// Longer conversations have too many pairs to try.
const MAX_FOR_PAIRS: usize = 9;

fn without(trace: &Trace, dropped: impl Fn(usize, &Planned) -> bool) -> Candidate {
    let mut kept = Vec::new();
    let mut step_has_call = false;
    for (index, played) in trace.played.iter().enumerate() {
        step_has_call &= played.call.joins_step;
        if !dropped(index, &played.call) {
            kept.push(Planned {
                joins_step: step_has_call,
                ..played.call.clone()
            });
            step_has_call = true;
        }
    }
    kept
}

/// Only the last step; then without all calls that changed nothing; then without those that did not work.
pub(super) fn drop_idle(trace: &Trace, position: usize) -> Option<Vec<Candidate>> {
    let played = &trace.played;
    let last_step = played.iter().rposition(|played| !played.call.joins_step)?;
    let may_drop = |index: usize| {
        index < last_step
            && !played
                .iter()
                .any(|later| later.worked && later.call.refers_to(played[index].call.id))
    };
    let candidate = match position {
        0 => without(trace, |index, _| index < last_step),
        1 => without(trace, |index, _| {
            may_drop(index) && !played[index].changed_state
        }),
        2 => without(trace, |index, _| may_drop(index) && !played[index].worked),
        _ => return None,
    };
    Some(if candidate.len() < played.len() {
        vec![candidate]
    } else {
        Vec::new()
    })
}

/// The indexes of the calls to the same tool as this call, if it is the first of several.
fn calls_like(trace: &Trace, position: usize) -> Option<Vec<usize>> {
    let key = trace.played.get(position)?.call.tool.0.key;
    let like: Vec<usize> = (0..trace.calls())
        .filter(|index| trace.played[*index].call.tool.0.key == key)
        .collect();
    Some(if like.len() > 1 && like[0] == position {
        like
    } else {
        Vec::new()
    })
}

/// Without all calls to one tool, but for the last call of the conversation.
pub(super) fn drop_tool(trace: &Trace, position: usize) -> Option<Vec<Candidate>> {
    let like = calls_like(trace, position)?;
    if like.len() < 3 {
        return Some(Vec::new());
    }
    Some(vec![without(trace, |index, _| {
        like.contains(&index) && index + 1 < trace.calls()
    })])
}

/// What referred to the dropped call's result takes a like result, or else keeps its value.
pub(super) fn drop_one(trace: &Trace, position: usize) -> Option<Vec<Candidate>> {
    let id = trace.played.get(position)?.call.id;
    let rewired = without(trace, |index, _| index == position);
    let mut literal = rewired.clone();
    for leaf in literal
        .iter_mut()
        .flat_map(|call| call.arguments.leaves_mut())
    {
        if leaf.refers_to(id) {
            leaf.reference = None;
        }
    }
    Some(vec![rewired, literal])
}

/// Without two calls of which one undoes or needs the other.
pub(super) fn drop_two(trace: &Trace, position: usize) -> Option<Vec<Candidate>> {
    trace.played.get(position)?;
    let last = trace.calls() - 1;
    let end = if last < MAX_FOR_PAIRS {
        last
    } else {
        last.min(position + 2)
    };
    let mut candidates: Vec<_> = (position + 1..end)
        .map(|other| without(trace, |index, _| index == position || index == other))
        .collect();
    if position + 3 <= last {
        candidates.push(without(trace, |index, _| {
            (position..position + 3).contains(&index)
        }));
    }
    Some(candidates)
}

/// With a call in the place of the next one to its tool, as when that one only changed a value back.
pub(super) fn postpone(trace: &Trace, position: usize) -> Option<Vec<Candidate>> {
    let call = &trace.played.get(position)?.call;
    let mut candidate = without(trace, |index, _| index == position);
    let mut later = candidate[position..].iter_mut();
    let Some(next) = later.find(|next| next.tool.0.key == call.tool.0.key) else {
        return Some(Vec::new());
    };
    next.arguments = call.arguments.clone();
    Some(vec![candidate])
}

pub(super) fn separate_step(trace: &Trace, position: usize) -> Option<Vec<Candidate>> {
    let mut candidate = trace.planned();
    let was_joined = std::mem::take(&mut candidate.get_mut(position)?.joins_step);
    Some(if was_joined {
        vec![candidate]
    } else {
        Vec::new()
    })
}

/// Fewer calls to one tool, with larger amounts.
pub(super) fn merge(trace: &Trace, position: usize) -> Option<Vec<Candidate>> {
    let like = calls_like(trace, position)?;
    let leaves: Vec<&Leaf> = like
        .iter()
        .flat_map(|index| trace.played[*index].call.arguments.leaves())
        .filter(|leaf| leaf.quantity().is_some())
        .collect();
    let mut slots: Vec<_> = leaves.iter().map(|leaf| &leaf.slot).collect();
    slots.sort_by_key(|slot| (!slot.name.role.is_quantity(), slot.key));
    slots.dedup_by_key(|slot| slot.key);
    let mut counts = vec![1, 2, 3, like.len().saturating_sub(1)];
    counts.retain(|count| (1..like.len()).contains(count));
    let mut candidates = Vec::new();
    for count in counts {
        for slot in slots.iter().take(2) {
            let amounts = || {
                leaves
                    .iter()
                    .filter(|leaf| leaf.slot.key == slot.key)
                    .filter_map(|leaf| leaf.quantity())
            };
            let mut larger = vec![
                (amounts().sum::<f64>() / count as f64).ceil(),
                amounts().fold(f64::MIN, f64::max),
            ];
            let limits = slot
                .mentioned
                .iter()
                .filter_map(serde_json::Value::as_f64)
                .take(2);
            larger.extend(limits.flat_map(|limit| [limit, limit - 1.0]));
            larger.extend(
                known_values(&trace.hints, slot)
                    .iter()
                    .filter_map(|value| value.as_f64())
                    .reduce(f64::max),
            );
            for amount in larger {
                let (first, _) = like.split_at(like.len() - count);
                let mut candidate = without(trace, |index, _| first.contains(&index));
                for leaf in candidate
                    .iter_mut()
                    .flat_map(|call| call.arguments.leaves_mut())
                {
                    if leaf.slot.key == slot.key {
                        leaf.set(slot.number(amount));
                    }
                }
                candidates.push(candidate);
            }
        }
    }
    Some(candidates)
}

/// Without a call that made or prepared a thing, and with another thing in its place.
pub(super) fn use_known_thing(trace: &Trace, position: usize) -> Option<Vec<Candidate>> {
    let dropped = &trace.played.get(position)?.call;
    let own = dropped.arguments.leaves();
    let later = trace.played[position + 1..]
        .iter()
        .flat_map(|played| played.call.arguments.leaves());
    let mut depending: Vec<&Leaf> = later
        .filter(|leaf| {
            leaf.identifies()
                && (leaf.refers_to(dropped.id) || own.iter().any(|other| other.value == leaf.value))
        })
        .collect();
    depending.dedup_by(|first, second| first.value == second.value);
    let mut candidates = Vec::new();
    for leaf in depending.into_iter().take(2) {
        // What the dropped call made the thing from, then what was there from the start.
        let inputs = own
            .iter()
            .filter(|input| input.identifies() && input.value.is_string() == leaf.value.is_string())
            .map(|input| &input.value);
        for value in inputs
            .chain(known_values(&trace.hints, &leaf.slot))
            .filter(|value| **value != leaf.value)
            .take(3)
        {
            let mut candidate = without(trace, |index, _| index == position);
            replace(&mut candidate, leaf, value);
            candidates.push(candidate);
        }
    }
    Some(candidates)
}
