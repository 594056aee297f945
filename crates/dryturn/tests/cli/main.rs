//! The real binary, in throwaway projects.
#![allow(clippy::unwrap_used)]

mod eval;
mod live;
mod paths;
mod project;
mod provider;
mod rates;
mod show;
