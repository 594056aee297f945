//! Tells from a JSON object's keys which source wrote it.

use dryturn_messages::wire::Raw;
use dryturn_text::brief;
use serde::Deserialize;

/// The keys by which an object is known. Their values are left unparsed.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), expecting = "an object or a list")]
pub(super) struct Document<'a> {
    // A single message.
    pub(super) role: Option<Raw<'a>>,
    pub(super) r#type: Option<Raw<'a>>,
    // A request or a response.
    pub(super) messages: Option<Raw<'a>>,
    pub(super) input: Option<Raw<'a>>,
    pub(super) output: Option<Raw<'a>>,
    pub(super) choices: Option<Vec<Raw<'a>>>,
    pub(super) status: Option<Raw<'a>>,
    pub(super) usage: Option<Raw<'a>>,
    pub(super) sight: Option<Raw<'a>>,
    pub(super) tools: Option<Raw<'a>>,
    // OpenTelemetry.
    #[serde(alias = "resourceSpans", alias = "batches")]
    resource_spans: Option<Raw<'a>>,
    #[serde(alias = "resourceLogs")]
    resource_logs: Option<Raw<'a>>,
    // ATIF.
    schema_version: Option<Raw<'a>>,
    // dryturn's own.
    calls: Option<Vec<Raw<'a>>>,
    trajectory: Option<Raw<'a>>,
    run: Option<Raw<'a>>,
}

/// What an object is.
pub(super) enum Source<'a> {
    /// A trajectory in the Agent Trajectory Interchange Format.
    Atif,
    /// dryturn's run record: the object itself, or what it has under `run`.
    Record(Raw<'a>),
    /// An object with this list under `calls`.
    Calls(&'a [Raw<'a>]),
    /// A request to a provider, perhaps with the response in the same object.
    Request,
    /// A provider's response, which may be one of many in a log.
    Response,
    /// An export of spans or log records.
    OpenTelemetry,
    /// A single message, or else nothing that is known.
    Message,
}

impl<'a> Document<'a> {
    pub(super) fn read(raw: Raw<'a>) -> Result<Self, String> {
        if !raw.is_object() {
            return Err(format!("{} is no transcript", brief(raw.json())));
        }
        raw.read()
    }

    /// What `raw`, whose keys these are, is. Sources share keys, so the order of the tests matters.
    pub(super) fn source(&self, raw: Raw<'a>) -> Result<Source<'_>, String> {
        if self.role.is_some() {
            return Ok(Source::Message);
        }
        if self.resource_spans.is_some() || self.resource_logs.is_some() {
            return Ok(Source::OpenTelemetry);
        }
        if let Some(version) = self.schema_version
            && version.text_or_json().starts_with("ATIF")
        {
            return Ok(Source::Atif);
        }
        if let Some(run) = self.run
            && run.is_object()
            && Self::read(run)?.trajectory.is_some()
        {
            return Ok(Source::Record(run));
        }
        if self.messages.is_some() {
            return Ok(Source::Request);
        }
        if self.trajectory.is_some_and(Raw::is_object) {
            return Ok(Source::Record(raw));
        }
        if let Some(calls) = &self.calls {
            return Ok(Source::Calls(calls));
        }
        // An object with a `type` and an `input` or `output` is a tool's call or result.
        let is_tool_item = self.r#type.is_some() && self.choices.is_none();
        if is_tool_item {
            Ok(Source::Message)
        } else if self.input.is_some() {
            Ok(Source::Request)
        } else if self.output.is_some() || self.choices.is_some() {
            Ok(Source::Response)
        } else {
            Ok(Source::Message)
        }
    }

    /// Whether a list that begins with this object is a list of runs.
    pub(super) fn holds_a_run(&self) -> bool {
        let is_message = self.role.is_some() || self.r#type.is_some();
        let has_a_key_of_a_run = self.messages.is_some()
            || self.input.is_some()
            || self.output.is_some()
            || self.resource_spans.is_some()
            || self.schema_version.is_some()
            || self.trajectory.is_some()
            || self.calls.is_some();
        has_a_key_of_a_run && !is_message
    }
}
