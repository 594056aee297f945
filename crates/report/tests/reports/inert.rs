//! Awkward text stays text.

use dryturn_report::Inert;

#[test]
fn nothing_that_a_terminal_or_a_runner_obeys_gets_through() {
    for (text, shown) in [
        ("\u{1b}[2Jgone\r", r"\u{1b}[2Jgone\r"),
        ("a\n::error::b", r"a\n::error::b"),
        (" ::error::b", r" :\:error::b"),
        ("x ##[error]b", r"x ##\[error]b"),
        ("\u{202e}cod", r"\u{202e}cod"),
        ("std::fs costs £5 \"[ok]\"", "std::fs costs £5 \"[ok]\""),
    ] {
        assert_eq!(Inert(text).to_string(), shown);
    }
}
