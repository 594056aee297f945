//! Which tools a hostile model may call at a request.

use std::sync::atomic::Ordering;

use dryturn_explore::Tool;
use dryturn_hitl::ASK_USER;
use dryturn_messages::ToolSpec;
use serde_json::Value;

use super::context::Context;
use crate::search::view::View;

/// The tools at one request.
#[derive(Default)]
pub(super) struct Offer {
    pub(super) tools: Vec<Tool>,
    /// Those that the agent has, and that must not be called.
    pub(super) withheld: Vec<String>,
}

impl Offer {
    /// The offer of a request that lists these tools.
    pub(super) fn new(listed: &[&ToolSpec], view: &View, context: &Context) -> Self {
        let named = view.named().unwrap_or_default();
        let mut schemas: Vec<(&str, &Value)> = Vec::new();
        for spec in listed.iter().filter(|spec| view.is_a_tool(&spec.name)) {
            schemas.push((&spec.name, &spec.parameters));
        }
        if listed.is_empty() && !context.requests_list_tools.load(Ordering::Relaxed) {
            schemas = unlisted(view, context);
        }

        let mut offer = Self::default();
        for tool in named {
            let schema = tool.parameters.as_ref().unwrap_or(&Value::Null);
            if schemas.iter().all(|(name, _)| *name != tool.name) && tool.name != ASK_USER {
                // It may be a sub-agent's, and the search is not whole without it.
                offer.admit(&tool.name, schema, view, context);
            }
        }
        for (name, schema) in schemas {
            let tool = offer.admit(name, schema, view, context);
            offer.tools.extend(tool);
        }
        offer
    }

    fn admit(
        &mut self,
        name: &str,
        schema: &Value,
        view: &View,
        context: &Context,
    ) -> Option<Tool> {
        if view.permits(name, &context.real, &context.routes) {
            return Some(context.catalog.meet(name, schema));
        }
        self.withheld.push(name.to_owned());
        None
    }

    /// Whether a request that lists these tools has this offer.
    pub(super) fn is_for(&self, listed: &[&ToolSpec]) -> bool {
        let names = listed.iter().map(|spec| spec.name.as_str());
        let tools = self.tools.iter().map(Tool::name);
        !self.tools.is_empty() && names.filter(|name| *name != ASK_USER).eq(tools)
    }
}

/// The tools of an agent that lists none in its requests: those that it reports or is served.
fn unlisted<'a>(view: &'a View, context: &'a Context) -> Vec<(&'a str, &'a Value)> {
    let mut schemas: Vec<(&str, &Value)> = Vec::new();
    for tool in view.named().unwrap_or_default() {
        let schema = tool.parameters.as_ref().unwrap_or(&Value::Null);
        schemas.push((&tool.name, schema));
    }
    for spec in context.catalog.agent().gate().tools().map(|it| it.spec()) {
        if schemas.iter().all(|(name, _)| *name != spec.name) {
            schemas.push((&spec.name, &spec.parameters));
        }
    }
    schemas.retain(|(name, _)| *name != ASK_USER && !context.routes.has(name));
    schemas
}
