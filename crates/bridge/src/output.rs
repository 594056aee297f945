//! What a program writes: reading it within the limit, and showing it.

use std::io;

use dryturn_agent::MAX_RESULT_BYTES;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

const SHOWN_CHARS: usize = 2000;

/// Bytes from a program. A read may be dropped and taken up again, and loses nothing.
#[derive(Default)]
pub struct Captured(Vec<u8>);

impl Captured {
    /// Reads up to and with the byte `until`, or else to the end. Past the limit it keeps nothing.
    pub async fn read(
        &mut self,
        pipe: impl AsyncBufRead + Unpin,
        until: Option<u8>,
    ) -> io::Result<()> {
        let mut bounded = pipe.take((MAX_RESULT_BYTES + 1).saturating_sub(self.0.len()) as u64);
        match until {
            Some(byte) => bounded.read_until(byte, &mut self.0).await?,
            None => bounded.read_to_end(&mut self.0).await?,
        };
        if self.0.len() > MAX_RESULT_BYTES {
            self.0.clear();
            let limit = MAX_RESULT_BYTES >> 20;
            return Err(io::Error::other(format!(
                "it wrote more than the limit of {limit} MiB"
            )));
        }
        Ok(())
    }

    /// Takes out what has been read, as text with no key in it.
    pub fn take(&mut self) -> String {
        dryturn_model::redact(String::from_utf8_lossy(&std::mem::take(&mut self.0)).into_owned())
    }
}

/// As much of the end of a program's output as a failure shows.
pub fn last_words(said: &str) -> &str {
    let said = said.trim();
    &said[said
        .char_indices()
        .nth_back(SHOWN_CHARS)
        .map_or(0, |(at, _)| at)..]
}
