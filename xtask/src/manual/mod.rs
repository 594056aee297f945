//! `cargo xtask manual`: follows the manual's pages as a reader does, and holds them to what they show.

mod output;
mod page;

use std::path::Path;

use anyhow::{Context, ensure};
use page::Step;
use xshell::{Shell, cmd};

/// `cargo xtask outside` follows this page and the README, since it has their Python packages.
pub(crate) const PYTHON_GUIDE: &str = "docs/python-guide.md";
/// `cargo xtask dependencies` follows this page, since it has built the project.
pub(crate) const RUST_GUIDE: &str = "docs/rust-guide.md";

/// Follows each page that writes a file and needs only the `dryturn` command.
pub(crate) fn run() -> anyhow::Result<()> {
    let shell = Shell::new()?;
    let root = crate::root();
    crate::debug_binary()?;
    shell.set_var("PATH", crate::path_with([root.join("target/debug")])?);
    for path in shell.read_dir(root.join("docs"))? {
        let is_page = path.extension().is_some_and(|extension| extension == "md");
        if !is_page || path.ends_with(PYTHON_GUIDE) || path.ends_with(RUST_GUIDE) {
            continue;
        }
        let steps = steps_of(&path)?;
        if steps.iter().any(|(_, it)| matches!(it, Step::Write { .. })) {
            let folder = shell.create_temp_dir()?;
            follow(&shell, &path, folder.path())?;
        }
    }
    Ok(())
}

/// Takes the steps of a page in order, starting in `folder`.
pub(crate) fn follow(shell: &Shell, page: impl AsRef<Path>, folder: &Path) -> anyhow::Result<()> {
    let path = crate::root().join(page);
    let steps = steps_of(&path)?;
    ensure!(
        steps.iter().any(|(_, it)| matches!(it, Step::Run { .. })),
        "{} has no command to run",
        path.display()
    );
    let shell = shell.clone();
    shell.change_dir(folder);
    for (line, step) in &steps {
        take(&shell, step).with_context(|| format!("{}:{line}", path.display()))?;
    }
    println!("{}: {} steps go as shown", path.display(), steps.len());
    Ok(())
}

fn steps_of(path: &Path) -> anyhow::Result<Vec<(usize, Step)>> {
    let context = || format!("{} cannot be read", path.display());
    let text = std::fs::read_to_string(path).with_context(context)?;
    page::steps(&text).with_context(context)
}

fn take(shell: &Shell, step: &Step) -> anyhow::Result<()> {
    match step {
        Step::Write { file, text } => shell.write_file(file, text)?,
        Step::Edit { file, old, new } => {
            let text = shell.read_file(file)?;
            let count = text.matches(old).count();
            ensure!(count == 1, "{file} has these lines {count} times:\n{old}");
            shell.write_file(file, text.replace(old, new))?;
        }
        Step::Enter { folder } => shell.change_dir(folder),
        Step::Run {
            command,
            shown,
            exit,
        } => {
            let script = format!("exec 2>&1; {command}");
            let ran = cmd!(shell, "sh -c {script}").ignore_status().output()?;
            let printed = String::from_utf8_lossy(&ran.stdout);
            ensure!(
                ran.status.code() == Some(*exit),
                "`{command}` should exit with {exit}, and ended with {}:\n{printed}",
                ran.status
            );
            if let Some(line) = output::first_missing(shown, &printed) {
                anyhow::bail!("`{command}` did not print `{line}` there:\n{printed}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_page_fails_at_the_step_that_does_not_go_as_shown() {
    let page = "\
```text title=\"a/b\"
one
```
```diff title=\"a/b\"
-one
+two
```
```console exit=3
$ cd a
$ cat b; exit 3
two
```
";
    let follow_text = |text: &str| {
        let shell = Shell::new().unwrap();
        let folder = shell.create_temp_dir().unwrap();
        let path = folder.path().join("page.md");
        shell.write_file(&path, text).unwrap();
        follow(&shell, path, folder.path()).map_err(|error| format!("{error:#}"))
    };
    assert_eq!(follow_text(page), Ok(()));
    for (written, changed, says) in [
        ("-one", "-six", "page.md:4: a/b has these lines 0 times"),
        ("+two", "+six", "did not print `two`"),
        (" exit=3", "", "should exit with 0"),
        ("exit=3", "exit=three", "is no exit code"),
        ("```diff title=\"a/b\"", "```diff", "needs a title"),
        ("$ cd a\n", "cd a\n", "must begin with a command"),
        ("console", "sh", "has no command to run"),
    ] {
        let error = follow_text(&page.replace(written, changed)).unwrap_err();
        assert!(error.contains(says), "{error}");
    }
}
