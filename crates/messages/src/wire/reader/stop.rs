//! Why a reply ended, by the names that providers give it.

use crate::Stop;

/// The keys under which a log may say why a reply ended. Only the first that is there counts: beside
/// `finish_reason`, vLLM's `stop_reason` is the stop string that was met.
pub const STOP_KEYS: [&str; 5] = [
    "finish_reason",
    "finishReason",
    "stop_reason",
    "stopReason",
    "done_reason",
];

/// The reasons and statuses of a whole reply, in lower case and without punctuation.
const FINISHED: [&str; 34] = [
    "stop",
    "end",
    "endturn",
    "endofturn",
    "endoftext",
    "eos",
    "eostoken",
    "eot",
    "stopsequence",
    "stopword",
    "stopped",
    "toolcall",
    "toolcalls",
    "tooluse",
    "functioncall",
    "functioncalls",
    "requiresaction",
    "complete",
    "completed",
    "done",
    "final",
    "finish",
    "finished",
    "normal",
    "ok",
    "success",
    "successful",
    "succeeded",
    "200",
    "idle",
    "sent",
    "delivered",
    "none",
    "null",
];

/// Why a reply in a log is not whole, if it is not. A reason that is not known is no evidence that
/// the model finished.
pub fn stop_in_log(reason: &str) -> Option<Stop> {
    if reason.is_empty() {
        return None;
    }
    let mut name = reason.to_ascii_lowercase();
    name.retain(char::is_alphanumeric);
    // Python prints an enum as `FinishReason.STOP`.
    let name = name.trim_start_matches("finishreason");
    // LangChain joins the reasons of a stream's chunks, as in `stopstop`.
    if FINISHED
        .iter()
        .any(|good| name.trim_start_matches(good).is_empty())
    {
        return None;
    }
    Some(stop_named(reason).unwrap_or(Stop::CutOff))
}

/// The known reasons for which a reply is not an answer.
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
