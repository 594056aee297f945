//! The logs of agent frameworks and coding agents. Each module reads one, into a `Conversation`.

pub(super) mod agent_framework;
pub(super) mod bedrock;
pub(super) mod claude_code;
pub(super) mod codex;
pub(super) mod llamaindex;
pub(super) mod pydantic_ai;
pub(super) mod rig;
pub(super) mod vercel;

mod conversation;
mod fields;
mod usage;
