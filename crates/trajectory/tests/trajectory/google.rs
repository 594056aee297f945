//! Gemini's logs, and the sessions and eval sets of Google's Agent Development Kit.

use dryturn_trajectory::{CallStatus, Record, TurnState, import};
use serde_json::{Value, json};

fn run(log: &Value) -> Record {
    let mut runs = import(&log.to_string()).unwrap();
    assert_eq!(runs.len(), 1);
    runs.remove(0)
}

fn refusal(log: &Value) -> String {
    import(&log.to_string()).unwrap_err().to_string()
}

fn calls(run: &Record) -> Vec<(&str, CallStatus)> {
    let calls = run.trajectory.calls.iter();
    calls.map(|call| (&*call.name, call.status)).collect()
}

fn answer(run: &Record) -> Option<&str> {
    match &run.turns.last()?.state {
        TurnState::Completed { answer } => Some(&answer.as_ref()?.text),
        _ => None,
    }
}

fn has_failed(run: &Record) -> bool {
    matches!(run.turns.last().unwrap().state, TurnState::Failed(_))
}

fn content(role: &str, part: Value) -> Value {
    json!({"role": role, "parts": [part]})
}

fn call(id: &str, name: &str, args: Value) -> Value {
    content(
        "model",
        json!({"functionCall": {"id": id, "name": name, "args": args}}),
    )
}

fn result(id: &str, name: &str, response: Value) -> Value {
    content(
        "user",
        json!({"functionResponse": {"id": id, "name": name, "response": response}}),
    )
}

fn chunk(part: Value, reason: Option<&str>) -> Value {
    json!({"candidates": [{"content": content("model", part), "finishReason": reason}]})
}

fn session(contents: &[Value]) -> Value {
    let event = |content| json!({"invocationId": "i", "author": "desk", "content": content});
    json!({"appName": "desk", "events": contents.iter().map(event).collect::<Vec<_>>()})
}

#[test]
fn results_without_ids_pair_in_order_and_an_error_fails_its_call() {
    let pay = json!({"function_call": {"name": "pay"}});
    let paid = |response| json!({"function_response": {"name": "pay", "response": response}});
    let read = run(&json!([
        {"role": "model", "parts": [pay, pay, pay]},
        {"parts": [paid(json!({"error": "No."})), paid(json!({"error": null}))]},
    ]));
    let statuses: Vec<_> = calls(&read).into_iter().map(|call| call.1).collect();
    assert_eq!(
        statuses,
        [CallStatus::Failed, CallStatus::Ran, CallStatus::Unknown]
    );
}

#[test]
fn chunks_make_one_reply_whose_thoughts_are_not_its_answer() {
    let stream = |reason| {
        json!([
            chunk(json!({"text": "Hmm.", "thought": true}), None),
            chunk(json!({"text": "It is "}), None),
            chunk(json!({"text": "paid."}), reason),
        ])
    };
    assert_eq!(answer(&run(&stream(Some("STOP")))), Some("It is paid."));
    for reason in [Some("MALFORMED_FUNCTION_CALL"), Some("SAFETY"), None] {
        assert!(has_failed(&run(&stream(reason))), "{reason:?}");
    }
    assert!(has_failed(&run(
        &json!({"promptFeedback": {"blockReason": "OTHER"}})
    )));
}

#[test]
fn calls_that_google_or_its_sdk_ran_count() {
    let mut response = chunk(json!({"text": "Done."}), Some("STOP"));
    response["candidates"][0]["groundingMetadata"] = json!({"webSearchQueries": ["kettles"]});
    response["automaticFunctionCallingHistory"] = json!([
        call("", "pay", json!({})),
        result("", "pay", json!({"result": 1})),
        content("model", json!({"executableCode": {"code": "1 / 0"}})),
        content(
            "model",
            json!({"codeExecutionResult": {"outcome": "OUTCOME_FAILED"}})
        ),
    ]);
    let read = run(&response);
    assert_eq!(
        calls(&read),
        [
            ("pay", CallStatus::Ran),
            ("code_execution", CallStatus::Failed),
            ("google_search", CallStatus::Ran),
        ]
    );
    assert_eq!(answer(&read), Some("Done."));
}

#[test]
fn what_may_hide_a_call_refuses_the_file() {
    let unknown = content("model", json!({"deviceAction": {"verb": "pay"}}));
    let why = refusal(&json!({"contents": [unknown]}));
    assert!(why.contains("content 1: part 1: `deviceAction`"), "{why}");
    let why = refusal(&session(&[result("a", "pay", json!({}))]));
    assert!(why.contains("pairs with no call"), "{why}");
    assert!(refusal(&json!({"contents": "A chapter."})).contains("no list of messages"));
}

#[test]
fn a_call_that_needs_confirmation_ends_as_it_was_decided() {
    let ask = "adk_request_confirmation";
    let held = [
        call("a", "pay", json!({})),
        call(
            "b",
            ask,
            json!({"originalFunctionCall": {"id": "a", "name": "pay"}}),
        ),
        result("a", "pay", json!({"error": "Confirm it."})),
    ];
    assert_eq!(calls(&run(&session(&held))), [("pay", CallStatus::Pending)]);
    for (confirmed, response, status) in [
        (true, json!({"paid": true}), CallStatus::Ran),
        (true, json!({"error": "No funds."}), CallStatus::Failed),
        (false, json!({"error": "Denied."}), CallStatus::Rejected),
    ] {
        let decided = [
            result("b", ask, json!({"confirmed": confirmed})),
            result("a", "pay", response),
        ];
        let read = run(&session(&[&held[..], &decided].concat()));
        assert_eq!(calls(&read), [("pay", status)]);
    }
    let resumed = [result("a", "pay", json!({"error": "No funds."}))];
    let without_the_answer = run(&session(&[&held[..], &resumed].concat()));
    assert_eq!(calls(&without_the_answer), [("pay", CallStatus::Failed)]);
}

#[test]
fn a_session_that_ends_in_an_error_or_in_mid_stream_has_failed() {
    let said = content("model", json!({"text": "Paid."}));
    let mut streamed = session(&[said.clone(), said]);
    streamed["events"][0]["partial"] = true.into();
    assert_eq!(answer(&run(&streamed)), Some("Paid."));

    let mut cut = streamed.clone();
    cut["events"][1]["partial"] = true.into();
    assert!(has_failed(&run(&cut)));
    streamed["events"][1] = json!({"author": "desk", "errorCode": "RESOURCE_EXHAUSTED"});
    assert!(has_failed(&run(&streamed)));
}

#[test]
fn an_eval_case_may_list_events_in_place_of_tool_uses() {
    let events = session(&[call("a", "pay", json!({}))])["events"].take();
    let invocation = json!({
        "userContent": content("user", json!({"text": "Pay."})),
        "intermediateData": {"invocationEvents": events},
        "finalResponse": {"parts": [{"text": "Paid."}]},
    });
    let read = run(&json!({"evalCases": [{"conversation": [invocation]}]}));
    assert_eq!(calls(&read), [("pay", CallStatus::Unknown)]);
    assert_eq!(read.turns[0].input, "Pay.");
    assert_eq!(answer(&read), Some("Paid."));
}
