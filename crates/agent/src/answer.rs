//! Whether a reply ends its turn, and how.

use dryturn_messages::{Reply, Schema, Stop, parse_json, too_deep};
use dryturn_trajectory::{Answer, TurnFailure};

/// How `reply` ends the turn, or `None` if its calls are to run.
pub(crate) fn ending(
    reply: &Reply,
    schema: Option<&Schema>,
) -> Option<Result<Option<Answer>, TurnFailure>> {
    Some(match reply.stop {
        Stop::CutOff => Err(TurnFailure::cut_off()),
        Stop::Refused => Err(TurnFailure::new(TurnFailure::REFUSED, &reply.text)),
        Stop::EndOfScript => Ok(None),
        Stop::Finished if !reply.calls.is_empty() => return None,
        Stop::Finished => {
            answer(reply, schema).map_err(|why| TurnFailure::new(TurnFailure::INVALID_ANSWER, why))
        }
    })
}

fn answer(reply: &Reply, schema: Option<&Schema>) -> Result<Option<Answer>, String> {
    let (data, text) = match (&reply.data, schema) {
        (None, None) => return Ok(Answer::from_text(&reply.text)),
        (None, Some(_)) => (
            parse_json(&reply.text).map_err(|cause| format!("it is not JSON: {cause}"))?,
            reply.text.clone(),
        ),
        (Some(data), _) => (data.clone(), reply.whole_text()),
    };
    if too_deep(&data) {
        return Err("it nests too deeply".to_owned());
    }
    schema.map_or(Ok(()), |schema| schema.check(&data))?;
    Ok(Some(Answer { text, data: Some(data) }))
}
