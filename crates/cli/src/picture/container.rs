//! The file formats: which of them a name asks for, and which samples each holds.

use std::fmt;
use std::path::Path;

use raddle::pixel::{Family, Sample, Shape};

use crate::{Error, Result, files};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Container {
    Png,
    Jpeg,
    Tiff,
    Exr,
    Pbm,
    Pgm,
    Ppm,
    /// PGM or PPM, whichever suits the picture.
    Pnm,
    Pam,
    Y4m,
}

use Container::*;

/// Each format, with its name and its extensions.
const TABLE: [(Container, &str, &[&str]); 10] = [
    (Png, "PNG", &["png", "apng"]),
    (Jpeg, "JPEG", &["jpg", "jpeg", "jpe", "jfif"]),
    (Tiff, "TIFF", &["tif", "tiff"]),
    (Exr, "OpenEXR", &["exr"]),
    (Pbm, "PBM", &["pbm"]),
    (Pgm, "PGM", &["pgm"]),
    (Ppm, "PPM", &["ppm"]),
    (Pnm, "PNM", &["pnm"]),
    (Pam, "PAM", &["pam"]),
    (Y4m, "Y4M", &["y4m"]),
];

/// Extensions that are given to files of any format.
const NEUTRAL: [&str; 12] =
    ["bak", "bin", "dat", "data", "fifo", "new", "old", "out", "part", "pipe", "temp", "tmp"];
/// A longer extension is not taken for the name of a format. `mktemp` makes such extensions.
const LONGEST_EXTENSION: usize = 5;

impl Container {
    pub(crate) fn named(path: &Path) -> Option<Self> {
        let matches = |extension: &&str| files::has_extension(path, extension);
        TABLE.iter().find(|row| row.2.iter().any(matches)).map(|row| row.0)
    }

    /// The format that an output's name asks for, if any. A name such as `out.webp` is an error,
    /// and must not get PNG data. There are too many formats to list, so any short extension that
    /// is not [`NEUTRAL`] counts as one.
    pub(crate) fn of_output(path: &Path) -> Result<Option<Self>> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let names_format = extension.len() <= LONGEST_EXTENSION
            && extension.contains(|c: char| c.is_ascii_alphabetic())
            && !extension.contains('%')
            && !NEUTRAL.contains(&&*extension);
        match Self::named(path) {
            None if names_format => Err(Error::usage(format!(
                "cannot write {}: the formats are {}, not {extension}; \
                 name one of those, or pipe `-o -` into a converter",
                path.display(),
                TABLE.map(|row| row.2[0]).join(", "),
            ))),
            container => Ok(container),
        }
    }

    /// The format of a blank clip that is made for this container.
    pub(crate) fn blank_format(self) -> &'static str {
        match self {
            Y4m => "yuv420p8",
            Exr => "rgbs",
            Pbm | Pgm => "gray8",
            _ => "rgb8",
        }
    }

    /// What it holds, in words.
    pub(crate) fn contents(self) -> &'static str {
        match self {
            Png | Ppm | Pnm | Pam => "gray or RGB of 8 or 16 bits",
            Jpeg => "gray or RGB of 8 bits",
            Tiff => "gray or RGB of 8 or 16 bits or of floats",
            Exr => "gray or RGB of floats",
            Pbm => "black and white, from gray of 8 bits",
            Pgm => "gray of 8 or 16 bits",
            Y4m => super::Y4M_CONTENTS,
        }
    }

    /// The shape in which it stores a frame with the least loss. There is none if the colours would
    /// have to be converted.
    pub(crate) fn nearest(self, shape: Shape) -> Option<Shape> {
        let family = match (self, shape.family) {
            (Ppm, Family::Gray) => Family::Rgb,
            (Y4m, Family::Yuv) => Family::Yuv,
            (_, Family::Yuv) | (Y4m | Pbm | Pgm, Family::Rgb) => return None,
            (_, family) => family,
        };
        let sample = match (self, shape.sample) {
            (Jpeg | Pbm, _) => Sample::Integer(8),
            // A half has 11 significant bits.
            (Exr, Sample::Integer(..=11)) => Sample::Half,
            (Exr, Sample::Integer(_)) => Sample::Float,
            (Exr | Tiff, Sample::Half | Sample::Float) => shape.sample,
            (Y4m, Sample::Half | Sample::Float) if family == Family::Yuv => shape.sample,
            (Y4m, Sample::Integer(bits)) => Sample::Integer(bits.clamp(8, 16)),
            (_, Sample::Integer(..=8)) => Sample::Integer(8),
            _ => Sample::Integer(16),
        };
        Some(Shape { family, sample, ..shape })
    }

    pub(crate) fn is_netpbm(self) -> bool {
        matches!(self, Pbm | Pgm | Ppm | Pnm | Pam)
    }
}

impl fmt::Display for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(TABLE.iter().find(|row| row.0 == *self).expect("all are listed").1)
    }
}
