//! Keeping users' and models' text from acting on a terminal or a CI log.

use std::fmt::{self, Display, Write};

/// Shows a value on one line, with everything that a terminal or a CI runner would obey escaped.
pub struct Inert<T>(pub T);

impl<T: Display> Display for Inert<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.to_string();
        let mut previous = ' ';
        for (at, letter) in text.char_indices() {
            let reorders = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}');
            // XML cannot hold these.
            let is_no_character = matches!(letter, '\u{fffe}' | '\u{ffff}');
            // GitHub obeys `::name::` at the start of a line, and it and Azure obey `##[` anywhere.
            let commands = (letter == ':' && previous == ':' && text[..at].trim_start() == ":")
                || (letter == '[' && (text[..at].ends_with("##") || text[..at].ends_with("##vso")));
            match letter {
                _ if letter.is_control() || reorders || is_no_character => {
                    write!(f, "{}", letter.escape_default())?
                }
                _ if commands => write!(f, "\\{letter}")?,
                _ => f.write_char(letter)?,
            }
            previous = letter;
        }
        Ok(())
    }
}
