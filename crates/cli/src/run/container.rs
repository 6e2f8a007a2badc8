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
/// A longer extension is not taken for the name of a format. `mktemp` makes such extensions.
const LONGEST_EXTENSION: usize = 5;

impl Container {
    pub(super) fn named(path: &Path) -> Option<Self> {
        let known = [("png", Self::Png), ("apng", Self::Png), ("y4m", Self::Y4m)];
        known.into_iter().find(|row| files::has_extension(path, row.0)).map(|row| row.1)
    }

    /// The format that an output's name asks for, if any. A name such as `out.jpg` is an error, and
    /// must not get PNG data. There are too many formats to list, so any short extension that is
    /// not [`NEUTRAL`] counts as one.
    pub(super) fn of_output(path: &Path) -> Result<Option<Self>> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let names_format = extension.len() <= LONGEST_EXTENSION
            && extension.contains(|c: char| c.is_ascii_alphabetic())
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
