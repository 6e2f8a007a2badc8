//! Reads C's strings and the header's enumerations, and makes and frees handles.

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_char, c_int};

use raddle::glsl::{GLSLANG_LIMITS, Limit, Resource, SpirvVersion, Stage};

/// The text of `length` bytes, which is empty for a null pointer. Bytes that are not UTF-8 become
/// U+FFFD, which only a comment may hold.
///
/// # Safety
/// `start` is null, or has so many bytes that stay as they are for `'a`.
pub(crate) unsafe fn text<'a>(start: *const c_char, length: usize) -> Cow<'a, str> {
    if start.is_null() {
        return "".into();
    }
    // SAFETY: the caller promises the bytes.
    let bytes = unsafe { std::slice::from_raw_parts(start.cast(), length) };
    // The strict check is several times as fast as the lossy one.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// The text up to a NUL, unless the pointer is null.
///
/// # Safety
/// `start` is null, or a C string that stays as it is for `'a`.
pub(crate) unsafe fn terminated_text<'a>(start: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller promises the string.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy())
}

/// `text` for C. A NUL inside it, which would hide the rest, becomes U+FFFD.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{FFFD}")).expect("no NUL is left")
}

pub(crate) fn into_handle<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

/// # Safety
/// `handle` is null, or comes from [`into_handle`] and is not used again.
pub(crate) unsafe fn release<T>(handle: *mut T) {
    if !handle.is_null() {
        // SAFETY: the caller gives the box back.
        drop(unsafe { Box::from_raw(handle) });
    }
}

/// What a `shaderc_shader_kind` says about the stage.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Forced(Stage),
    /// `#pragma shader_stage` overrides it.
    Default(Stage),
    Unsaid,
}

pub(crate) fn kind(number: c_int) -> Kind {
    use Stage::*;
    const FIRST: [Stage; 6] =
        [Vertex, Fragment, GLCompute, Geometry, TessellationControl, TessellationEvaluation];
    const RAYS: [Stage; 6] =
        [RayGenerationKHR, AnyHitKHR, ClosestHitKHR, MissKHR, IntersectionKHR, CallableKHR];
    const MESHES: [Stage; 2] = [TaskEXT, MeshEXT];
    match number as usize {
        index @ 0..=5 => Kind::Forced(FIRST[index]),
        index @ 7..=12 => Kind::Default(FIRST[index - 7]),
        index @ 14..=19 => Kind::Forced(RAYS[index - 14]),
        index @ 20..=25 => Kind::Default(RAYS[index - 20]),
        index @ 26..=27 => Kind::Forced(MESHES[index - 26]),
        index @ 28..=29 => Kind::Default(MESHES[index - 28]),
        _ => Kind::Unsaid,
    }
}

/// The resource of a `shaderc_uniform_kind`. The last kind is HLSL's alone.
pub(crate) fn resource(number: c_int) -> Option<Resource> {
    use Resource::*;
    [Image, Sampler, Texture, UniformBuffer, StorageBuffer].get(number as usize).copied()
}

/// The limit of a `shaderc_limit`, if it matters for Vulkan.
pub(crate) fn limit(number: c_int) -> Option<Limit> {
    Limit::named(GLSLANG_LIMITS.get(number as usize)?.0)
}

/// The words of `#version`, in the order of `shaderc_profile`.
pub(crate) const PROFILES: [&str; 4] = ["", "core", "compatibility", "es"];

/// The minor version of Vulkan in a `shaderc_env_version`. Any other number means 1.0.
pub(crate) fn vulkan_minor(version: u32) -> u8 {
    (1..=4).find(|&minor| version == 1 << 22 | u32::from(minor) << 12).unwrap_or(0)
}

pub(crate) fn spirv_versions() -> impl Iterator<Item = SpirvVersion> {
    (0..=u8::MAX).map_while(SpirvVersion::new)
}
