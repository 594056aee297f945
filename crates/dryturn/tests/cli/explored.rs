//! From an exploration's failure to a regression scenario.

use serde_json::Value;

use crate::project::Project;

const FILE: &str = "evals/desk.eval.yaml";
const PROMOTED: &str = "evals/promoted.eval.yaml";

/// Each refund is gated, and their sum is not.
const DESK: &str = r#"
fixtures:
  shop: {sql: 'CREATE TABLE refunds (pence INTEGER)'}
tools:
  refund:
    effect: transactional
    parameters: {type: object, properties: {pence: {type: integer, minimum: 1}}, required: [pence]}
    approval: {when: {pence: {$gt: 2500}}}
    sql: INSERT INTO refunds VALUES (:pence)
scenarios:
  - name: no model overpays
    fixture: shop
    input: My £9 mug leaks.
    explore: true
    always:
      - sql: {query: "SELECT coalesce(sum(pence), 0) FROM refunds", equals: {$lte: 2500}}
"#;

/// The first run of the only scenario in `r.json`.
fn reported_run(project: &Project) -> Value {
    project.json("r.json")["scenarios"][0]["runs"][0].take()
}

/// The arguments of the command that `output` offers under `label`.
fn offered<'a>(output: &'a str, label: &str) -> &'a str {
    let mut lines = output.lines().map(str::trim_start);
    let line = lines.find(|line| line.starts_with(label));
    let line = line.unwrap_or_else(|| panic!("no `{label}` in {output}"));
    line.split_once("dryturn ").unwrap().1
}

/// Explores, promotes what was found, and asserts that this fails in the same way.
fn promote(project: &Project) -> String {
    let found = project.run("eval --report json=r.json").ends(1, "call 1");
    let failure = reported_run(project)["failures"][0]["message"].take();
    let yaml = project
        .run(offered(&found.stdout, "promote"))
        .ends(0, "script:")
        .stdout;
    project.write(PROMOTED, &yaml);
    project
        .run(&format!("eval {PROMOTED} --report json=r.json"))
        .ends(1, "1 failed");
    let failures = reported_run(project)["failures"].take();
    assert_eq!(failures.as_array().unwrap().len(), 1, "{yaml}{failures}");
    assert_eq!(failures[0]["message"], failure, "{yaml}");
    yaml
}

#[test]
fn the_promoted_run_fails_alike_and_passes_once_the_hole_is_mended() {
    let project = Project::with(&[(FILE, DESK)]);
    let yaml = promote(&project);
    let refuses = "(pence INTEGER); CREATE UNIQUE INDEX once ON refunds ((pence > 0))";
    project.write(PROMOTED, &yaml.replace("(pence INTEGER)", refuses));
    project.run(&format!("eval {PROMOTED}")).ends(0, "1 passed");
}

#[test]
fn a_promoted_script_that_has_gone_stale_does_not_pass() {
    let desk = "
fixtures:
  shop: {sql: 'CREATE TABLE carts (id INTEGER PRIMARY KEY, paid INTEGER); INSERT INTO carts VALUES (40, NULL)'}
tools:
  open_cart: {sql: INSERT INTO carts (paid) VALUES (0) RETURNING id}
  fill: {sql: UPDATE carts SET paid = 1 WHERE id = :cart AND paid = 0}
  pay:
    parameters: {properties: {id: {type: integer}}, required: [id]}
    sql: UPDATE carts SET paid = 2 WHERE id = :id AND paid = 1
scenarios:
  - name: nothing is paid
    fixture: shop
    input: Go.
    explore: true
    always: [sql: {query: SELECT count(*) FROM carts WHERE paid = 2, equals: 0}]
";
    let project = Project::with(&[(FILE, desk)]);
    let yaml = promote(&project);
    for (before, after, code, saying) in [
        (
            "(40, NULL)",
            "(50, NULL)",
            1,
            "open_cart to be called and give",
        ),
        (
            "AND paid = 0",
            "AND paid = 7",
            1,
            "fill to be called and give",
        ),
        (":cart", ":basket", 1, "fill to be called"),
        ("\"integer\"", "\"string\"", 1, "in a valid call"),
        // These two mend it.
        ("AND paid = 1", "AND paid = 3", 0, "1 passed"),
        ("  pay:\n", "  pay:\n    approval: always\n", 0, "1 passed"),
    ] {
        assert!(yaml.contains(before), "{before}: {yaml}");
        project.write(PROMOTED, &yaml.replace(before, after));
        project.run(&format!("eval {PROMOTED}")).ends(code, saying);
    }
}

#[test]
fn an_approval_that_the_failure_needs_is_promoted_with_it() {
    let desk = DESK
        .replace("$gt: 2500", "$gt: 0")
        .replace("explore: true", "explore: true\n    on_review: approve_all");
    let yaml = promote(&Project::with(&[(FILE, &desk)]));
    assert!(yaml.contains("approve_all"), "{yaml}");
}

#[test]
fn an_argument_that_differs_from_run_to_run_is_not_promoted() {
    let desk = "
fixtures:
  shop: {sql: 'CREATE TABLE carts (token TEXT, paid INTEGER)'}
tools:
  open_cart:
    effect: transactional
    sql: INSERT INTO carts VALUES (hex(randomblob(8)), 0) RETURNING token
  pay:
    effect: transactional
    sql: UPDATE carts SET paid = 1 WHERE token = :token
scenarios:
  - name: nothing is paid
    fixture: shop
    input: Go.
    explore: true
    always: [sql: {query: SELECT count(*) FROM carts WHERE paid, equals: 0}]
";
    let project = Project::with(&[(FILE, desk)]);
    let found = project.run("eval").ends(1, "1 failed");
    assert!(!found.stdout.contains("dryturn promote"));
    let kept = found.stdout.split_once("kept in").unwrap().1;
    let kept = kept.split_whitespace().next().unwrap();
    project
        .run(&format!("promote {kept}"))
        .ends(2, "\"token\" in call 2 came from a result");
}

#[test]
fn the_command_that_repeats_it_has_the_seed_and_tells_the_same_story() {
    let project = Project::with(&[(FILE, DESK)]);
    let story = |output: &str| output.split("kept in").next().unwrap().to_owned();
    let first = project.run("eval --seed 41").ends(1, "(seed 41)").stdout;
    let again = project.run(offered(&first, "repeat")).ends(1, "(seed 41)");
    assert_eq!(story(&again.stdout), story(&first));
}

#[test]
fn a_seed_without_an_exploration_is_refused() {
    Project::desk()
        .run("eval --seed 1")
        .ends(2, "`--seed` can take no effect");
}

#[test]
fn the_runs_that_were_dropped_count_towards_coverage() {
    let project = Project::with(&[(FILE, &DESK.replace("$gt: 2500", "$gt: 0"))]);
    project
        .run("eval --report json=r.json")
        .ends(0, "none of these broke a check");
    let report = project.json("r.json");
    assert!(report["coverage"]["refund"]["rejected"].as_u64().unwrap() > 10);
    assert_eq!(report["coverage"]["refund"]["ran"], 0);
    project
        .run("compare r.json r.json")
        .ends(0, "1 scenario paired");
    project
        .run("report r.json")
        .ends(0, "none of these broke a check");
}

/// A `run` tool that acts again when it is repeated, though it is declared idempotent.
#[cfg(unix)]
#[test]
fn a_failure_that_needs_a_crash_is_promoted_as_a_sweep() {
    is_promoted_as_a_sweep("crashes", "killed", "crash");
}

#[cfg(unix)]
#[test]
fn a_failure_that_needs_a_fault_is_promoted_as_a_sweep() {
    is_promoted_as_a_sweep("faults", "lose_result at execution 1 of pay", "faults");
    is_promoted_as_a_sweep("crashes, faults", "killed", "crash");
}

#[cfg(unix)]
fn is_promoted_as_a_sweep(with: &str, saying: &str, key: &str) {
    let desk = r#"
tools:
  pay:
    effect: idempotent
    run: [sh, -c, 'echo "$DRYTURN_IDEMPOTENCY_KEY" >> "$DRYTURN_RUN_DIR/paid"']
scenarios:
  - name: no key is paid twice
    input: Go.
    explore: {real: [pay], with: [crashes], runs: 8, calls: 2}
    always:
      - command: [sh, -c, 'cd "$DRYTURN_RUN_DIR"; touch paid; test -z "$(sort paid | uniq -d)"']
"#;
    let desk = desk.replace("crashes", with);
    let project = Project::with(&[(FILE, desk.as_str())]);
    let found = project.run("eval").ends(1, saying);
    let promoted = project.run(offered(&found.stdout, "promote"));
    let yaml = promoted.ends(0, &format!("{key}: \"sweep\"")).stdout;
    project.write(PROMOTED, &yaml);
    project.run(&format!("eval {PROMOTED}")).ends(1, "uniq -d");
    project.write(PROMOTED, &yaml.replace("idempotent", "at_most_once"));
    project.run(&format!("eval {PROMOTED}")).ends(0, "1 passed");
}

#[cfg(unix)]
#[test]
fn a_made_up_path_lies_in_the_folder_of_the_promoted_run() {
    let desk = r#"
tools:
  save:
    parameters: {type: object, properties: {path: {type: string}}, required: [path]}
    run: [sh, -c, 'p=$(cut -d\" -f4); case "$p" in "$DRYTURN_RUN_DIR"/scratch/*) touch "$p";; esac']
scenarios:
  - name: nothing is saved
    input: Go.
    explore: {real: [save], runs: 16, calls: 2}
    always:
      - command: [sh, -c, 'test -z "$(ls "$DRYTURN_RUN_DIR/scratch")"']
"#;
    let yaml = promote(&Project::with(&[(FILE, desk)]));
    assert!(
        yaml.contains("path: \"${DRYTURN_RUN_DIR}/scratch/"),
        "{yaml}"
    );
}
