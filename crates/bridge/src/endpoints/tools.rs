//! The tool endpoint. Calls pass the same gate as those of our own loop.

use dryturn_agent::{Cleared, Executor};
use dryturn_messages::Arguments;
use dryturn_trajectory::CallStatus;

use super::state::Shared;
use super::tool_response::ToolResponse;
use crate::findings::Fault;
use crate::kill_point::KillPoint;
use crate::launches::Killed;
use crate::recorder::Execution;

/// Runs a tool for the program, if the gate lets it.
pub(super) async fn call(
    shared: &Shared,
    launch: usize,
    tool: &str,
    arguments: Arguments,
    idempotency_key: Option<&str>,
) -> Result<ToolResponse, Killed> {
    let mut runner = shared.tools.lock().await;
    let launches = &shared.launches;
    launches.require_current(launch)?;
    let key = idempotency_key
        .filter(|key| !key.is_empty())
        .map(|key| (tool.to_owned(), key.to_owned()));
    if let Some(first) = key.as_ref().and_then(|key| runner.responses.get(key)) {
        shared.recorder().note_repeated_key(tool, &arguments);
        return Ok(first.clone());
    }
    let (position, cleared) = match shared.recorder().admit(tool, arguments, launch) {
        Ok(admitted) => admitted,
        Err(refused) => return Ok(refused.into()),
    };

    launches.pass(launch, || KillPoint::BeforeEffect {
        tool: tool.to_owned(),
    })?;
    shared.recorder().note_start(position, launch);
    let execution = tokio::select! {
        biased;
        // The call stays in doubt, as when our own loop is stopped in mid-call.
        () = launches.closed() => return Err(Killed),
        execution = execute(shared, &mut runner.executor, tool, cleared) => execution,
    };
    let response = ToolResponse::from(&execution);
    shared.recorder().note_end(position, execution);
    if let Some(key) = key {
        runner.responses.insert(key, response.clone());
    }
    launches.pass(launch, || KillPoint::AfterEffect {
        tool: tool.to_owned(),
    })?;
    Ok(response)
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
