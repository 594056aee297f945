//! Keeping keys out of everything that is stored or shown.

use std::sync::{LazyLock, PoisonError, RwLock};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Shorter values are placeholders such as `ollama`, and to hide them would mangle ordinary text.
const SHORTEST: usize = 8;
const MASK: &str = "[key removed]";

pub(crate) const ANTHROPIC_KEY: &str = "ANTHROPIC_API_KEY";
pub(crate) const ANTHROPIC_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";
pub(crate) const OPENAI_KEY: &str = "OPENAI_API_KEY";

/// Keys belong to the process, as its environment does.
static SECRETS: LazyLock<RwLock<Vec<String>>> = LazyLock::new(|| {
    let mut secrets = Vec::new();
    for variable in [ANTHROPIC_KEY, ANTHROPIC_TOKEN, OPENAI_KEY] {
        if let Ok(key) = std::env::var(variable) {
            add(&mut secrets, &key);
        }
    }
    RwLock::new(secrets)
});

/// Adds a value for [`redact`] to remove. The providers' usual variables are known from the start.
pub fn keep_secret(secret: &str) {
    let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
    add(&mut secrets, secret);
}

fn add(secrets: &mut Vec<String>, secret: &str) {
    let secret = secret.trim();
    if secret.len() >= SHORTEST && !secrets.iter().any(|known| known == secret) {
        secrets.push(secret.to_owned());
    }
}

/// `text` without any key.
pub fn redact(mut text: String) -> String {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    for secret in secrets.iter() {
        if text.contains(secret) {
            text = text.replace(secret, MASK);
        }
    }
    text
}

/// `value` without any key in any of its strings. It is `None` only if it cannot be read back without one.
pub fn redact_within<T: Serialize + DeserializeOwned>(value: T) -> Option<T> {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    if secrets.is_empty() {
        return Some(value);
    }
    let json = serde_json::to_string(&value).ok()?;
    let mut clean = json.clone();
    for secret in secrets.iter() {
        // The secret as it is spelt inside a JSON string.
        let quoted = serde_json::to_string(secret).ok()?;
        let escaped = &quoted[1..quoted.len() - 1];
        clean = clean.replace(escaped, MASK);
    }
    if clean == json {
        Some(value)
    } else {
        serde_json::from_str(&clean).ok()
    }
}
