//! The languages. Each is a [`Backend`] and a [`Syntax`], which is all that `build`, `tidy` and `print` see.

pub(crate) mod glsl;
mod hlsl;
mod msl;
mod traits;
mod wgsl;

use raddle_glsl_tables::availability::Version;

pub(crate) use traits::{Backend, Spelling};

use crate::Language;

/// How declarations and statements look.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Grammar {
    C,
    Wgsl,
}

/// What the builder, `tidy` and the printer must know of a language.
#[derive(Clone, Copy)]
pub(crate) struct Syntax {
    pub grammar: Grammar,
    /// Whether `?:`, `&&` and `||` are sure to skip the operand that they do not need.
    pub is_lazy: bool,
    pub stores_swizzles: bool,
    /// Whether a part of a vector or a matrix can be stored by a computed index.
    pub stores_by_index: bool,
    /// Whether an expression, and not only an initializer, can build a struct or an array.
    pub builds_aggregates: bool,
    /// Whether specialization constants are macros.
    pub has_macros: bool,
    /// Whether buffers and groups of varyings are blocks, whose members have qualifiers.
    pub has_blocks: bool,
    /// Whether a changed argument is passed by a reference or a pointer, and is not copied back.
    pub passes_references: bool,
    /// Whether an operator takes a vector and a scalar of any type, and not only of floats.
    pub mixes_any_scalar: bool,
    pub negates_unsigned: bool,
    /// Whether `?:` takes matrices and structs.
    pub chooses_aggregates: bool,
    /// Whether a switch may have a `continue`, or only one body.
    pub takes_any_switch: bool,
    pub falls_through: bool,
    pub takes_endless_loops: bool,
    /// Whether the counter of a `for` ends with its loop. Before HLSL 2021 it does not.
    pub scopes_counters: bool,
}

impl Language {
    pub(crate) fn backend(self) -> &'static dyn Backend {
        match self {
            Self::Wgsl => &wgsl::Wgsl,
            Self::Hlsl | Self::Hlsl50 => &hlsl::Hlsl,
            Self::Msl => &msl::Msl,
            _ => &glsl::Glsl,
        }
    }

    pub(crate) fn is_glsl(self) -> bool {
        self == Self::Glsl || self.is_opengl()
    }

    pub(crate) fn is_hlsl(self) -> bool {
        matches!(self, Self::Hlsl | Self::Hlsl50)
    }

    pub(crate) fn syntax(self) -> Syntax {
        let (is_glsl, is_wgsl) = (self.is_glsl(), self == Self::Wgsl);
        Syntax {
            grammar: if is_wgsl { Grammar::Wgsl } else { Grammar::C },
            is_lazy: !is_wgsl && !self.is_hlsl(),
            stores_swizzles: !is_wgsl,
            stores_by_index: self != Self::Hlsl50,
            builds_aggregates: !self.is_hlsl(),
            has_macros: self.is_hlsl() || self.is_opengl(),
            has_blocks: is_glsl,
            passes_references: !is_glsl,
            mixes_any_scalar: is_glsl,
            negates_unsigned: is_glsl,
            chooses_aggregates: self == Self::Glsl,
            takes_any_switch: self == Self::Glsl,
            falls_through: is_glsl,
            takes_endless_loops: is_glsl,
            scopes_counters: !self.is_hlsl(),
        }
    }

    /// Its version of GLSL, or else the one that has everything.
    pub(crate) fn version(self) -> Version {
        let (number, es) = match self {
            Self::Glsl300Es => (300, true),
            Self::Glsl310Es => (310, true),
            Self::Glsl320Es => (320, true),
            Self::Glsl330 => (330, false),
            Self::Glsl410 => (410, false),
            Self::Glsl430 => (430, false),
            Self::Glsl450 => (450, false),
            _ => (460, false),
        };
        Version { number, es }
    }

    /// The next version of the same language.
    pub(crate) fn successor(self) -> Option<Self> {
        Some(match self {
            Self::Glsl300Es => Self::Glsl310Es,
            Self::Glsl310Es => Self::Glsl320Es,
            Self::Glsl330 => Self::Glsl410,
            Self::Glsl410 => Self::Glsl430,
            Self::Glsl430 => Self::Glsl450,
            Self::Hlsl50 => Self::Hlsl,
            _ => return None,
        })
    }
}
