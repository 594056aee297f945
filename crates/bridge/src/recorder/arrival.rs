//! When something reached the bridge.

/// Where the run stood when a request arrived. A request may wait its turn while the run goes on.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    /// The time on the recorder's clock, which counts events.
    pub(super) at: u32,
    pub(super) turn: usize,
    pub(super) step: usize,
}
