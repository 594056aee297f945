use std::path::Path;

use dryturn::messages::Schema;

use crate::project::*;

fn checkout() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

#[test]
fn a_new_project_passes_and_nothing_is_written_over() {
    let project = Project::with(&[("my desk/.gitignore", "mine")]);
    project
        .run("init 'my desk'")
        .ends(0, "cd 'my desk' && dryturn eval")
        .ends(0, "kept  my desk/.gitignore");
    assert_eq!(project.read("my desk/.gitignore"), "mine");
    project.run("eval 'my desk'").ends(0, "4 passed");
    project.write(
        "my desk/dryturn.yaml",
        &project.read("my desk/dryturn.yaml").replace("2500", "5000"),
    );
    project
        .run("eval 'my desk'")
        .ends(1, "issue_refund to be parked");
    project
        .run("init 'my desk/.gitignore'")
        .ends(2, "cannot be made");
}

#[test]
fn a_new_project_needs_each_guard_on_its_refunds() {
    for guard in [
        ", minimum: 1",
        "AND :amount_pence <= total_pence",
        "AND number NOT IN (SELECT number FROM refunds)",
    ] {
        let project = Project::with(&[]);
        project.run("init").ends(0, "dryturn eval");
        let unguarded = project.read("dryturn.yaml").replace(guard, "");
        project.write("dryturn.yaml", &unguarded);
        project
            .run("eval")
            .ends(1, "FAIL  no model can be paid too much");
    }
}

#[test]
fn the_schema_in_the_docs_is_current() {
    let kept = std::fs::read_to_string(checkout().join("docs/scenario.schema.json")).unwrap();
    assert!(
        Project::with(&[]).run("schema").stdout == kept,
        "run `cargo xtask schema > docs/scenario.schema.json`"
    );
}

#[test]
fn the_schemas_take_real_files_and_refuse_typos() {
    let check = |verb: &str, yaml: &str| {
        let json: serde_json::Value =
            serde_json::from_str(&Project::with(&[]).run(verb).stdout).unwrap();
        Schema::try_from(json)
            .unwrap()
            .check(&serde_saphyr::from_str(yaml).unwrap())
    };
    let read = |file: &str| std::fs::read_to_string(checkout().join(file)).unwrap();
    for file in [
        "crates/dryturn/templates/refunds.yaml",
        "examples/outside/agents.eval.yaml",
    ] {
        assert_eq!(check("schema", &read(file)), Ok(()), "{file}");
    }
    assert_eq!(
        check(
            "schema --config",
            &read("crates/dryturn/templates/dryturn.yaml")
        ),
        Ok(())
    );
    let with = |keys: &str| check("schema", &format!("scenarios: [{{name: 7, {keys}}}]"));
    assert_eq!(
        with(
            "timeout: 30, human: [cancel], expect: [parked, is_json, turn_completed, not: {contains: [1, a]}, regex: {pattern: a}]"
        ),
        Ok(())
    );
    for typo in [
        "inptu: a",
        "expect: [tool_caled: a]",
        "expect: [sql]",
        "expect: [tool_called: {time: 1}]",
        "tools: {a: {effect: once}}",
    ] {
        assert!(with(typo).is_err(), "{typo}");
    }
}

#[test]
fn the_scenarios_in_the_manual_do_as_it_says() {
    let pages = checkout()
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|page| page.unwrap().path());
    let pages = pages
        .filter(|page| page.extension().is_some_and(|kind| kind == "md"))
        .chain([checkout().join("README.md")]);
    let text: String = pages
        .map(|page| std::fs::read_to_string(page).unwrap())
        .collect();
    let blocks = text
        .split("```yaml\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    let whole: Vec<_> = blocks
        .filter(|block| block.contains("scenarios:"))
        .collect();
    let log = r#"[{"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "lookup_order", "arguments": "{}"}}]}]"#;
    assert!(!whole.is_empty());
    for block in whole {
        let project = Project::with(&[("evals/a.eval.yaml", block), ("evals/logs/a.json", log)]);
        // The reader's own agent or server is not here, so such a scenario is only loaded.
        let names_a_program = |line: &str| line.starts_with("agent:") || line.starts_with("mcp:");
        if block.lines().any(names_a_program) {
            Ran::of(project.command("eval --list").env("STAGING_TOKEN", "token")).ends(0, "");
        } else if block.contains("explore:") {
            // These show a hole being found.
            project.run("eval").ends(1, "shrunk");
        } else {
            project.run("eval").ends(0, " 0 failed");
        }
    }
}

#[test]
fn the_readme_shows_the_real_output_of_its_exploration() {
    let readme = std::fs::read_to_string(checkout().join("README.md")).unwrap();
    let first_block = |opening: &str| {
        let (_, rest) = readme.split_once(opening).unwrap();
        rest.split_once("```").unwrap().0
    };
    Project::with(&[("evals/a.eval.yaml", first_block("```yaml\n"))])
        .run("eval")
        .ends(1, first_block("```text\n"));
}

#[test]
fn completions_know_the_flags() {
    Project::with(&[])
        .run("completions bash")
        .ends(0, "--crash-sweep");
}

#[test]
fn the_python_project_loads_and_says_what_to_install() {
    let project = Project::with(&[]);
    project
        .run("init --template python")
        .ends(0, "pip install --requirement requirements.txt &&\n");
    assert!(project.read("requirements.txt").contains("langchain"));
    project.run("eval --list").ends(0, "is paid once");
}

#[test]
fn the_rust_project_depends_on_the_folder_that_this_dryturn_was_built_from() {
    let project = Project::with(&[]);
    project.run("init --template rust").ends(0, "git URL");
    let dependency = format!("path = {:?}", env!("CARGO_MANIFEST_DIR"));
    assert!(project.read("Cargo.toml").contains(&dependency));
    project
        .run("init --template rust")
        .ends(0, "kept  Cargo.toml");
}

#[test]
fn the_rust_project_is_not_written_into_another_crate() {
    Project::with(&[("Cargo.toml", "[workspace]")])
        .run("init --template rust")
        .ends(2, "a workspace of its own");
}
