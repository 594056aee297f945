//! Starting the program, and exchanging messages with it.

mod child;
mod function;
mod http;
mod program;
mod protocol;
mod python;
mod stderr;
mod stdio;
mod variables;

pub(crate) use child::{Child, Transport};
pub use function::{AgentHandle, CallError, Function, ToolWrapper};
pub use http::{PORT_VARIABLE, Service, TurnRequest};
pub use program::Program;
pub use protocol::Protocol;
pub(crate) use protocol::{FromProgram, ToProgram};
pub use python::PythonHost;
pub(crate) use stderr::StderrLog;
pub use variables::{ENDPOINT_VARIABLES, bypass_proxies, withhold_credentials};
