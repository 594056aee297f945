//! Whether a reply ends its turn, and how.

use dryturn_messages::{Reply, Schema, Stop, parse_json, too_deep};
use dryturn_trajectory::{Answer, TurnFailure};

use crate::{Agent, AgentUse};

/// Each decision on a call rewrites its whole step, so a runaway reply must not become one.
const MAX_CALLS: usize = 1000;

impl Agent {
    /// The answer in a turn's last reply, which must meet the `final_answer` schema if there is one.
    pub fn answer(&self, reply: &Reply) -> Result<Option<Answer>, TurnFailure> {
        self.note_use(AgentUse::Answer);
        answer(reply, self.final_answer.as_ref())
            .map_err(|why| TurnFailure::new(TurnFailure::INVALID_ANSWER, why))
    }
}

/// How `reply` ends the turn, or `None` if its calls are to run.
pub(crate) fn ending(reply: &Reply, agent: &Agent) -> Option<Result<Option<Answer>, TurnFailure>> {
    if let Some(failure) = TurnFailure::of_last_reply(reply.stop, &reply.text) {
        return Some(Err(failure));
    }
    if reply.stop == Stop::EndOfScript {
        return Some(Ok(None));
    }
    if reply.calls.len() > MAX_CALLS {
        let why = format!("the reply is past the limit of {MAX_CALLS} calls");
        return Some(Err(TurnFailure::new(TurnFailure::TOO_MANY_CALLS, why)));
    }
    if !reply.calls.is_empty() {
        return None;
    }
    Some(agent.answer(reply))
}

fn answer(reply: &Reply, schema: Option<&Schema>) -> Result<Option<Answer>, String> {
    let data = match &reply.data {
        Some(data) => data.clone(),
        None if schema.is_none() => return Ok(Answer::from_text(&reply.text)),
        None => parse_json(&reply.text).map_err(|cause| format!("it is not JSON: {cause}"))?,
    };
    if too_deep(&data) {
        return Err("it nests too deeply".to_owned());
    }
    if let Some(schema) = schema {
        schema.check(&data)?;
    }
    let text = if reply.data.is_some() {
        reply.whole_text()
    } else {
        reply.text.clone()
    };
    Ok(Some(Answer {
        text,
        data: Some(data),
    }))
}
