//! One life of the program.

use std::io;
use std::sync::Arc;

use dryturn_text::brief;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;

use crate::Protocol;
use crate::bridge::Shared;
use crate::process::{Captured, Group};
use crate::protocol::{Heard, Told};

pub(crate) struct Process {
    group: Group,
    protocol: Protocol,
    input: Option<UnboundedSender<String>>,
    output: BufReader<ChildStdout>,
    partial: Captured,
    stderr: JoinHandle<io::Result<()>>,
}

impl Process {
    pub(crate) fn start(
        command: Command,
        protocol: Protocol,
        shared: Arc<Shared>,
    ) -> io::Result<Self> {
        let (group, pipes) = Group::spawn(command)?;
        let (input, lines) = unbounded_channel();
        tokio::spawn(feed(pipes.stdin, lines));
        let stderr = tokio::spawn(note(pipes.stderr, shared));
        Ok(Self {
            group,
            protocol,
            input: Some(input),
            output: BufReader::new(pipes.stdout),
            partial: Captured::default(),
            stderr,
        })
    }

    /// A program that has stopped reading shows that by how it exits.
    pub(crate) fn tell(&mut self, told: &Told<'_>) {
        let (input, text) = match (self.protocol, told) {
            (Protocol::Text, Told::Input { text }) => (self.input.take(), (*text).to_owned()),
            _ => (self.input.clone(), format!("{}\n", serde_json::json!(told))),
        };
        input.map(|input| input.send(text));
    }

    /// The next thing that it says, or what is wrong with it.
    pub(crate) async fn hear(&mut self) -> Result<Heard, String> {
        loop {
            let said = self
                .read()
                .await
                .map_err(|cause| format!("the agent could not be heard: {cause}"))?;
            if self.protocol == Protocol::Jsonl && !said.trim().is_empty() {
                return serde_json::from_str(&said).map_err(|cause| {
                    format!("the agent wrote {:?}, which is not in the protocol ({cause}); logs belong on stderr", brief(said.trim()))
                });
            }
            if self.protocol == Protocol::Jsonl && !said.is_empty() {
                continue;
            }
            let status = self.group.wait().await.map_err(|cause| cause.to_string())?;
            let _ = self
                .group
                .read_while_running(async { (&mut self.stderr).await? })
                .await;
            return match self.protocol {
                Protocol::Text if status.success() => Ok(Heard::Answer {
                    text: Some(said.trim().to_owned()),
                    data: None,
                }),
                Protocol::Text => Err(format!("the agent ended with {status}")),
                Protocol::Jsonl => {
                    Err(format!("the agent ended with {status} before its turn did"))
                }
            };
        }
    }

    /// A line, or all of the output in the text protocol. It is empty at the end.
    async fn read(&mut self) -> io::Result<String> {
        let Self {
            output,
            partial,
            group,
            protocol,
            ..
        } = self;
        let reading = async {
            match protocol {
                Protocol::Jsonl => partial.read_line(output).await,
                Protocol::Text => partial.read_to_end(output).await,
            }
        };
        group.read_while_running(reading).await?;
        Ok(partial.take())
    }

    pub(crate) async fn kill(mut self) {
        self.group.kill();
        let _ = self.group.wait().await;
    }
}

async fn feed(mut stdin: ChildStdin, mut lines: UnboundedReceiver<String>) -> io::Result<()> {
    while let Some(line) = lines.recv().await {
        stdin.write_all(line.as_bytes()).await?;
    }
    Ok(())
}

async fn note(mut stderr: ChildStderr, shared: Arc<Shared>) -> io::Result<()> {
    let mut chunk = Vec::with_capacity(8192);
    while stderr.read_buf(&mut chunk).await? > 0 {
        shared.book().note_stderr(&mut chunk);
    }
    Ok(())
}
