//! What a session in this process sends its model.

use dryturn_messages::{Request, ToolSpec};
use dryturn_trajectory::{Changes, ModelInput, Record};

/// The system prompts and tools of a run's requests and, if a check asks, all else in them.
#[derive(Default)]
pub(super) struct RequestLog {
    replies: usize,
    instructions: Changes<String>,
    offered_tools: Changes<Vec<ToolSpec>>,
    model_input: Option<Box<ModelInput>>,
}

impl RequestLog {
    pub(super) fn new(gathers_model_input: bool) -> Self {
        Self {
            model_input: gathers_model_input.then(Box::default),
            ..Self::default()
        }
    }

    pub(super) fn note_request(&mut self, turn: usize, request: Request<'_>) {
        let step = self.replies;
        self.instructions.note(turn, step, request.instructions);
        self.offered_tools.note(turn, step, request.tools);
        if let Some(input) = &mut self.model_input {
            input.add_request(turn, request);
        }
    }

    pub(super) fn note_reply(&mut self) {
        self.replies += 1;
    }

    /// Adds what was seen to the session's `record`. A session that keeps its own account of the
    /// prompts knows its steps better.
    pub(super) fn add_to(&self, record: &mut Record) {
        if record.instructions.is_empty() {
            record.instructions = self.instructions.clone();
            record.offered_tools = self.offered_tools.clone();
        }
        let Some(mut input) = self.model_input.clone() else {
            return;
        };
        if self.instructions.is_empty() || steps_in(record) > self.replies {
            input.note_gap("the session took steps without asking the model of its `Stage`");
        }
        record.model_input = Some(input);
    }
}

/// How many replies of a model `record` shows.
fn steps_in(record: &Record) -> usize {
    let with_text = record.turns.iter().flat_map(|turn| &turn.steps);
    let with_calls = record.trajectory.calls.iter().filter(|call| !call.unasked);
    let steps = with_text.map(|step| step.index);
    let last = steps.chain(with_calls.map(|call| call.step)).max();
    last.map_or(0, |last| last + 1)
}
