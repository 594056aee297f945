//! The model endpoint.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use dryturn_messages::wire::{Api, Incoming};
use dryturn_messages::{Message, Reply, Request};
use serde::Deserialize;

use crate::bridge::{Dead, Shared};
use crate::server::refusal;
use crate::{Fault, KillPoint};

/// A fixed reply to requests that are no part of the conversation, such as those for a title.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Background {
    /// Text in the request's system prompt or last message.
    pub when: String,
    /// What the model says to it.
    pub reply: String,
}

impl Background {
    fn fits(&self, asked: &Incoming) -> bool {
        asked.instructions.contains(&self.when)
            || matches!(asked.history.messages().last(), Some(Message::User(text)) if text.contains(&self.when))
    }
}

pub(crate) async fn ask(
    shared: &Shared,
    life: usize,
    api: Api,
    body: &str,
) -> Result<Response, Dead> {
    let asked = match Incoming::read(api, body) {
        Ok(asked) => asked,
        Err(why) => {
            shared.book().breach(
                "requests that a provider would accept",
                format!("one was refused: {why}"),
            );
            return Ok(refusal(StatusCode::BAD_REQUEST, &why));
        }
    };
    if let Some(background) = shared
        .bridge
        .background
        .iter()
        .find(|background| background.fits(&asked))
    {
        return Ok(give(&asked, &Reply::text(&background.reply)));
    }
    shared.book().note_request(&asked);
    let request = Request {
        instructions: &asked.instructions,
        history: &asked.history,
        tools: &asked.tools.iter().collect::<Vec<_>>(),
        answer_schema: asked.answer_schema(),
        original: Some((api, &asked.body)),
    };
    let position = asked.history.replies();
    shared.pass(life, || KillPoint::BeforeReply {
        number: position + 1,
    })?;
    let replied = match &shared.bridge.model {
        Some(model) => model
            .reply(request)
            .await
            .map_err(|why| Fault::Model(why.to_string())),
        None => Err(Fault::NoModel),
    };
    Ok(match replied {
        Ok(reply) => {
            shared.book().note_reply(position, &reply);
            give(&asked, &reply)
        }
        Err(why) => {
            shared.book().fault(why.clone());
            refusal(StatusCode::BAD_REQUEST, &why.to_string())
        }
    })
}

fn give(asked: &Incoming, reply: &Reply) -> Response {
    let kind = if asked.streams() {
        "text/event-stream"
    } else {
        "application/json"
    };
    ([(header::CONTENT_TYPE, kind)], asked.respond(reply)).into_response()
}
