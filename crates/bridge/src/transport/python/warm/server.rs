//! An interpreter that holds an agent's libraries, and forks for each run. The other side is
//! `python/dryturn/_warm/server.py`.

use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream as StdUnixStream;
use std::sync::Arc;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::process::Pid;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt, Interest};
use tokio::net::UnixStream;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

use super::launch::{PerRun, Setup};
use crate::process::{Forked, Group, Pipes, Watched};

/// It is killed once this and all its runs are dropped.
pub(super) struct Server {
    requests: UnixStream,
    group: Arc<Group>,
}

impl Server {
    pub(super) fn start(setup: &Setup) -> io::Result<Self> {
        let (requests, its_stdin) = socket_pair()?;
        let mut command = setup.server_command()?;
        command.stdin(its_stdin);
        let (group, output) = Group::spawn_with_own_stdin(command)?;
        // Whatever goes wrong in it, the cold start that follows shows it.
        tokio::spawn(discard(output.stdout));
        tokio::spawn(discard(output.stderr));
        Ok(Self {
            requests,
            group: Arc::new(group),
        })
    }

    /// Starts a run. If this fails or is dropped, none of the team's code has run.
    pub(super) async fn fork(&self, variables: &PerRun) -> io::Result<(Group, Pipes)> {
        let (mut socket, pipes) = self.request().await?;
        let id = socket.read_i32().await?;
        let id = Pid::from_raw(id.max(0))
            .filter(|id| !id.is_init())
            .ok_or(io::ErrorKind::InvalidData)?;
        // The run waits for its variables, so it cannot get ahead of the watchdog.
        let watched = Watched::new(id.as_raw_pid().unsigned_abs());
        let variables = format!("{}\n", serde_json::to_string(variables)?);
        socket.write_all(variables.as_bytes()).await?;
        let forked = Forked::new(id, socket);
        Ok((Group::forked(forked, self.group.clone(), watched), pipes))
    }

    /// Sends the server its ends of a run's socket and pipes, and gives ours.
    async fn request(&self) -> io::Result<(UnixStream, Pipes)> {
        let (socket, its_socket) = socket_pair()?;
        let (its_stdin, stdin) = io::pipe()?;
        let (stdout, its_stdout) = io::pipe()?;
        let (stderr, its_stderr) = io::pipe()?;
        let its_ends = [
            its_socket.as_fd(),
            its_stdin.as_fd(),
            its_stdout.as_fd(),
            its_stderr.as_fd(),
        ];
        let pipes = Pipes {
            stdin: ChildStdin::from_std(OwnedFd::from(stdin).into())?,
            stdout: ChildStdout::from_std(OwnedFd::from(stdout).into())?,
            stderr: ChildStderr::from_std(OwnedFd::from(stderr).into())?,
        };
        self.requests
            .async_io(Interest::WRITABLE, || send(&self.requests, &its_ends))
            .await?;
        Ok((socket, pipes))
    }
}

/// Our end, and the one for the server.
fn socket_pair() -> io::Result<(UnixStream, OwnedFd)> {
    let (ours, its) = StdUnixStream::pair()?;
    ours.set_nonblocking(true)?;
    Ok((UnixStream::from_std(ours)?, its.into()))
}

fn send(socket: &UnixStream, descriptors: &[BorrowedFd<'_>; 4]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(4))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    attached.push(SendAncillaryMessage::ScmRights(descriptors));
    // Descriptors travel only with at least one byte.
    let byte = [IoSlice::new(b"\n")];
    sendmsg(socket, &byte, &mut attached, SendFlags::NOSIGNAL)?;
    Ok(())
}

async fn discard(mut pipe: impl AsyncRead + Unpin) -> io::Result<u64> {
    tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await
}
