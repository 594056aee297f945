//! The line on which a load error lies, with a caret under the place.

use std::path::Path;
use std::sync::Arc;

use dryturn_model::dummy_for;
use dryturn_report::Inert;
use dryturn_results::Place;
use dryturn_text::{MAX_STORED_BYTES, read_text};
use unicode_width::UnicodeWidthStr;

/// Under a longer line, which a terminal wraps many times, a caret is no help.
const LONGEST_LINE: usize = 240;
/// A word of this length that has a digit may be a key, whatever stands beside it.
const SHORTEST_BARE_KEY: usize = 24;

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
    let is_in_a_word = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    let mut words = line.split(|letter| !is_in_a_word(letter));
    words.any(|word| {
        let is_bare_key =
            word.len() >= SHORTEST_BARE_KEY && word.bytes().any(|byte| byte.is_ascii_digit());
        is_bare_key || dummy_for(word, line).is_some()
    })
}
