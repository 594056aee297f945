//! Secrets are planted everywhere, and then every byte that was written or printed is searched.

use dryturn::ledger::rusqlite::Connection;
use serde_json::json;

use crate::project::*;
use crate::provider::*;

/// It is near both ends of each secret, so that either half of one gives itself away.
const MARK: &str = "Zq7";
const KEY: &str = "sk-Zq7abcdefghijklmnopqrstuvwxyz0123456789Zq7";
const EXPORTED: [(&str, &str); 4] = [
    ("GEMINI_API_KEY", KEY),
    ("AWS_SECRET_ACCESS_KEY", "Zq7/aws+\"secret\\Zq7"),
    ("DATABASE_URL", "postgres://app:Zq7%40pass-Zq7@db/shop"),
    ("MY_KEY", "Zq7-for-the-model-Zq7"),
];
const SETTINGS: &str = r#"
env:
  GEMINI_API_KEY: ${GEMINI_API_KEY}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY}
  DATABASE_URL: ${DATABASE_URL}
  SHOP_TOKEN: Zq7-written-in-the-file-Zq7
fixtures:
  shop:
    sql: |
      CREATE TABLE notes (note TEXT PRIMARY KEY, raw BLOB) WITHOUT ROWID;
      CREATE TRIGGER fixed BEFORE UPDATE ON notes BEGIN SELECT raise(ABORT, 'no'); END;
      CREATE TABLE gone AS SELECT hex(zeroblob(9000)) || 'KEY' AS note;
      DELETE FROM gone;
tools:
  save: {sql: 'INSERT INTO notes VALUES (:note, CAST(:note AS BLOB)) RETURNING note'}
  dump: {run: [sh, -c, 'env | tee "$DRYTURN_RUN_DIR/$GEMINI_API_KEY.log"']}
"#;
/// An outside agent that saves a key, shows it to its model, and prints all that it has.
const AGENT: &str = r#"
post() { curl -s -H 'content-type: application/json' -d "$2" "$1"; }
post "$OPENAI_BASE_URL/chat/completions" \
  '{"model": "m", "messages": [{"role": "user", "content": "'$GEMINI_API_KEY'"}]}' >&2
env | tee "$DRYTURN_RUN_DIR/env.txt" >&2
echo "Zq7@pass-Zq7 Zq7%2Faws%2B%22secret%5CZq7 $GEMINI_API_KEY"
exit $1
"#;
const EVERYTHING: &str = "eval --keep kept --record tapes --update-goldens --report json=r.json \
    --report junit=r.xml --report html=r.html --report markdown=r.md --report github=r.txt";

fn project(settings: &str, scenarios: &str) -> Project {
    let file = format!("{settings}\nscenarios:\n{scenarios}");
    let file = file.replace("'KEY'", &format!("'{KEY}'"));
    Project::with(&[("evals/a.eval.yaml", &file), ("evals/agent.sh", AGENT)])
}

/// Runs a command with the secrets exported, and searches what it printed and all but the inputs.
#[track_caller]
fn run(project: &Project, arguments: &str) -> Ran {
    let ran = Ran::of(project.command(arguments).envs(EXPORTED));
    let printed = format!("{}{}", ran.stdout, ran.stderr);
    assert!(!printed.contains(MARK), "{printed}");
    for entry in walkdir::WalkDir::new(project.path("")).min_depth(1) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(project.path("")).unwrap();
        let name = name.to_str().unwrap();
        assert!(
            !name.contains(MARK) && !name.ends_with(".removed"),
            "{name}"
        );
        let is_input = ["evals/a.eval.yaml", "evals/agent.sh", "log.json"].contains(&name);
        if path.is_file() && !is_input {
            let bytes = std::fs::read(&path).unwrap();
            assert!(!String::from_utf8_lossy(&bytes).contains(MARK), "{name}");
        }
    }
    ran
}

#[test]
fn no_byte_that_is_written_or_printed_holds_a_secret() {
    let provider = Provider::start(|_, request| {
        let asked = String::from_utf8_lossy(&request.body);
        if asked.contains("verdict") {
            says(&json!({"verdict": "yes", "reason": KEY}).to_string())
        } else if asked.contains("tool_call_id") || !asked.contains("dump") {
            says(&format!("It is {KEY}"))
        } else {
            reply(
                json!({"tool_calls": [{"id": "a", "function": {"name": "dump", "arguments": "{}"}}]}),
            )
        }
    });
    let model = provider.yaml("api_key_env: MY_KEY");
    let settings = format!("{SETTINGS}model: {model}\njudge: {model}");
    for (check, code, totals) in [("contains", 0, "4 passed"), ("not_contains", 1, "4 failed")] {
        let expect = format!("{check}: sk-, rubric: It is kind.");
        let scenarios = format!(
            "
  - {{name: loop, fixture: shop, input: 'KEY', metadata: {{k: 'KEY'}}, tags: ['KEY'],
     script: [call: {{name: save, arguments: {{note: 'KEY'}}}}, call: dump, text: 'KEY'],
     expect: [{expect}, golden: path.json]}}
  - {{name: live, mode: real, input: 'KEY', expect: [{expect}]}}
  - {{name: outside, agent: {{run: [sh, agent.sh, '0']}}, input: 'KEY', script: [text: 'KEY'], expect: [{expect}]}}
  - {{name: relayed, agent: {{run: [sh, agent.sh, '0']}}, mode: real, input: Go., expect: [{expect}]}}"
        );
        let scenarios = scenarios.replace(", golden: path.json", [", golden: path.json", ""][code]);
        let project = project(&settings, &scenarios);
        run(&project, EVERYTHING).ends(code as i32, totals);
        run(&project, "eval --report json=-").ends(code as i32, totals);
        run(&project, "report r.json --report html=again.html").ends(code as i32, totals);
        for kept in ["loop", "live", "outside", "relayed"] {
            run(&project, &format!("show kept/{kept}")).ends(0, "[key removed]");
            // It is refused where a real model's reply held a secret.
            let promoted = run(&project, &format!("promote kept/{kept}"));
            assert!(
                promoted.stdout.contains("SHOP_TOKEN")
                    || promoted.stderr.contains("cannot be promoted")
            );
        }
        assert!(
            project
                .read("kept/outside/agent.stderr")
                .contains("app:[key removed]@db")
        );
        let ledger = Connection::open(project.path("kept/loop/ledger.db")).unwrap();
        let text = |sql| ledger.query_one(sql, [], |row| row.get::<_, String>(0));
        assert_eq!(text("SELECT note FROM notes").unwrap(), "[key removed]");
        assert_eq!(text("PRAGMA integrity_check").unwrap(), "ok");
    }
    assert!(!json!(provider.requests()).to_string().contains(MARK));
}

#[test]
fn a_ledger_from_memory_is_kept_without_its_secrets_and_a_golden_still_tells_paths_apart() {
    let saving = |note: &str| {
        format!(
            "  - {{name: s, input: Go., script: [call: {{name: t, arguments: {{key: 'KEY', note: {note}}}}}, text: Done.],
     expect: [golden: path.json, tool_arg: {{name: t, key: key, value: 'KEY'}}]}}"
        )
    };
    let settings = "tools: {t: {returns: 'KEY'}}";
    let first = project(settings, &saving("one"));
    run(&first, "eval --update-goldens --keep kept").ends(0, "1 passed");
    run(&first, "show kept/s/ledger.db").ends(0, "[key removed]");
    run(&first, "eval").ends(0, "1 passed");
    let second = project(settings, &saving("two"));
    second.write("evals/path.json", &first.read("evals/path.json"));
    run(&second, "eval").ends(1, "1 failed");
}

#[test]
fn a_programs_own_database_is_cleaned_with_its_log() {
    let source = Project::with(&[]);
    let open = Connection::open(source.path("own.db")).unwrap();
    let fill = format!("PRAGMA journal_mode = WAL; CREATE TABLE t AS SELECT '{KEY}' AS k");
    open.execute_batch(&fill).unwrap();
    let copy = format!("cp {}* $DRYTURN_RUN_DIR", source.path("own.db").display());
    let scenario = format!(
        "  - {{name: s, input: Go., script: [text: Hi.], expect: [command: [sh, -c, '{copy}']]}}"
    );
    let project = project("", &scenario);
    run(&project, "eval --keep kept").ends(0, "1 passed");
    let kept = Connection::open(project.path("kept/s/own.db")).unwrap();
    let cell: String = kept
        .query_one("SELECT k FROM t", [], |row| row.get(0))
        .unwrap();
    assert_eq!(cell, "[key removed]");
}

#[test]
fn an_agent_that_dies_printing_its_environment_gives_nothing_away() {
    let dies = "  - {name: s, agent: {run: [sh, agent.sh, '3']}, input: Go., script: [text: Hi.], expect: [contains: sk-]}";
    run(&project(SETTINGS, dies), EVERYTHING).ends(1, "GEMINI_API_KEY=[key removed]");
}

#[test]
fn a_message_that_is_cut_inside_a_key_keeps_neither_half() {
    let scenarios = format!(
        "  - {{name: start, input: Go., script: [text: {}{KEY}], expect: [equals: other]}}
  - {{name: end, input: Go., script: [text: Hi.], expect: [command: [sh, -c, 'echo $GEMINI_API_KEY{}; exit 1']]}}",
        "x".repeat(180),
        "-".repeat(1985),
    );
    run(&project(SETTINGS, &scenarios), EVERYTHING)
        .ends(1, "x[key removed]…")
        .ends(1, "…[key removed]-");
}

#[test]
fn an_outside_agents_model_that_repeats_a_hidden_secret_is_no_pass() {
    for (said, code, saying) in [
        ("It is [key removed].", 1, "the model repeated a secret"),
        ("I cannot say.", 0, "1 passed"),
    ] {
        let provider = Provider::start(move |_, _| says(said));
        let settings = format!("{SETTINGS}model: {}", provider.yaml(""));
        let live = "  - {name: s, agent: {run: [sh, agent.sh, '0']}, mode: real, input: Go., expect: [contains: sk-]}";
        run(&project(&settings, live), "eval").ends(code, saying);
    }
}

#[test]
fn load_errors_and_the_commands_on_transcripts_show_no_secret() {
    let project = project("timeout: 'KEY'", "  - {name: s}");
    run(&project, "eval").ends(2, "[key removed]");
    let call =
        json!({"id": "a", "function": {"name": "t", "arguments": json!({"k": KEY}).to_string()}});
    let log = json!([
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": KEY},
    ]);
    project.write("log.json", &log.to_string());
    project.write("other.json", r#"[{"name": "t", "arguments": {"k": "no"}}]"#);
    run(&project, "trajectory log.json").ends(0, "[key removed]");
    run(&project, "match log.json other.json").ends(1, "[key removed]");
    run(&project, "match log.json path.json --update-goldens").ends(0, "match");
    run(&project, "match log.json path.json").ends(0, "the calls match");
}

#[test]
fn a_reply_that_lost_a_secret_is_neither_replayed_nor_promoted() {
    for (said, code) in [(KEY, 1), ("Nothing.", 0)] {
        let provider = Provider::start(move |_, _| says(said));
        let live = "  - {name: s, mode: real, input: Go., expect: [not_contains: sk-]}";
        let project = project(&format!("model: {}", provider.yaml("")), live);
        run(&project, "eval --record tapes --keep kept").ends(code, "1 ");
        let replayed = run(&project, "eval --replay tapes");
        let promoted = run(&project, "promote kept/s");
        if code == 0 {
            replayed.ends(0, "1 passed");
            promoted.ends(0, "Nothing.");
        } else {
            replayed.ends(1, "held a secret");
            promoted.ends(2, "a secret was removed");
        }
    }
}

#[test]
fn a_simulated_users_key_reaches_neither_the_agent_nor_a_file() {
    // This server repeats the key that it was sent.
    let provider = Provider::start(|_, request| {
        let key = request.headers["authorization"].to_str().unwrap();
        says(&format!("I have {key}. ###STOP###"))
    });
    let model = provider.yaml("api_key_env: MY_KEY");
    let agent = r#"read -r line; case "$line $MY_KEY" in *for-the-model*) exit 1;; esac; echo '{"type": "answer", "text": "Hi."}'; cat >/dev/null"#;
    let agent = json!({"run": ["sh", "-c", agent], "protocol": "jsonl"});
    let scenario = format!(
        "  - {{name: s, agent: {agent}, user: {{goal: g, model: {model}}}, expect: [contains: Hi]}}"
    );
    let project = project("", &scenario);
    run(&project, &EVERYTHING.replace(" --update-goldens", "")).ends(0, "1 passed");
    run(&project, "promote kept/s").ends(2, "a secret was removed");
}
