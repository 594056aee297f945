//! Narrowing a check on calls to one agent's.

use std::sync::Arc;

use dryturn_trajectory::Record;

use super::check::Check;
use super::finding::Finding;
use super::needs::Needs;

impl Check {
    /// Looks only at the calls that the agent of this name made. It cannot tell if no agent that was
    /// seen has the name, or if it is not known who made a call that it is about.
    pub fn agent(mut self, name: impl Into<String>) -> Self {
        let name = name.into();
        if self.fault.is_some() {
            return self;
        }
        if !self.takes_agent {
            return Self::faulty("only a check on calls takes an `agent`, and only one")
                .at(self.place);
        }
        if name.trim().is_empty() {
            return Self::faulty("`agent` needs a name").at(self.place);
        }
        self.takes_agent = false;
        self.of_agent = Some(name.clone());
        self.expected += &format!(", by the agent {name}");
        // Any call can spoil a whole path, whichever tools that names.
        let tools = match self.needs {
            Needs::Path => Vec::new(),
            _ => self.tools.clone(),
        };
        let test = self.test;
        self.test = Arc::new(move |record: &Record, declared: &[String]| {
            if let Err(why) = record.trajectory.sees_agent(&name, &tools) {
                return Finding::cannot_tell(why);
            }
            of_agent(&name, test(&record.of_agent(&name), declared))
        });
        self
    }

    pub(crate) fn of_agent_if_any(self, name: Option<String>) -> Self {
        match name {
            Some(name) => self.agent(name),
            None => self,
        }
    }

    /// Lets it be narrowed to one agent's calls.
    pub(super) fn on_calls(mut self) -> Self {
        self.takes_agent = true;
        self
    }
}

/// `finding`, which says whose calls it speaks of and no longer borrows their record.
fn of_agent<'r>(name: &str, finding: Finding<'_>) -> Finding<'r> {
    match finding {
        Finding::Decided {
            holds,
            basis,
            happened,
        } => {
            let happened = format!("in the agent {name}, {}", happened());
            Finding::new(holds, || happened).resting_on(basis)
        }
        Finding::Undecidable(kind, why) => Finding::Undecidable(kind, why),
        Finding::NoAnswer(why) => Finding::NoAnswer(why),
    }
}
