//! An eval set of Google's Agent Development Kit as a dataset.

use dryturn_eval::Status;
use serde_json::{Value, json};

use crate::support::{load, run_plan};

fn invocation(said: &str, tool_uses: Value) -> Value {
    json!({
        "user_content": {"parts": [{"text": said}]},
        "intermediate_data": {"tool_uses": tool_uses},
        "final_response": {"parts": [{"text": "Done."}]},
    })
}

fn case(arguments: Value) -> Value {
    let uses = json!([{"name": "t", "args": arguments}]);
    json!({"eval_id": "one", "conversation": [invocation("Go.", uses)]})
}

/// The status of each row, under a script that calls `t` with `{n: 5}` and then says `Done.`.
fn statuses(keys: &str, cases: Value) -> Result<Vec<Status>, String> {
    let yaml = format!(
        "tools: {{t: {{returns: 1}}}}\nscenarios:\n- {{name: s, dataset: a.evalset.json, \
         script: [call: {{name: t, arguments: {{n: 5}}}}, text: Done.{keys}}}"
    );
    let set = format!("{:#}", json!({"eval_set_id": "a", "eval_cases": cases}));
    let (folder, plan) = load(&[
        ("a.eval.yaml", yaml.as_bytes()),
        ("a.evalset.json", set.as_bytes()),
    ]);
    let results = run_plan(plan.map_err(|errors| errors.to_string())?, folder.path());
    Ok(results.iter().map(|result| result.status).collect())
}

#[test]
fn each_case_expects_its_own_calls() {
    let no_calls = json!({"conversation": [invocation("Go.", json!([]))]});
    let cases = json!([case(json!({"n": 5})), case(json!({"n": 6})), no_calls]);
    assert_eq!(
        statuses("]", cases).unwrap(),
        [Status::Passed, Status::Failed, Status::Failed]
    );
}

#[test]
fn a_cases_arguments_are_never_operators() {
    let cases = json!([case(json!({"n": {"$gt": 1}}))]);
    assert_eq!(statuses("]", cases).unwrap(), [Status::Failed]);
}

#[test]
fn a_scenario_may_compare_the_calls_and_the_answer_in_its_own_way() {
    let checks = "], expect: [trajectory: {args: ignore, calls: '{{calls}}'}, \
                  equals: '{{expected_output}}']";
    let mut other_tool = case(json!({}));
    other_tool["conversation"][0]["intermediate_data"]["tool_uses"] = json!([]);
    let cases = json!([case(json!({"n": 6})), other_tool]);
    assert_eq!(
        statuses(checks, cases).unwrap(),
        [Status::Passed, Status::Failed]
    );
}

#[test]
fn a_case_of_two_turns_sends_both_messages() {
    let first = invocation("Go.", json!([{"name": "t", "args": {"n": 5}}]));
    let cases = json!([{"conversation": [first, invocation("Thanks.", json!([]))]}]);
    let second_turn = ", text: Welcome.], expect: [equals: Welcome.]";
    assert_eq!(statuses(second_turn, cases).unwrap(), [Status::Passed]);
}

#[test]
fn a_case_with_a_simulated_user_is_refused() {
    let simulated = json!({"conversation_scenario": {"starting_prompt": "Hi."}});
    let why = statuses("]", json!([case(json!({"n": 5})), simulated])).unwrap_err();
    assert!(why.contains("case 2: it has no `conversation`"), "{why}");
}
