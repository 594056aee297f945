//! The ways to compare two lists of calls.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Args, Call};

/// Every choice about a comparison that can be written in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// Which calls must be there, and in what order.
    pub mode: Mode,
    /// How arguments compare.
    pub args: Args,
    /// How they compare for particular tools.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub args_by_tool: BTreeMap<String, Args>,
    /// Whether the order inside one step matters.
    pub parallel: Parallel,
    /// Which of the actual calls count.
    pub calls_seen: CallsSeen,
}

impl Rules {
    /// How the arguments of `tool` compare.
    pub(super) fn args_of(&self, tool: &str) -> Args {
        self.args_by_tool.get(tool).copied().unwrap_or(self.args)
    }
}

/// What the actual calls must be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// The expected ones, in order.
    #[default]
    Strict,
    /// The expected ones, in any order.
    Unordered,
    /// The expected ones and perhaps more, in any order.
    Superset,
    /// Some of the expected ones, in any order.
    Subset,
    /// The expected ones in order, perhaps with others between.
    InOrder,
}

impl Mode {
    pub(super) fn allows_missing(self) -> bool {
        self == Self::Subset
    }

    pub(super) fn allows_extra(self) -> bool {
        matches!(self, Self::Superset | Self::InOrder)
    }

    pub(super) fn is_ordered(self) -> bool {
        matches!(self, Self::Strict | Self::InOrder)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How the calls of one step are ordered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Parallel {
    /// As the model listed them.
    #[default]
    AsListed,
    /// In whichever order matches.
    AnyOrder,
}

/// Which calls a comparison sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum CallsSeen {
    /// Those that may have started.
    #[default]
    Started,
    /// Also those that are pending, rejected or invalid.
    Requested,
}

impl CallsSeen {
    pub(crate) fn sees(self, call: &Call) -> bool {
        self == Self::Requested || call.may_have_started()
    }
}
