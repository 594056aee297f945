//! Which endpoint a path belongs to.

use axum::http::Method;
use dryturn_messages::wire::{Api, Route, Service};

use super::reports;
use super::sent::Sent;

pub(super) enum Target<'a> {
    /// With the tool's name as the URL has it.
    Tool(&'a str),
    /// With the kind of report.
    Report(&'a str),
    Mcp,
    Model(Route),
    Service {
        service: Service,
        api: Api,
        /// After the base URL that the provider's SDK takes.
        path: String,
    },
}

impl<'a> Target<'a> {
    pub(super) fn of(sent: &'a Sent) -> Option<Self> {
        if let Some(tool) = sent.path.strip_prefix("tools/") {
            return Some(Self::Tool(tool));
        }
        if let Some(kind) = sent.path.strip_prefix(reports::PREFIX) {
            return Some(Self::Report(kind));
        }
        if let Some(route) = Route::of_gemini(&format!("/{}?{}", sent.path, sent.query)) {
            return Some(Self::Model(route));
        }
        // OpenAI's paths begin with `v1` too.
        if let Some(version) = Api::gemini_version(&sent.path)
            && (version != "v1" || sent.header("x-goog-api-key").is_some())
        {
            let path = &sent.path[version.len() + 1..];
            return Some(Self::Service {
                service: gemini_service(path)?,
                api: Api::Gemini,
                path: format!("/{}", sent.path),
            });
        }
        let path = without_prefixes(sent.path.trim_end_matches('/'));
        let service = |service, api| {
            let version = if api == Api::Messages { "/v1" } else { "" };
            let path = format!("{version}/{path}");
            Self::Service { service, api, path }
        };
        Some(match path {
            "mcp" => Self::Mcp,
            "chat/completions" => Self::Model(Api::Chat.into()),
            "responses" => Self::Model(Api::Responses.into()),
            "messages" => Self::Model(Api::Messages.into()),
            // Google's Python SDK adds no path to this URL when it has neither a key nor a project.
            "vertex" => Self::Model(Api::Gemini.into()),
            "embeddings" => service(Service::Embeddings, Api::Chat),
            "messages/count_tokens" => service(Service::TokenCount, Api::Messages),
            "responses/input_tokens" => service(Service::TokenCount, Api::Responses),
            _ if !is_of_models(path) => return None,
            _ if sent.header("anthropic-version").is_some() => {
                service(Service::Models, Api::Messages)
            }
            _ => service(Service::Models, Api::Chat),
        })
    }

    /// The one method that it takes.
    pub(super) fn method(&self) -> Method {
        match self {
            Self::Service {
                service: Service::Models,
                ..
            } => Method::GET,
            _ => Method::POST,
        }
    }
}

fn gemini_service(path: &str) -> Option<Service> {
    if !is_of_models(path) {
        return None;
    }
    match path.rsplit_once(':') {
        None => Some(Service::Models),
        Some((_, "countTokens")) => Some(Service::TokenCount),
        Some((_, "embedContent" | "batchEmbedContents")) => Some(Service::Embeddings),
        Some(_) => None,
    }
}

/// `path` without the version, which some SDKs leave out, and without what Azure's SDKs put first.
fn without_prefixes(mut path: &str) -> &str {
    for prefix in ["openai/", "v1/"] {
        path = path.strip_prefix(prefix).unwrap_or(path);
    }
    let deployed = path.strip_prefix("deployments/");
    match deployed.and_then(|rest| rest.split_once('/')) {
        Some((_deployment, rest)) => rest,
        None => path,
    }
}

/// Whether `path` is that of the models or of one model. It is sent on with the real key, so a name
/// that would lead to another path is none.
fn is_of_models(path: &str) -> bool {
    let name = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    path == "models" || (path.starts_with("models/") && !name.contains(".."))
}
