//! Requests and responses that go on from a response which the provider has stored.

use std::collections::HashSet;

use dryturn_messages::wire::Object;
use dryturn_text::brief;

/// The ids of a file's responses so far.
#[derive(Default)]
pub(super) struct ResponseIds(HashSet<String>);

impl ResponseIds {
    /// Notes a request, a response or both. It fails if they continue from a response that the
    /// file has not shown, whose calls would be missed.
    pub(super) fn add(&mut self, exchange: &Object<'_>) -> Result<(), String> {
        self.add_body(exchange)?;
        for key in ["request", "input", "response", "output"] {
            if let Some(body) = exchange.get(key).filter(|body| body.is_object()) {
                self.add_body(&Object::read(body)?)?;
            }
        }
        Ok(())
    }

    fn add_body(&mut self, body: &Object<'_>) -> Result<(), String> {
        if let Some(previous) = body.text("previous_response_id")
            && !previous.is_empty()
            && !self.0.contains(&*previous)
        {
            return Err(format!(
                "it continues from `previous_response_id`, and `{}` is not earlier in the file: \
                 log the items of every request and response as one list",
                brief(&previous)
            ));
        }
        if let Some(id) = body.text("id") {
            self.0.insert(id.into_owned());
        }
        Ok(())
    }
}
