//! Compiles whole pipelines, from a module with several stages or from stage files that are linked.
//! Seeing all stages at once lets the compiler number their interfaces and remove unread outputs.

use std::fmt;
use std::ops::Index;
use std::path::Path;
use std::sync::Arc;

use raddle_glsl::{Memo, Program};
use raddle_spv::WriteError;

use super::{Compiled, Compiler, Constant, Error, Message, Stage, StageFile, Value, files};
use crate::reflect::Reflection;
use crate::target::{self, Refusal, Written};
use crate::translate::Shader;

/// The stages of a pipeline, parsed and checked once, with values for any specialized constants.
///
/// ```
/// use raddle::glsl::{Compiler, Stage};
///
/// let source = "
///     layout(constant_id = auto) const bool is_tinted = false;
///     #pragma MSP stage(vertex)
///     in vec4 position, tint;
///     void main() { gl_Position = position; passthrough; }
///     #pragma MSP stage(fragment)
///     void main() { out vec4 pixel = is_tinted ? tint : vec4(1.0); }";
/// let module = Compiler::new().module("sprite.glsl", source)?;
/// let plain = module.specialize("is_tinted", false).compile()?.output;
/// let tinted = module.specialize("is_tinted", true).compile()?.output;
/// assert!(plain[Stage::Vertex].len() < tinted[Stage::Vertex].len());
/// # Ok::<(), raddle::glsl::Error>(())
/// ```
///
/// A module is cheap to clone and to specialize, never reads a file again, and can be shared by
/// many threads. Its variants share the work on any code that their constants do not affect.
#[derive(Clone)]
pub struct Module {
    shared: Arc<Shared>,
    /// The values of specialized constants. `None` leaves the constants for Vulkan to specialize.
    values: Option<Vec<(String, Value)>>,
}

/// What all variants of a module share.
struct Shared {
    compiler: Compiler,
    program: Compiled<Program>,
    /// The SPIR-V of stages that were already compiled, which another variant may reuse.
    written: Memo<Result<Vec<u32>, WriteError>>,
}

/// One value for each stage of a pipeline, in the order of the stages. By default that is SPIR-V.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline<T = Vec<u32>>(Vec<(Stage, T)>);

impl Compiler {
    /// Parses and checks a module, with all that it imports and includes. A plain shader counts as
    /// a module with one stage. An import is searched for like an include in quotes.
    pub fn module(&self, name: &str, source: &str) -> Result<Module, Error> {
        let program =
            self.run(name, |includer| Program::new(name, source, &self.options, includer));
        program.map(|program| self.new_module(program))
    }

    /// Like [`Self::module`] for a file, which can import and include the files beside it.
    pub fn module_file(&self, path: impl AsRef<Path>) -> Result<Module, Error> {
        let path = path.as_ref();
        self.clone().include_files().module(&path.to_string_lossy(), &files::read_input(path)?)
    }

    /// Links plain shaders, such as `[("sky.vert", text), ("sky.frag", text)]`, into one pipeline.
    /// Their interfaces are checked, trimmed and numbered like those of a module's stages.
    pub fn link<'a>(
        &self,
        files: impl IntoIterator<Item: Into<StageFile<'a>>>,
    ) -> Result<Module, Error> {
        let files: Vec<_> = files.into_iter().map(Into::into).collect();
        let program = self.run("", |includer| Program::link(&files, &self.options, includer));
        program.map(|program| self.new_module(program))
    }

    /// Like [`Self::link`] for files, which can include the files beside them.
    pub fn link_files(&self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Module, Error> {
        let read =
            |path: &Path| Ok((path.to_string_lossy().into_owned(), files::read_input(path)?));
        let files =
            paths.into_iter().map(|path| read(path.as_ref())).collect::<Result<Vec<_>, Error>>()?;
        self.clone().include_files().link(files.iter().map(|(name, source)| (&**name, &**source)))
    }

    fn new_module(&self, program: Compiled<Program>) -> Module {
        Module {
            shared: Arc::new(Shared { compiler: self.clone(), program, written: Memo::default() }),
            values: None,
        }
    }
}

impl Module {
    /// Returns a variant in which the specialization constant `name` has this value.
    ///
    /// In a variant every specialization constant becomes an ordinary constant, with its default if
    /// it was given no value. Branches on those constants are removed.
    #[must_use]
    pub fn specialize(&self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.specialize_all([(name, value)])
    }

    /// Like [`Self::specialize`], for any number of constants. If one is named twice, the later
    /// value wins.
    #[must_use]
    pub fn specialize_all(
        &self,
        values: impl IntoIterator<Item = (impl Into<String>, impl Into<Value>)>,
    ) -> Self {
        let mut module = self.freeze();
        let values = values.into_iter().map(|(name, value)| (name.into(), value.into()));
        module.values.get_or_insert_default().extend(values);
        module
    }

    /// Returns a variant that leaves no constant for Vulkan to specialize. Each keeps the value
    /// that it was given, or its default.
    #[must_use]
    pub fn freeze(&self) -> Self {
        Self { shared: self.shared.clone(), values: Some(self.values.clone().unwrap_or_default()) }
    }

    /// Compiles each stage to SPIR-V words.
    pub fn compile(&self) -> Result<Compiled<Pipeline>, Error> {
        self.build(Some(&self.shared.written), |mut shader| shader.write_spirv(), Error::Write)
    }

    /// Writes each stage as plain GLSL, with every location and binding made explicit.
    pub fn glsl(&self) -> Result<Compiled<Pipeline<String>>, Error> {
        self.build(
            None,
            |shader| raddle_writer::write(shader.into_module(), 0),
            |error| Error::Glsl(error.0),
        )
    }

    /// Writes each stage in any language, with one numbering of slots for all.
    pub fn write(&self, options: &target::Options) -> Result<Compiled<Pipeline<Written>>, Error> {
        let Shared { compiler, program, .. } = &*self.shared;
        let write = |shaders: Vec<Shader>| {
            let written =
                target::write_stages(shaders.into_iter().map(|it| (it, 0)).collect(), options)?;
            let admit = |(stage, written)| Ok((stage, compiler.admit(stage, written)?));
            self.stages().zip(written).map(admit).collect::<Result<_, Refusal>>().map(Pipeline)
        };
        // Places cost time, so only a second attempt has them.
        let locate = |refusal: Refusal| {
            let (values, keeps_resources) = (self.values.as_deref(), compiler.preserves_bindings);
            let again =
                program.output.build_with_places(values, keeps_resources, |it| compiler.finish(it));
            let file = self.file_of(refusal.stage);
            Error::Refused(refusal.or_placed(again.value.and_then(|it| write(it).err()), file))
        };
        self.shaders()?
            .try_map(|stages| write(stages.into_iter().map(|it| it.1).collect()).map_err(locate))
    }

    /// Compiles each stage to structured IR, which is optimized if [`Compiler::optimize`] was set.
    pub fn lower(&self) -> Result<Compiled<Pipeline<raddle_ir::Module>>, Error> {
        self.build(None, |shader| Ok(shader.into_module()), Error::Write)
    }

    /// Like [`Self::lower`], but gives [`Shader`]s, which can be reflected together with others.
    pub fn shaders(&self) -> Result<Compiled<Pipeline<Shader>>, Error> {
        self.build(None, Ok, Error::Write)
    }

    /// Reflects the pipeline that [`Self::compile`] gives, with every location and binding that was
    /// chosen automatically. Names are present even if the SPIR-V has none.
    pub fn reflect(&self) -> Result<Reflection, Error> {
        let shaders: Vec<_> =
            self.shaders()?.output.into_iter().map(|(_, shader)| shader).collect();
        Reflection::new(&shaders).map_err(Error::Reflect)
    }

    /// The stages, in the pipeline's order.
    pub fn stages(&self) -> impl Iterator<Item = Stage> {
        self.shared.program.output.stages()
    }

    /// The name of the linked file that has this stage. For a module in one file, it is that
    /// file's.
    pub fn file_of(&self, stage: Stage) -> &str {
        self.shared.program.output.file_of(stage)
    }

    /// The constants that can be specialized.
    pub fn constants(&self) -> &[Constant] {
        self.shared.program.output.constants()
    }

    /// The names of the files that it imports or includes, each once.
    pub fn includes(&self) -> &[String] {
        &self.shared.program.includes
    }

    /// The warnings, which are the same for any values.
    pub fn warnings(&self) -> &[Message] {
        &self.shared.program.warnings
    }

    /// Lowers this variant, and passes each stage to `finish`. With a `memo`, a stage that an
    /// earlier variant already finished is reused. `failure` wraps the errors of `finish`.
    fn build<T: Clone, E: Clone>(
        &self,
        memo: Option<&Memo<Result<T, E>>>,
        finish: impl Fn(Shader) -> Result<T, E>,
        failure: fn(E) -> Error,
    ) -> Result<Compiled<Pipeline<T>>, Error> {
        let Shared { compiler, program: Compiled { output: program, warnings, includes }, .. } =
            &*self.shared;
        let finish = |shader| finish(compiler.finish(shader));
        let outcome =
            program.build(self.values.as_deref(), compiler.preserves_bindings, memo, finish);
        let stages = self.stages().zip(outcome.value.ok_or(Error::Shader(outcome.messages))?);
        let stages = stages
            .map(|(stage, made)| Ok((stage, made.map_err(failure)?)))
            .collect::<Result<_, Error>>()?;
        Ok(Compiled {
            output: Pipeline(stages),
            warnings: warnings.clone(),
            includes: includes.clone(),
        })
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stages: Vec<_> = self.stages().collect();
        f.debug_struct("Module")
            .field("stages", &stages)
            .field("values", &self.values)
            .finish_non_exhaustive()
    }
}

impl<T> Pipeline<T> {
    /// The value for `stage`, if the pipeline has that stage.
    pub fn get(&self, stage: Stage) -> Option<&T> {
        self.iter().find(|&(other, _)| other == stage).map(|(_, value)| value)
    }

    /// Each stage with its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Stage, &T)> {
        self.0.iter().map(|(stage, value)| (*stage, value))
    }
}

impl<T> Index<Stage> for Pipeline<T> {
    type Output = T;

    fn index(&self, stage: Stage) -> &T {
        self.get(stage).unwrap_or_else(|| panic!("the pipeline has no {stage:?} stage"))
    }
}

impl<T> IntoIterator for Pipeline<T> {
    type Item = (Stage, T);
    type IntoIter = std::vec::IntoIter<(Stage, T)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
