use serde_json::json;

use crate::project::{Project, Ran};
use crate::provider::{Provider, reply, says};
use crate::puppet;

const KEY: &str = "sk-planted-0123456789";

crate::tests! {
    fn a_live_request_passes_through_as_the_agent_wrote_it() {
        let provider = Provider::start(|_, _| says("Hello."));
        let file = format!("{}\nscenarios: [{{name: s, mode: real, input: Hi., expect: [contains: Hello]}}]", puppet(""));
        let project = Project::with(&[("evals/a.eval.yaml", &file)]);
        let keyed = |key| Ran::of(project.command("eval").env(key, KEY).env("OPENAI_BASE_URL", provider.url()).env("ANTHROPIC_BASE_URL", provider.url()));
        keyed("OPENAI_API_KEY").ends(0, "90 tokens in, 10 out");
        keyed("ANTHROPIC_API_KEY").ends(1, "another provider's API");
        let sent = provider.requests();
        assert_eq!((sent.len(), &sent[0]["model"], &sent[0]["temperature"]), (1, &json!("its-own"), &json!(0.25)));
    }

    fn a_replay_repeats_each_run_and_a_miss_never_calls_out() {
        for agent in [String::new(), puppet("")] {
            let provider = Provider::start(|number, _| says(["bad", "good"][number % 2]));
            let project = Project::with(&[("dryturn.yaml", &format!("{agent}\nmodel: {}", provider.yaml("api_key_env: MY_KEY")))]);
            let write = |input: &str| project.write("evals/a.eval.yaml", &format!("scenarios: [{{name: s, mode: real, iterations: 4, success_rate: 0.5, input: '{input}', expect: [contains: good]}}]"));
            write(&format!("At 2026-03-01T10:00:00Z be kind. {KEY}"));
            Ran::of(project.command("eval --record tapes").env("MY_KEY", KEY)).ends(0, "2/4");
            for tape in std::fs::read_dir(project.path("tapes")).unwrap().flat_map(|dir| dir.unwrap().path().read_dir().unwrap()) {
                assert!(!std::fs::read_to_string(tape.unwrap().path()).unwrap().contains(KEY));
            }
            write("At 2026-03-02T11:30:00Z be kind. [key removed]");
            project.run("eval --replay tapes --offline --strict").ends(0, "2/4").ends(0, "s (replayed)");
            project.run("eval --replay tapes --iterations 5").ends(1, "this run was not recorded");
            write("At 2026-03-02T11:30:00Z be terse.");
            project.run("eval --replay tapes").ends(1, "`messages[0].content` was \"At [varies] be kind.").ends(1, "is now \"At [varies] be terse.\"");
            project.run("eval --replay nowhere").ends(2, "not a folder of recordings");
            assert_eq!(provider.requests().len(), 4);
        }
    }

    fn a_result_that_an_outside_agent_relays_may_differ_only_where_it_may_vary() {
        let provider = Provider::start(|number, _| match number {
            1 => reply(json!({"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "open", "arguments": "{}"}}]})),
            _ => says("Opened."),
        });
        let settings = format!("{}\nmodel: {}", puppet(""), provider.yaml(""));
        let project = Project::with(&[("dryturn.yaml", &settings)]);
        let eval = |epoch: u32, vary: &str, flags: &str| {
            let tools = format!("tools: {{open: {{returns: {{epoch: {epoch}}}}}}}");
            let scenario = "{name: s, mode: real, input: Hi., expect: [tool_called: open]}";
            project.write("evals/a.eval.yaml", &format!("{tools}\nvary: [{vary}]\nscenarios: [{scenario}]"));
            project.run(&format!("eval {flags}"))
        };
        eval(1, "", "--record recordings").ends(0, "1 passed");
        eval(2, "", "--replay recordings").ends(1, r#"add `vary: ["open:epoch"]`"#);
        eval(2, "'open:epoch'", "--replay recordings").ends(0, "1 passed");
    }

    fn a_run_that_bypassed_an_approval_writes_no_golden() {
        for (habit, seen, code, saying) in [
            ("hasty", ", calls_seen: requested", 1, "without an approval"),
            ("", "", 1, "no golden can be made of this run"),
            ("", ", calls_seen: requested", 0, "1 passed"),
        ] {
            let tools = "tools: {refund: {approval: always, returns: paid}}";
            let scenario = format!("{{name: s, input: Hi., script: [call: refund, text: Done.], on_review: approve_all, expect: [golden: {{file: g.json{seen}}}]}}");
            let file = format!("{}\n{tools}\nscenarios: [{scenario}]", puppet(habit));
            let project = Project::with(&[("evals/a.eval.yaml", &file)]);
            project.run("eval --update-goldens").ends(code, saying);
            assert_eq!(project.path("evals/g.json").exists(), code == 0);
        }
    }

    fn a_judge_is_replayed_too() {
        let judge = Provider::start(|_, _| says(r#"{"verdict": "no", "score": 0, "reason": "It is curt."}"#));
        let file = format!("judge: {}\nscenarios: [{{name: s, input: Hi., script: [text: No.], expect: [rubric: It is polite.]}}]", judge.yaml("votes: 3"));
        let project = Project::with(&[("evals/a.eval.yaml", &file)]);
        project.run("eval --record tapes").ends(1, "It is curt.");
        project.run("eval --replay tapes").ends(1, "It is curt.");
        assert_eq!(judge.requests().len(), 2);
    }

    fn a_promoted_scenario_fails_as_the_live_run_did() {
        for (agent, dataset, kept) in [("", "input: Hi.", "s"), ("", "dataset: rows.csv", "s-row-1"), (&*puppet(""), "input: Hi.", "s")] {
            let provider = Provider::start(|number, _| match number {
                1 => reply(json!({"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "email", "arguments": "{\"to\": \"007\", \"yes: no\": [{}, [1]]}"}}]})),
                _ => says("That is 12.5 \u{9b}\n\"in all\"."),
            });
            let price = if dataset.starts_with("input") { "12.50" } else { "'12.50'" };
            let file = format!(
                "{agent}\nmodel: {}\ntools: {{email: {{returns: sent}}}}\nscenarios: [{{name: s, mode: real, {dataset}, expect: [no_tool_called: email, contains: {price}]}}]",
                provider.yaml("")
            );
            let project = Project::with(&[("evals/a.eval.yaml", &file), ("evals/rows.csv", "input\nHi.\n")]);
            project.run("eval --report json=live.json").ends(1, "1 failed");
            project.write("evals/b.eval.yaml", &project.run(&format!("promote .dryturn/runs/{kept}")).ends(0, "(promoted)").stdout);
            project.run("eval evals/b.eval.yaml --offline --keep kept --report json=again.json").ends(1, "1 failed");
            let [live, again] = ["live.json", "again.json"].map(|report| {
                let run = project.json(report)["scenarios"][0]["runs"][0].take();
                json!([run["trajectory"], run["answer"], run["failures"][0]["message"], run["failures"][1]["message"]])
            });
            assert_eq!((live, provider.requests().len()), (again, 2));
            project.write("evals/c.eval.yaml", &project.run(&format!("promote kept/{kept}-promoted")).ends(0, "(promoted) (promoted)").stdout);
            project.run("eval evals/c.eval.yaml --offline").ends(1, "email never to start");
        }
    }
}
