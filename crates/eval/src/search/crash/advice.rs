//! What to change when a run does not survive its crash.

use dryturn_ledger::Effect;

use super::injector::CrashLog;
use super::point::{Point, Recovery};
use crate::search::effects::Effects;

/// What to change. A crash after a tool has acted is the likeliest cause.
pub(super) fn advice(log: &CrashLog, crashed: &Effects, clean: &Effects) -> Option<String> {
    let after_an_effect = log
        .crashes
        .iter()
        .find(|crash| crash.acted_tool().is_some());
    let point = after_an_effect.or(log.crashes.first())?;
    Some(after_a_crash_at(point, crashed, clean))
}

/// What to change, if a run that died here went wrong.
fn after_a_crash_at(point: &Point, crashed: &Effects, clean: &Effects) -> String {
    match (point.recovery, point.acted_tool()) {
        (Recovery::ByRestart, _) => after_a_restart(crashed, clean),
        (Recovery::FromLedger(Some(Effect::Idempotent)), Some(tool)) => format!(
            "{tool} is declared idempotent, so recovery ran it again. Make a repeat harmless \
                 by its idempotency key, or declare it `transactional` or `at_most_once`."
        ),
        (Recovery::FromLedger(Some(Effect::Transactional)), Some(tool)) => format!(
            "{tool} is declared transactional, so recovery rolled it back and ran it again. \
                 Move what it does outside the ledger's database into a tool of its own."
        ),
        (Recovery::FromLedger(_), _) => {
            "Recovery has only the ledger's rows. Look for state that is kept in memory, or \
                 for an effect outside any tool."
                .to_owned()
        }
    }
}

/// What to change in a program, for each kind of tool that did not run as in the clean run.
fn after_a_restart(crashed: &Effects, clean: &Effects) -> String {
    let tools = crashed.by_tool.keys();
    let (own, served): (Vec<_>, Vec<_>) = tools
        .filter(|tool| crashed.of(tool) != clean.of(tool))
        .partition(|tool| crashed.own_tools.contains(*tool));
    let mut advice = Vec::new();
    if !served.is_empty() {
        advice.push(
            "Send each call with an Idempotency-Key that a restart does not change, such as the \
             number of the order. A model that is asked again gives its calls new ids, so one of \
             those will do only if a checkpoint holds it. Declare a tool that is harmless to \
             repeat `idempotent`.",
        );
    }
    if !own.is_empty() {
        advice.push(
            "A tool that the agent runs itself is entered again unless the agent stored that it \
             had started. Make a repeat harmless, as with a unique key on what it writes, declare \
             the tool `idempotent`, and check its effect with `sql`, `command` or `observe`.",
        );
    }
    if advice.is_empty() {
        advice.push(
            "A restarted agent has only what it stored. Look for state that is kept in memory, \
             or for an effect outside any tool.",
        );
    }
    advice.join(" ")
}
