//! What a log of messages shows that the model was sent.

use dryturn_messages::wire::Raw;

use crate::{ModelInput, Record};

/// Gives `record` its `model_input`. It was read from `documents`, in which the model may have been
/// sent more than a record keeps.
pub(super) fn add_model_input(record: &mut Record, documents: &[Raw<'_>]) {
    let mut input = ModelInput::default();
    add_prompts(record, &mut input);
    add_conversation(record, &mut input);
    note_unseen_prompts(record, &mut input);
    if input.gap().is_none() {
        input.add_perhaps(|input| {
            for document in documents {
                let document = document.value();
                input.add_body(0, &document);
                input.add_body(0, &document["request"]);
                if document.is_array() {
                    input.add_piece(0, &document);
                }
            }
        });
    }
    record.model_input = Some(Box::new(input));
}

pub(super) fn add_prompts(record: &Record, input: &mut ModelInput) {
    for change in record.instructions.iter() {
        if let Some(text) = &change.value {
            input.add_text(change.turn, text);
        }
    }
    for change in record.offered_tools.iter() {
        for tool in change.value.iter().flat_map(|tools| tools.iter()) {
            input.add_tool(change.turn, tool);
        }
    }
}

pub(super) fn note_unseen_prompts(record: &Record, input: &mut ModelInput) {
    if !record.instructions.is_seen_up_to(usize::MAX) {
        input.note_gap("the log does not show the system prompt; log the whole request");
    }
    let had_tools = !record.trajectory.calls.is_empty() || record.tools.is_some();
    if had_tools && !record.offered_tools.is_seen_up_to(usize::MAX) {
        input.note_gap(
            "the log does not show the descriptions of the tools; log the request's `tools` too",
        );
    }
}

/// Adds all but the last reply, which no request had, unless something follows it.
fn add_conversation(record: &Record, input: &mut ModelInput) {
    let calls = &record.trajectory.calls;
    for call in calls {
        if let Some(result) = &call.result {
            let arguments = call.requested_arguments.as_ref();
            input.add_call(call.turn, &call.name, arguments.unwrap_or(&call.arguments));
            input.add_data(call.turn, result);
        }
    }
    let last_turn = record.turns.len().saturating_sub(1);
    for (position, turn) in record.turns.iter().enumerate() {
        input.add_text(position, &turn.input);
        let mut steps = turn.steps.as_slice();
        let mut answer = None;
        if position == last_turn
            && let [earlier @ .., last] = steps
            && calls.last().is_none_or(|call| call.step < last.index)
        {
            steps = earlier;
            answer = Some(&last.text);
        }
        for step in steps {
            input.add_text(position, &step.text);
        }
        if let Some(answer) = answer {
            input.leave_out(answer);
        }
    }
}
