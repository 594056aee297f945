//! What a search knows of an agent's tools while a run is under way.

use dryturn_bridge::{NamedTool, Routes};
use dryturn_hitl::ASK_USER;
use dryturn_trajectory::{Record, Sight};

use crate::scenario::RealTools;

/// How the agent's calls come into view.
#[derive(Default)]
pub(super) enum View {
    /// Only in what it tells its model.
    #[default]
    Requests,
    /// In the rows of our own loop.
    Rows,
    /// At a program's endpoints.
    Endpoints {
        /// The tools whose every execution is seen.
        served: Vec<String>,
        /// The other tools that it has. A tool through which it takes its answer is in neither list.
        own: Vec<String>,
        /// The tools that it reports, if it reports at all.
        named: Option<Vec<NamedTool>>,
    },
}

impl View {
    /// The view of a program that has left `record` so far, and that reports the `named` tools.
    pub(super) fn of_program(record: &Record, named: Option<&[NamedTool]>) -> Option<Self> {
        let Sight::Endpoints { served, own, .. } = &record.trajectory.sight else {
            return None;
        };
        Some(Self::Endpoints {
            served: served.clone(),
            own: own.clone(),
            named: named.map(<[_]>::to_vec),
        })
    }

    /// Whether the end of a call to `tool` is seen before the next call starts.
    pub(super) fn shows_the_end_of(&self, tool: &str) -> bool {
        match self {
            Self::Requests => false,
            Self::Rows => true,
            Self::Endpoints { served, .. } => served.iter().any(|name| name == tool),
        }
    }

    pub(super) fn is_a_tool(&self, name: &str) -> bool {
        let Self::Endpoints { served, own, .. } = self else {
            return name != ASK_USER;
        };
        name != ASK_USER && served.iter().chain(own).any(|tool| tool == name)
    }

    pub(super) fn named(&self) -> Option<&[NamedTool]> {
        match self {
            Self::Endpoints { named, .. } => named.as_deref(),
            _ => None,
        }
    }

    /// Whether `tool` may be called. A stub is no protection where the agent's own body would run: if
    /// the stub is only at a route, or if the agent reports its tools and not this one.
    pub(super) fn permits(&self, tool: &str, real: &RealTools, routes: &Routes) -> bool {
        let is_unreported = self
            .named()
            .is_some_and(|named| named.iter().all(|it| it.name != tool));
        if is_unreported || routes.has(tool) {
            real.is_listed(tool)
        } else {
            real.permits(tool)
        }
    }
}
