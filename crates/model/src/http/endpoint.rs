//! Where a model is, and which key may go there.

use dryturn_messages::wire::Api;
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderValue};

use super::config::parse_base_url;
use super::provider::{ANTHROPIC_KEY, ANTHROPIC_TOKEN, OPENAI_KEY};
use super::{ConnectError, ModelConfig, ModelProvider};
use crate::keep_secret;

/// The headers that go with OpenAI's usual key, each with the variable that holds its value.
const OPENAI_ACCOUNT_HEADERS: [(&str, &str); 2] = [
    ("openai-organization", "OPENAI_ORG_ID"),
    ("openai-project", "OPENAI_PROJECT_ID"),
];

/// Looks up a variable of the environment.
type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A [`ModelConfig`] with its defaults and the environment filled in.
pub(super) struct Endpoint {
    pub(super) provider: ModelProvider,
    pub(super) api: Api,
    pub(super) name: String,
    pub(super) base: Url,
    pub(super) headers: HeaderMap,
}

struct Key<'a> {
    variable: &'a str,
    value: String,
}

impl Endpoint {
    pub(super) fn resolve(config: &ModelConfig, env: Env<'_>) -> Result<Self, ConnectError> {
        // A blank variable counts as one that is not set.
        let env = |name: &str| {
            let value = env(name)?.trim().to_owned();
            if value.is_empty() { None } else { Some(value) }
        };
        config.verify().map_err(ConnectError::Invalid)?;
        let provider = choose_provider(config, &env)?;
        let profile = provider.profile();

        let usual_url = env(profile.url_variable).unwrap_or(profile.own_url.to_owned());
        let usual_base = parse_base_url(&usual_url)
            .map_err(|why| ConnectError::Invalid(format!("{}: {why}", profile.url_variable)))?;
        let base = match &config.base_url {
            Some(url) => parse_base_url(url).map_err(ConnectError::Invalid)?,
            None => usual_base.clone(),
        };

        // The usual key goes only to the usual place: the provider's own, or the one that the
        // environment names.
        let variables = match &config.api_key_env {
            Some(variable) => vec![variable.as_str()],
            None if base == usual_base => profile.key_variables.to_vec(),
            None => Vec::new(),
        };
        let key = find_key(&variables, &env);
        let needs_key = config.base_url.is_none()
            || config.api_key_env.is_some()
            || base.as_str().starts_with(profile.own_url);
        if needs_key
            && key.is_none()
            && let Some(variable) = variables.first()
        {
            return Err(ConnectError::NoKey((*variable).to_owned()));
        }

        let mut headers = match key {
            Some(key) => key_headers(provider, &key, &env)?,
            None => HeaderMap::new(),
        };
        if provider == ModelProvider::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        Ok(Self {
            provider,
            api: config.api.unwrap_or(provider.default_api(&base)),
            name: config
                .name
                .clone()
                .unwrap_or(profile.default_model.to_owned()),
            base,
            headers,
        })
    }

    /// The URL of a path under the base. The path may end in a query.
    pub(super) fn url(&self, mut path: &str) -> Url {
        let mut url = self.base.clone();
        if let Some((bare, query)) = path.split_once('?') {
            path = bare;
            let pairs = url.query().map(|own| format!("{own}&{query}"));
            url.set_query(Some(pairs.as_deref().unwrap_or(query)));
        }
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        url
    }
}

/// The provider that is named, or else implied by the API, by the model's name, or by a key.
fn choose_provider(config: &ModelConfig, env: Env<'_>) -> Result<ModelProvider, ConnectError> {
    if let Some(provider) = config.provider {
        return Ok(provider);
    }
    if let Some(api) = config.api
        && let Some(provider) = ModelProvider::ALL
            .into_iter()
            .find(|provider| provider.has_api(api))
    {
        return Ok(provider);
    }
    if let Some(name) = &config.name {
        return Ok(ModelProvider::of_model(name));
    }
    ModelProvider::ALL
        .into_iter()
        .find(|provider| find_key(provider.profile().key_variables, env).is_some())
        .ok_or_else(|| ConnectError::NoKey(format!("{ANTHROPIC_KEY} or {OPENAI_KEY}")))
}

fn find_key<'a>(variables: &[&'a str], env: Env<'_>) -> Option<Key<'a>> {
    for variable in variables {
        if let Some(value) = env(variable) {
            return Some(Key { variable, value });
        }
    }
    None
}

fn key_headers(
    provider: ModelProvider,
    key: &Key<'_>,
    env: Env<'_>,
) -> Result<HeaderMap, ConnectError> {
    keep_secret(&key.value);
    let mut headers = HeaderMap::new();
    if provider == ModelProvider::Anthropic && key.variable != ANTHROPIC_TOKEN {
        headers.insert("x-api-key", sensitive(&key.value, key.variable)?);
    } else if provider == ModelProvider::Gemini {
        headers.insert("x-goog-api-key", sensitive(&key.value, key.variable)?);
    } else {
        let bearer = format!("Bearer {}", key.value);
        headers.insert("authorization", sensitive(&bearer, key.variable)?);
    }
    if key.variable == OPENAI_KEY {
        for (header, variable) in OPENAI_ACCOUNT_HEADERS {
            if let Some(value) = env(variable) {
                headers.insert(header, sensitive(&value, variable)?);
            }
        }
    }
    Ok(headers)
}

/// A header's value that debug output does not show. An error names only its variable.
fn sensitive(value: &str, variable: &str) -> Result<HeaderValue, ConnectError> {
    let Ok(mut value) = HeaderValue::from_str(value) else {
        return Err(ConnectError::Invalid(format!(
            "{variable} has a character that cannot be sent"
        )));
    };
    value.set_sensitive(true);
    Ok(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn responses_is_the_default_only_at_openai_itself() {
        for (base_url, api, expected) in [
            (None, None, Api::Responses),
            (Some("https://eu.api.openai.com/v1"), None, Api::Responses),
            (None, Some(Api::Chat), Api::Chat),
            (Some("http://localhost:11434/v1"), None, Api::Chat),
        ] {
            let config = ModelConfig {
                provider: Some(ModelProvider::OpenAi),
                base_url: base_url.map(str::to_owned),
                api,
                ..ModelConfig::default()
            };
            let env = |name: &str| (name == OPENAI_KEY).then(|| "sk-for-a-test".to_owned());
            let resolved = Endpoint::resolve(&config, &env).map(|endpoint| endpoint.api);
            assert_eq!(resolved, Ok(expected));
        }
    }
}
