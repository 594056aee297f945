//! A run for each conversation in a scenario's transcripts.

use std::path::Path;

use dryturn_results::{Failure, RunResult};
use dryturn_trajectory::{Record, import_file, import_file_with_model_input};

use super::conclude;
use super::pipeline::perform;
use super::resources::Resources;
use super::trial::Plain;
use crate::scenario::Case;
use crate::subject::Log;

/// Grades every conversation. A file that cannot be read is one errored run.
pub(crate) async fn grade_logs(case: &Case, resources: &Resources) -> Vec<RunResult> {
    let mut runs = Vec::new();
    for file in &case.scenario.transcripts {
        let records = match read(file, case.reads_model_input()).await {
            Ok(records) => records,
            Err(why) => {
                runs.push(conclude::never_began(Failure::error(
                    &case.scenario.place,
                    why,
                )));
                continue;
            }
        };
        let has_several = records.len() > 1;
        for (number, record) in (1..).zip(records) {
            let iteration = runs.len() as u32 + 1;
            let mut run = perform(case, &Log::new(record), &Plain, iteration, resources).await;
            let mut source = file.display().to_string();
            if has_several {
                source += &format!(" (run {number})");
            }
            run.source = Some(source);
            runs.push(run);
        }
    }
    runs
}

async fn read(file: &Path, with_model_input: bool) -> Result<Vec<Record>, String> {
    let file = file.to_owned();
    let import = move || {
        if with_model_input {
            import_file_with_model_input(file)
        } else {
            import_file(file)
        }
    };
    match tokio::task::spawn_blocking(import).await {
        Ok(imported) => imported.map_err(|cause| cause.to_string()),
        Err(panic) => Err(panic.to_string()),
    }
}
