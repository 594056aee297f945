//! The bound on `.dryturn/runs`.

use std::process::{Child, Stdio};

use crate::project::Project;
use crate::signals::eventually;

/// Writes a file of failing scenarios whose names begin with `name`.
fn failing(project: &Project, name: &str, scenarios: usize) {
    let mut file = "scenarios:\n".to_owned();
    for number in 0..scenarios {
        file += &format!(
            "  - {{name: {name}{number}, input: Go., script: [text: No.], expect: [contains: Yes]}}\n"
        );
    }
    project.write(&format!("{name}.eval.yaml"), &file);
}

/// Runs 100 failing scenarios, which is all that a command keeps.
fn fill(project: &Project, name: &str) {
    failing(project, name, 100);
    project
        .run(&format!("eval {name}.eval.yaml"))
        .ends(1, "100 failed");
}

fn folders(project: &Project, beginning: &str) -> usize {
    let entries = project.path(".dryturn/runs").read_dir().unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with(beginning)).count()
}

/// The folders that `r.json` names, each of which must hold its scenario's run.
fn reported_folders(project: &Project) -> usize {
    let mut count = 0;
    for scenario in project.json("r.json")["scenarios"].as_array().unwrap() {
        for run in scenario["runs"].as_array().unwrap() {
            if let Some(folder) = run["kept"].as_str() {
                assert_eq!(
                    project.json(&format!("{folder}/run.json"))["scenario"],
                    scenario["name"]
                );
                count += 1;
            }
        }
    }
    count
}

/// Starts a command that has kept the run `busy-failed`, and stays in `busy-waiting` until `go` exists.
fn busy(project: &Project) -> Child {
    let file = "scenarios:
  - {name: busy failed, input: Go., agent: {run: [cat]}, expect: [contains: Yes]}
  - name: busy waiting
    input: Go.
    agent: {run: [sh, -c, 'touch started; until [ -e go ]; do sleep 0.05; done; echo No.']}
    expect: [contains: Yes]";
    project.write("busy.eval.yaml", file);
    let mut command = project.command("eval busy.eval.yaml --concurrency 1 --report json=r.json");
    let child = command.stdout(Stdio::null()).spawn().unwrap();
    eventually("the agent started", || project.path("started").exists());
    child
}

#[test]
fn one_command_keeps_a_hundred_runs_and_ten_of_a_scenario() {
    let project = Project::with(&[]);
    failing(&project, "many", 1000);
    project
        .run("eval many.eval.yaml --report json=r.json")
        .ends(1, "1000 failed");
    assert_eq!(
        (folders(&project, "many"), reported_folders(&project)),
        (100, 100)
    );

    failing(&project, "often", 2);
    project
        .run("eval often.eval.yaml --iterations 60")
        .ends(1, "2 failed");
    assert_eq!(
        (folders(&project, "often0"), folders(&project, "often1")),
        (10, 10)
    );
}

#[test]
fn the_oldest_runs_go_but_never_one_that_was_asked_for() {
    let project = Project::with(&[(".dryturn/runs/mine/run.json", "{}")]);
    failing(&project, "asked", 120);
    project
        .run("eval asked.eval.yaml --keep .dryturn/runs")
        .ends(1, "120 failed");
    for day in ["mon", "tue", "wed"] {
        fill(&project, day);
    }
    let left = ["mon", "tue", "wed", "asked", "mine"].map(|name| folders(&project, name));
    assert_eq!(left, [0, 100, 100, 120, 1]);
}

#[test]
fn the_runs_of_a_command_that_is_still_going_stay() {
    let project = Project::with(&[]);
    let mut child = busy(&project);
    for day in ["mon", "tue", "wed"] {
        fill(&project, day);
    }
    assert_eq!(folders(&project, "busy"), 2);
    project.write("go", "");
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(reported_folders(&project), 2);
}

#[test]
fn a_killed_commands_scratch_folder_is_cleared_and_its_resumed_run_is_not() {
    let project = Project::with(&[]);
    let mut child = busy(&project);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(folders(&project, "busy-waiting"), 1);
    fill(&project, "mon");
    assert_eq!(folders(&project, "busy-waiting"), 0);

    // The resumed run is now the oldest of 101.
    project.write("go", "");
    project
        .run("eval busy.eval.yaml --resume --report json=r.json")
        .ends(1, "resuming with 1 finished run");
    assert_eq!(reported_folders(&project), 2);
}
