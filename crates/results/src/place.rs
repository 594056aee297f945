//! Where something was written, and what is wrong there.

use std::fmt;
use std::panic::Location;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A place in a scenario file or in Rust source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The file, as it was named.
    pub file: Arc<str>,
    /// The line, from 1; 0 for the whole file.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

impl Place {
    /// The line of Rust source that called the function which calls this.
    #[track_caller]
    pub fn caller() -> Self {
        let caller = Location::caller();
        Self {
            file: caller.file().into(),
            line: caller.line(),
            column: caller.column(),
        }
    }

    /// A whole file.
    pub fn whole(file: &Path) -> Self {
        Self {
            file: file.display().to_string().into(),
            line: 0,
            column: 0,
        }
    }

    /// Its file, unless that is Rust source.
    pub fn scenario_file(&self) -> Option<&str> {
        if self.file.ends_with(".rs") {
            None
        } else {
            Some(&self.file)
        }
    }

    /// Says what is wrong here.
    pub fn error(&self, cause: impl fmt::Display) -> LoadError {
        LoadError {
            place: self.clone(),
            cause: cause.to_string(),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.file),
            line => write!(f, "{}:{line}:{}", self.file, self.column),
        }
    }
}

/// A scenario or a file that cannot be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct LoadError {
    /// Where.
    pub place: Place,
    /// Why.
    pub cause: String,
}

/// Everything that was found wrong, so that one attempt shows it all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct LoadErrors(pub Vec<LoadError>);

/// One error to a line.
impl fmt::Display for LoadErrors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.0.iter().map(LoadError::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl From<LoadError> for LoadErrors {
    fn from(error: LoadError) -> Self {
        Self(vec![error])
    }
}
