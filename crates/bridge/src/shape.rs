//! Reading a tool's schema through its references and unions.

use serde_json::Value;

/// How many `$ref`s and unions are followed for one value. A schema may refer to itself.
const MAX_ALTERNATIVES: usize = 64;

/// All that a tool's schema says about one value.
pub(crate) struct Shape<'a> {
    root: &'a Value,
    alternatives: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    /// The shape of a tool's whole arguments.
    pub(crate) fn of(schema: &'a Value) -> Self {
        Self::within(schema, vec![schema])
    }

    fn within(root: &'a Value, mut alternatives: Vec<&'a Value>) -> Self {
        let mut next = 0;
        while next < alternatives.len().min(MAX_ALTERNATIVES) {
            let schema = alternatives[next];
            let reference = schema["$ref"].as_str();
            alternatives.extend(reference.and_then(|it| root.pointer(it.strip_prefix('#')?)));
            for union in ["anyOf", "oneOf", "allOf"] {
                alternatives.extend(schema[union].as_array().into_iter().flatten());
            }
            next += 1;
        }
        Self { root, alternatives }
    }

    /// The value of `keyword` in each alternative that has it.
    pub(crate) fn says(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        let alternatives = self.alternatives.iter();
        alternatives.filter_map(move |schema| schema.get(keyword))
    }

    /// Whether some alternative names this JSON type.
    pub(crate) fn has_type(&self, name: &str) -> bool {
        self.says("type").any(|named| match named {
            Value::Array(names) => names.iter().any(|named| named == name),
            named => named == name,
        })
    }

    /// Whether `name` is among its `properties`.
    pub(crate) fn declares(&self, name: &str) -> bool {
        self.says("properties").any(|all| all.get(name).is_some())
    }

    pub(crate) fn property(&self, name: &str) -> Self {
        if !self.declares(name) {
            return Self::within(self.root, self.says("additionalProperties").collect());
        }
        let declared = self.says("properties").filter_map(|all| all.get(name));
        Self::within(self.root, declared.collect())
    }

    pub(crate) fn item(&self) -> Self {
        Self::within(self.root, self.says("items").collect())
    }
}
