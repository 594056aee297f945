//! An index of actual calls, so that a pattern is tried only on those that may fit it.

use dryturn_messages::Arguments;

use super::groups::Groups;
use crate::pattern::{hash, visit_leaves};
use crate::{Call, Pattern};

/// Each group of calls, under its tool's name and under each leaf of its arguments. A leaf is a
/// scalar together with the path to it.
pub(super) struct Index {
    /// Sorted.
    entries: Vec<Entry>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    hash: u64,
    pub(super) group: usize,
}

impl Index {
    pub(super) fn new(groups: &Groups<'_>, calls: &[Call]) -> Self {
        let mut entries = Vec::new();
        for (group, first) in groups.firsts.iter().enumerate() {
            let call = &calls[first.position];
            let tool = hash(call.name.as_str());
            entries.push(Entry { hash: tool, group });
            if let Arguments::Object(arguments) = &call.arguments {
                visit_leaves(arguments, tool, &mut |hash| {
                    entries.push(Entry { hash, group })
                });
            }
        }
        entries.sort_unstable();
        Self { entries }
    }

    /// The groups of calls to `tool`. With a pattern, only those that have its rarest leaf.
    pub(super) fn candidates(&self, tool: &str, pattern: Option<&Pattern>) -> &[Entry] {
        let tool = hash(tool);
        let mut fewest = self.under(tool);
        if let Some(pattern) = pattern {
            pattern.visit_leaves(tool, &mut |leaf| {
                if fewest.len() > 1 {
                    let found = self.under(leaf);
                    if found.len() < fewest.len() {
                        fewest = found;
                    }
                }
            });
        }
        fewest
    }

    fn under(&self, hash: u64) -> &[Entry] {
        let start = self.entries.partition_point(|entry| entry.hash < hash);
        let rest = &self.entries[start..];
        let length = rest.partition_point(|entry| entry.hash == hash);
        &rest[..length]
    }
}
