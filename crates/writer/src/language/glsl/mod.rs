//! GLSL, for Vulkan and for OpenGL.

mod arithmetic;
mod backend;
mod blocks;
pub(crate) mod builtins;
pub(crate) mod confined;
pub(crate) mod decorations;
mod deferral;
mod functions;
mod globals;
mod heap_places;
pub(crate) mod heaps;
pub(crate) mod images;
pub(crate) mod layout;
mod matrices;
mod modes;
pub(crate) mod opengl;
pub(crate) mod padding;
pub(crate) mod raw;
mod raw_declarations;
mod spelling;
mod tensors;

pub(super) struct Glsl;
