//! Finding many values at once, each as a whole value or word, in one pass over a source.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, BuildError};
use regex::Regex;
use serde_json::Value;
use unicode_normalization::char::is_combining_mark;

use crate::checks::answer::composed;
use crate::checks::results::{MAX_QUOTED, json_within};
use crate::checks::text::{constant_regex, is_written_without_spaces};

static NUMERAL: LazyLock<Regex> =
    LazyLock::new(|| constant_regex(r"-?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?"));

/// Between two letters or digits, these make one word of them: `A-17`, `12.50`, `ann@shop.example`.
const JOINERS: [char; 4] = ['-', '.', '@', '+'];

/// Between two digits, these make one value of them: `10:30`, `05/12/2024`, `12,50`.
const DIGIT_JOINERS: [char; 3] = [':', '/', ','];

/// A value in the one spelling that it is looked up by.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Spelling {
    Number(String),
    Text(String),
}

impl Spelling {
    /// That of a text, a number or a boolean.
    pub(super) fn of(scalar: &Value) -> Self {
        let text = match scalar {
            Value::String(text) => composed(text).into_owned(),
            // Rust writes a float with no exponent.
            Value::Number(number) if number.is_f64() => {
                number.as_f64().unwrap_or_default().to_string()
            }
            other => other.to_string(),
        };
        let is_a_numeral = NUMERAL.find(&text).is_some_and(|it| it.len() == text.len());
        if is_a_numeral {
            Self::of_numeral(&text)
        } else {
            Self::Text(text)
        }
    }

    /// Whether it is a text with `piece` in it, in any case, as `#W999` has `w999` and `999`.
    /// A piece of a run of letters or of digits does not count.
    pub(super) fn is_built_around(&self, piece: &Self) -> bool {
        let (Self::Text(text), Self::Text(piece) | Self::Number(piece)) = (self, piece) else {
            return false;
        };
        let text = text.to_lowercase();
        let piece = piece.to_lowercase();
        let are_one_run = |one: Option<char>, other: Option<char>| {
            one.zip(other).is_some_and(|(one, other)| {
                (one.is_alphabetic() && other.is_alphabetic())
                    || (one.is_numeric() && other.is_numeric())
            })
        };
        piece.contains(char::is_alphanumeric)
            && text.match_indices(&piece).any(|(start, _)| {
                let before = &text[..start];
                let after = &text[start + piece.len()..];
                !are_one_run(before.chars().next_back(), piece.chars().next())
                    && !are_one_run(piece.chars().next_back(), after.chars().next())
            })
    }

    /// Leading zeros are kept, since `007` is a code and not 7.
    fn of_numeral(numeral: &str) -> Self {
        let digits = if numeral.contains('.') {
            numeral.trim_end_matches('0').trim_end_matches('.')
        } else {
            numeral
        };
        Self::Number(digits.replace(',', ""))
    }
}

/// Whether a text is found only in the case that it was written in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Case {
    Same,
    Any,
}

/// The values that are looked for.
pub(super) struct Wanted {
    numbers: HashSet<Spelling>,
    texts: HashSet<Spelling>,
    /// Each text in lower case, by its position in `searcher`, with the spellings that it has.
    patterns: Vec<Vec<Spelling>>,
    searcher: AhoCorasick,
}

impl Wanted {
    pub(super) fn new(values: impl Iterator<Item = Spelling>) -> Result<Self, BuildError> {
        let (numbers, texts): (HashSet<_>, HashSet<_>) =
            values.partition(|value| matches!(value, Spelling::Number(_)));
        let mut by_lower_case: HashMap<String, Vec<Spelling>> = HashMap::new();
        for spelling in &texts {
            if let Spelling::Text(text) = spelling
                && !text.trim().is_empty()
            {
                let spellings = by_lower_case.entry(text.to_ascii_lowercase()).or_default();
                spellings.push(spelling.clone());
            }
        }
        let (lower_case, patterns): (Vec<_>, Vec<_>) = by_lower_case.into_iter().unzip();
        let searcher = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .build(lower_case)?;
        Ok(Self {
            numbers,
            texts,
            patterns,
            searcher,
        })
    }

    /// Those that stand in `source`: in its values, its keys, or the JSON inside its texts.
    pub(super) fn in_value(&self, source: &Value, case: Case) -> HashSet<&Spelling> {
        let mut search = Search::new(self, case);
        search.value(source, 0);
        search.found
    }

    pub(super) fn in_text(&self, source: &str, case: Case) -> HashSet<&Spelling> {
        let mut search = Search::new(self, case);
        search.text(source, 0);
        search.found
    }
}

/// One source as it is being read.
struct Search<'w> {
    wanted: &'w Wanted,
    case: Case,
    found: HashSet<&'w Spelling>,
}

impl<'w> Search<'w> {
    fn new(wanted: &'w Wanted, case: Case) -> Self {
        let found = HashSet::new();
        Self {
            wanted,
            case,
            found,
        }
    }

    /// `quoted` counts the layers of JSON inside text that have been opened.
    fn value(&mut self, value: &Value, quoted: usize) {
        match value {
            Value::Null => {}
            Value::String(text) => self.text(text, quoted),
            Value::Array(items) => items.iter().for_each(|item| self.value(item, quoted)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.prose(key);
                    self.value(field, quoted);
                }
            }
            Value::Bool(_) | Value::Number(_) => self.note(&Spelling::of(value)),
        }
    }

    fn text(&mut self, text: &str, quoted: usize) {
        match json_within(text).filter(|_| quoted < MAX_QUOTED) {
            Some((place, json)) => {
                // A value may itself have brackets in it.
                self.note(&Spelling::Text(composed(text).into_owned()));
                self.value(&json, quoted + 1);
                self.prose(&text[..place.start]);
                self.prose(&text[place.end..]);
            }
            None => self.prose(text),
        }
    }

    fn prose(&mut self, text: &str) {
        let text = composed(text);
        let wanted = self.wanted;
        if !wanted.numbers.is_empty() {
            for numeral in NUMERAL.find_iter(&text) {
                if is_whole(&text, numeral.range()) {
                    self.note(&Spelling::of_numeral(numeral.as_str()));
                }
            }
        }
        let lower_case = text.to_ascii_lowercase();
        let matches = wanted.searcher.find_overlapping_iter(&lower_case);
        for found in matches.filter(|found| is_whole(&text, found.range())) {
            match self.case {
                Case::Same => self.note(&Spelling::Text(text[found.range()].to_owned())),
                Case::Any => self.found.extend(&wanted.patterns[found.pattern()]),
            }
        }
    }

    fn note(&mut self, spelling: &Spelling) {
        let Wanted { numbers, texts, .. } = self.wanted;
        self.found
            .extend(numbers.get(spelling).or_else(|| texts.get(spelling)));
    }
}

/// Whether the part of `text` at `place` is no piece of a longer word.
fn is_whole(text: &str, place: Range<usize>) -> bool {
    let part = &text[place.clone()];
    let before = text[..place.start].chars().rev();
    let after = text[place.end..].chars();
    let is_among_digits = !part.contains(char::is_alphabetic)
        && (digits_go_on(part.chars().next(), before.clone())
            || digits_go_on(part.chars().next_back(), after.clone()));
    !is_among_digits && !goes_on(before) && !goes_on(after)
}

/// Whether `edge` is a digit that the characters which lead away from it join to another.
fn digits_go_on(edge: Option<char>, mut outwards: impl Iterator<Item = char>) -> bool {
    edge.is_some_and(|it| it.is_ascii_digit())
        && outwards
            .next()
            .is_some_and(|it| DIGIT_JOINERS.contains(&it))
        && outwards.next().is_some_and(|it| it.is_ascii_digit())
}

/// Whether the characters that lead away from a word are more of it.
fn goes_on(mut outwards: impl Iterator<Item = char>) -> bool {
    let is_of_a_word = |letter: char| {
        (letter.is_alphanumeric() || letter == '_' || is_combining_mark(letter))
            && !is_written_without_spaces(letter)
    };
    match outwards.next() {
        Some(joiner) if JOINERS.contains(&joiner) => outwards.next().is_some_and(is_of_a_word),
        next => next.is_some_and(is_of_a_word),
    }
}
