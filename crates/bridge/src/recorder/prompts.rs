//! What the program sends its model: the system prompt, the tools on offer and, if asked, all else.

use dryturn_messages::wire::Incoming;
use dryturn_trajectory::ModelInput;

use super::Recorder;

impl Recorder {
    pub(crate) fn gather_model_input(&mut self) {
        self.record.model_input = Some(Box::default());
    }

    /// Takes any request to the model, be it no part of the conversation.
    pub(crate) fn note_model_input(&mut self, asked: &Incoming) {
        let turn = self.turn_index();
        let Some(input) = &mut self.record.model_input else {
            return;
        };
        input.add_body(turn, &asked.body);
        // The provider puts the earlier replies before such a request.
        if asked.body["previous_response_id"].is_string() {
            for message in asked.history.messages() {
                input.add_message(turn, message);
            }
        }
    }

    /// Takes the system prompt and the tools of the request for `step`.
    pub(super) fn note_prompt(&mut self, asked: &Incoming, step: usize) {
        let turn = self.turn_index();
        let record = &mut self.record;
        record.instructions.note(turn, step, &asked.instructions);
        record.offered_tools.note(turn, step, &asked.tools);
    }

    /// Notes it in `input` if the program's model was not seen to be sent anything.
    pub(super) fn note_lack_of_traffic(&self, input: &mut ModelInput) {
        if !self.has_model_traffic {
            input.note_gap(
                "the agent asked no model at dryturn's endpoint; give it a `script` or \
                 `mode: real`, and have its SDK take the base URL from the environment",
            );
        }
    }
}
