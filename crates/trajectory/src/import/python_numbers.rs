//! Python's `json` module writes `NaN` and `Infinity`, which JSON does not have.

const NAMES: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// The text with each of these made a string. As null, one in a call's arguments would match a
/// check that expects null.
pub(super) fn quoted(text: &str) -> String {
    let mut mended = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(['"', 'N', 'I', '-']) {
        mended.push_str(&rest[..start]);
        rest = &rest[start..];
        if let Some(name) = NAMES.iter().find(|&name| rest.starts_with(name)) {
            mended.extend(["\"", name, "\""]);
            rest = &rest[name.len()..];
        } else {
            let length = if rest.starts_with('"') {
                string_length(rest)
            } else {
                1
            };
            mended.push_str(&rest[..length]);
            rest = &rest[length..];
        }
    }
    mended + rest
}

/// The length, with its quotes, of the string with which `text` begins.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (position, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'"' && !is_escaped {
            return position + 1;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    text.len()
}
