//! The secrets of this process. They belong to it as its environment does.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock, PoisonError, RwLock, RwLockWriteGuard};

use super::finder::{Finder, Pattern, SHORTEST};
use super::placeholders::{DUMMY_KEY, KEY_REMOVED};
use super::spellings::spellings;
use super::variables::{is_credential, passwords};

/// Up to this length, letters alone may be an ordinary word, such as `postgres` or `placeholder`.
const LONGEST_WORD: usize = 11;
/// From this length, one line of a secret of several lines is a secret too.
const SHORTEST_LINE: usize = 40;

#[derive(Default)]
struct Known {
    patterns: BTreeSet<Pattern>,
    /// Built when it is first needed, so that adding many secrets builds it once.
    finder: OnceLock<Arc<Finder>>,
}

static KNOWN: LazyLock<RwLock<Known>> = LazyLock::new(|| {
    let mut known = Known::default();
    for (name, value) in std::env::vars_os() {
        known.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
    }
    RwLock::new(known)
});

/// Adds a value for [`redact`](crate::redact) to remove. Those of the environment's credentials are
/// known from the start. One under 8 bytes is taken for a placeholder, such as `ollama`.
pub fn keep_secret(secret: &str) {
    known_mut().add(secret.trim());
}

/// Adds the secrets in a variable that is not in this process's environment: its value if its name
/// marks it as a credential, and the password of any URL in it.
pub fn keep_variable_secret(name: &str, value: &str) {
    known_mut().add_variable(name, value);
}

/// Whether there is any secret to remove.
pub fn has_secrets() -> bool {
    !finder().is_empty()
}

fn known_mut() -> RwLockWriteGuard<'static, Known> {
    KNOWN.write().unwrap_or_else(PoisonError::into_inner)
}

/// What finds all the secrets that are known by now.
pub(super) fn finder() -> Arc<Finder> {
    let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
    let build = || Arc::new(Finder::new(known.patterns.iter().cloned().collect()));
    known.finder.get_or_init(build).clone()
}

impl Known {
    fn add_variable(&mut self, name: &str, value: &str) {
        let value = value.trim();
        if is_credential(name, value) && !is_a_file(value) {
            self.add_in_context(&format!("{name}="), value, "");
        }
        for password in passwords(value) {
            let before = &value[password.in_context.start..password.value.start];
            let after = &value[password.value.end..password.in_context.end];
            self.add_in_context(before, &value[password.value], after);
        }
    }

    /// A secret that could be ordinary text is removed only between `before` and `after`.
    fn add_in_context(&mut self, before: &str, secret: &str, after: &str) {
        if secret.len() >= SHORTEST && !is_a_word(secret) {
            self.add(secret);
        } else {
            self.insert(Pattern::in_context(before, secret, after));
        }
    }

    fn add(&mut self, secret: &str) {
        if secret.len() < SHORTEST || secret == DUMMY_KEY || secret == KEY_REMOVED {
            return;
        }
        let lines = secret.lines().map(str::trim);
        for part in lines.filter(|line| line.len() >= SHORTEST_LINE) {
            self.add_spellings(part);
        }
        self.add_spellings(secret);
    }

    fn add_spellings(&mut self, secret: &str) {
        for spelling in spellings(secret) {
            if spelling.len() >= SHORTEST {
                self.insert(Pattern::anywhere(spelling));
            }
        }
    }

    fn insert(&mut self, pattern: Pattern) {
        if self.patterns.insert(pattern) {
            self.finder.take();
        }
    }
}

/// `GOOGLE_APPLICATION_CREDENTIALS` leads to a secret, and is not one.
fn is_a_file(value: &str) -> bool {
    let path = Path::new(value);
    path.is_absolute() && path.exists()
}

fn is_a_word(value: &str) -> bool {
    let mut letters = value.chars();
    value.len() <= LONGEST_WORD
        && letters.next().is_some_and(char::is_alphabetic)
        && letters.all(char::is_lowercase)
}
