//! The model endpoint.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use dryturn_messages::wire::{Api, Incoming, Route};
use dryturn_messages::{Reply, Request};

use super::response::error_response;
use super::state::Shared;
use crate::findings::{Breach, Fault};
use crate::kill_point::KillPoint;
use crate::launches::Killed;

pub(super) async fn answer(
    shared: &Shared,
    launch: usize,
    route: impl Into<Route>,
    body: &str,
) -> Result<Response, Killed> {
    let asked = match Incoming::read(route, body) {
        Ok(asked) => asked,
        Err(why) => {
            shared.recorder().note_breach(Breach {
                expected: "requests that a provider would accept",
                happened: format!("one was refused: {why}"),
            });
            return Ok(error_response(StatusCode::BAD_REQUEST, &why));
        }
    };
    if let Some(background) = shared.background.iter().find(|it| it.fits(&asked)) {
        return Ok(respond(&asked, &Reply::text(&background.reply)));
    }
    shared.recorder().note_request(&asked);
    let replied = ask_model(shared, asked.api, &asked).await;
    // The model has seen the request by now, as a real one has when its client dies waiting.
    shared.launches.pass(launch, || KillPoint::BeforeReply {
        number: asked.history.replies() + 1,
    })?;
    match replied {
        Ok(reply) => {
            shared.recorder().note_reply(&asked, &reply);
            Ok(respond(&asked, &reply))
        }
        Err(fault) => {
            let response = error_response(StatusCode::BAD_REQUEST, &fault.to_string());
            shared.recorder().note_fault(fault);
            Ok(response)
        }
    }
}

async fn ask_model(shared: &Shared, api: Api, asked: &Incoming) -> Result<Reply, Fault> {
    let model = shared.model.as_ref().ok_or(Fault::NoModel)?;
    let tools: Vec<_> = asked.tools.iter().collect();
    let mut request = Request::new(&asked.history);
    request.instructions = &asked.instructions;
    request.tools = &tools;
    request.answer_schema = asked.answer_schema();
    request.original = Some((api, &asked.body));
    let replied = model.reply(request).await;
    replied.map_err(|why| Fault::Model(why.to_string()))
}

fn respond(asked: &Incoming, reply: &Reply) -> Response {
    let kind = if asked.streams() {
        "text/event-stream"
    } else {
        "application/json"
    };
    ([(header::CONTENT_TYPE, kind)], asked.respond(reply)).into_response()
}
