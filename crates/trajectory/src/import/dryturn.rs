//! dryturn's own formats: a run record, and a list of calls.

use dryturn_messages::wire::{Object, Raw};
use serde::Deserialize;

use crate::{Call, CallStatus, Record, Trajectory, Turn, TurnState};

/// The keys of a stored [`Call`].
const STORED_KEYS: &[&str] = &[
    "name",
    "arguments",
    "requested_arguments",
    "status",
    "turn",
    "step",
    "agent",
    "result",
    "effects",
    "faults",
    "seen",
    "span",
    "put_off_until",
    "unasked",
    "hosted",
    "delegated",
    "result_missed",
    "left_to_body",
    "paused_in_body",
    "result_after_step",
    "hold",
];
/// The keys under which a listed call may have its arguments or its result.
const DATA_KEYS: &[&str] = &[
    "arguments",
    "args",
    "input",
    "requested_arguments",
    "result",
    "output",
    "hold",
];
/// Keys that a message, a run or a span has beside its `name`, and a call does not.
const FOREIGN_KEYS: &[&str] = &[
    "role",
    "messages",
    "attributes",
    "span_attributes",
    "span_id",
    "spanId",
    "trace_id",
    "traceId",
    "parent_id",
    "parent_span_id",
    "parentSpanId",
    "run_type",
];

/// The fields in which a listed call may differ from a stored [`Call`].
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct ListedCall<'a> {
    name: String,
    #[serde(alias = "args", alias = "input")]
    arguments: Option<Raw<'a>>,
    step: Option<usize>,
}

/// A record as dryturn stores it.
pub(super) fn read_record(record: Raw<'_>) -> Result<Record, String> {
    record.read_whole()
}

/// A run of which only the trajectory is known. `calls` are those of `document`.
pub(super) fn read_trajectory(calls: Raw<'_>, document: &Object<'_>) -> Result<Record, String> {
    document.skip_except(&["calls", "sight"])?;
    let mut record = read_calls(&calls.read::<Vec<_>>()?)?;
    record.trajectory.usage = document.get("usage").map(Raw::read).transpose()?;
    if let Some(sight) = document.get("sight") {
        record.trajectory.sight = sight.read()?;
    }
    Ok(record)
}

/// A run of which only the calls are known.
pub(super) fn read_calls(listed: &[Raw<'_>]) -> Result<Record, String> {
    let mut calls = Vec::with_capacity(listed.len());
    for (position, &raw) in listed.iter().enumerate() {
        let call =
            read_call(raw, position).map_err(|why| format!("call {}: {why}", position + 1))?;
        calls.push(call);
    }
    let turn = Turn::new("", TurnState::Completed { answer: None });
    Ok(Record {
        turns: vec![turn],
        trajectory: Trajectory::new(calls, None),
        ..Record::default()
    })
}

/// A call that names no step is given one of its own.
fn read_call(raw: Raw<'_>, position: usize) -> Result<Call, String> {
    let listed: ListedCall<'_> = raw.read()?;
    let object = Object::read(raw)?;
    // Many things have a `name`. Without arguments, only our own keys show that this is a call.
    let has_only_our_keys = object
        .fields()
        .all(|(key, _)| key == "id" || STORED_KEYS.contains(&key));
    if has_foreign_key(&object) || (listed.arguments.is_none() && !has_only_our_keys) {
        return Err("it has a `name`, but is not a tool call".to_owned());
    }
    object.skip_except(DATA_KEYS)?;
    let mut call: Call = raw.read()?;
    let arguments = listed.arguments.map(Raw::arguments).unwrap_or_default();
    let requested = Call::new(listed.name, arguments);
    // Arguments that cannot be read make a call invalid, unless the list says how it ended.
    if call.status == CallStatus::Unknown {
        call.status = requested.status;
    }
    call.arguments = requested.arguments;
    call.step = listed.step.unwrap_or(position);
    Ok(call)
}

/// Whether this is `{name, arguments}`, and not a message, a run or a span that has a `name`.
pub(super) fn is_call(raw: Raw<'_>) -> bool {
    raw.is_object()
        && raw.read::<ListedCall<'_>>().is_ok()
        && Object::read(raw).is_ok_and(|object| !has_foreign_key(&object))
}

fn has_foreign_key(object: &Object<'_>) -> bool {
    object.fields().any(|(key, _)| FOREIGN_KEYS.contains(&key))
}

/// Whether `json` is a list that is empty, or begins with a tool's name or with `{name, …}`.
pub(crate) fn is_call_list(json: &str) -> bool {
    let Some(inside) = json.trim_start().strip_prefix('[') else {
        return false;
    };
    let Ok(first) = Raw::deserialize(&mut serde_json::Deserializer::from_str(inside)) else {
        return inside.trim_start().starts_with(']');
    };
    if first.text().is_some() {
        return true;
    }
    // A call with a `type` is a provider's, in a transcript.
    is_call(first) && Object::read(first).is_ok_and(|call| !call.has("type"))
}
