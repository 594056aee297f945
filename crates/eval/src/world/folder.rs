//! A run's folder.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use uuid::Uuid;

use super::retention;
use crate::sync::lock;

/// How many folders of one name are numbered in order. To count on for ever would cost the square
/// of the number of runs, so later ones get a random number.
const NUMBERED_COPIES: u32 = 99;
const LONGEST_NAME: usize = 80;

/// A folder that is made when it is first asked for, and removed unless it is kept.
pub(super) struct Folder {
    root: Option<PathBuf>,
    name: String,
    state: Mutex<State>,
}

enum State {
    NotMade,
    Scratch(PathBuf),
    Kept(PathBuf),
}

impl Folder {
    /// The folder for a run of `scenario`, under `root` or else in the default place.
    pub(super) fn new(root: Option<PathBuf>, scenario: &str) -> Self {
        Self {
            root,
            name: slug(scenario),
            state: Mutex::new(State::NotMade),
        }
    }

    pub(super) fn path(&self) -> io::Result<PathBuf> {
        let mut state = lock(&self.state);
        if let State::Scratch(path) | State::Kept(path) = &*state {
            return Ok(path.clone());
        }
        let root = self.root.as_deref().unwrap_or(Path::new(retention::RUNS));
        let path = self.make(root).map_err(|cause| {
            let why = format!("no folder can be made in {}: {cause}", root.display());
            io::Error::new(cause.kind(), why)
        })?;
        *state = State::Scratch(path.clone());
        Ok(path)
    }

    /// Its path, if anything has asked for that yet.
    pub(super) fn path_if_made(&self) -> Option<PathBuf> {
        match &*lock(&self.state) {
            State::NotMade => None,
            State::Scratch(path) | State::Kept(path) => Some(path.clone()),
        }
    }

    /// Takes room to keep the folder, and says whether there was any. Only the default place has a bound.
    pub(super) fn reserve(&self, scenario: &str) -> bool {
        self.root.is_some() || retention::reserve(scenario)
    }

    /// Keeps the folder, for which room has been reserved.
    pub(super) fn keep(&self) -> io::Result<PathBuf> {
        let path = self.path()?;
        if self.root.is_none() {
            retention::mark_kept(&path)?;
        }
        *lock(&self.state) = State::Kept(path.clone());
        Ok(path)
    }

    fn make(&self, root: &Path) -> io::Result<PathBuf> {
        if self.root.is_some() {
            std::fs::create_dir_all(root)?;
            retention::exempt(root);
            return self.make_unused(root);
        }
        retention::prepare_root()?;
        let path = self.make_unused(root)?;
        retention::mark_scratch(&path)?;
        Ok(path)
    }

    /// Makes a new folder. An earlier run's is never written over.
    fn make_unused(&self, root: &Path) -> io::Result<PathBuf> {
        let mut path = root.join(&self.name);
        let mut copies = 1;
        loop {
            match std::fs::create_dir(&path) {
                Ok(()) => return Ok(path),
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {}
                Err(cause) => return Err(cause),
            }
            copies += 1;
            let number = if copies <= NUMBERED_COPIES {
                copies
            } else {
                Uuid::new_v4().as_fields().0
            };
            path = root.join(format!("{}.{number}", self.name));
        }
    }

    /// Removes the folder, unless it is kept.
    pub(super) fn remove(&self) {
        let mut state = lock(&self.state);
        if let State::Scratch(path) = &*state {
            // A leftover scratch folder is harmless, and no reason to change a verdict.
            let _ = std::fs::remove_dir_all(path);
            *state = State::NotMade;
        }
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        self.remove();
    }
}

/// A name that is safe in any file system and any shell.
pub(super) fn slug(name: &str) -> String {
    let words: Vec<_> = name
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() {
        return "run".to_owned();
    }
    let mut slug = words.join("-").to_lowercase();
    slug.truncate(LONGEST_NAME);
    slug
}
