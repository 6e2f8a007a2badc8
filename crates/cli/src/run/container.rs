//! The file formats of `raddle run`, and which of them a name asks for.

use std::path::Path;

use crate::{Error, Result, files};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Container {
    Png,
    Y4m,
}

/// Extensions that are given to files of any format.
const NEUTRAL: [&str; 12] =
    ["bak", "bin", "dat", "data", "fifo", "new", "old", "out", "part", "pipe", "temp", "tmp"];
/// An extension with more letters names no format. `mktemp` makes such ones.
const LONGEST_EXTENSION: usize = 5;

impl Container {
    pub(super) fn named(path: &Path) -> Option<Self> {
        let known = [("png", Self::Png), ("apng", Self::Png), ("y4m", Self::Y4m)];
        known.into_iter().find(|row| files::has_extension(path, row.0)).map(|row| row.1)
    }

    /// The format that an output's name asks for, if it asks for any. There are too many formats to
    /// list those that we cannot write, so any short extension counts as one unless it is known not to.
    pub(super) fn of_output(path: &Path) -> Result<Option<Self>> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let names_format = extension.len() <= LONGEST_EXTENSION
            && extension.contains(|it: char| it.is_ascii_alphabetic())
            && !NEUTRAL.contains(&&*extension);
        match Self::named(path) {
            None if names_format => Err(Error::usage(format!(
                "cannot write {}: the formats are PNG and Y4M, not {extension}; \
                 name the output *.png or *.y4m, or pipe `-o -` into a converter",
                path.display()
            ))),
            container => Ok(container),
        }
    }
}
