//! One long run in each importer's format, made of the small log that its tests have.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Context;
use dryturn::trajectory::Trajectory;
use serde_json::Value;

/// How many calls each small log has.
const CALLS_IN_A_LOG: usize = 2;
/// An id under a key with one of these names the run itself, so every copy keeps it.
const IDS_OF_THE_RUN: [&str; 5] = ["session", "trace", "thread", "eval", "user"];

/// A log, and the list in it that is repeated to make it longer.
pub(super) struct SmallLog {
    pub(super) name: String,
    /// Its JSON documents, as one list.
    documents: Value,
    /// A JSON pointer into `documents`.
    repeated: String,
}

impl SmallLog {
    pub(super) fn all() -> anyhow::Result<Vec<Self>> {
        let folder = crate::root().join("crates/trajectory/tests/logs");
        let mut logs = Vec::new();
        for entry in std::fs::read_dir(folder)? {
            logs.push(Self::read(entry?.path())?);
        }
        logs.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(logs)
    }

    /// The list to repeat is the outermost one that gives one run with more calls.
    fn read(path: PathBuf) -> anyhow::Result<Self> {
        let name = path.file_name().context("a log has no name")?.display();
        let text = std::fs::read_to_string(&path)?;
        let documents = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
        let mut log = Self {
            name: name.to_string(),
            documents: documents.collect::<Result<_, _>>()?,
            repeated: String::new(),
        };
        let mut lists = Vec::new();
        find_lists(&log.documents, "", &mut lists);
        let count = 3 * CALLS_IN_A_LOG;
        for list in lists {
            log.repeated = list;
            let trajectory = log.with_calls(count)?.parse::<Trajectory>();
            if trajectory.is_ok_and(|trajectory| trajectory.calls.len() == count) {
                return Ok(log);
            }
        }
        anyhow::bail!("no list in {name} makes one longer run when it is repeated")
    }

    /// The text of one run with so many calls, which must be an even number.
    pub(super) fn with_calls(&self, count: usize) -> anyhow::Result<String> {
        let mut documents = self.documents.clone();
        let list = documents.pointer_mut(&self.repeated).context("no list")?;
        let mut ids = BTreeSet::new();
        find_ids(list, &mut ids);
        let original = list.to_string();
        let mut items = Vec::new();
        for copy in 0..count / CALLS_IN_A_LOG {
            let copy = with_fresh_ids(&original, &ids, copy);
            items.extend(serde_json::from_str::<Vec<Value>>(&copy)?);
        }
        *list = items.into();
        let lines = documents.as_array().into_iter().flatten();
        Ok(lines.map(|line| format!("{line}\n")).collect())
    }
}

/// Adds the pointer to each list in `value`, which is at `pointer`, before those inside that list.
fn find_lists(value: &Value, pointer: &str, lists: &mut Vec<String>) {
    if let Some(items) = value.as_array() {
        lists.push(pointer.to_owned());
        for (index, item) in items.iter().enumerate() {
            find_lists(item, &format!("{pointer}/{index}"), lists);
        }
    } else if let Some(fields) = value.as_object() {
        for (key, field) in fields {
            find_lists(field, &format!("{pointer}/{key}"), lists);
        }
    }
}

fn find_ids(value: &Value, ids: &mut BTreeSet<String>) {
    for item in value.as_array().into_iter().flatten() {
        find_ids(item, ids);
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        let key = key.to_ascii_lowercase();
        let is_id = key.ends_with("id") && !IDS_OF_THE_RUN.iter().any(|word| key.contains(word));
        match field.as_str() {
            Some(id) if is_id && !id.is_empty() => {
                ids.insert(id.to_owned());
            }
            _ => find_ids(field, ids),
        }
    }
}

/// An id is changed wherever it is a whole string, which may be in the JSON inside another string.
fn with_fresh_ids(json: &str, ids: &BTreeSet<String>, copy: usize) -> String {
    let mut json = json.to_owned();
    for id in ids {
        for end in ['"', '\\'] {
            json = json.replace(&format!("\"{id}{end}"), &format!("\"{id}-{copy}{end}"));
        }
    }
    json
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_small_log_makes_one_long_run() -> anyhow::Result<()> {
        let logs = SmallLog::all()?;
        assert!(!logs.is_empty());
        for log in logs {
            let trajectory: Trajectory = log.with_calls(40)?.parse()?;
            assert_eq!(trajectory.calls.len(), 40, "{}", log.name);
        }
        Ok(())
    }
}
