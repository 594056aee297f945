//! Each scenario in `evals` is a test under `cargo test`.

use dryturn::prelude::*;

fn main() -> std::process::ExitCode {
    dryturn::test_main(Suite::new(refund_desk::agent()))
}
