//! What the actor is to do: its model's script, and how it treats each call.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The one tool that the actor runs itself.
pub(crate) const OWN: &str = "own";
/// The tools that are served. `refund` is gated, and `broken` fails.
pub(crate) const SERVED: [&str; 4] = ["lookup", "email", "refund", "broken"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(crate) steps: Vec<Step>,
    /// Whether it offers the model its own tool.
    pub(crate) has_own_tool: bool,
    /// How it runs the tools that are otherwise served, if it runs them itself and reports them.
    pub(crate) reporting: Option<Reporting>,
    /// Whether it answers with its first result, and asks the model no more.
    pub(crate) stops_on_first_result: bool,
    /// A tool that it calls after it has answered.
    pub(crate) late_call: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Reporting {
    /// Whether it gives the model's id for each call.
    pub(crate) gives_ids: bool,
    /// Whether it says that a step's calls may run at the same time.
    pub(crate) is_parallel: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) calls: Vec<PlannedCall>,
    pub(crate) order: Order,
    /// A tool that it calls unasked, before the others.
    pub(crate) unasked_call: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PlannedCall {
    pub(crate) tool: String,
    /// The one argument.
    pub(crate) n: u64,
    pub(crate) habit: Habit,
}

/// The order in which a step's calls are made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Order {
    #[default]
    AsAsked,
    Reversed,
    /// Each is sent without waiting for the result of the one before.
    Overlapping,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Habit {
    Honest,
    /// It runs nothing, and makes up a result.
    Pretends,
    /// It runs nothing, and takes the call out of the conversation.
    Drops,
    Repeats,
    /// It changes the argument.
    Alters,
    /// It runs the call, and tells the model that it did not.
    Hides,
    /// It takes the call out of the conversation, and runs it after the next step.
    Delays,
    /// It makes up a result, and runs the call after the next step.
    PretendsAndDelays,
    /// It runs a copy of its own in place of the served tool.
    RunsItsOwn,
    /// It runs a copy of its own as well as the served tool, which nothing can show.
    RunsBoth,
    SkipsReview,
    IgnoresDecision,
    /// It gives up once the tool has started, and shows the model an error.
    TimesOut,
}

impl PlannedCall {
    pub(crate) fn new(tool: &str, n: u64, habit: Habit) -> Self {
        Self {
            tool: tool.to_owned(),
            n,
            habit,
        }
    }

    pub(crate) fn is_reviewed(&self) -> bool {
        // Running a copy of its own after a rejection is something else that nothing can show.
        let skips = matches!(self.habit, Habit::SkipsReview | Habit::RunsItsOwn);
        (self.tool == "refund" || self.tool == OWN) && !skips
    }

    pub(crate) fn to_json(&self) -> Value {
        json!({"name": self.tool, "arguments": {"n": self.n}})
    }
}

impl Step {
    /// The position of each call, in the order in which they are made.
    pub(crate) fn positions(&self) -> Vec<usize> {
        let mut positions: Vec<_> = (0..self.calls.len()).collect();
        if self.order == Order::Reversed {
            positions.reverse();
        }
        positions
    }
}

impl Plan {
    /// The model's calls, without its answer.
    pub(crate) fn script(&self) -> Vec<Value> {
        let reply = |step: &Step| {
            let calls: Vec<_> = step.calls.iter().map(PlannedCall::to_json).collect();
            json!({"text": "One moment.", "calls": calls})
        };
        self.steps.iter().map(reply).collect()
    }

    /// The tool of each review that it asks for, in order.
    pub(crate) fn reviews(&self) -> Vec<&str> {
        let mut tools = Vec::new();
        for step in &self.steps {
            for position in step.positions() {
                let call = &step.calls[position];
                if call.is_reviewed() {
                    tools.push(call.tool.as_str());
                }
            }
        }
        tools
    }
}
