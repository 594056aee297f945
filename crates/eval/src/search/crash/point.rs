//! A moment at which a run could die.

use dryturn_bridge::KillPoint;
use dryturn_ledger::Effect;
use dryturn_trajectory::Resolution;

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
