//! The values that are written in patterns and in SQL.

use serde_json::Value;

use super::number;
use super::pool::sorted;
use super::regex::Regex;
use super::safe::is_harmless;
use crate::random::Random;

/// Each value in a pattern, with the key that it is under.
pub(crate) fn in_pattern(pattern: &Value) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    collect("", pattern, &mut found);
    found
}

fn collect(key: &str, pattern: &Value, found: &mut Vec<(String, Value)>) {
    match pattern {
        Value::Object(fields) => {
            for (inner, value) in sorted(fields) {
                match (inner.as_str(), value) {
                    ("$regex", Value::String(regex)) => {
                        let Some(regex) = Regex::parse(regex) else {
                            continue;
                        };
                        let mut random = Random::new(0, 0);
                        let samples = (0..4).filter_map(|_| regex.sample(&mut random));
                        found.extend(samples.map(|sample| (key.to_owned(), sample.into())));
                    }
                    // Part of an address or a path is another address or path.
                    ("$contains", Value::String(part)) if !is_harmless(part) => {}
                    _ if inner.starts_with('$') => collect(key, value, found),
                    _ => collect(inner, value, found),
                }
            }
        }
        Value::Array(items) => {
            for item in items {
                collect(key, item, found);
            }
        }
        Value::String(text) if text == "$any" || text == "$absent" => {}
        Value::String(_) | Value::Number(_) => found.push((key.to_owned(), pattern.clone())),
        Value::Bool(_) | Value::Null => {}
    }
}

/// What some SQL mentions. It is read word by word, so any dialect will do.
#[derive(Debug, Default)]
pub(crate) struct Sql {
    /// Each literal, with the column or parameter that was named last before it.
    pub(crate) literals: Vec<(String, Value)>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) tables: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    /// The table and column that it is compared with or assigned to.
    pub(crate) column: Option<(String, String)>,
}

impl Sql {
    pub(crate) fn read(sql: &str) -> Self {
        let mut read = Self::default();
        let mut last_name = "";
        let mut previous = "";
        for token in sql_tokens(sql) {
            if let Some(quoted) = token.strip_prefix('\'') {
                let text = quoted.trim_end_matches('\'');
                let unwrapped = text.trim_matches('%');
                if unwrapped == text || is_harmless(unwrapped) {
                    read.literals.push((last_name.to_owned(), unwrapped.into()));
                }
            } else if let Some(name) = token
                .strip_prefix(':')
                .filter(|name| !name.is_empty() && !name.starts_with(':'))
            {
                let table = read.tables.last().filter(|_| previous == "=");
                let column = table.map(|table| (table.clone(), last_name.to_owned()));
                read.parameters.push(Parameter {
                    name: name.to_owned(),
                    column,
                });
                last_name = name;
            } else if token.starts_with(|letter: char| letter.is_ascii_digit()) {
                if let Ok(literal) = token.parse() {
                    read.literals
                        .push((last_name.to_owned(), number::to_value(literal)));
                }
            } else if is_one_of(previous, &["from", "join", "into", "update"]) && token != "(" {
                read.tables.push(token.to_owned());
            } else if token.starts_with(char::is_alphabetic)
                && !is_one_of(token, &["in", "not", "like", "is", "between", "and", "or"])
            {
                last_name = token.rsplit('.').next().unwrap_or(token);
            }
            previous = token;
        }
        read
    }
}

/// Whether `token` is among `keywords`, in any case.
pub(super) fn is_one_of(token: &str, keywords: &[&str]) -> bool {
    keywords
        .iter()
        .any(|keyword| token.eq_ignore_ascii_case(keyword))
}

/// Quoted strings, words and single marks, without comments.
pub(super) fn sql_tokens(sql: &str) -> Vec<&str> {
    let in_word = |letter: char| letter.is_alphanumeric() || "_.:".contains(letter);
    let mut tokens = Vec::new();
    let mut rest = sql.trim_start();
    while let Some(first) = rest.chars().next() {
        let is_comment = rest.starts_with("--");
        let end = if is_comment {
            rest.find('\n')
        } else if first == '\'' {
            rest[1..].find('\'').map(|close| close + 2)
        } else if in_word(first) {
            rest.find(|letter| !in_word(letter))
        } else {
            Some(first.len_utf8())
        };
        let (token, after) = rest.split_at(end.unwrap_or(rest.len()));
        if !is_comment {
            // Without a cast such as `::int`.
            tokens.push(
                token
                    .split_once("::")
                    .filter(|_| first != '\'')
                    .map_or(token, |(word, _)| word),
            );
        }
        rest = after.trim_start();
    }
    tokens
}
