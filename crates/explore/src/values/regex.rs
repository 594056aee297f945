//! Text that matches a regular expression.

use regex_syntax::hir::{Class, Hir, HirKind};

use super::safe::is_harmless;
use crate::random::Random;

const MAX_LENGTH: usize = 128;
const ALPHABET: &str = "abcABC0123456789defghijklmnopqrstuvwxyzDEFGHIJKLMNOPQRSTUVWXYZ-_";

#[derive(Clone, Debug)]
pub(crate) struct Regex(Hir);

impl Regex {
    pub(crate) fn parse(pattern: &str) -> Option<Self> {
        regex_syntax::parse(pattern).ok().map(Self)
    }

    /// `None` if the text that was drawn could be an address or a path.
    pub(crate) fn sample(&self, random: &mut Random) -> Option<String> {
        let mut text = String::new();
        let mut steps = 4 * MAX_LENGTH;
        write(&self.0, random, &mut text, &mut steps)?;
        (text.len() <= MAX_LENGTH && is_harmless(&text)).then_some(text)
    }
}

fn write(hir: &Hir, random: &mut Random, text: &mut String, steps: &mut usize) -> Option<()> {
    *steps = steps.checked_sub(1)?;
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(str::from_utf8(&literal.0).ok()?),
        HirKind::Class(class) => {
            // Only the first few that fit, so that two draws sometimes agree.
            let fitting = ALPHABET
                .chars()
                .filter(|letter| holds(class, *letter))
                .take(4);
            text.push(random.weighted(fitting.map(|letter| (letter, 1.0)))?);
        }
        HirKind::Repetition(repetition) => {
            let wanted = repetition.min.saturating_add(random.below(3) as u32);
            for _ in 0..wanted.min(repetition.max.unwrap_or(u32::MAX)) {
                write(&repetition.sub, random, text, steps)?;
            }
        }
        HirKind::Capture(capture) => write(&capture.sub, random, text, steps)?,
        HirKind::Concat(parts) => {
            for part in parts {
                write(part, random, text, steps)?;
            }
        }
        HirKind::Alternation(choices) => write(random.pick(choices)?, random, text, steps)?,
    }
    Some(())
}

fn holds(class: &Class, letter: char) -> bool {
    match class {
        Class::Unicode(class) => class
            .iter()
            .take_while(|range| range.start() <= letter)
            .any(|range| letter <= range.end()),
        Class::Bytes(class) => class
            .iter()
            .any(|range| (range.start()..=range.end()).contains(&(letter as u8))),
    }
}
