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
    let products = metadata
        .packages
        .iter()
        .filter(|package| package.name.starts_with("dryturn"));
    let graph: Graph = products
        .map(|package| {
            let needed = package
                .dependencies
                .iter()
                .filter(|dependency| dependency.kind == DependencyKind::Normal);
            (
                short(&package.name),
                needed.map(|dependency| short(&dependency.name)).collect(),
            )
        })
        .collect();
    let faults = faults(
        &std::fs::read_to_string(crate::root().join("docs/architecture.md"))?,
        &graph,
    );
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
    let quoted = |cell: &str| {
        cell.split('`')
            .skip(1)
            .step_by(2)
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let section = page
        .split("\n## ")
        .find(|section| section.starts_with("Crates"))
        .unwrap_or_default();
    let (mut faults, mut above) = (Vec::new(), BTreeSet::new());
    for row in section.lines().filter(|line| line.starts_with("| `")) {
        let cells: Vec<_> = row.split('|').collect();
        let name = quoted(cells[1]).concat();
        let Some(direct) = graph.get(&name) else {
            faults.push(format!("{name} is in the table but not in the workspace"));
            continue;
        };
        let upward = direct
            .iter()
            .filter(|used| graph.contains_key(*used) && !above.contains(*used));
        faults
            .extend(upward.map(|used| format!("{name} depends on {used}, which is not above it")));
        let reached = reach(&name, graph);
        let forbidden = quoted(cells.get(3).unwrap_or(&""))
            .into_iter()
            .filter(|banned| reached.contains(banned.as_str()));
        faults.extend(forbidden.map(|banned| format!("{name} must know nothing of {banned}")));
        above.insert(name);
    }
    faults.extend(
        graph
            .keys()
            .filter(|name| !above.contains(*name))
            .map(|name| format!("{name} is not in the table")),
    );
    faults
}

fn reach<'a>(from: &'a str, graph: &'a Graph) -> BTreeSet<&'a str> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![from]);
    while let Some(name) = pending.pop() {
        pending.extend(
            graph
                .get(name)
                .into_iter()
                .flatten()
                .map(String::as_str)
                .filter(|used| reached.insert(*used)),
        );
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
