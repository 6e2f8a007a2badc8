//! Reads and writes TIFF, as gray or RGB of 8 or 16 bits or of floats. Each page is a frame.
//!
//! `read` and `write` handle the pixels. `tags` passes the other tags from a TIFF to a TIFF.

mod read;
mod tags;
mod write;

use std::io::{
    self,
    ErrorKind::{UnexpectedEof, Unsupported},
};

use tiff::TiffError;

use super::invalid;
pub(super) use read::Reader;
pub(crate) use tags::Tags;
pub(crate) use write::Pages;
pub(super) use write::{encode, exif_with_orientation};

/// Whether a file with these first bytes is a BigTIFF, whose offsets have 64 bits.
pub(super) fn is_big(magic: &[u8]) -> bool {
    magic.starts_with(b"II+\0") || magic.starts_with(b"MM\0+")
}

fn unsupported(what: impl std::fmt::Display) -> TiffError {
    io::Error::new(Unsupported, format!("the TIFF is not supported: {what}")).into()
}

fn damaged(error: TiffError) -> io::Error {
    match error {
        TiffError::IoError(error) if matches!(error.kind(), UnexpectedEof | Unsupported) => error,
        TiffError::UnsupportedError(what) => damaged(unsupported(what)),
        TiffError::FormatError(why) => invalid(format!("the TIFF is damaged: {why}")),
        _ => invalid(format!("the TIFF is damaged: {error}")),
    }
}
