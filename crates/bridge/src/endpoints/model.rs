//! The model endpoint.

use std::sync::Arc;
use std::time::Duration;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use dryturn_messages::wire::{Incoming, Relay, ResponseSink, Route};
use dryturn_messages::{Reply, Request};
use dryturn_model::{ModelError, ModelFault};
use tokio::sync::oneshot;

use super::caller::{Caller, HangUp};
use super::downstream::Downstream;
use super::output_tool;
use super::response::{dropped_connection, error_response, panicked, with_head};
use super::sent::Sent;
use super::state::Shared;
use crate::findings::{Breach, Fault};
use crate::launches::Killed;

pub(super) async fn answer(
    shared: &Arc<Shared>,
    caller: &Caller,
    route: Route,
    sent: Sent,
) -> Result<Response, Killed> {
    let asked = match read(shared, caller, &route, &sent).await {
        Ok(asked) => asked,
        Err(why) => {
            shared.recorder().note_breach(Breach {
                expected: "requests that a provider would accept",
                happened: format!("one was refused: {why}"),
            });
            return Ok(error_response(StatusCode::BAD_REQUEST, &why));
        }
    };
    shared.recorder().note_model_input(&asked);
    if let Some(background) = shared.background.iter().find(|it| it.fits(&asked)) {
        return Ok(respond(shared, &asked, &Reply::text(&background.reply)));
    }
    shared.recorder().note_request(&asked);

    let (connection, response) = oneshot::channel();
    let launch = caller.launch;
    let hang_up = caller.hang_up.clone();
    let exchange = exchange(shared.clone(), launch, asked, sent, connection, hang_up);
    // A task of its own, since a stream goes on after its response has begun.
    let exchange = tokio::spawn(exchange);
    match response.await {
        Ok(response) => Ok(response),
        Err(_) if matches!(exchange.await, Ok(Err(Killed))) => Err(Killed),
        Err(_) => Ok(panicked()),
    }
}

/// Reads the request. One that may follow from a reply that is still streaming waits for its end.
async fn read(
    shared: &Shared,
    caller: &Caller,
    route: &Route,
    sent: &Sent,
) -> Result<Incoming, String> {
    let read = || Incoming::read_after(route.clone(), &sent.body, &shared.responses);
    let asked = read();
    if caller.streams.is_empty() {
        return asked;
    }
    if let Ok(asked) = asked
        && shared.recorder().awaits_last_result(&asked)
    {
        return Ok(asked);
    }
    caller.streams.ended().await;
    read()
}

/// Asks the model, puts what comes of it in the record, and then ends the response.
async fn exchange(
    shared: Arc<Shared>,
    launch: usize,
    asked: Incoming,
    sent: Sent,
    connection: oneshot::Sender<Response>,
    hang_up: HangUp,
) -> Result<(), Killed> {
    // A stream goes on after its request has had the head of its response.
    let _serving = shared.activity.begin();
    let downstream = Downstream::new(&shared, launch, asked.history.replies() + 1, connection);
    let relay = Relay {
        path: &sent.path,
        request: sent.raw(),
        sink: &downstream,
    };
    let (replied, delay) = tokio::select! {
        biased;
        replied = ask_model(&shared, &asked, relay) => replied,
        () = closed_in_mid_stream(&shared, &downstream) => {
            let why = "its stream had not ended when the run did".to_owned();
            (Err(NoReply::Real(Fault::Model(why))), Duration::ZERO)
        }
    };
    let script_step = replied.as_ref().ok().and_then(|reply| reply.script_step);
    if let Err(NoReply::Injected(_)) = replied {
        // A fault gives the program nothing to lose, so the kill point is at the request that gets a reply.
        shared.launches.require_current(launch)?;
    } else {
        downstream.pass_kill_point(script_step)?;
    }
    if !waits_out(&shared, launch, delay, hang_up).await? {
        downstream.end_with(dropped_connection());
        return Ok(());
    }
    match replied {
        Ok(reply) => {
            shared.recorder().note_reply(&asked, &reply);
            shared.recorder().note_accepted(&sent.body);
            if let Some(response) = downstream.finished() {
                shared.responses.keep(&asked, &reply, &response.body);
            }
            let output_tool = shared.recorder().only_output_tool(&asked.tools);
            let as_call = output_tool.and_then(|tool| output_tool::as_call(&reply, tool));
            downstream.end(|| respond(&shared, &asked, &as_call.unwrap_or(reply)));
        }
        Err(NoReply::Injected(fault)) => {
            shared.recorder().note_injected(launch, fault);
            downstream.end_with(respond_with_fault(&asked, fault));
        }
        Err(NoReply::Real(fault)) => {
            let why = fault.to_string();
            if downstream.finished().is_some_and(|it| !it.is_success()) {
                shared.recorder().note_refused(&sent.body, fault);
            } else {
                shared.recorder().note_fault(fault);
            }
            downstream.end(|| error_response(StatusCode::BAD_REQUEST, &why));
        }
    }
    Ok(())
}

/// Lets `delay` pass in real time, and says whether the program waited that long.
async fn waits_out(
    shared: &Shared,
    launch: usize,
    delay: Duration,
    mut hang_up: HangUp,
) -> Result<bool, Killed> {
    if delay.is_zero() {
        return Ok(true);
    }
    // A program that times out may fail before its hanging up is seen, so this is noted first.
    let timeout = shared.recorder().note_injected(launch, ModelFault::Timeout);
    tokio::select! {
        biased;
        () = hang_up.happened() => return Ok(false),
        () = shared.launches.ended(launch) => return Err(Killed),
        () = tokio::time::sleep(delay) => {}
    }
    shared.recorder().withdraw_injected(timeout);
    Ok(true)
}

async fn closed_in_mid_stream(shared: &Shared, downstream: &Downstream<'_>) {
    shared.launches.closed().await;
    if !downstream.is_streaming() {
        // The program has seen none of the reply, and the budget should still learn its cost.
        std::future::pending().await
    }
}

/// Why the model gave no reply.
enum NoReply {
    /// It is part of the test.
    Injected(ModelFault),
    /// It keeps the run from being the test that was set up.
    Real(Fault),
}

/// What the model gives, and how long that is to be held back.
async fn ask_model(
    shared: &Shared,
    asked: &Incoming,
    relay: Relay<'_>,
) -> (Result<Reply, NoReply>, Duration) {
    let Some(model) = &shared.model else {
        return (Err(NoReply::Real(Fault::NoModel)), Duration::ZERO);
    };
    shared.show_request();
    let tools: Vec<_> = asked.tools.iter().collect();
    let mut request = Request::new(&asked.history);
    request.instructions = &asked.instructions;
    request.tools = &tools;
    request.answer_schema = asked.answer_schema();
    request.original = Some((asked.api, &asked.body));
    request.relay = Some(relay);
    let mut replied = model.reply(request).await;
    let delay = ModelError::take_delay(&mut replied);
    let replied = replied.map_err(|error| match error {
        ModelError::Injected { fault, .. } => NoReply::Injected(fault),
        outage => NoReply::Real(Fault::Model(outage.to_string())),
    });
    (replied, delay)
}

fn respond_with_fault(asked: &Incoming, fault: ModelFault) -> Response {
    let Some(mut response) = asked.respond_with_fault(fault) else {
        return dropped_connection();
    };
    let body = std::mem::take(&mut response.body);
    with_head(&response, body.into())
}

/// The response that we write ourselves, for a reply that was scripted or translated.
fn respond(shared: &Shared, asked: &Incoming, reply: &Reply) -> Response {
    let body = asked.respond(reply);
    shared.responses.keep(asked, reply, &body);
    ([(header::CONTENT_TYPE, asked.content_type())], body).into_response()
}
