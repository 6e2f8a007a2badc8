//! The languages. The builder writes GLSL unless a [`Dialect`] says otherwise.

pub(crate) mod glsl;
mod hlsl;
mod msl;
mod wgsl;

use raddle_glsl_tables::availability::Version;

use crate::Language;
use crate::dialect::Dialect;
pub(crate) use wgsl::Summaries;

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
}

impl Language {
    pub(crate) fn dialect(self) -> Option<&'static dyn Dialect> {
        match self {
            Self::Wgsl => Some(&wgsl::Wgsl),
            Self::Hlsl | Self::Hlsl50 => Some(&hlsl::Hlsl),
            Self::Msl => Some(&msl::Msl),
            _ => None,
        }
    }

    pub(crate) fn is_hlsl(self) -> bool {
        matches!(self, Self::Hlsl | Self::Hlsl50)
    }

    pub(crate) fn syntax(self) -> Syntax {
        let is_wgsl = self == Self::Wgsl;
        Syntax {
            grammar: if is_wgsl { Grammar::Wgsl } else { Grammar::C },
            is_lazy: !is_wgsl && !self.is_hlsl(),
            stores_swizzles: !is_wgsl,
            stores_by_index: self != Self::Hlsl50,
            builds_aggregates: !self.is_hlsl(),
            has_macros: self.is_hlsl() || self.is_opengl(),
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
