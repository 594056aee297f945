//! Why a reply ended, by the names that providers give it.

use crate::Stop;

/// The reasons for which a reply is not an answer.
pub fn stop_named(reason: &str) -> Option<Stop> {
    match &*reason.to_ascii_lowercase() {
        "length"
        | "max_tokens"
        | "max_output_tokens"
        | "model_context_window_exceeded"
        | "schema_enforcement_failed"
        | "incomplete"
        | "server_timeout"
        | "compaction"
        | "pause_turn" => Some(Stop::CutOff),
        "refusal" | "content_filter" | "content_filtered" | "guardrail_intervened" | "safety" => {
            Some(Stop::Refused)
        }
        _ => None,
    }
}
