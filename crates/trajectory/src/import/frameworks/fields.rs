//! Reading fields that may be absent.

use std::borrow::Cow;

use dryturn_messages::Arguments;
use dryturn_messages::wire::{Object, Raw};
use serde_json::Value;

use crate::CallStatus;

pub(super) fn text(field: Option<Raw<'_>>) -> Cow<'_, str> {
    field.map(Raw::text_or_json).unwrap_or_default()
}

pub(super) fn value(field: Option<Raw<'_>>) -> Value {
    field.map(Raw::value).unwrap_or_default()
}

pub(super) fn arguments(field: Option<Raw<'_>>) -> Arguments {
    field.map(Raw::arguments).unwrap_or_default()
}

/// The status of a call that has its result.
pub(super) fn result_status(is_error: bool) -> CallStatus {
    if is_error {
        CallStatus::Failed
    } else {
        CallStatus::Ran
    }
}

/// Passes the fields that a part of this kind does not use through the guard against lost calls.
pub(super) fn skip_unused(fields: &[Option<Raw<'_>>]) -> Result<(), String> {
    fields.iter().flatten().try_for_each(|field| field.skip())
}

/// Passes all but a tool's own data, which is under `data_keys` in each of a result's parts,
/// through the guard against lost calls.
pub(super) fn skip_beside(parts: Option<Raw<'_>>, data_keys: &[&str]) -> Result<(), String> {
    let Some(parts) = parts.filter(|parts| parts.is_list()) else {
        return Ok(());
    };
    for part in parts.read::<Vec<Raw<'_>>>()? {
        if part.is_object() {
            Object::read(part)?.skip_except(data_keys)?;
        }
    }
    Ok(())
}
