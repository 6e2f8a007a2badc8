//! Raddle is a shader compiler that takes any control flow.
//!
//! - [`compile`] is the driver: one request takes any shader source to any output form.
//! - [`glsl`] compiles Vulkan GLSL, and [`translate`] reads SPIR-V.
//! - [`target`] writes shaders as OpenGL GLSL, WGSL, HLSL or MSL.
//! - [`reflect`] describes their resources and interfaces, and [`ir`] is their form in between.
//! - `pixel` compiles programs that compute each pixel of a picture.
//! - `compute` runs compute shaders on slices, on the CPU or on Vulkan.
//! - `graph` runs many image filters as one, row by row.
//! - `hooks` runs mpv's hook shaders and Shadertoy-style shaders on video.
//!
//! # Features
//! | Feature | Adds |
//! |---|---|
//! | `pixel` | the pixel languages |
//! | `jit` (default) | running them, compute shaders and hooks on the CPU |
//! | `vulkan` (default) | compiling them to compute shaders, and running any of those on Vulkan |
//! | `disassemble` | SPIR-V as assembly text |
//! | `serde` | `Serialize` for what [`reflect`] gives |

#![forbid(unsafe_code)]

#[cfg(any(feature = "jit", feature = "vulkan"))]
mod cache;
pub mod compile;
#[cfg(any(feature = "jit", feature = "vulkan"))]
pub mod compute;
pub mod glsl;
#[cfg(feature = "jit")]
pub mod graph;
#[cfg(any(feature = "jit", feature = "vulkan"))]
pub mod hooks;
pub mod ir;
#[cfg(feature = "pixel")]
pub mod pixel;
pub mod reflect;
pub mod target;
#[cfg(feature = "jit")]
mod threads;
pub mod translate;

/// Errors and warnings about source text.
pub mod diagnostic {
    pub use raddle_diagnostic::{Diagnostic, Message, Severity, Span, nearest};
}

/// Converts SPIR-V words to the bytes of a little-endian SPIR-V file.
pub fn spirv_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The manual's examples in Rust, as tests.
#[cfg(all(doctest, feature = "jit"))]
#[doc = include_str!("../../../docs/compute.md")]
#[doc = include_str!("../../../docs/library.md")]
#[doc = include_str!("../../../docs/reflection.md")]
mod manual {}
