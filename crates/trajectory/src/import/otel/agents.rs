//! Which agent a span belongs to.

use serde_json::Value;

use super::span::Span;

/// Where LangChain's tracers have the name that `create_agent` was given.
pub(super) const LANGCHAIN_NAME: &str = "lc_agent_name";

/// The agent of a span, and that of the innermost tool call around it.
#[derive(Clone, Default)]
pub(super) struct Agents {
    pub(super) own: Option<String>,
    of_enclosing_tool: Option<String>,
}

impl Agents {
    /// Those of `span`, given its parent and the parent's.
    pub(super) fn of(span: &Span, parent: Option<(&Span, &Self)>) -> Self {
        let mut agents = parent.map(|(_, agents)| agents.clone()).unwrap_or_default();
        if let Some((parent, _)) = parent
            && parent
                .tool_name()
                .is_some_and(|tool| span.tool_name() != Some(tool))
        {
            // What runs inside a tool may be another agent, which need not say so.
            agents.of_enclosing_tool = agents.own.take();
        }
        let named = span.attribute(&["gen_ai.agent.name", "agent.name", "agent_name"]);
        if let Some(name) = named.and_then(Value::as_str) {
            agents.own = Some(name.to_owned());
        } else if let Some(name) = langchain_name(span) {
            // An agent with no name inherits this from the one whose tool it runs in.
            agents.own = Some(name).filter(|name| agents.of_enclosing_tool.as_ref() != Some(name));
        } else if matches!(span.operation(), "AGENT" | "agent") {
            let node = span.attribute(&["graph.node.id", "traceloop.entity.name"]);
            agents.own = Some(
                node.and_then(Value::as_str)
                    .unwrap_or(&span.name)
                    .to_owned(),
            );
        } else if span.operation() == "invoke_agent" {
            agents.own = span.name.strip_prefix("invoke_agent ").map(str::to_owned);
        }
        agents
    }
}

fn langchain_name(span: &Span) -> Option<String> {
    let name = match span.attribute(&[LANGCHAIN_NAME]) {
        Some(name) => name.clone(),
        None => span
            .json_attribute("metadata")?
            .get(LANGCHAIN_NAME)?
            .clone(),
    };
    name.as_str().map(str::to_owned)
}
