//! Which macros there are: those of `#define`, the caller's, and the preprocessor's own.

use std::ops::Range;

use raddle_glsl_tables::availability::Extension::EXT_spirv_intrinsics;
use raddle_ir::entity::Table;
use raddle_ir::spirv::ExecutionModel::*;
use smallvec::SmallVec;

use super::Preprocessor;
use crate::syntax::{Kind, Lexer, Result, Symbol, Text, Token, Word};

#[derive(Default)]
pub(super) struct Macros {
    pub(super) definitions: Table<Symbol, Option<Macro>>,
    /// The names that have been defined since the current shader or module began.
    names: SmallVec<[Symbol; 16]>,
    /// The bodies of all macros, one after the other.
    pub(super) bodies: Vec<Token>,
    /// The tokens that macros have produced or passed over so far.
    pub(super) work: usize,
}

#[derive(Clone)]
pub(super) struct Macro {
    name: Token,
    /// The number of parameters, if it is used like a function.
    pub(super) parameters: Option<u8>,
    /// Its place in [`Macros::bodies`].
    pub(super) body: Range<u32>,
    /// Set until the tokens of its expansion have been read, so that it cannot expand again.
    pub(super) is_expanding: bool,
}

impl Preprocessor<'_, '_> {
    #[inline]
    pub(super) fn may_be_macro(&self, name: Token) -> bool {
        self.definition(name).is_some() || self.may_be_predefined(name)
    }

    #[inline]
    pub(super) fn definition(&self, name: Token) -> Option<&Macro> {
        self.macros.definitions.get(name.symbol)?.as_ref()
    }

    #[inline]
    pub(super) fn may_be_predefined(&self, name: Token) -> bool {
        matches!(self.unit.symbols.word(name.symbol), Word::Predefined | Word::Extension(_))
    }

    pub(super) fn is_defined(&self, name: Token) -> bool {
        self.definition(name).is_some() || self.predefined(name).is_some()
    }

    /// The text of a macro that the preprocessor itself defines.
    pub(super) fn predefined(&self, name: Token) -> Option<String> {
        let version = self.version();
        let sources = &self.unit.sources;
        let place = || {
            let span = sources.span(sources.origin(name), 0);
            (&sources.files[span.file as usize], span.start)
        };
        let in_stage = |stage| self.current.section.stage == Some(stage) && !version.es;
        let is_set = match self.text(name) {
            _ if !self.may_be_predefined(name) => false,
            "VULKAN" => return Some("100".into()),
            "__VERSION__" => return Some(version.number.to_string()),
            "__LINE__" => return Some(place().0.locate(place().1).line.to_string()),
            "__FILE__" => {
                let source = place()
                    .0
                    .directive_before(place().1)
                    .and_then(|directive| directive.source.clone());
                return Some(source.as_deref().unwrap_or("0").into());
            }
            "GL_ES" | "GL_es_profile" => version.es,
            "GL_core_profile" => !version.es && version.number >= 150,
            "GL_FRAGMENT_PRECISION_HIGH" => true,
            "GL_VERTEX_SHADER" => in_stage(Vertex),
            "GL_TESSELLATION_CONTROL_SHADER" => in_stage(TessellationControl),
            "GL_TESSELLATION_EVALUATION_SHADER" => in_stage(TessellationEvaluation),
            "GL_GEOMETRY_SHADER" => in_stage(Geometry),
            "GL_FRAGMENT_SHADER" => in_stage(Fragment),
            "GL_COMPUTE_SHADER" => in_stage(GLCompute),
            "GL_RAY_GENERATION_SHADER_EXT" => in_stage(RayGenerationKHR),
            "GL_INTERSECTION_SHADER_EXT" => in_stage(IntersectionKHR),
            "GL_ANY_HIT_SHADER_EXT" => in_stage(AnyHitKHR),
            "GL_CLOSEST_HIT_SHADER_EXT" => in_stage(ClosestHitKHR),
            "GL_MISS_SHADER_EXT" => in_stage(MissKHR),
            "GL_CALLABLE_SHADER_EXT" => in_stage(CallableKHR),
            text => {
                let foreign = if version.es { "GL_ARB_" } else { "GL_OES_" };
                self.unit.symbols.word(name.symbol) != Word::Predefined
                    && !text.starts_with(foreign)
            }
        };
        is_set.then(|| "1".into())
    }

    /// Leaves just the caller's macros defined.
    pub(super) fn reset_macros(&mut self) {
        while let Some(name) = self.macros.names.pop() {
            self.macros.definitions[name] = None;
        }
        for (name, value) in self.request.defines {
            let text = Text::Shared(format!("{name} {value}").into());
            let base = self.unit.sources.add(Text::Borrowed("<command line>"), text.clone(), None);
            let mut lexer = Lexer::new(&text, base);
            let first = lexer.next(&mut self.unit.symbols);
            lexer.in_directive = true;
            // As with a C compiler, the last definition of a name counts.
            self.undefine(first);
            // The host may define names that start with `GL_`, as the implementation may.
            let _ =
                self.check_macro_name(first, true).and_then(|()| self.define(first, &mut lexer));
        }
    }

    /// Reads the rest of a `#define`, whose name has been checked.
    pub(super) fn define(&mut self, name: Token, lexer: &mut Lexer) -> Result<()> {
        let mut names = SmallVec::<[Symbol; 16]>::new();
        let mut token = self.next_raw(lexer);
        let is_function = token.kind == Kind::LeftParen && !token.spaced;
        if is_function {
            self.read_parameters(&mut names, lexer)?;
            token = self.next_raw(lexer);
        }

        // Read the body, and mark the parameters in it.
        let start = self.macros.bodies.len();
        token.spaced = false;
        while token.kind != Kind::End {
            if let Some(index) = names.iter().position(|&name| name == token.symbol) {
                token.kind = Kind::Parameter(index as u8);
            }
            self.macros.bodies.push(token);
            token = self.next_raw(lexer);
        }
        let body = &self.macros.bodies[start..];
        if let Some(&edge) =
            body.first().into_iter().chain(body.last()).find(|token| token.kind == Kind::Paste)
        {
            return Err(self.error(edge, "`##` needs a token on each side"));
        }

        // A macro may be defined again only with the same tokens.
        let parameters = is_function.then_some(names.len() as u8);
        if let Some(old) = self.definition(name) {
            let key = |token: &Token| (token.kind, token.symbol);
            let old_body = &self.macros.bodies[old.body.start as usize..old.body.end as usize];
            if old.parameters != parameters || !old_body.iter().map(key).eq(body.iter().map(key)) {
                let span = self.unit.sources.span_of(old.name, &self.unit.symbols);
                let message = format!("the macro `{}` is redefined differently", self.text(name));
                let error = self.unit.sources.error(name, &self.unit.symbols, message);
                return Err(self.report.error(error.with_related(span, "it was defined here")));
            }
        }
        let body = start as u32..self.macros.bodies.len() as u32;
        self.macros.names.push(name.symbol);
        self.macros
            .definitions
            .insert(name.symbol, Some(Macro { name, parameters, body, is_expanding: false }));
        Ok(())
    }

    fn read_parameters(
        &mut self,
        names: &mut SmallVec<[Symbol; 16]>,
        lexer: &mut Lexer,
    ) -> Result<()> {
        loop {
            let token = self.next_raw(lexer);
            match token.kind {
                Kind::RightParen if names.is_empty() => return Ok(()),
                Kind::Identifier if names.contains(&token.symbol) => {
                    return Err(self.error(token, "two parameters have this name"));
                }
                Kind::Identifier if names.len() == u8::MAX.into() => {
                    return Err(self.error(token, "a macro can have at most 255 parameters"));
                }
                Kind::Identifier => names.push(token.symbol),
                _ => return Err(self.error(token, "expected the name of a parameter")),
            }
            match self.next_raw(lexer) {
                Token { kind: Kind::Comma, .. } => {}
                Token { kind: Kind::RightParen, .. } => return Ok(()),
                other => return Err(self.error(other, "expected `,` or `)`")),
            }
        }
    }

    pub(super) fn check_macro_name(&mut self, name: Token, is_predefined: bool) -> Result<()> {
        match self.text(name) {
            _ if name.kind != Kind::Identifier => Err(self.error(name, "expected a macro's name")),
            text @ ("defined" | "__LINE__" | "__FILE__" | "__VERSION__") => {
                Err(self.error(name, format!("`{text}` cannot be defined or undefined")))
            }
            text if text.starts_with("GL_")
                && !is_predefined
                && !self.current.extensions.contains(EXT_spirv_intrinsics) =>
            {
                Err(self.error(name, "macro names that start with `GL_` are reserved"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn undefine(&mut self, name: Token) {
        if self.definition(name).is_some() {
            self.macros.definitions[name.symbol] = None;
        }
    }
}
