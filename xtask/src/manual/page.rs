//! The steps that a page's code blocks ask of a reader. `docs/architecture.md` lists the kinds of block.

use anyhow::Context;

const FENCE: &str = "```";
const PROMPT: &str = "$ ";

pub(super) enum Step {
    Write {
        file: String,
        text: String,
    },
    Edit {
        file: String,
        old: String,
        new: String,
    },
    Enter {
        folder: String,
    },
    Run {
        command: String,
        shown: Vec<String>,
        exit: i32,
    },
}

/// Each step, with the line on which its block opens.
pub(super) fn steps(page: &str) -> anyhow::Result<Vec<(usize, Step)>> {
    let mut steps = Vec::new();
    let mut lines = page.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        let Some(opening) = line.strip_prefix(FENCE) else {
            continue;
        };
        let rest = lines.by_ref().map(|(line, _)| line);
        let body: Vec<_> = rest.take_while(|line| *line != FENCE).collect();
        let block = steps_of_block(opening, &body).with_context(|| format!("line {number}"))?;
        steps.extend(block.into_iter().map(|step| (number, step)));
    }
    Ok(steps)
}

fn steps_of_block(opening: &str, body: &[&str]) -> anyhow::Result<Vec<Step>> {
    let (language, attribute) = opening.split_once(' ').unwrap_or((opening, ""));
    let title = attribute.strip_prefix("title=");
    let file = title.map(|quoted| quoted.trim_matches('"').to_owned());
    match (language, file) {
        ("console", _) => {
            let code = attribute.strip_prefix("exit=").unwrap_or("0");
            let exit = code.parse();
            commands(
                body,
                exit.with_context(|| format!("{code} is no exit code"))?,
            )
        }
        ("diff", file) => Ok(vec![Step::Edit {
            file: file.context("a diff needs a title, which names its file")?,
            old: side_of_diff(body, '+'),
            new: side_of_diff(body, '-'),
        }]),
        (_, Some(file)) => Ok(vec![Step::Write {
            file,
            text: body.join("\n") + "\n",
        }]),
        (_, None) => Ok(Vec::new()),
    }
}

/// The lines of a diff that do not begin with `left_out`, each without its first column.
fn side_of_diff(diff: &[&str], left_out: char) -> String {
    let mut side = String::new();
    for line in diff.iter().filter(|line| !line.starts_with(left_out)) {
        side.extend(line.chars().skip(1));
        side.push('\n');
    }
    side
}

/// The commands of a terminal session. The last ends with `last_exit`, and the others with 0.
fn commands(session: &[&str], last_exit: i32) -> anyhow::Result<Vec<Step>> {
    let mut steps = Vec::new();
    let mut parts = session
        .chunk_by(|_, next| !next.starts_with(PROMPT))
        .peekable();
    while let Some([typed, shown @ ..]) = parts.next() {
        let command = typed
            .strip_prefix(PROMPT)
            .context("a console block must begin with a command")?;
        let is_last = parts.peek().is_none();
        steps.push(match command.strip_prefix("cd ") {
            Some(folder) => Step::Enter {
                folder: folder.to_owned(),
            },
            None => Step::Run {
                command: command.to_owned(),
                shown: shown.iter().map(|line| (*line).to_owned()).collect(),
                exit: if is_last { last_exit } else { 0 },
            },
        });
    }
    Ok(steps)
}
