//! Tools that are served as an outside API: which request is for which tool, and with what arguments.

mod arguments;
mod form;
mod route;
mod table;

pub(crate) use arguments::RoutedRequest;
pub use route::Route;
pub(crate) use route::suggest;
pub use table::Routes;
