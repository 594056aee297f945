//! Finding any number of secrets in one pass, whole or cut short.
//!
//! One automaton holds the first and the last bytes of each. A hit is then followed as far as the
//! text agrees with the secret.

use std::io::{self, Read};
use std::ops::Range;

use aho_corasick::AhoCorasick;

/// The fewest bytes that are told from ordinary text.
pub(super) const SHORTEST: usize = 8;
/// The fewest bytes of a secret that count where it is not certain that the text was cut.
const SHORTEST_PIECE: usize = 16;
/// What dryturn puts where it cuts a text.
const CUT: &[u8] = "…".as_bytes();

/// One spelling of a secret.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pattern {
    text: String,
    /// How many bytes at its start are only context.
    before: usize,
    /// How many at its end are.
    after: usize,
}

impl Pattern {
    pub(super) fn anywhere(text: String) -> Self {
        Self {
            text,
            before: 0,
            after: 0,
        }
    }

    pub(super) fn in_context(before: &str, secret: &str, after: &str) -> Self {
        Self {
            text: format!("{before}{secret}{after}"),
            before: before.len(),
            after: after.len(),
        }
    }

    /// Its first bytes and its last.
    fn ends(&self) -> [&[u8]; 2] {
        let bytes = self.text.as_bytes();
        let length = bytes.len().min(SHORTEST);
        [&bytes[..length], &bytes[bytes.len() - length..]]
    }

    /// What to remove, given that its first bytes are at `start`.
    fn starting_at(&self, text: &[u8], start: usize) -> Option<Range<usize>> {
        let length = shared(self.text.bytes(), text[start..].iter().copied());
        let rest = &text[start + length..];
        if length == self.text.len() {
            let secret = start + self.before..start + length - self.after;
            return (!self.is_part_of_something_else(text, &secret)).then_some(secret);
        }
        let may_be_cut = rest.is_empty() || rest.starts_with(b"...");
        self.is_a_piece(length, rest.starts_with(CUT), may_be_cut)
            .then_some(start..start + length)
    }

    /// What to remove, given that its last bytes end at `end`, if its first are missing.
    fn ending_at(&self, text: &[u8], end: usize) -> Option<Range<usize>> {
        let length = shared(self.text.bytes().rev(), text[..end].iter().rev().copied());
        let rest = &text[..end - length];
        let may_be_cut = rest.is_empty() || rest.ends_with(b"...");
        let is_found =
            length < self.text.len() && self.is_a_piece(length, rest.ends_with(CUT), may_be_cut);
        is_found.then_some(end - length..end)
    }

    /// Whether `length` bytes of it are a piece of the secret. Keys of one kind begin alike, so a
    /// short likeness counts only at a cut.
    fn is_a_piece(&self, length: usize, is_cut: bool, may_be_cut: bool) -> bool {
        if self.before > 0 {
            return false;
        }
        let is_most = length * 2 > self.text.len();
        is_cut || (length >= SHORTEST_PIECE && (may_be_cut || is_most))
    }

    /// Whether digits are only part of a longer number, or a word the start of a longer value.
    fn is_part_of_something_else(&self, text: &[u8], found: &Range<usize>) -> bool {
        let next = text.get(found.end);
        if self.before > 0 {
            return next.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'-');
        }
        let previous = text[..found.start].last();
        self.text.bytes().all(|byte| byte.is_ascii_digit())
            && (next.is_some_and(u8::is_ascii_digit)
                || previous.is_some_and(|byte| byte.is_ascii_digit() || *byte == b'.'))
    }
}

/// How many bytes two sequences begin with alike.
fn shared(one: impl Iterator<Item = u8>, other: impl Iterator<Item = u8>) -> usize {
    one.zip(other).take_while(|(a, b)| a == b).count()
}

pub(super) struct Finder {
    patterns: Vec<Pattern>,
    /// The two [`Pattern::ends`] of each pattern in turn.
    ends: AhoCorasick,
}

impl Finder {
    pub(super) fn new(patterns: Vec<Pattern>) -> Self {
        #[expect(
            clippy::expect_used,
            reason = "no secret may pass for lack of a finder"
        )]
        let ends = AhoCorasick::new(patterns.iter().flat_map(Pattern::ends))
            .expect("it takes billions of patterns to overflow the automaton");
        Self { patterns, ends }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// A quick look, which is never wrong when it says no.
    pub(super) fn may_find(&self, text: &[u8]) -> bool {
        self.ends.is_match(text)
    }

    /// [`may_find`](Self::may_find) for a text of any size.
    pub(super) fn may_find_in(&self, reader: impl Read) -> io::Result<bool> {
        if self.is_empty() {
            return Ok(false);
        }
        let first = self.ends.stream_find_iter(reader).next().transpose()?;
        Ok(first.is_some())
    }

    /// Where the secrets in `text` are, in order and apart.
    pub(super) fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        if self.is_empty() {
            return found;
        }
        for hit in self.ends.find_overlapping_iter(text) {
            let number = hit.pattern().as_usize();
            let pattern = &self.patterns[number / 2];
            if number.is_multiple_of(2) {
                found.extend(pattern.starting_at(text, hit.start()));
            } else {
                found.extend(pattern.ending_at(text, hit.end()));
            }
        }
        found.sort_by_key(|range| range.start);
        let mut apart: Vec<Range<usize>> = Vec::new();
        for range in found {
            match apart.last_mut() {
                Some(last) if range.start < last.end => last.end = last.end.max(range.end),
                _ => apart.push(range),
            }
        }
        apart
    }
}
