//! `cargo xtask layers`: dependencies run one way, between crates and between modules. Each crate
//! can be tried alone from its front page.

mod circles;
mod crates;
mod front_pages;
mod modules;
mod names;

use anyhow::{Context, ensure};

/// The crates whose modules may not import each other in a circle.
const WITHOUT_CIRCLES: [&str; 2] = ["eval", "bridge"];

pub(crate) fn check() -> anyhow::Result<()> {
    crates::check()?;
    front_pages::check()?;
    check_modules()
}

fn check_modules() -> anyhow::Result<()> {
    let mut faults = Vec::new();
    for name in WITHOUT_CIRCLES {
        let src = crate::root().join("crates").join(name).join("src");
        let modules = modules::read(&|file| std::fs::read_to_string(src.join(file)).ok())
            .with_context(|| format!("{} could not be read", src.display()))?;
        for circle in circles::find(&modules) {
            faults.push(format!("in crates/{name}/src: {circle}"));
        }
    }
    ensure!(
        faults.is_empty(),
        "modules import each other in a circle:\n{}",
        faults.join("\n")
    );
    println!("{} have no import circle", WITHOUT_CIRCLES.join(" and "));
    Ok(())
}
