//! The line on which a load error lies, with a caret under the place.

use std::path::Path;
use std::sync::Arc;

use dryturn_model::{dummy_for, keep_secret};
use dryturn_report::Inert;
use dryturn_results::Place;
use dryturn_text::{MAX_STORED_BYTES, read_text};
use unicode_width::UnicodeWidthStr;

/// Under a longer line, which a terminal wraps many times, a caret is no help.
const LONGEST_LINE: usize = 240;
/// A word of this length that has a digit may be a key, whatever stands beside it.
const SHORTEST_BARE_KEY: usize = 24;
/// So many letters and digits with no break are a generated key, and hardly a name.
const SHORTEST_GENERATED_PART: usize = 16;

/// Keeps the last file that it read, since a file's errors come together.
#[derive(Default)]
pub(super) struct Excerpts {
    file: Arc<str>,
    text: String,
}

impl Excerpts {
    /// Two lines to print, unless the place has no line that is fit to show.
    pub(super) fn at(&mut self, place: &Place) -> Option<String> {
        let index = (place.line as usize).checked_sub(1)?;
        let lines = self.text_of(&place.file).lines();
        let line = lines.clone().nth(index)?;
        // A value may stand on the line under its name.
        let mut with_the_one_above = lines.take(index + 1).skip(index.saturating_sub(1));
        if with_the_one_above.any(|it| it.chars().count() > LONGEST_LINE || may_hold_a_key(it)) {
            return None;
        }
        let line = line.replace('\t', " ");
        let letters_before = (place.column as usize).saturating_sub(1);
        let before: String = line.chars().take(letters_before).collect();
        let indent = " ".repeat(Inert(before).to_string().width());
        let number = place.line;
        Some(format!(
            "{number:>6} | {}\n{:>6} | {indent}^",
            Inert(line),
            ""
        ))
    }

    /// Has the generated keys on the line of `place` removed from all output. The message may quote
    /// one, as when a missing space makes it part of an unknown name.
    pub(super) fn keep_keys_secret(&mut self, place: &Place) {
        let Some(index) = (place.line as usize).checked_sub(1) else {
            return;
        };
        let line = self.text_of(&place.file).lines().nth(index);
        for word in words(line.unwrap_or_default()) {
            let is_generated = |part| is_long_with_a_digit(part, SHORTEST_GENERATED_PART);
            if word.split(['_', '-']).any(is_generated) {
                keep_secret(word);
            }
        }
    }

    fn text_of(&mut self, file: &Arc<str>) -> &str {
        if self.file != *file {
            self.file = file.clone();
            // A pipe cannot be read again, and Rust source may not be on this machine.
            let path = Some(Path::new(&**file)).filter(|path| path.is_file());
            let text = path.and_then(|path| read_text(path, MAX_STORED_BYTES).ok());
            self.text = text.unwrap_or_default();
        }
        &self.text
    }
}

/// The keys in a file that did not load are not known yet, so nothing else would remove them.
fn may_hold_a_key(line: &str) -> bool {
    words(line).any(|word| {
        // Database clients take a password as `-pPASSWORD`.
        let is_password_flag = word.strip_prefix("-p").is_some_and(|rest| !rest.is_empty());
        is_password_flag
            || is_long_with_a_digit(word, SHORTEST_BARE_KEY)
            || dummy_for(word, line).is_some()
    })
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_-".contains(letter))
}

fn is_long_with_a_digit(word: &str, shortest: usize) -> bool {
    word.len() >= shortest && word.bytes().any(|byte| byte.is_ascii_digit())
}
