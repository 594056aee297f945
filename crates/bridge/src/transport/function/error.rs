//! Why a wrapped tool gave no result.

use std::fmt;

/// Why a call through a [`ToolWrapper`](crate::ToolWrapper) has no result.
///
/// ```
/// use std::io;
///
/// use dryturn_bridge::CallError;
///
/// let lost = CallError::<io::Error>::TimedOut("the request timed out".to_owned());
/// assert_eq!(lost.into_own(io::Error::other).to_string(), "the request timed out");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallError<E> {
    /// The tool's own body returned this error.
    Own(E),
    /// A stub, a fault or a gate failed the call, with this message.
    Failed(String),
    /// A fault lost the result of a call that has acted.
    TimedOut(String),
}

impl<E> CallError<E> {
    /// The error in the tool's own type, which `from_message` makes if the body did not.
    pub fn into_own(self, from_message: impl FnOnce(String) -> E) -> E {
        match self {
            Self::Own(error) => error,
            Self::Failed(message) | Self::TimedOut(message) => from_message(message),
        }
    }
}

impl<E: fmt::Display> fmt::Display for CallError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Own(error) => error.fmt(f),
            Self::Failed(message) | Self::TimedOut(message) => f.write_str(message),
        }
    }
}

impl<E: fmt::Display + fmt::Debug> std::error::Error for CallError<E> {}
