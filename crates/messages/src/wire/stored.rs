//! The conversations that a provider keeps, for a request to continue with `previous_response_id`.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::{Api, Incoming, events};
use crate::{Message, Reply};

/// The conversation that each response ended, by the response's id.
#[derive(Debug, Default)]
pub struct StoredResponses(Mutex<HashMap<String, Vec<Message>>>);

impl StoredResponses {
    /// Keeps `reply` to `asked`, under the id in `response`, which is the body that gave it.
    pub fn keep(&self, asked: &Incoming, reply: &Reply, response: &str) {
        if asked.api == Api::Responses
            && asked.body["store"] != false
            && let Some(id) = response_id(response)
        {
            let mut messages = asked.history.messages().to_vec();
            messages.push(Message::Assistant(reply.clone()));
            self.lock().insert(id, messages);
        }
    }

    /// The messages that come before those of the request with this body.
    pub(super) fn before(&self, body: &Value) -> Result<Vec<Message>, String> {
        if !body["conversation"].is_null() {
            let why = "`conversation` is not supported; send the whole conversation, \
                       or `previous_response_id`";
            return Err(why.to_owned());
        }
        let id = &body["previous_response_id"];
        if id.is_null() {
            return Ok(Vec::new());
        }
        match self.lock().get(id.as_str().unwrap_or_default()) {
            Some(messages) => Ok(messages.clone()),
            None => Err(format!(
                "`previous_response_id` is {id}, and no such response was stored in this run; \
                 send the whole conversation"
            )),
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, Vec<Message>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The id in a response's JSON, or in its events.
fn response_id(response: &str) -> Option<String> {
    if let Ok(whole) = serde_json::from_str::<Value>(response) {
        return whole["id"].as_str().map(str::to_owned);
    }
    let events = events::read(response).ok()?.events;
    let id = events.iter().find_map(|it| it["response"]["id"].as_str());
    id.map(str::to_owned)
}
