//! The misses for an effect that a crash or a fault has repeated.

use dryturn_results::Failure;
use dryturn_text::times;

use super::counter::Effects;
use crate::scenario::Case;

/// The miss for a tool that acted more often than its `usual` number of times.
pub(in crate::search) fn ran_too_often(
    case: &Case,
    tool: &str,
    acted: usize,
    usual: usize,
) -> Failure {
    let expected = format!("{tool} to run {}, as in the clean run", times(usual));
    let happened = format!("it ran {}{}", times(acted), case.hint_on_repeat(tool));
    Failure::miss(&case.scenario.place, expected, happened)
}

/// A miss for each `idempotent` tool whose repeat changed the application's tables, unless they ended
/// as in the clean run. A scenario that checks effects says for itself which changes matter.
pub(in crate::search) fn harmful_repeats(
    case: &Case,
    perturbed: &Effects,
    clean: &Effects,
) -> Vec<Failure> {
    if perturbed.tables == clean.tables || case.checks_effects() {
        return Vec::new();
    }
    let miss = |tool: &String| {
        let expected = format!("a repeat of {tool} to change nothing, as it is `idempotent`");
        let happened = "its repeat changed the run's database; if that change is harmless, say \
                        what must hold with an `sql`, `command` or `observe` check";
        Failure::miss(&case.scenario.place, expected, happened)
    };
    let tools = perturbed.changed_by_repeats.iter();
    tools
        .filter(|tool| case.is_idempotent(tool))
        .filter(|tool| perturbed.of(tool).len() > clean.of(tool).len())
        .map(miss)
        .collect()
}
