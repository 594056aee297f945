//! The gate: loading, one gated refund that is approved and checked, and long conversations.

use dryturn::eval::{Plan, Suite};

use dryturn::text::counted;

use super::figure::{Figure, print_growth, timed};
use super::rig::Rig;

const SHOP: &str = "
fixtures:
  shop:
    sql: |
      CREATE TABLE orders (number TEXT, total_pence INTEGER);
      CREATE TABLE refunds (number TEXT, amount_pence INTEGER);
      INSERT INTO orders VALUES ('R-1002', 6400);
tools:
  lookup_order:
    effect: idempotent
    sql: SELECT * FROM orders WHERE number = :number
  issue_refund:
    effect: transactional
    approval: always
    sql: INSERT INTO refunds VALUES (:number, :amount_pence)
scenarios:
";

const REFUND: &str = "
    fixture: shop
    input: The walnut monitor stand (order R-1002) arrived cracked.
    script:
      - call: {name: lookup_order, arguments: {number: R-1002}}
      - call: {name: issue_refund, arguments: {number: R-1002, amount_pence: 6400}}
      - text: Refunded £64.00 for order R-1002.
    human:
      - approve: issue_refund
    expect:
      - tool_called: {name: lookup_order, times: 1}
      - tool_called: {name: issue_refund, times: 1, arguments: {amount_pence: 6400}}
      - approved: issue_refund
      - final_matches: Refunded
      - sql: {query: SELECT count(*) FROM refunds, equals: 1}
";

/// A file of `count` refund scenarios.
pub(super) fn refunds(count: usize) -> String {
    SHOP.to_owned() + &refund_scenarios(count)
}

/// The items of that file's `scenarios`.
pub(super) fn refund_scenarios(count: usize) -> String {
    let mut file = String::new();
    for number in 0..count {
        file += &format!("  - name: refund {number}{REFUND}");
    }
    file
}

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    let mut gates = Vec::new();
    let mut lists = Vec::new();
    let mut loads = Vec::new();
    for count in [1, 1000, 10_000] {
        rig.write("gate.eval.yaml", refunds(count))?;
        let ours = rig.dryturn(&["eval", "gate.eval.yaml"], 0)?;
        if count <= 1000 {
            let theirs = rig.peer(
                "langgraph",
                "durable.py",
                &["bench", "--scenarios", &count.to_string()],
            )?;
            let work = format!(
                "The gate, {} (our scratch ledger does not sync; LangGraph's does)",
                counted(count, "gated refund")
            );
            ours.print(
                &work,
                Figure::of_peer(theirs).map(|theirs| ("LangGraph", theirs)),
            );
        }
        gates.push(ours);
        lists.push(rig.dryturn(&["eval", "gate.eval.yaml", "--list"], 0)?);
        let file = [rig.scratch.path().join("gate.eval.yaml")];
        loads.push(timed(|| {
            Ok(Plan::load(&[Suite::default()], &file)?.scenarios().len() == count)
        })?);
    }
    print_growth("The gate, 1,000 and 10,000 gated refunds", &gates[1..]);
    print_growth("Loading 1, 1,000 and 10,000 of them with `--list`", &lists);
    print_growth("The same in the library", &loads);

    let conversation = |steps: usize| {
        let script = "{call: ping}, {text: Done.}, ".repeat(steps / 2);
        let inputs = "Go., ".repeat(steps / 2);
        let human = "{approve: ping}, ".repeat(steps / 2);
        let scenario = format!(
            "{{name: long, input: [{inputs}], script: [{script}], human: [{human}], \
             expect: [approved: ping]}}"
        );
        rig.write(
            "long.eval.yaml",
            format!("tools: {{ping: {{returns: 1, approval: always}}}}\nscenarios: [{scenario}]"),
        )?;
        rig.dryturn(&["eval", "long.eval.yaml"], 0)
    };
    print_growth(
        "One conversation of 1,000 and 10,000 steps",
        &[conversation(1000)?, conversation(10_000)?],
    );

    if let Some(corpus) = std::env::var_os("DRYTURN_CORPUS") {
        let file = std::path::absolute(corpus)?.join("tau-bench/airline.eval.yaml");
        let file = &*file.to_string_lossy();
        rig.dryturn(&["eval", file], 0)?
            .print("The 140 airline conversations of tau-bench", None);
        sweep(rig, file, "crash")?;
        sweep(rig, file, "fault")?;
    }
    Ok(())
}

/// Times the `kind` of sweep of the scenarios in `file`, as a whole and for each run.
fn sweep(rig: &Rig, file: &str, kind: &str) -> anyhow::Result<()> {
    let flag = format!("--{kind}-sweep");
    let whole = rig.dryturn(&["eval", file, &flag], 0)?;
    whole.print(&format!("Their whole {kind} sweep"), None);
    rig.dryturn_once(&["eval", file, &flag, "--report", "json=sweep.json"])?;
    let report: serde_json::Value =
        serde_json::from_slice(&std::fs::read(rig.scratch.path().join("sweep.json"))?)?;
    let scenarios = report["scenarios"].as_array().into_iter().flatten();
    let runs: usize = scenarios
        .filter_map(|it| it["runs"].as_array())
        .map(Vec::len)
        .sum();
    let each = Figure::of_seconds(whole.seconds / runs as f64);
    each.print(&format!("Each of its {runs} runs"), None);
    Ok(())
}
