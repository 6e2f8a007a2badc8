//! Whole pipelines: a module with several stages, or stage files that are linked.

use std::fmt;
use std::ops::Index;
use std::path::Path;
use std::sync::Arc;

use raddle_glsl::{Memo, Program};
use raddle_spv::WriteError;

use super::{Compiled, Compiler, Constant, Error, Message, Stage, StageFile, Value, files};
use crate::reflect::Reflection;
use crate::translate::Shader;

/// The stages of a pipeline, parsed and checked once, and values for some of its constants.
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
/// It is cheap to clone and to specialize, reads no file again, and many threads can share one. Its
/// variants share the work on all that their constants leave alone, up to whole stages.
#[derive(Clone)]
pub struct Module {
    shared: Arc<Shared>,
    /// The table of values, once there is one.
    values: Option<Vec<(String, Value)>>,
}

struct Shared {
    compiler: Compiler,
    program: Compiled<Program>,
    written: Memo<Result<Vec<u32>, WriteError>>,
}

/// Something for each stage of a pipeline, in the pipeline's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline<T = Vec<u32>>(Vec<(Stage, T)>);

impl Compiler {
    /// Reads a module, with what it imports and includes. A plain shader is a module of one stage.
    /// Imports are found as includes in quotes are.
    pub fn module(&self, name: &str, source: &str) -> Result<Module, Error> {
        let program =
            self.run(name, |includer| Program::new(name, source, &self.options, includer));
        program.map(|program| self.hold(program))
    }

    /// Reads the module in a file, which can import and include the files beside it.
    pub fn module_file(&self, path: impl AsRef<Path>) -> Result<Module, Error> {
        let path = path.as_ref();
        self.clone().include_files().module(&path.to_string_lossy(), &files::read_input(path)?)
    }

    /// Joins plain shaders, such as `[("sky.vert", text), ("sky.frag", text)]`, as one pipeline. They
    /// are checked, trimmed and numbered as the stages of a module are.
    pub fn link<'a>(
        &self,
        files: impl IntoIterator<Item: Into<StageFile<'a>>>,
    ) -> Result<Module, Error> {
        let files: Vec<_> = files.into_iter().map(Into::into).collect();
        let program = self.run("", |includer| Program::link(&files, &self.options, includer));
        program.map(|program| self.hold(program))
    }

    /// Joins the shaders in these files, which can include the files beside them.
    pub fn link_files(&self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Module, Error> {
        let read =
            |path: &Path| Ok((path.to_string_lossy().into_owned(), files::read_input(path)?));
        let files =
            paths.into_iter().map(|it| read(it.as_ref())).collect::<Result<Vec<_>, Error>>()?;
        self.clone().include_files().link(files.iter().map(|(name, source)| (&**name, &**source)))
    }

    fn hold(&self, program: Compiled<Program>) -> Module {
        Module {
            shared: Arc::new(Shared { compiler: self.clone(), program, written: Memo::default() }),
            values: None,
        }
    }
}

impl Module {
    /// The same module with a value for a constant that has a `constant_id`. All such constants are
    /// then ordinary ones, the others with their defaults, and the branches that they decide go.
    #[must_use]
    pub fn specialize(&self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.specialize_all([(name, value)])
    }

    /// As [`Self::specialize`], for any number of constants. Of two values for one, the later counts.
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

    /// The same module with no constant left for Vulkan to specialize.
    #[must_use]
    pub fn freeze(&self) -> Self {
        Self { shared: self.shared.clone(), values: Some(self.values.clone().unwrap_or_default()) }
    }

    /// The SPIR-V words of each stage.
    pub fn compile(&self) -> Result<Compiled<Pipeline>, Error> {
        self.build(Some(&self.shared.written), |mut shader| shader.write_spirv(), Error::Write)
    }

    /// Each stage as plain GLSL, with every location and binding written out.
    pub fn glsl(&self) -> Result<Compiled<Pipeline<String>>, Error> {
        self.build(
            None,
            |shader| raddle_glsl_writer::write(shader.into_module(), 0),
            |it| Error::Glsl(it.0),
        )
    }

    /// The structured IR of each stage, optimized if that was asked for.
    pub fn lower(&self) -> Result<Compiled<Pipeline<raddle_ir::Module>>, Error> {
        self.build(None, |shader| Ok(shader.into_module()), Error::Write)
    }

    /// That IR with the version of SPIR-V that it is for, to be reflected with other shaders.
    pub fn shaders(&self) -> Result<Compiled<Pipeline<Shader>>, Error> {
        self.build(None, Ok, Error::Write)
    }

    /// The interface of the pipeline that [`Self::compile`] gives, with every number that was chosen.
    /// It has all names, even if the SPIR-V has none.
    pub fn reflect(&self) -> Result<Reflection, Error> {
        let shaders: Vec<_> = self.shaders()?.output.into_iter().map(|it| it.1).collect();
        Reflection::new(&shaders).map_err(Error::Reflect)
    }

    /// The stages, in the pipeline's order.
    pub fn stages(&self) -> impl Iterator<Item = Stage> {
        self.shared.program.output.stages()
    }

    /// The name of the linked file that has this stage, or else the module's own.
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
    /// What a stage has, if the pipeline has that stage.
    pub fn get(&self, stage: Stage) -> Option<&T> {
        self.iter().find(|it| it.0 == stage).map(|it| it.1)
    }

    /// Each stage with what it has.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Stage, &T)> {
        self.0.iter().map(|(stage, it)| (*stage, it))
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
