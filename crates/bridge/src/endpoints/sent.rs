//! A request as the program sent it.

use axum::http::Method;
use axum::http::request::Parts;
use dryturn_messages::wire::RawRequest;

/// All of one request.
pub(super) struct Sent {
    pub(super) method: Method,
    /// What follows the URL of the endpoints and a slash.
    pub(super) path: String,
    pub(super) query: String,
    /// The query as a model's provider is sent it.
    relayed_query: String,
    headers: Vec<(String, String)>,
    pub(super) body: String,
}

impl Sent {
    pub(super) fn new(head: &Parts, path: &str, body: String) -> Self {
        let headers = head.headers.iter().map(|(name, value)| {
            let value = String::from_utf8_lossy(value.as_bytes());
            (name.to_string(), value.into_owned())
        });
        let query = head.uri.query().unwrap_or_default();
        // The version of Azure's API belongs to Azure's paths, and the provider is asked at its own.
        let mut parameters: Vec<_> = query.split('&').collect();
        parameters.retain(|parameter| !parameter.starts_with("api-version="));
        Self {
            method: head.method.clone(),
            path: path.to_owned(),
            query: query.to_owned(),
            relayed_query: parameters.join("&"),
            headers: headers.collect(),
            body,
        }
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        let (_, value) = self.headers.iter().find(|(known, _)| known == name)?;
        Some(value)
    }

    pub(super) fn raw(&self) -> RawRequest<'_> {
        RawRequest {
            query: &self.relayed_query,
            headers: &self.headers,
            body: &self.body,
        }
    }
}
