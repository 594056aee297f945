//! The arguments of a request to a route, from its path, its query and its body.

use dryturn_messages::{Arguments, json_text};
use dryturn_model::DUMMY_KEY;
use dryturn_text::brief;
use dryturn_trajectory::same_value;
use serde_json::Value;

use super::form::{Form, given_twice, pairs};
use crate::shape::Shape;

/// The names under which APIs take a credential in the query, in lower case and with only letters.
const CREDENTIALS: [&str; 7] = ["key", "token", "auth", "sig", "jwt", "appkey", "appid"];
/// The endings of more such names. `page_token` and `sort_key` are arguments.
const CREDENTIAL_ENDINGS: [&str; 14] = [
    "apikey",
    "accesskey",
    "authkey",
    "secretkey",
    "consumerkey",
    "subscriptionkey",
    "apitoken",
    "accesstoken",
    "authtoken",
    "securitytoken",
    "secret",
    "password",
    "signature",
    "credential",
];

/// The parts of a request that give arguments.
pub(crate) struct RoutedRequest<'a> {
    pub(crate) path_values: Vec<(&'a str, String)>,
    pub(crate) query: &'a str,
    pub(crate) content_type: Option<&'a str>,
    pub(crate) body: &'a str,
}

impl RoutedRequest<'_> {
    /// The arguments for a tool with `schema`, or why they cannot be read.
    pub(crate) fn arguments(self, schema: &Value) -> Result<Arguments, String> {
        let shape = Shape::of(schema);
        let is_json = self.is_json()?;
        let mut form = Form::default();
        for (name, value) in self.path_values {
            form.add(name, value)?;
        }
        for pair in pairs(self.query) {
            let (name, value) = pair?;
            let is_credential = is_credential(&name) || value == DUMMY_KEY;
            if !is_credential || shape.declares(&name) {
                form.add(&name, value)?;
            }
        }
        if !is_json {
            for pair in pairs(self.body) {
                let (name, value) = pair?;
                form.add(&name, value)?;
            }
            return Ok(Value::from(form.typed(&shape)?).into());
        }

        let mut arguments = Arguments::parse(self.body).object()?.clone();
        for (name, value) in form.typed(&shape)? {
            match arguments.get(&name) {
                None => arguments[name] = value,
                Some(in_body) if is_the_same(in_body, &value) => {}
                Some(_) => return Err(given_twice(&name)),
            }
        }
        Ok(arguments.into())
    }

    /// Whether the body is JSON, as opposed to a form. `curl` and `urllib` label any body as a form.
    fn is_json(&self) -> Result<bool, String> {
        let label = self.content_type.unwrap_or_default();
        let kind = label.split(';').next().unwrap_or_default();
        let kind = kind.trim().to_ascii_lowercase();
        let body = self.body.trim_start();
        if body.is_empty() || body.starts_with('{') || kind.ends_with("json") {
            Ok(true)
        } else if kind.is_empty() || kind == "application/x-www-form-urlencoded" {
            Ok(false)
        } else {
            let kind = brief(kind);
            Err(format!("its body is {kind}, and not JSON or a form"))
        }
    }
}

/// A path cannot say whether its `17` is the body's number.
fn is_the_same(in_body: &Value, from_text: &Value) -> bool {
    same_value(in_body, from_text) || from_text.as_str() == Some(&json_text(in_body))
}

fn is_credential(name: &str) -> bool {
    let mut name = name.to_ascii_lowercase();
    name.retain(|letter| letter.is_ascii_alphabetic());
    CREDENTIALS.contains(&name.as_str()) || CREDENTIAL_ENDINGS.iter().any(|it| name.ends_with(it))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::RoutedRequest;

    fn read(query: &str, body: &str) -> Result<Value, String> {
        let schema = json!({
            "properties": {
                "pence": {"type": "integer"},
                "paid": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
                "code": {"type": ["integer", "string"]},
                "level": {"enum": [1, 2]},
                "ids": {"type": "array", "items": {"type": "integer"}},
                "lines": {"items": {"$ref": "#/$defs/line"}},
                "counts": {"type": "object", "additionalProperties": {"type": "number"}},
                "token": {},
            },
            "$defs": {"line": {"properties": {"pence": {"type": "integer"}}}},
        });
        let request = RoutedRequest {
            path_values: Vec::new(),
            query,
            content_type: None,
            body,
        };
        request.arguments(&schema)?.object().cloned()
    }

    #[test]
    fn text_nests_and_takes_the_declared_types() {
        for (form, arguments) in [
            ("pence=42&other=42", json!({"pence": 42, "other": "42"})),
            ("pence=042&code=7", json!({"pence": "042", "code": "7"})),
            ("paid=True&level=2", json!({"paid": true, "level": 2})),
            ("paid=&a=x+y%26", json!({"paid": null, "a": "x y&"})),
            ("a=1&a=1", json!({"a": "1"})),
            ("ids=1", json!({"ids": [1]})),
            ("ids=1&ids=1&ids=2", json!({"ids": [1, 1, 2]})),
            ("ids=%5B1,2%5D", json!({"ids": [1, 2]})),
            ("ids[]=2&a[]=2", json!({"ids": [2], "a": ["2"]})),
            ("counts[0]=1.5", json!({"counts": {"0": 1.5}})),
            ("a[4000000000]=x", json!({"a": {"4000000000": "x"}})),
            (
                "lines[1][pence]=2&lines%5B0%5D[pence]=1",
                json!({"lines": [{"pence": 1}, {"pence": 2}]}),
            ),
        ] {
            assert_eq!(read(form, ""), Ok(arguments.clone()), "{form}");
            assert_eq!(read("", form), Ok(arguments), "{form}");
        }
    }

    #[test]
    fn what_could_mean_two_things_is_refused() {
        let deep = format!("a{}=1", "[b]".repeat(33));
        let many = "a[]=1&".repeat(10_001);
        for (query, body, saying) in [
            ("pence=1&pence=2", "", "`pence` is given twice"),
            ("pence=1", "pence=2", "`pence` is given twice"),
            ("pence=1", r#"{"pence": 2}"#, "`pence` is given twice"),
            ("", r#"{"pence": 1, "pence": 2}"#, "not valid JSON"),
            ("a[b]=1&a[b][c]=1", "", "`a[b]` is given twice"),
            ("a[]=1&a[0]=2", "", "`a` is given twice"),
            ("a[][b]=1", "", "not a name"),
            ("a[b=1", "", "not a name"),
            ("=1", "", "not a name"),
            ("a=%ff", "", "not UTF-8"),
            (deep.as_str(), "", "limit of 32"),
            (many.as_str(), "", "limit of 10000"),
        ] {
            let why = read(query, body).unwrap_err();
            assert!(why.contains(saying), "{why}");
        }
        assert_eq!(read("a=1", r#"{"a": 1}"#), Ok(json!({"a": 1})));
    }

    #[test]
    fn a_credential_in_the_query_is_no_argument_unless_it_is_declared() {
        assert_eq!(
            read("key=a&X-Api-Key=b&access_token=c&page_token=d&token=e", ""),
            Ok(json!({"page_token": "d", "token": "e"}))
        );
    }
}
