//! Claude Code's session files and its `stream-json` output.
//!
//! Each line has a `type`. Those of the user and the assistant wrap an Anthropic message, and one
//! reply may be split over several lines that share the message's id.

mod lines;

use std::collections::{BTreeMap, HashMap, HashSet};

use dryturn_messages::wire::{Object, Raw, Reader, read_usage};
use dryturn_messages::{Message, Usage};

use self::lines::{CallReference, Ending, Header, Line, Progress};
use super::conversation::{Conversation, ReplyPosition, Role};
use super::fields::{skip_unused, text, value};
use super::usage::usage_with_cache_apart;
use crate::import::items::Items;
use crate::import::source::Source;
use crate::{CallStatus, Record, TurnFailure};

pub(in crate::import) const SOURCE: Source = Source::Records { recognises, read };

/// How the line begins that Claude Code writes in the user's name when they stop a turn.
const INTERRUPTION: &str = "[Request interrupted by user";
/// How the lines begin that record a command to Claude Code itself, such as `/exit`.
const LOCAL_COMMANDS: [&str; 2] = ["<command-name>", "<local-command-"];
/// The model's name on a reply that Claude Code made up.
const NO_MODEL: &str = "<synthetic>";
/// Our name for the agent that the user talks to, to which Claude Code gives none.
const MAIN_AGENT: &str = "main";

fn recognises(line: &Object<'_>) -> bool {
    let has_session = ["sessionId", "session_id", "parentUuid", "uuid"]
        .iter()
        .any(|key| line.has(key));
    has_session
        && line.has("message")
        && matches!(line.text("type").as_deref(), Some("user" | "assistant"))
}

fn read(lines: &Items<'_>) -> Result<Vec<Record>, String> {
    let mut session = Session::default();
    lines.each(|line| session.line(line))?;
    session.finish().into_runs()
}

#[derive(Default)]
struct Session<'a> {
    conversation: Conversation,
    /// The ids and messages of the lines so far. A resumed session may repeat them.
    seen: HashSet<(String, &'a str)>,
    /// The id and position of each agent's last reply in this turn. The main agent has no name.
    last_replies: HashMap<Option<String>, (String, ReplyPosition)>,
    reply_usages: BTreeMap<ReplyPosition, Option<Usage>>,
    session_usages: BTreeMap<String, Option<Usage>>,
    /// Without a main agent, the file is a sub-agent's own, and that is the agent.
    has_main_agent: bool,
    /// Whether this is `stream-json` output, in which a `result` line ends each turn.
    is_stream: bool,
    turn_has_ended: bool,
}

impl<'a> Session<'a> {
    fn line(&mut self, raw: Raw<'a>) -> Result<(), String> {
        let line = Object::read(raw)?;
        let subtype = line.text("subtype").unwrap_or_default();
        match &*line.text("type").unwrap_or_default() {
            "user" | "assistant" => self.message(&raw.read_whole()?, None),
            "progress" if let Some(data) = line.get("data") => {
                line.skip_except(&["data"])?;
                self.progress(data.read_whole()?)
            }
            "result" if !subtype.is_empty() => self.end_turn(raw.read_whole()?),
            "system" if subtype == "init" => {
                self.is_stream = true;
                raw.skip()
            }
            // These only repeat, or point at, calls that have lines of their own.
            "system" if subtype == "permission_denied" => Ok(()),
            "stream_event" | "tool_progress" | "control_request" | "control_response" => Ok(()),
            // An attachment is context that was added to a prompt.
            "attachment" => line.skip_except(&["attachment"]),
            _ => raw.skip(),
        }
    }

    fn finish(mut self) -> Conversation {
        if self.is_stream && !self.turn_has_ended {
            self.conversation.end_abruptly();
        }
        // The stream's own totals are exact, while its replies give their output only in part.
        let usages = if self.turn_has_ended && !self.session_usages.is_empty() {
            self.session_usages.into_values().collect()
        } else {
            self.reply_usages.into_values().collect()
        };
        self.conversation.usages = usages;
        self.conversation
    }

    fn progress(&mut self, progress: Progress<'a>) -> Result<(), String> {
        match progress.message {
            Some(inner) if inner.is_object() => {
                let agent = progress.agent_id.unwrap_or_default();
                self.message(&inner.read_whole()?, Some(agent))
            }
            _ => Ok(()),
        }
    }

    fn message(&mut self, line: &Line<'a>, subagent: Option<String>) -> Result<(), String> {
        let raw = line.message.ok_or("it has no `message`")?;
        if let Some(uuid) = &line.uuid
            && !self.seen.insert((uuid.clone(), raw.json()))
        {
            return Ok(());
        }
        let mut subagent = subagent.or(line.parent_call.clone());
        if line.is_sidechain != Some(true) {
            self.has_main_agent = true;
        } else if self.has_main_agent && subagent.is_none() {
            subagent = Some(line.agent_id.clone().unwrap_or_default());
        }
        skip_unused(&[line.error])?;
        let mut reader = Reader::default();
        reader.entry(raw)?;
        self.conversation.is_subagent = subagent.is_some();
        if line.r#type == "assistant" {
            self.conversation.agent = self.agent_of(line, subagent.is_some());
            self.assistant(line, raw.read()?, reader.messages, subagent)?;
        } else {
            self.user(line, reader.messages, subagent.is_some())?;
        }
        self.conversation.is_subagent = false;
        Ok(())
    }

    /// A sub-agent goes by its type, which its lines or the call that started it give.
    fn agent_of(&mut self, line: &Line<'_>, is_subagent: bool) -> Option<String> {
        if !is_subagent && line.is_sidechain != Some(true) {
            return Some(MAIN_AGENT.to_owned());
        }
        if line.attribution_agent.is_some() {
            return line.attribution_agent.clone();
        }
        let started_by = self.conversation.find_call(line.parent_call.as_ref()?)?;
        let kind = &started_by.call.arguments.object().ok()?["subagent_type"];
        kind.as_str().map(str::to_owned)
    }

    fn assistant(
        &mut self,
        line: &Line<'_>,
        header: Header<'_>,
        messages: Vec<Message>,
        subagent: Option<String>,
    ) -> Result<(), String> {
        let has_failed = line.is_api_error_message == Some(true) || line.error.is_some();
        let is_text =
            matches!(&messages[..], [Message::Assistant(reply)] if reply.calls.is_empty());
        // Such a reply only fills the gap after an interruption, and completes no turn.
        if header.model.as_deref() == Some(NO_MODEL) && is_text && !has_failed {
            return Ok(());
        }
        // The stream leaves out the user's prompts.
        if self.turn_has_ended && subagent.is_none() {
            self.begin_turn(String::new());
        }
        let conversation = &mut self.conversation;
        conversation.begin_message(Role::Assistant);
        if let Some((id, position)) = self.last_replies.get(&subagent)
            && header.id.as_ref() == Some(id)
        {
            conversation.resume_reply(*position);
        }
        let position = conversation.reply();
        self.reply_usages
            .insert(position, read_usage(&value(header.usage)));
        for message in messages {
            conversation.add(message)?;
        }
        if let Some(id) = header.id {
            self.last_replies.insert(subagent, (id, position));
        }
        conversation.stop(header.stop_reason);
        if has_failed {
            conversation.fail(TurnFailure::new(TurnFailure::MODEL_ERROR, text(line.error)));
        }
        if line.is_aborted_mid_stream == Some(true) {
            conversation.interrupt();
        }
        Ok(())
    }

    fn user(
        &mut self,
        line: &Line<'_>,
        messages: Vec<Message>,
        is_subagent: bool,
    ) -> Result<(), String> {
        let is_added_by_claude_code =
            line.is_meta == Some(true) || line.is_compact_summary == Some(true);
        for message in messages {
            match message {
                Message::User(text) if text.starts_with(INTERRUPTION) => {
                    self.conversation.interrupt()
                }
                Message::User(_) if is_subagent || is_added_by_claude_code => {}
                Message::User(text) if LOCAL_COMMANDS.iter().any(|tag| text.starts_with(tag)) => {}
                Message::User(text) => self.begin_turn(text),
                Message::Tool(result) if let Some(kind) = &line.tool_denial_kind => {
                    // A denial without an id is about no call that ran, so none is lost.
                    if !result.call_id.is_empty() {
                        let status = denial_status(kind);
                        self.conversation
                            .result(&result.call_id, result.content, status)?;
                    }
                }
                Message::Tool(result) if line.was_interrupted() => {
                    self.conversation.result(
                        &result.call_id,
                        result.content,
                        CallStatus::InDoubt,
                    )?;
                }
                other => self.conversation.add(other)?,
            }
        }
        Ok(())
    }

    fn begin_turn(&mut self, input: String) {
        self.turn_has_ended = false;
        self.last_replies.remove(&None);
        self.conversation.user(input);
    }

    fn end_turn(&mut self, ending: Ending<'_>) -> Result<(), String> {
        self.turn_has_ended = true;
        for denial in &ending.permission_denials {
            let id = denial.read::<CallReference>()?.tool_use_id;
            self.conversation.known_call(&id)?.status = Some(CallStatus::Rejected);
        }
        if let Some(deferred) = ending.deferred_tool_use {
            self.conversation
                .approval(&deferred.read::<CallReference>()?.tool_use_id, None)?;
        }
        if !ending.model_usage.is_empty() {
            let spent = Usage::sum(ending.model_usage.into_values().map(usage_with_cache_apart));
            self.session_usages.insert(ending.session_id, spent);
        }
        let cause = ending.terminal_reason.unwrap_or_default();
        if ending.subtype == "error_max_turns" {
            self.conversation
                .fail(TurnFailure::new(TurnFailure::MAX_STEPS, ending.subtype));
        } else if cause.starts_with("aborted") {
            self.conversation.interrupt();
        } else if ending.is_error || ending.subtype != "success" {
            let detail = if cause.is_empty() {
                ending.subtype
            } else {
                cause
            };
            self.conversation
                .fail(TurnFailure::new(TurnFailure::MODEL_ERROR, detail));
        }
        Ok(())
    }
}

/// Some kinds of denial, such as `interrupted`, come after the tool has begun.
fn denial_status(kind: &str) -> CallStatus {
    match kind {
        "user-rejected" | "permission-rule" | "automode-blocked" | "automode-unavailable" => {
            CallStatus::Rejected
        }
        _ => CallStatus::InDoubt,
    }
}
