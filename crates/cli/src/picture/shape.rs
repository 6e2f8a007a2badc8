//! The sizes and layouts that a picture may have, and the error for a file that breaks a rule.

use std::io;

use raddle::pixel::MAX_SIDE;

/// The most pixels in a picture, so that a bad header cannot ask for all memory.
pub(super) const MAX_PIXELS: u64 = 1 << 28;

/// What Y4M holds, in words.
pub(crate) const Y4M_CONTENTS: &str = "gray or YUV of 8 to 16 bits, or YUV of floats";

/// The names of chroma layouts, with how often each halves the width and the height.
pub(crate) const CHROMA: [(&str, [u8; 2]); 6] = [
    ("420", [1, 1]),
    ("422", [1, 0]),
    ("444", [0, 0]),
    ("411", [2, 0]),
    ("410", [2, 2]),
    ("440", [0, 1]),
];

pub(crate) fn invalid(reason: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason.into())
}

pub(crate) fn check_size(width: u32, height: u32) -> io::Result<()> {
    let pixels = u64::from(width) * u64::from(height);
    if (1..=MAX_PIXELS).contains(&pixels) && width.max(height) <= MAX_SIDE {
        return Ok(());
    }
    Err(invalid(format!(
        "a picture cannot be {width}x{height}: it has 1 to {MAX_PIXELS} pixels, \
         and at most {MAX_SIDE} on a side"
    )))
}
