//! Real models, over HTTP.

mod client;
mod config;
mod endpoint;
mod json_edit;
mod policy;
mod portable;
mod price;
mod provider;
mod relay;
mod retry;
mod transport;
mod upstream;

pub use client::HttpModel;
pub use config::{ConnectError, ModelConfig};
pub use policy::RetryPolicy;
pub use price::Price;
pub use provider::ModelProvider;
