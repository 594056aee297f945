//! Real models, over HTTP.

mod client;
mod config;
mod endpoint;
mod price;
mod provider;
mod retry;
mod transport;

pub use client::HttpModel;
pub use config::{ConnectError, ModelConfig};
pub use price::Price;
pub use provider::ModelProvider;
