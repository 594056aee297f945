//! The `dryturn` command.

/// A fifth of a scripted run is spent allocating, so the binary brings a faster allocator, which
/// SQLite uses too. Programs that embed the library keep their own.
#[cfg(all(feature = "mimalloc", target_os = "linux"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    dryturn::Cli::new("dryturn").main()
}
