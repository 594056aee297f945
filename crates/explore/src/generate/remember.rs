//! What a player keeps of each call, and how it finds a value again.

use serde_json::Value;

use super::player::Player;
use crate::call::{Outcome, Planned, Played};
use crate::learn::features::{is_empty_result, result_shape};
use crate::random::mix;
use crate::values::name::Role;
use crate::values::pool::{Known, Origin, Reader, Reference};
use crate::values::text::Form;

/// How many rows and results a conversation counts as its current subject.
const FOCUS: usize = 5;

impl Player {
    pub(super) fn resolve(&self, call: &mut Planned) {
        for leaf in call.arguments.leaves_mut() {
            if let Some(known) = leaf
                .reference
                .and_then(|reference| self.memory.resolve(reference, &leaf.value))
            {
                leaf.value = leaf.slot.typed(&known.value);
                leaf.reference = known.reference;
                leaf.group = known.group;
                if !self.improvises && Form::of(&known.value) == Some(Form::Code) {
                    // Calls that merely repeat an id can then be dropped in shrinking.
                    leaf.reference = self.first_mention(&known.value).or(known.reference);
                }
            }
        }
    }

    /// Where a result first gave this value.
    fn first_mention(&self, value: &Value) -> Option<Reference> {
        let known = self.memory.sources.iter().flat_map(|source| &source.values);
        let references = known
            .filter(|known| known.value == *value)
            .filter_map(|known| known.reference);
        references.min_by_key(|reference| {
            self.played
                .iter()
                .position(|played| played.call.id == reference.call)
        })
    }

    pub(super) fn end_step(&mut self) {
        let change = self.change.take();
        for (call, outcome, result) in std::mem::take(&mut self.step) {
            let key = call.tool.0.key;
            let may_have_run = matches!(outcome, Outcome::Ran | Outcome::Failed);
            let changed_state = change.is_some() && may_have_run;
            let has_result = outcome == Outcome::Ran && !is_empty_result(&result);
            let shows_changes = self.rows.is_some()
                && self
                    .knowledge
                    .tool(key)
                    .is_some_and(|tool| tool.changes_state);
            let worked = changed_state || (has_result && !shows_changes);
            let shape = if may_have_run {
                result_shape(&result, &call.arguments.leaves(), 0)
            } else {
                0
            };
            if may_have_run {
                self.remember_result(&call, &result, has_result);
            }
            if worked {
                self.remember_arguments(&call);
            }
            let outcome = mix(
                mix(key, outcome as u64),
                mix(shape, u64::from(changed_state)),
            );
            let played = Played {
                call,
                worked,
                changed_state,
                outcome,
            };
            self.features.add(
                self.played.len(),
                &played,
                change.as_ref(),
                !self.knowledge.only_reads(key),
            );
            self.played.push(played);
        }
    }

    fn remember_result(&mut self, call: &Planned, result: &Value, may_be_listing: bool) {
        let mut reader = Reader::new(&mut self.memory, Origin::Result, call.id);
        let leaves = call.arguments.leaves();
        let path = leaves.iter().find(|leaf| leaf.slot.name.role == Role::Path);
        if let Some(folder) = path
            .and_then(|leaf| leaf.value.as_str())
            .filter(|_| may_be_listing)
        {
            reader.list_folder(folder, &self.hints.scratch);
        }
        reader.read(call.tool.0.words, result);
    }

    fn remember_arguments(&mut self, call: &Planned) {
        for leaf in call.arguments.leaves() {
            self.used
                .extend(leaf.reference.map(|reference| reference.source));
            let group = if leaf.group == 0 { call.id } else { leaf.group };
            self.memory.add(
                Origin::Argument,
                leaf.slot.name,
                Known {
                    value: leaf.value.clone(),
                    group,
                    reference: leaf.reference,
                },
            );
            if leaf.identifies() && !self.focus.contains(&group) {
                self.focus.push(group);
            }
        }
        self.focus.push(call.id);
        self.focus.drain(..self.focus.len().saturating_sub(FOCUS));
    }
}
