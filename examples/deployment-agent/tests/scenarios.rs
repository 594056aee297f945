//! Each scenario as a test of its own.

fn main() -> std::process::ExitCode {
    dryturn::test_main(deployment_agent::suite())
}
