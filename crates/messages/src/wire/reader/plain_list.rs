//! The commonest log, one list of plain messages, read in a single pass.

use std::fmt;

use serde::Deserializer;
use serde::de::{self, SeqAccess, Visitor};

use super::Reader;
use crate::wire::guard::Noting;

impl Reader {
    /// A reader that has read a text which is a list of messages. It is `None` for any other text, and for a
    /// list with Responses items or uncommon shapes: [`entries`](Self::entries) reads those, and
    /// says what is wrong.
    pub fn of_plain_list(json: &str) -> Option<Self> {
        let mut deserializer = serde_json::Deserializer::from_str(json);
        let reader = deserializer.deserialize_seq(PlainList).ok()?;
        deserializer.end().ok()?;
        Some(reader)
    }
}

/// Interprets each entry of a list as it is parsed.
struct PlainList;

impl<'de> Visitor<'de> for PlainList {
    type Value = Reader;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of messages")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Reader, A::Error> {
        let mut reader = Reader::default();
        while let Some(entry) = &list.next_element_seed(Noting::new(&mut reader.unread))? {
            reader.add_entry(entry, None).map_err(de::Error::custom)?;
            if reader.met_unknown_structure {
                return Err(de::Error::custom("the list is not plain"));
            }
        }
        Ok(reader)
    }
}
