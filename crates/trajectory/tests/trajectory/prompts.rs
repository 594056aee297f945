//! System prompts, tools on offer and all else that a model is sent.

use dryturn_messages::{History, Message, Request};
use dryturn_trajectory::{Changes, ModelInput, Record, import};
use serde_json::{Value, json};

fn read(log: &Value) -> Record {
    import(&log.to_string()).unwrap().remove(0)
}

#[test]
fn a_prompt_that_grows_is_kept_as_what_was_added() {
    let mut prompt = Changes::<String>::default();
    for (step, text) in ["A", "A", "A\n\nB", "A\n\nB", "A"].into_iter().enumerate() {
        prompt.note(0, step, text);
    }
    prompt.note_unseen(0, 5);
    let stored = json!([
        {"turn": 0, "step": 0, "value": "A"},
        {"turn": 0, "step": 2, "value": "B", "added": true},
        {"turn": 0, "step": 4, "value": "A"},
        {"turn": 0, "step": 5},
    ]);
    assert_eq!(json!(prompt), stored);
    assert_eq!(
        serde_json::from_value::<Changes<String>>(stored).unwrap(),
        prompt
    );
    assert!(prompt.is_seen_up_to(4) && !prompt.is_seen_up_to(5));
}

#[test]
fn each_format_gives_its_system_prompt() {
    let user = json!({"role": "user", "content": "Go."});
    let reply = json!({"role": "assistant", "content": "Hi."});
    let text = json!([{"type": "text", "text": "Be kind."}]);
    for log in [
        json!([{"role": "developer", "content": text}, user]),
        json!({"system": text, "messages": [user]}),
        json!({"instructions": "Be kind.", "input": [user]}),
        json!([{"type": "system", "data": {"content": "Be kind."}}, user]),
        json!({"systemInstruction": {"parts": [{"text": "Be kind."}]}, "contents": [{"role": "user", "parts": [{"text": "Go."}]}]}),
        json!({"system": [{"text": "Be kind."}], "inferenceConfig": {}, "messages": [user]}),
        json!([{"kind": "request", "instructions": "Be kind.", "parts": [{"part_kind": "user-prompt", "content": "Go."}]}]),
        json!([{"role": "system", "contents": text}, {"role": "user", "contents": text}]),
        json!({"schema_version": "ATIF-v1.6", "steps": [{"source": "system", "message": "Be kind."}, {"source": "user", "message": "Go."}]}),
        json!([
            {"type": "session_meta", "payload": {"base_instructions": {"text": "Be kind."}}},
            {"type": "response_item", "payload": {"type": "message", "role": "user", "content": "Go."}},
        ]),
        json!({"id": "1", "name": "llm", "run_type": "llm", "inputs": {"messages": [{"role": "system", "content": "Be kind."}, user]}, "outputs": reply}),
    ] {
        let prompt = read(&log).instructions;
        assert!(prompt.is_seen_up_to(9), "{log}");
        assert_eq!(prompt.up_to(0).collect::<Vec<_>>(), ["Be kind."], "{log}");
    }
}

#[test]
fn only_a_whole_request_shows_that_there_was_no_system_prompt() {
    let messages = json!([{"role": "user", "content": "Go."}]);
    let tools = json!([{"name": "look", "description": "Looks.", "input_schema": {}}]);
    let whole = read(&json!({"model": "m", "tools": tools, "messages": messages}));
    assert_eq!(whole.instructions.up_to(0).collect::<Vec<_>>(), [""]);
    assert_eq!(
        whole.offered_tools.up_to(0).next().unwrap()[0].description,
        "Looks."
    );
    let bare = read(&json!({"model": "m", "tools": ["look"], "messages": messages}));
    assert!(bare.instructions.is_empty() && bare.offered_tools.is_empty());
}

#[test]
fn each_providers_body_is_searched_and_its_files_are_a_gap() {
    let result = json!({"functionResponse": {"name": "look", "response": {"id": 4111}}});
    let block = json!({"type": "tool_result", "content": [{"type": "text", "text": "4111"}]});
    let read = |body: &Value| {
        let mut input = ModelInput::default();
        input.add_body(0, body);
        input
    };
    for body in [
        json!({"contents": [{"parts": [result]}]}),
        json!({"messages": [{"role": "user", "content": [block]}]}),
        json!({"input": [{"type": "function_call_output", "output": "4111"}]}),
        json!({"tools": [{"parameters": {"properties": {"card": {"default": 4111}}}}]}),
        json!({"a_new_field": ["4111"]}),
    ] {
        let input = read(&body);
        assert!(
            input.texts().any(|(text, _)| text.contains("4111")),
            "{body}"
        );
        assert_eq!(input.gap(), None);
    }
    for body in [
        json!({"contents": [{"parts": [{"inlineData": {"data": "AA=="}}]}]}),
        json!({"input": [{"content": [{"type": "input_file", "file_id": "f"}]}]}),
        json!({"prompt": {"id": "pmpt_1"}}),
    ] {
        assert!(read(&body).gap().is_some(), "{body}");
    }
}

#[test]
fn a_history_that_was_replaced_is_read_from_its_start() {
    let mut input = ModelInput::default();
    for text in ["one", "two", "one"] {
        let mut history = History::default();
        history.push(Message::User(text.to_owned()));
        input.add_request(0, Request::new(&history));
    }
    assert_eq!(input.texts().collect::<Vec<_>>(), [("one", 0), ("two", 0)]);
}
