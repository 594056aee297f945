use crate::project::{Project, Ran};

fn project(shell: &str, protocol: &str, scenario: &str) -> Project {
    let file = format!(
        "agent: {{run: [sh, agent.sh], protocol: {protocol}}}\nscenarios: [{{name: s, {scenario}}}]"
    );
    Project::with(&[("evals/agent.sh", shell), ("evals/a.eval.yaml", &file)])
}

const ECHO: &str = "input: Hi., expect: [equals: Hi.]";

crate::tests! {
    fn plain_text_goes_in_and_out() {
        project("cat", "text", ECHO).run("eval").ends(0, "1 passed");
        project("sleep 60 & cat", "text", ECHO).run("eval").ends(0, "1 passed");
        project("cat", "text", "input: [a, b], expect: [equals: b]").run("eval").ends(2, "protocol: jsonl");
        project("cat", "text", &format!("{ECHO}, script: [text: Hi.]")).run("eval").ends(1, "never called the model endpoint");
    }

    fn printed_json_is_a_structured_answer_and_keeps_its_text() {
        let json = r#"input: '{"b": 1, "a": 2}', expect: [equals: '{"b": 1, "a": 2}', answer_data: {key: a, value: 2}]"#;
        project("cat", "text", json).run("eval").ends(0, "1 passed");
        project("cat", "text", &format!("{json}, final_answer: {{required: [c]}}")).run("eval").ends(1, "invalid_answer");
    }

    fn a_rejection_of_the_agents_own_tool_rests_on_its_word() {
        let asking = r#"read -r _; echo '{"type": "review", "name": "x", "arguments": {}}'; read -r _; echo '{"type": "answer", "text": "No."}'"#;
        let counting = "input: Hi., human: [reject: x], expect: [rejected: x, tool_called: x]";
        project(asking, "jsonl", counting).run("eval").ends(1, "it cannot be told");
    }

    fn a_bad_exit_is_an_error_that_shows_and_keeps_stderr() {
        let failing = project("cat; echo Traceback >&2; exit 3", "text", ECHO);
        failing.run("eval").ends(1, "exit status: 3; the agent's stderr ends: Traceback").ends(1, "1 errored");
        assert_eq!(failing.read(".dryturn/runs/s/agent.stderr"), "Traceback\n");
        project("echo Loading", "jsonl", ECHO).run("eval").ends(1, "logs belong on stderr");
        project("true", "jsonl", ECHO).run("eval").ends(1, "before its turn did");
        project("yes", "text", ECHO).run("eval").ends(1, "more than the limit");
    }

    fn a_timeout_ends_the_whole_group() {
        let stuck = project("sleep 60 & echo $! >pid; wait", "text", &format!("{ECHO}, timeout: 1s"));
        stuck.run("eval").ends(1, "timed out");
        let state = || std::fs::read_to_string(format!("/proc/{}/stat", stuck.read("evals/pid").trim()));
        let is_gone = |_| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            state().map_or(true, |state| state.contains(") Z"))
        };
        assert!((0..250).any(is_gone));
    }

    fn an_agent_that_asks_forever_is_stopped() {
        let asking = r#"while read -r line; do echo '{"type": "review", "name": "x", "arguments": {}}'; done"#;
        project(asking, "jsonl", &format!("{ECHO}, on_review: approve_all")).run("eval").ends(1, "still pausing after 1000");
    }

    fn the_agent_gets_no_real_key() {
        let spy = project("env >seen; cat", "text", ECHO);
        let keys = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "A_COPY"].map(|name| (name, "sk-planted-0123456789"));
        Ran::of(spy.command("eval").envs(keys)).ends(0, "1 passed");
        let seen = spy.read("evals/seen");
        assert!(!seen.contains("planted") && seen.contains("ANTHROPIC_API_URL=http://127.0.0.1:"), "{seen}");
    }
}
