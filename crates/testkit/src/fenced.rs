//! Bytes that lie right against a page that faults.

use std::ops::{Deref, DerefMut, Range};

use memmap2::MmapMut;

/// A multiple of every system's page size.
const GUARD: usize = 1 << 16;

/// A slice of bytes that cannot be overrun on one side without a crash.
pub struct Fenced {
    pages: MmapMut,
    range: Range<usize>,
}

impl Fenced {
    /// A copy of `bytes` with the fence just after it, or else just before it.
    pub fn new(bytes: &[u8], at_end: bool) -> Self {
        let inner = bytes.len().next_multiple_of(GUARD);
        let mut pages = MmapMut::map_anon(inner + 2 * GUARD).unwrap();
        let start = GUARD + if at_end { inner - bytes.len() } else { 0 };
        pages[start..][..bytes.len()].copy_from_slice(bytes);
        #[cfg(unix)]
        for guard in [0, GUARD + inner] {
            // SAFETY: the pages are this mapping's, and nothing reads them afterwards.
            let status = unsafe {
                libc::mprotect(pages.as_mut_ptr().add(guard).cast(), GUARD, libc::PROT_NONE)
            };
            assert_eq!(status, 0);
        }
        Self { pages, range: start..start + bytes.len() }
    }
}

impl Deref for Fenced {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.pages[self.range.clone()]
    }
}

impl DerefMut for Fenced {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.pages[self.range.clone()]
    }
}
