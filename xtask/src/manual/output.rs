//! Holds the output that a page shows against what a command printed.

/// Stands for any text within a line.
const GAP: char = '…';

/// The first shown line that was not printed in its turn. A page may leave lines out.
pub(super) fn first_missing<'a>(shown: &'a [String], printed: &str) -> Option<&'a str> {
    let mut printed = printed.lines();
    let lines = shown.iter().map(|line| line.trim());
    lines
        .filter(|line| !line.is_empty())
        .find(|line| !printed.any(|it| fits(line, it.trim())))
}

fn fits(shown: &str, printed: &str) -> bool {
    let Some((start, after_gap)) = shown.split_once(GAP) else {
        return shown == printed;
    };
    let Some(rest) = printed.strip_prefix(start) else {
        return false;
    };
    let mut ends_of_gap = (0..=rest.len()).filter(|at| rest.is_char_boundary(*at));
    ends_of_gap.any(|at| fits(after_gap, &rest[at..]))
}

#[test]
fn shown_lines_are_whole_and_in_order() {
    let printed = "FAIL  a\n  but  it gave £2\n\n1 failed in 3 ms\n";
    for (shown, missing) in [
        ("FAIL  a\n\n1 failed in … ms", None),
        ("but … £2…", None),
        ("FAIL", Some("FAIL")),
        ("but … £1", Some("but … £1")),
        ("1 failed…\nFAIL  a", Some("FAIL  a")),
        ("FAIL  a\nFAIL  a", Some("FAIL  a")),
    ] {
        let shown: Vec<_> = shown.lines().map(str::to_owned).collect();
        assert_eq!(first_missing(&shown, printed), missing);
    }
}
