//! What the output that Codex gives its model shows of a call. A rollout need not have an event
//! that says so too.

use dryturn_messages::parse_json;
use serde_json::Value;

use crate::CallStatus;

/// The whole output of a call that a person declined.
const DENIALS: [&str; 2] = ["exec command rejected by user", "patch rejected by user"];
/// What comes before the exit code, in the lines above a command's own output.
const EXIT_LABELS: [&str; 2] = ["Exit code: ", "Process exited with code "];

/// The status of a call that was declined, or whose command failed.
pub(super) fn status_shown_by(output: &Value) -> Option<CallStatus> {
    let text = output.as_str()?;
    if DENIALS.contains(&text) {
        return Some(CallStatus::Rejected);
    }
    (exit_code(text)? != 0).then_some(CallStatus::Failed)
}

fn exit_code(text: &str) -> Option<i64> {
    if text.starts_with(r#"{"output":"#) {
        return parse_json(text).ok()?["metadata"]["exit_code"].as_i64();
    }
    let (header, _) = text.split_once("\nOutput:")?;
    header.lines().find_map(|line| {
        let code = EXIT_LABELS
            .iter()
            .find_map(|label| line.strip_prefix(label))?;
        code.parse().ok()
    })
}
