//! Python agents: finding them, and starting them warm as if it were cold.

use std::process::{Command, Stdio};

use serde_json::Value;

use crate::project::{Project, Ran};
use crate::signals::eventually;

/// A library that knows in which process it was imported.
const PLAIN: &str = "import os\nIMPORTED_IN = os.getpid()";

/// Notes in `starts` whether the run found that library loaded.
const NOTE_THE_START: &str = r#"
import os, plain
with open("starts", "a") as starts:
    print("cold" if plain.IMPORTED_IN == os.getpid() else "warm", file=starts)
"#;

/// A project with `agent.py`, whose folder `site-packages` stands for the installed libraries.
fn project(agent: &str, libraries: &[(&str, &str)]) -> Project {
    let project = Project::with(&[("agent.py", &format!("{NOTE_THE_START}{agent}"))]);
    project.write("site-packages/plain.py", PLAIN);
    for (name, text) in libraries {
        project.write(&format!("site-packages/{name}"), text);
    }
    project
}

/// Writes a scenario for each input. `expect` is for all of them.
fn write_scenarios(project: &Project, agent_keys: &str, inputs: &[&str], expect: &str) {
    let mut file = format!(
        "agent: {{python: 'agent:answer', {agent_keys}}}\n\
         env: {{PYTHONPATH: site-packages, DB: '${{DRYTURN_RUN_DIR}}/own.db'}}\n\
         scenarios:\n"
    );
    for (number, input) in inputs.iter().enumerate() {
        file += &format!("  - {{name: s{number}, input: '{input}', expect: [{expect}]}}\n");
    }
    project.write("a.eval.yaml", &file);
}

const EVAL: &str = "eval a.eval.yaml --concurrency 1 --report json=report.json";

/// The first run of each scenario, without its duration.
fn runs(project: &Project) -> Vec<Value> {
    let report = project.json("report.json");
    let scenarios = report["scenarios"].as_array().unwrap();
    let mut runs = Vec::new();
    for scenario in scenarios {
        let mut run = scenario["runs"][0].clone();
        run["duration_ms"].take();
        runs.push(run);
    }
    runs
}

/// The answers to `inputs`, which are the same warm and cold. `starts` is left from the warm runs.
#[track_caller]
fn answers(project: &Project, inputs: &[&str]) -> Vec<String> {
    let run = |agent_keys| {
        project.write("starts", "");
        write_scenarios(project, agent_keys, inputs, "turn_completed");
        project.run(EVAL).ends(0, "passed");
        runs(project)
    };
    let cold = run("warm: false");
    assert!(!project.read("starts").contains("warm"));
    let warm = run("");
    assert_eq!(cold, warm);
    let answers = warm.iter().map(|run| run["answer"].as_str().unwrap());
    answers.map(str::to_owned).collect()
}

#[track_caller]
fn assert_later_runs_were_warm(project: &Project) {
    assert_eq!(project.read("starts"), "cold\nwarm\nwarm\n");
}

const THREE: &[&str] = &["a", "b", "c"];

#[test]
fn an_agent_that_cannot_be_found_or_started_says_why() {
    let project = project("", &[]);
    let cases = [
        ("python: agent.py", 2, "`python` takes `module:name`"),
        ("python: 'a:b', run: [a]", 2, "either `run` or `python`"),
        ("python: 'a:b', protocol: text", 2, "goes with `run`"),
        ("run: [a], warm: true", 2, "go with `python`"),
        ("python: 'shop.agent:a'", 1, "there is no module `shop`"),
        ("python: 'agent:other'", 1, "agent.py has no `other`"),
        ("python: 'a:b', interpreter: [nopy]", 1, "nopy: No such"),
    ];
    for (agent, code, saying) in cases {
        let file = format!(
            "env: {{PYTHONPATH: site-packages}}\n\
             scenarios: [{{name: s, input: a, agent: {{{agent}}}, expect: [turn_completed]}}]"
        );
        project.write("a.eval.yaml", &file);
        project.run(EVAL).ends(code, saying);
    }
}

#[test]
fn any_program_imports_the_carried_package_and_keeps_its_own_path() {
    let project = project(
        "",
        &[("dryturn/__init__.py", "raise Exception('installed')")],
    );
    project.write(
        "a.eval.yaml",
        "agent: {run: [python3, -c, 'import dryturn, plain; print(dryturn.tool.__name__)']}\n\
         env: {PYTHONPATH: site-packages}\n\
         scenarios: [{name: s, input: a, expect: [equals: tool]}]",
    );
    project.run(EVAL).ends(0, "1 passed");
}

#[test]
fn a_database_and_a_counter_from_import_are_each_runs_own() {
    let agent = r#"
import sqlite3, dryturn
database = sqlite3.connect(os.environ["DB"])
database.execute("CREATE TABLE notes (text)")
count = 0
plain.count = getattr(plain, "count", 0) + 1

@dryturn.tool
def note(text):
    database.execute("INSERT INTO notes VALUES (?)", [text])
    return database.execute("SELECT group_concat(text) FROM notes").fetchone()[0]

def answer(text):
    global count
    count += 1
    print("This is no part of the protocol.")
    return f"{note(text)} {count} {plain.count} {os.environ['DRYTURN_SCENARIO']}"
"#;
    let project = project(agent, &[]);
    assert_eq!(
        answers(&project, THREE),
        ["a 1 1 s0", "b 1 1 s1", "c 1 1 s2"]
    );
    assert_later_runs_were_warm(&project);
}

/// Each library's `value()` is `ok` only if it was imported in the run that asks.
#[test]
fn a_library_that_does_more_than_define_things_is_imported_by_each_run() {
    let is_own =
        "HERE = os.getpid()\ndef value(): return 'ok' if HERE == os.getpid() else 'shared'";
    let deeds = [
        "os.environ['DB']",
        "os.getenv('OPENAI_BASE_URL')",
        "os.getenv('DRYTURN_RECOVER')",
        "os.getenv('SET_BY_THE_TEAM')",
        "dict(os.environ)",
        "os.environ['SET_BY_THE_LIBRARY'] = '1'",
        "import threading; threading.Thread(target=print).start()",
        "import sqlite3; sqlite3.connect(':memory:')",
        "import mmap; memory = mmap.mmap(-1, 8)",
        "import multiprocessing; lock = multiprocessing.Lock()",
        "import multiprocessing; count = multiprocessing.RawValue('i')",
        "open('log', 'a').close()",
        "open('agent.py').close()",
        "import agent",
        "from plain import patched",
    ];
    let mut agent = "os.environ['SET_BY_THE_TEAM'] = '1'\nplain.patched = lambda: 1\n".to_owned();
    let project = project("", &[]);
    let mut values = Vec::new();
    for (number, deed) in deeds.iter().enumerate() {
        let inner = format!("import os\n{deed}\n{is_own}");
        project.write(&format!("site-packages/inner{number}.py"), &inner);
        let outer = format!("from inner{number} import value");
        project.write(&format!("site-packages/outer{number}.py"), &outer);
        agent += &format!("import outer{number}\n");
        values.push(format!("outer{number}.value()"));
    }
    agent += &format!("def answer(text): return ' '.join([{}])", values.join(", "));
    project.write("agent.py", &format!("{NOTE_THE_START}{agent}"));
    let all_ok = vec!["ok"; deeds.len()].join(" ");
    assert_eq!(answers(&project, THREE), [all_ok.as_str(); 3]);
    assert_later_runs_were_warm(&project);
}

#[test]
fn a_later_run_may_configure_or_shadow_a_library_that_is_loaded() {
    let agent = r#"
import sys
def answer(text):
    was_loaded = "colour" in sys.modules
    if text == "set":
        os.environ["COLOUR"] = "red"
    if text == "shadow":
        sys.path.insert(0, "own")
    import paint
    return f"{was_loaded} {paint.NAME}"
"#;
    let libraries = [
        ("colour.py", "import os\nNAME = os.getenv('COLOUR', 'grey')"),
        ("paint.py", "from colour import NAME"),
    ];
    let project = project(agent, &libraries);
    project.write("own/colour.py", "NAME = 'own'");
    assert_eq!(
        answers(&project, &["a", "set", "shadow", "b"]),
        ["False grey", "False red", "False own", "False grey"]
    );
    assert_eq!(project.read("starts"), "cold\nwarm\nwarm\nwarm\n");
}

#[test]
fn the_teams_installed_packages_are_imported_by_each_run() {
    let agent = "import shop\ndef answer(text): return str(shop.IMPORTED_IN == os.getpid())";
    let libraries = [
        ("shop/__init__.py", PLAIN),
        ("shop-1.dist-info/RECORD", "shop/__init__.py,,"),
        ("shop-1.dist-info/direct_url.json", "{}"),
    ];
    let project = project(agent, &libraries);
    assert_eq!(answers(&project, THREE), ["True"; 3]);
    assert_later_runs_were_warm(&project);
}

#[test]
fn a_library_that_keeps_a_socket_makes_runs_start_cold() {
    let agent = "import holder\ndef answer(text): return text";
    let project = project(
        agent,
        &[("holder.py", "import socket\nPAIR = socket.socketpair()")],
    );
    assert_eq!(answers(&project, THREE), THREE);
    assert_eq!(project.read("starts"), "cold\ncold\ncold\n");
}

#[test]
fn a_wrapper_that_reads_a_runs_variable_makes_runs_start_cold() {
    let project = project("def answer(text): return os.environ['NAME']", &[]);
    project.write("wrap.sh", "NAME=in-$DRYTURN_SCENARIO exec python3 \"$@\"");
    write_scenarios(
        &project,
        "interpreter: [sh, wrap.sh]",
        THREE,
        "regex: '^in-s\\d$'",
    );
    project.run(EVAL).ends(0, "3 passed");
}

#[test]
fn a_tls_context_trusts_what_it_would_after_a_cold_start() {
    let agent = r#"
import ssl
def answer(text):
    context = ssl.create_default_context(cafile=ssl.get_default_verify_paths().cafile)
    return str(context.cert_store_stats())
"#;
    let project = project(agent, &[]);
    answers(&project, THREE);
    assert_later_runs_were_warm(&project);
}

#[test]
fn runs_draw_random_numbers_of_their_own() {
    let agent = "import dice, random\n\
                 def answer(text): return f'{dice.own.random()} {random.random()}'";
    let project = project(
        agent,
        &[("dice.py", "import random\nown = random.Random()")],
    );
    write_scenarios(&project, "", THREE, "turn_completed");
    project.run(EVAL).ends(0, "3 passed");
    assert_later_runs_were_warm(&project);
    let runs = runs(&project);
    let answers = runs.iter().map(|run| run["answer"].as_str().unwrap());
    let numbers: std::collections::BTreeSet<_> = answers.flat_map(|it| it.split(' ')).collect();
    assert_eq!(numbers.len(), 6);
}

#[test]
fn a_run_ends_as_a_python_program_does() {
    let agent = r#"
import atexit, threading, dryturn
@dryturn.tool
def late(by):
    pass

def after_the_main_thread():
    threading.main_thread().join()
    late("thread")

threading.Thread(target=after_the_main_thread).start()
log = open("log", "a")
plain.log = open("log", "a")
def answer(text):
    atexit.register(late, "handler")
    log.write("own ")
    plain.log.write("held ")
    return text
"#;
    let project = project(agent, &[]);
    write_scenarios(&project, "", THREE, "tool_called: {name: late, times: 2}");
    project.run(EVAL).ends(0, "3 passed");
    assert_later_runs_were_warm(&project);
    let log = project.read("log");
    assert_eq!(log.matches("own").count(), 3);
    assert_eq!(log.matches("held").count(), 3);
}

#[test]
fn the_server_has_no_withheld_key() {
    let agent = "def answer(text): return open(f'/proc/{os.getppid()}/environ').read()\
                 .count('the-real-key') * 'leaked' or 'withheld'";
    let project = project(agent, &[]);
    write_scenarios(&project, "", THREE, "equals: withheld");
    Ran::of(project.command(EVAL).env("SHOP_API_KEY", "the-real-key")).ends(0, "3 passed");
    assert_later_runs_were_warm(&project);
}

#[test]
fn a_server_that_dies_is_an_error_in_its_run_and_later_runs_start_cold() {
    let agent = r#"
import time
def answer(text):
    if text == "kill":
        os.kill(os.getppid(), 9)
        time.sleep(600)
    return text
"#;
    let project = project(agent, &[]);
    write_scenarios(&project, "", &["a", "kill", "c"], "turn_completed");
    project
        .run(EVAL)
        .ends(1, "the interpreter that it was forked from has ended")
        .ends(1, "2 passed, 0 failed, 1 errored");
    assert_eq!(project.read("starts"), "cold\nwarm\ncold\n");
}

#[test]
fn no_interpreter_outlives_the_command() {
    let agent = r#"
import time
def answer(text):
    with open("draft", "w") as ids:
        print(os.getpid(), os.getppid(), file=ids)
    os.rename("draft", "ids")
    if text == "hang":
        time.sleep(600)
    return text
"#;
    for signal in [None, Some("INT"), Some("KILL")] {
        let project = project(agent, &[]);
        let input = if signal.is_some() { "hang" } else { "end" };
        write_scenarios(&project, "", &[input], "turn_completed");
        let mut command = project.command(EVAL);
        command
            .env("TMPDIR", project.path(""))
            .stdout(Stdio::null());
        let mut dryturn = command.spawn().unwrap();
        eventually("the agent ran", || project.path("ids").exists());
        if let Some(signal) = signal {
            let kill = format!("kill -s {signal} {}", dryturn.id());
            Command::new("sh").args(["-c", &kill]).status().unwrap();
        }
        dryturn.wait().unwrap();
        for id in project.read("ids").split_whitespace() {
            // A process that has ended and is not yet reaped has no command line.
            let command_line = || std::fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
            eventually("the interpreter ended", || command_line().is_empty());
        }
    }
}

#[test]
fn a_sweep_gives_each_kind_of_tool_its_own_advice() {
    let agent = r#"
import dryturn, urllib.request
@dryturn.tool
def own():
    pass

def answer(text):
    if text == "own":
        own()
    else:
        urllib.request.urlopen(os.environ["DRYTURN_TOOLS_URL"] + "/served", b"{}")
    return text
"#;
    let project = project(agent, &[]);
    let sweep = |input: &str, tools: &str| {
        let file = format!(
            "agent: {{python: 'agent:answer'}}\nenv: {{PYTHONPATH: site-packages}}\n\
             tools: {tools}\n\
             scenarios: [{{name: s, input: {input}, crash: sweep, expect: [turn_completed]}}]"
        );
        project.write("a.eval.yaml", &file);
        project.run(EVAL).ends(1, "it ran twice");
        project.read("report.json")
    };
    let own = sweep("own", "{}");
    project.run("show .dryturn/runs/s").ends(
        0,
        "the program was started again\n    again     own acted again",
    );
    assert!(own.contains("runs itself") && !own.contains("Idempotency-Key"));
    let served = sweep("served", "{served: {returns: ok}}");
    assert!(served.contains("Idempotency-Key") && !served.contains("runs itself"));
}

#[test]
fn a_timeline_shows_a_finished_call_that_a_restart_made_again() {
    let agent = r#"
import dryturn
@dryturn.tool
def pay():
    pass

@dryturn.tool
def mail():
    pass

def answer(text):
    pay()
    mail()
    return text
"#;
    let project = project(agent, &[]);
    project.write(
        "a.eval.yaml",
        "agent: {python: 'agent:answer'}\nenv: {PYTHONPATH: site-packages}\n\
         scenarios: [{name: s, input: Go., expect: [turn_completed]}]",
    );
    project
        .run(&format!("{EVAL} --crash-point 3"))
        .ends(1, "after the agent called mail, before it acted");
    let shown = project.run("show .dryturn/runs/s");
    let shown = shown.ends(0, "started again\n    again     pay acted again");
    assert!(!shown.stdout.contains("mail acted again"));
}
