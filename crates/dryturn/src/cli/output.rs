//! Standard output that is plain when piped, and quiet once its reader has gone.

use std::io::{self, ErrorKind, Write};

use anstream::AutoStream;

/// A closed pipe is not an error: the run goes on, and its exit code and reports stay true.
pub(super) struct Stdout(io::LineWriter<AutoStream<io::Stdout>>);

pub(super) fn stdout() -> Stdout {
    Stdout(io::LineWriter::new(anstream::stdout()))
}

fn unless_closed<T>(written: io::Result<T>, instead: T) -> io::Result<T> {
    match written {
        Err(closed) if closed.kind() == ErrorKind::BrokenPipe => Ok(instead),
        written => written,
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}
