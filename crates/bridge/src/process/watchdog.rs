//! Ending our programs when this process dies with no chance to, as it does of SIGKILL.
//!
//! One shell reads a pipe whose other end only this process holds. However this process ends, the
//! system closes the pipe, and the shell kills the groups that it was told of. A parent-death signal
//! would not do: it reaches no grandchild, and it fires when the spawning thread ends.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use uuid::Uuid;

/// Marks a program and all its descendants as this process's.
const OWNER_VARIABLE: &str = "DRYTURN_OWNER";

/// It starts with the first program. A system with no shell has none.
static WATCHDOG: LazyLock<Option<Watchdog>> = LazyLock::new(|| Watchdog::start().ok());

struct Watchdog {
    shell: Child,
    owner: String,
}

impl Watchdog {
    fn start() -> io::Result<Self> {
        let owner = Uuid::new_v4().to_string();
        let shell = Command::new("/bin/sh")
            .args(["-c", include_str!("watchdog.sh"), "dryturn-watchdog"])
            .arg(format!("{OWNER_VARIABLE}={owner}"))
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // A signal to our whole group must not take the watchdog with it.
            .process_group(0)
            .spawn()?;
        Ok(Self { shell, owner })
    }
}

/// Has the watchdog kill whatever `command` starts, even if that leaves its group.
pub(super) fn mark(command: &mut tokio::process::Command) {
    if let Some(watchdog) = &*WATCHDOG {
        command.env(OWNER_VARIABLE, &watchdog.owner);
    }
}

/// A process group that the watchdog kills if this process ends before this is dropped.
pub(crate) struct Watched(u32);

impl Watched {
    pub(crate) fn new(group: u32) -> Self {
        tell("started", group);
        Self(group)
    }

    #[cfg(target_os = "linux")]
    pub(super) fn group(&self) -> u32 {
        self.0
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        tell("ended", self.0);
    }
}

fn tell(event: &str, group: u32) {
    if let Some(watchdog) = &*WATCHDOG
        && let Some(mut pipe) = watchdog.shell.stdin.as_ref()
    {
        // One short write is atomic, so threads need no lock. It fails only if someone has killed
        // the watchdog, and groups are then still killed when they are dropped.
        let _ = pipe.write_all(format!("{event} {group}\n").as_bytes());
    }
}
