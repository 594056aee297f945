//! Real models, over HTTP.

mod client;
mod config;
mod price;
mod retry;

pub use client::HttpModel;
pub use config::{ConnectError, ModelConfig, Provider};
pub use price::Price;
