//! The error for a name that does not mean what its place calls for, with a guess at what was
//! meant.

use raddle_glsl_tables::function::FUNCTIONS;
use raddle_glsl_tables::variable::{CONSTANTS, VARIABLES};

use super::{Meaning, Scopes};
use crate::context::Context;
use crate::syntax::{At, Reported, Symbol};

/// The kind of name that a place in the grammar calls for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wanted {
    Variable,
    Function,
    Type,
}

/// Names that people bring from OpenGL and HLSL, with what Vulkan GLSL has instead.
const FOREIGN_NAMES: &[(&str, &str)] = &[
    ("gl_VertexID", "`gl_VertexIndex`"),
    ("gl_FragColor", "outputs such as `layout(location = 0) out vec4 color;`"),
    ("lerp", "`mix`"),
    ("frac", "`fract`"),
    ("fmod", "`mod`"),
    ("rsqrt", "`inversesqrt`"),
    ("atan2", "`atan(y, x)`"),
    ("ddx", "`dFdx`"),
    ("ddy", "`dFdy`"),
    ("saturate", "`clamp(x, 0.0, 1.0)`"),
    ("float2", "`vec2`"),
    ("float3", "`vec3`"),
    ("float4", "`vec4`"),
    ("float3x3", "`mat3`"),
    ("float4x4", "`mat4`"),
];

const COMMON_TYPES: &[&str] =
    &["float", "uint", "bool", "vec2", "vec3", "vec4", "mat3", "mat4", "sampler2D"];

impl Scopes {
    /// Reports that `name` is not the kind of thing that is wanted. `others` are further names that
    /// would have been right, though they are not in scope.
    #[cold]
    pub(crate) fn unknown(
        &self,
        cx: &mut Context,
        at: At,
        name: Symbol,
        wanted: Wanted,
        others: &[Symbol],
    ) -> Reported {
        let text = cx.text(name);
        let noun = ["variable", "function", "type"][wanted as usize];
        if let Some(binding) = self.get(name) {
            match binding.meaning {
                Meaning::Invalid => return Reported,
                Meaning::Unavailable => cx.not_in_stage(at, text),
                _ => error!(cx, at, "`{text}` is not a {noun}"),
            };
            return cx.also(binding.at, "it was declared here");
        }
        if text == "import" && wanted == Wanted::Type {
            return error!(
                cx,
                at, "`import` must stand in the shared section, before any declaration"
            );
        }
        error!(cx, at, "unknown {noun} `{text}`");

        // A guess looks at every name, so make none for an error that the report has dropped.
        if cx.report.last().is_none() {
            return Reported;
        }
        if let Some((_, ours)) = FOREIGN_NAMES.iter().find(|(foreign, _)| *foreign == text) {
            return cx.note(format_args!("Vulkan GLSL has {ours}"));
        }
        if cx.unit.note_gate(&mut cx.report, name) {
            return Reported;
        }
        let candidates = self.candidates(cx, wanted, others);
        cx.report.suggest(text, &candidates)
    }

    /// The names that would have been right: the shader's own first, and then the built-in ones.
    fn candidates<'a>(&self, cx: &Context<'a>, wanted: Wanted, others: &[Symbol]) -> Vec<&'a str> {
        let mut names = Vec::new();
        for symbol in cx.unit.symbols.all() {
            let fits = match self.meaning(symbol) {
                Some(Meaning::Term(_)) => wanted == Wanted::Variable,
                Some(Meaning::Function) => wanted == Wanted::Function,
                Some(Meaning::Type(_)) => wanted != Wanted::Variable,
                _ => false,
            };
            if fits {
                names.push(cx.text(symbol));
            }
        }
        for &symbol in others {
            names.push(cx.text(symbol));
        }
        if wanted == Wanted::Variable {
            for row in VARIABLES {
                if row.availability.stages.contains(cx.stage) {
                    names.push(row.name);
                }
            }
            names.extend(CONSTANTS.iter().map(|row| row.name));
            return names;
        }
        if wanted == Wanted::Function {
            names.extend(FUNCTIONS.iter().map(|row| row.name));
        }
        names.extend_from_slice(COMMON_TYPES);
        names
    }
}
