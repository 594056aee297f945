//! Codex's logs: the rollout that it keeps of a session, and what `codex exec --json` prints.

mod action;
pub(in crate::import) mod exec;
mod output;
pub(in crate::import) mod rollout;
