//! Turns code with any control flow into valid SPIR-V or readable GLSL.
//!
//! A [`Shader`] comes from SPIR-V, or from a [`Module`] whose blocks branch as they like:
//!
//! ```
//! use raddle::ir::{Block, Builder, EntryPoint, Function, Module, Type, spirv};
//! use raddle::translate::Shader;
//!
//! let mut main = Function::new(Type::VOID);
//! let [ping, pong] = [main.add_block(), main.add_block()];
//! let mut b = Builder::new(&mut main);
//! let condition = b.bool(true);
//! b.branch(condition, ping, pong); // A loop with two entries and no exit.
//! Builder::at(&mut main, ping).jump(pong);
//! Builder::at(&mut main, pong).jump(ping);
//!
//! let mut module = Module::default();
//! let function = module.functions.push(main);
//! module.entry_points.push(EntryPoint::main(spirv::ExecutionModel::Vertex, function));
//! let mut shader = Shader::new(module)?;
//! assert_eq!(shader.spirv()?[0], spirv::MAGIC_NUMBER);
//! assert!(shader.glsl(0)?.contains("while (true)"));
//! # Ok::<(), raddle::translate::Error>(())
//! ```
//!
//! A translator that keeps its own IR hands over only a [`Graph`], and gets a tree of [`Step`]s:
//!
//! ```
//! use raddle::translate::{Dialect, Graph, Step};
//!
//! let mut graph = Graph::default();
//! graph.add_block([1]);
//! graph.add_block([1, 2]);
//! graph.add_block([]);
//! let steps = graph.structure(Dialect::C)?;
//! assert!(matches!(steps[..], [Step::Block(0), Step::Edge { .. }, Step::Loop { .. }, Step::Block(2)]));
//! # Ok::<(), raddle::translate::MissingBlock>(())
//! ```

mod dot;

use std::fmt;

use raddle_ir::{Module, verify};
use raddle_opt::pipeline::{self, shader};
pub use raddle_opt::regions::{Dialect, MAX_DEPTH};
pub use raddle_opt::structurize::{
    BlockInfo, Graph, LoopHint, MissingBlock, Step, SwitchCase, Test,
};
pub use raddle_spv::{Options, ReadError, Version, WriteError, is_spirv};

use crate::target::{self, Refusal, Written};

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/translate.md")]
struct Manual;

/// Why a shader cannot be read or written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The SPIR-V is damaged or not supported.
    Read(ReadError),
    /// The module breaks a rule of the IR.
    Invalid(verify::Error),
    /// SPIR-V cannot hold the module.
    Write(WriteError),
    /// GLSL cannot express the feature that this names.
    Glsl(String),
    /// The language that was asked for cannot express the shader.
    Refused(Refusal),
    /// The module has no entry point at this position.
    NoEntryPoint(usize),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(error) => error.fmt(f),
            Self::Invalid(error) => error.fmt(f),
            Self::Write(error) => error.fmt(f),
            Self::Glsl(what) => write!(f, "GLSL cannot express {what}"),
            Self::Refused(refusal) => refusal.fmt(f),
            Self::NoEntryPoint(position) => write!(f, "the module has no entry point {position}"),
        }
    }
}

impl std::error::Error for Error {}

/// A checked module whose control flow may have any shape.
#[derive(Clone, Debug)]
pub struct Shader {
    module: Module,
    /// Whether every function is known to have valid merge hints.
    is_structured: bool,
    /// Whether it came from outside our front end, and so needs cleaning up before other passes.
    is_foreign: bool,
    /// The options with which [`Self::spirv`] writes it.
    pub options: Options,
}

impl Shader {
    /// Verifies `module`, except for its merge hints, which the structurizer repairs. The target is
    /// Vulkan 1.1, unless [`Self::options`] is changed.
    pub fn new(module: Module) -> Result<Self, Error> {
        verify::verify_code(&module).map_err(Error::Invalid)?;
        Ok(Self::foreign(module, Options::vulkan(1)))
    }

    fn foreign(module: Module, options: Options) -> Self {
        Self { module, is_structured: false, is_foreign: true, options }
    }

    /// Structurizes the few functions for which the GLSL front end could not give merge hints.
    pub(crate) fn from_glsl(lowered: raddle_glsl::Shader, options: Options) -> Self {
        let mut subject = shader::Shader::new(lowered.module);
        subject.functions = lowered.unstructured;
        let module = subject.after(&shader::STRUCTURIZE);
        Self { module, is_structured: true, is_foreign: false, options }
    }

    /// Reads a SPIR-V module. By default it is written back in the same version of SPIR-V, with its
    /// names and unused declarations.
    pub fn from_words(words: &[u32]) -> Result<Self, Error> {
        let (module, version) = raddle_spv::read(words).map_err(Error::Read)?;
        Ok(Self::foreign(module, Options { version, names: true, keep_unused: true }))
    }

    /// Reads a SPIR-V file in either byte order.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_words(&raddle_spv::to_words(bytes).map_err(Error::Read)?)
    }

    /// The module as it is now.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The module, for a change that keeps it valid.
    #[cfg(any(feature = "jit", feature = "vulkan"))]
    pub(crate) fn module_mut(&mut self) -> &mut Module {
        &mut self.module
    }

    /// Returns the module as it is now.
    pub fn into_module(self) -> Module {
        self.module
    }

    /// Turns locals into SSA values, folds constants and drops dead code. A translator that keeps
    /// its registers in locals calls this first.
    pub fn simplify(&mut self) {
        self.clean_up();
        self.apply(&shader::BUILD_SSA, false);
        self.is_structured = false;
    }

    /// Inlines calls, folds constants and removes unused code, as `-O` does.
    pub fn optimize(&mut self) {
        self.optimize_keeping(false);
    }

    /// Optimizes, and leaves unused resources in the interface if `keeps_resources` is set.
    pub(crate) fn optimize_keeping(&mut self, keeps_resources: bool) {
        self.clean_up();
        if let Some(source) = &mut self.module.source {
            source.declarations = None;
        }
        self.apply(&shader::OPTIMIZE, keeps_resources);
        self.options.keep_unused = false;
    }

    /// Gives every function structured control flow. Valid merge hints are kept.
    pub fn structurize(&mut self) {
        if !std::mem::replace(&mut self.is_structured, true) {
            self.apply(&shader::STRUCTURIZE, false);
        }
    }

    pub(crate) fn clean_up(&mut self) {
        if self.is_foreign {
            self.apply(&shader::CLEAN_UP, false);
        }
    }

    fn apply(&mut self, pipeline: &pipeline::Step<shader::Shader>, keeps_resources: bool) {
        let mut subject = shader::Shader::new(std::mem::take(&mut self.module));
        subject.keeps_resources = keeps_resources;
        self.module = subject.after(pipeline);
    }

    /// Structurizes the shader, and writes it as SPIR-V.
    pub fn spirv(&mut self) -> Result<Vec<u32>, Error> {
        self.write_spirv().map_err(Error::Write)
    }

    pub(crate) fn write_spirv(&mut self) -> Result<Vec<u32>, WriteError> {
        self.structurize();
        raddle_spv::write(&self.module, &self.options)
    }

    /// Writes the entry point at this position as Vulkan GLSL.
    pub fn glsl(&self, entry_point: usize) -> Result<String, Error> {
        self.clone().into_glsl(entry_point)
    }

    /// Writes the entry point at this position in any language. [`target::write`] numbers the slots
    /// of several stages together.
    pub fn write(&self, entry_point: usize, options: &target::Options) -> Result<Written, Error> {
        Ok(target::write([(self.clone(), entry_point)], options)?.remove(0))
    }

    pub(crate) fn into_glsl(self, entry_point: usize) -> Result<String, Error> {
        if entry_point >= self.module.entry_points.len() {
            return Err(Error::NoEntryPoint(entry_point));
        }
        raddle_writer::write(self.module, entry_point).map_err(|error| Error::Glsl(error.0))
    }

    /// Draws the control flow of each function in Graphviz's DOT language. The constructs of a
    /// structured function are nested boxes. Call it before and after [`Self::structurize`] to see
    /// what that did.
    pub fn dot(&self) -> String {
        dot::draw(&self.module)
    }
}
