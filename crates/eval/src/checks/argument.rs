//! The check on one argument of one call.

use dryturn_text::brief;
use dryturn_trajectory::IntoPattern;

use super::calls::{calls_to, known_arguments};
use super::check::Check;
use super::fields::{Owner, Tested, field_matches};
use super::finding::Finding;
use super::needs::Needs;

/// One argument of the tool's last call that started, or else of the last that was requested.
#[track_caller]
pub fn tool_arg(tool: impl Into<String>, key: impl Into<String>, value: impl IntoPattern) -> Check {
    let tool = tool.into();
    let key = key.into();
    let pattern = match value.into_pattern() {
        Ok(pattern) => pattern,
        Err(why) => return Check::faulty(why),
    };
    let expected = format!("`{key}` of {tool} to be {}", brief(&pattern));
    let named = tool.clone();
    let needs = Needs::Executions(vec![tool.clone()]);
    let tested = Tested {
        owner: Owner::ArgumentsOf(tool.clone()),
        key: Some(key.clone()),
        pattern: pattern.clone(),
    };
    let check = Check::on_fields(needs, expected, Some(tested), move |record, declared| {
        let is_optional = |path: &str| {
            declared.iter().any(|known| known == path)
                || record.trajectory.has_argument(&tool, path)
        };
        let mut calls = record.trajectory.calls_by_name(&tool);
        let started = calls.clone().filter(|call| call.may_have_started());
        // An outside agent may run a step's calls in any order.
        let last_started = started.max_by_key(|call| call.span.map(|span| span.end));
        let last = last_started.or_else(|| calls.next_back());
        match last.map(|call| known_arguments(&call.arguments, call)) {
            Some(Ok(Some(arguments))) => field_matches(arguments, &key, &pattern, &is_optional),
            Some(Err(why)) => Finding::error(why),
            Some(Ok(None)) | None => {
                let happened = calls_to(&tool, record);
                Finding::new(false, || happened)
            }
        }
    });
    check.naming([named.as_str()]).on_calls()
}
