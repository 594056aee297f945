//! A process group that a server has forked for us. Its first process is no child of ours.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::AsyncReadExt;
use tokio::net::UnixStream;

pub(crate) struct Forked {
    id: Pid,
    /// The server writes the wait status here, as four bytes.
    socket: UnixStream,
    status: Vec<u8>,
}

impl Forked {
    pub(crate) fn new(id: Pid, socket: UnixStream) -> Self {
        Self {
            id,
            socket,
            status: Vec::new(),
        }
    }

    /// Waits for the first process to exit. This may be dropped and called again.
    pub(super) async fn wait(&mut self) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = self.status.first_chunk() {
                return Ok(ExitStatus::from_raw(i32::from_be_bytes(*status)));
            }
            if !matches!(self.socket.read_buf(&mut self.status).await, Ok(1..)) {
                return Err(io::Error::other(
                    "the interpreter that it was forked from has ended; \
                     `warm: false` starts a new one for each run",
                ));
            }
        }
    }

    pub(super) fn signal(&self, signal: Signal) -> io::Result<()> {
        Ok(kill_process_group(self.id, signal)?)
    }
}
