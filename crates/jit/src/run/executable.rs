//! Machine code in memory that is executable, and never writable at the same time.
//!
//! Only this file knows what each system demands of code that is made at run time.

use std::io;

use region::{Allocation, Protection};

use crate::isa::MachineCode;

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
        let pages = map(&code.bytes)?;
        // ARM fetches instructions through a cache that does not see stores.
        if cfg!(target_arch = "aarch64") {
            clear_instruction_cache(&pages)?;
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
        // Another core may have written the code, and this one must drop what it has fetched before that.
        // SAFETY: the instruction only waits.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            std::arch::asm!("isb", options(nostack, preserves_flags));
        }
        // SAFETY: the pages hold a function of this type at `entry`; the caller vouches for the rest.
        unsafe {
            std::mem::transmute::<*const u8, Entry>(self.pages.as_ptr::<u8>().add(self.entry))(
                frame,
            )
        }
    }
}

/// Copies `bytes` to new pages, and makes those executable.
#[cfg(not(all(target_os = "macos", target_arch = "aarch64")))]
fn map(bytes: &[u8]) -> io::Result<Allocation> {
    let mut pages = region::alloc(bytes.len(), Protection::READ_WRITE)?;
    // SAFETY: the pages are new, long enough and ours alone, and nothing writes them again.
    unsafe {
        pages.as_mut_ptr::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        region::protect(pages.as_ptr::<u8>(), pages.len(), Protection::READ_EXECUTE)?;
    }
    Ok(pages)
}

/// The same for Apple's processors, where unsigned code must lie in pages with `MAP_JIT`. `region` sets that
/// flag for this protection. Each thread can then either write all such pages or run them.
#[cfg(all(target_os = "macos", target_arch = "aarch64"))]
fn map(bytes: &[u8]) -> io::Result<Allocation> {
    unsafe extern "C" {
        fn pthread_jit_write_protect_np(enabled: std::ffi::c_int);
    }
    let mut pages = region::alloc(bytes.len(), Protection::READ_WRITE_EXECUTE)?;
    // SAFETY: the pages are new, long enough and ours alone. This thread runs no generated code meanwhile.
    unsafe {
        pthread_jit_write_protect_np(0);
        pages.as_mut_ptr::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        pthread_jit_write_protect_np(1);
    }
    Ok(pages)
}

/// Calls `sys_icache_invalidate` or `FlushInstructionCache`, or on Linux does their work.
#[cfg(all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos", windows)))]
fn clear_instruction_cache(pages: &Allocation) -> io::Result<()> {
    let bytes = pages.as_ptr_range::<u8>();
    // SAFETY: all of the pages can be read.
    let is_cleared = unsafe { clear_cache::clear_cache(bytes.start, bytes.end) };
    is_cleared.then_some(()).ok_or_else(io::Error::last_os_error)
}

#[cfg(not(all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos", windows))))]
fn clear_instruction_cache(_: &Allocation) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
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
