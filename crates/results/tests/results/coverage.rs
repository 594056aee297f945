use dryturn_results::{Coverage, Explored, RunResult, Status};
use serde_json::{Value, json};

fn run(record: Value) -> RunResult {
    let record = serde_json::from_value(record).unwrap();
    RunResult::new(Status::Passed, record, Vec::new())
}

/// The counts above 0 for one call to `t`, about which these decisions were made.
fn counts(mut call: Value, mut decisions: Vec<Value>) -> Value {
    call["name"] = json!("t");
    for decision in &mut decisions {
        decision["turn"] = json!(0);
        decision["call"] = json!(0);
        decision["by"] = json!("ada");
        decision["at"] = json!(0);
    }
    let mut coverage = Coverage::default();
    coverage.add_run(&run(
        json!({"trajectory": {"calls": [call]}, "decisions": decisions}),
    ));
    let mut counts = json!(coverage.tool("t"));
    if let Some(counts) = counts.as_object_mut() {
        counts.retain(|_, count| *count != 0);
    }
    counts
}

#[test]
fn each_end_of_a_call_has_its_count() {
    let ran = json!({"status": "ran"});
    assert_eq!(counts(ran.clone(), vec![]), json!({"ran": 1}));
    assert_eq!(
        counts(json!({"status": "failed"}), vec![]),
        json!({"failed": 1})
    );
    assert_eq!(
        counts(ran, vec![json!({"kind": "approve"})]),
        json!({"ran": 1, "parked": 1, "approved": 1})
    );
    assert_eq!(
        counts(
            json!({"status": "rejected"}),
            vec![json!({"kind": "reject"})]
        ),
        json!({"parked": 1, "rejected": 1})
    );
    let held = json!({"status": "pending", "hold": {"kind": "review", "allowed": []}});
    assert_eq!(counts(held, vec![]), json!({"parked": 1}));
}

#[test]
fn what_was_not_seen_to_run_does_not_count_as_run() {
    let unseen = json!({"unseen": 1});
    let in_traffic = json!({"status": "ran", "seen": "in_model_traffic"});
    assert_eq!(counts(in_traffic, vec![]), unseen);
    assert_eq!(counts(json!({"status": "unknown"}), vec![]), unseen);
    let on_a_persons_word = json!({"kind": "resolve", "as": "ran", "result": 1});
    assert_eq!(
        counts(json!({"status": "ran"}), vec![on_a_persons_word]),
        unseen
    );
    assert_eq!(counts(json!({"status": "invalid"}), vec![]), Value::Null);
}

#[test]
fn a_stub_is_told_from_the_body_that_it_replaces() {
    let calls = json!([{"name": "t", "status": "ran"}]);
    let real = run(json!({"trajectory": {"calls": calls}, "tools": ["t", "idle"]}));
    let mut stubbed = real.clone();
    stubbed.stubbed = vec!["t".to_owned()];
    let mut coverage = Coverage::default();
    coverage.add_run(&real);
    coverage.add_run(&stubbed);
    let tool = coverage.tool("t").unwrap();
    assert_eq!([tool.ran, tool.stub_ran], [1, 1]);
    assert!(!coverage.tool("idle").unwrap().was_reached());
}

#[test]
fn an_argument_varies_if_it_differs_by_more_than_the_folder() {
    let explored = |folder: &str, id: u32| {
        let arguments = json!({"id": id, "path": format!("{folder}/a"), "pence": 1});
        let mut run =
            run(json!({"trajectory": {"calls": [{"name": "t", "arguments": arguments}]}}));
        run.explored = Some(Explored::new(Some(folder.to_owned())));
        run
    };
    let mut later = explored("/runs/2", 8);
    later.note_varying(&explored("/runs/1", 7));
    let varying = later.explored.unwrap().varying;
    assert_eq!(json!(varying), json!([{"call": 0, "name": "id"}]));
}
