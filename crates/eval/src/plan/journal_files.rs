//! The files of a journal. Each command writes one of its own, and holds a lock on it while it runs,
//! so that equal commands at once cannot spoil each other's.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use uuid::Uuid;

use crate::digest::digest;
use crate::world::make_scratch_folder;

fn folder_of(journal: &Path) -> &Path {
    match journal.parent() {
        Some(folder) if folder != "" => folder,
        _ => Path::new("."),
    }
}

/// Makes and locks a new file, whose name is the journal's with a unique extension added.
pub(super) fn create(journal: &Path) -> io::Result<File> {
    static MADE: AtomicU64 = AtomicU64::new(0);
    let number = MADE.fetch_add(1, Ordering::Relaxed);
    let unique = digest(&format!(
        "{} {:?} {number}",
        std::process::id(),
        SystemTime::now()
    ));
    make_scratch_folder(folder_of(journal))?;
    let file = File::create_new(journal.with_added_extension(unique.simple().to_string()))?;
    match file.lock() {
        Err(cause) if cause.kind() != io::ErrorKind::Unsupported => Err(cause),
        _ => Ok(file),
    }
}

/// The files of `journal`. Version 1 wrote one, at that very path.
pub(super) fn list(journal: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match folder_of(journal).read_dir() {
        Ok(entries) => entries,
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        Err(cause) => return Err(cause),
    };
    let mut files = Vec::new();
    for entry in entries {
        let file = entry?.path();
        let extension = file.extension().unwrap_or_default().to_string_lossy();
        let is_a_part =
            file.file_stem() == journal.file_name() && Uuid::try_parse(&extension).is_ok();
        if is_a_part || file.file_name() == journal.file_name() {
            files.push(file);
        }
    }
    files.sort();
    Ok(files)
}

/// Removes the files of `journal`, except those that a command is still writing.
pub(super) fn remove_unused(journal: &Path) -> io::Result<()> {
    for path in list(journal)? {
        match remove_if_unused(&path) {
            // An equal command has just removed it.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            removed => removed?,
        }
    }
    Ok(())
}

fn remove_if_unused(path: &Path) -> io::Result<()> {
    let file = File::open(path)?;
    // An empty file has just been made, and may not be locked yet.
    let is_in_use = file.metadata()?.len() == 0
        || matches!(
            file.try_lock_shared(),
            Err(std::fs::TryLockError::WouldBlock)
        );
    if is_in_use {
        return Ok(());
    }
    std::fs::remove_file(path)
}

/// A file's text, without the half line that a kill can leave at its end. A missing file is empty.
pub(super) fn read_whole_lines(path: &Path) -> io::Result<String> {
    let mut bytes = match std::fs::read(path) {
        Ok(bytes) => bytes,
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
        Err(cause) => return Err(cause),
    };
    let last_newline = bytes.iter().rposition(|&byte| byte == b'\n');
    bytes.truncate(last_newline.map_or(0, |position| position + 1));
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
