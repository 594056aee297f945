//! The path that an agent took.

use dryturn_messages::Usage;
use serde::{Deserialize, Serialize};

use crate::{Call, Sight, field_at};

/// Every call of a run, in order, and the tokens that the run spent.
///
/// ```
/// use dryturn_trajectory::Trajectory;
///
/// let log = r#"[{"name": "lookup", "arguments": {}}, {"name": "refund", "arguments": {"pence": 42}}]"#;
/// let trajectory: Trajectory = log.parse()?;
/// assert_eq!(trajectory.calls_by_name("refund").count(), 1);
/// assert!(trajectory.has_argument("refund", "pence"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trajectory {
    /// The calls. A call's position here is its identity.
    pub calls: Vec<Call>,
    /// The sum over all model replies, if known.
    #[serde(default)]
    pub usage: Option<Usage>,
    /// How much of the agent's calls was within sight.
    #[serde(default, skip_serializing_if = "Sight::is_whole")]
    pub sight: Sight,
    /// The agents that the source names, whether or not they made calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub agents: Vec<String>,
}

impl Trajectory {
    /// The calls, each with the step that it already has, and the tokens spent.
    pub fn new(calls: Vec<Call>, usage: Option<Usage>) -> Self {
        Self {
            calls,
            usage,
            sight: Sight::Whole,
            agents: Vec::new(),
        }
    }

    /// The calls to one tool, whatever their status.
    pub fn calls_by_name<'a>(
        &'a self,
        name: &str,
    ) -> impl DoubleEndedIterator<Item = &'a Call> + Clone {
        self.calls.iter().filter(move |call| call.name == name)
    }

    /// Whether some call to `tool` has an argument at `path`, such as `items.0.price`.
    pub fn has_argument(&self, tool: &str, path: &str) -> bool {
        let mut arguments = self
            .calls_by_name(tool)
            .filter_map(|call| call.arguments.object().ok());
        arguments.any(|arguments| field_at(arguments, path).is_some())
    }

    /// Each turn that has calls, with them.
    pub fn calls_by_turn(&self) -> impl Iterator<Item = (usize, &[Call])> {
        self.calls
            .chunk_by(|a, b| a.turn == b.turn)
            .map(|calls| (calls[0].turn, calls))
    }
}

/// Each call is given a step of its own.
impl FromIterator<Call> for Trajectory {
    fn from_iter<I: IntoIterator<Item = Call>>(calls: I) -> Self {
        let calls = calls
            .into_iter()
            .enumerate()
            .map(|(step, call)| Call { step, ..call });
        Self::new(calls.collect(), None)
    }
}
