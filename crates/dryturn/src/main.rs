//! The `dryturn` command.

fn main() -> std::process::ExitCode {
    dryturn::Cli::new("dryturn").main()
}
