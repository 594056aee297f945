//! Reading YAML, and saying where it is wrong. Nothing here knows what a scenario is.

mod errors;
mod forms;
mod schema;
mod shared;
mod source;
mod tree;

pub(crate) use forms::{At, Entry, Form, NoKeys, Written, present};
pub(crate) use schema::{aliases, root_schema};
pub(crate) use shared::WithShared;
pub(crate) use source::{Source, folder_of};
pub(crate) use tree::{Fields, Tree, scalar_text, write_fields};
