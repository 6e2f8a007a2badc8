//! Names in scope. Each symbol leads straight to its innermost binding, and leaving a scope undoes
//! the bindings made in it.

use raddle_glsl_tables::function::FUNCTIONS;
use raddle_glsl_tables::variable::{CONSTANTS, VARIABLES};
use raddle_ir::Type;
use raddle_ir::entity::Table;

use super::Lowerer;
use super::place::Term;
use super::value::Precision;
use crate::ast::{At, Keywords};
use crate::limit;
use crate::message::{Reported, Result};
use crate::symbol::{Symbol, Symbols};

/// What a name stands for.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Term(Term),
    Type(Type),
    Function,
    /// The name of a block, which nothing can refer to. Each interface may use it once.
    Block(Keywords),
    /// It is declared in a shared section, with something that this stage does not have.
    Unavailable,
    /// Its declaration has an error.
    Invalid,
}

#[derive(Clone)]
pub(super) struct Binding {
    pub(super) meaning: Meaning,
    pub(super) at: At,
    name: Symbol,
    shadowed: Option<u32>,
}

#[derive(Clone)]
pub(super) struct Scopes {
    innermost: Table<Symbol, Option<u32>>,
    bindings: Vec<Binding>,
    /// The `precision` statements in force.
    pub(super) precisions: Vec<(Type, Precision)>,
    /// The first binding of the innermost scope, unless that is the global one.
    start: Option<u32>,
}

/// A binding that is out of sight for a while.
pub(super) struct Hidden(u32);

impl Scopes {
    pub(super) fn new(symbols: &Symbols) -> Self {
        let innermost = symbols.side_table(None);
        let bindings = Vec::with_capacity(innermost.len() / 2);
        Self { innermost, bindings, precisions: Vec::new(), start: None }
    }

    pub(super) fn is_global(&self) -> bool {
        self.start.is_none()
    }

    #[inline]
    pub(super) fn get(&self, name: Symbol) -> Option<&Binding> {
        Some(&self.bindings[self.innermost[name]? as usize])
    }

    /// The binding of `name` that hides no other.
    pub(super) fn outermost(&self, name: Symbol) -> Option<&Binding> {
        std::iter::successors(self.get(name), |it| Some(&self.bindings[it.shadowed? as usize]))
            .last()
    }

    /// The binding of `name` in the innermost scope itself.
    pub(super) fn get_here(&self, name: Symbol) -> Option<&Binding> {
        self.get(name).filter(|_| self.innermost[name] >= self.start)
    }

    /// Binds `name`, whether or not the scope has it already.
    pub(super) fn bind(&mut self, name: Symbol, at: At, meaning: Meaning) {
        let shadowed = self.innermost[name].replace(self.bindings.len() as u32);
        self.bindings.push(Binding { meaning, at, name, shadowed });
    }

    /// The present point, for [`Self::hide`] and [`Self::withdraw`].
    pub(super) fn mark(&self) -> u32 {
        self.bindings.len() as u32
    }

    /// Makes `name` mean what it did at `mark`. If that is a change, returns what undoes it.
    #[inline]
    pub(super) fn hide(&mut self, name: Symbol, mark: u32) -> Option<Hidden> {
        let latest = self.innermost[name].filter(|&it| it >= mark)?;
        let mut chain =
            std::iter::successors(Some(latest), |&it| self.bindings[it as usize].shadowed);
        self.innermost[name] = chain.find(|&it| it < mark);
        Some(Hidden(latest))
    }

    pub(super) fn reveal(&mut self, Hidden(binding): Hidden) {
        self.innermost[self.bindings[binding as usize].name] = Some(binding);
    }

    /// What has been declared since `mark`.
    pub(super) fn since(&self, mark: u32) -> &[Binding] {
        &self.bindings[mark as usize..]
    }

    /// Takes back the bindings from `new` on, and gives their meanings to those from `old` on.
    pub(super) fn redefine(&mut self, old: u32, new: u32) {
        for offset in (0..self.mark() - new).rev() {
            let Some(Binding { name, shadowed, meaning, .. }) = self.bindings.pop() else { break };
            (self.innermost[name], self.bindings[(old + offset) as usize].meaning) =
                (shadowed, meaning);
        }
    }

    /// Makes all that has been declared since `mark` unavailable.
    pub(super) fn withdraw(&mut self, mark: u32) {
        self.bindings[mark as usize..].iter_mut().for_each(|it| it.meaning = Meaning::Unavailable);
    }

    /// Binds a name whose declaration failed, unless the scope has it already.
    pub(super) fn invalidate(&mut self, name: Symbol, at: At) {
        if self.get_here(name).is_none() {
            self.bind(name, at, Meaning::Invalid);
        }
    }
}

impl Lowerer<'_> {
    /// Runs `inner` in a new scope.
    pub(super) fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let (start, precisions) = (self.scopes.bindings.len(), self.scopes.precisions.len());
        let outer = self.scopes.start.replace(start as u32);
        let result = inner(self);
        for binding in self.scopes.bindings.drain(start..).rev() {
            self.scopes.innermost[binding.name] = binding.shadowed;
        }
        self.scopes.precisions.truncate(precisions);
        self.scopes.start = outer;
        result
    }

    /// Binds a name that must be new to the scope.
    pub(super) fn declare(&mut self, name: Symbol, at: At, meaning: Meaning) -> Result<()> {
        self.check_name(name, at)?;
        if let Some(earlier) = self.scopes.get_here(name).map(|binding| binding.at) {
            self.error(at, format!("`{}` is already declared in this scope", self.text(name)));
            return Err(self.also(earlier, "it was declared here"));
        }
        self.scopes.bind(name, at, meaning);
        Ok(())
    }

    pub(super) fn check_name(&mut self, name: Symbol, at: At) -> Result<()> {
        use raddle_glsl_tables::availability::Extension::EXT_spirv_intrinsics;
        let text = self.text(name);
        if text.starts_with("gl_") && !self.has(EXT_spirv_intrinsics) {
            fail!(self, at, "names that start with `gl_` are reserved");
        }
        if text.len() > limit::NAME_BYTES {
            fail!(self, at, "a name can have at most {} characters", limit::NAME_BYTES);
        }
        Ok(())
    }

    /// Reports a name that is not a `kind`, with what may have been meant.
    #[cold]
    pub(super) fn unknown(&mut self, at: At, name: Symbol, kind: Wanted) -> Reported {
        let text = self.text(name);
        let noun = ["variable", "function", "type"][kind as usize];
        match self.scopes.get(name) {
            Some(Binding { meaning: Meaning::Invalid, .. }) => return Reported,
            Some(&Binding { meaning: Meaning::Unavailable, at: declared, .. }) => {
                self.not_in_stage(at, text);
                return self.also(declared, "it was declared here");
            }
            Some(&Binding { at: declared, .. }) => {
                self.error(at, format!("`{text}` is not a {noun}"));
                return self.also(declared, "it was declared here");
            }
            None if text == "import" && kind == Wanted::Type => {
                return self.error(
                    at,
                    "`import` must stand in the shared section, before any declaration".into(),
                );
            }
            None => self.error(at, format!("unknown {noun} `{text}`")),
        };
        if self.report.last().is_none() {
            return Reported;
        }
        if let Some(&(_, ours)) = FOREIGN_NAMES.iter().find(|row| row.0 == text) {
            return self.report.note(format!("Vulkan GLSL has {ours}"));
        }
        if self.unit.note_gate(&mut self.report, name) {
            return Reported;
        }
        let is_wanted = |symbol: &Symbol| match self.scopes.get(*symbol).map(|it| it.meaning) {
            Some(Meaning::Term(_)) => kind == Wanted::Variable,
            Some(Meaning::Function) => kind == Wanted::Function,
            Some(Meaning::Type(_)) => kind != Wanted::Variable,
            _ => false,
        };
        let mut names: Vec<_> =
            self.unit.symbols.all().filter(is_wanted).map(|it| self.text(it)).collect();
        if kind == Wanted::Variable {
            let variables =
                VARIABLES.iter().filter(|row| row.availability.stages.contains(self.stage));
            names.extend(self.pullable_names());
            names.extend(variables.map(|row| row.name).chain(CONSTANTS.iter().map(|row| row.name)));
        } else {
            names.extend(FUNCTIONS.iter().map(|row| row.name).filter(|_| kind == Wanted::Function));
            names.extend([
                "float",
                "uint",
                "bool",
                "vec2",
                "vec3",
                "vec4",
                "mat3",
                "mat4",
                "sampler2D",
            ]);
        }
        self.suggest(text, names)
    }
}

/// The kind of name that a place in the grammar calls for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Variable,
    Function,
    Type,
}

/// Names that people bring from OpenGL and HLSL.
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
