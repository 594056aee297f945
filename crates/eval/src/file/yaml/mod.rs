//! Reading YAML, and saying where it is wrong. Nothing here knows what a scenario is.

mod errors;
mod forms;
mod schema;
mod shape;
mod shared;
mod source;
mod tree;

pub(crate) use forms::{At, Entry, Form, NoKeys, OneOrList, Written, present};
pub(crate) use schema::{aliases, exact_schema, root_schema};
pub(crate) use shape::Shape;
pub(crate) use shared::WithShared;
pub(crate) use source::{Source, folder_of};
pub(crate) use tree::{Fields, Tree, scalar_text, spelling, write_fields};
