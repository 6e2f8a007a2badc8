//! Machine code in memory that is executable, and never writable at the same time.

use std::io;

use region::{Allocation, Protection};

use crate::x86::MachineCode;

pub(super) struct Executable {
    pages: Allocation,
    entry: usize,
}

// SAFETY: the pages never change, and any thread may free them.
unsafe impl Send for Executable {}
// SAFETY: the pages never change, and the code keeps all its state in its caller's frame.
unsafe impl Sync for Executable {}

impl Executable {
    pub(super) fn new(code: &MachineCode) -> io::Result<Self> {
        let mut pages = region::alloc(code.bytes.len(), Protection::READ_WRITE)?;
        // SAFETY: the pages are new, long enough and ours alone, and nothing writes them again.
        unsafe {
            pages
                .as_mut_ptr::<u8>()
                .copy_from_nonoverlapping(code.bytes.as_ptr(), code.bytes.len());
            region::protect(pages.as_ptr::<u8>(), pages.len(), Protection::READ_EXECUTE)?;
        }
        Ok(Self { pages, entry: code.entry })
    }

    /// The address of the byte at this offset of the code.
    pub(super) fn address(&self, offset: usize) -> u64 {
        (self.pages.as_ptr::<u8>().expose_provenance() + offset) as u64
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
        unsafe {
            std::mem::transmute::<*const u8, Entry>(self.pages.as_ptr::<u8>().add(self.entry))(
                frame,
            )
        }
    }
}

/// The address of a function that the code can call with a pointer to some state.
macro_rules! host_function {
    (|$state:ident: $ty:ty| $body:block) => {{
        #[cfg(target_arch = "x86_64")]
        extern "sysv64" fn entry($state: &mut $ty) $body
        #[cfg(not(target_arch = "x86_64"))]
        extern "C" fn entry($state: &mut $ty) $body
        (entry as *const ()).expose_provenance() as u64
    }};
}
pub(super) use host_function;
