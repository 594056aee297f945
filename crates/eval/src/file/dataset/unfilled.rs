//! Finding the places in a scenario that a row fills.

use std::ops::Range;

use serde_json::{Value, json};

use super::placeholders::{has_a_broken_one, placeholders};
use super::position::{Position, Step};
use super::slot::Slot;
use crate::LoadError;
use crate::file::spec::scenario_shape;
use crate::file::yaml::{self, At, Source, Tree};

/// A scenario as it was written, with the places in it that a row fills.
pub(crate) struct Unfilled {
    pub(super) written: Value,
    pub(super) slots: Vec<Slot>,
    /// The placeholders that stand where text cannot, each with YAML that could stand there.
    pub(crate) stand_ins: Vec<(Range<usize>, &'static str)>,
}

impl Unfilled {
    /// A scenario that takes all but its name from the row.
    pub(crate) fn named(name: &str) -> Self {
        Self::without_slots(json!({"name": name}))
    }

    fn without_slots(written: Value) -> Self {
        Self {
            written,
            slots: Vec::new(),
            stand_ins: Vec::new(),
        }
    }

    pub(crate) fn read(scenario: &At<Tree>, source: &Source) -> Result<Self, LoadError> {
        let mut written = scenario.value.to_json();
        scenario_shape().restore_text(&mut written, &yaml::spelling(scenario, source));
        let mut unfilled = Self::without_slots(written);
        unfilled.find_slots(scenario, Position::top(), source)?;
        Ok(unfilled)
    }

    fn find_slots(
        &mut self,
        node: &At<Tree>,
        position: Position,
        source: &Source,
    ) -> Result<(), LoadError> {
        match &node.value {
            Tree::Fields(fields) => {
                for (key, field) in fields {
                    if !placeholders(key).is_empty() {
                        let why = format!("`{key}` is a key, and only values are filled in");
                        return Err(source.place(field).error(why));
                    }
                    self.find_slots(field, position.under(Step::Key(key.clone())), source)?;
                }
            }
            Tree::Items(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.find_slots(item, position.under(Step::Item(index)), source)?;
                }
            }
            Tree::Scalar(Value::String(text)) => {
                let found = placeholders(text);
                if has_a_broken_one(text, &found) {
                    let why = "a placeholder lacks a brace; write it as `{{column}}`";
                    return Err(source.place(node).error(why));
                }
                if !found.is_empty() {
                    let slot = Slot::new(text, found, position);
                    self.stand_ins.extend(node.bytes().zip(slot.stand_in()));
                    self.slots.push(slot);
                }
            }
            Tree::Scalar(_) => {}
        }
        Ok(())
    }
}
