//! What the agent's own span says of how a trace ended.

use std::collections::HashMap;

use super::layers::{Node, Role, Tree};
use super::span::Span;

/// The end of a trace that did not simply finish.
#[derive(Clone, Copy)]
pub(super) enum Ending<'a> {
    Failed(&'a str),
    /// LangGraph stopped to wait for a person.
    Interrupted,
}

/// The ending of each trace that has one, by the trace's id.
pub(super) fn of_traces<'a>(tree: &Tree<'a>) -> HashMap<&'a str, Ending<'a>> {
    let mut endings = HashMap::new();
    for node in tree.nodes.iter().filter(|node| is_outermost(tree, node)) {
        if let Some(ending) = ending_of(node.span) {
            endings.insert(node.span.trace_id.as_str(), ending);
        }
    }
    endings
}

/// Whether it is a root, or an agent's span directly inside other work, such as a web request.
fn is_outermost(tree: &Tree<'_>, node: &Node<'_>) -> bool {
    let is_of_agent = |span: &Span| !span.operation().is_empty();
    match node.span.parent {
        None => matches!(node.role, Role::Wrapper | Role::Other),
        Some(parent) => {
            node.role == Role::Wrapper
                && !node.is_in_tool
                && node.span.tool_name().is_none()
                && !node.span.is_model_call()
                && is_of_agent(node.span)
                && !is_of_agent(tree.nodes[parent].span)
        }
    }
}

fn ending_of(span: &Span) -> Option<Ending<'_>> {
    if let Some(why) = span.failure() {
        return Some(Ending::Failed(why));
    }
    if span.is_unfinished {
        return Some(Ending::Failed("the trace was exported before it ended"));
    }
    let output = span.json_attribute(Span::OUTPUT)?;
    output.get("__interrupt__").map(|_| Ending::Interrupted)
}
