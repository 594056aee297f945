#![doc = include_str!("../README.md")]

mod files;
mod wording;

pub use files::{MAX_STORED_BYTES, read_text, read_versioned};
pub use wording::{
    brief, counted, did_you_mean, listed, may_be_typo_of, no_such, panic_message, panicked, quoted,
    times,
};
