//! Reading each kind of transcript.

use dryturn::trajectory::Trajectory;

use super::figure::{print_growth, timed};
use super::long_logs::SmallLog;
use super::rig::Rig;
use crate::transcripts::FORMATS;

pub(super) fn run(rig: &Rig) -> anyhow::Result<()> {
    time_every_importer()?;
    time_the_command(rig)
}

fn time_every_importer() -> anyhow::Result<()> {
    for log in SmallLog::all()? {
        let mut figures = Vec::new();
        for count in [2_000, 20_000] {
            let text = log.with_calls(count)?;
            figures.push(timed(|| {
                Ok(text.parse::<Trajectory>()?.calls.len() == count)
            })?);
        }
        let work = format!(
            "Importing one run of 2,000 and 20,000 calls like `{}`",
            log.name
        );
        print_growth(&work, &figures);
    }
    Ok(())
}

fn time_the_command(rig: &Rig) -> anyhow::Result<()> {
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
