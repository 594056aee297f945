//! Keeping users' and models' text from acting on a terminal or a CI log.

use std::fmt::{self, Display, Write};

/// Shows a value on one line, with everything that a terminal or a CI runner would obey escaped.
pub struct Inert<T>(pub T);

impl<T: Display> Display for Inert<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.to_string();
        for (at, letter) in text.char_indices() {
            if letter.is_control() || moves_text(letter) || is_illegal_in_xml(letter) {
                write!(f, "{}", letter.escape_default())?;
            } else if opens_a_ci_command(&text[..at], letter) {
                write!(f, "\\{letter}")?;
            } else {
                f.write_char(letter)?;
            }
        }
        Ok(())
    }
}

/// Unicode's controls of writing direction, and its line and paragraph separators.
fn moves_text(letter: char) -> bool {
    matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
}

fn is_illegal_in_xml(letter: char) -> bool {
    matches!(letter, '\u{fffe}' | '\u{ffff}')
}

/// GitHub obeys `::name::` at the start of a line, and it and Azure obey `##[` anywhere.
fn opens_a_ci_command(before: &str, letter: char) -> bool {
    match letter {
        ':' => before.ends_with(':') && before.trim_start() == ":",
        '[' => before.ends_with("##") || before.ends_with("##vso"),
        _ => false,
    }
}
