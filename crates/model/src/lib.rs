//! The model behind an agent.
//!
//! An agent holds an `Arc<dyn Model>`, so a gate can swap in a [`ScriptedModel`] and leave all the
//! rest as it ships.
//!
//! ```
//! use dryturn_messages::{History, Reply};
//! use dryturn_model::{Model, Request, ScriptedModel};
//!
//! # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
//! let model = ScriptedModel::new([Reply::text("Hello.")]);
//! let reply = model.reply(Request::new(&History::default())).await.unwrap();
//! assert_eq!(reply.text, "Hello.");
//! # });
//! ```

mod model;
mod scripted;

pub use model::{Model, ModelError, Request};
pub use scripted::ScriptedModel;
