//! The ways in which programs write one secret.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const IN_A_QUERY: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');
const IN_A_PATH: &AsciiSet = &IN_A_QUERY.remove(b'/');
/// What JavaScript's `encodeURIComponent` encodes.
const IN_JAVASCRIPT: &AsciiSet = &IN_A_QUERY
    .remove(b'!')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');
/// Arguments are JSON in a string of a request, which is itself stored in JSON.
const JSON_DEPTH: usize = 3;

/// `secret` as it is, percent-encoded, percent-decoded and escaped for JSON.
pub(super) fn spellings(secret: &str) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    let decoded = percent_decode_str(secret).decode_utf8_lossy();
    for plain in [secret, &decoded] {
        for set in [IN_A_QUERY, IN_A_PATH, IN_JAVASCRIPT, NON_ALPHANUMERIC] {
            let encoded = utf8_percent_encode(plain, set).to_string();
            all.insert(encoded.replace("%20", "+"));
            all.insert(encoded);
        }
        all.insert(plain.to_owned());
        let escaped = json_escaped(plain);
        for mut spelling in [ascii_only(&escaped), escaped.replace('/', "\\/"), escaped] {
            for _ in 0..JSON_DEPTH {
                let deeper = json_escaped(&spelling);
                all.insert(spelling);
                spelling = deeper;
            }
        }
    }
    all
}

fn json_escaped(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// `text` with `\u` escapes for all but ASCII, as Python writes JSON.
fn ascii_only(text: &str) -> String {
    let mut escaped = String::new();
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => escaped.push(byte.into()),
            _ => escaped += &format!("\\u{unit:04x}"),
        }
    }
    escaped
}
