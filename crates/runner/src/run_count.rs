//! The numbers of runs that can be asked for.

/// The number of runs for a quick look.
pub const QUICK: u32 = 5;
/// The number of runs before a release.
pub const RELEASE: u32 = 20;
/// The most runs of one case.
pub const MAX_RUNS: u32 = 100_000;

/// Reads a number of runs: `quick`, `release` or a number.
pub fn parse_runs(text: &str) -> Result<u32, String> {
    match text {
        "quick" => Ok(QUICK),
        "release" => Ok(RELEASE),
        _ => match text.parse() {
            Ok(runs @ 1..=MAX_RUNS) => Ok(runs),
            _ => Err(format!(
                "`iterations` is `quick`, `release` or a number from 1 to {MAX_RUNS}, not `{text}`"
            )),
        },
    }
}
