//! The changes of a run's system prompt and tools, as a timeline sums them up.

use std::sync::Arc;

use dryturn_text::{brief, listed};
use dryturn_trajectory::{Changes, PromptPart, Record};

pub(crate) struct PromptChange {
    pub(crate) turn: usize,
    pub(crate) step: usize,
    pub(crate) label: &'static str,
    pub(crate) summary: String,
    /// It is there unless it was empty or not seen.
    pub(crate) whole: Option<PromptPart>,
}

/// Oldest first.
pub(crate) fn prompt_changes(record: &Record) -> Vec<PromptChange> {
    let mut changes = sum_up("system", &record.instructions, |text| first_line(text));
    changes.extend(sum_up("tools", &record.offered_tools, |tools| {
        (!tools.is_empty()).then(|| listed(tools.iter().map(|tool| &tool.name)))
    }));
    changes.sort_by_key(|change| change.step);
    changes
}

/// `summary` gives nothing for an empty value.
fn sum_up<T>(
    label: &'static str,
    changes: &Changes<T>,
    summary: impl Fn(&T) -> Option<String>,
) -> Vec<PromptChange>
where
    PromptPart: From<Arc<T>>,
{
    let mut lines = Vec::new();
    for change in changes.iter() {
        let (summary, whole) = match change.value.as_deref().map(&summary) {
            Some(Some(summary)) if change.added => {
                (format!("also: {summary}"), change.value.clone())
            }
            Some(Some(summary)) => (summary, change.value.clone()),
            // To have none from the start is no news.
            Some(None) if lines.is_empty() || change.added => continue,
            Some(None) => ("none".to_owned(), None),
            None => ("not seen".to_owned(), None),
        };
        lines.push(PromptChange {
            turn: change.turn,
            step: change.step,
            label,
            summary,
            whole: whole.map(PromptPart::from),
        });
    }
    lines
}

fn first_line(text: &str) -> Option<String> {
    let mut lines = text.trim().lines();
    let first = brief(lines.next()?);
    if lines.next().is_some() && !first.ends_with('…') {
        return Some(first + " …");
    }
    Some(first)
}
