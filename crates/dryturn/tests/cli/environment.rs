//! `env`, and the credentials that programs are not handed.

use crate::project::*;

/// Each kind of program fails unless the shell's `test` holds in its environment.
fn in_every_program(settings: &str, test: &str) -> Project {
    let file = format!(
        "{settings}
fixtures: {{f: {{run: [sh, test.sh]}}}}
tools: {{t: {{run: [sh, test.sh]}}}}
scenarios:
  - {{name: loop, fixture: f, input: Go., script: [call: t, text: Done.],
     expect: [not: {{tool_failed: t}}, command: [sh, test.sh]]}}
  - {{name: outside, agent: {{run: [sh, test.sh]}}, input: Go., expect: [contains: fine]}}"
    );
    let script = format!("{test} && echo fine");
    Project::with(&[("evals/a.eval.yaml", &file), ("evals/test.sh", &script)])
}

fn eval(project: &Project) -> Ran {
    Ran::of(project.command("eval --offline").envs([
        ("GROQ_API_KEY", "real-groq-1"),
        ("GEMINI_API_KEY", "real-gemini-1"),
        ("AZURE_OPENAI_API_KEY", "real-azure-1"),
        ("OPENAI_API_KEY", "real-openai-1"),
        ("COPY", "Bearer real-groq-1"),
        ("DATABASE_URL", "postgres://app:real-pw-1@db/shop"),
        ("MAX_TOKENS", "4096"),
        ("OPENAI_BASE_URL", "http://provider.invalid"),
    ]))
}

#[test]
fn no_program_is_handed_a_credential_that_env_does_not_name() {
    let has_none = r#"! env | grep -q real- && test "$MAX_TOKENS $DATABASE_URL" = \
        "4096 postgres://app:dryturn-dummy-key@db/shop""#;
    eval(&in_every_program("", has_none)).ends(0, "2 passed");
    let named = "env: {OPENAI_API_KEY: '${OPENAI_API_KEY}'}";
    eval(&in_every_program(named, has_none)).ends(1, "0 passed");
    let has_one = r#"test "$(env | grep real-)" = OPENAI_API_KEY=real-openai-1"#;
    eval(&in_every_program(named, has_one)).ends(0, "2 passed");
}

#[test]
fn a_judges_program_keeps_its_keys() {
    let verdict = r#"test $GROQ_API_KEY = real-groq-1 && echo '{"verdict": "yes"}'"#;
    let file = "judge: {run: [sh, judge.sh]}
scenarios: [{name: s, input: Hi., script: [text: Hello.], expect: [rubric: It greets.]}]";
    let project = Project::with(&[("evals/a.eval.yaml", file), ("evals/judge.sh", verdict)]);
    let with = |key| Ran::of(project.command("eval").env("GROQ_API_KEY", key));
    with("real-groq-1").ends(0, "1 passed");
    with("real-groq-2").ends(1, "1 errored");
}

#[test]
fn env_is_merged_by_name_and_filled_from_the_run_first() {
    let settings = "env: {NEAR: 1.50, DB: '${DRYTURN_RUN_DIR}/ledger.db', TEXT: '$${A} $B'}";
    let test = r#"test -f "$DB" -a "$NEAR $FAR $TEXT" = '1.50 4096 ${A} $B'"#;
    let project = in_every_program(settings, test);
    eval(&project).ends(1, "0 passed");
    project.write("dryturn.yaml", "env: {NEAR: far, FAR: '${MAX_TOKENS}'}");
    eval(&project).ends(0, "2 passed");
}

#[test]
fn an_endpoint_under_another_name_is_dryturns_own() {
    let test = r#"case "$LLM_URL" in ""|http://127.0.0.1:*) ;; *) false;; esac &&
        test -z "$DRYTURN_TOOLS_URL" -o "$LLM_URL" = "$OPENAI_BASE_URL""#;
    let project = in_every_program("env: {LLM_URL: '${OPENAI_BASE_URL}'}", test);
    eval(&project).ends(0, "2 passed");
}

#[test]
fn env_that_cannot_take_effect_is_refused() {
    for (env, code, why) in [
        ("A: '${UNSET}'", 2, "`A` in `env` needs `${UNSET}`"),
        ("A: '${OPEN'", 2, "with no `NAME}` after it"),
        ("A: [1, 2]", 2, "takes one text"),
        ("DRYTURN_RUN_DIR: here", 2, "is set by the run"),
        ("OPENAI_BASE_URL: there", 2, "away from dryturn's endpoints"),
        ("A: '${DRYTURN_LEDGER}'", 1, "only a run with `--ledger`"),
    ] {
        eval(&in_every_program(&format!("env: {{{env}}}"), "true")).ends(code, why);
    }
    let idle = "scenarios: [{name: s, env: {A: b}, input: Hi., script: [text: Hi.], expect: [contains: Hi]}]";
    eval(&Project::with(&[("evals/a.eval.yaml", idle)])).ends(2, "this scenario runs none");
}

#[tokio::test]
async fn a_scenario_in_rust_lays_its_env_over_the_suites() {
    use dryturn::eval::Status;
    use dryturn::prelude::*;

    let suite = Suite::default().env("A", "far").env("B", "far");
    for (near, status) in [("near", Status::Passed), ("other", Status::Failed)] {
        let test = Command::new(["sh", "-c", "test $A-$B = near-far"]);
        let greeting = scenario("s").input("Hi.").text("Hi.").env("A", near);
        let plan = dryturn::eval::Plan::of(&suite, [greeting.expect(command(test))]).unwrap();
        let folder = tempfile::TempDir::new().unwrap();
        let mut options = dryturn::eval::Options::default();
        options.keep = Some(folder.path().to_owned());
        let mut statuses = Vec::new();
        let collect = |result: dryturn::eval::ScenarioResult| statuses.push(result.status);
        plan.run(options, std::future::pending(), collect).await;
        assert_eq!(statuses, [status]);
    }
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs DRYTURN_POSTGRES"]
fn env_leads_a_program_to_the_runs_tables_on_a_server() {
    let file = r#"
env: {DATABASE_URL: '${DRYTURN_LEDGER}', PGOPTIONS: '-c search_path=${DRYTURN_LEDGER_SCHEMA}'}
fixtures: {f: {sql: 'CREATE TABLE notes (n INTEGER)', run: [sh, -c, 'psql "$DATABASE_URL" -c "INSERT INTO notes VALUES (7)"']}}
scenarios: [{name: s, fixture: f, input: Hi., script: [text: Hi.], expect: [sql: {query: SELECT n FROM notes, equals: 7}]}]"#;
    let url = std::env::var("DRYTURN_POSTGRES").unwrap();
    Project::with(&[("evals/a.eval.yaml", file)])
        .run(&format!("eval --ledger {url}"))
        .ends(0, "1 passed");
}
