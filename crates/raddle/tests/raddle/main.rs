//! Tests of the library through its public API.

#[cfg(all(feature = "jit", feature = "vulkan"))]
mod pixel;
