//! Cache control for the Rust code around a kernel.

/// Makes non-temporal stores visible to other threads when it is dropped. Locks and atomics do not
/// order such stores.
pub(super) struct Fence;

impl Drop for Fence {
    fn drop(&mut self) {
        // SAFETY: every x86-64 processor has the instruction, and it only orders stores.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}

/// Starts to fetch the cache line at `address`.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(super) fn prefetch(address: *const i8) {
    // SAFETY: every x86-64 processor has the instruction, and it faults at no address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch(address, std::arch::x86_64::_MM_HINT_T0);
    }
}
