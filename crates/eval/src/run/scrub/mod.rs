//! Removing secrets from a folder that is to be kept, whoever wrote its files.

mod database;

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use dryturn_model::{has_secrets, may_hold_secret, redact, redact_bytes};
use walkdir::WalkDir;

/// A larger file that may hold a secret is removed, and not read into memory.
const LARGEST_REWRITTEN: u64 = 256 << 20;
const SQLITE_HEADER: &[u8] = b"SQLite format 3\0";

/// Removes every secret from the files under `dir`, and from their names. Links are not followed.
/// A file that cannot be cleaned gives way to a note that says so.
pub(super) fn scrub(dir: &Path) -> io::Result<()> {
    if !has_secrets() {
        return Ok(());
    }
    let mut others = Vec::new();
    for file in files(dir)? {
        // Opening a database takes in its journal or its log, which then no longer exists.
        if is_database(&file) {
            remove_unless_clean(&file, database::scrub(&file))?;
        } else {
            others.push(file);
        }
    }
    for file in others.iter().filter(|file| file.exists()) {
        remove_unless_clean(file, scrub_file(file))?;
    }
    scrub_links(dir)?;
    scrub_names(dir)
}

fn scrub_links(dir: &Path) -> io::Result<()> {
    // Sorting reads a folder whole, before any note is written to it.
    for entry in WalkDir::new(dir).min_depth(1).sort_by_file_name() {
        let entry = entry?;
        if !entry.path_is_symlink() {
            continue;
        }
        let target = fs::read_link(entry.path())?.to_string_lossy().into_owned();
        if redact(target.clone()) != target {
            let why = io::Error::other(format!("it was a link to {target}"));
            remove_unless_clean(entry.path(), Err(why))?;
        }
    }
    Ok(())
}

fn files(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(dir) {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

fn is_database(path: &Path) -> bool {
    let mut header = [0; SQLITE_HEADER.len()];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut header));
    read.is_ok() && header == SQLITE_HEADER
}

fn scrub_file(path: &Path) -> io::Result<()> {
    if !may_hold_secret(File::open(path)?)? {
        return Ok(());
    }
    if let Cow::Owned(clean) = redact_bytes(&read(path)?) {
        let permissions = fs::metadata(path)?.permissions();
        // A new file, since this one may be read-only, or a hard link to one outside the folder.
        fs::remove_file(path)?;
        fs::write(path, clean)?;
        fs::set_permissions(path, permissions)?;
    }
    Ok(())
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    if fs::metadata(path)?.len() > LARGEST_REWRITTEN {
        return Err(io::Error::other("it is too large"));
    }
    fs::read(path)
}

fn remove_unless_clean(path: &Path, scrubbed: io::Result<()>) -> io::Result<()> {
    let Err(cause) = scrubbed else {
        return Ok(());
    };
    fs::remove_file(path)?;
    let note = format!("The file was not kept, as secrets could not be removed from it: {cause}\n");
    fs::write(path.with_added_extension("removed"), redact(note))
}

fn scrub_names(dir: &Path) -> io::Result<()> {
    for entry in WalkDir::new(dir).min_depth(1).contents_first(true) {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy();
        let clean = redact(name.to_string());
        if clean != name {
            fs::rename(entry.path(), entry.path().with_file_name(clean))?;
        }
    }
    Ok(())
}
