//! Holds the real dependency graph to the table in `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::ensure;
use cargo_metadata::{DependencyKind, MetadataCommand};

/// Each workspace crate's direct dependencies, outside ones included.
type Graph = BTreeMap<String, Vec<String>>;

pub(crate) fn check() -> anyhow::Result<()> {
    let metadata = MetadataCommand::new()
        .current_dir(crate::root())
        .no_deps()
        .exec()?;
    let mut graph = Graph::new();
    for package in &metadata.packages {
        if !package.name.starts_with("dryturn") {
            continue;
        }
        let needed = package
            .dependencies
            .iter()
            .filter(|dependency| dependency.kind == DependencyKind::Normal)
            .map(|dependency| short(&dependency.name));
        graph.insert(short(&package.name), needed.collect());
    }
    let page = std::fs::read_to_string(crate::root().join("docs/architecture.md"))?;
    let faults = faults(&page, &graph);
    ensure!(
        faults.is_empty(),
        "the crates do not match docs/architecture.md:\n{}",
        faults.join("\n")
    );
    println!("{} crates keep to their layers", graph.len());
    Ok(())
}

fn short(name: &str) -> String {
    name.trim_start_matches("dryturn-").to_owned()
}

/// Reads rows of the form ``| `crate` | job | `forbidden`, `forbidden` |`` under "## Crates".
fn faults(page: &str, graph: &Graph) -> Vec<String> {
    let section = page
        .split("\n## ")
        .find(|section| section.starts_with("Crates"))
        .unwrap_or_default();
    let mut faults = Vec::new();
    let mut above = BTreeSet::new();
    for row in section.lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<_> = row.split('|').collect();
        let name = quoted(cells[1]).concat();
        let Some(direct) = graph.get(&name) else {
            faults.push(format!("{name} is in the table but not in the workspace"));
            continue;
        };
        for used in direct {
            if graph.contains_key(used) && !above.contains(used) {
                faults.push(format!("{name} depends on {used}, which is not above it"));
            }
        }
        let reached = reach(&name, graph);
        for banned in quoted(cells.get(3).unwrap_or(&"")) {
            if reached.contains(banned) {
                faults.push(format!("{name} must know nothing of {banned}"));
            }
        }
        above.insert(name);
    }
    for name in graph.keys() {
        if !above.contains(name) {
            faults.push(format!("{name} is not in the table"));
        }
    }
    faults
}

/// The words that stand between backticks.
fn quoted(cell: &str) -> Vec<&str> {
    cell.split('`').skip(1).step_by(2).collect()
}

/// All that `from` depends on, directly or through the workspace's other crates.
fn reach<'a>(from: &'a str, graph: &'a Graph) -> BTreeSet<&'a str> {
    let mut reached = BTreeSet::new();
    let mut pending = vec![from];
    while let Some(name) = pending.pop() {
        let Some(direct) = graph.get(name) else {
            continue;
        };
        for used in direct {
            if reached.insert(used.as_str()) {
                pending.push(used);
            }
        }
    }
    reached
}

#[test]
fn each_kind_of_breach_is_named() {
    let page = "# A\n## Crates\n| `low` | x | |\n| `high` | y | `tokio` |\n| `gone` | z | |\n";
    let graph = [
        ("low", vec!["high", "tokio"]),
        ("high", vec!["low"]),
        ("new", vec![]),
    ];
    let graph = graph
        .map(|(name, used)| {
            (
                name.to_owned(),
                used.into_iter().map(str::to_owned).collect(),
            )
        })
        .into();
    let expected = [
        "low depends on high, which is not above it",
        "high must know nothing of tokio",
        "gone is in the table but not in the workspace",
        "new is not in the table",
    ];
    assert_eq!(faults(page, &graph), expected);
}
