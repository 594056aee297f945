//! The moments at which the program can be killed.

use std::sync::Arc;

/// A moment that the bridge can see, while the program is waiting for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Moment {
    /// When it is, in the user's words.
    pub words: String,
    /// The tool that is being called, and whether it has acted.
    pub call: Option<(String, bool)>,
}

/// Says of each moment whether the program is killed there. It is then started again.
pub type Fate = Arc<dyn Fn(Moment) -> bool + Send + Sync>;

impl Moment {
    pub(crate) fn plain(words: String) -> Self {
        Self { words, call: None }
    }

    pub(crate) fn calling(tool: &str, acted: bool) -> Self {
        let words = match acted {
            true => format!("after {tool} acted, before the agent had its result"),
            false => format!("after the agent called {tool}, before it acted"),
        };
        Self {
            words,
            call: Some((tool.to_owned(), acted)),
        }
    }
}
