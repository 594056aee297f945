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
    let set = [ANTHROPIC_KEY, ANTHROPIC_TOKEN, OPENAI_KEY]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok());
    RwLock::new(
        set.map(|key| key.trim().to_owned())
            .filter(|key| key.len() >= SHORTEST)
            .collect(),
    )
});

/// Adds a value for [`redact`] to remove. The providers' usual variables are known from the start.
pub fn keep_secret(secret: &str) {
    let (mut secrets, secret) = (
        SECRETS.write().unwrap_or_else(PoisonError::into_inner),
        secret.trim(),
    );
    if secret.len() >= SHORTEST && !secrets.iter().any(|known| known == secret) {
        secrets.push(secret.to_owned());
    }
}

/// `text` without any key.
pub fn redact(text: String) -> String {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    secrets.iter().fold(text, |text, secret| {
        if text.contains(secret) {
            text.replace(secret, MASK)
        } else {
            text
        }
    })
}

/// `value` without any key in any of its strings. It is `None` only if it cannot be read back without one.
pub fn redact_within<T: Serialize + DeserializeOwned>(value: T) -> Option<T> {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    if secrets.is_empty() {
        return Some(value);
    }
    let json = serde_json::to_string(&value).ok()?;
    let quoted = secrets
        .iter()
        .filter_map(|secret| serde_json::to_string(secret).ok());
    let clean = quoted.fold(json.clone(), |json, quoted| {
        json.replace(&quoted[1..quoted.len() - 1], MASK)
    });
    if clean == json {
        Some(value)
    } else {
        serde_json::from_str(&clean).ok()
    }
}
