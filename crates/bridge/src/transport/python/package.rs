//! The Python package that this library carries.

use std::path::Path;
use std::{fs, io};

use tempfile::TempDir;

/// The path and the text of each file.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/python.rs"));

/// Writes the package into a new folder that only this user can enter.
pub(super) fn unpack() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("dryturn-python-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let folder = builder.tempdir_in(std::path::absolute(std::env::temp_dir())?)?;
    for (name, text) in FILES {
        write(&folder.path().join(name), text)?;
    }
    Ok(folder)
}

fn write(path: &Path, text: &str) -> io::Result<()> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent)?;
    }
    fs::write(path, text)
}
