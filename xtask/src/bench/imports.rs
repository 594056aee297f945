//! Reading each kind of transcript.

use dryturn::trajectory::Trajectory;

use super::figure::{print_growth, timed};
use super::rig::Rig;
use crate::transcripts::FORMATS;

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    for (format, write) in FORMATS {
        let mut library = Vec::new();
        let mut processes = Vec::new();
        for count in [10, 10_000, 100_000] {
            let text = write(count).to_string();
            library.push(timed(|| {
                Ok(text.parse::<Trajectory>()?.calls.len() == count)
            })?);
            rig.write("log.json", text)?;
            processes.push(rig.dryturn(&["trajectory", "log.json"], 0)?);
        }
        print_growth(
            &format!("`dryturn trajectory`, 10, 10,000 and 100,000 calls of {format}"),
            &processes,
        );
        print_growth("The same in the library", &library);
    }
    Ok(())
}
