//! What the URL of a request says about it.

use super::{Api, gemini};

/// The API that a request was sent to, and whatever else its URL says. Only Gemini's says more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    /// The API.
    pub api: Api,
    pub(super) model: Option<String>,
    pub(super) delivery: Option<Delivery>,
}

/// The form in which a response is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Delivery {
    /// One JSON object.
    Whole,
    /// Server-sent events.
    Events,
    /// A JSON list of chunks.
    List,
}

impl Route {
    /// The route of a path, with any query, if it is one of Gemini's or Vertex AI's that generate
    /// content.
    pub fn of_gemini(path_and_query: &str) -> Option<Self> {
        match path_and_query.split_once('?') {
            Some((path, query)) => gemini::read_path(path, query),
            None => gemini::read_path(path_and_query, ""),
        }
    }
}

/// A route that says nothing but the API.
impl From<Api> for Route {
    fn from(api: Api) -> Self {
        Self {
            api,
            model: None,
            delivery: None,
        }
    }
}
