//! The languages, and the choices that a host makes about a shader's interface in them.

use std::fmt;

use crate::slots::Bindings;

/// A shading language, with its version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// GLSL 4.60 for Vulkan.
    Glsl,
    /// GLSL ES 3.00, for OpenGL ES 3.0 and WebGL 2.
    Glsl300Es,
    /// GLSL ES 3.10.
    Glsl310Es,
    /// GLSL ES 3.20.
    Glsl320Es,
    /// GLSL 3.30 for OpenGL.
    Glsl330,
    /// GLSL 4.10, the last that macOS has.
    Glsl410,
    /// GLSL 4.30 for OpenGL.
    Glsl430,
    /// GLSL 4.50 for OpenGL.
    Glsl450,
    /// WGSL, for WebGPU.
    Wgsl,
    /// HLSL for shader model 6.0, or 6.2 if it has 16-bit types. It is valid as HLSL 2018 and 2021.
    Hlsl,
    /// HLSL for shader model 5.0, as FXC and Direct3D 11 take it.
    Hlsl50,
    /// The Metal Shading Language 2.3, for macOS and iOS.
    Msl,
}

impl Language {
    /// Each language and its name. The versions of one family are in ascending order.
    pub const ALL: &[(&str, Self)] = &[
        ("glsl", Self::Glsl),
        ("glsl300es", Self::Glsl300Es),
        ("glsl310es", Self::Glsl310Es),
        ("glsl320es", Self::Glsl320Es),
        ("glsl330", Self::Glsl330),
        ("glsl410", Self::Glsl410),
        ("glsl430", Self::Glsl430),
        ("glsl450", Self::Glsl450),
        ("wgsl", Self::Wgsl),
        ("hlsl50", Self::Hlsl50),
        ("hlsl", Self::Hlsl),
        ("msl", Self::Msl),
    ];

    /// Whether it is GLSL for OpenGL or OpenGL ES.
    pub fn is_opengl(self) -> bool {
        !matches!(self, Self::Glsl | Self::Wgsl | Self::Hlsl | Self::Hlsl50 | Self::Msl)
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::ALL.iter().find(|row| row.1 == *self).expect("each has a row").0)
    }
}

/// What to write, and how it meets its host.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The language.
    pub language: Language,
    /// Where the resources go. Vulkan GLSL keeps its sets and bindings.
    pub bindings: Bindings,
    /// Whether a stage that places vertices negates `gl_Position.y`, if no later one does.
    pub flips_y: bool,
    /// Whether that stage maps depth from `0..=w` to OpenGL's `-w..=w`.
    pub has_gl_depth: bool,
    /// Whether a uniform block supplies the draw's first vertex and instance, where the language
    /// leaves them out of `gl_VertexIndex` and `gl_InstanceIndex`.
    pub adds_base_vertex: bool,
    /// For OpenGL, whether each uniform block becomes an array of `vec4`.
    pub flattens_uniforms: bool,
    /// The name of the entry point, in place of `main`, or `main0` in MSL. GLSL's is always `main`.
    pub entry_point: Option<String>,
}

impl Options {
    /// The defaults for a language.
    pub fn new(language: Language) -> Self {
        Self {
            language,
            bindings: Bindings::default(),
            flips_y: false,
            has_gl_depth: false,
            adds_base_vertex: false,
            flattens_uniforms: false,
            entry_point: None,
        }
    }
}
