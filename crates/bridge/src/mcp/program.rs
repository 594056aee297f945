//! A server that is a program, and speaks on stdin and stdout.
//!
//! The SDK's own transport skips lines that it cannot read, and its process would outlive a SIGKILL.

use std::io;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use dryturn_model::redact;
use dryturn_text::brief;
use futures_util::FutureExt;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::fault::Fault;
use crate::process::{Captured, Exit, Group, last_lines};
use crate::transport::StderrLog;

/// How long a server has to end its session, or to exit once its stdin is closed.
pub(super) const STOP_TIME: Duration = Duration::from_secs(2);
/// How long to wait for the exit status and the rest of the stderr of a server that has failed.
const STDERR_TIME: Duration = Duration::from_millis(500);

/// A server's processes, which are killed when this is dropped.
pub(super) struct ServerProgram {
    running: Mutex<Option<Running>>,
    stderr: StderrLog,
    /// How it ended, if it did so of itself.
    exit: OnceLock<Exit>,
}

struct Running {
    group: Group,
    stdin_writer: JoinHandle<()>,
    /// Keeps its stdin open once the SDK has let go, or its clean exit could be taken for a death.
    _writing_stdin: mpsc::UnboundedSender<Vec<u8>>,
    stderr_reader: JoinHandle<io::Result<()>>,
    /// Its stderr is read for as long as this lives.
    _reading_stderr: oneshot::Sender<()>,
}

impl ServerProgram {
    /// Starts the server. `fault` is told if it writes anything but messages on stdout.
    pub(super) fn start(command: Command, fault: Fault) -> io::Result<(Self, StdioTransport)> {
        let (group, pipes) = Group::spawn(command)?;
        let (outgoing, lines) = mpsc::unbounded_channel();
        let (messages, incoming) = mpsc::channel(1);
        let (reading_stderr, stop) = oneshot::channel();
        let stderr = StderrLog::default();
        tokio::spawn(async move {
            // The fault is noted before the channel closes, so that it is there for whoever wakes.
            if let Err(why) = read_messages(pipes.stdout, &messages).await {
                fault.note(why);
            }
        });
        let running = Running {
            group,
            stdin_writer: tokio::spawn(write_lines(pipes.stdin, lines)),
            _writing_stdin: outgoing.clone(),
            stderr_reader: tokio::spawn(stderr.clone().collect(pipes.stderr, stop)),
            _reading_stderr: reading_stderr,
        };
        let program = Self {
            running: Mutex::new(Some(running)),
            stderr,
            exit: OnceLock::new(),
        };
        let incoming = Arc::new(tokio::sync::Mutex::new(incoming));
        Ok((program, StdioTransport { outgoing, incoming }))
    }

    /// Closes its stdin, and kills whatever has not exited in time. It is an error if the server
    /// had ended already, or now ends badly.
    pub(super) async fn stop(&self) -> Result<(), &'static str> {
        let Some(mut running) = self.take() else {
            return Ok(());
        };
        let had_ended = running.group.wait().now_or_never().is_some();
        running.stdin_writer.abort();
        let ending = async {
            if let Ok(status) = running.group.wait().await {
                self.exit.get_or_init(|| status.into());
            }
            running.group.wait_for_all().await;
        };
        let _ = timeout(STOP_TIME, ending).await;
        // One that died just after its last answer may not have been seen to in time.
        let has_failed = matches!(self.exit.get(), Some(Exit::Failure(_) | Exit::Killed(_)));
        if !had_ended && !has_failed {
            return Ok(());
        }
        running.group.kill();
        let _ = timeout(STDERR_TIME, running.stderr_reader).await;
        Err("it died before the run was over")
    }

    /// Kills a server that has failed, and gives its [`exit_and_stderr`](Self::exit_and_stderr).
    pub(super) async fn stop_after_failure(&self) -> String {
        if let Some(mut running) = self.take() {
            if let Ok(Ok(status)) = timeout(STDERR_TIME, running.group.wait()).await {
                self.exit.get_or_init(|| status.into());
            }
            running.group.kill();
            let _ = timeout(STDERR_TIME, running.stderr_reader).await;
        }
        self.exit_and_stderr()
    }

    pub(super) fn kill(&self) {
        drop(self.take());
    }

    /// How it ended and the end of its stderr, as far as there are any, to follow a sentence.
    pub(super) fn exit_and_stderr(&self) -> String {
        let mut words = match self.exit.get() {
            Some(exit) => format!("; {}", exit.describe()),
            None => String::new(),
        };
        let said = last_lines(&self.stderr.text());
        if !said.is_empty() {
            words += &format!("; its stderr ends: {said}");
        }
        words
    }

    fn take(&self) -> Option<Running> {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        running.take()
    }
}

/// Lines are written here, so that a call which is dropped cannot leave half of one in the pipe.
async fn write_lines(mut stdin: ChildStdin, mut lines: mpsc::UnboundedReceiver<Vec<u8>>) {
    while let Some(line) = lines.recv().await {
        // A server that has died shows that by closing its stdout.
        let _ = stdin.write_all(&line).await;
    }
}

async fn read_messages(
    stdout: ChildStdout,
    messages: &mpsc::Sender<ServerJsonRpcMessage>,
) -> Result<(), String> {
    let mut stdout = BufReader::new(stdout);
    let mut captured = Captured::default();
    loop {
        let read = captured.read_line(&mut stdout).await;
        read.map_err(|cause| format!("its stdout could not be read: {cause}"))?;
        let line = captured.take();
        // Without its line break, a line is what a dying server left of a message.
        if !line.ends_with('\n') {
            return Ok(());
        }
        let line = line.trim();
        // Once the connection has ended, the rest is read only so that the server can exit.
        if line.is_empty() || messages.is_closed() {
            continue;
        }
        let message = serde_json::from_str(line).map_err(|_| {
            format!(
                "it wrote a line on stdout that is not an MCP message: `{}`; send logs to stderr",
                brief(redact(line.to_owned()))
            )
        })?;
        let _ = messages.send(message).await;
    }
}

/// The server's pipes, as the SDK uses them. A clone serves a second attempt at the handshake.
#[derive(Clone)]
pub(super) struct StdioTransport {
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    incoming: Arc<tokio::sync::Mutex<mpsc::Receiver<ServerJsonRpcMessage>>>,
}

impl StdioTransport {
    fn queue(&self, message: &ClientJsonRpcMessage) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.outgoing
            .send(line)
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

impl Transport<RoleClient> for StdioTransport {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(self.queue(&message))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.lock().await.recv().await
    }

    /// The pipes belong to the [`ServerProgram`].
    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
