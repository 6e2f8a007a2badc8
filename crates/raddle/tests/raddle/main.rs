//! Tests of the library through its public API.

#[cfg(all(feature = "jit", feature = "vulkan"))]
mod fuzz;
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
    let gpu = GPU.get_or_init(|| Gpu::open_with_all_features(None).ok()).as_ref();
    if gpu.is_none() {
        raddle_testkit::skip("a Vulkan device");
    }
    gpu
}

/// The seeds of a random test: so many, unless `RADDLE_SEEDS` asks for another number.
fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("RADDLE_SEEDS").map_or(default, |it| it.parse().expect("a number"))
}

/// The buffer at binding 0 after one workgroup has run, or `None` without Vulkan.
#[cfg(feature = "vulkan")]
fn compute(words: &[u32], input: &[u32]) -> Option<Vec<u32>> {
    let mut bytes = raddle_testkit::to_bytes(input);
    // SAFETY: the tests validate their shaders, and give each the buffer that it needs.
    unsafe { gpu()?.compute(words, &mut [&mut bytes], [1, 1, 1]) }.expect("the shader runs");
    Some(raddle_testkit::to_words(&bytes))
}
