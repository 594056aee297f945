//! Making a tool's arguments comparable between two runs.

use std::collections::HashSet;
use std::path::Path;

use dryturn_results::replace_in_texts;
use dryturn_trajectory::mask_varying;
use serde_json::Value;

use crate::scenario::Case;
use crate::vary::{edit_texts, mask_ids_and_times_in};
use crate::world::with_first_call_ids;

/// Hides what differs between any two runs of a scenario in the arguments of one tool.
pub(in crate::search) struct Mask<'a> {
    tool: &'a str,
    vary: Vec<String>,
    /// The texts in the script's calls. They are the same in every run, even those that look like an
    /// id or a time, so a refund of another order is not hidden.
    scripted: HashSet<String>,
}

impl<'a> Mask<'a> {
    pub(in crate::search) fn new(case: &Case, tool: &'a str) -> Self {
        let mut scripted = HashSet::new();
        let replies = case.scenario.script.replies().iter();
        for call in replies.flat_map(|reply| &reply.calls) {
            if let Ok(arguments) = call.arguments.object() {
                edit_texts(&mut arguments.clone(), &mut |text| {
                    scripted.insert(std::mem::take(text));
                });
            }
        }
        Self {
            tool,
            vary: case.setup.vary(),
            scripted,
        }
    }

    /// Whether `vary` names all of this tool's arguments.
    pub(in crate::search) fn hides_everything(&self) -> bool {
        self.vary.contains(&format!("{}:*", self.tool))
    }

    pub(in crate::search) fn apply(&self, arguments: &Value) -> Value {
        let mut masked = arguments.clone();
        edit_texts(&mut masked, &mut |text| {
            if self.scripted.contains(text) {
                return;
            }
            *text = with_first_call_ids(text).into_owned();
            mask_ids_and_times_in(text);
        });
        mask_varying(&mut masked, &self.vary, self.tool);
        masked
    }
}

/// Puts a variable's name in place of the run's own folder.
pub(in crate::search) fn mask_folder(arguments: &mut Value, folder: &Path) {
    let folder = folder.to_string_lossy();
    let folder = folder.trim_start_matches("./");
    replace_in_texts(arguments, folder, "$DRYTURN_RUN_DIR");
}

/// The keys that lead to the first field in which two values differ.
pub(in crate::search) fn first_difference<'v>(
    mut old: &'v Value,
    mut new: &'v Value,
) -> Vec<&'v str> {
    let mut path = Vec::new();
    while let (Value::Object(old_fields), Value::Object(new_fields)) = (old, new) {
        let mut keys = old_fields.keys().chain(new_fields.keys());
        let Some(key) = keys.find(|key| old.get(key) != new.get(key)) else {
            break;
        };
        path.push(key.as_str());
        old = &old[key];
        new = &new[key];
    }
    path
}
