//! What the picture formats have in common: the names of chroma layouts, and the limit on size.

use std::io;

use raddle::pixel::MAX_SIDE;

/// The most pixels in a picture, so that a bad header cannot ask for all memory.
const MAX_PIXELS: u64 = 1 << 28;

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
