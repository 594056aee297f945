use dryturn::prelude::*;

fn main() -> std::process::ExitCode {
    let suite = Suite::new(refund_desk::agent());
    Cli::new("cargo xtask").suite(suite).main()
}
