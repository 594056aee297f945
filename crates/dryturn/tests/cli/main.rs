//! The real binary, in throwaway projects.
#![allow(clippy::unwrap_used)]

mod eval;
mod project;
mod show;
