//! Output that is plain when piped, quiet once its reader has gone, and never a cause of a panic.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use super::redacting::Redacting;

/// A closed pipe is not an error: the run goes on, and its exit code and reports stay true.
pub(super) struct Output<W: Write>(Redacting<W>);

pub(super) fn stdout() -> Output<anstream::Stdout> {
    Output(Redacting::new(anstream::stdout()))
}

pub(super) fn stderr() -> Output<anstream::Stderr> {
    Output(Redacting::new(anstream::stderr()))
}

/// Writes a line on standard error. Unlike `eprintln!`, it does not panic on a full disk.
pub(super) fn note(line: impl Display) {
    // There is nowhere left to say that it could not be written.
    let _ = writeln!(stderr(), "{line}");
}

fn unless_closed<T>(written: io::Result<T>, instead: T) -> io::Result<T> {
    match written {
        Err(closed) if closed.kind() == ErrorKind::BrokenPipe => Ok(instead),
        written => written,
    }
}

impl<W: Write> Write for Output<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}
