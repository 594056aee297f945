//! The real binary, in throwaway projects.
#![allow(clippy::unwrap_used)]

mod ci_commands;
mod coverage;
#[cfg(unix)]
mod environment;
mod eval;
mod explored;
#[cfg(target_os = "linux")]
mod full_disk;
mod init;
mod injection;
#[cfg(target_os = "linux")]
mod kept_runs;
#[cfg(target_os = "linux")]
mod limits;
mod live;
mod merge_and_compare;
mod messages;
mod paths;
#[cfg(feature = "postgres")]
mod postgres;
mod project;
mod provider;
#[cfg(target_os = "linux")]
mod python;
mod rates;
mod reports;
mod resume_and_replay;
#[cfg(unix)]
mod secrets;
mod show;
#[cfg(target_os = "linux")]
mod signals;
#[cfg(unix)]
mod stale_evidence;
mod stored;
mod users;
