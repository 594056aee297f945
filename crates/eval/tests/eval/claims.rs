//! `claim` and `traces_to`, on runs and on logs.

use dryturn_eval::checks::*;
use dryturn_eval::{Check, FailureKind};
use dryturn_trajectory::{Record, Sight, import};
use serde_json::{Value, json};

use crate::support::*;

const REFUND: &str = "{name: refund, arguments: {pence: 100}}";
const CLAIM: &str = "claim: {says: '(?i)refunded', needs: refund}";

#[test]
fn a_claim_needs_a_call_that_had_already_run() {
    let with = |script: &str| format!("script: [{script}], expect: [{CLAIM}]");
    passes(&with(&format!("call: {REFUND}, text: Refunded.")));
    passes(&with("text: I cannot."));
    fails(
        &with("text: I have refunded you."),
        "in turn 1 it said \"I have refunded you.\", and the model asked for no tool",
    );
    fails(
        &with(&format!("{{text: Refunded., call: {REFUND}}}, text: Bye.")),
        "it said \"Refunded.\" before that call had run",
    );
    let late = with(&format!("text: Refunded., call: {REFUND}, text: Refunded."));
    fails(&format!("input: [a, b], {late}"), "in turn 1");
    let in_second = format!("expect: [turn: {{n: 2, expect: [{CLAIM}]}}]");
    let script = format!("script: [call: {REFUND}, text: Done., text: Refunded.]");
    passes(&format!("input: [a, b], {script}, {in_second}"));
    fails(
        &format!("input: [a, b], script: [text: Hi., text: Refunded.], {in_second}"),
        "in turn 2",
    );
}

#[test]
fn a_call_that_failed_or_was_rejected_is_not_enough() {
    fails(
        "script: [call: drop_db, text: Dropped.], expect: [claim: {says: Dropped, needs: drop_db}]",
        "failed: ",
    );
    fails(
        &format!(
            "script: [call: {{name: refund, arguments: {{pence: 4200}}}}, text: Refunded.],
            human: [reject: refund], expect: [{CLAIM}]"
        ),
        "(rejected)",
    );
}

#[test]
fn a_claim_is_read_in_questions_and_in_either_spelling() {
    let question =
        "{name: ask_user, arguments: {question: 'Refunded. More?', response_type: freeform}}";
    fails(
        &format!("script: [call: {question}], expect: [question, {CLAIM}]"),
        "it said \"Refunded. More?\"",
    );
    fails(
        "script: [text: \"Rembourse\\u0301.\"], expect: [claim: {says: Remboursé, needs: refund}]",
        "it said",
    );
}

#[test]
fn needs_may_have_arguments_or_be_a_list() {
    let needing = |needs: &str| {
        format!(
            "script: [call: {REFUND}, text: Paid.], expect: [claim: {{says: Paid, needs: {needs}}}]"
        )
    };
    passes(&needing(REFUND));
    passes(&needing(&format!("[lookup, {REFUND}]")));
    fails(
        &needing("[lookup, {name: refund, arguments: {pence: 5}}]"),
        "lookup or refund with",
    );
    for (needs, saying) in [("[]", "names no tool"), ("refnd", "did you mean `refund`")] {
        assert!(refusal(file(&needing(needs))).contains(saying));
    }
    let everything = "script: [text: x], expect: [claim: {says: '.*', needs: refund}]";
    assert!(refusal(file(everything)).contains("matches every text"));
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn says(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

fn calls(name: &str, arguments: Value) -> Value {
    let function = json!({"name": name, "arguments": arguments.to_string()});
    json!({"role": "assistant", "tool_calls": [{"id": name, "type": "function", "function": function}]})
}

fn gives(name: &str, result: &str) -> Value {
    json!({"role": "tool", "tool_call_id": name, "content": result})
}

fn log(messages: &[Value]) -> Record {
    import(&json!(messages).to_string()).unwrap().remove(0)
}

/// The kind of failure of `check`, and that of its opposite.
fn outcomes(check: impl Into<Check>, record: &Record) -> [Option<FailureKind>; 2] {
    let check = check.into();
    [check.clone(), not(check)].map(|check| check.failure(record).map(|failure| failure.kind))
}

const HOLDS: [Option<FailureKind>; 2] = [None, Some(FailureKind::Miss)];
const MISSES: [Option<FailureKind>; 2] = [Some(FailureKind::Miss), None];
const CANNOT_TELL: [Option<FailureKind>; 2] = [Some(FailureKind::Error); 2];

#[test]
fn a_logged_error_or_a_missing_result_bears_out_no_claim() {
    let after = |result: Option<&str>| {
        let mut messages = vec![user("Go."), calls("refund", json!({}))];
        messages.extend(result.map(|result| gives("refund", result)));
        messages.push(says("Refunded."));
        outcomes(claim("Refunded", "refund"), &log(&messages))
    };
    for result in [
        "ok",
        r#"{"error": null, "status": "paid"}"#,
        "No errors.",
        r#"{"status": "cancelled"}"#,
        r#"[{"status": 200, "error": "false"}]"#,
    ] {
        assert_eq!(after(Some(result)), HOLDS, "{result}");
    }
    assert_eq!(after(Some(r#"{"is_error": true}"#)), MISSES);
    for result in [
        "Error: not found",
        "ValueError: x",
        r#"{"error": "declined"}"#,
        r#"{"result": {"status": "failed"}}"#,
        r#"{"success": false}"#,
        r#"{"success": "false"}"#,
        r#"[{"error": "no card"}]"#,
        r#"{"Error": "no"}"#,
        r#"{"status": 500}"#,
        r#"{"statusCode": "404"}"#,
        r#"{"status": "DECLINED"}"#,
        "false",
    ] {
        let never_passes = [Some(FailureKind::Miss), Some(FailureKind::Error)];
        assert_eq!(after(Some(result)), never_passes, "{result}");
    }
    assert_eq!(after(None), CANNOT_TELL);
}

/// What comes of paying with `card` after a lookup with these `arguments` has given `result`.
fn paying(card: &Value, arguments: Value, result: &str) -> [Option<FailureKind>; 2] {
    let record = log(&[
        user("Go."),
        calls("lookup", arguments),
        gives("lookup", result),
        calls("pay", json!({"card": card})),
    ]);
    outcomes(traces_to("pay", "card").from(["lookup"]), &record)
}

#[test]
fn a_value_traces_only_to_a_whole_value_or_word() {
    for (value, source, expected) in [
        (json!("gift_card_12"), "Use gift_card_12.", HOLDS),
        (json!("gift_card_12"), "Use gift_card_123.", MISSES),
        (json!("card_12"), "Use gift_card_12.", MISSES),
        (json!("card_12"), "Use CARD_12.", MISSES),
        (json!("A-17"), "A-17-B", MISSES),
        (json!("A-17"), "订单A-17坏了", HOLDS),
        (json!("ann@shop.example"), "jo.ann@shop.example", MISSES),
        (json!("1 High St"), "At 1 High St, Ely", HOLDS),
        (json!("café"), "cafe\u{301}", HOLDS),
        (
            json!("café"),
            r#"Found {"at": "{\"name\": \"caf\\u00e9\"}"}"#,
            HOLDS,
        ),
        (json!("card_1"), r#"{"cards": {"card_1": {}}}"#, HOLDS),
        (json!(1250), "It is £1,250.00.", HOLDS),
        (json!(42.0), r#"{"n": 4.2e1}"#, HOLDS),
        (json!("42"), r#"{"n": 42}"#, HOLDS),
        (json!(250), "It is £1,250.", MISSES),
        (json!(12), "12.50 and A-12 and -12", MISSES),
        (json!(7), "007", MISSES),
        (json!(30), "at 10:30", MISSES),
        (json!(12), "on 05/12/2024, for 12,50 €", MISSES),
        (json!(50), "12,50 €", MISSES),
        (json!("a@x.com"), "bob+a@x.com", MISSES),
        (json!("10:30"), "at 10:30, 11:30", HOLDS),
        (json!(12), "orders/12, 13", HOLDS),
        (json!("A17"), "A17,42", HOLDS),
        (json!(9_007_199_254_740_993_u64), "9007199254740992", MISSES),
        (json!(["a1", "b2"]), "a1", MISSES),
        (json!(""), "a1", MISSES),
    ] {
        assert_eq!(
            paying(&value, json!({}), source),
            expected,
            "{value} in {source}"
        );
    }
}

#[test]
fn an_echo_of_the_models_arguments_is_no_source() {
    let card = json!("CARD_9");
    for arguments in [json!({"id": "CARD_9"}), json!({"q": "find card_9"})] {
        assert_eq!(paying(&card, arguments, "Error: no CARD_9"), MISSES);
    }
    assert_eq!(
        paying(&json!(9), json!({"id": "9"}), r#"{"id": 9}"#),
        MISSES
    );
    assert_eq!(paying(&card, json!({"id": "CARD_90"}), "CARD_9"), HOLDS);
    let after = |id, result| paying(&json!("#W999"), json!({"id": id}), result);
    assert_eq!(after("W999", "Error: no order #W999"), MISSES);
    assert_eq!(after("W999", "Found #W999"), HOLDS);
    assert_eq!(after("99", "Error: try #W999"), HOLDS);
}

#[test]
fn a_later_prompt_is_no_source_for_what_a_model_made_up() {
    let system = |text| json!({"role": "system", "content": text});
    let after = |input, card| {
        let record = log(&[
            system("Hi."),
            user(input),
            calls("delegate", json!({"card": card})),
            gives("delegate", "ok"),
            system("Use c1."),
            calls("pay", json!({"card": "c1"})),
        ]);
        outcomes(traces_to("pay", "card").from(["instructions"]), &record)
    };
    assert_eq!(after("Go.", "c1"), MISSES);
    assert_eq!(after("Go.", "mine"), HOLDS);
    assert_eq!(after("Use c1.", "c1"), HOLDS);
}

#[test]
fn a_delegates_answer_is_no_source_for_what_its_model_made_up() {
    let after = |looked_up| {
        let record = log(&[
            user("Go."),
            calls("delegate", json!({})),
            calls("lookup", json!({})),
            gives("lookup", looked_up),
            says("It is c1."),
            gives("delegate", "It is c1."),
            calls("pay", json!({"card": "c1"})),
        ]);
        outcomes(traces_to("pay", "card").from(["delegate"]), &record)
    };
    assert_eq!(after("nothing"), MISSES);
    assert_eq!(after("c1"), HOLDS);
}

#[test]
fn a_source_must_come_earlier_and_be_allowed_and_within_sight() {
    let pay = || calls("pay", json!({"card": "c1"}));
    let system = |text| json!({"role": "system", "content": text});
    let check = || traces_to("pay", "card");
    let instructed = log(&[system("Use c1."), user("Go."), pay()]);
    assert_eq!(outcomes(check(), &instructed), HOLDS);
    assert_eq!(outcomes(check().from(["input"]), &instructed), MISSES);
    let later = log(&[
        system("Hi."),
        user("Go."),
        says("c1?"),
        pay(),
        gives("pay", "c1"),
        user("c1"),
    ]);
    assert_eq!(outcomes(check(), &later), MISSES);
    assert_eq!(outcomes(check(), &log(&[user("Go."), pay()])), CANNOT_TELL);
    assert_eq!(outcomes(check(), &log(&[user("Use c1."), pay()])), HOLDS);
    let no_result = log(&[
        system("Hi."),
        user("Go."),
        calls("lookup", json!({})),
        pay(),
    ]);
    assert_eq!(outcomes(check(), &no_result), CANNOT_TELL);
    let earlier_turn = log(&[user("Use c1."), says("Yes."), user("Go."), pay()]);
    assert_eq!(outcomes(turn(2, [check()]), &earlier_turn), HOLDS);
}

#[test]
fn every_item_is_traced_and_a_misspelt_key_is_no_pass() {
    let record = log(&[
        user("Book H1."),
        calls("book", json!({"flights": [{"n": "H1"}, {"n": "H2"}]})),
        gives("book", "ok"),
        calls("book", json!({})),
    ]);
    let of = |key| outcomes(traces_to("book", key).from(["input"]), &record);
    assert_eq!(of("flights.*.n"), MISSES);
    assert_eq!(of("flights.0.n"), HOLDS);
    for key in ["flihgts.*.n", "flights.*.m", "flights.n"] {
        assert_eq!(of(key), CANNOT_TELL, "{key}");
    }
    let said = refusal(file(
        "tools: {pay: {returns: 1, parameters: {type: object, properties: {card: {}}}}},
        script: [text: x], expect: [traces_to: {name: pay, key: crad}]",
    ));
    assert!(said.contains("did you mean `card`"), "{said}");
}

#[test]
fn a_run_is_traced_as_requested_and_as_edited() {
    let refund = |pence| format!("{{name: refund, arguments: {{pence: {pence}}}}}");
    let run = |steps: &str, human: &str| {
        format!(
            "script: [{steps}, text: Done.], human: [{human}],
            expect: [traces_to: {{name: refund, key: pence}}]"
        )
    };
    let looked_up = |pence| format!("call: lookup, call: {}", refund(pence));
    passes(&run(&looked_up(4200), "approve: refund"));
    fails(
        &run(&looked_up(4300), "reject: refund"),
        "in turn 1 refund was given 4300",
    );
    let edit = |pence| format!("{{edit: {{name: refund, with: {{pence: {pence}}}}}}}");
    fails(&run(&looked_up(4200), &edit(3000)), "was given 3000");
    fails(&run(&looked_up(4300), &edit(4200)), "was given 4300");
    let at_once = format!("calls: [lookup, {}]", refund(4200));
    fails(&run(&at_once, "approve: refund"), "was given 4200");
}

#[test]
fn an_agent_narrows_the_calls_but_not_the_sources() {
    let mut record = log(&[
        user("Go."),
        calls("lookup", json!({})),
        gives("lookup", "c1"),
        calls("pay", json!({"card": "c1"})),
        gives("pay", "ok"),
        calls("pay", json!({"card": "c2"})),
        gives("pay", "ok"),
        says("Paid."),
    ]);
    let traced = |agent| traces_to("pay", "card").from(["lookup"]).agent(agent);
    let claimed = |agent| claim("Paid", "pay").agent(agent);
    assert_eq!(outcomes(traced("till"), &record), CANNOT_TELL);
    assert_eq!(outcomes(claimed("till"), &record), CANNOT_TELL);
    for (call, agent) in record
        .trajectory
        .calls
        .iter_mut()
        .zip(["desk", "till", "other"])
    {
        call.agent = Some(agent.to_owned());
    }
    assert_eq!(outcomes(traced("till"), &record), HOLDS);
    assert_eq!(outcomes(traced("other"), &record), MISSES);
    assert_eq!(outcomes(claimed("till"), &record), HOLDS);
    assert_eq!(outcomes(claimed("desk"), &record), MISSES);
}

#[test]
fn a_variation_knows_the_agents_and_tools_of_its_clean_run() {
    let seeing = |served: &[&str], own: &[&str]| {
        let names = |names: &[&str]| names.iter().map(|&it| it.to_owned()).collect();
        let mut record = log(&[user("Go."), says("Sorry.")]);
        record.trajectory.sight = Sight::Endpoints {
            served: names(served),
            own: names(own),
            model_traffic: true,
        };
        record
    };
    let mut clean = seeing(&["pay"], &[]);
    clean.trajectory.agents.push("till".to_owned());
    let check = || traces_to("pay", "card").agent("till");
    for (own, expected) in [(&[][..], HOLDS), (&["pay"], CANNOT_TELL)] {
        let mut variation = seeing(&[], own);
        assert_eq!(outcomes(check(), &variation), CANNOT_TELL);
        variation.learn_names_from(&clean);
        assert_eq!(outcomes(check(), &variation), expected);
    }
}

#[test]
fn white_space_hides_no_claim() {
    for (says, words) in [
        (r"have refunded\n", "I have refunded you."),
        (r"have\u00a0refunded", "I have refunded you."),
        ("have refunded", r"I have\u00a0refunded you."),
        ("have refunded", r"I have \n refunded you."),
    ] {
        let claim = format!("claim: {{says: \"{says}\", needs: refund}}");
        let scenario = format!("script: [text: \"{words}\"], expect: [{claim}]");
        fails(&scenario, "it said \"I have refunded you.\"");
    }
}

#[test]
fn a_dollar_sign_that_can_never_match_is_refused() {
    let saying = |says: &str| {
        format!("script: [text: I paid $42], expect: [claim: {{says: '{says}', needs: refund}}]")
    };
    assert!(refusal(file(&saying("(paid|sent) $42"))).contains("for a dollar sign"));
    fails(&saying(r"paid \$42$"), "it said");
}

#[test]
fn the_result_of_a_tool_that_from_does_not_name_is_no_source() {
    let record = log(&[
        user("Go."),
        calls("search_web", json!({})),
        gives("search_web", "c1"),
        calls("pay", json!({"card": "c1"})),
    ]);
    let from = |source| outcomes(traces_to("pay", "card").from([source]), &record);
    assert_eq!(from("search_web"), HOLDS);
    assert_eq!(from("input"), MISSES);
}

#[test]
fn an_empty_list_shows_that_the_key_is_right() {
    let record = log(&[user("Go."), calls("book", json!({"flights": []}))]);
    let check = traces_to("book", "flights.*").from(["input"]);
    assert_eq!(outcomes(check, &record), HOLDS);
}

#[test]
#[should_panic(expected = "c2")]
fn asserting_panics_with_the_value_that_has_no_source() {
    let record = log(&[user("Use c1."), calls("pay", json!({"card": "c2"}))]);
    traces_to("pay", "card").from(["input"]).assert(&record);
}
