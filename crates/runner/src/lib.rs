//! What repeated runs say about a success rate.
//!
//! ```
//! use dryturn_runner::Rate;
//!
//! let rate = Rate { passed: 16, failed: 3, errored: 1 };
//! let (low, high) = rate.interval().unwrap();
//! assert_eq!(format!("{low:.3} to {high:.3}"), "0.584 to 0.919");
//! ```

mod rate;

pub use rate::Rate;
