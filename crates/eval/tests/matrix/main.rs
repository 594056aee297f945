//! Every kind of subject with every check and every key of a scenario: each takes effect or is refused.
//!
//! The lists are held against the schema of scenario files and the files in `src/subject`, so
//! whatever is added there must be added here. With `agent` as its first argument, this program is
//! the outside agent.
#![allow(clippy::unwrap_used)]

mod agent;
mod checks;
mod in_process;
mod keys;
mod subjects;

use libtest_mimic::{Arguments, Trial};

use subjects::Kind;

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, move || {
        test();
        Ok(())
    })
}

fn main() {
    if std::env::args()
        .nth(1)
        .is_some_and(|first| first == "agent")
    {
        return agent::main();
    }
    let mut trials = vec![
        trial("every_check_is_listed".to_owned(), checks::all_are_listed),
        trial("every_key_is_listed".to_owned(), keys::all_are_listed),
        trial(
            "every_subject_is_listed".to_owned(),
            subjects::all_are_listed,
        ),
    ];
    // The programs here are a Unix system's.
    if cfg!(unix) {
        for kind in Kind::ALL {
            trials.push(trial(format!("checks_on_{kind:?}"), move || {
                checks::try_all(kind)
            }));
            trials.push(trial(format!("keys_on_{kind:?}"), move || {
                keys::try_all(kind)
            }));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
