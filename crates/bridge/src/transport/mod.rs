//! Starting the program, and exchanging messages with it.

mod program;
mod protocol;
mod python;
mod stderr;
mod stdio;

pub use program::{ENDPOINT_VARIABLES, Program, bypass_proxies, withhold_credentials};
pub use protocol::Protocol;
pub(crate) use protocol::{FromProgram, ToProgram, Waiting};
pub use python::PythonHost;
pub(crate) use stderr::StderrLog;
pub(crate) use stdio::Child;
