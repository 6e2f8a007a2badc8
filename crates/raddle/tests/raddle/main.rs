//! Tests of the library through its public API.

#[cfg(all(feature = "jit", feature = "vulkan"))]
mod fuzz;
mod glsl;
#[cfg(all(feature = "jit", feature = "vulkan"))]
mod pixel;
mod reflect;
mod render;
mod translate;
