//! Checks that are made of other checks: `turn`, `every_turn` and `any_of`.

use super::check::{Check, Group, Kind};
use super::needs::Needs;
use super::probe::Probe;
use super::turns::Turns;

/// How many groups may stand one inside another.
const MAX_DEPTH: usize = 8;

/// All of `checks` hold of turn `n` alone, counted from 1. A turn that never happened is a miss,
/// under `not` too.
///
/// ```
/// use dryturn_eval::checks::{contains, no_tool_called, turn};
///
/// turn(1, [contains("Which order?"), no_tool_called("refund").into()]).assert_text("Which order?");
/// ```
#[track_caller]
pub fn turn(n: usize, checks: impl IntoIterator<Item = impl Into<Check>>) -> Check {
    match n.checked_sub(1) {
        Some(position) => group(Kind::In(Turns::One(position)), checks),
        None => Check::faulty("turns are counted from 1"),
    }
}

/// All of `checks` hold of each turn alone, and there is a turn.
#[track_caller]
pub fn every_turn(checks: impl IntoIterator<Item = impl Into<Check>>) -> Check {
    group(Kind::In(Turns::Every), checks)
}

/// One of `checks` holds. If none does, it cannot tell or is skipped when one of them is.
#[track_caller]
pub fn any_of(checks: impl IntoIterator<Item = impl Into<Check>>) -> Check {
    group(Kind::AnyOf, checks)
}

#[track_caller]
fn group(kind: Kind, checks: impl IntoIterator<Item = impl Into<Check>>) -> Check {
    let mut members: Vec<Check> = checks.into_iter().map(Into::into).collect();
    if members.is_empty() {
        return Check::faulty("the list has no checks, so this would check nothing");
    }
    if members.iter().any(|member| depth(member) >= MAX_DEPTH) {
        return Check::faulty(format!(
            "checks are nested past the limit of {MAX_DEPTH} levels"
        ));
    }
    if kind != Kind::AnyOf {
        for member in &mut members {
            refuse_unless_for_a_turn(member);
        }
    }
    let each: Vec<_> = members.iter().map(Check::to_string).collect();
    let expected = match kind {
        Kind::In(Turns::One(position)) => format!("in turn {}", position + 1),
        Kind::In(Turns::Every) => "in every turn".to_owned(),
        Kind::AnyOf => "one of".to_owned(),
    };
    let expected = format!("{expected} [{}]", each.join("; "));
    Check::of_group(expected, Group { kind, members })
}

fn depth(check: &Check) -> usize {
    let members = check.group().into_iter().flat_map(|group| &group.members);
    members.map(|member| 1 + depth(member)).max().unwrap_or(0)
}

/// Makes each check in `check` that cannot be had for one turn a faulty one.
fn refuse_unless_for_a_turn(check: &mut Check) {
    if let Some(why) = why_not_for_a_turn(check) {
        let why = format!("{why}; move this check out of `turn` or `every_turn`");
        *check = Check::faulty(why).at(check.place.clone());
    }
    for member in check.members_mut() {
        refuse_unless_for_a_turn(member);
    }
}

fn why_not_for_a_turn(check: &Check) -> Option<&'static str> {
    if check.group().is_some_and(|group| group.kind != Kind::AnyOf) {
        return Some("a turn has no turns inside it");
    }
    match &check.needs {
        Needs::ModelInput => Some("each request to the model holds the earlier turns too"),
        Needs::Usage => Some("usage is known only for the whole run"),
        Needs::Observation(probe) => match **probe {
            Probe::Sql(_) | Probe::Command(_) => {
                Some("`sql` and `command` see only the world that the whole run left")
            }
            Probe::Function(_) => Some("`observe` sees only the world that the whole run left"),
            Probe::Latency => Some("latency is known only for the whole run"),
            Probe::Golden(_) | Probe::Judge(_) | Probe::Similar(_) => None,
        },
        Needs::Turns
        | Needs::Executions(_)
        | Needs::Requests
        | Needs::Reviews
        | Needs::Path
        | Needs::Claims
        | Needs::Sources(_)
        | Needs::Members
        | Needs::Budget(_)
        | Needs::WholeRecord => None,
    }
}
