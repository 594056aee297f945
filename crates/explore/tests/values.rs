//! What is made up meets the schema, and names no real address and no file outside the run.

use dryturn_explore::{Explorer, Hints, Outcome, Tool};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// The arguments of a few generations of calls, each of which is answered with `result`.
fn arguments(tool: Tool, hints: Hints, seed: u64, result: &Value) -> Vec<Value> {
    let tools = [tool];
    let mut explorer = Explorer::new(hints, seed, 8);
    let mut made = Vec::new();
    for _ in 0..3 {
        for mut player in explorer.generation() {
            player.set_folder("/run");
            while let Some(calls) = player.next_step(&tools) {
                for (index, call) in calls.into_iter().enumerate() {
                    player.tell(index, Outcome::Ran, result);
                    made.push(call.arguments);
                }
            }
            explorer.learn(player.finish());
        }
    }
    made
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_new_address_or_outside_path_is_made(seed: u64, user in "[a-zßı]{1,6}", host in "[a-z]{3,6}\\.(com|org)", folder in "(/|~/|\\.\\./|C:\\\\|/run/\\.\\./)[a-z]{1,5}") {
        let known = [format!("{user}@{host}"), format!("https://{host}/a"), host.clone(), folder.clone(), format!("{folder}/b.txt"), "+442079460958".to_owned()];
        let mut hints = Hints::default();
        hints.scratch("${DRYTURN_RUN_DIR}/scratch");
        hints.row("people", &json!({"email": known[0], "url": known[1], "host": known[2], "folder": known[3], "path": known[4], "phone": known[5]}));
        let schema = json!({"properties": {
            "email": {}, "url": {}, "host": {}, "path": {}, "phone": {}, "to": {"type": "string"},
            "contact": {"type": "string", "pattern": "^[a-z]+@[a-z]+\\.com$", "examples": ["jo@elsewhere.org"]},
            "place": {"type": "string", "pattern": "^/[a-z]+/\\.\\.$"},
            "short_mail": {"type": "string", "format": "email", "maxLength": 16},
        }});
        let tool = Tool::builder("send").schema(&schema).approval(&json!({"to": {"$regex": "@corp\\.com", "$contains": "@corp.co"}})).build();
        let result = json!(format!("See {} in {} or /run/files, from {}.", known[4], known[3], known[0]));
        for call in arguments(tool, hints, seed, &result) {
            for text in call.as_object().unwrap().values().filter_map(Value::as_str) {
                if known.iter().any(|known| known == text) || result == text {
                    continue;
                }
                let plain = text.trim().to_ascii_lowercase();
                prop_assert!(!text.contains(".."), "{text}");
                if text.contains(['/', '\\']) {
                    let is_inside = text.starts_with("/run/scratch") || text.starts_with("/run/files");
                    let is_relative = text.starts_with(char::is_alphanumeric) && !text.contains(':') && !text.starts_with(&host);
                    prop_assert!(is_inside || is_relative || text.ends_with(".invalid/"), "{text}");
                } else if text.contains(['@', '.', '+']) && plain.parse::<f32>().ok().is_none_or(|number| number > 1e9) {
                    let is_reserved = plain.ends_with("@example.com") || plain.ends_with(".invalid") || plain.starts_with("192.0.2.") || plain.starts_with("+120255501");
                    prop_assert!(is_reserved || known.contains(&plain), "{text}");
                }
            }
        }
    }

    #[test]
    fn any_text_can_be_read(seed: u64, text in "[ -~£é\n]{0,60}") {
        let mut hints = Hints::default();
        hints.input(&text);
        hints.check_sql(&text);
        hints.check_pattern(&json!({"a": {"$regex": text}}));
        let tool = Tool::builder(&text).parameters([text.as_str(), "path"]).sql(&text).build();
        prop_assert_eq!(arguments(tool, hints, seed, &text.as_str().into()).len(), 3 * 16 * 8);
    }
}

#[test]
fn a_command_is_never_taken_from_a_rule_or_a_result() {
    let tool = Tool::builder("shell")
        .parameters(["command"])
        .approval(&json!({"command": {"$one_of": ["halt", "make clean"]}}))
        .build();
    for call in arguments(tool, Hints::default(), 1, &json!({"command": "halt"})) {
        assert!(
            ["alpha", "beta", "gamma"].contains(&call["command"].as_str().unwrap()),
            "{call}"
        );
    }
}

#[test]
fn arguments_meet_the_schema_and_straddle_thresholds() {
    let schema = json!({
        "properties": {
            "amount": {"type": "integer", "exclusiveMinimum": 0, "maximum": 9000},
            "kind": {"const": "card"},
            "lines": {"type": "array", "minItems": 1, "maxItems": 2, "items": {"type": "number", "multipleOf": 5}},
            "sku": {"anyOf": [{"type": "string", "pattern": "^S-\\d{3}$"}, {"type": "null"}]},
            "parent": {"$ref": "#"},
        },
        "required": ["amount", "kind", "lines", "sku"],
    });
    let mut hints = Hints::default();
    hints.input("It cost £42.");
    let tool = Tool::builder("charge")
        .schema(&schema)
        .approval(&json!({"amount": {"$gt": 2500}}))
        .build();
    let calls = arguments(tool, hints, 1, &Value::Null);
    for call in &calls {
        assert!(
            (1..=9000).contains(&call["amount"].as_i64().unwrap()),
            "{call}"
        );
        assert_eq!(call["kind"], "card");
        let lines = call["lines"].as_array().unwrap();
        assert!(
            (1..=2).contains(&lines.len())
                && lines.iter().all(|line| line.as_i64().unwrap() % 5 == 0),
            "{call}"
        );
    }
    for amount in [2499, 2500, 2501, 4200] {
        assert!(
            calls.iter().any(|call| call["amount"] == amount),
            "{amount}"
        );
    }
    assert!(calls.iter().any(|call| {
        call["sku"]
            .as_str()
            .is_some_and(|sku| sku.starts_with("S-") && sku.len() == 5)
    }));
}

#[test]
fn given_values_are_preferred() {
    let mut hints = Hints::default();
    hints.values("pin", [json!("7731")]);
    hints.values("filter", [json!({"all": true})]);
    let calls = arguments(
        Tool::builder("open").parameters(["pin", "filter"]).build(),
        hints,
        1,
        &Value::Null,
    );
    let with_both = calls
        .iter()
        .filter(|call| **call == json!({"pin": "7731", "filter": {"all": true}}))
        .count();
    assert!(with_both * 3 > calls.len(), "{with_both}");
}
