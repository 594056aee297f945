//! What a program writes: reading it within the limit, and showing it.

use std::io;

use dryturn_agent::MAX_RESULT_BYTES;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

const SHOWN_CHARS: usize = 2000;
const LAST_LINE_CHARS: usize = 8000;

/// Bytes from a program. A read may be dropped and taken up again, and loses nothing.
#[derive(Default)]
pub(crate) struct Captured(Vec<u8>);

impl Captured {
    /// Reads one line, with its line break.
    pub(crate) async fn read_line(&mut self, pipe: impl AsyncBufRead + Unpin) -> io::Result<()> {
        let mut bounded = pipe.take(self.room());
        bounded.read_until(b'\n', &mut self.0).await?;
        self.check_size()
    }

    pub(crate) async fn read_to_end(&mut self, pipe: impl AsyncBufRead + Unpin) -> io::Result<()> {
        let mut bounded = pipe.take(self.room());
        bounded.read_to_end(&mut self.0).await?;
        self.check_size()
    }

    /// Takes out what has been read, as text.
    pub(crate) fn take(&mut self) -> String {
        let bytes = std::mem::take(&mut self.0);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// How much may still be read. One byte past the limit shows that the limit was passed.
    fn room(&self) -> u64 {
        (MAX_RESULT_BYTES + 1).saturating_sub(self.0.len()) as u64
    }

    /// Past the limit nothing is kept.
    fn check_size(&mut self) -> io::Result<()> {
        if self.0.len() <= MAX_RESULT_BYTES {
            return Ok(());
        }
        self.0.clear();
        let limit = MAX_RESULT_BYTES >> 20;
        Err(io::Error::other(format!(
            "it wrote more than the limit of {limit} MiB"
        )))
    }
}

/// As much of the end of an agent's stderr as a failure shows: its last line, and the whole lines
/// that fit before it. That is the end of a traceback.
pub fn last_lines(output: &str) -> String {
    let output = output.trim();
    let Some((earlier, last)) = output.rsplit_once('\n') else {
        return ending(output, LAST_LINE_CHARS);
    };
    if last.chars().count() > LAST_LINE_CHARS {
        return ending(last, LAST_LINE_CHARS);
    }
    let Some((cut, _)) = earlier.char_indices().nth_back(SHOWN_CHARS) else {
        return output.to_owned();
    };
    let (_, whole_lines) = output[cut..].split_once('\n').unwrap_or_default();
    format!("…{whole_lines}")
}

/// As much of the end of a program's output as a failure shows. The cut is marked, so that what is
/// left of a secret there can be found.
pub fn last_words(output: &str) -> String {
    ending(output.trim(), SHOWN_CHARS)
}

fn ending(output: &str, chars: usize) -> String {
    match output.char_indices().nth_back(chars) {
        Some((start, _)) => format!("…{}", &output[start..]),
        None => output.to_owned(),
    }
}
