//! A refund agent with real tools on real tables, and the scenarios that gate it.

mod agent;
mod scenarios;

pub use agent::{SHOP, agent};
pub use scenarios::suite;
