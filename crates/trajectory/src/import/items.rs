//! The items of a list, or the documents of a text, which know how to name their places.

use dryturn_messages::wire::{Object, Raw};

/// Pieces of JSON in order.
pub(super) struct Items<'a> {
    items: Vec<Raw<'a>>,
    places: Places<'a>,
}

enum Places<'a> {
    /// By position, after this noun.
    Counted(&'static str),
    /// By line in this text.
    Lines(&'a str),
}

impl<'a> Items<'a> {
    /// Items of which an error calls each a `noun`.
    pub(super) fn new(noun: &'static str, items: Vec<Raw<'a>>) -> Self {
        Self {
            items,
            places: Places::Counted(noun),
        }
    }

    /// The items of a list. It fails if `list` is none.
    pub(super) fn of_list(noun: &'static str, list: Raw<'a>) -> Result<Self, String> {
        Ok(Self::new(noun, list.read()?))
    }

    /// The documents in a text of JSON or JSON Lines.
    pub(super) fn of_text(text: &'a str) -> serde_json::Result<Self> {
        let documents = serde_json::Deserializer::from_str(text).into_iter();
        Ok(Self {
            items: documents.collect::<Result<_, _>>()?,
            places: Places::Lines(text),
        })
    }

    pub(super) fn all(&self) -> &[Raw<'a>] {
        &self.items
    }

    /// Those that are objects, by which a source is recognised.
    pub(super) fn objects(&self) -> Vec<Object<'a>> {
        self.items.iter().copied().flat_map(Object::read).collect()
    }

    /// Reads each item. An error says which of them is at fault.
    pub(super) fn each(
        &self,
        mut read: impl FnMut(Raw<'a>) -> Result<(), String>,
    ) -> Result<(), String> {
        for (index, &item) in self.items.iter().enumerate() {
            read(item).map_err(|why| self.fault(index, why))?;
        }
        Ok(())
    }

    /// Puts an item's place before what is wrong with it, unless it is the whole text.
    pub(super) fn fault(&self, index: usize, why: String) -> String {
        if matches!(self.places, Places::Lines(_)) && self.items.len() == 1 {
            return why;
        }
        format!("{}: {why}", self.place(index))
    }

    /// Such as `line 3`. Lines are counted from the start, so this is for errors only.
    pub(super) fn place(&self, index: usize) -> String {
        match self.places {
            Places::Counted(noun) => format!("{noun} {}", index + 1),
            Places::Lines(text) => {
                let start = self.items[index].json().as_ptr().addr() - text.as_ptr().addr();
                format!("line {}", 1 + text[..start].matches('\n').count())
            }
        }
    }
}
