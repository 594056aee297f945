//! Outside agents under the real binary. With `puppet`, `actor` or `call` as its first argument,
//! this is the agent.
#![allow(clippy::unwrap_used)]

#[path = "../cli/project.rs"]
#[expect(dead_code)]
mod project;
#[path = "../cli/provider.rs"]
mod provider;

mod actor;
mod evidence;
mod leftovers;
mod plan;
mod process;
mod properties;
mod puppet;
mod recordings;
mod relay;
mod scripts;
mod truth;
mod verdicts;

use libtest_mimic::{Arguments, Trial};

/// The tests of a module.
macro_rules! tests {
    ($(fn $name:ident() $body:block)*) => {
        $(fn $name() $body)*
        pub(crate) const TESTS: &[(&str, fn())] = &[$((stringify!($name), $name)),*];
    };
}
use tests;

/// The `agent` setting for the puppet with these habits.
fn puppet(habits: &str) -> String {
    format!(
        "agent: {{run: [{:?}, puppet, {habits}], protocol: jsonl}}",
        std::env::current_exe().unwrap()
    )
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    match arguments.get(1).map(String::as_str) {
        Some("puppet") => return puppet::play(arguments),
        Some("actor") => return actor::play(&arguments[2]),
        Some("call") => return actor::call(&arguments[2..]),
        _ => {}
    }
    let trial = |&(name, test): &(&str, fn())| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    let trials = [
        evidence::TESTS,
        leftovers::TESTS,
        process::TESTS,
        properties::TESTS,
        recordings::TESTS,
        relay::TESTS,
        scripts::TESTS,
        verdicts::TESTS,
    ]
    .concat()
    .iter()
    .map(trial)
    .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
