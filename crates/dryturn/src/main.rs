//! The `dryturn` command.

/// A fifth of a scripted run is spent allocating. This serves SQLite too, and only in this binary.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    dryturn::Cli::new("dryturn").main()
}
