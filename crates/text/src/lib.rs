#![doc = include_str!("../README.md")]

mod files;
mod wording;

pub use files::{MAX_STORED_BYTES, read_text, read_versioned};
pub use wording::{
    brief, counted, did_you_mean, is_one_slip_from, listed, no_such, panic_message, panicked,
    quoted, times,
};
