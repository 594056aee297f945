//! Reading the expected calls from a file, which may be of any of three kinds.

use dryturn_messages::parse_json;

use crate::import::is_call_list;
use crate::{CallsSeen, Expected, Golden, Trajectory};

impl Expected {
    /// Reads a golden, a hand-written list of calls, or a transcript, whichever `json` is. A
    /// transcript's calls are picked by `calls_seen`.
    pub fn from_json(json: &str, calls_seen: CallsSeen) -> Result<Self, String> {
        if Golden::is_golden(json) {
            return Ok(Golden::parse(json)?.expected());
        }
        if is_call_list(json) {
            let list = parse_json(json).map_err(|cause| cause.to_string())?;
            return Self::parse(&list).map_err(|cause| cause.to_string());
        }
        let reference = json
            .parse::<Trajectory>()
            .map_err(|cause| cause.to_string())?;
        Ok(Self::like(reference, calls_seen))
    }
}
