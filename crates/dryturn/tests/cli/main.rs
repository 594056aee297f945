//! The real binary, in throwaway projects.
#![allow(clippy::unwrap_used)]

mod eval;
mod paths;
mod project;
mod show;
