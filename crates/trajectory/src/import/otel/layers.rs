//! Several layers of instrumentation may describe one model call or one tool call, each in its own
//! span. The innermost is the call, and the outer ones only supply what it lacks.

use super::agents::Agents;
use super::span::Span;

/// How many spans of one call are looked at, the innermost included.
const MAX_LAYERS: usize = 4;

/// What a span is in the run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role<'a> {
    /// A call of the tool with this name.
    Tool(&'a str),
    Model,
    /// It lies around a span that is the call itself.
    Wrapper,
    Other,
}

/// A span, with its place among the others.
pub(super) struct Node<'a> {
    pub(super) span: &'a Span,
    pub(super) role: Role<'a>,
    /// Whether it is part of a tool's work, as a sub-agent's spans are.
    pub(super) is_in_tool: bool,
    pub(super) agents: Agents,
    /// Whether its parent is another layer of the same call.
    has_outer_layer: bool,
}

/// The spans of a trace, in their order.
pub(super) struct Tree<'a> {
    pub(super) nodes: Vec<Node<'a>>,
}

impl<'a> Tree<'a> {
    pub(super) fn new(spans: &'a [Span]) -> Result<Self, String> {
        let node = |span: &'a Span| Node {
            span,
            role: match span.tool_name() {
                Some(name) => Role::Tool(name),
                None if span.is_model_call() => Role::Model,
                None => Role::Other,
            },
            is_in_tool: false,
            agents: Agents::default(),
            has_outer_layer: false,
        };
        let mut tree = Self {
            nodes: spans.iter().map(node).collect(),
        };
        let order = parents_first(spans)?;
        for &position in &order {
            let parent = spans[position].parent.map(|parent| &tree.nodes[parent]);
            let parent = parent.map(|parent| (parent.span, &parent.agents));
            tree.nodes[position].agents = Agents::of(&spans[position], parent);
            if let Some(parent) = spans[position].parent {
                let parent = &tree.nodes[parent];
                tree.nodes[position].is_in_tool =
                    parent.is_in_tool || matches!(parent.role, Role::Tool(_));
            }
        }
        tree.mark_wrappers(&order);
        Ok(tree)
    }

    pub(super) fn has_tool_spans(&self) -> bool {
        self.nodes
            .iter()
            .any(|node| matches!(node.role, Role::Tool(_)))
    }

    fn mark_wrappers(&mut self, parents_first: &[usize]) {
        for &position in parents_first.iter().rev() {
            let inner = &self.nodes[position];
            let Some(parent) = inner.span.parent else {
                continue;
            };
            let outer = &self.nodes[parent];
            // A span that lies around several calls supplies only the last, so nothing counts twice.
            let is_same_call = match outer.role {
                Role::Wrapper => continue,
                // A model call inside a tool is a sub-agent's, and no part of the tool call.
                Role::Tool(name) if is_same_tool_call(name, outer.span, inner.span) => true,
                Role::Tool(_) => continue,
                Role::Model | Role::Other if inner.leads_to_model() => {
                    // The span of an agent's invocation is about all of its calls.
                    let operation = outer.span.operation();
                    operation.is_empty()
                        || (outer.role == Role::Model && !operation.starts_with("invoke_"))
                }
                Role::Model | Role::Other => continue,
            };
            self.nodes[parent].role = Role::Wrapper;
            self.nodes[position].has_outer_layer = is_same_call;
        }
    }

    /// What `read` finds in the span of `node`, or else in the nearest span of the same call.
    pub(super) fn find<T>(
        &self,
        node: &Node<'a>,
        read: impl Fn(&'a Span) -> Option<T>,
    ) -> Option<T> {
        let mut layer = node;
        for _ in 0..MAX_LAYERS {
            let found = read(layer.span);
            if found.is_some() || !layer.has_outer_layer {
                return found;
            }
            layer = &self.nodes[layer.span.parent?];
        }
        None
    }
}

impl Node<'_> {
    /// Whether it is a model call, or lies around one.
    fn leads_to_model(&self) -> bool {
        self.role == Role::Model || (self.role == Role::Wrapper && self.span.tool_name().is_none())
    }
}

fn is_same_tool_call(name: &str, outer: &Span, inner: &Span) -> bool {
    if inner.tool_name() != Some(name) {
        return false;
    }
    match (outer.tool_call_id(), inner.tool_call_id()) {
        (Some(outer_id), Some(inner_id)) => outer_id == inner_id,
        _ => true,
    }
}

/// The positions of the spans, with each after its parent's and its earlier siblings'.
fn parents_first(spans: &[Span]) -> Result<Vec<usize>, String> {
    let mut children = vec![Vec::new(); spans.len()];
    let mut order = Vec::with_capacity(spans.len());
    for (position, span) in spans.iter().enumerate() {
        match span.parent {
            Some(parent) => children[parent].push(position),
            None => order.push(position),
        }
    }
    let mut next = 0;
    while let Some(&position) = order.get(next) {
        order.append(&mut children[position]);
        next += 1;
    }
    match children.iter().position(|left| !left.is_empty()) {
        Some(position) => Err(format!(
            "the parents of the span `{}` form a loop",
            spans[position].name
        )),
        None => Ok(order),
    }
}
