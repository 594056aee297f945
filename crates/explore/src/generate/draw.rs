//! Drawing the arguments of one call.

use std::sync::Arc;

use serde_json::Value;

use super::suitability::suitability;
use crate::call::{Argument, Leaf, Member, Played};
use crate::hints::Hints;
use crate::learn::knowledge::Knowledge;
use crate::random::Random;
use crate::schema::{Field, Shape, Slot};
use crate::tool::Tool;
use crate::values::name::Role;
use crate::values::pool::{Known, Origin, Pool, Source};
use crate::values::safe::Spelling;
use crate::values::text::Form;
use crate::values::{date, number};

/// A way to fill a slot.
#[derive(Clone, Copy)]
enum Way<'a> {
    MadeUp,
    Mentioned,
    /// A file's name in a known folder.
    Joined,
    Known(&'a Source),
}

impl Way<'_> {
    fn key(self) -> u64 {
        match self {
            Self::MadeUp => 1,
            Self::Mentioned => 2,
            Self::Joined => 3,
            Self::Known(source) => source.key,
        }
    }
}

pub(crate) struct Draw<'a> {
    pub(crate) random: &'a mut Random,
    pub(crate) hints: &'a Hints,
    pub(crate) knowledge: &'a Knowledge,
    /// The results and arguments of this conversation.
    pub(crate) memory: &'a Pool,
    pub(crate) tool: &'a Tool,
    /// The rows and results that the last calls to work were about.
    pub(crate) focus: &'a [u64],
    pub(crate) played: &'a [Played],
    /// The sources that calls which worked have drawn on.
    pub(crate) used: &'a [u64],
    /// The values in this call so far, with their groups.
    pub(crate) drawn: Vec<(Value, u64)>,
}

impl<'a> Draw<'a> {
    pub(crate) fn argument(&mut self, shape: &Shape) -> Argument {
        match shape {
            Shape::Null => Argument::Fixed(Value::Null),
            Shape::Single(slot) => Argument::Leaf(self.leaf(slot)),
            Shape::AnyOf(options) => {
                let weights = options.iter().map(|option| {
                    (
                        option,
                        if matches!(option, Shape::Null) {
                            0.15
                        } else {
                            1.0
                        },
                    )
                });
                let option = self.random.weighted(weights);
                self.argument(option.unwrap_or(&Shape::Null))
            }
            Shape::List { item, min, max } => {
                let length = self
                    .random
                    .one_of([0, 1, 1, 1, 1, 1, 2, 2, 2, 3])
                    .min(*max)
                    .max(*min);
                let mut items: Vec<Argument> = Vec::new();
                for _ in 0..length {
                    let repeated = items.last().filter(|_| self.random.chance(0.25)).cloned();
                    items.push(repeated.unwrap_or_else(|| self.argument(item)));
                }
                Argument::List { items, min: *min }
            }
            Shape::Object(fields) => {
                // A schema that requires nothing often just does not say.
                let optional_share = if fields.iter().any(|field| field.required) {
                    0.5
                } else {
                    0.85
                };
                let mut members = Vec::new();
                for field in fields {
                    if field.required || self.random.chance(optional_share) {
                        members.push(Member {
                            key: Arc::clone(&field.key),
                            required: field.required,
                            value: self.field(field),
                        });
                    }
                }
                Argument::Object(members)
            }
        }
    }

    fn field(&mut self, field: &Field) -> Argument {
        let given = self.hints.whole_values.get(&field.name.words.key());
        match given.and_then(|values| self.random.pick(values)) {
            Some(value) if self.random.chance(0.8) => Argument::Fixed(value.clone()),
            _ => self.argument(&field.shape),
        }
    }

    /// Changes one value: to a near one, or to a new draw.
    pub(crate) fn change_one(&mut self, arguments: &mut Argument) {
        let mut leaves = arguments.leaves_mut();
        let weights = leaves.iter().map(|leaf| {
            if leaf.slot.name.role == Role::Prose {
                0.3
            } else {
                1.0
            }
        });
        let Some(index) = self.random.weighted(weights.enumerate()) else {
            return;
        };
        let leaf = leaves.swap_remove(index);
        self.drawn = leaves
            .iter()
            .map(|other| (other.value.clone(), other.group))
            .collect();
        if self.random.chance(0.6) || !self.vary(leaf) {
            *leaf = self.leaf(&leaf.slot);
        }
    }

    /// Draws anew each value that says which thing the call is about.
    pub(crate) fn retarget(&mut self, arguments: &mut Argument) {
        for leaf in arguments.leaves_mut() {
            if leaf.identifies() && (leaf.slot.name.role == Role::Id || self.random.chance(0.5)) {
                *leaf = self.leaf(&leaf.slot);
            }
        }
    }

    fn leaf(&mut self, slot: &Arc<Slot>) -> Leaf {
        let mut leaf = Leaf {
            slot: Arc::clone(slot),
            value: Value::Null,
            spelling: None,
            reference: None,
            source: 0,
            group: 0,
        };
        if let Some(choice) = self.choice(slot) {
            leaf.value = choice.clone();
            return leaf;
        }
        let way = self.way(slot);
        leaf.source = way.key();
        let value = match way {
            Way::MadeUp => None,
            Way::Mentioned => self
                .random
                .pick(&slot.mentioned)
                .map(|value| slot.typed(value)),
            Way::Joined => self.joined_path().map(Value::from),
            Way::Known(source) => self.known(source).map(|known| {
                leaf.reference = known.reference;
                leaf.group = known.group;
                slot.typed(&known.value)
            }),
        };
        leaf.value = value.unwrap_or_else(|| self.made_up(slot));
        let varied_share = match way {
            Way::MadeUp => 0.0,
            Way::Known(source) if source.origin == Origin::Given => 0.05,
            _ if date::is_date(&leaf.value) => 0.5,
            Way::Mentioned => 0.5,
            _ if leaf.quantity().is_some() && slot.name.role.is_quantity() => 0.35,
            _ => 0.06,
        };
        if self.random.chance(varied_share) {
            self.vary(&mut leaf);
        } else if let Some(quantity) = leaf.quantity() {
            let allowed = slot.number(quantity);
            if allowed.as_f64() != Some(quantity) {
                leaf.set(allowed);
            }
        }
        self.drawn.push((leaf.value.clone(), leaf.group));
        leaf
    }

    /// Favours the choices that this conversation has not made yet.
    fn choice<'s>(&mut self, slot: &'s Slot) -> Option<&'s Value> {
        if slot.choices.is_empty() {
            return None;
        }
        let same_tool = self
            .played
            .iter()
            .filter(|played| played.call.tool.0.key == self.tool.0.key);
        let earlier: Vec<&Leaf> = same_tool
            .flat_map(|played| played.call.arguments.leaves())
            .collect();
        self.random.weighted(slot.choices.iter().map(|choice| {
            let times = earlier.iter().filter(|leaf| leaf.value == *choice).count();
            (choice, 1.0 / (1.0 + 2.0 * times as f64))
        }))
    }

    /// The ids of the calls that worked and had a value that this call has too.
    fn related_calls(&self) -> Vec<u64> {
        if self.drawn.is_empty() {
            return Vec::new();
        }
        let is_drawn = |leaf: &&Leaf| {
            leaf.identifies() && self.drawn.iter().any(|(value, _)| *value == leaf.value)
        };
        let related = self
            .played
            .iter()
            .filter(|played| played.worked && played.call.arguments.leaves().iter().any(is_drawn));
        related.map(|played| played.call.id).collect()
    }

    /// Whether the value is of a kind that can be varied.
    fn vary(&mut self, leaf: &mut Leaf) -> bool {
        let role = leaf.slot.name.role;
        if !leaf.slot.choices.is_empty() || role == Role::Command {
            return false;
        }
        if let Some(other) = date::nearby(self.random, &leaf.value)
            && self.random.chance(0.9)
        {
            leaf.set(other);
            return true;
        }
        if let Some(text) = leaf.value.as_str() {
            leaf.spelling = Some(Spelling::draw(self.random, text));
            return true;
        }
        // The neighbour of a long number may be somebody else's phone or account.
        let Some(quantity) = leaf
            .quantity()
            .filter(|number| role.is_quantity() || number.abs() < 1e6)
        else {
            return false;
        };
        leaf.set(leaf.slot.number(number::varied(self.random, quantity)));
        true
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &'a Source> + use<'a> {
        let tool: &'a Tool = self.tool;
        self.hints
            .pool
            .sources
            .iter()
            .chain(&tool.0.literals.sources)
            .chain(&self.knowledge.paths.sources)
            .chain(&self.memory.sources)
    }

    fn way(&mut self, slot: &Slot) -> Way<'a> {
        let role = slot.name.role;
        let made_up = match role {
            Role::Id | Role::Uuid => 8.0,
            Role::Amount | Role::Count | Role::Prose => 90.0,
            Role::Other if slot.is_numeric() => 60.0,
            Role::Other => 20.0,
            _ => 50.0,
        };
        let may_use_mentioned = !slot.mentioned.is_empty() && role != Role::Command;
        let own = [
            (Way::MadeUp, made_up),
            (Way::Mentioned, if may_use_mentioned { 150.0 } else { 0.0 }),
            (Way::Joined, if role == Role::Path { 100.0 } else { 0.0 }),
        ];
        let related = self.related_calls();
        let used = self.used;
        let known = self.sources().map(|source| {
            (
                Way::Known(source),
                suitability(slot, source) * timeliness(source, &related, used),
            )
        });
        let knowledge = self.knowledge;
        let rate = knowledge.rate(slot.key);
        let weights = own
            .into_iter()
            .chain(known)
            .filter(|(_, weight)| *weight > 0.0)
            .map(|(way, weight)| {
                let advantage = knowledge
                    .advantage(slot.key, way.key(), rate)
                    .clamp(0.15, 3.0);
                // A source that works is worth using however unlikely its name.
                let earned = 60.0 * (advantage - 1.2).max(0.0);
                (way, weight * advantage + earned)
            });
        self.random.weighted(weights).unwrap_or(Way::MadeUp)
    }

    /// Favours values that go with the rest of this call, then with recent calls, then new ones.
    fn known(&mut self, source: &'a Source) -> Option<&'a Known> {
        let is_ordered = matches!(source.origin, Origin::Result | Origin::Argument);
        let count = source.values.len();
        let strength = 3.0 + count as f64;
        let weights = source.values.iter().enumerate().map(|(index, known)| {
            let has_group = known.group != 0;
            let mut weight = if is_ordered && index + 1 == count {
                3.0
            } else {
                1.0
            };
            if self.drawn.iter().any(|(value, _)| *value == known.value) {
                return (known, 0.5);
            }
            if has_group && self.drawn.iter().any(|(_, group)| *group == known.group) {
                weight *= 2.0 * strength;
            }
            if has_group && self.focus.contains(&known.group) {
                weight *= strength;
            }
            (known, weight)
        });
        self.random.weighted(weights)
    }
}

/// Favours what results said about the same thing, and ids and paths that nothing has used yet.
fn timeliness(source: &Source, related: &[u64], used: &[u64]) -> f64 {
    if source.origin != Origin::Result {
        return 1.0;
    }
    let mut references = source.values.iter().filter_map(|known| known.reference);
    let is_related =
        !related.is_empty() && references.any(|reference| related.contains(&reference.call));
    let is_unused = matches!(source.form, Form::Code | Form::Path) && !used.contains(&source.key);
    if is_related {
        4.0
    } else if is_unused {
        3.0
    } else {
        1.0
    }
}
