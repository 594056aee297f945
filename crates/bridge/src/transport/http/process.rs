//! The processes of a service that is started for a run.

use std::io;
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::process::{ChildStdin, Command};

use super::port::Port;
use crate::process::Group;
use crate::transport::StderrLog;
use crate::transport::program::{is_own_error, spawn};
use crate::transport::stderr::StderrReader;

/// How often to try a port on which nothing listens yet.
const POLL: Duration = Duration::from_millis(10);

/// A service's process group, which is killed when this is dropped.
pub(super) struct Process {
    group: Group,
    port: Port,
    stderr: StderrReader,
    /// Some servers stop when their input is closed.
    _stdin: ChildStdin,
}

impl Process {
    pub(super) fn start(command: Command, port: Port, stderr: StderrLog) -> io::Result<Self> {
        let (group, mut pipes) = spawn(command)?;
        tokio::spawn(
            async move { tokio::io::copy(&mut pipes.stdout, &mut tokio::io::sink()).await },
        );
        Ok(Self {
            group,
            port,
            stderr: stderr.read(pipes.stderr),
            _stdin: pipes.stdin,
        })
    }

    /// Waits until it accepts connections at `host`. Nothing is sent on them.
    pub(super) async fn wait_until_listening(&mut self, host: &str) -> Result<(), String> {
        let port = self.port.number;
        let listening = async {
            while TcpStream::connect((host, port)).await.is_err() {
                tokio::time::sleep(POLL).await;
            }
        };
        tokio::select! {
            biased;
            how = self.exit() => return Err(format!("{how} before it listened on DRYTURN_PORT")),
            () = listening => {}
        }
        #[cfg(target_os = "linux")]
        if self
            .ask_proc(move |group| super::owner::has_listener_outside(port, group))
            .await
        {
            return Err(format!(
                "port {port} is held by a process outside the service's process group, so nothing \
                 was sent to it; `run` must keep the server in the foreground, and not hand it to \
                 a daemon or a container"
            ));
        }
        Ok(())
    }

    /// Waits for its first process to exit, and says how that went.
    pub(super) async fn exit(&mut self) -> String {
        match self.group.wait().await {
            Ok(status) => format!("the service ended with {status}"),
            Err(cause) => format!("the service was lost ({cause})"),
        }
    }

    /// Waits for its first process to exit, and says whether that was with an error of its own.
    pub(super) async fn exits_with_own_error(&mut self) -> bool {
        self.group.wait().await.is_ok_and(is_own_error)
    }

    /// What it writes on stderr from now on explains nothing about the run, and is dropped.
    pub(super) async fn stop_logging(&mut self) {
        self.stderr.stop().await;
    }

    /// Asks all its processes to end, as a deployment would, and waits until they have.
    pub(super) async fn terminate(&mut self) {
        self.group.terminate();
        #[cfg(target_os = "linux")]
        {
            let _ = self.group.wait().await;
            while !self.ask_proc(super::owner::has_ended).await {
                if tokio::time::timeout(10 * POLL, self.group.wait_for_all())
                    .await
                    .is_ok()
                {
                    return;
                }
            }
        }
        #[cfg(not(target_os = "linux"))]
        self.group.wait_for_all().await;
    }

    /// Kills its process group, and waits for the end of its stderr to reach the log.
    pub(super) async fn kill(&mut self) {
        self.group.kill();
        let _ = self.group.wait().await;
        self.stderr.finish(&mut self.group).await;
    }

    /// Asks `question` about its process group, off the runtime.
    #[cfg(target_os = "linux")]
    async fn ask_proc(&mut self, question: impl FnOnce(u32) -> bool + Send + 'static) -> bool {
        let Some(group) = self.group.id() else {
            return false;
        };
        let asking = tokio::task::spawn_blocking(move || question(group));
        asking.await.unwrap_or_default()
    }
}
