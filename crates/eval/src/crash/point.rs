//! The points around a commit, in the user's words.

use dryturn_bridge::KillPoint;
use dryturn_ledger::{Change, Effect, Ending, Invocation, InvocationState};
use dryturn_text::listed;
use dryturn_trajectory::{Resolution, TurnState};

/// A moment at which a run could die.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub(crate) words: String,
    /// The call whose start is stored, or about to be, and whose result is not.
    pub(crate) open_call: Option<OpenCall>,
}

#[derive(Clone, Debug)]
pub(crate) struct OpenCall {
    pub(crate) index: usize,
    pub(crate) tool: String,
    pub(crate) effect: Effect,
    pub(crate) acted: bool,
    /// What a person who knew everything would say of it, unless not even the tool knew.
    pub(crate) truth: Option<Resolution>,
}

/// The points before and after a commit and, for a transactional tool, the one inside it.
pub(super) struct Around {
    pub(super) before: Point,
    pub(super) inside: Option<Point>,
    pub(super) after: Point,
}

fn plain(words: String) -> Point {
    Point {
        words,
        open_call: None,
    }
}

fn during(call: &Invocation, words: String, acted: bool, truth: Option<Resolution>) -> Point {
    Point {
        words,
        open_call: Some(OpenCall {
            index: call.index,
            tool: call.call.name.clone(),
            effect: call.effect,
            acted,
            truth,
        }),
    }
}

impl Around {
    /// There are none for a renewal of the lease, whose number depends on the time that things take.
    pub(super) fn of(change: &Change, last_holder: Option<&str>) -> Option<Self> {
        let ending = |call: &Invocation| {
            call.executions
                .last()
                .and_then(|execution| execution.ending)
        };
        let starting = change
            .invocations
            .iter()
            .find(|call| call.state == InvocationState::Started);
        let is_news = change.decisions.is_empty() && change.steps.is_empty();
        let finished = change.invocations.iter().find(|call| {
            is_news
                && matches!(
                    ending(call),
                    Some(Ending::Returned | Ending::Failed | Ending::Interrupted)
                )
        });
        let finished = finished.filter(|_| change.invocations.len() == 1 && starting.is_none());
        let replied = change.steps.last().map(|step| {
            format!(
                "after the model's reply {}, before it was stored",
                step.index + 1
            )
        });
        let simply = |what: String| {
            (
                plain(replied.clone().unwrap_or(format!("before {what}"))),
                None,
                plain(format!("after {what}")),
            )
        };
        let (before, inside, after) = match (starting, finished, &change.turn.state) {
            (Some(call), ..) => {
                let tool = &call.call.name;
                let before = plain(replied.clone().unwrap_or(format!("before {tool} started")));
                match call.effect {
                    Effect::Transactional => {
                        let inside = during(
                            call,
                            format!("after {tool} acted, before its transaction committed"),
                            true,
                            None,
                        );
                        (
                            before,
                            Some(inside),
                            plain(format!("after {tool} committed with its result")),
                        )
                    }
                    _ => (
                        before,
                        None,
                        during(
                            call,
                            format!("after {tool} was marked as started, before it acted"),
                            false,
                            Some(Resolution::NeverActed),
                        ),
                    ),
                }
            }
            (_, Some(call), _) => {
                let (tool, result) = (&call.call.name, call.result.clone().unwrap_or_default());
                let truth = match ending(call) {
                    Some(Ending::Returned) => Some(Resolution::Ran { result }),
                    Some(Ending::Failed) => Some(Resolution::Failed {
                        error: dryturn_messages::json_text(&result).into_owned(),
                    }),
                    _ => None,
                };
                (
                    during(
                        call,
                        format!("after {tool} acted, before its result was stored"),
                        true,
                        truth,
                    ),
                    None,
                    plain(format!("after the result of {tool} was stored")),
                )
            }
            _ if let Some((_, decision)) = change.decisions.first() => {
                let call = change
                    .invocations
                    .iter()
                    .find(|call| Some(call.index) == decision.call);
                simply(format!(
                    "it was stored that {} was {}",
                    call.map_or("the turn", |call| &call.call.name),
                    decision.choice
                ))
            }
            _ if change.turn.revision == 1 => {
                simply(format!("input {} was stored", change.turn.index + 1))
            }
            (.., TurnState::Parked) => {
                let held: Vec<_> = change
                    .invocations
                    .iter()
                    .filter(|call| call.hold().is_some())
                    .map(|call| &call.call.name)
                    .collect();
                simply(if held.is_empty() {
                    "the turn parked".to_owned()
                } else {
                    format!("the turn parked on {}", listed(held))
                })
            }
            (.., state) if state.is_final() => simply(format!(
                "the end of turn {} was stored",
                change.turn.index + 1
            )),
            _ if replied.is_some() => simply("the model's reply was stored".to_owned()),
            _ if change.turn.holder.as_deref() == last_holder => return None,
            _ => simply("a worker took the turn".to_owned()),
        };
        Some(Self {
            before,
            inside,
            after,
        })
    }
}

/// Its tools' results are stored whatever becomes of it, so nothing is ever in doubt.
impl From<KillPoint> for Point {
    fn from(point: KillPoint) -> Self {
        let words = point.to_string();
        let call = match point {
            KillPoint::BeforeEffect { tool } => Some((tool, false)),
            KillPoint::AfterEffect { tool } => Some((tool, true)),
            KillPoint::BeforeReply { .. } | KillPoint::BeforeDecision { .. } => None,
        };
        let open_call = call.map(|(tool, acted)| OpenCall {
            index: 0,
            tool,
            effect: Effect::default(),
            acted,
            truth: None,
        });
        Self { words, open_call }
    }
}

impl Point {
    /// What to change, if a run that died here went wrong.
    pub(crate) fn advice(&self) -> String {
        match self.open_call.as_ref().filter(|call| call.acted).map(|call| (&call.tool, call.effect)) {
            Some((tool, Effect::Idempotent)) => format!(
                "{tool} is declared idempotent, so recovery ran it again. Make a repeat harmless by its idempotency key, or declare it `transactional` or `at_most_once`."
            ),
            Some((tool, Effect::Transactional)) => format!(
                "{tool} is declared transactional, so recovery rolled it back and ran it again. Move what it does outside the ledger's database into a tool of its own."
            ),
            _ => "Recovery has only the ledger's rows. Look for state that is kept in memory, or for an effect outside any tool.".to_owned(),
        }
    }
}
