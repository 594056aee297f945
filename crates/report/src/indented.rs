//! A tool's result, laid out for reading.

use serde::de::IgnoredAny;
use serde_json::Value;

/// JSON up to this long stays on one line, unless it has an escape.
const ONE_LINE: usize = 100;
/// Deeper levels are indented no further, so that the text stays in proportion to the value.
const MOST_INDENTS: usize = 16;
/// Marks a text that holds JSON, which is shown without its quotes and escapes.
const IN_TEXT: &str = "(JSON in text) ";

/// `value` as JSON that is indented if it is long. A text in it shows its line breaks and quotes as
/// they are, and a text that holds JSON is laid out in the same way.
pub(crate) fn indented(value: &Value) -> String {
    let json = value.to_string();
    if json.len() <= ONE_LINE && !json.contains('\\') {
        return json;
    }
    let mut layout = Layout::default();
    layout.add_json(&json);
    layout.text
}

#[derive(Default)]
struct Layout {
    text: String,
    depth: usize,
}

impl Layout {
    /// It goes by the tokens of `json`, which is valid. Parsing would round long numbers, and drop
    /// a key that is there twice.
    fn add_json(&mut self, json: &str) {
        let mut rest = json.trim_start();
        while let Some(first) = rest.chars().next() {
            let mut length = first.len_utf8();
            let after = rest[length..].trim_start();
            match first {
                '"' => length = self.add_string_at_start_of(rest),
                '{' | '[' if after.starts_with(['}', ']']) => {
                    self.text.push(first);
                    self.text.push_str(&after[..1]);
                    length = rest.len() - after.len() + 1;
                }
                '{' | '[' => {
                    self.text.push(first);
                    self.depth += 1;
                    self.break_line();
                }
                '}' | ']' => {
                    self.depth = self.depth.saturating_sub(1);
                    self.break_line();
                    self.text.push(first);
                }
                ',' => {
                    self.text.push(',');
                    self.break_line();
                }
                ':' => self.text.push_str(": "),
                _ => self.text.push(first),
            }
            rest = rest[length..].trim_start();
        }
    }

    /// Gives the length of the string's token.
    fn add_string_at_start_of(&mut self, json: &str) -> usize {
        let mut strings = serde_json::Deserializer::from_str(json).into_iter::<String>();
        let Some(Ok(text)) = strings.next() else {
            // Half of a surrogate pair is valid JSON, and no text.
            self.text.push_str(json);
            return json.len();
        };
        if holds_json(&text) {
            self.text.push_str(IN_TEXT);
            // Each level doubles the backslashes of those within it, so there are few.
            self.add_json(&text);
        } else {
            self.add_text(&text);
        }
        strings.byte_offset()
    }

    fn add_text(&mut self, text: &str) {
        self.text.push('"');
        // Its further lines are set in, so that none passes for a field.
        self.depth += 1;
        for (number, line) in text.split('\n').enumerate() {
            if number > 0 {
                self.break_line();
            }
            self.text.push_str(line);
        }
        self.depth -= 1;
        self.text.push('"');
    }

    fn break_line(&mut self) {
        self.text.push('\n');
        for _ in 0..self.depth.min(MOST_INDENTS) {
            self.text.push_str("  ");
        }
    }
}

fn holds_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok()
}
