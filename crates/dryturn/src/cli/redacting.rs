//! Output from which secrets, and commands to a CI runner, are removed.

use std::io::{self, Write};

use dryturn_model::redact_bytes;
use dryturn_report::inert_json;

/// Writes whole lines, since a secret may arrive in several pieces.
pub(super) struct Redacting<W: Write> {
    out: W,
    unwritten: Vec<u8>,
}

impl<W: Write> Redacting<W> {
    pub(super) fn new(out: W) -> Self {
        Self {
            out,
            unwritten: Vec::new(),
        }
    }

    fn pass_on(&mut self) -> io::Result<()> {
        let without_secrets = redact_bytes(&self.unwritten);
        let written = self.out.write_all(&inert_json(&without_secrets));
        self.unwritten.clear();
        written
    }
}

impl<W: Write> Write for Redacting<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(last_break) = bytes.iter().rposition(|byte| *byte == b'\n') else {
            self.unwritten.extend_from_slice(bytes);
            return Ok(bytes.len());
        };
        self.unwritten.extend_from_slice(&bytes[..=last_break]);
        self.pass_on()?;
        Ok(last_break + 1)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pass_on()?;
        self.out.flush()
    }
}

impl<W: Write> Drop for Redacting<W> {
    fn drop(&mut self) {
        // There is nowhere left to report that the last line could not be written.
        let _ = self.flush();
    }
}
