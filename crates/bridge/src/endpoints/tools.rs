//! The tool endpoint. Calls pass the same gate as those of our own loop.

use dryturn_agent::{Cleared, Executor};
use dryturn_messages::Arguments;
use dryturn_trajectory::{CallStatus, ToolFault};

use super::caller::Caller;
use super::state::{KeyedCall, Shared, ToolRunner};
use super::tool_response::ToolResponse;
use crate::findings::Fault;
use crate::kill_point::KillPoint;
use crate::launches::Killed;
use crate::original_result;
use crate::recorder::{Execution, ToolRequest};

/// Runs a tool for the program, if the gate lets it.
pub(super) async fn call(
    shared: &Shared,
    caller: &Caller,
    tool: &str,
    arguments: Arguments,
    idempotency_key: Option<&str>,
) -> Result<ToolResponse, Killed> {
    let mut runner = shared.runner_for(tool).await;
    let request = ToolRequest {
        tool,
        arguments,
        id: None,
        agent: None,
        launch: caller.launch,
        arrival: caller.arrival_after_streams(shared).await,
    };
    run(shared, caller, &mut runner, &request, idempotency_key).await
}

/// Takes `request` through the gate, and runs its tool on the ledger.
pub(super) async fn run(
    shared: &Shared,
    caller: &Caller,
    runner: &mut ToolRunner,
    request: &ToolRequest<'_>,
    idempotency_key: Option<&str>,
) -> Result<ToolResponse, Killed> {
    let ToolRequest { tool, arrival, .. } = *request;
    let launches = &shared.launches;
    caller.require_alive(launches)?;
    let key = idempotency_key
        .filter(|key| !key.is_empty())
        .map(|key| (tool.to_owned(), key.to_owned()));
    if let Some(first) = key.as_ref().and_then(|key| runner.keyed_calls.get(key)) {
        return Ok(answer_repeated_key(shared, caller, request, first));
    }
    let (position, cleared) = match shared.recorder().admit(request) {
        Ok(admitted) => admitted,
        Err(refused) => return Ok(refused.into()),
    };

    let occasion = shared.recorder().occasion(position);
    let before = || KillPoint::BeforeEffect {
        tool: tool.to_owned(),
    };
    caller.pass(launches, before, || occasion.clone())?;
    let fault = shared.recorder().next_fault(position);
    if !fault.lets_it_act() {
        shared
            .recorder()
            .note_kept_from_acting(position, request, fault);
        return Ok(ToolResponse::in_place_of_a_result(fault));
    }
    shared.recorder().note_served_in_bodies(position);
    shared.recorder().note_start(position, request);
    let executing = execute(shared, &mut runner.executor, tool, cleared);
    let (execution, original) = tokio::select! {
        biased;
        // The call stays in doubt, as when our own loop is stopped in mid-call.
        () = caller.shut_out(launches) => return Err(Killed),
        ended = original_result::during(executing) => ended,
    };
    let mut response = ToolResponse::from(&execution);
    if execution.status != CallStatus::InDoubt {
        response.original = original;
    }
    shared.recorder().note_end(position, execution);
    shared.recorder().note_execution_fault(position, fault);
    if let Some(key) = key {
        let response = response.clone();
        runner
            .keyed_calls
            .insert(key, KeyedCall { position, response });
    }
    // A route is called from inside another tool, whose work is then only half done.
    if !shared.routes.has(tool) {
        shared.show_end_of_call().await;
    }
    let after = || KillPoint::AfterEffect {
        tool: tool.to_owned(),
    };
    caller.pass(launches, after, || occasion)?;
    if fault == ToolFault::LoseResult {
        return Ok(ToolResponse::in_place_of_a_result(fault));
    }
    if !caller.has_hung_up() {
        shared.recorder().note_delivery(position, arrival);
    }
    Ok(response)
}

/// Runs nothing, and gives the first response again unless the arguments have changed.
fn answer_repeated_key(
    shared: &Shared,
    caller: &Caller,
    request: &ToolRequest<'_>,
    first: &KeyedCall,
) -> ToolResponse {
    let mut recorder = shared.recorder();
    if !recorder.ran_with(first.position, &request.arguments) {
        return ToolResponse::misused_key(recorder.note_misused_key(first.position, request));
    }
    recorder.note_repeated_key(first.position, request);
    if !caller.has_hung_up() {
        recorder.note_delivery(first.position, request.arrival);
    }
    first.response.clone()
}

async fn execute(shared: &Shared, executor: &mut Executor, tool: &str, call: Cleared) -> Execution {
    match executor.run(call).await {
        Ok(row) => Execution {
            status: row.status(),
            result: row.result.clone().unwrap_or_default(),
            effects: row.effects(),
        },
        Err(cause) => {
            shared.recorder().note_fault(Fault::Tool {
                tool: tool.to_owned(),
                cause: cause.to_string(),
            });
            Execution {
                status: CallStatus::InDoubt,
                result: cause.to_string().into(),
                effects: 1,
            }
        }
    }
}
