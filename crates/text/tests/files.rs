//! Reading files within a limit.

use dryturn_text::{read_text, read_versioned};
use serde_json::Value;

#[test]
fn a_byte_order_mark_is_dropped_and_a_file_past_the_limit_is_refused() -> std::io::Result<()> {
    let dir = tempfile::tempdir()?;
    let file = dir.path().join("a.txt");
    std::fs::write(&file, "\u{feff}text")?;
    assert_eq!(read_text(&file, 100).as_deref(), Ok("text"));
    assert!(read_text(&file, 3).is_err_and(|why| why.contains("over the limit")));
    Ok(())
}

#[test]
fn a_later_version_is_refused_by_name() {
    assert!(read_versioned::<Value>(r#"{"version": 1}"#, 1).is_ok());
    let refused = read_versioned::<Value>(r#"{"version": 2}"#, 1);
    assert!(refused.is_err_and(|why| why.contains("version 2")));
}
