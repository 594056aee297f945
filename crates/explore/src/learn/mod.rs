//! What is learnt from conversations: what works, and which are worth going on from.

pub(crate) mod corpus;
pub(crate) mod features;
pub(crate) mod knowledge;
pub(crate) mod state;
