//! Reading a list of messages, whichever provider or framework wrote it.

mod block;
mod entry;
mod item;
mod left_over;
mod plain_list;
mod roles;
mod stop;

use self::block::Part;
pub use self::block::result_content;
use self::entry::{Entry, Role};
pub(super) use self::item::ItemKind;
pub use self::stop::{STOP_KEYS, stop_in_log, stop_named};
use super::guard::Unread;
use super::raw::{Raw, text};
use super::request::prompt_text;
use crate::{Message, Reply, Stop, Usage};

/// How many wrappers may lie around one message.
const MAX_WRAPPERS: usize = 2;

/// Gathers messages from entries. System messages are kept apart.
///
/// It refuses an entry in which what it does not understand may hold a call.
#[derive(Default)]
pub struct Reader {
    /// The messages so far.
    pub messages: Vec<Message>,
    /// The text of each system message in a log, after how many of `messages` came before it.
    pub system_messages: Vec<(usize, String)>,
    origin: Origin,
    /// What may be a call in the parts of the present entry that were not understood.
    unread: Unread,
    /// Whether an entry had a key or a block that a reader of another format may know better.
    met_unknown_structure: bool,
    /// Whether the last message is a reply that a Responses item may continue.
    open: bool,
    /// The ids of the calls that the provider runs itself, and whose results are separate parts.
    hosted_ids: Vec<String>,
}

/// Where the entries come from.
#[derive(Clone, Copy, Default, PartialEq)]
enum Origin {
    /// A stored log, which is all the evidence of a run.
    #[default]
    Log,
    /// An agent's request, which repeats calls that were seen when the model made them.
    Request,
    /// A live model's replies, in which the calls that the provider ran itself are kept apart, since
    /// an agent must not run them again.
    Replies,
}

impl Reader {
    pub(super) fn of_replies() -> Self {
        Self {
            origin: Origin::Replies,
            ..Self::default()
        }
    }

    pub(super) fn of_request() -> Self {
        Self {
            origin: Origin::Request,
            ..Self::default()
        }
    }

    /// Whether every entry so far was laid out as OpenAI, Anthropic or LangChain commonly do.
    pub fn met_only_common_shapes(&self) -> bool {
        !self.met_unknown_structure
    }

    fn is_live(&self) -> bool {
        self.origin == Origin::Replies
    }

    /// Reads a list of entries. An error says which of them is at fault.
    pub fn list(&mut self, list: Raw<'_>) -> Result<(), String> {
        self.entries(&list.read::<Vec<Raw<'_>>>()?)
    }

    /// Reads entries. An error says which of them is at fault.
    pub fn entries(&mut self, entries: &[Raw<'_>]) -> Result<(), String> {
        self.messages.reserve(entries.len());
        for (index, entry) in entries.iter().enumerate() {
            self.entry(*entry)
                .map_err(|why| format!("message {}: {why}", index + 1))?;
        }
        Ok(())
    }

    /// Reads one entry.
    pub fn entry(&mut self, raw: Raw<'_>) -> Result<(), String> {
        self.unread = Unread::default();
        let entry = raw.read_noting(&mut self.unread)?;
        self.add_entry(&entry, Some(raw))
    }

    /// The messages, without the calls that the provider has yet to finish. An agent owes those no result.
    pub(super) fn without_unfinished_hosted_calls(mut self) -> Vec<Message> {
        for message in &self.messages {
            if let Message::Tool(result) = message {
                self.hosted_ids.retain(|id| *id != result.call_id);
            }
        }
        for message in &mut self.messages {
            if let Message::Assistant(reply) = message {
                reply
                    .calls
                    .retain(|call| !self.hosted_ids.contains(&call.id));
            }
        }
        self.messages
    }

    /// Says what the messages from position `since` on cost between them, and why they ended.
    pub fn conclude(&mut self, since: usize, mut usage: Option<Usage>, stop: &str) {
        // A live failure is an error of the request, so there an unknown reason is harmless.
        let stop = if self.origin == Origin::Log {
            stop_in_log(stop)
        } else {
            stop_named(stop)
        };
        for message in self.messages[since..].iter_mut().rev() {
            if let Message::Assistant(reply) = message {
                reply.usage = usage.or(reply.usage);
                reply.stop = stop.unwrap_or(reply.stop);
                // The last reply bears the whole cost, so those before it cost nothing.
                if usage.is_some() {
                    usage = Some(Usage::NONE);
                }
            }
        }
        self.open = false;
    }

    /// Reads `entry`, whose text is `raw` if that was kept. It lies inside `depth` wrappers, of
    /// which the nearest calls it `outer_role`.
    fn interpret(
        &mut self,
        entry: &Entry<'_>,
        raw: Option<Raw<'_>>,
        outer_role: &str,
        depth: usize,
    ) -> Result<(), String> {
        let role = text(entry.role);
        let kind = text(entry.r#type);
        if let Some(known) = ItemKind::of(&kind) {
            return self.known_item(raw.ok_or("it is a Responses item")?, known);
        }
        let since = self.messages.len();
        if depth < MAX_WRAPPERS
            && let Some(inner) = entry.wrapped()
        {
            // Claude Code's lines have this type, and say more than the messages inside them.
            self.met_unknown_structure |= kind == "assistant";
            let class = entry.class();
            let inner_role = class.as_deref().unwrap_or(&kind);
            // The message may prove to be a Responses item, whose search begins afresh.
            let in_wrapper = std::mem::take(&mut self.unread);
            let message = inner.read_noting(&mut self.unread)?;
            self.interpret(&message, Some(inner), inner_role, depth + 1)?;
            self.unread.append(in_wrapper);
            entry.search_unused(None, &mut self.unread);
            self.refuse_listed_calls(entry, since)?;
            if let Some(stop) = entry.stop_reason() {
                self.conclude(since, None, &text(Some(stop)));
            }
            return Ok(());
        }
        let default_role = if self.is_live() { "assistant" } else { "" };
        let names = [&*role, &*kind, outer_role];
        let name = names.into_iter().find(|name| !name.is_empty());
        let Some(role) = Role::named(name.unwrap_or(default_role)) else {
            return match raw {
                Some(item) if role.is_empty() => self.responses_item(item, &kind),
                _ => Err(format!("`{role}` is not a known role")),
            };
        };
        match role {
            Role::Assistant => self.assistant(entry)?,
            Role::User => {
                let parts = entry.parts(&mut self.unread)?;
                self.user(parts)?;
            }
            Role::Tool => self.tool(entry)?,
            Role::System if self.origin == Origin::Log => {
                if let Some(text) = entry.content().and_then(|it| prompt_text(&it.value())) {
                    self.system_messages.push((self.messages.len(), text));
                }
            }
            Role::System => {}
        }
        entry.search_unused(Some(role), &mut self.unread);
        if role != Role::Assistant {
            self.refuse_listed_calls(entry, since)?;
        }
        for result in entry.observed_results(&mut self.unread)? {
            self.push(Message::Tool(result));
        }
        Ok(())
    }

    fn push(&mut self, message: Message) {
        self.messages.push(message);
        self.open = false;
    }

    fn responses_item(&mut self, raw: Raw<'_>, kind: &str) -> Result<(), String> {
        // What was noted when it was taken for a message includes its arguments, which are data.
        self.unread = Unread::default();
        match Part::read(raw, &mut self.unread)? {
            part @ (Part::Call(_) | Part::Hosted(..) | Part::Result(_)) => self.add_item(part),
            _ if kind.is_empty() => return Err("it has no `role` and no `type`".to_owned()),
            _ => return Err(format!("`{kind}` is not a known type of message")),
        }
        Ok(())
    }

    fn known_item(&mut self, raw: Raw<'_>, kind: ItemKind) -> Result<(), String> {
        self.unread = Unread::default();
        let part = kind.read(raw, &self.messages, &mut self.unread)?;
        self.add_item(part);
        Ok(())
    }

    fn add_item(&mut self, part: Part) {
        match part {
            Part::Result(result) => self.push(Message::Tool(result)),
            Part::Call(_) | Part::Hosted(..) => {
                if !self.open {
                    self.messages.push(Message::Assistant(Reply::default()));
                }
                self.add(part);
                self.open = true;
            }
            _ => {}
        }
    }

    /// Adds a part to the last reply. What follows the result of a hosted call is a new step.
    fn add(&mut self, part: Part) {
        match part {
            Part::Text(text) => self.amend_reply(|reply| reply.text += &text),
            Part::Refusal(why) => self.amend_reply(|reply| {
                reply.text = why;
                reply.stop = Stop::Refused;
            }),
            Part::Call(call) => self.amend_reply(|reply| reply.calls.push(call)),
            Part::Hosted(call, _) if self.is_live() => {
                self.amend_reply(|reply| reply.hosted_calls.push(call));
            }
            Part::Result(_) if self.is_live() => {}
            Part::Hosted(call, result) => {
                if result.is_none() {
                    self.hosted_ids.push(call.id.clone());
                }
                self.amend_reply(|reply| reply.calls.push(call));
                if let Some(result) = result {
                    self.messages.push(Message::Tool(result));
                }
            }
            Part::Result(result) => self.messages.push(Message::Tool(result)),
            Part::Other => {}
        }
    }

    /// Changes the last message if it is a reply, and else a new reply.
    fn amend_reply(&mut self, change: impl FnOnce(&mut Reply)) {
        if let Some(Message::Assistant(reply)) = self.messages.last_mut() {
            change(reply);
        } else {
            let mut reply = Reply::default();
            change(&mut reply);
            self.messages.push(Message::Assistant(reply));
        }
    }
}
