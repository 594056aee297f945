//! Real Python agents on the gate's refund, started warm and cold.
//!
//! The `python3` on the path must have the packages of `examples/outside/requirements.txt`.

use std::time::Instant;

use xshell::{Shell, cmd};

use super::figure::{Figure, median};
use super::gate::refund_scenarios;
use super::rig::Rig;

/// `plain_pytest.py` has as many.
const SCENARIOS: usize = 200;

const FILES: [(&str, &str); 4] = [
    ("shop.py", include_str!("python/shop.py")),
    ("on_langchain.py", include_str!("python/on_langchain.py")),
    (
        "on_pydantic_ai.py",
        include_str!("python/on_pydantic_ai.py"),
    ),
    ("plain_pytest.py", include_str!("python/plain_pytest.py")),
];

const SHOP: &str = "
env: {SHOP_DB: '${DRYTURN_RUN_DIR}/ledger.db'}
fixtures:
  shop:
    sql: |
      CREATE TABLE orders (number TEXT, total_pence INTEGER);
      CREATE TABLE refunds (number TEXT PRIMARY KEY, amount_pence INTEGER);
      INSERT INTO orders VALUES ('R-1002', 6400);
tools:
  lookup_order: {effect: idempotent}
  issue_refund: {effect: idempotent, approval: always}
scenarios:
";

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(&rig.scratch);
    let imports = "import langchain_openai, langchain.agents, pydantic_ai, pytest";
    let installed = cmd!(shell, "python3 -c {imports}").quiet().ignore_stderr();
    if installed.run().is_err() {
        println!("| Python agents | not run: python3 lacks LangChain, Pydantic AI or pytest | | |");
        return Ok(());
    }
    for (name, text) in FILES {
        rig.write(name, text)?;
    }
    time_framework(rig, "LangChain", "on_langchain")?;
    let warm = time_framework(rig, "Pydantic AI", "on_pydantic_ai")?;

    let pytest = cmd!(shell, "python3 -m pytest --quiet plain_pytest.py");
    let pytest = pytest.quiet().ignore_stdout();
    let plain = Figure::of_seconds(median(|| seconds(|| pytest.run()))?);
    warm.print(
        "The same on Pydantic AI (pytest sees no wire and no crash)",
        Some(("pytest with `FunctionModel`", plain)),
    );
    Ok(())
}

/// Prints the framework's rows, and gives its warm figure. The cold runs and the sweep take
/// minutes, so each is timed once.
fn time_framework(rig: &Rig, framework: &str, module: &str) -> anyhow::Result<Figure> {
    let scenarios = refund_scenarios(SCENARIOS);
    for (file, warm) in [("warm.eval.yaml", true), ("cold.eval.yaml", false)] {
        let agent = format!("agent: {{python: '{module}:agent', warm: {warm}}}");
        rig.write(file, format!("{agent}{SHOP}{scenarios}"))?;
    }
    let time = |arguments: &[&str]| seconds(|| rig.dryturn_once(arguments));

    let warm = Figure::of_seconds(median(|| time(&["eval", "warm.eval.yaml"]))?);
    let cold = Figure::of_seconds(time(&["eval", "cold.eval.yaml"])?);
    warm.print(
        &format!("{SCENARIOS} gated refunds by a {framework} agent"),
        Some(("with `warm: false`", cold)),
    );
    let sweep = Figure::of_seconds(time(&["eval", "warm.eval.yaml", "--crash-sweep"])?);
    sweep.print("Their whole crash sweep", None);
    Ok(warm)
}

fn seconds(work: impl FnOnce() -> xshell::Result<()>) -> anyhow::Result<f64> {
    let started = Instant::now();
    work()?;
    Ok(started.elapsed().as_secs_f64())
}
