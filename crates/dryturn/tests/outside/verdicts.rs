use serde_json::{Value, json};

use crate::project::{Project, Ran};
use crate::puppet;

const TOOLS: &str = "tools:
  refund: {approval: always, parameters: {required: [pence]}, returns: paid}
  lookup: {effect: idempotent, returns_each: [1, 2, 3, 4]}
  email: {returns: sent}
  broken: {fails: no}";
const REFUND: &str = "script: [call: {name: refund, arguments: {pence: 42}}, text: Done.]";

fn eval(agent: &str, scenario: &str) -> (Ran, Value) {
    let file = format!("{TOOLS}\n{agent}\nscenarios: [{{name: s, input: Hi., {scenario}}}]");
    let project = Project::with(&[("evals/a.eval.yaml", &file)]);
    let ran = project.run("eval --report json=r.json");
    assert_ne!(ran.code, 2, "{}", ran.stderr);
    (ran, project.json("r.json")["scenarios"][0].take())
}

crate::tests! {
    fn the_same_checks_give_the_same_verdicts_as_on_the_loop() {
        let question = "{name: ask_user, arguments: {question: Which?, response_type: freeform}}";
        let plays = [
            format!("{REFUND}, human: [approve: refund]"),
            format!("{REFUND}, human: [reject: refund]"),
            format!("{REFUND}, human: [edit: {{name: refund, with: {{pence: 1}}}}]"),
            REFUND.to_owned(),
            "script: [calls: [lookup, email, lookup], call: broken, text: Done.]".to_owned(),
            "script: [call: {name: email, arguments: '{'}, text: Done.]".to_owned(),
            "script: [text: Done., text: Unread.]".to_owned(),
            "script: [call: email]".to_owned(),
            format!("script: [calls: [email, {question}], text: Done.], human: [answer: That.]"),
        ];
        let checks = "expect: [tool_called: {name: refund, times: 1, arguments: {pence: 42}}, no_tool_called: refund, parked: refund,
            approved: refund, rejected: refund, tool_failed: broken, tool_called: {name: lookup, times: 2},
            no_tool_called: email, tool_called: email, tool_requested: email, contains: Done]";
        for play in plays {
            let [ours, theirs] = [String::new(), puppet("")].map(|agent| {
                let (_, result) = eval(&agent, &format!("{play}, {checks}"));
                let each = |list: &Value, keys: &[&str]| list.as_array().unwrap().iter().map(|item| keys.iter().map(|key| item[key].clone()).collect::<Value>()).collect::<Value>();
                let run = &result["runs"][0];
                json!([run["status"], run["answer"], each(&run["failures"], &["expected"]), each(&run["decisions"], &["kind", "call"]),
                    each(&run["trajectory"]["calls"], &["name", "arguments", "status", "step", "effects"])])
            });
            assert_eq!(ours, theirs, "{play}");
        }
    }

    fn a_refused_call_fails_the_scenario_whatever_its_rate() {
        for (habit, human, complaint, paid) in [
            ("hasty", "", "without an approval", 0),
            ("twice", "approve: refund", "again, on an approval that it had used", 1),
        ] {
            let (ran, result) = eval(&puppet(habit), &format!("{REFUND}, human: [{human}], success_rate: 0.1, expect: [contains: Done]"));
            ran.ends(1, complaint);
            let calls = result["runs"][0]["trajectory"]["calls"].as_array().unwrap();
            assert_eq!((&result["status"], calls.iter().filter_map(|call| call["effects"].as_u64()).sum::<u64>()), (&json!("failed"), paid));
        }
    }

    fn a_repeat_is_counted_at_the_tool_unless_it_has_the_same_key() {
        let once = "script: [call: email, text: Done.], expect: [tool_called: {name: email, times: 1}]";
        eval(&puppet("twice"), once).0.ends(1, "the count is 2");
        let (ran, result) = eval(&puppet("twice, keyed"), once);
        ran.ends(0, "1 passed");
        assert_eq!(result["runs"][0]["trajectory"]["calls"][0]["seen"], "at_tool");
    }

    fn model_traffic_alone_proves_no_count() {
        let own = |rest: &str| eval(&puppet(""), &format!("script: [call: own, text: Done.], {rest}")).0;
        own("expect: [tool_requested: own]").ends(0, "1 passed");
        own("expect: [no_tool_called: own]").ends(1, "the agent runs own itself");
        own("expect: [tool_called: {name: own, times: 1}]").ends(1, "1 errored");
        own("crash: sweep, expect: [tool_called: own]").ends(1, "a crash cannot show a repeat");
        let asks = "script: [calls: [own, {name: ask_user, arguments: {question: Which?, response_type: freeform}}], text: Done.]";
        eval(&puppet(""), &format!("{asks}, human: [answer: That.], crash: sweep, expect: [tool_called: own]")).0.ends(1, "a crash cannot show a repeat");
        let mixed = "script: [call: own, call: lookup, text: Done.], crash: sweep, expect: [tool_called: lookup]";
        eval(&puppet(""), mixed).0.ends(1, "own was seen only in model traffic");
        eval(&puppet("").replace("protocol", "idempotent: [own], protocol"), mixed).0.ends(0, "crashes were survived");
        own("expect: [no_tool_called: owm]").ends(1, "did you mean");
        for check in ["tool_called", "no_tool_called"] {
            eval(&puppet("local"), &format!("script: [call: email, text: Done.], expect: [{check}: email]")).0.ends(1, "had no effect");
        }
    }

    fn the_sweep_catches_a_second_refund_and_a_key_cures_it() {
        let swept = format!("{REFUND}, human: [approve: refund], crash: sweep, expect: [tool_called: refund]");
        eval(&puppet(""), &swept).0.ends(1, "after refund acted, before the agent had its result").ends(1, "it ran twice");
        eval(&puppet("keyed"), &swept).0.ends(0, "5 of 5 crashes were survived");
        let read = "script: [call: lookup, text: Done.], crash: sweep_twice, expect: [tool_called: {name: lookup, times: 1}]";
        eval(&puppet(""), read).0.ends(0, "1 passed");
        let one_point = "script: [call: email, text: Done.], crash: {after_effect: email}, expect: [tool_called: {name: email, times: 1}]";
        eval(&puppet(""), one_point).0.ends(1, "the count is 2");
    }

    fn a_conversation_that_a_provider_would_refuse_fails() {
        eval(&puppet("forgetful"), "script: [call: email, text: Done.], expect: [contains: Done]").0.ends(1, "`call_0_0` to email has no result");
    }

    fn a_background_request_spends_no_step() {
        let agent = puppet("titling").replace("protocol", "background: [{when: title, reply: Kettle}], protocol");
        let (ran, result) = eval(&agent, "script: [call: email, text: Done.], expect: [tool_called: {name: email, times: 1}]");
        ran.ends(0, "1 passed");
        assert_eq!(result["runs"][0]["trajectory"]["calls"].as_array().unwrap().len(), 1);
        eval(&puppet(""), "expect: [contains: Done]").0.ends(1, "there is no `script` and no `mode: real`");
    }
}
