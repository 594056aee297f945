//! Reading users' files.

use std::io::Read;
use std::path::Path;

use serde::Deserialize;

/// The largest transcript, golden, recording or report that is read.
pub const MAX_STORED_BYTES: usize = 1 << 30;

/// The text of a file of at most `max_bytes`: UTF-8 or, with the `utf16` feature, UTF-16 with a byte
/// order mark.
///
/// ```
/// use dryturn_text::read_text;
///
/// let folder = tempfile::tempdir()?;
/// let file = folder.path().join("note.txt");
/// std::fs::write(&file, "It leaks.")?;
///
/// assert_eq!(read_text(&file, 1024)?, "It leaks.");
/// assert!(read_text(&file, 4).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_text(path: &Path, max_bytes: usize) -> Result<String, String> {
    let too_large = || format!("the file is over the limit of {} MiB", max_bytes >> 20);
    let file = std::fs::File::open(path).map_err(|cause| cause.to_string())?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    if size > max_bytes as u64 {
        return Err(too_large());
    }
    let mut text = String::with_capacity(size as usize + 1);
    #[cfg(feature = "utf16")]
    let file = encoding_rs_io::DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .build(file);
    match file.take(max_bytes as u64 + 1).read_to_string(&mut text) {
        Ok(read) if read > max_bytes => Err(too_large()),
        Ok(_) => match text.strip_prefix('\u{feff}') {
            Some(without_mark) => Ok(without_mark.to_owned()),
            None => Ok(text),
        },
        Err(cause) if cause.kind() == std::io::ErrorKind::InvalidData => {
            Err("the file is not UTF-8 text; save it as UTF-8".to_owned())
        }
        Err(cause) => Err(cause.to_string()),
    }
}

/// Reads JSON whose `version` is at most `known`. A later one is refused by name, whatever it holds.
pub fn read_versioned<'a, T: Deserialize<'a>>(json: &'a str, known: u32) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Stamp {
        version: u32,
    }
    let Stamp { version } = serde_json::from_str(json).map_err(|cause| cause.to_string())?;
    if version > known {
        return Err(format!(
            "it has version {version}, and this release reads up to version {known}; \
             upgrade dryturn to open it"
        ));
    }
    serde_json::from_str(json).map_err(|cause| cause.to_string())
}
