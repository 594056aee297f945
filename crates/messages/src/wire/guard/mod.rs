//! The guard on what a reader of logs does not understand.
//!
//! To drop a call would let a check on it pass, and to refuse every unknown key would refuse most
//! real logs. So whatever is skipped is first searched for anything shaped like a call or a result.
//! `shape` knows those shapes, `search` walks a value, and `unknown_keys` finds what a struct skips.

mod search;
mod shape;
mod unknown_keys;

use serde::Deserialize;
use serde_json::Value;

pub(super) use self::search::Unread;
pub(super) use self::unknown_keys::Noting;
use super::{Object, Raw};
use crate::ToolCall;

impl<'a> Raw<'a> {
    /// Leaves it unread. This fails, naming the place, if it may hold a call or a result.
    pub fn skip(self) -> Result<(), String> {
        self.skip_copies(&[])
    }

    /// As [`skip`](Self::skip), but it may hold copies of `calls` and of their results.
    pub fn skip_copies(self, calls: &[ToolCall]) -> Result<(), String> {
        let mut unread = Unread::default();
        unread.search("", self);
        unread.allow_only(calls.iter())
    }

    /// Reads it as a struct, and [skips](Self::skip) each key that the struct, or one inside it,
    /// does not name. Keys inside a `Value`, an enum or a flattened field are not seen.
    pub fn read_whole<T: Deserialize<'a>>(self) -> Result<T, String> {
        let mut unread = Unread::default();
        let read = self.read_noting(&mut unread)?;
        unread.allow_only([].iter())?;
        Ok(read)
    }
}

impl Object<'_> {
    /// [Skips](Raw::skip) the value of every key but those that were `read`.
    pub fn skip_except(&self, read: &[&str]) -> Result<(), String> {
        let mut unread = Unread::default();
        for (key, value) in self.fields() {
            if !read.contains(&key) {
                unread.search(key, value);
            } else if self
                .get(key)
                .is_some_and(|first| first.json() != value.json())
            {
                return Err(format!("the key `{key}` is repeated"));
            }
        }
        unread.allow_only([].iter())
    }
}

/// [`Raw::skip`] for a value that has been parsed.
pub fn skip_value(value: &Value) -> Result<(), String> {
    skip_under("", value)
}

/// [`Object::skip_except`] for a value that has been parsed. One that is no object is skipped whole.
pub fn skip_value_except(value: &Value, read: &[&str]) -> Result<(), String> {
    let Some(object) = value.as_object() else {
        return skip_value(value);
    };
    for (key, field) in object {
        if !read.contains(&key.as_str()) {
            skip_under(key, field)?;
        }
    }
    Ok(())
}

fn skip_under(key: &str, value: &Value) -> Result<(), String> {
    let json = value.to_string();
    let raw = serde_json::from_str(&json).map_err(|cause| cause.to_string())?;
    let mut unread = Unread::default();
    unread.search(key, raw);
    unread.allow_only([].iter())
}
