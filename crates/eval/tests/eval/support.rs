use std::path::Path;

use dryturn_eval::{LoadErrors, Options, Plan, ScenarioResult, Status, Suite};
use tempfile::TempDir;

/// Tools and a fixture that most tests share.
pub(crate) const SHOP: &str = "
fixtures:
  shop: {sql: 'CREATE TABLE refunds (pence INTEGER UNIQUE, note TEXT)'}
tools:
  lookup: {effect: idempotent, returns: {total_pence: 4200}}
  refund:
    effect: transactional
    approval: {when: {pence: {$gt: 2500}}}
    sql: INSERT INTO refunds (pence) VALUES (:pence)
  drop_db: {fails: permission denied}
";

pub(crate) fn load(files: &[(&str, &[u8])]) -> (TempDir, Result<Plan, LoadErrors>) {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let plan = Plan::load(&[Suite::default()], &[folder.path().to_owned()]);
    (folder, plan)
}

pub(crate) fn run_plan(plan: Plan, keep: &Path) -> Vec<ScenarioResult> {
    let mut options = Options::default();
    options.keep = Some(keep.join(".kept"));
    run_with(plan, options)
}

/// Runs a plan, and keeps none of its runs unless `options` say where.
pub(crate) fn run_with(plan: Plan, mut options: Options) -> Vec<ScenarioResult> {
    options.keep_failures = false;
    let mut results = Vec::new();
    tokio::runtime::Runtime::new().unwrap().block_on(plan.run(
        options,
        std::future::pending(),
        |result| results.push(result),
    ));
    results
}

pub(crate) fn run_files(files: &[(&str, &[u8])]) -> Vec<ScenarioResult> {
    let (folder, plan) = load(files);
    run_plan(
        plan.unwrap_or_else(|errors| panic!("{errors}")),
        folder.path(),
    )
}

/// A file with the shop and one scenario, given as the inside of a flow mapping.
pub(crate) fn file(scenario: &str) -> String {
    let input = if scenario.contains("input:") {
        ""
    } else {
        "input: Go., "
    };
    format!(
        "{SHOP}scenarios:\n  - {{name: s, fixture: shop, {input}{}}}\n",
        scenario.replace('\n', "\n    ")
    )
}

pub(crate) fn run(scenario: &str) -> ScenarioResult {
    run_files(&[("a.eval.yaml", file(scenario).as_bytes())]).remove(0)
}

pub(crate) fn messages(result: &ScenarioResult) -> String {
    result
        .runs
        .iter()
        .flat_map(|run| &run.failures)
        .map(|failure| failure.message.as_str())
        .collect::<Vec<_>>()
        .join("\n")
}

#[track_caller]
pub(crate) fn assert_ends(result: &ScenarioResult, status: Status, saying: &str) {
    let said = messages(result);
    assert!(
        result.status == status && said.contains(saying),
        "wanted {status} with {saying:?}, but it was {}: {said}",
        result.status
    );
}

/// Asserts that a sweep killed some run at a point with these words.
#[track_caller]
pub(crate) fn assert_crashed(result: &ScenarioResult, words: &str) {
    let points = result
        .runs
        .iter()
        .filter_map(|run| run.crash_point.as_ref());
    let points: Vec<_> = points.collect();
    assert!(
        points.iter().any(|point| point.contains(words)),
        "{points:#?}"
    );
}

/// Runs a scenario, and asserts its status and a part of what its failures say.
#[track_caller]
pub(crate) fn ends(scenario: &str, status: Status, saying: &str) {
    let result = run(scenario);
    let said = messages(&result);
    assert!(
        result.status == status && said.contains(saying),
        "{scenario}\nwas {}: {said}",
        result.status
    );
}

#[track_caller]
pub(crate) fn passes(scenario: &str) {
    ends(scenario, Status::Passed, "");
}

#[track_caller]
pub(crate) fn fails(scenario: &str, saying: &str) {
    ends(scenario, Status::Failed, saying);
}

#[track_caller]
pub(crate) fn errs(scenario: &str, saying: &str) {
    ends(scenario, Status::Errored, saying);
}

/// Why a file does not load, without the name of its folder.
#[track_caller]
pub(crate) fn refusal(text: impl AsRef<[u8]>) -> String {
    let (folder, plan) = load(&[("a.eval.yaml", text.as_ref())]);
    let Err(errors) = plan else {
        panic!("it loaded: {}", String::from_utf8_lossy(text.as_ref()))
    };
    errors
        .to_string()
        .replace(&format!("{}/", folder.path().display()), "")
}
