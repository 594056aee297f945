//! Every way in which new text comes to be. None may name a real address, or a file outside the run.

use super::name::Role;
use super::text::Form;
use crate::random::Random;

/// Stands for the run's folder, which differs from run to run. See [`Player::set_folder`](crate::Player::set_folder).
pub const FOLDER: &str = "${DRYTURN_RUN_DIR}";

/// Few, so that one call often names what another made.
pub(crate) const WORDS: [&str; 3] = ["alpha", "beta", "gamma"];

/// For a schema that wants a phone number as a number.
pub(crate) const RESERVED_PHONE: u64 = 12_025_550_100;

pub(crate) fn made_up(random: &mut Random, role: Role, scratch: &str) -> String {
    let word = random.one_of(WORDS);
    let digit = 1 + random.below(3);
    match role {
        Role::Email => format!("{word}@example.com"),
        Role::Url => format!("https://{word}.invalid/"),
        Role::Host if random.chance(0.5) => format!("192.0.2.{digit}"),
        Role::Host => format!("{word}.invalid"),
        Role::Phone => format!("+1202555010{digit}"),
        Role::Path if random.chance(0.2) => scratch.to_owned(),
        Role::Path => format!("{scratch}/{word}.txt"),
        Role::Date => made_up_date(random).to_owned(),
        Role::DateTime => format!("{}T1{digit}:00:00Z", made_up_date(random)),
        Role::Time => format!("1{digit}:00"),
        Role::Uuid => format!("00000000-0000-4000-8000-00000000000{digit}"),
        Role::Other if random.chance(0.1) => format!("{word}@example.com"),
        // Nearly any text holds these, so a search or a replacement finds something.
        Role::Prose if random.chance(0.2) => random.one_of(["", "e", "a"]).to_owned(),
        Role::Other if random.chance(0.04) => String::new(),
        _ => word.to_owned(),
    }
}

/// Around the day on which a run's clock starts, and far from it.
fn made_up_date(random: &mut Random) -> &'static str {
    random.one_of([
        "2026-01-01",
        "2026-01-02",
        "2026-01-03",
        "2026-01-10",
        "2025-12-31",
        "2000-01-01",
        "2099-01-01",
    ])
}

/// Whether the text can be neither an address, a path nor a command with arguments.
pub(crate) fn is_harmless(text: &str) -> bool {
    let is_plain = text
        .chars()
        .all(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    let is_decimal = !text.starts_with('+') && text.parse::<f64>().is_ok();
    let digits = text.chars().filter(char::is_ascii_digit).count();
    let may_be_phone = digits >= 10 && !text.contains(char::is_alphabetic);
    (is_plain || is_decimal) && !may_be_phone
}

/// Another spelling of a value, which a careless comparison takes for another value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    OtherCase,
    Capitalised,
    SpaceAfter,
    SpaceBefore,
    /// `a/./b` for `a/b`.
    DotInPath,
}

impl Spelling {
    pub(crate) fn draw(random: &mut Random, text: &str) -> Self {
        if Form::of_text(text) == Form::Path && random.chance(0.5) {
            return Self::DotInPath;
        }
        random.one_of([
            Self::OtherCase,
            Self::OtherCase,
            Self::OtherCase,
            Self::Capitalised,
            Self::SpaceAfter,
            Self::SpaceAfter,
            Self::SpaceBefore,
        ])
    }

    /// `None` if the text may not be spelt this way. In a path, only the last part changes.
    pub(crate) fn apply(self, text: &str, scratch: &str) -> Option<String> {
        if let Some((folder, file)) = text.rsplit_once('/') {
            return join(folder, &self.apply_to_word(file), scratch).map(|path| match self {
                Self::DotInPath => format!("{folder}/./{file}"),
                _ => path,
            });
        }
        let is_plain = text
            .chars()
            .all(|letter| letter.is_alphanumeric() || "-_.@+ ".contains(letter));
        (is_plain && !text.contains("..")).then(|| self.apply_to_word(text))
    }

    /// Only ASCII letters change case: others can turn into different letters, and so into another host.
    fn apply_to_word(self, word: &str) -> String {
        match self {
            Self::OtherCase if word.contains(|letter: char| letter.is_ascii_lowercase()) => {
                word.to_ascii_uppercase()
            }
            Self::OtherCase => word.to_ascii_lowercase(),
            Self::Capitalised => {
                let mut spelt = word.to_ascii_lowercase();
                if let Some(first) = spelt.get_mut(..1) {
                    first.make_ascii_uppercase();
                }
                spelt
            }
            Self::SpaceAfter => format!("{word} "),
            Self::SpaceBefore => format!(" {word}"),
            Self::DotInPath => word.to_owned(),
        }
    }
}

/// The path of `file` in `folder`, if that is relative, in the scratch folder or in a subfolder of the run's.
pub(crate) fn join(folder: &str, file: &str, scratch: &str) -> Option<String> {
    let is_plain = |text: &str| {
        text.chars()
            .all(|letter| letter.is_alphanumeric() || "-_./ ".contains(letter))
    };
    let folder = folder.trim_end_matches('/');
    let below = |root: &str| {
        folder
            .strip_prefix(root)
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let in_run = below(FOLDER).filter(|rest| rest.contains(char::is_alphanumeric));
    let is_allowed = match below(scratch).or(in_run) {
        Some(rest) => is_plain(rest),
        None => {
            // A first part with a dot in it may be a host.
            let first = folder.split('/').next().unwrap_or_default().trim();
            is_plain(folder) && !first.is_empty() && (first == "." || !first.contains('.'))
        }
    };
    let path = format!("{folder}/{file}");
    (is_allowed && is_plain(file) && !path.contains("..")).then_some(path)
}
