//! The fields that a check's pattern tests, held against the schema that describes them.

use dryturn_agent::Agent;
use dryturn_text::{brief, did_you_mean};
use dryturn_trajectory::{Args, Pattern, field_at};
use serde_json::{Map, Value, json};

use super::finding::Finding;
use super::needs::{ANY_TOOL, names_tool};

/// How many `$ref`s and alternatives are followed, so that a schema which refers to itself ends.
const MAX_DEPTH: usize = 32;

/// A pattern, and the value that it tests.
#[derive(Clone)]
pub(super) struct Tested {
    pub(super) owner: Owner,
    /// The field that the pattern is for, if it is not for the whole value.
    pub(super) key: Option<String>,
    pub(super) pattern: Pattern,
}

#[derive(Clone)]
pub(super) enum Owner {
    ArgumentsOf(String),
    Answer,
}

/// What a schema says of a field.
enum Declaration<'s> {
    Declared(&'s Value),
    /// The object that would hold it lists only these.
    Lacking(&'s Map<String, Value>),
    Silent,
}

impl Tested {
    /// The paths of its fields that a schema of `agent` declares. Such a field may be left out.
    pub(super) fn declared_paths(&self, agent: &Agent) -> Vec<String> {
        let schemas = self.schemas(agent);
        let is_declared = |path: &String| {
            let mut declarations = schemas.iter().map(|schema| declaration(schema, path));
            declarations.any(|declaration| matches!(declaration, Declaration::Declared(_)))
        };
        self.fields()
            .into_iter()
            .map(|(path, _)| path)
            .filter(is_declared)
            .collect()
    }

    /// Fails if the schema shows that the pattern can never match.
    pub(super) fn can_match(&self, agent: &Agent) -> Result<(), String> {
        let owner = match &self.owner {
            Owner::ArgumentsOf(tool) if tool == ANY_TOOL => return Ok(()),
            Owner::ArgumentsOf(tool) => format!("the `parameters` of {tool}"),
            Owner::Answer => "`final_answer`".to_owned(),
        };
        let Some(&schema) = self.schemas(agent).first() else {
            return Ok(());
        };
        for (path, pattern) in self.fields() {
            match declaration(schema, &path) {
                Declaration::Lacking(listed) if !pattern.matches_field(None, Args::Exact) => {
                    let name = path.rsplit('.').next().unwrap_or(&path);
                    let suggestion = did_you_mean(name, listed.keys().map(String::as_str));
                    return Err(format!(
                        "there is no `{path}` in {owner}, so this check could never miss{suggestion}"
                    ));
                }
                Declaration::Declared(field) if !can_compare(&pattern, field) => {
                    return Err(format!(
                        "`{path}` has the type {} in {owner}, so {} could never match it; \
                         write a value of that type, and a CSV cell as `{{{{column|json}}}}`",
                        field["type"],
                        brief(&pattern)
                    ));
                }
                Declaration::Declared(field) if is_outside_the_enum(&pattern, field) => {
                    return Err(format!(
                        "`{path}` is one of {} in {owner}, so {} could never match it",
                        brief(&field["enum"]),
                        brief(&pattern)
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn schemas<'a>(&self, agent: &'a Agent) -> Vec<&'a Value> {
        match &self.owner {
            Owner::Answer => agent
                .answer_schema()
                .iter()
                .map(|schema| schema.json())
                .collect(),
            Owner::ArgumentsOf(name) => {
                let specs = agent.all_tools().into_iter().map(|tool| tool.spec());
                let named = specs.filter(|spec| names_tool(name, &spec.name));
                named.map(|spec| &spec.parameters).collect()
            }
        }
    }

    fn fields(&self) -> Vec<(String, Pattern)> {
        let inner = self.pattern.fields();
        let Some(key) = &self.key else { return inner };
        let mut fields = vec![(key.clone(), self.pattern.clone())];
        fields.extend(
            inner
                .into_iter()
                .map(|(path, part)| (under(key, &path), part)),
        );
        fields
    }
}

/// The path of something at `path` within the field `key`.
fn under(key: &str, path: &str) -> String {
    if path.is_empty() {
        key.to_owned()
    } else {
        format!("{key}.{path}")
    }
}

fn declaration<'s>(schema: &'s Value, path: &str) -> Declaration<'s> {
    look_up(schema, schema, path, MAX_DEPTH)
}

fn look_up<'s>(root: &'s Value, schema: &'s Value, path: &str, depth: usize) -> Declaration<'s> {
    let Some(depth) = depth.checked_sub(1) else {
        return Declaration::Silent;
    };
    if let Some(target) = referred(root, schema) {
        return look_up(root, target, path, depth);
    }
    if let Some(field) = schema["properties"].get(path) {
        return Declaration::Declared(field);
    }
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    let item = schema
        .get("items")
        .filter(|_| name.parse::<usize>().is_ok());
    if let Some(part) = schema["properties"].get(name).or(item) {
        return if rest.is_empty() {
            Declaration::Declared(part)
        } else {
            look_up(root, part, rest, depth)
        };
    }
    let lists = ["anyOf", "oneOf", "allOf"]
        .into_iter()
        .filter_map(|key| schema[key].as_array());
    let mut alternatives = lists.flatten().peekable();
    if alternatives.peek().is_some() {
        // Each level of alternatives halves the depth, which keeps a wide recursive schema cheap.
        let mut found = alternatives.map(|alternative| look_up(root, alternative, path, depth / 2));
        // Another alternative may give it another type, so none is reported.
        let is_declared = found.any(|found| matches!(found, Declaration::Declared(_)));
        return if is_declared {
            Declaration::Declared(&Value::Null)
        } else {
            Declaration::Silent
        };
    }
    let takes_others = schema.get("patternProperties").is_some()
        || schema
            .get("additionalProperties")
            .is_some_and(|others| *others != false);
    match schema["properties"].as_object() {
        Some(listed) if !listed.is_empty() && !takes_others => Declaration::Lacking(listed),
        _ => Declaration::Silent,
    }
}

fn referred<'s>(root: &'s Value, schema: &Value) -> Option<&'s Value> {
    root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
}

/// Whether the field lists its values, and `pattern` matches neither one of them nor their absence.
fn is_outside_the_enum(pattern: &Pattern, field: &Value) -> bool {
    let Some(values) = field["enum"].as_array() else {
        return false;
    };
    let mut possible = values.iter().map(Some).chain([None]);
    !possible.any(|value| pattern.matches_field(value, Args::Subset))
}

/// Whether `pattern` tests for a type that the field may have.
fn can_compare(pattern: &Pattern, field: &Value) -> bool {
    let compares_with = |kind: &Value| match kind.as_str() {
        Some("string") => pattern.can_read(&json!("")),
        Some("integer" | "number") => pattern.can_read(&json!(0)),
        Some("boolean") => pattern.can_read(&json!(true)),
        Some("null") => pattern.matches(&Value::Null, Args::Exact),
        // The fields within an object or a list are held against their own types.
        _ => true,
    };
    match &field["type"] {
        Value::Array(kinds) => kinds.iter().any(compares_with),
        kind => compares_with(kind),
    }
}

/// Whether the field `key` of `value` matches, and what it is.
pub(super) fn field_matches<'r>(
    value: &'r Value,
    key: &str,
    pattern: &Pattern,
    is_optional: &dyn Fn(&str) -> bool,
) -> Finding<'r> {
    let found = field_at(value, key);
    let mut unreadable = pattern.unreadable(found, &|path| is_optional(&under(key, path)));
    if let Some(unreadable) = &mut unreadable {
        unreadable.path = under(key, &unreadable.path);
    }
    let happened = move || match found {
        Some(found) => format!("it is {}", brief(found)),
        None => format!("it is absent from {}", brief(value)),
    };
    Finding::new(pattern.matches_field(found, Args::Exact), happened).despite(unreadable)
}
