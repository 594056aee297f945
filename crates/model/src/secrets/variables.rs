//! Which environment variables hold a secret.

use std::ops::Range;

/// A word of a name that ends in one of these marks a credential, as in `PGPASSWORD`.
const CREDENTIAL_WORDS: &str =
    "APIKEY CREDENTIAL CREDENTIALS PASSPHRASE PASSWD PASSWORD SECRET SECRETS TOKEN";
/// These mark one only as the last of several words: `MYSQL_PWD`, but not `PWD`.
const LAST_WORDS: &str = "PASS PAT PWD";
/// The words before `KEY` that make it a credential, whatever its value.
const SECRET_KEYS: &str = "ACCESS ACCOUNT ADMIN API APP AUTH ENCRYPTION LICENSE MASTER OPENAI \
                           PRIVATE ROLE SIGNING SUBSCRIPTION";
/// The words before `KEY` or `TOKEN` that make it something else.
const HARMLESS_KINDS: &str = "BOS CACHE EOS GPG IDEMPOTENCY MAX PAD PARTITION PER PRIMARY PUBLIC \
                              PUBLISHABLE ROUTING SORT STOP UNK";
/// A name that ends in one of these is a setting about a credential, such as where it lies.
const SETTING_WORDS: &str = "ALGORITHM ARN AUDIENCE BACKEND BUDGET CMD COMMAND COUNT DIR ENABLED \
                             ENDPOINT ENV EXPIRY FILE HEADER HELPER HOST ISSUER LENGTH LIMIT \
                             LOCATION MODE NAME PATH PREFIX PROVIDER REGION SCOPE SOURCE STORE \
                             TIMEOUT TTL TYPE URI URL VERSION";
const SWITCHES: &str = "FALSE NO NONE OFF ON TRUE YES";
/// A shorter number is a count or a limit.
const SHORTEST_NUMERIC_SECRET: usize = 6;
const SHORTEST_GENERATED_KEY: usize = 16;
const SHORTEST_TOKEN: usize = 8;
const SHORTEST_TOKEN_WITHOUT_DIGITS: usize = 20;
/// What comes before a token in a header or a query.
const TOKEN_MARKS: [&str; 14] = [
    "bearer ",
    "bearer%20",
    "bearer+",
    "basic ",
    "basic%20",
    "authorization=",
    "api-key=",
    "api_key=",
    "apikey=",
    "api-key: ",
    "license-key=",
    "x-honeycomb-team=",
    "token=",
    "secret=",
];

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|one| one.eq_ignore_ascii_case(word))
}

/// Whether a variable's name marks it as a credential, and its value is no switch or count.
pub(super) fn is_credential(name: &str, value: &str) -> bool {
    let value = value.trim();
    let is_count =
        value.len() < SHORTEST_NUMERIC_SECRET && value.bytes().all(|byte| byte.is_ascii_digit());
    if is_count || is_among(value, SWITCHES) {
        return false;
    }
    let name = name.to_ascii_uppercase();
    let words: Vec<&str> = name.split(['_', '-', '.']).collect();
    let last = words.last().copied().unwrap_or_default();
    if is_among(last, SETTING_WORDS) {
        return false;
    }
    if words.len() > 1 && is_among(last, LAST_WORDS) {
        return true;
    }
    let mut before = "";
    for word in words {
        if marks_a_credential(before, word, value) {
            return true;
        }
        before = word;
    }
    false
}

/// Whether one word of a name, with the word `before` it, marks a credential.
fn marks_a_credential(before: &str, word: &str, value: &str) -> bool {
    let word = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
    if is_among(word, "KEY TOKEN") && is_among(before, HARMLESS_KINDS) {
        return false;
    }
    if is_among(word, "KEY KEYS") {
        // Many things are called a key, so the value tells `STRIPE_KEY` from `LOOKUP_KEY`.
        let looks_generated = value.len() >= SHORTEST_GENERATED_KEY
            && value.bytes().any(|byte| byte.is_ascii_digit());
        return is_among(before, SECRET_KEYS) || looks_generated;
    }
    CREDENTIAL_WORDS.split(' ').any(|end| word.ends_with(end))
}

/// Where a password lies in a longer text.
pub(super) struct Password {
    pub(super) value: Range<usize>,
    /// With the text around it that shows it to be a password, as in `app:PASSWORD@`.
    pub(super) in_context: Range<usize>,
}

/// The passwords and tokens of the URLs, connection strings and headers in `text`, in order and apart.
pub(super) fn passwords(text: &str) -> Vec<Password> {
    let mut found: Vec<Password> = text
        .match_indices("://")
        .filter_map(|(at, separator)| url_password(text, at + separator.len()))
        .collect();
    let lowercase = text.to_ascii_lowercase();
    for field in ["password=", "accountkey=", "sharedaccesskey="] {
        for (at, _) in lowercase.match_indices(field) {
            let start = at + field.len();
            let end = end_of(text, start, &[';', '&', ' ', '\n']);
            found.push(Password {
                value: start..end,
                in_context: at..end,
            });
        }
    }
    for (at, separator) in text.match_indices("://") {
        let is_web = lowercase[..at].ends_with("http") || lowercase[..at].ends_with("https");
        found.extend(key_as_user(text, at + separator.len(), is_web));
    }
    for mark in TOKEN_MARKS {
        for (at, _) in lowercase.match_indices(mark) {
            found.extend(token_after(text, at..at + mark.len()));
        }
    }
    found.sort_by_key(|password| password.value.start);
    found.retain(|password| !password.value.is_empty());
    found.dedup_by(|later, earlier| later.value.start < earlier.value.end);
    found
}

/// The password of the URL whose user name would begin at `start`.
fn url_password(text: &str, start: usize) -> Option<Password> {
    let end = end_of(text, start, &['/', ' ', '"', '\n']);
    let (user_and_password, _host) = text[start..end].rsplit_once('@')?;
    let (user, _password) = user_and_password.split_once(':')?;
    let at_sign = start + user_and_password.len();
    Some(Password {
        value: start + user.len() + 1..at_sign,
        in_context: start..at_sign + 1,
    })
}

/// The user name that begins at `start` in a URL, if it is a key, as in a Sentry DSN.
fn key_as_user(text: &str, start: usize, is_web: bool) -> Option<Password> {
    let end = end_of(text, start, &['/', ' ', '"', '\n']);
    let (user_and_password, _host) = text[start..end].rsplit_once('@')?;
    let user = user_and_password.split(':').next()?;
    // A database's user is more often a name, such as `reader_2024`.
    let is_key = if is_web {
        looks_like_a_token(user)
    } else {
        user.split(['_', '-', '.'])
            .any(|part| part.len() >= SHORTEST_GENERATED_KEY && looks_like_a_token(part))
    };
    let value = start..start + user.len();
    is_key.then_some(Password {
        in_context: start..value.end + 1,
        value,
    })
}

/// The token that follows one of [`TOKEN_MARKS`], if one does.
fn token_after(text: &str, mark: Range<usize>) -> Option<Password> {
    let rest = &text[mark.end..];
    let is_in_a_token =
        |letter: char| letter.is_ascii_alphanumeric() || "-._~+/=%:|".contains(letter);
    let token = rest.split(|letter| !is_in_a_token(letter)).next()?;
    // In `Authorization=Bearer%20TOKEN`, the token follows the second mark.
    let lowercase = token.to_ascii_lowercase();
    let is_a_mark = TOKEN_MARKS.iter().any(|it| lowercase.starts_with(it));
    if is_a_mark || token.starts_with('/') || !looks_like_a_token(token) {
        return None;
    }
    let end = mark.end + token.len();
    Some(Password {
        value: mark.end..end,
        in_context: mark.start..end,
    })
}

fn looks_like_a_token(text: &str) -> bool {
    let has_digit = text.bytes().any(|byte| byte.is_ascii_digit());
    text.len() >= SHORTEST_TOKEN_WITHOUT_DIGITS || (has_digit && text.len() >= SHORTEST_TOKEN)
}

/// Where the first of `stops` after `start` is, or else the end of `text`.
fn end_of(text: &str, start: usize, stops: &[char]) -> usize {
    let rest = &text[start..];
    start + rest.find(stops).unwrap_or(rest.len())
}
