//! How a command fails: what it prints, and its exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The text for standard error, and the exit status.
#[derive(Debug)]
pub(crate) struct Error {
    text: String,
    status: u8,
}

impl Error {
    /// The work failed, for this reason.
    pub(crate) fn new(reason: impl Display) -> Self {
        Self::rendered(format!("error: {reason}"))
    }

    /// The work failed, and `text` holds a compiler's diagnostics.
    pub(crate) fn rendered(text: impl Into<String>) -> Self {
        Self { text: text.into(), status: 1 }
    }

    /// The command line is wrong.
    pub(crate) fn usage(reason: impl Display) -> Self {
        Self { status: 2, ..Self::new(reason) }
    }

    /// The output at `path` is one of the inputs.
    pub(crate) fn overwrites_input(path: &Path) -> Self {
        Self::new(format_args!("{} is the input, and would be overwritten", path.display()))
    }

    /// The reasons were already printed, and only this status is left to give.
    pub(crate) fn silent(status: u8) -> Self {
        Self { text: String::new(), status }
    }

    /// Has `reword` write the message anew, from its reason and whether the command line is to blame.
    /// The status becomes 1. An error without a message stays as it is.
    pub(crate) fn reworded(self, reword: impl FnOnce(&str, bool) -> String) -> Self {
        match self.text.strip_prefix("error: ") {
            Some(reason) => Self::rendered(reword(reason, self.status == 2)),
            None => self,
        }
    }

    /// An `action` such as "read" failed. A closed pipe needs no message, and gets the status that
    /// a shell gives a program killed by `SIGPIPE`.
    pub(crate) fn io(action: &str, path: &Path, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::silent(141),
            _ => Self::new(format_args!("cannot {action} {}: {error}", path.display())),
        }
    }

    pub(crate) fn report(self) -> ExitCode {
        note(&self.text);
        self.status.into()
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<raddle::pixel::Error> for Error {
    fn from(error: raddle::pixel::Error) -> Self {
        match error {
            raddle::pixel::Error::Program(diagnostics) => Self::rendered(diagnostics),
            _ => Self::new(error),
        }
    }
}

impl From<raddle::compute::Error> for Error {
    fn from(error: raddle::compute::Error) -> Self {
        if error.has_place() { Self::rendered(error.to_string()) } else { Self::new(error) }
    }
}

/// Prints `text`, unless it is empty, as lines on standard error.
pub(crate) fn note(text: &str) {
    if !text.is_empty() {
        // There is nowhere left to report a failure to.
        _ = writeln!(io::stderr(), "{}", text.trim_end());
    }
}
