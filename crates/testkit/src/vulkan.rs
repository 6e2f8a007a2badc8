//! Runs compute shaders on a Vulkan device.

use std::sync::OnceLock;

use raddle_gpu::Gpu;

use crate::{Need, skip, to_bytes, to_words};

/// The device that all tests of a process share, or `None` if that is [skipped](skip).
pub fn gpu() -> Option<&'static Gpu> {
    static GPU: OnceLock<Option<Gpu>> = OnceLock::new();
    let gpu = GPU.get_or_init(|| Gpu::open_with_all_features(None).ok()).as_ref();
    if gpu.is_none() {
        skip(Need::Vulkan);
    }
    gpu
}

/// The `buffer` at binding 0 after one workgroup has run, or `None` if that is [skipped](skip).
pub fn compute(words: &[u32], buffer: &[u32]) -> Option<Vec<u32>> {
    let mut bytes = to_bytes(buffer);
    // SAFETY: the tests validate their shaders, and give each the buffer that it needs.
    unsafe { gpu()?.compute(words, &mut [&mut bytes], [1, 1, 1]) }.expect("the shader runs");
    Some(to_words(&bytes))
}
