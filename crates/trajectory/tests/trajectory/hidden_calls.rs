//! In every format, a log from which a call was moved or removed is read whole or refused.

use std::path::{Path, PathBuf};

use dryturn_trajectory::{Call, import};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::corpus::expected_of_logs;

/// Stands where a piece was taken out, until the log is written.
const GAP: &str = "\0gap";

/// A log's documents, as one list.
#[derive(Clone)]
struct Log(Value);

impl Log {
    fn read(path: &Path) -> Self {
        let text = std::fs::read_to_string(path).unwrap();
        let documents = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
        Self(documents.map(Result::unwrap).collect())
    }

    fn at(&self, pointer: &str) -> &Value {
        self.0.pointer(pointer).unwrap()
    }

    fn take(&mut self, pointer: &str) -> Value {
        std::mem::replace(self.0.pointer_mut(pointer).unwrap(), GAP.into())
    }

    /// Its calls, or `None` if it is refused.
    fn calls(mut self) -> Option<Vec<Call>> {
        close_gaps(&mut self.0);
        let lines: Vec<_> = self.0.as_array()?.iter().map(Value::to_string).collect();
        let runs = import(&lines.join("\n")).ok()?;
        Some(
            runs.into_iter()
                .flat_map(|run| run.trajectory.calls)
                .collect(),
        )
    }

    /// The pointers to its lists and objects whose JSON passes `test`, outermost first.
    fn pieces(&self, test: impl Fn(&str) -> bool) -> Vec<String> {
        let mut pieces = Vec::new();
        let mut unvisited = children(self.at(""), "");
        while let Some(pointer) = unvisited.pop() {
            let value = self.at(&pointer);
            if test(&value.to_string()) {
                unvisited.extend(children(value, &pointer));
                // An object with one key under another is only a wrapper, as of a span's string.
                if value.is_array()
                    || value.as_object().unwrap().len() > 1
                    || self.is_item(&pointer)
                {
                    pieces.push(pointer);
                }
            }
        }
        pieces
    }

    fn is_item(&self, pointer: &str) -> bool {
        self.at(parent(pointer)).is_array()
    }

    /// The objects around a piece, and the other items of the lists that it is in.
    fn hosts(&self, piece: &str) -> Vec<String> {
        let mut hosts = Vec::new();
        let mut around = piece;
        while !around.is_empty() {
            around = parent(around);
            if self.at(around).is_array() {
                let others = children(self.at(around), around).into_iter();
                hosts.extend(others.filter(|other| !is_within(piece, other)));
            } else {
                hosts.push(around.to_owned());
            }
        }
        hosts.retain(|host| self.at(host).is_object());
        hosts
    }
}

/// The pointers to the lists and objects directly inside `value`, which is at `pointer`.
fn children(value: &Value, pointer: &str) -> Vec<String> {
    let mut children = Vec::new();
    let mut add = |step: String, child: &Value| {
        if child.is_array() || child.is_object() {
            children.push(format!("{pointer}/{step}"));
        }
    };
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        add(index.to_string(), item);
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        add(key.replace('~', "~0").replace('/', "~1"), field);
    }
    children
}

fn parent(pointer: &str) -> &str {
    pointer.rsplit_once('/').unwrap().0
}

fn is_within(inner: &str, outer: &str) -> bool {
    format!("{inner}/").starts_with(&format!("{outer}/"))
}

fn close_gaps(value: &mut Value) {
    if let Some(items) = value.as_array_mut() {
        items.retain(|item| item != GAP);
        items.iter_mut().for_each(close_gaps);
    } else if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, field| field != GAP);
        fields.values_mut().for_each(close_gaps);
    }
}

/// Whether some JSON has a tool's name at the end of a string, perhaps inside another string.
fn names(json: &str, tool: &str) -> bool {
    let starts = ['"', '-'];
    starts.iter().any(|start| {
        json.contains(&format!("{start}{tool}\"")) || json.contains(&format!("{start}{tool}\\"))
    })
}

/// The longest word of a call's result, by which that result is found in the log.
fn word_of_result(call: &Call) -> Option<String> {
    fn longest(value: &Value) -> Option<&str> {
        let words: Vec<_> = match value {
            Value::String(text) => text
                .split(|letter: char| !letter.is_ascii_alphanumeric())
                .collect(),
            Value::Array(items) => items.iter().filter_map(longest).collect(),
            Value::Object(fields) => fields.values().filter_map(longest).collect(),
            _ => Vec::new(),
        };
        words.into_iter().max_by_key(|word| word.len())
    }
    longest(call.result.as_ref()?).map(str::to_owned)
}

fn count(calls: &[Call], tool: &str) -> usize {
    calls.iter().filter(|call| call.name == tool).count()
}

/// How a piece of a log is hidden.
#[derive(Clone, Debug)]
struct Hiding {
    host: prop::sample::Index,
    key: String,
    with_result: bool,
    is_nested: bool,
    is_text: bool,
}

fn hiding() -> impl Strategy<Value = Hiding> {
    let choices = (
        any::<prop::sample::Index>(),
        "x[a-z]{3,8}",
        any::<[bool; 3]>(),
    );
    choices.prop_map(|(host, key, [with_result, is_nested, is_text])| Hiding {
        host,
        key,
        with_result,
        is_nested,
        is_text,
    })
}

impl Hiding {
    /// The log with `piece` moved, and where to. It is `None` if there is no object to move it into.
    fn apply(&self, log: &Log, piece: &str, results: &[String]) -> Option<(Log, String)> {
        let mut moved = vec![piece];
        if self.with_result {
            // The outermost pieces that have the result and not the call.
            for result in results {
                let overlaps = |other: &&str| is_within(result, other) || is_within(other, result);
                if log.is_item(result) && !moved.iter().any(overlaps) {
                    moved.push(result);
                }
            }
        }
        let mut hosts = log.hosts(piece);
        hosts.retain(|host| !moved.iter().any(|piece| is_within(host, piece)));
        if hosts.is_empty() {
            return None;
        }
        let host = self.host.get(&hosts);

        let mut log = log.clone();
        let mut hidden = log.take(piece);
        if moved.len() > 1 {
            let mut all = vec![hidden];
            all.extend(moved[1..].iter().map(|result| log.take(result)));
            hidden = all.into();
        }
        if self.is_nested {
            hidden = json!({"note": "n", "more": [{"of": hidden}]});
        }
        if self.is_text {
            hidden = hidden.to_string().into();
        }
        log.0.pointer_mut(host).unwrap()[&self.key] = hidden;
        Some((log, host.clone()))
    }
}

/// The changes to one log that lose a call, after `tries` hidings of each piece that names one.
fn losses(path: &Path, tries: usize) -> Vec<String> {
    let config = Config {
        rng_seed: RngSeed::Fixed(16),
        ..Config::default()
    };
    let mut runner = TestRunner::new(config);
    let hidings = hiding();
    let log = Log::read(path);
    let calls = log.clone().calls().unwrap_or_default();
    let mut tools: Vec<_> = calls.iter().map(|call| &call.name).collect();
    tools.sort();
    tools.dedup();

    let mut losses = Vec::new();
    for tool in tools {
        let loses_a_call = |log: Log| {
            log.calls()
                .is_some_and(|read| count(&read, tool) < count(&calls, tool))
        };
        let calls_of_tool = calls.iter().filter(|call| call.name == *tool);
        let words: Vec<_> = calls_of_tool.filter_map(word_of_result).collect();
        let has_result = |json: &str| words.iter().any(|word| json.contains(word));
        let results = log.pieces(has_result);
        for piece in log.pieces(|json| names(json, tool)) {
            let place = format!("{}: `{tool}` at {piece}", path.display());
            let leaves_result =
                words.len() == count(&calls, tool) && !has_result(&log.at(&piece).to_string());
            if leaves_result {
                let mut without = log.clone();
                without.take(&piece);
                if loses_a_call(without) {
                    losses.push(format!("{place} was removed"));
                }
            }
            for _ in 0..tries {
                let hiding = hidings.new_tree(&mut runner).unwrap().current();
                if let Some((changed, host)) = hiding.apply(&log, &piece, &results)
                    && loses_a_call(changed)
                {
                    losses.push(format!("{place} was moved to {host}: {hiding:?}"));
                    break;
                }
            }
        }
    }
    losses
}

fn small_logs() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/logs");
    let entries = std::fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn every_small_log_has_its_two_calls_where_they_can_be_found() {
    for path in small_logs() {
        let log = Log::read(&path);
        let calls = log.clone().calls().unwrap();
        let tools: Vec<_> = calls.iter().map(|call| &call.name).collect();
        assert_eq!(tools, ["lookup", "refund"], "{}", path.display());
        let pieces = log.pieces(|json| names(json, "refund"));
        assert!(!pieces.is_empty(), "{}", path.display());
    }
}

#[test]
fn a_call_that_is_moved_or_removed_is_never_lost() {
    let losses: Vec<_> = small_logs()
        .iter()
        .flat_map(|path| losses(path, 24))
        .collect();
    assert!(losses.is_empty(), "{}", losses.join("\n"));
}

#[test]
#[ignore = "needs DRYTURN_CORPUS"]
fn no_call_is_lost_from_a_log_of_the_corpus() {
    let logs = expected_of_logs();
    let losses: Vec<_> = logs.iter().flat_map(|(path, _)| losses(path, 6)).collect();
    assert!(losses.is_empty(), "{}", losses.join("\n"));
}
