//! Waiting for a request to stop.

#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

/// Returns on Ctrl-C, on the SIGTERM with which CI cancels a job, or when the terminal closes.
pub(super) async fn interrupted() {
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = terminated() => {}
        // No signal can be listened for, which is no reason to stop.
        else => std::future::pending().await,
    }
}

#[cfg(unix)]
async fn terminated() -> Option<()> {
    let mut terminate = signal(SignalKind::terminate()).ok()?;
    if may_be_under_nohup() {
        return terminate.recv().await;
    }
    let mut hangup = signal(SignalKind::hangup()).ok()?;
    tokio::select! {
        received = terminate.recv() => received,
        received = hangup.recv() => received,
    }
}

/// `nohup` has SIGHUP ignored, and listening for it would undo that.
#[cfg(unix)]
fn may_be_under_nohup() -> bool {
    use std::io::IsTerminal;

    match ignored_signals() {
        // SIGHUP is signal 1, and so the lowest bit.
        Some(ignored) => ignored & 1 == 1,
        // `nohup` never leaves standard output on a terminal.
        None => !std::io::stdout().is_terminal(),
    }
}

/// The signals that this process ignores, a bit for each, on a system that tells.
#[cfg(unix)]
fn ignored_signals() -> Option<u128> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status
        .lines()
        .find_map(|line| line.strip_prefix("SigIgn:"))?;
    u128::from_str_radix(mask.trim(), 16).ok()
}

#[cfg(not(unix))]
async fn terminated() -> Option<()> {
    None
}
