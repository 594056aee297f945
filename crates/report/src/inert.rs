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
        '[' => bracket_would_open_a_command(before.as_bytes()),
        _ => false,
    }
}

fn bracket_would_open_a_command(before: &[u8]) -> bool {
    before.ends_with(b"##") || before.ends_with(b"##vso")
}

/// JSON, or YAML that is quoted like it, with the same value and nothing that a CI runner would obey.
/// Text that has been through [`Inert`] is left as it is.
///
/// ```
/// assert_eq!(dryturn_report::inert_json(br#"["a ##[error]"]"#), br#"["a ##\u005berror]"]"#);
/// ```
pub fn inert_json(json: &[u8]) -> Vec<u8> {
    let mut inert = Vec::with_capacity(json.len());
    for piece in json.split_inclusive(|byte| *byte == b'[') {
        match piece.strip_suffix(b"[") {
            Some(before) if bracket_would_open_a_command(before) => {
                inert.extend_from_slice(before);
                inert.extend_from_slice(br"\u005b");
            }
            _ => inert.extend_from_slice(piece),
        }
    }
    inert
}
