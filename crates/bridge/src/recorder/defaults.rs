//! A rule of approval on a field that a call leaves out.

use std::borrow::Cow;

use dryturn_ledger::{Approval, ReviewState};
use dryturn_messages::Arguments;
use dryturn_trajectory::{Pattern, field_at};
use serde_json::Value;

use super::coercion::add_defaults;
use super::{Recorder, ToolRequest};

impl Recorder {
    /// The arguments that the gate is to see. An own body runs with its schema's defaults, so a
    /// rule that cannot read its arguments as they are sees those too.
    pub(super) fn as_gated<'a>(
        &self,
        request: &'a ToolRequest<'_>,
        review: ReviewState<'_>,
    ) -> Cow<'a, Arguments> {
        if matches!(review, ReviewState::NotAsked)
            && self.is_named(request.tool)
            && let Some(pattern) = self.gating_pattern(request.tool)
            && request
                .arguments
                .object()
                .is_ok_and(|given| !pattern.can_read(given))
            && let Some(arguments) = self.with_defaults(request.tool, &request.arguments)
        {
            return Cow::Owned(arguments.into());
        }
        Cow::Borrowed(&request.arguments)
    }

    /// A field whose absence makes the rule of `tool` gate a call with `arguments`.
    pub(super) fn missing_gated_field(&self, tool: &str, arguments: &Arguments) -> Option<String> {
        let pattern = self.gating_pattern(tool)?;
        let arguments = self.with_defaults(tool, arguments)?;
        if pattern.can_read(&arguments) {
            return None;
        }
        let mut paths = pattern.fields().into_iter().map(|(path, _)| path);
        paths.find(|path| field_at(&arguments, path).is_none())
    }

    pub(super) fn gating_pattern(&self, tool: &str) -> Option<&Pattern> {
        match &self.agent.gate().described(tool)?.policy().approval {
            Approval::When(pattern) => Some(pattern),
            _ => None,
        }
    }

    fn with_defaults(&self, tool: &str, arguments: &Arguments) -> Option<Value> {
        let mut arguments = arguments.object().ok()?.clone();
        if let Some(schema) = self.own_schemas(tool).next() {
            add_defaults(&mut arguments, schema);
        }
        Some(arguments)
    }
}
