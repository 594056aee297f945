//! Keeping users' and models' text from being read as Markdown.

/// A run of backticks that `text` cannot close.
fn fence(text: &str, least: usize) -> String {
    let longest = text
        .split(|letter| letter != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// One line as code, where no link, mention or markup is read.
pub(crate) fn code(line: &str) -> String {
    let fence = fence(line, 1);
    if line.is_empty() {
        String::new()
    } else {
        format!("{fence} {line} {fence}")
    }
}

/// Whole lines as a block of code.
pub(crate) fn code_block(lines: &str) -> String {
    let fence = fence(lines, 3);
    format!("{fence}text\n{lines}{fence}\n")
}
