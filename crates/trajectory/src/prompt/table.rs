//! Writing each system prompt and list of tools once, in a file that holds many records.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dryturn_messages::ToolSpec;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::pool;

/// A system prompt or a list of tools. A clone shares it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum PromptPart {
    /// A system prompt.
    Instructions(Arc<String>),
    /// The tools on offer.
    Tools(Arc<Vec<ToolSpec>>),
}

impl PromptPart {
    /// Equal parts that are alive at one time have one address, since they come from the pool.
    fn address(&self) -> usize {
        match self {
            Self::Instructions(text) => Arc::as_ptr(text).addr(),
            Self::Tools(tools) => Arc::as_ptr(tools).addr(),
        }
    }
}

impl<'de> Deserialize<'de> for PromptPart {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "a system prompt or a list of tools")]
        enum Written {
            Instructions(String),
            Tools(Vec<ToolSpec>),
        }
        Ok(match Written::deserialize(deserializer)? {
            Written::Instructions(text) => pool::text(&text).into(),
            Written::Tools(tools) => pool::tools(&tools).into(),
        })
    }
}

impl From<Arc<String>> for PromptPart {
    fn from(text: Arc<String>) -> Self {
        Self::Instructions(text)
    }
}

impl From<Arc<Vec<ToolSpec>>> for PromptPart {
    fn from(tools: Arc<Vec<ToolSpec>>) -> Self {
        Self::Tools(tools)
    }
}

impl From<PromptPart> for Option<Arc<String>> {
    fn from(part: PromptPart) -> Self {
        match part {
            PromptPart::Instructions(text) => Some(text),
            PromptPart::Tools(_) => None,
        }
    }
}

impl From<PromptPart> for Option<Arc<Vec<ToolSpec>>> {
    fn from(part: PromptPart) -> Self {
        match part {
            PromptPart::Tools(tools) => Some(tools),
            PromptPart::Instructions(_) => None,
        }
    }
}

/// The different system prompts and lists of tools of many records, numbered from 0. It is stored
/// as a list. A clone is the same table.
#[derive(Clone, Default)]
pub struct PromptTable(Arc<Mutex<Parts>>);

#[derive(Default)]
struct Parts {
    list: Vec<PromptPart>,
    numbers_by_address: HashMap<usize, usize>,
}

thread_local! {
    /// serde has no other way to hand a table down to a field.
    static IN_USE: RefCell<Option<PromptTable>> = const { RefCell::new(None) };
}

/// Puts back the table that was in use, after a panic too.
struct Restore(Option<PromptTable>);

impl Drop for Restore {
    fn drop(&mut self) {
        IN_USE.set(self.0.take());
    }
}

impl PromptTable {
    /// Runs `work`. A record that it serializes has numbers in this table in place of its prompts,
    /// and one that it deserializes gets them back. Read without its table, they were not seen.
    pub fn apply<R>(&self, work: impl FnOnce() -> R) -> R {
        let _restore = Restore(IN_USE.replace(Some(self.clone())));
        work()
    }

    /// The number of `part`, which is added if it is new.
    pub fn number(&self, part: &PromptPart) -> usize {
        let mut parts = self.parts();
        let next = parts.list.len();
        let numbers = &mut parts.numbers_by_address;
        let number = *numbers.entry(part.address()).or_insert(next);
        if number == next {
            parts.list.push(part.clone());
        }
        number
    }

    /// Whether it has nothing.
    pub fn is_empty(&self) -> bool {
        self.parts().list.is_empty()
    }

    fn parts(&self) -> MutexGuard<'_, Parts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Serialize for PromptTable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.parts().list.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for PromptTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let list = Vec::<PromptPart>::deserialize(deserializer)?;
        let numbers_by_address = list.iter().map(PromptPart::address).zip(0..).collect();
        Ok(Self(Arc::new(Mutex::new(Parts {
            list,
            numbers_by_address,
        }))))
    }
}

pub(super) fn number_in_use(part: &PromptPart) -> Option<usize> {
    IN_USE.with_borrow(|table| Some(table.as_ref()?.number(part)))
}

pub(super) fn part_in_use(number: usize) -> Option<PromptPart> {
    IN_USE.with_borrow(|table| table.as_ref()?.parts().list.get(number).cloned())
}
