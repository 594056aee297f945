//! Several layers of instrumentation may describe one model call or one tool call, each in its own
//! span. The innermost is the call, and the outer ones only supply what it lacks.

use super::span::Span;

/// How many spans of one call are looked at, the innermost included.
const MAX_LAYERS: usize = 4;

/// For each span, whether it only wraps another that is the call itself.
pub(super) fn find_wrappers(spans: &[Span]) -> Vec<bool> {
    let mut is_wrapper = vec![false; spans.len()];
    for span in spans {
        if span.tool_name().is_some() {
            if let Some(parent) = span.parent
                && is_same_tool_call(&spans[parent], span)
            {
                is_wrapper[parent] = true;
            }
        } else if span.is_model_call() {
            let mut next = span.parent;
            while let Some(outer) = next {
                // A model call inside a tool is a sub-agent's, and no part of the call that asked
                // for the tool. Above a known wrapper, all is marked already.
                if is_wrapper[outer] || spans[outer].tool_name().is_some() {
                    break;
                }
                is_wrapper[outer] = true;
                next = spans[outer].parent;
            }
        }
    }
    is_wrapper
}

fn is_same_tool_call(outer: &Span, inner: &Span) -> bool {
    if outer.tool_name() != inner.tool_name() {
        return false;
    }
    match (outer.tool_call_id(), inner.tool_call_id()) {
        (Some(outer_id), Some(inner_id)) => outer_id == inner_id,
        _ => true,
    }
}

/// What `read` finds in `span`, or else in the nearest span that wraps the same call.
pub(super) fn find_in_layers<'a, T>(
    spans: &'a [Span],
    span: &'a Span,
    read: impl Fn(&'a Span) -> Option<T>,
) -> Option<T> {
    let mut layer = span;
    for _ in 0..MAX_LAYERS {
        if let Some(found) = read(layer) {
            return Some(found);
        }
        layer = &spans[layer.parent?];
        // The span of an agent's invocation is about all of its calls.
        if layer.tool_name() != span.tool_name() || layer.operation().starts_with("invoke_") {
            return None;
        }
    }
    None
}
