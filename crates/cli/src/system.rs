//! The command's only unsafe code: an allocator that reports a lack of memory, its settings, and a
//! query of a signal's action.

use std::alloc::{GlobalAlloc, Layout, System};

use crate::interrupt;

/// Wraps the system's allocator. Rust would abort when memory runs out, and leave temporary files
/// behind. This removes them, and exits with an error.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[inline]
fn checked(memory: *mut u8, bytes: usize) -> *mut u8 {
    if memory.is_null() {
        interrupt::abandon(1, format_args!("error: out of memory: {bytes} more bytes were needed"));
    }
    memory
}

// SAFETY: each call is passed on to the system's allocator as it is, and none unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that the system needs.
        checked(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.realloc(memory, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Has glibc keep the memory that is freed. By default it hands large blocks back to the system, and
/// each pass of the compiler then takes the same page faults again.
pub(crate) fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (parameter, bytes) in
        [(libc::M_MMAP_THRESHOLD, 32 << 20), (libc::M_TRIM_THRESHOLD, 64 << 20)]
    {
        // SAFETY: the call only sets a number, and no other thread runs yet.
        unsafe { libc::mallopt(parameter, bytes) };
    }
}

/// Asks for huge pages for the next megabytes that are allocated. Filling a fresh picture page by page takes longer
/// than most shaders do.
pub(crate) fn use_huge_pages() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // This is just under the size that `keep_freed_memory` leaves on the heap, so it is handed out again.
        let mut heap = Vec::<u8>::with_capacity(31 << 20);
        let skipped = heap.as_ptr().align_offset(2 << 20);
        let aligned = &mut heap.spare_capacity_mut()[skipped..];
        // SAFETY: the range is allocated, and this advice changes no contents. If it is refused, nothing is lost.
        unsafe { libc::madvise(aligned.as_mut_ptr().cast(), aligned.len(), libc::MADV_HUGEPAGE) };
    }
}

/// Whether `signal` would end the process. It would not after `nohup`, or under a profiler that
/// uses it.
#[cfg(unix)]
pub(crate) fn has_default_action(signal: std::ffi::c_int) -> bool {
    // SAFETY: zeros are a valid action, and without a new one the call only reads the old.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_DFL
    }
}
