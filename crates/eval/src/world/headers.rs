//! Which parts of the headers of a request to a service or an MCP server are secrets.

use dryturn_model::keep_secret;

use super::environment::{fill_before_a_run, names_in};

/// A header whose name has one of these holds a credential.
const CREDENTIAL_WORDS: [&str; 8] = [
    "auth",
    "cookie",
    "credential",
    "key",
    "password",
    "secret",
    "signature",
    "token",
];
/// In any other header, a variable's value of this length may be one. A shorter one is more likely
/// a word such as `production`, which must stay readable wherever else it stands.
const SHORTEST_UNMARKED_SECRET: usize = 16;

/// Makes the credentials in a header known as secrets.
pub(crate) fn keep_header_secret(name: &str, template: &str) {
    let name = name.to_ascii_lowercase();
    let is_a_credential = CREDENTIAL_WORDS.iter().any(|word| name.contains(word));
    for variable in names_in(template) {
        if let Ok(value) = std::env::var(variable)
            && (is_a_credential || value.len() >= SHORTEST_UNMARKED_SECRET)
        {
            keep_secret(&value);
        }
    }
    if is_a_credential && let Ok(value) = fill_before_a_run(template, &[("CONVERSATION", "")]) {
        keep_secret(&value);
        // A service may repeat the token without its scheme, or one cookie without the others.
        for part in value.split(';') {
            let token = part.trim().split_once([' ', '=']);
            keep_secret(token.map_or(part, |(_, token)| token));
        }
    }
}
