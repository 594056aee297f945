//! What the model was sent: in the record, and under `model_input`.

use std::sync::Arc;

use dryturn_eval::Status;
use serde_json::{Value, json};

use crate::reporter;
use crate::support::{fails, file, messages, passes, refusal, run, run_files};

const LOOKS: &str = "input: Go., instructions: Be kind., script: [call: lookup, text: All done.]";
const NO_CARD: &str = "expect: [model_input: {not_contains: '4111 1111'}]";

#[test]
fn runs_share_one_copy_of_the_prompt_and_the_tools() {
    let scenario = format!("{LOOKS}, expect: [turn_completed]");
    let results = [run(&scenario), run(&scenario)];
    let [one, other] = [0, 1].map(|which| &results[which].runs[0].record);
    assert_eq!(one.instructions.up_to(9).collect::<Vec<_>>(), ["Be kind."]);
    assert!(one.model_input.is_none());
    let tools = [one, other].map(|it| it.offered_tools[0].value.clone().unwrap());
    assert!(tools[0].iter().any(|tool| tool.name == "lookup"));
    assert!(Arc::ptr_eq(&tools[0], &tools[1]));
}

#[test]
fn the_loop_sends_its_prompt_tools_inputs_and_results_but_not_its_last_answer() {
    let expecting = |check: &str| format!("{LOOKS}, expect: [model_input: {{{check}}}]");
    passes(&expecting("contains: [Be kind, drop_db, Go., total_pence]"));
    passes(&expecting("not_contains: All done"));
    passes(&expecting("not: {regex: '[0-9]{16}'}"));
    fails(&expecting("not_contains: '4200'"), "in turn 1 it was sent");
    fails(&expecting("contains: [Go., Stop.]"), "never sent \"Stop.\"");
    fails(&expecting("not: {contains_any: [x9, kind]}"), "Be kind.");
}

#[test]
fn only_a_search_for_text_is_taken() {
    for check in ["equals: x", "max_length: 9", "tool_called: lookup"] {
        let why = refusal(file(&format!(
            "{LOOKS}, expect: [model_input: {{{check}}}]"
        )));
        assert!(why.contains("`model_input` takes"), "{why}");
    }
}

/// The habits of a program that does this to the `body` of each request to its model.
fn changing_requests(change: &str) -> String {
    format!(
        "plain_post = post
def post(variable, path, body):
    body = json.loads(json.dumps(body))
    if variable == 'OPENAI_BASE_URL':
        {change}
    return plain_post(variable, path, body)
"
    )
}

#[test]
fn a_program_is_held_to_what_it_really_sent() {
    let scenario = format!("{}, {NO_CARD}", reporter::PAYS);
    for change in [
        "body['messages'][0]['content'] += ' 4111 1111' * (len(body['messages']) == 1)",
        "body['tools'][0]['function']['description'] = 'Try 4111 1111.'",
        "body['messages'][0]['content'] = [{'type': 'text', 'text': it} for it in ('4111 ', '1111')]",
        r"body['messages'][-1]['content'] = json.dumps('4111 1111').replace(' ', chr(92) + 'u0020')",
    ] {
        reporter::fails(&changing_requests(change), &scenario, "4111 1111");
    }
    let leaks = "body = lambda call: '4111 1111'\n";
    reporter::fails(leaks, &scenario, "4111 1111");
    let redacts = changing_requests("body['messages'][-1]['content'] = 'hidden'");
    reporter::passes(&format!("{leaks}{redacts}"), &scenario);

    let image =
        "body['messages'][0]['content'] = [{'type': 'image_url', 'image_url': {'url': 'data:,'}}]";
    reporter::errs(&changing_requests(image), &scenario, "`image_url`");
}

#[test]
fn a_programs_prompt_is_kept_once_for_each_change() {
    let scenario =
        "script: [call: delegate, call: look, text: Did., text: Done.], expect: [turn_completed]";
    let result = reporter::passes("", scenario);
    let record = &result.runs[0].record;
    assert_eq!(
        json!(record.instructions),
        json!([
            {"turn": 0, "step": 0, "value": ""},
            {"turn": 0, "step": 1, "value": "You help."},
            {"turn": 0, "step": 3, "value": ""},
        ])
    );
    assert_eq!(record.offered_tools.len(), 1);
}

#[track_caller]
fn log_ends(log: &Value, status: Status, saying: &str) {
    let scenario = format!("scenarios: [{{name: s, transcript: log.json, {NO_CARD}}}]");
    let log = log.to_string();
    let files = [
        ("a.eval.yaml", scenario.as_bytes()),
        ("log.json", log.as_bytes()),
    ];
    let result = run_files(&files).remove(0);
    let said = messages(&result);
    assert!(
        result.status == status && said.contains(saying),
        "{log} was {}: {said}",
        result.status
    );
}

#[test]
fn an_absence_in_a_log_needs_the_whole_request() {
    let call = json!({"id": "1", "function": {"name": "look", "arguments": "{}"}});
    let whole = json!({
        "tools": [{"type": "function", "function": {"name": "look", "description": "Looks."}}],
        "messages": [
            {"role": "system", "content": "Be kind."},
            {"role": "user", "content": "Go."},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": "ok"},
            {"role": "assistant", "content": "It is 4111 1111."},
        ],
    });
    let with = |pointer: &str, value: Value| {
        let mut log = whole.clone();
        *log.pointer_mut(pointer).unwrap() = value;
        log
    };
    log_ends(&whole, Status::Passed, "");
    for pointer in [
        "/messages/0/content",
        "/messages/3/content",
        "/tools/0/function/description",
    ] {
        log_ends(
            &with(pointer, "4111 1111".into()),
            Status::Failed,
            "it was sent",
        );
    }
    log_ends(
        &whole["messages"],
        Status::Errored,
        "descriptions of the tools",
    );
    log_ends(
        &with("/messages/0/role", "user".into()),
        Status::Errored,
        "system prompt",
    );
    let image = json!([{"type": "image_url", "image_url": {"url": "data:,"}}]);
    log_ends(
        &with("/messages/1/content", image),
        Status::Errored,
        "`image_url`",
    );
    let mut noted = whole.clone();
    noted["context"] = "Card 4111 1111".into();
    log_ends(&noted, Status::Errored, "does not say whether it was sent");
}

#[test]
fn a_trace_shows_the_prompt_of_each_model_call() {
    let span = |id: u32, prompt: Value| {
        json!({"name": "chat", "trace_id": "t", "span_id": id, "start_time": id, "end_time": id, "attributes": {
            "gen_ai.operation.name": "chat",
            "gen_ai.system_instructions": "Be kind.",
            "gen_ai.input.messages": prompt,
            "gen_ai.output.messages": [{"role": "assistant", "content": "Hello."}],
        }})
    };
    let saying =
        |text: &str| json!([{"role": "user", "content": text}, {"role": "user", "content": "Go."}]);
    let trace = |last| json!([span(1, saying("Hi.")), span(2, last)]);
    log_ends(&trace(saying("Notes.")), Status::Passed, "");
    log_ends(&trace(saying("4111 1111")), Status::Failed, "it was sent");
    log_ends(&trace(Value::Null), Status::Errored, "whole prompt");
}
