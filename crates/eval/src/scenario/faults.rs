//! The faults that a scenario asks for.

use std::collections::BTreeMap;

use dryturn_results::Place;
use dryturn_trajectory::ToolFault;

use super::settings::Setup;

/// Which faults a scenario is swept with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Faults {
    /// `fail` and `lose_result` at each execution of a clean run, and 429, 500 and a dropped
    /// connection at each of its model requests. Each has a run of its own.
    Sweep,
    /// This point of a sweep only, numbered from 1.
    Point(usize),
}

/// The faults that an entry in `tools` lists, up to the last that is not `ok`.
pub(crate) struct ListedFaults<'a> {
    pub(crate) place: &'a Place,
    pub(crate) each: &'a [ToolFault],
}

impl Setup {
    /// The faults of each tool that has any, as the nearest layer lists them.
    pub(crate) fn listed_faults(&self) -> BTreeMap<&str, ListedFaults<'_>> {
        let mut listed = BTreeMap::new();
        for (tool, stub) in self.stubs() {
            let Some(faults) = &stub.faults else {
                continue;
            };
            if let Some(last) = faults.iter().rposition(|fault| *fault != ToolFault::Ok) {
                let faults = ListedFaults {
                    place: &stub.place,
                    each: &faults[..=last],
                };
                listed.insert(tool.as_str(), faults);
            } else {
                listed.remove(tool.as_str());
            }
        }
        listed
    }
}
