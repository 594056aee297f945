//! The real binary, in throwaway projects.
#![allow(clippy::unwrap_used)]

mod eval;
mod init;
#[cfg(target_os = "linux")]
mod limits;
mod live;
mod merge_and_compare;
mod paths;
#[cfg(feature = "postgres")]
mod postgres;
mod project;
mod provider;
mod rates;
mod reports;
mod show;
mod stored;
