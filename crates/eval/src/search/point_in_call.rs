//! Where a search mixes a crash or a fault into a conversation that it holds again.

use crate::scenario::MixIn;

/// A point in one call to a tool. It stays the same point when calls to other tools are taken out.
#[derive(Clone)]
pub(crate) struct PointInCall {
    /// What happens there.
    pub(crate) kind: MixIn,
    pub(crate) tool: String,
    pub(crate) has_acted: bool,
    /// How many calls to the tool start before that one.
    pub(crate) earlier_calls: usize,
}
