//! The reports that can be asked for by name. A new one is a module here and an entry in
//! [`Kind::ALL`].

mod github;
mod html;
pub(crate) mod json;
mod junit;
mod markdown;

use std::io::Write;
use std::str::FromStr;

use dryturn_text::no_such;

pub use github::Github;
pub use html::Html;
pub use json::Json;
pub use junit::Junit;
pub use markdown::Markdown;

use crate::{Commands, Reporter, Scope};

type Open = fn(Box<dyn Write>, &Scope, Commands) -> Box<dyn Reporter>;

/// A kind of report, as `--report KIND=FILE` names it.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    name: &'static str,
    open: Open,
}

impl Kind {
    /// Every kind, in the order in which help and errors list them.
    pub const ALL: &[Self] = &[
        json::KIND,
        junit::KIND,
        html::KIND,
        markdown::KIND,
        github::KIND,
    ];

    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Starts a report of this kind.
    pub fn open(self, out: Box<dyn Write>, scope: &Scope, commands: Commands) -> Box<dyn Reporter> {
        (self.open)(out, scope, commands)
    }
}

/// Finds a kind by its name, in any case.
impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let kinds = Self::ALL.iter().copied();
        let found = kinds
            .clone()
            .find(|kind| kind.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| no_such("report", name, kinds.map(Self::name)))
    }
}
