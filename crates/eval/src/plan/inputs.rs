//! What a scenario's runs rest on besides its own text. It differs between machines, so it is no
//! part of a plan's fingerprint.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use dryturn_model::{ModelProvider, dummy_for};
use uuid::Uuid;

use crate::checks::{Check, Probe};
use crate::digest::digest;
use crate::scenario::Case;

/// A hash of the files and variables that `case` reads, or no text if it reads none. Secrets are
/// left out, and so are goldens that are being updated.
pub(super) fn fingerprint(case: &Case, update_goldens: bool) -> String {
    let mut inputs = case.setup.environment().outside_values();
    inputs.extend(case.setup.subject().outside_values());
    for server in case.mcp_servers().into_values() {
        inputs.extend(server.outside_values());
    }
    if case.may_spend() {
        for name in ModelProvider::url_variables() {
            if let Ok(url) = std::env::var(name) {
                inputs.push(format!("{name}={}", dummy_for(name, &url).unwrap_or(url)));
            }
        }
    }
    for file in &case.scenario.transcripts {
        inputs.push(format!("{:?}", file_digest(file).ok()));
    }
    for part in case.scenario.checks.iter().flat_map(Check::parts) {
        if let Some(Probe::Golden(golden)) = part.probe()
            && !(update_goldens && part.may_set_a_golden())
        {
            inputs.push(format!("{:?}", file_digest(&golden.path).ok()));
        }
    }
    if inputs.is_empty() {
        return String::new();
    }
    digest(&format!("{inputs:?}")).simple().to_string()
}

fn file_digest(path: &Path) -> io::Result<Uuid> {
    // Reading a pipe or a device could take what the run needs, or never end.
    if !path.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut file = BufReader::new(File::open(path)?);
    let mut digest = Uuid::nil();
    loop {
        let part = file.fill_buf()?;
        if part.is_empty() {
            return Ok(digest);
        }
        digest = Uuid::new_v5(&digest, part);
        let length = part.len();
        file.consume(length);
    }
}
