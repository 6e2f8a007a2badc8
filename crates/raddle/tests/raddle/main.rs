//! Tests of the library through its public API.

mod glsl;
#[cfg(all(feature = "jit", feature = "vulkan"))]
mod pixel;
mod reflect;
mod render;
#[cfg(feature = "vulkan")]
mod translate;

#[cfg(feature = "vulkan")]
use raddle::pixel::Gpu;

/// The device that all tests share, unless they are skipped for want of one.
#[cfg(feature = "vulkan")]
fn gpu() -> Option<&'static Gpu> {
    static GPU: std::sync::OnceLock<Option<Gpu>> = std::sync::OnceLock::new();
    let gpu = GPU.get_or_init(|| Gpu::open(None).ok()).as_ref();
    if gpu.is_none() {
        raddle_testkit::skip("a Vulkan device");
    }
    gpu
}
