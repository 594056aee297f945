//! Gemini's paths, which name the model and say whether to stream.

use crate::wire::{Api, Delivery, Route};

/// What follows the API's version in the path of a request.
pub(in crate::wire) fn write(model: &str, stream: bool) -> String {
    let has_collection = model.starts_with("models/") || model.starts_with("tunedModels/");
    let collection = if has_collection { "" } else { "models/" };
    let method = if stream {
        "streamGenerateContent?alt=sse"
    } else {
        "generateContent"
    };
    format!("/{collection}{model}:{method}")
}

/// Reads a path of the Gemini API or of Vertex AI, which both end in `COLLECTION/MODEL:METHOD`.
pub(in crate::wire) fn read(path: &str, query: &str) -> Option<Route> {
    let (resource, method) = path.rsplit_once(':').or(path.rsplit_once("%3A"))?;
    let delivery = match method {
        "generateContent" => Delivery::Whole,
        "streamGenerateContent" if query.split('&').any(|pair| pair == "alt=sse") => {
            Delivery::Events
        }
        "streamGenerateContent" => Delivery::List,
        _ => return None,
    };
    let (parent, name) = resource.rsplit_once('/')?;
    let model = if parent.ends_with("tunedModels") {
        format!("tunedModels/{name}")
    } else {
        name.to_owned()
    };
    Some(Route {
        api: Api::Gemini,
        model: Some(model),
        delivery: Some(delivery),
    })
}
