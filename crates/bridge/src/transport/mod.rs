//! Starting the program, and exchanging messages with it.

mod child;
mod http;
mod program;
mod protocol;
mod python;
mod stderr;
mod stdio;

pub(crate) use child::{Child, Transport};
pub use http::{PORT_VARIABLE, Service, TurnRequest};
pub use program::{ENDPOINT_VARIABLES, Program, bypass_proxies, withhold_credentials};
pub use protocol::Protocol;
pub(crate) use protocol::{FromProgram, ToProgram, Waiting};
pub use python::PythonHost;
pub(crate) use stderr::StderrLog;
