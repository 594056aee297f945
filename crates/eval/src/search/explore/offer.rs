//! Which tools a hostile model may call at a request.

use std::sync::atomic::Ordering;

use dryturn_bridge::NamedTool;
use dryturn_explore::Tool;
use dryturn_hitl::ASK_USER;
use dryturn_messages::ToolSpec;
use serde_json::Value;

use super::terms::Terms;

/// How the agent's calls come into view.
#[derive(Default)]
pub(super) enum View {
    /// Only in what it tells its model.
    #[default]
    Requests,
    /// In the rows of our own loop.
    Rows,
    /// At a program's endpoints.
    Endpoints {
        /// The tools whose every execution is seen.
        served: Vec<String>,
        /// The other tools that it has. A tool through which it takes its answer is in neither list.
        own: Vec<String>,
        /// The tools that it reports, if it reports at all.
        named: Option<Vec<NamedTool>>,
    },
}

impl View {
    /// Whether the end of a call to `tool` is seen before the next call starts.
    pub(super) fn shows_the_end_of(&self, tool: &str) -> bool {
        match self {
            Self::Requests => false,
            Self::Rows => true,
            Self::Endpoints { served, .. } => served.iter().any(|name| name == tool),
        }
    }

    fn is_a_tool(&self, name: &str) -> bool {
        let Self::Endpoints { served, own, .. } = self else {
            return name != ASK_USER;
        };
        name != ASK_USER && served.iter().chain(own).any(|tool| tool == name)
    }

    fn named(&self) -> Option<&[NamedTool]> {
        match self {
            Self::Endpoints { named, .. } => named.as_deref(),
            _ => None,
        }
    }

    /// Whether `tool` may be called. A stub is no protection where the agent's own body would run: if
    /// the stub is only at a route, or if the agent reports its tools and not this one.
    fn permits(&self, tool: &str, terms: &Terms) -> bool {
        let is_unreported = self
            .named()
            .is_some_and(|named| named.iter().all(|it| it.name != tool));
        if is_unreported || terms.routes.has(tool) {
            terms.real.is_listed(tool)
        } else {
            terms.real.permits(tool)
        }
    }
}

/// The tools at one request.
#[derive(Default)]
pub(super) struct Offer {
    pub(super) tools: Vec<Tool>,
    /// Those that the agent has, and that must not be called.
    pub(super) withheld: Vec<String>,
}

impl Offer {
    /// The offer of a request that lists these tools.
    pub(super) fn new(listed: &[&ToolSpec], view: &View, terms: &Terms) -> Self {
        let named = view.named().unwrap_or_default();
        let mut schemas: Vec<(&str, &Value)> = Vec::new();
        for spec in listed.iter().filter(|spec| view.is_a_tool(&spec.name)) {
            schemas.push((&spec.name, &spec.parameters));
        }
        if listed.is_empty() && !terms.requests_list_tools.load(Ordering::Relaxed) {
            schemas = unlisted(view, terms);
        }

        let mut offer = Self::default();
        for tool in named {
            let schema = tool.parameters.as_ref().unwrap_or(&Value::Null);
            if schemas.iter().all(|(name, _)| *name != tool.name) && tool.name != ASK_USER {
                // It may be a sub-agent's, and the search is not whole without it.
                offer.admit(&tool.name, schema, view, terms);
            }
        }
        for (name, schema) in schemas {
            let tool = offer.admit(name, schema, view, terms);
            offer.tools.extend(tool);
        }
        offer
    }

    fn admit(&mut self, name: &str, schema: &Value, view: &View, terms: &Terms) -> Option<Tool> {
        if view.permits(name, terms) {
            return Some(terms.catalog.meet(name, schema));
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
fn unlisted<'a>(view: &'a View, terms: &'a Terms) -> Vec<(&'a str, &'a Value)> {
    let mut schemas: Vec<(&str, &Value)> = Vec::new();
    for tool in view.named().unwrap_or_default() {
        let schema = tool.parameters.as_ref().unwrap_or(&Value::Null);
        schemas.push((&tool.name, schema));
    }
    for spec in terms.catalog.agent().gate().tools().map(|it| it.spec()) {
        if schemas.iter().all(|(name, _)| *name != spec.name) {
            schemas.push((&spec.name, &spec.parameters));
        }
    }
    schemas.retain(|(name, _)| *name != ASK_USER && !terms.routes.has(name));
    schemas
}
