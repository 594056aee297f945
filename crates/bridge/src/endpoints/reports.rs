//! What comes of the three reports by which a program shows the tools that it runs itself.
//!
//! A report that is refused is a fault of the run, whatever the program makes of the response.

use dryturn_messages::{Arguments, MAX_NESTING, json_text, too_deep};
use dryturn_trajectory::ToolFault;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::caller::Caller;
use super::state::Shared;
use super::tool_response::{Outcome, ToolResponse};
use super::tools;
use crate::findings::Fault;
use crate::kill_point::KillPoint;
use crate::launches::Killed;
use crate::recorder::ToolRequest;
use crate::report::{Action, BodyEvent, End, Ending, Start};

/// The path under which the reports are sent.
pub(super) const PREFIX: &str = "report/";
/// The path of the report that names tools.
pub(super) const NAMING: &str = "report/tools";

/// Why a report gets no answer.
pub(super) enum Unanswered {
    Killed,
    /// It is wrong in this way.
    Refused(String),
}

impl From<Killed> for Unanswered {
    fn from(Killed: Killed) -> Self {
        Self::Killed
    }
}

impl From<String> for Unanswered {
    fn from(why: String) -> Self {
        Self::Refused(why)
    }
}

/// Answers the report `kind`, which is written in `body`.
pub(super) async fn answer(
    shared: &Shared,
    caller: &Caller,
    kind: &str,
    body: &str,
) -> Result<Value, Unanswered> {
    match kind {
        "tools" => {
            shared.recorder().name_tools(read(body)?, caller.launch)?;
            Ok(json!({}))
        }
        "start" => Ok(json!(start(shared, caller, read(body)?).await?)),
        "end" => {
            let answer = end(shared, caller, read(body)?)?;
            shared.show_end_of_call().await;
            Ok(answer)
        }
        _ => Err("the reports are /tools, /start and /end".to_owned().into()),
    }
}

/// Puts it on record that the report `kind` was refused.
pub(super) fn note_refusal(shared: &Shared, kind: &str, why: &str) {
    shared.recorder().note_fault(Fault::Report {
        request: format!("/{kind}"),
        cause: why.to_owned(),
    });
}

fn read<T: DeserializeOwned>(body: &str) -> Result<T, String> {
    let json: Value = serde_json::from_str(body).map_err(|cause| cause.to_string())?;
    let fields = json.as_object().ok_or("it is not a JSON object")?;
    if fields.values().any(too_deep) {
        return Err(format!(
            "it nests deeper than the limit of {MAX_NESTING} levels"
        ));
    }
    serde_json::from_value(json).map_err(|cause| cause.to_string())
}

/// Says what becomes of a body that is about to run. No lock is held while it does, so bodies may
/// overlap, and may call the endpoints.
async fn start(shared: &Shared, caller: &Caller, start: Start) -> Result<Action, Unanswered> {
    let tool = start.name.as_str();
    shared.recorder().require_named(tool)?;
    let arguments = Value::from(start.arguments);
    let request = ToolRequest {
        tool,
        arguments: Arguments::from(arguments.clone()),
        id: start.id.as_deref(),
        agent: start.agent.as_deref(),
        launch: caller.launch,
        arrival: caller.arrival_after_streams(shared).await,
    };
    if shared.agent.gate().tool(tool).is_some() {
        shared.tell_watcher(BodyEvent::Stubbed, tool, &arguments);
        return Ok(run_stub(shared, caller, request).await?);
    }

    if let Some(watcher) = &shared.watcher
        && let Err(error) = watcher.permit_body(tool)
    {
        return Ok(Action::fail(error));
    }
    let _watching = shared.watching.lock().await;
    shared.launches.require_current(caller.launch)?;
    // Held until the start is on record, so that an equal call cannot be taken for the same one.
    let mut recorder = shared.recorder();
    let admitted = match recorder.admit_own(&request) {
        Ok(admitted) => admitted,
        Err(refused) => return Ok(Action::fail(refused.message)),
    };
    let occasion = || recorder.occasion(admitted.position);
    let point = || KillPoint::BeforeEffect {
        tool: tool.to_owned(),
    };
    shared.launches.pass(caller.launch, point, occasion)?;
    let fault = recorder.next_fault(admitted.position);
    // A fault must not hide that a body would have acted unapproved, so it waits for the review.
    if !fault.lets_it_act() && admitted.is_free_to_act() {
        recorder.note_kept_from_acting(admitted.position, &request, fault);
        return Ok(in_place_of_a_body(ToolResponse::in_place_of_a_result(
            fault,
        )));
    }
    shared.tell_watcher(BodyEvent::Started, tool, &arguments);
    let mut tables = None;
    if recorder.must_watch_side_effects(tool, caller.launch) {
        tables = shared.digest_of_tables();
    }
    Ok(Action::Run {
        call: recorder.start_body(admitted, &request, arguments, tables, fault),
        lose_result: fault == ToolFault::LoseResult,
    })
}

async fn run_stub(
    shared: &Shared,
    caller: &Caller,
    request: ToolRequest<'_>,
) -> Result<Action, Killed> {
    let mut runner = shared.runner_for(request.tool).await;
    let response = tools::run(shared, caller, &mut runner, &request, None).await?;
    Ok(in_place_of_a_body(response))
}

fn in_place_of_a_body(response: ToolResponse) -> Action {
    match response.outcome {
        Outcome::Ran => Action::Return {
            result: response.content,
        },
        Outcome::ResultLost => Action::time_out(),
        Outcome::Hung => Action::Hang,
        _ => Action::fail(json_text(&response.content)),
    }
}

/// Puts the end of a body on record, and gives the answer: to time out, to add to the result, or nothing.
fn end(shared: &Shared, caller: &Caller, end: End) -> Result<Value, Unanswered> {
    let mut recorder = shared.recorder();
    let body = recorder.take_body(end.call, caller.launch)?;
    let mut outcome = match end.ending {
        Ending::Returned(result) => Ok(result),
        Ending::Failed(error) => Err(error),
        Ending::Paused => {
            shared.tell_watcher(BodyEvent::Paused, &body.tool, &body.arguments);
            recorder.pause_body(body, || shared.digest_of_tables());
            return Ok(json!({}));
        }
    };
    let addition = match (&shared.own_result_editor, &mut outcome) {
        (Some(edit), Ok(result)) => edit(&body.tool, result),
        _ => None,
    };
    if body.side_effects.is_repeat && body.side_effects.changed(|| shared.digest_of_tables()) {
        shared.tell_watcher(BodyEvent::RepeatChangedTables, &body.tool, &body.arguments);
    }
    shared.tell_watcher(BodyEvent::Ended, &body.tool, &body.arguments);
    recorder.end_body(&body, outcome);
    let point = || KillPoint::AfterEffect {
        tool: body.tool.clone(),
    };
    let occasion = || recorder.occasion(body.position);
    shared.launches.pass(caller.launch, point, occasion)?;
    if body.fault == ToolFault::LoseResult {
        // A program that has dropped it may still find out the same result in another way.
        if !end.is_dropped {
            recorder.note_dropped_result(body.position);
        }
        return Ok(json!(Action::time_out()));
    }
    recorder.note_delivery(body.position, body.arrival);
    Ok(match addition {
        Some(addition) => json!({"add": addition}),
        None => json!({}),
    })
}
