//! Bytes that lie right against a page that faults.

use std::ops::{Deref, DerefMut, Range};
use std::slice::{from_raw_parts, from_raw_parts_mut};

use region::{Allocation, Protection};

/// A multiple of every system's page size.
const GUARD: usize = 1 << 16;

/// A slice of bytes that cannot be overrun on one side without a crash.
pub struct Fenced {
    pages: Allocation,
    range: Range<usize>,
}

impl Fenced {
    /// A copy of `bytes` with the fence just after it, or else just before it.
    pub fn new(bytes: &[u8], at_end: bool) -> Self {
        let inner = bytes.len().next_multiple_of(GUARD);
        let mut pages = region::alloc(inner + 2 * GUARD, Protection::READ_WRITE).unwrap();
        for guard in [0, GUARD + inner] {
            // SAFETY: the pages are this allocation's, and nothing reads them afterwards.
            unsafe {
                region::protect(pages.as_mut_ptr::<u8>().add(guard), GUARD, Protection::NONE)
            }
            .unwrap();
        }
        let start = GUARD + if at_end { inner - bytes.len() } else { 0 };
        let mut this = Self { pages, range: start..start + bytes.len() };
        this.copy_from_slice(bytes);
        this
    }
}

impl Deref for Fenced {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the range lies between the guards, in pages that live as long as `self`.
        unsafe { from_raw_parts(self.pages.as_ptr::<u8>().add(self.range.start), self.range.len()) }
    }
}

impl DerefMut for Fenced {
    fn deref_mut(&mut self) -> &mut [u8] {
        let (start, len) = (self.range.start, self.range.len());
        // SAFETY: as for `deref`, and `self` is borrowed uniquely.
        unsafe { from_raw_parts_mut(self.pages.as_mut_ptr::<u8>().add(start), len) }
    }
}
