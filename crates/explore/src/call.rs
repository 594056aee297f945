//! Calls, as a tool gets them and as they are kept to be played again.

use std::sync::Arc;

use serde_json::Value;

use crate::schema::Slot;
use crate::tool::Tool;
use crate::values::name::Role;
use crate::values::pool::Reference;
use crate::values::safe::Spelling;

/// A call to make.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The tool's name.
    pub name: String,
    /// An object.
    pub arguments: Value,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The tool gave a result.
    Ran,
    /// The tool gave an error.
    Failed,
    /// The arguments were refused before the tool ran.
    Invalid,
    /// A reviewer refused it.
    Rejected,
}

/// A call that remembers where its values came from.
#[derive(Clone, Debug)]
pub(crate) struct Planned {
    /// What references to its result point to.
    pub(crate) id: u64,
    pub(crate) tool: Tool,
    pub(crate) arguments: Argument,
    /// It is in the same step as the call before it.
    pub(crate) joins_step: bool,
}

impl Planned {
    pub(crate) fn is_offered(&self, tools: &[Tool]) -> bool {
        tools.iter().any(|tool| tool.0.key == self.tool.0.key)
    }

    pub(crate) fn refers_to(&self, call: u64) -> bool {
        self.arguments
            .leaves()
            .iter()
            .any(|leaf| leaf.refers_to(call))
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Argument {
    Leaf(Leaf),
    /// A value that is never changed.
    Fixed(Value),
    List {
        items: Vec<Argument>,
        min: usize,
    },
    Object(Vec<Member>),
}

#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub(crate) key: Arc<str>,
    pub(crate) required: bool,
    pub(crate) value: Argument,
}

#[derive(Clone, Debug)]
pub(crate) struct Leaf {
    pub(crate) slot: Arc<Slot>,
    /// Before its spelling is changed.
    pub(crate) value: Value,
    pub(crate) spelling: Option<Spelling>,
    pub(crate) reference: Option<Reference>,
    /// The key of the source that it was drawn from.
    pub(crate) source: u64,
    /// The row or result that it came from, or 0.
    pub(crate) group: u64,
}

impl Leaf {
    pub(crate) fn refers_to(&self, call: u64) -> bool {
        self.reference
            .is_some_and(|reference| reference.call == call)
    }

    /// Gives it a value that depends on no result.
    pub(crate) fn set(&mut self, value: Value) {
        self.value = value;
        self.reference = None;
    }

    /// Its number, if that says how much.
    pub(crate) fn quantity(&self) -> Option<f64> {
        self.value.as_f64().filter(|_| self.slot.is_quantity())
    }

    /// Whether it may say which thing the call is about.
    pub(crate) fn identifies(&self) -> bool {
        let role = self.slot.name.role;
        self.slot.choices.is_empty() && !role.is_quantity() && role != Role::Prose
    }
}

impl Argument {
    pub(crate) fn to_json(&self, scratch: &str) -> Value {
        match self {
            Self::Leaf(leaf) => {
                let spelt = leaf
                    .spelling
                    .and_then(|spelling| spelling.apply(leaf.value.as_str()?, scratch));
                spelt.map_or_else(|| leaf.value.clone(), Value::from)
            }
            Self::Fixed(value) => value.clone(),
            Self::List { items, .. } => items.iter().map(|item| item.to_json(scratch)).collect(),
            Self::Object(members) => members
                .iter()
                .map(|member| (member.key.to_string(), member.value.to_json(scratch)))
                .collect(),
        }
    }

    pub(crate) fn leaves(&self) -> Vec<&Leaf> {
        let mut leaves = Vec::new();
        self.collect(&mut leaves);
        leaves
    }

    fn collect<'a>(&'a self, leaves: &mut Vec<&'a Leaf>) {
        match self {
            Self::Leaf(leaf) => leaves.push(leaf),
            Self::Fixed(_) => {}
            Self::List { items, .. } => {
                for item in items {
                    item.collect(leaves);
                }
            }
            Self::Object(members) => {
                for member in members {
                    member.value.collect(leaves);
                }
            }
        }
    }

    pub(crate) fn leaves_mut(&mut self) -> Vec<&mut Leaf> {
        let mut leaves = Vec::new();
        self.collect_mut(&mut leaves);
        leaves
    }

    fn collect_mut<'a>(&'a mut self, leaves: &mut Vec<&'a mut Leaf>) {
        match self {
            Self::Leaf(leaf) => leaves.push(leaf),
            Self::Fixed(_) => {}
            Self::List { items, .. } => {
                for item in items {
                    item.collect_mut(leaves);
                }
            }
            Self::Object(members) => {
                for member in members {
                    member.value.collect_mut(leaves);
                }
            }
        }
    }
}

/// A call that was made, and what came of it.
#[derive(Clone, Debug)]
pub(crate) struct Played {
    pub(crate) call: Planned,
    /// It changed the state, or gave a result that is not empty.
    pub(crate) worked: bool,
    pub(crate) changed_state: bool,
    /// A hash of how it ended and of its result's shape.
    pub(crate) outcome: u64,
}
