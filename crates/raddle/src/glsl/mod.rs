//! Compiles Vulkan GLSL to SPIR-V.
//!
//! ```
//! use raddle::glsl::Compiler;
//!
//! let source = "#version 450
//!     layout(location = 0) out vec4 color;
//!     void main() { color = vec4(SHADE); }";
//! let compiler = Compiler::new().vulkan(2).define("SHADE", "0.5").optimize(true);
//! let shader = compiler.compile("gray.frag", source)?;
//! assert_eq!(shader.output[0], 0x0723_0203);
//! # Ok::<(), raddle::glsl::Error>(())
//! ```
//!
//! A file that holds several stages, or a set of stage files to link, is a [`Module`].
//!
//! A [`Compiler`] holds only options, so it is cheap to make and to clone, and many threads can
//! share one. The same source and options always give the same words.

mod files;
mod join;
mod limits;
mod module;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use limits::GLSLANG_LIMITS;
pub use module::{Module, Pipeline};
pub use raddle_glsl::{
    Constant, Include, Included, Limit, Message, Resource, Severity, StageFile, Value, Version,
    parse_stage, parse_version, stage_extension, stage_of_name,
};
use raddle_glsl::{Includer, Options, Outcome};

pub use raddle_ir::spirv::ExecutionModel as Stage;
pub use raddle_spv::Version as SpirvVersion;

use crate::target::{Refusal, Written};
use crate::translate::Shader;

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/modules.md")]
struct Manual;

type IncludeCallback = dyn Fn(&Include, &[String]) -> Result<Included, String> + Send + Sync;

/// The options of a compilation. The defaults are glslc's: Vulkan 1.0, and no optimization.
#[derive(Clone, Default)]
pub struct Compiler {
    options: Options,
    target: raddle_spv::Options,
    optimizes: bool,
    /// Whether the SPIR-V has names, if the caller has said.
    keeps_names: Option<bool>,
    preserves_bindings: bool,
    denies_warnings: bool,
    reads_files: bool,
    searches_includers: bool,
    directories: Vec<PathBuf>,
    callback: Option<Arc<IncludeCallback>>,
}

/// The output of a compilation, with its warnings and the files that it included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiled<T> {
    /// The result: SPIR-V words, IR or text.
    pub output: T,
    /// The warnings.
    pub warnings: Vec<Message>,
    /// The names of the included files, each once, in the order of their first `#include`.
    pub includes: Vec<String>,
}

impl<T> Compiled<T> {
    /// Applies `change` to the output, and keeps the warnings and includes.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Compiled<U> {
        Compiled { output: change(self.output), warnings: self.warnings, includes: self.includes }
    }

    pub(crate) fn try_map<U, E>(
        self,
        change: impl FnOnce(T) -> Result<U, E>,
    ) -> Result<Compiled<U>, E> {
        Ok(Compiled {
            output: change(self.output)?,
            warnings: self.warnings,
            includes: self.includes,
        })
    }
}

/// Why a shader did not compile.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The source has errors. These messages hold at least one, and any warnings.
    Shader(Vec<Message>),
    /// Files that [were to be joined](Compiler::compile_joined) each compile, but make no shader.
    Link(Vec<Message>),
    /// This file could not be read.
    Read(PathBuf, std::io::Error),
    /// The shader is larger than SPIR-V can hold.
    Write(raddle_spv::WriteError),
    /// The source with this name is a module, which only [`Compiler::module`] takes.
    IsModule(String),
    /// GLSL output was asked for, but GLSL cannot express the feature that this names.
    Glsl(String),
    /// The language that was asked for cannot express the shader.
    Refused(Refusal),
    /// Reflection was asked for, and failed.
    Reflect(crate::reflect::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shader(messages) | Self::Link(messages) => {
                f.write_str(&messages.iter().map(Message::to_string).collect::<Vec<_>>().join("\n"))
            }
            Self::Read(path, error) => write!(f, "cannot read {}: {error}", path.display()),
            Self::Write(error) => error.fmt(f),
            Self::IsModule(name) => {
                write!(f, "{name} is a module with stages of its own; use `Compiler::module`")
            }
            Self::Glsl(what) => write!(f, "GLSL cannot express {what}"),
            Self::Refused(refusal) => refusal.fmt(f),
            Self::Reflect(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler").field("options", &self.options).finish_non_exhaustive()
    }
}

/// The options. Each method takes the compiler and returns it, so that calls can be chained.
impl Compiler {
    /// A compiler with the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Targets Vulkan `1.minor`, with the newest SPIR-V that every driver for it must accept.
    #[must_use]
    pub fn vulkan(self, minor: u8) -> Self {
        self.spirv(SpirvVersion::for_vulkan(minor))
    }

    /// Targets this version of SPIR-V.
    #[must_use]
    pub fn spirv(mut self, version: SpirvVersion) -> Self {
        self.target.version = version;
        self.options.spirv = version.word();
        self
    }

    /// Sets the stage. Otherwise it comes from `#pragma shader_stage(NAME)`, or else from the
    /// shader's name, such as `sky.frag` or `sky.frag.glsl`.
    #[must_use]
    pub fn stage(mut self, stage: Stage) -> Self {
        self.options.stage = Some(stage);
        self
    }

    /// Sets the stage of a shader that has no `#pragma shader_stage(NAME)`, whatever its name tells.
    #[must_use]
    pub fn default_stage(mut self, stage: Stage) -> Self {
        self.options.default_stage = Some(stage);
        self
    }

    /// Adds a line that is read as if it came just after `#version`. It moves no line numbers.
    #[must_use]
    pub fn preamble(mut self, line: &str) -> Self {
        self.options.preamble.extend([line, "\n"]);
        self
    }

    /// Defines a macro. `name` may have parameters, as in `SQUARE(x)`.
    #[must_use]
    pub fn define(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.options.defines.push((name.into(), text.into()));
        self
    }

    /// Uses this version of GLSL, whatever `#version` says.
    #[must_use]
    pub fn version(mut self, version: Version) -> Self {
        self.options.version = Some(version);
        self
    }

    /// Sets the name of the entry point in the SPIR-V. The source still calls it `main`.
    #[must_use]
    pub fn entry_point(mut self, name: impl Into<String>) -> Self {
        self.options.entry_point = Some(name.into());
        self
    }

    /// Adds a directory to search for includes, and lets `#include` read files. It looks beside the
    /// including file first, and then in these directories in order.
    #[must_use]
    pub fn include_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.directories.push(directory.into());
        self.include_files()
    }

    /// Lets `#include` read files from beside the including file.
    #[must_use]
    pub fn include_files(self) -> Self {
        Self { reads_files: true, ..self }
    }

    /// Makes an `#include` in quotes look beside every file that led to it, from the innermost out,
    /// as glslang does. The include directories come after those.
    #[must_use]
    pub fn search_includers(self, searches_includers: bool) -> Self {
        Self { searches_includers, ..self }
    }

    /// Resolves every `#include` through `callback` instead of the file system.
    #[must_use]
    pub fn includer(
        self,
        callback: impl Fn(&Include) -> Result<Included, String> + Send + Sync + 'static,
    ) -> Self {
        self.nested_includer(move |request, _| callback(request))
    }

    /// Like [`Self::includer`], for a callback that also gets the names of the files that led to
    /// the `#include`. The shader's own is the first, and [`Include::from`] is the last.
    #[must_use]
    pub fn nested_includer(
        mut self,
        callback: impl Fn(&Include, &[String]) -> Result<Included, String> + Send + Sync + 'static,
    ) -> Self {
        self.callback = Some(Arc::new(callback));
        self
    }

    /// Turns on the optimizer, which inlines calls, folds constants and removes unused code. The
    /// SPIR-V then has no names, unless [`Self::debug`] is set.
    #[must_use]
    pub fn optimize(self, optimizes: bool) -> Self {
        Self { optimizes, ..self }
    }

    /// Keeps or drops the names in the SPIR-V, whether it is optimized or not.
    #[must_use]
    pub fn names(self, keeps_names: bool) -> Self {
        Self { keeps_names: Some(keeps_names), ..self }
    }

    /// Keeps resources in the interface even if the optimized shader does not use them.
    #[must_use]
    pub fn preserve_bindings(self, preserves_bindings: bool) -> Self {
        Self { preserves_bindings, ..self }
    }

    /// Adds debug information to the SPIR-V: the source text, and the line of each instruction.
    #[must_use]
    pub fn debug(mut self, debug: bool) -> Self {
        self.options.debug.source = debug;
        self
    }

    /// Describes functions, scopes, variables and types to a debugger, with the instructions of
    /// `NonSemantic.Shader.DebugInfo.100`. The source text is added only with [`Self::debug`]. Such a
    /// shader is not optimized, since that would remove its variables.
    #[must_use]
    pub fn debug_variables(mut self, debug_variables: bool) -> Self {
        self.options.debug.variables = debug_variables;
        self
    }

    /// Gives the lowest free binding to each resource that has none.
    #[must_use]
    pub fn auto_bind(mut self, auto_bind: bool) -> Self {
        self.options.numbering.auto_bind = auto_bind;
        self
    }

    /// Gives locations, in order, to the inputs and outputs that have none.
    #[must_use]
    pub fn auto_locate(mut self, auto_locate: bool) -> Self {
        self.options.numbering.auto_locate = auto_locate;
        self
    }

    /// Adds `base` to the bindings of a kind of resource, in one stage or in all. Automatic
    /// bindings start there.
    #[must_use]
    pub fn binding_base(mut self, kind: Resource, stage: Option<Stage>, base: u32) -> Self {
        self.options.numbering.binding_bases.push((kind, stage, base));
        self
    }

    /// Sets a built-in limit. That changes both its `gl_Max...` constant and the checks against it.
    #[must_use]
    pub fn limit(mut self, limit: Limit, value: i32) -> Self {
        self.options.limits.push((limit, value));
        self
    }

    /// Negates `y` in each assignment of a whole `gl_Position`, as glslc's `-finvert-y` does.
    #[must_use]
    pub fn invert_y(mut self, inverts_y: bool) -> Self {
        self.options.inverts_y = inverts_y;
        self
    }

    /// Makes `min`, `max` and `clamp` prefer an operand that is not NaN.
    #[must_use]
    pub fn nan_clamp(mut self, clamps_nan: bool) -> Self {
        self.options.clamps_nan = clamps_nan;
        self
    }

    /// Makes every warning an error.
    #[must_use]
    pub fn deny_warnings(self, denies_warnings: bool) -> Self {
        Self { denies_warnings, ..self }
    }
}

impl Compiler {
    /// Compiles `source` to SPIR-V words. Messages call it `name`. It can include files only if an
    /// [include directory](Self::include_directory) or a [callback](Self::includer) was given.
    pub fn compile(&self, name: &str, source: &str) -> Result<Compiled<Vec<u32>>, Error> {
        self.shader(name, source)?.try_map(|mut shader| shader.write_spirv().map_err(Error::Write))
    }

    /// Compiles a file to SPIR-V words. It can include the files beside it.
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Compiled<Vec<u32>>, Error> {
        let path = path.as_ref();
        self.clone().include_files().compile(&path.to_string_lossy(), &files::read_input(path)?)
    }

    /// Compiles `source` to structured IR, which is optimized if [`Self::optimize`] is set.
    pub fn lower(&self, name: &str, source: &str) -> Result<Compiled<raddle_ir::Module>, Error> {
        Ok(self.shader(name, source)?.map(Shader::into_module))
    }

    /// Runs only the preprocessor. In a module, imports stay in the text, and the imported files
    /// are listed among the [includes](Compiled::includes).
    pub fn preprocess(&self, name: &str, source: &str) -> Result<Compiled<String>, Error> {
        self.run(name, |includer| raddle_glsl::preprocess(name, source, &self.options, includer))
    }

    /// Finds what a plain shader includes. Its code need not compile.
    pub(crate) fn includes(&self, name: &str, source: &str) -> Result<Compiled<()>, Error> {
        self.run(name, |includer| {
            let Outcome { value, messages, is_module } =
                raddle_glsl::preprocess(name, source, &self.options, includer);
            Outcome { value: value.filter(|_| !is_module).map(drop), messages, is_module }
        })
    }

    /// Compiles a plain shader to IR that is ready to be written in any form.
    pub(crate) fn shader(&self, name: &str, source: &str) -> Result<Compiled<Shader>, Error> {
        let lowered =
            self.run(name, |includer| raddle_glsl::compile(name, source, &self.options, includer))?;
        Ok(lowered.map(|lowered| self.finish(lowered)))
    }

    /// Structurizes what the front end gave, and optimizes it if that was asked for.
    fn finish(&self, lowered: raddle_glsl::Shader) -> Shader {
        let names = self.keeps_names.unwrap_or(self.options.debug.source || !self.is_optimizing());
        let mut shader = Shader::from_glsl(lowered, raddle_spv::Options { names, ..self.target });
        self.optimize_if_asked(&mut shader);
        shader
    }

    /// The same compiler, but each instruction gets its line and column.
    pub(crate) fn with_places(mut self) -> Self {
        self.options.debug.columns = true;
        self.debug(true)
    }

    /// The name that [`Self::entry_point`] set.
    pub(crate) fn entry_point_name(&self) -> Option<&str> {
        self.options.entry_point.as_deref()
    }

    /// Turns the first of a writer's warnings into a refusal, if warnings are denied.
    pub(crate) fn admit(&self, stage: Stage, written: Written) -> Result<Written, Refusal> {
        match written.warnings.first() {
            Some(text) if self.denies_warnings => Err(Refusal::new(text.clone(), stage)),
            _ => Ok(written),
        }
    }

    fn is_optimizing(&self) -> bool {
        self.optimizes && !self.options.debug.variables
    }

    pub(crate) fn optimize_if_asked(&self, shader: &mut Shader) {
        if self.is_optimizing() {
            shader.optimize_keeping(self.preserves_bindings);
        }
    }

    /// Runs `front_end` with an includer that records the files found, and turns its outcome into a
    /// result.
    fn run<T>(
        &self,
        name: &str,
        front_end: impl FnOnce(&mut Includer) -> Outcome<T>,
    ) -> Result<Compiled<T>, Error> {
        let mut includes = Vec::new();
        let mut seen = BTreeSet::new();
        let mut chain = files::Chain::default();
        let mut includer = |request: &Include| {
            let includers = chain.up_to(request.from);
            let searched = if self.searches_includers { 0 } else { includers.len() - 1 };
            let found = match &self.callback {
                Some(callback) => callback(request, includers),
                None if self.reads_files => {
                    files::find(request, &includers[searched..], &self.directories)
                }
                None => Err("the compiler was given no include directory and no callback".into()),
            }?;
            chain.enter(&found);
            if seen.insert(found.name.clone()) {
                includes.push(found.name.clone());
            }
            Ok(found)
        };
        let Outcome { value, mut messages, is_module } = front_end(&mut includer);
        // No value and no error means that the front end met a module where it wanted a plain
        // shader.
        if is_module
            && value.is_none()
            && messages.iter().all(|message| message.severity == Severity::Warning)
        {
            return Err(Error::IsModule(name.into()));
        }
        if self.denies_warnings {
            messages.iter_mut().for_each(|message| message.severity = Severity::Error);
        }
        match value.filter(|_| messages.iter().all(|message| message.severity == Severity::Warning))
        {
            Some(output) => Ok(Compiled { output, warnings: messages, includes }),
            None => Err(Error::Shader(messages)),
        }
    }
}
