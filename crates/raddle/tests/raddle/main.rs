//! Tests of the library through its public API.

#[cfg(all(feature = "jit", feature = "vulkan"))]
mod compute;
mod driver;
#[cfg(all(feature = "jit", feature = "vulkan"))]
mod fuzz;
mod glsl;
#[cfg(all(feature = "jit", feature = "vulkan"))]
mod hooks;
#[cfg(all(feature = "jit", feature = "vulkan"))]
mod names;
#[cfg(all(feature = "jit", feature = "vulkan"))]
mod pixel;
mod public_api;
mod reflect;
mod render;
mod translate;
