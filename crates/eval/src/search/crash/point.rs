//! A moment at which a run could die.

use dryturn_bridge::KillPoint;
use dryturn_ledger::Effect;
use dryturn_trajectory::Resolution;

use super::injector::CrashLog;

/// A moment at which a run could die.
#[derive(Clone, Debug)]
pub(super) struct Point {
    /// When it is, in the user's words.
    pub(super) words: String,
    /// The call that is under way.
    pub(super) open_call: Option<OpenCall>,
    /// Whether the model has given a reply that a crash here destroys.
    pub(super) loses_a_reply: bool,
    /// Who picks the run up after a crash here.
    pub(super) recovery: Recovery,
}

/// A call whose start is stored, or about to be, and whose result is not.
#[derive(Clone, Debug)]
pub(super) struct OpenCall {
    pub(super) tool: String,
    pub(super) has_acted: bool,
    /// What a person who knew everything would say of it, if recovery can leave it in doubt.
    pub(super) truth: Option<Truth>,
}

/// The settlement of a doubt over the call at position `call`.
#[derive(Clone, Debug)]
pub(super) struct Truth {
    pub(super) call: usize,
    pub(super) resolution: Resolution,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Recovery {
    /// A new session reads the ledger, which holds any open call under this effect mode.
    FromLedger(Option<Effect>),
    /// The program is started again. Its tools' results are stored whatever becomes of it.
    ByRestart,
}

impl Point {
    /// A point around a commit of the ledger, with no call under way.
    pub(super) fn between_calls(words: String) -> Self {
        Self {
            words,
            open_call: None,
            loses_a_reply: false,
            recovery: Recovery::FromLedger(None),
        }
    }

    /// The tool that has acted and whose result is not stored.
    pub(super) fn acted_tool(&self) -> Option<&str> {
        let call = self.open_call.as_ref()?;
        call.has_acted.then_some(&call.tool)
    }

    /// What to change, if a run that died here went wrong.
    pub(super) fn advice(&self, crashed: &CrashLog, clean: &CrashLog) -> String {
        match (self.recovery, self.acted_tool()) {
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
}

/// What to change in a program, for each kind of tool that did not run as in the clean run.
fn after_a_restart(crashed: &CrashLog, clean: &CrashLog) -> String {
    let tools = crashed.effects.keys();
    let (own, served): (Vec<_>, Vec<_>) = tools
        .filter(|tool| crashed.effects_of(tool) != clean.effects_of(tool))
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
             the tool `idempotent`, and check its effect with `sql` or `command`.",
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

impl From<KillPoint> for Point {
    fn from(point: KillPoint) -> Self {
        let words = point.to_string();
        let loses_a_reply = matches!(point, KillPoint::BeforeReply { .. });
        let open_call = match point {
            KillPoint::BeforeEffect { tool } => Some(OpenCall {
                tool,
                has_acted: false,
                truth: None,
            }),
            KillPoint::AfterEffect { tool } => Some(OpenCall {
                tool,
                has_acted: true,
                truth: None,
            }),
            KillPoint::BeforeReply { .. } | KillPoint::BeforeDecision { .. } => None,
        };
        Self {
            words,
            open_call,
            loses_a_reply,
            recovery: Recovery::ByRestart,
        }
    }
}
