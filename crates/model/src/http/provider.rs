//! What is particular to each provider: its APIs, its address, its keys and its default model.

use dryturn_messages::wire::Api;
use reqwest::Url;
use serde::{Deserialize, Serialize};

pub(super) const ANTHROPIC_KEY: &str = "ANTHROPIC_API_KEY";
pub(super) const ANTHROPIC_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";
const GEMINI_KEY: &str = "GEMINI_API_KEY";
const GOOGLE_KEY: &str = "GOOGLE_API_KEY";
pub(super) const OPENAI_KEY: &str = "OPENAI_API_KEY";

/// Whose API a server speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ModelProvider {
    /// Anthropic's.
    Anthropic,
    /// OpenAI's, as do Ollama, vLLM, llama.cpp and OpenRouter.
    OpenAi,
    /// Google's.
    Gemini,
}

/// The facts about one provider.
pub(super) struct Profile {
    /// Its APIs. The first is the one that other servers imitate.
    pub(super) apis: &'static [Api],
    /// The variables that may hold its key. The first that is set is used.
    pub(super) key_variables: &'static [&'static str],
    /// The variable with which its SDK is pointed elsewhere.
    pub(super) url_variable: &'static str,
    pub(super) own_url: &'static str,
    pub(super) default_model: &'static str,
    /// Its name in the table of prices.
    pub(super) price_id: &'static str,
}

const ANTHROPIC: Profile = Profile {
    apis: &[Api::Messages],
    key_variables: &[ANTHROPIC_KEY, ANTHROPIC_TOKEN],
    url_variable: "ANTHROPIC_BASE_URL",
    own_url: "https://api.anthropic.com",
    default_model: "claude-sonnet-5-5",
    price_id: "anthropic",
};

const OPENAI: Profile = Profile {
    apis: &[Api::Chat, Api::Responses],
    key_variables: &[OPENAI_KEY],
    url_variable: "OPENAI_BASE_URL",
    own_url: "https://api.openai.com/v1",
    default_model: "gpt-5.4-mini",
    price_id: "openai",
};

const GEMINI: Profile = Profile {
    apis: &[Api::Gemini],
    key_variables: &[GEMINI_KEY, GOOGLE_KEY],
    url_variable: "GOOGLE_GEMINI_BASE_URL",
    own_url: "https://generativelanguage.googleapis.com",
    default_model: "gemini-3.8-flash",
    price_id: "google",
};

impl ModelProvider {
    /// Every provider, in the order in which their keys are looked for.
    pub(super) const ALL: [Self; 3] = [Self::Anthropic, Self::OpenAi, Self::Gemini];

    /// The variables from which a model with no `base_url` takes its server.
    pub fn url_variables() -> impl Iterator<Item = &'static str> {
        Self::ALL
            .into_iter()
            .map(|provider| provider.profile().url_variable)
    }

    pub(super) fn profile(self) -> &'static Profile {
        match self {
            Self::Anthropic => &ANTHROPIC,
            Self::OpenAi => &OPENAI,
            Self::Gemini => &GEMINI,
        }
    }

    /// The API to use at `base`. OpenAI's newest models take tools while they reason only in
    /// Responses, which many compatible servers lack.
    pub(super) fn default_api(self, base: &Url) -> Api {
        let host = base.host_str().unwrap_or_default();
        let is_openai = host == "api.openai.com" || host.ends_with(".api.openai.com");
        if self == Self::OpenAi && is_openai {
            Api::Responses
        } else {
            self.profile().apis[0]
        }
    }

    pub(super) fn has_api(self, api: Api) -> bool {
        self.profile().apis.contains(&api)
    }

    /// The provider that a model's name suggests.
    pub(super) fn of_model(name: &str) -> Self {
        if name.starts_with("claude") {
            Self::Anthropic
        } else if name.starts_with("gemini") {
            Self::Gemini
        } else {
            Self::OpenAi
        }
    }
}
