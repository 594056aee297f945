//! Outside agents under the real binary. With `puppet` as its first argument, this is the agent.
#![allow(clippy::unwrap_used)]

#[path = "../cli/project.rs"]
#[expect(dead_code)]
mod project;
#[path = "../cli/provider.rs"]
mod provider;

mod leftovers;
mod process;
mod puppet;
mod recordings;
mod scripts;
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
    if std::env::args()
        .nth(1)
        .is_some_and(|first| first == "puppet")
    {
        return puppet::play(std::env::args().collect());
    }
    let trial = |&(name, test): &(&str, fn())| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    let trials = [
        leftovers::TESTS,
        process::TESTS,
        recordings::TESTS,
        scripts::TESTS,
        verdicts::TESTS,
    ]
    .concat()
    .iter()
    .map(trial)
    .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
