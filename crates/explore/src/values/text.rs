//! What a piece of text looks like, and the words in it.

use serde_json::Value;

/// What a value looks like, whatever it is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Number,
    /// One word with a digit, a capital or a joining mark inside it, such as `T-17`.
    Code,
    Word,
    Phrase,
    Email,
    Url,
    /// A file's name or a host's: they cannot be told apart.
    Dotted,
    Path,
}

impl Form {
    pub(crate) fn of(value: &Value) -> Option<Self> {
        match value {
            Value::Number(_) => Some(Self::Number),
            Value::String(text) => Some(Self::of_text(text)),
            _ => None,
        }
    }

    pub(crate) fn of_text(text: &str) -> Self {
        let text = text.trim();
        let marks_code = |letter: char| !letter.is_lowercase() && letter.is_ascii();
        if text.contains(char::is_whitespace) && !text.starts_with(['/', '$']) {
            Self::Phrase
        } else if text.contains("://") {
            Self::Url
        } else if text.contains(['/', '\\']) || text.starts_with(['~', '$']) {
            Self::Path
        } else if text.contains('@') {
            Self::Email
        } else if text.contains('.') && text.parse::<f64>().is_err() {
            Self::Dotted
        } else if text.chars().skip(1).any(marks_code)
            || text.starts_with(|letter: char| letter.is_ascii_digit())
        {
            Self::Code
        } else {
            Self::Word
        }
    }
}

/// A word of running text.
#[derive(Debug)]
pub(crate) struct Token<'a> {
    pub(crate) text: &'a str,
    /// The word before it, which often names it, as in `ticket T-17`.
    pub(crate) label: &'a str,
    /// It is in quotes, or follows a colon.
    pub(crate) stands_out: bool,
    pub(crate) is_money: bool,
}

impl Token<'_> {
    pub(crate) fn number(&self) -> Option<f64> {
        let digits = self.text.trim_end_matches('%');
        let is_numeric = digits
            .chars()
            .all(|letter| letter.is_ascii_digit() || ".,-".contains(letter));
        let has_leading_zero =
            digits.len() > 1 && digits.starts_with('0') && !digits.starts_with("0.");
        if !is_numeric || has_leading_zero || digits.len() > 15 {
            return None;
        }
        digits.replace(',', "").parse().ok()
    }
}

pub(crate) fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    const QUOTES: [char; 3] = ['"', '\'', '`'];
    let mut label = "";
    let mut after_colon = false;
    let words = text.split_whitespace().flat_map(|word| {
        let is_url = word.contains("://");
        word.split_inclusive(move |letter| letter == '=' && !is_url)
    });
    words.filter_map(move |raw| {
        let opened = raw.trim_start_matches(['"', '\'', '`', '(', '[', '{', '<', '#', '*']);
        let word = opened.trim_end_matches([
            '"', '\'', '`', ')', ']', '}', '>', '.', ',', ';', ':', '!', '?', '=', '*',
        ]);
        let amount = word
            .strip_prefix(['£', '$', '€', '¥'])
            .filter(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit()));
        let token = Token {
            text: amount.unwrap_or(word),
            label,
            stands_out: after_colon || raw.starts_with(QUOTES),
            is_money: amount.is_some(),
        };
        after_colon = raw.ends_with([':', '=']);
        if !word.contains(char::is_alphanumeric) || raw.contains("..") {
            return None;
        }
        if !matches!(word, "is" | "was" | "of") {
            label = word;
        }
        Some(token)
    })
}
