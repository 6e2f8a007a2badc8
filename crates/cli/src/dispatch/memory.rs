//! Memory for a buffer or an image, as a GPU's would be: aligned, and really there.

use std::io::{self, Read};
use std::ops::{Deref, DerefMut};

/// The size of a cache line and of the widest vector, so that no aligned load is split.
const ALIGNMENT: usize = 64;

/// Aligned bytes whose pages have all been written, so that a dispatch takes no page faults.
pub(super) struct Memory {
    padded: Vec<u8>,
    start: usize,
}

impl Memory {
    /// Nothing yet, with room for `bytes` at an aligned address.
    fn with_room(bytes: usize) -> Self {
        let mut padded = Vec::<u8>::with_capacity(bytes + ALIGNMENT);
        let start = padded.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        padded.resize(start, 0);
        Self { padded, start }
    }

    pub(super) fn zeros(bytes: usize) -> Self {
        // Hidden from the optimizer, which could ask the system for untouched pages instead.
        let mut this = std::hint::black_box(Self::with_room(bytes));
        this.padded.resize(this.start + bytes, 0);
        this
    }

    pub(super) fn copy_of(bytes: &[u8]) -> Self {
        let mut this = Self::with_room(bytes.len());
        this.padded.extend_from_slice(bytes);
        this
    }

    /// All that is left of `stream`. It is read in place if that is the `expected` number of bytes.
    pub(super) fn read(mut stream: impl Read, expected: usize) -> io::Result<Self> {
        let mut this = Self::with_room(expected);
        stream.read_to_end(&mut this.padded)?;
        Ok(if this.as_ptr().addr().is_multiple_of(ALIGNMENT) { this } else { Self::copy_of(&this) })
    }
}

impl Deref for Memory {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.padded[self.start..]
    }
}

impl DerefMut for Memory {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.padded[self.start..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_aligned_even_if_a_stream_is_longer_than_expected() {
        let bytes: Vec<u8> = (0..=255).cycle().take(100_000).collect();
        for expected in [0, 1000, bytes.len()] {
            let memory = Memory::read(&bytes[..], expected).unwrap();
            assert_eq!(memory.as_ptr().addr() % ALIGNMENT, 0);
            assert!(*memory == *bytes);
        }
    }
}
