//! A JSON object that holds a run: a request, a response, ATIF, or dryturn's own.

use dryturn_messages::wire::{Raw, Reader, read_usage};
use dryturn_messages::{Message, Usage};
use serde::Deserialize;
use serde_json::Value;

use super::Builder;
use crate::{Call, Record, Trajectory, Turn, TurnState};

const MAX_SUBAGENT_DEPTH: usize = 16;

/// The keys by which an object is known.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), expecting = "an object or a list")]
pub(super) struct Document<'a> {
    role: Option<Raw<'a>>,
    r#type: Option<Raw<'a>>,
    messages: Option<Raw<'a>>,
    input: Option<Raw<'a>>,
    output: Option<Raw<'a>>,
    choices: Option<Vec<Raw<'a>>>,
    status: Option<Raw<'a>>,
    usage: Option<Raw<'a>>,
    tools: Option<Raw<'a>>,
    #[serde(alias = "resourceSpans", alias = "batches")]
    resource_spans: Option<Raw<'a>>,
    #[serde(alias = "resourceLogs")]
    resource_logs: Option<Raw<'a>>,
    schema_version: Option<Raw<'a>>,
    calls: Option<Vec<Raw<'a>>>,
    trajectory: Option<Raw<'a>>,
    run: Option<Raw<'a>>,
}

pub(super) enum Content {
    Run(Box<Record>),
    /// A provider's response, which may be one of many in a log.
    Response(Vec<Message>),
    Trace,
    Message,
}

impl<'a> Document<'a> {
    pub(super) fn of(raw: Raw<'a>) -> Result<Self, String> {
        if raw.is_object() {
            raw.read()
        } else {
            Err(format!(
                "{} is no transcript",
                dryturn_text::brief(raw.json())
            ))
        }
    }

    pub(super) fn is_typed(&self) -> bool {
        self.r#type.is_some()
    }

    pub(super) fn is_a_run(&self) -> bool {
        let holders = [
            self.messages,
            self.input,
            self.output,
            self.resource_spans,
            self.schema_version,
            self.trajectory,
        ];
        self.role.is_none()
            && self.r#type.is_none()
            && (holders.iter().any(Option::is_some) || self.calls.is_some())
    }

    pub(super) fn content(self, raw: Raw<'a>) -> Result<Content, String> {
        let record = match self {
            Self { role: Some(_), .. } => return Ok(Content::Message),
            _ if self.resource_spans.or(self.resource_logs).is_some() => return Ok(Content::Trace),
            Self {
                schema_version: Some(version),
                ..
            } if version.text_or_json().starts_with("ATIF") => atif(raw)?,
            Self { run: Some(run), .. }
                if run.is_object() && Self::of(run)?.trajectory.is_some() =>
            {
                run.read()?
            }
            Self {
                trajectory: Some(trajectory),
                messages: None,
                ..
            } if trajectory.is_object() => raw.read()?,
            Self {
                calls: Some(ref listed),
                messages: None,
                ..
            } => {
                let mut record = calls(listed)?;
                record.trajectory.usage = self.usage.map(Raw::read).transpose()?;
                record
            }
            _ if self.messages.is_some()
                || self.choices.is_some()
                || (self.r#type.is_none() && self.input.or(self.output).is_some()) =>
            {
                return self.exchange();
            }
            _ => return Ok(Content::Message),
        };
        Ok(Content::Run(Box::new(record)))
    }

    /// A request, a response, or both in one object.
    fn exchange(self) -> Result<Content, String> {
        let mut reader = Reader::default();
        let request = self.messages.or(self.input);
        match request {
            Some(text)
                if self.messages.is_none()
                    && let Some(input) = text.text() =>
            {
                // Without these, any object with an `input` would pass for a run that called nothing.
                if !self.output.is_some_and(Raw::is_list) {
                    return Err(
                        "it has an `input`, but no messages and no list under `output`".to_owned(),
                    );
                }
                reader.messages.push(Message::User(input.into_owned()));
            }
            Some(list) => reader.list(list)?,
            None => {}
        }
        let asked = reader.messages.len();
        match (
            self.choices.as_ref().and_then(|choices| choices.first()),
            self.output,
        ) {
            (Some(choice), _) => reader.entry(*choice)?,
            (None, Some(output)) if output.is_list() => reader.list(output)?,
            _ => {}
        }
        if reader.messages.is_empty() {
            return Err("it holds no messages".to_owned());
        }
        let usage = self.usage.and_then(|usage| read_usage(&usage.value()));
        let responded = reader.messages.len() > asked;
        if responded {
            reader.conclude(
                asked,
                usage,
                &self.status.map(Raw::text_or_json).unwrap_or_default(),
            );
        }
        if request.is_none() {
            return Ok(Content::Response(reader.messages));
        }
        let mut record = Builder::of(reader.messages);
        record.trajectory.usage = record.trajectory.usage.or(usage.filter(|_| !responded));
        record.tools = self.tools.and_then(|tools| tool_names(&tools.value()));
        Ok(Content::Run(Box::new(record)))
    }
}

fn tool_names(tools: &Value) -> Option<Vec<String>> {
    let name = |tool: &Value| {
        ["/function/name", "/custom/name", "/name", "/type", ""]
            .iter()
            .find_map(|path| tool.pointer(path)?.as_str().map(str::to_owned))
    };
    tools
        .as_array()
        .filter(|tools| !tools.is_empty())?
        .iter()
        .map(name)
        .collect()
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct ListedCall<'a> {
    #[serde(rename = "name")]
    _name: String,
    #[serde(alias = "args", alias = "input")]
    arguments: Option<Raw<'a>>,
    step: Option<usize>,
}

/// Whether this is `{name, arguments}`.
pub(super) fn is_call(raw: Raw<'_>) -> bool {
    raw.is_object()
        && raw.read::<ListedCall<'_>>().is_ok()
        && Document::of(raw).is_ok_and(|it| it.role.is_none() && it.messages.is_none())
}

/// A run of which only the calls are known.
pub(super) fn calls(listed: &[Raw<'_>]) -> Result<Record, String> {
    let call = |position, raw: &Raw<'_>| {
        let (
            ListedCall {
                arguments, step, ..
            },
            call,
        ) = (raw.read()?, raw.read::<Call>()?);
        let fresh = Call::new("", arguments.map(Raw::arguments).unwrap_or_default());
        let status = if call.status == crate::CallStatus::Unknown {
            fresh.status
        } else {
            call.status
        };
        Ok(Call {
            arguments: fresh.arguments,
            status,
            step: step.unwrap_or(position),
            ..call
        })
    };
    let calls = listed.iter().enumerate().map(|(position, raw)| {
        call(position, raw).map_err(|why: String| format!("call {}: {why}", position + 1))
    });
    let turn = Turn {
        input: String::new(),
        steps: Vec::new(),
        state: TurnState::Completed { answer: None },
    };
    Ok(Record {
        turns: vec![turn],
        trajectory: Trajectory {
            calls: calls.collect::<Result<_, _>>()?,
            usage: None,
        },
        ..Record::default()
    })
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Atif<'a> {
    trajectory_id: Option<String>,
    steps: Vec<Raw<'a>>,
    subagent_trajectories: Option<Vec<Raw<'a>>>,
}

fn atif(raw: Raw<'_>) -> Result<Record, String> {
    let messages = atif_messages(raw.read()?, 0)?;
    if messages.is_empty() {
        Err("it has no steps".to_owned())
    } else {
        Ok(Builder::of(messages))
    }
}

/// A sub-agent's calls follow the step that refers to it, or else come before the last step.
fn atif_messages(atif: Atif<'_>, depth: usize) -> Result<Vec<Message>, String> {
    #[derive(Deserialize)]
    struct Step {
        is_copied_context: Option<bool>,
        llm_call_count: Option<u32>,
    }
    if depth > MAX_SUBAGENT_DEPTH {
        return Err(format!(
            "sub-agents nest deeper than the limit of {MAX_SUBAGENT_DEPTH}"
        ));
    }
    let mut subagents = atif
        .subagent_trajectories
        .unwrap_or_default()
        .into_iter()
        .map(Raw::read)
        .collect::<Result<Vec<Atif<'_>>, _>>()?;
    let mut reader = Reader::default();
    let splice = |reader: &mut Reader, subagent| {
        for mut message in atif_messages(subagent, depth + 1)? {
            match &mut message {
                Message::User(_) => continue,
                Message::Assistant(reply) => reply.text.clear(),
                Message::Tool(_) => {}
            }
            reader.messages.push(message);
        }
        Ok::<(), String>(())
    };
    for (position, step) in atif.steps.iter().enumerate() {
        let refers_to = |subagent: &mut Atif<'_>| {
            subagent
                .trajectory_id
                .as_ref()
                .is_some_and(|id| step.json().contains(&Value::from(&**id).to_string()))
        };
        let called: Vec<_> = subagents.extract_if(.., refers_to).collect();
        if position + 1 == atif.steps.len() {
            subagents
                .drain(..)
                .try_for_each(|subagent| splice(&mut reader, subagent))?;
        }
        let (before, at) = (reader.messages.len(), |why| {
            format!("step {}: {why}", position + 1)
        });
        reader.entry(*step).map_err(at)?;
        let Step {
            is_copied_context,
            llm_call_count,
        } = step.read().map_err(at)?;
        if let Some(Message::Assistant(reply)) = reader.messages.get_mut(before)
            && (is_copied_context == Some(true) || llm_call_count == Some(0))
        {
            reply.usage = Some(Usage::NONE);
        }
        called
            .into_iter()
            .try_for_each(|subagent| splice(&mut reader, subagent))?;
    }
    Ok(reader.messages)
}
