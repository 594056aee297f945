//! Real models, over HTTP.

mod client;
mod config;
mod price;
mod retry;

pub use client::HttpModel;
pub use config::{ConnectError, ModelConfig, ModelProvider};
pub use price::Price;
