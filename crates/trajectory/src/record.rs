//! The durable facts of one run. Every check and report is a function of these.

use dryturn_text::listed;
use serde::{Deserialize, Serialize};

use crate::{
    Answer, Call, Changes, Decision, InjectedFault, ModelInput, Observation, OverBudget, ToolSpec,
    Trajectory, Turn, TurnState,
};

/// All that is known about one run, whatever drove the agent.
///
/// ```
/// use dryturn_trajectory::import;
///
/// let log = r#"[{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hi."}]"#;
/// let record = import(log)?.remove(0);
/// assert_eq!(record.turns[0].input, "Hello.");
/// assert_eq!(record.text(), "Hi.");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Record {
    /// The user's messages and how each turn ended.
    pub turns: Vec<Turn>,
    /// The calls and tokens.
    pub trajectory: Trajectory,
    /// The audit log, oldest first.
    pub decisions: Vec<Decision>,
    /// The faults that were injected in place of the model's replies, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub model_faults: Vec<InjectedFault>,
    /// What was seen of the world once the agent had stopped.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub observations: Vec<Observation>,
    /// The tools that were on offer, where a transcript lists them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
    /// The system prompt, once for each change.
    #[serde(skip_serializing_if = "Changes::was_never_seen")]
    pub instructions: Changes<String>,
    /// What the model was told of the tools on offer, once for each change.
    #[serde(skip_serializing_if = "Changes::was_never_seen")]
    pub offered_tools: Changes<Vec<ToolSpec>>,
    /// All that the model was sent. It is gathered only if a check asks for it, and is never stored.
    #[serde(skip)]
    pub model_input: Option<Box<ModelInput>>,
}

impl Record {
    /// A record with no decisions, observations or list of tools.
    pub fn new(turns: Vec<Turn>, trajectory: Trajectory) -> Self {
        Self {
            turns,
            trajectory,
            ..Self::default()
        }
    }

    /// Where the last turn stands.
    pub fn state(&self) -> Option<&TurnState> {
        self.turns.last().map(|turn| &turn.state)
    }

    /// The last turn's answer, if it completed with one.
    pub fn answer(&self) -> Option<&Answer> {
        match self.state()? {
            TurnState::Completed { answer } => answer.as_ref(),
            _ => None,
        }
    }

    /// The text of the last turn's answer, which is empty if there is none.
    pub fn text(&self) -> &str {
        self.answer().map_or("", |answer| &answer.text)
    }

    /// Whether the last turn failed as `model_error` for an injected fault, and not for an outage.
    pub fn gave_up_on_a_model_fault(&self) -> bool {
        let mut faults = self.model_faults.iter();
        faults.any(|fault| fault.gave_up && fault.turn + 1 == self.turns.len())
    }

    /// The last turn's budget and spending, if that is why it is parked.
    pub fn over_budget(&self) -> Option<&OverBudget> {
        self.turns.last()?.over_budget.as_deref()
    }

    /// The calls that wait for a person.
    pub fn held(&self) -> impl Iterator<Item = &Call> {
        self.trajectory
            .calls
            .iter()
            .filter(|call| call.hold.is_some())
    }

    /// Gives back the room that its lists have to spare, which is half of a short run's size.
    pub fn shrink_to_fit(&mut self) {
        self.turns.shrink_to_fit();
        for turn in &mut self.turns {
            turn.steps.shrink_to_fit();
        }
        self.trajectory.calls.shrink_to_fit();
    }

    /// How the run ended, in a sentence.
    pub fn ending(&self) -> String {
        if let Some(over_budget) = self.over_budget() {
            return format!("the turn is parked with {over_budget}");
        }
        match self.state() {
            None => "no turn was started".to_owned(),
            Some(TurnState::Parked) if self.held().next().is_some() => {
                let held = self
                    .held()
                    .filter_map(|call| Some(format!("{call} {}", call.hold.as_ref()?)));
                format!("the turn is parked: {}", listed(held))
            }
            Some(state) => format!("the turn {state}"),
        }
    }
}
