//! A running program, spoken to on its stdin and stdout.

use std::io;
use std::process::ExitStatus;

use dryturn_text::quoted;
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::program::is_own_error;
use super::protocol::AfterTheEnd;
use super::stderr::StderrReader;
use super::{FromProgram, Program, Protocol, StderrLog, ToProgram};
use crate::process::{Captured, Group};

/// One launch of a program. Its whole process group is killed when this is dropped.
pub(crate) struct Child {
    group: Group,
    protocol: Protocol,
    /// `None` once its stdin is closed.
    stdin: Option<UnboundedSender<String>>,
    stdout: BufReader<ChildStdout>,
    /// What has been read of the next message.
    partial: Captured,
    stderr: StderrReader,
    /// The work that it last said was still going, after its input was closed.
    pub(crate) pending: Vec<String>,
}

impl Child {
    /// Starts `program`, pointed at the endpoints under `url`.
    pub(crate) async fn start(
        program: &Program,
        url: &str,
        recovering: bool,
        stderr: StderrLog,
    ) -> io::Result<Self> {
        let (group, pipes) = program.start(url, recovering).await?;
        let (stdin, queued) = unbounded_channel();
        tokio::spawn(write_queued(pipes.stdin, queued));
        Ok(Self {
            group,
            protocol: program.protocol,
            stdin: Some(stdin),
            stdout: BufReader::new(pipes.stdout),
            partial: Captured::default(),
            stderr: stderr.read(pipes.stderr),
            pending: Vec::new(),
        })
    }

    pub(crate) fn send(&mut self, message: &ToProgram<'_>) {
        if self.protocol == Protocol::Text
            && let ToProgram::Input { text } = message
        {
            self.write((*text).to_owned());
            self.stdin = None;
        } else {
            self.write(format!("{}\n", serde_json::json!(message)));
        }
    }

    fn write(&self, text: String) {
        if let Some(stdin) = &self.stdin {
            // A program that has stopped reading shows that by how it exits.
            let _ = stdin.send(text);
        }
    }

    /// Its next message, or what is wrong with it. This may be dropped and called again.
    pub(crate) async fn receive(&mut self) -> Result<FromProgram, String> {
        match self.protocol {
            Protocol::Text => self.receive_text().await,
            Protocol::Jsonl => self.receive_line().await,
        }
    }

    async fn receive_text(&mut self) -> Result<FromProgram, String> {
        let reading = self.partial.read_to_end(&mut self.stdout);
        self.group
            .read_while_running(reading)
            .await
            .map_err(unreadable)?;
        let status = self.wait().await.map_err(|cause| cause.to_string())?;
        if !status.success() {
            return ended(status, format!("the agent ended with {status}"));
        }
        Ok(FromProgram::Answer {
            text: Some(self.partial.take().trim().to_owned()),
            data: None,
        })
    }

    async fn receive_line(&mut self) -> Result<FromProgram, String> {
        loop {
            let reading = self.partial.read_line(&mut self.stdout);
            self.group
                .read_while_running(reading)
                .await
                .map_err(unreadable)?;
            let line = self.partial.take();
            if line.is_empty() {
                let status = self.wait().await.map_err(|cause| cause.to_string())?;
                let why = format!("the agent ended with {status} before its turn did");
                return ended(status, why);
            }
            if line.trim().is_empty() {
                continue;
            }
            return serde_json::from_str(&line).map_err(|cause| {
                format!(
                    "the agent wrote {}, which is not in the protocol ({cause}); \
                     logs belong on stderr",
                    quoted(line.trim())
                )
            });
        }
    }

    /// Closes its input, and waits for its whole process group to end. How it exits, and all that it
    /// writes from now on but `pending` lines, explain nothing about the run and are dropped.
    pub(crate) async fn let_end(&mut self) {
        self.stderr.stop().await;
        self.stdin = None;
        let drain_stdout = async {
            while self.partial.read_line(&mut self.stdout).await.is_ok() {
                let line = self.partial.take();
                if line.is_empty() {
                    break;
                }
                if let Ok(AfterTheEnd::Pending { work }) = serde_json::from_str(&line) {
                    self.pending = work;
                }
            }
            let _ = tokio::io::copy(&mut self.stdout, &mut tokio::io::sink()).await;
            std::future::pending().await
        };
        tokio::select! {
            () = self.group.wait_for_all() => {}
            () = drain_stdout => {}
        }
    }

    /// Kills its process group, and waits for the program to exit.
    pub(crate) async fn kill(mut self) {
        self.group.kill();
        let _ = self.wait().await;
    }

    /// Waits for it to exit, and for the end of its stderr to reach the log.
    async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.group.wait().await?;
        self.stderr.finish(&mut self.group).await;
        Ok(status)
    }
}

fn unreadable(cause: io::Error) -> String {
    format!("the agent could not be heard: {cause}")
}

async fn write_queued(
    mut stdin: ChildStdin,
    mut queued: UnboundedReceiver<String>,
) -> io::Result<()> {
    while let Some(text) = queued.recv().await {
        stdin.write_all(text.as_bytes()).await?;
    }
    Ok(())
}

/// What comes of a program that ended with `status` and no answer.
fn ended(status: ExitStatus, why: String) -> Result<FromProgram, String> {
    if is_own_error(status) {
        Ok(FromProgram::Exited(why))
    } else {
        Err(why)
    }
}
