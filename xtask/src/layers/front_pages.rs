//! Each crate's front page has an example that `cargo test` runs, and that asserts something.

use anyhow::{Context, ensure};
use cargo_metadata::MetadataCommand;

/// The line of `lib.rs` that makes the README the front page.
const SHOWS_README: &str = r#"#![doc = include_str!("../README.md")]"#;

pub(crate) fn check() -> anyhow::Result<()> {
    let metadata = MetadataCommand::new()
        .current_dir(crate::root())
        .no_deps()
        .exec()?;
    let mut faults = Vec::new();
    for package in &metadata.packages {
        if !package.name.starts_with("dryturn") {
            continue;
        }
        let library = package.targets.iter().find(|target| target.is_lib());
        let library = library.with_context(|| format!("{} has no library", package.name))?;
        let source = std::fs::read_to_string(&library.src_path)?;
        let readme = package.manifest_path.with_file_name("README.md");
        let readme = std::fs::read_to_string(readme).unwrap_or_default();
        if let Some(fault) = fault(library.doctest, &source, &readme) {
            faults.push(format!("{}: {fault}", package.name));
        }
    }
    ensure!(
        faults.is_empty(),
        "a front page has no example that runs:\n{}",
        faults.join("\n")
    );
    println!("each crate's front page has an example that runs");
    Ok(())
}

fn fault(runs_doctests: bool, source: &str, readme: &str) -> Option<&'static str> {
    if !runs_doctests {
        return Some("its manifest turns doctests off");
    }
    if !source.lines().any(|line| line == SHOWS_README) {
        return Some("its lib.rs does not include its README.md");
    }
    let mut blocks = readme.split("\n```").skip(1).step_by(2);
    if !blocks.any(runs_and_asserts) {
        return Some("its README.md has no plain `rust` block with an assertion");
    }
    None
}

/// `block` begins with its fence's label. A longer label, such as `rust,no_run`, does not count.
fn runs_and_asserts(block: &str) -> bool {
    let mut lines = block.lines();
    let is_assertion = |line: &str| line.trim_start().starts_with("assert");
    lines.next() == Some("rust") && lines.any(is_assertion)
}

#[test]
fn only_an_example_that_runs_and_asserts_counts() {
    let page =
        |label, code| format!("# A\n```text\nfirst\n```\n\n```{label}\n{code}\n```\nassert\n");
    let good = page("rust", "    assert!(true);");
    assert_eq!(fault(true, SHOWS_README, &good), None);

    assert!(fault(false, SHOWS_README, &good).is_some());
    assert!(fault(true, "//! A crate.", &good).is_some());
    for bad in [
        String::new(),
        page("rust,no_run", "assert!(true);"),
        page("ignore", "assert!(true);"),
        page("text", "assert!(true);"),
        page("rust", "// assert!(true);"),
    ] {
        assert!(fault(true, SHOWS_README, &bad).is_some(), "{bad}");
    }
}
