//! What every part of lowering reads: the source, the options, and the dialect of GLSL in force.
//! Errors are reported here too.
//!
//! A function that finds an error records it and returns `Err(Reported)`. The statement or
//! declaration around it is then skipped, and lowering goes on with the next one.

use std::fmt;

use raddle_glsl_tables::availability::Extension::*;
use raddle_glsl_tables::availability::{
    Availability, Extension, Extensions, NEVER, Stages, Version,
};
use raddle_glsl_tables::variable::CONSTANTS;
use raddle_ir::intrinsic::capability;
use raddle_ir::spirv::ExecutionModel;
use raddle_ir::{Line, Scalar, SourceFile, Type};

use crate::preprocess::{NEWEST, Pragmas, Section, Unit};
use crate::syntax::{
    At, Clause, File, Item, Keyword, Kind, List, Report, Reported, Result, Symbol, Tree, Word,
    numeric_name, stage_name,
};
use crate::value::{Form, Rvalue};
use crate::{Options, limit};

/// Records an error at a token, and gives a `Reported`.
macro_rules! error {
    ($cx:expr, $at:expr, $($message:tt)*) => {
        $cx.error($at, format_args!($($message)*))
    };
}

/// Records an error at a token, and returns from the function.
macro_rules! fail {
    ($cx:expr, $at:expr, $($message:tt)*) => {
        return Err(error!($cx, $at, $($message)*))
    };
}

/// The surroundings in which one stage is lowered.
#[derive(Clone)]
pub(crate) struct Context<'a> {
    pub(crate) unit: &'a Unit<'a>,
    pub(crate) tree: &'a Tree,
    pub(crate) options: &'a Options,
    pub(crate) report: Report,
    /// The sections of source that make up the stage. A plain shader has exactly one.
    pub(crate) sections: &'a [Section],
    pub(crate) stage: ExecutionModel,
    pub(crate) version: Version,
    /// The extensions that are enabled at the declaration being lowered.
    pub(crate) extensions: Extensions,
    /// Whether the module uses Vulkan's memory model. [`Self::check_stage`] decides this.
    pub(crate) vulkan_memory_model: bool,
    /// Set while lowering a variant. An `if` on a constant then lowers only the arm that is taken.
    /// The other arm was checked for errors when the module was first lowered.
    pub(crate) skips_dead_branches: bool,
    /// The files that debug lines have named so far.
    pub(crate) debug_files: Vec<SourceFile>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        unit: &'a Unit,
        tree: &'a Tree,
        options: &'a Options,
        stage: ExecutionModel,
        sections: &'a [Section],
    ) -> Self {
        Self {
            unit,
            tree,
            options,
            report: Report::default(),
            sections,
            stage,
            version: sections[0].version.unwrap_or(NEWEST),
            extensions: Extensions::NONE,
            vulkan_memory_model: false,
            skips_dead_branches: false,
            debug_files: Vec::new(),
        }
    }

    pub(crate) fn text(&self, symbol: Symbol) -> &'a str {
        self.unit.symbols.text(symbol)
    }

    /// The text of the identifier or keyword that is the token `at`.
    pub(crate) fn text_at(&self, at: At) -> &'a str {
        self.text(self.unit.tokens[at as usize].symbol)
    }

    pub(crate) fn word(&self, symbol: Symbol) -> Word {
        self.unit.symbols.word(symbol)
    }

    pub(crate) fn pragmas(&self) -> Pragmas {
        self.sections[0].pragmas
    }

    /// Whether the source is a module, which has several stages in one file.
    pub(crate) fn is_module(&self) -> bool {
        self.unit.is_module()
    }

    /// The top-level declarations of a plain shader. A module's come from its plan instead.
    pub(crate) fn plain_items(&self) -> List<Item> {
        let is_ours = |section: &Section| section.tokens == self.sections[0].tokens;
        match self.unit.sections.iter().position(is_ours) {
            Some(index) if !self.is_module() => self.tree.sections[index],
            _ => List::default(),
        }
    }

    /// The bits of a condition or selector, if the branches that it rules out are to be skipped.
    #[inline]
    pub(crate) fn decided(&self, value: Rvalue) -> Option<u64> {
        match value.form {
            Form::Bits(bits) if self.skips_dead_branches => Some(bits),
            _ => None,
        }
    }

    /// The debug line of a token. For a token that a macro produced, it is the line of the use.
    pub(crate) fn line(&mut self, at: At) -> Line {
        let sources = &self.unit.sources;
        let place_of = |at: At| sources.span(sources.origin(self.unit.tokens[at as usize]), 0);
        let text_of = |source: &File| self.options.debug.source.then(|| (*source.text).into());
        if self.debug_files.is_empty() {
            // The first token may come from an include, but the end is in the main file.
            let main = &sources.files[place_of(self.sections[0].tokens.end).file as usize];
            self.debug_files.push(SourceFile { name: (*main.name).into(), text: text_of(main) });
        }
        let span = place_of(at);
        let source = &sources.files[span.file as usize];
        let location = source.locate(span.start);
        let known = self.debug_files.iter().rposition(|file| *file.name == *location.name);
        let file = known.unwrap_or_else(|| {
            // A name that `#line` made up has no text.
            let text = if location.name == &*source.name { text_of(source) } else { None };
            self.debug_files.push(SourceFile { name: location.name.into(), text });
            self.debug_files.len() - 1
        });
        // Counting along all of a very long line for each instruction would take quadratic time.
        const MAX_COUNTED: usize = 4096;
        let is_counted = self.options.debug.columns && location.before.len() <= MAX_COUNTED;
        let column = if is_counted { location.before.chars().count() as u32 + 1 } else { 0 };
        Line::new(file as u32, location.line, column)
    }
}

/// What the version, extensions, stage and target allow.
impl Context<'_> {
    /// Checks that the version and the target have this stage, and chooses the memory model.
    pub(crate) fn check_stage(&mut self) -> Result<()> {
        let start = self.sections[self.sections.len() - 1].tokens.start;
        if self.sections[0].version.is_none() {
            fail!(self, start, "a shader for Vulkan must start with a line such as `#version 450`");
        }
        let (availability, spirv) = match self.stage {
            ExecutionModel::GLCompute => (Availability::since(420, 310), 0),
            ExecutionModel::TaskEXT | ExecutionModel::MeshEXT => (Availability::since(450, 320), 4),
            stage if Stages::RAY.contains(stage) => (Availability::since(460, NEVER), 4),
            ExecutionModel::Vertex | ExecutionModel::Fragment => (Availability::ALWAYS, 0),
            _ => (Availability::since(150, 310), 0),
        };
        self.require(start, stage_name(self.stage), &availability)?;

        let mut enabled = Extensions::NONE;
        for section in self.sections {
            enabled = self.unit.extensions_in(section).fold(enabled, Extensions::or);
        }
        let is_mesh = Stages::TASK.or(Stages::MESH).contains(self.stage);
        if !enabled.contains(if is_mesh { NV_mesh_shader } else { NV_ray_tracing })
            || enabled.contains(EXT_ray_tracing)
        {
            self.require_spirv(start, "this stage", spirv)?;
        }
        match [EXT_mesh_shader, NV_mesh_shader].map(|extension| enabled.contains(extension)) {
            [false, false] if self.stage == ExecutionModel::MeshEXT => {
                fail!(self, start, "a mesh shader needs `#extension GL_EXT_mesh_shader : require`")
            }
            [true, true] if is_mesh => fail!(
                self,
                start,
                "`GL_EXT_mesh_shader` and `GL_NV_mesh_shader` exclude each other"
            ),
            _ => {}
        }

        // The model changes how each access is lowered, so it must be known before the first.
        let may_imply_model = enabled.contains(KHR_memory_scope_semantics)
            || enabled.contains(KHR_cooperative_matrix);
        let implies_model =
            |section: &Section| section.tokens.clone().any(|at| self.implies_memory_model(at));
        self.vulkan_memory_model = self.pragmas().vulkan_memory_model
            || may_imply_model && self.sections.iter().any(implies_model);
        if self.vulkan_memory_model {
            self.require_spirv(start, "Vulkan's memory model", 3)?;
        }
        Ok(())
    }

    /// Whether the token names something that only Vulkan's memory model has.
    fn implies_memory_model(&self, at: At) -> bool {
        let token = self.unit.tokens[at as usize];
        match (token.kind, self.word(token.symbol)) {
            (Kind::Keyword(keyword), _) => keyword == Keyword::CoopMat,
            (_, Word::Constant(row)) => matches!(
                CONSTANTS[usize::from(row)].name,
                "gl_ScopeQueueFamily"
                    | "gl_SemanticsMakeAvailable"
                    | "gl_SemanticsMakeVisible"
                    | "gl_SemanticsVolatile"
                    | "gl_StorageSemanticsOutput"
            ),
            _ => false,
        }
    }

    pub(crate) fn has(&self, extension: Extension) -> bool {
        self.extensions.contains(extension)
    }

    /// Whether the target is at least SPIR-V `1.minor`.
    pub(crate) fn spirv_reaches(&self, minor: u32) -> bool {
        self.options.spirv >= capability::version(minor)
    }

    #[inline]
    pub(crate) fn is_available(&self, availability: &Availability) -> bool {
        availability.stages.contains(self.stage)
            && availability.is_enabled(self.version, &self.extensions)
    }

    /// Whether the shader may compute with `scalar`. If not, it can only store and convert it.
    #[inline]
    pub(crate) fn has_arithmetic(&self, scalar: Scalar) -> bool {
        let providers = arithmetic_extensions(scalar);
        providers.is_empty() || self.is_available(&Availability::under(providers))
    }

    /// Checks that the shader may use `what`. The error says how to enable it.
    pub(crate) fn require(
        &mut self,
        at: At,
        what: &str,
        availability: &Availability,
    ) -> Result<()> {
        if self.is_available(availability) {
            Ok(())
        } else {
            Err(self.unavailable(at, what, availability))
        }
    }

    /// Checks that one of the extensions that provide `what` is enabled.
    #[inline(never)]
    pub(crate) fn require_extension(
        &mut self,
        at: At,
        what: &str,
        providers: &'static [Extension],
    ) -> Result<()> {
        self.require(at, what, &Availability::under(providers))
    }

    pub(crate) fn require_stages(&mut self, at: At, what: &str, stages: Stages) -> Result<()> {
        if stages.contains(self.stage) { Ok(()) } else { Err(self.not_in_stage(at, what)) }
    }

    pub(crate) fn require_spirv(&mut self, at: At, what: &str, minor: u32) -> Result<()> {
        if !self.spirv_reaches(minor) {
            let vulkan = [0, 1, 1, 1, 2, 2, 3][minor as usize];
            fail!(self, at, "{what} needs SPIR-V 1.{minor}; target vulkan1.{vulkan} or later");
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn require_arithmetic(&mut self, at: At, ty: Type) -> Result<()> {
        match ty.component() {
            Some(scalar) if !self.has_arithmetic(scalar) => {
                Err(self.lacks_arithmetic(at, ty, scalar))
            }
            _ => Ok(()),
        }
    }

    /// Checks that the shader may declare something with this name.
    pub(crate) fn check_name(&mut self, name: Symbol, at: At) -> Result<()> {
        let text = self.text(name);
        if text.starts_with("gl_") && !self.has(EXT_spirv_intrinsics) {
            fail!(self, at, "names that start with `gl_` are reserved");
        }
        if text.len() > limit::NAME_BYTES {
            fail!(self, at, "a name can have at most {} characters", limit::NAME_BYTES);
        }
        Ok(())
    }
}

/// The extensions that let a shader compute with a small scalar type. Other types need none.
fn arithmetic_extensions(scalar: Scalar) -> &'static [Extension] {
    match scalar {
        Scalar::F16 => &[EXT_shader_explicit_arithmetic_types_float16, AMD_gpu_shader_half_float],
        Scalar::I16 | Scalar::U16 => {
            &[EXT_shader_explicit_arithmetic_types_int16, AMD_gpu_shader_int16]
        }
        Scalar::I8 | Scalar::U8 => &[EXT_shader_explicit_arithmetic_types_int8],
        _ => &[],
    }
}

/// Errors and warnings. These are kept out of line, since there are hundreds of places that call
/// them.
impl Context<'_> {
    #[cold]
    #[inline(never)]
    pub(crate) fn error(&mut self, at: At, message: fmt::Arguments) -> Reported {
        self.unit.error(&mut self.report, self.unit.tokens[at as usize], message)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn warn(&mut self, at: At, message: fmt::Arguments) {
        self.unit.warn(&mut self.report, self.unit.tokens[at as usize], message);
    }

    /// Makes the error that was just reported point at a second place.
    #[cold]
    #[inline(never)]
    pub(crate) fn also(&mut self, at: At, message: &str) -> Reported {
        self.unit.also(&mut self.report, at, message)
    }

    /// Adds a line of advice to the error that was just reported.
    pub(crate) fn note(&mut self, note: fmt::Arguments) -> Reported {
        self.report.note(note)
    }

    /// Reports that the shader lacks `what`, and names the version or extension that has it.
    #[cold]
    #[inline(never)]
    pub(crate) fn unavailable(
        &mut self,
        at: At,
        what: &str,
        availability: &Availability,
    ) -> Reported {
        if !availability.stages.contains(self.stage) {
            return self.not_in_stage(at, what);
        }
        let (since, profile) =
            if self.version.es { (availability.es, " es") } else { (availability.desktop, "") };
        let version = format_args!("`#version {since}{profile}`");
        match (since, availability.extensions.first().map(|extension| extension.name())) {
            (NEVER, None) => error!(self, at, "`{what}` is not available in GLSL ES"),
            (NEVER, Some(name)) => error!(self, at, "`{what}` needs `#extension {name} : require`"),
            (_, None) => error!(self, at, "`{what}` needs {version}"),
            (_, Some(name)) => {
                error!(self, at, "`{what}` needs {version} or `#extension {name} : require`")
            }
        }
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn not_in_stage(&mut self, at: At, what: &str) -> Reported {
        self.report.needs_other_stage = true;
        error!(self, at, "`{what}` is not available in {} shaders", stage_name(self.stage))
    }

    #[cold]
    #[inline(never)]
    fn lacks_arithmetic(&mut self, at: At, ty: Type, scalar: Scalar) -> Reported {
        let name = numeric_name(ty);
        let extension = arithmetic_extensions(scalar)[0].name();
        error!(self, at, "computing with `{name}` needs `#extension {extension} : require`")
    }

    #[cold]
    pub(crate) fn ignore_attribute(&mut self, attribute: &Clause) {
        let name = self.text(attribute.name);
        self.warn(
            attribute.at,
            format_args!("the attribute `{name}` does not apply here in this form"),
        );
    }
}
