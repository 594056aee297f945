//! What may be written at a place in a file, according to the file's JSON Schema.

use serde_json::Value;

/// The forms that a value may take. There are none under a key that the schema lacks.
#[derive(Clone)]
pub(crate) struct Shape {
    root: &'static Value,
    forms: Vec<&'static Value>,
}

impl Shape {
    /// The shape of a whole value of the schema `root`.
    pub(crate) fn of(root: &'static Value) -> Self {
        let mut shape = Self::without_forms(root);
        shape.add(root);
        shape
    }

    fn without_forms(root: &'static Value) -> Self {
        Self {
            root,
            forms: Vec::new(),
        }
    }

    fn add(&mut self, schema: &'static Value) {
        let choices = ["anyOf", "oneOf", "allOf"]
            .iter()
            .find_map(|key| schema[key].as_array());
        if let Some(reference) = schema["$ref"].as_str() {
            if let Some(defined) = self.root.pointer(reference.trim_start_matches('#')) {
                self.add(defined);
            }
        } else if let Some(choices) = choices {
            for choice in choices {
                self.add(choice);
            }
        } else if schema.is_object() || *schema == true {
            self.forms.push(schema);
        }
    }

    /// The shape of the value under `key`.
    pub(crate) fn field(&self, key: &str) -> Self {
        let mut shape = Self::without_forms(self.root);
        for form in &self.forms {
            let declared = form["properties"].get(key);
            shape.add(declared.unwrap_or(&form["additionalProperties"]));
        }
        shape
    }

    /// The shape of an item of the list.
    pub(crate) fn item(&self) -> Self {
        let mut shape = Self::without_forms(self.root);
        for form in &self.forms {
            shape.add(&form["items"]);
        }
        shape
    }

    /// Whether any JSON may stand here, in which every key is the user's own.
    pub(crate) fn takes_any_json(&self) -> bool {
        let is_open = |form: &&Value| {
            ["type", "const", "enum"]
                .iter()
                .all(|key| form[key].is_null())
        };
        self.forms.iter().any(is_open)
    }

    /// Whether a value of this JSON type may stand here.
    pub(crate) fn takes(&self, kind: &str) -> bool {
        self.forms.iter().any(|form| has_type(form, kind))
    }

    /// Whether any text may stand here, and not only certain names.
    pub(crate) fn takes_any_text(&self) -> bool {
        let is_free = |form: &&Value| has_type(form, "string") && name(form).is_none();
        self.forms.iter().any(is_free)
    }

    /// The shortest of the names that may stand here.
    pub(crate) fn shortest_name(&self) -> Option<&'static str> {
        let names = self.forms.iter().filter_map(|form| name(form));
        names.min_by_key(|name| name.len())
    }

    /// Where text is wanted, turns each number and boolean in `value` into the text that was typed,
    /// as the YAML reader does. `typed` is the same value with those texts in it, or else null.
    pub(crate) fn restore_text(&self, value: &mut Value, typed: &Value) {
        if !has_a_number_or_boolean(value) || self.takes_any_json() {
            return;
        }
        match value {
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.field(key).restore_text(field, &typed[key]);
                }
            }
            Value::Array(items) => {
                let shape = self.item();
                for (position, item) in items.iter_mut().enumerate() {
                    shape.restore_text(item, &typed[position]);
                }
            }
            _ if !self.takes_any_text() => {}
            _ if typed.is_string() => *value = typed.clone(),
            _ => *value = value.to_string().into(),
        }
    }
}

fn has_type(form: &Value, kind: &str) -> bool {
    match &form["type"] {
        Value::Array(kinds) => kinds.iter().any(|it| it == kind),
        one => one == kind,
    }
}

fn name(form: &Value) -> Option<&str> {
    form["const"].as_str().or_else(|| form["enum"][0].as_str())
}

fn has_a_number_or_boolean(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().any(has_a_number_or_boolean),
        Value::Array(items) => items.iter().any(has_a_number_or_boolean),
        other => other.is_number() || other.is_boolean(),
    }
}
