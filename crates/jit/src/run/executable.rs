//! Machine code in memory that is executable, and never writable at the same time.

use std::io;

use memmap2::{Mmap, MmapMut};

use crate::x86::MachineCode;

pub(super) struct Executable {
    pages: Mmap,
    entry: usize,
}

impl Executable {
    pub(super) fn new(code: &MachineCode) -> io::Result<Self> {
        let mut pages = MmapMut::map_anon(code.bytes.len())?;
        pages.copy_from_slice(&code.bytes);
        Ok(Self { pages: pages.make_exec()?, entry: code.entry })
    }

    /// Runs the code and returns its result.
    ///
    /// # Safety
    /// The processor must have the code's instruction set. `frame` must be laid out as the code's
    /// [`Frame`](crate::frame::Frame) says, with room for its spills, and its arguments must describe
    /// memory that the code may read and write for the rectangle that they give.
    pub(super) unsafe fn call(&self, frame: *mut u64) -> u32 {
        #[cfg(target_arch = "x86_64")]
        type Entry = unsafe extern "sysv64" fn(*mut u64) -> u32;
        #[cfg(not(target_arch = "x86_64"))]
        type Entry = unsafe extern "C" fn(*mut u64) -> u32;
        // SAFETY: the pages hold a function of this type at `entry`; the caller vouches for the rest.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.pages[self.entry..].as_ptr())(frame) }
    }
}
