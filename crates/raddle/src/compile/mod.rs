//! The compile driver: any source of shaders in, any form out.
//!
//! A host such as the `raddle` command turns its arguments into a [`Request`], and writes the
//! [`Output`]s where it likes. Everything in between happens here, so all hosts give the same bytes.
//!
//! ```
//! use raddle::compile::{Form, Request, Source};
//!
//! let source = Source::Glsl(("empty.comp", "#version 450\nvoid main() {}").into());
//! let spirv = Request::new(source, Form::Spirv).run()?.output.remove(0).bytes;
//! let glsl = Request::new(Source::Spirv(&spirv), Form::Glsl).run()?.output.remove(0).bytes;
//! assert!(String::from_utf8(glsl).unwrap().contains("void main()"));
//! # Ok::<(), raddle::compile::Error>(())
//! ```
//!
//! To see the IR between passes, run a request inside [`observe`].

mod error;
mod form;
mod snapshots;

pub use error::Error;
pub use form::{Form, spirv_numbers};
pub use raddle_opt::pipeline::{Snapshot, observe};
pub use snapshots::snapshot_names;

use crate::glsl::{self, Compiled, Compiler, Module, Stage, StageFile, Value};
use crate::target::{self, Language, Resource, Written};
use crate::translate::Shader;

const NO_PIPELINE: &str = "joined files cannot be specialized or read as a pipeline";

/// What to compile.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Source<'a> {
    /// A GLSL shader, or a module with several stages.
    Glsl(StageFile<'a>),
    /// GLSL shaders to link as the stages of one pipeline.
    Linked(&'a [StageFile<'a>]),
    /// GLSL shaders of one stage, to [join](Compiler::compile_joined) into one.
    Joined(&'a [StageFile<'a>]),
    /// A SPIR-V module in either byte order, whose control flow may have any shape.
    Spirv(&'a [u8]),
}

/// One compilation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// What to compile.
    pub source: Source<'a>,
    /// What to make of it.
    pub form: Form,
    /// The options. Of these, a source in SPIR-V heeds [`Compiler::optimize`] and
    /// [`Compiler::preserve_bindings`].
    pub compiler: Compiler,
    /// Values for GLSL's specialization constants. With a list, even an empty one, all such constants
    /// become ordinary ones.
    pub constants: Option<Vec<(String, Value)>>,
    /// The stage to write, where the source has several.
    pub stage: Option<Stage>,
    /// The entry point to write as source text, where a SPIR-V module has several.
    pub entry_point: Option<String>,
    /// The options for [`Form::Text`], whose language replaces theirs. If they name no entry point,
    /// it has the name that [`Compiler::entry_point`] set.
    pub target: target::Options,
}

/// One file's worth of a compilation's result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The contents. Every form but [`Form::Spirv`] is UTF-8 text.
    pub bytes: Vec<u8>,
    /// The stage of compiled GLSL, or of a [`Form::Text`].
    pub stage: Option<Stage>,
    /// For a stage of a pipeline, the name of the module or linked file that it comes from.
    pub pipeline_file: Option<String>,
    /// For [`Form::Text`], the name of the entry point in the text.
    pub entry_point: Option<String>,
    /// For [`Form::Text`], what the host must bind, and where.
    pub resources: Vec<Resource>,
    /// For [`Form::Text`], a sentence on each thing that the language could not keep.
    pub warnings: Vec<String>,
}

impl Output {
    fn new(bytes: Vec<u8>) -> Self {
        Self {
            bytes,
            stage: None,
            pipeline_file: None,
            entry_point: None,
            resources: Vec::new(),
            warnings: Vec::new(),
        }
    }

    fn of_text(stage: Stage, written: Written) -> Self {
        let Written { text, entry_point, resources, warnings, .. } = written;
        Self {
            stage: Some(stage),
            entry_point: Some(entry_point),
            resources,
            warnings,
            ..Self::new(text.into())
        }
    }
}

impl<'a> Request<'a> {
    /// A request with the default options.
    pub fn new(source: Source<'a>, form: Form) -> Self {
        Self {
            source,
            form,
            compiler: Compiler::new(),
            constants: None,
            stage: None,
            entry_point: None,
            target: target::Options::new(Language::Glsl),
        }
    }

    /// Compiles. A pipeline gives an output for each stage, and anything else gives one.
    ///
    /// No panic leaves this function: a fault in the compiler is an [`Error::Internal`].
    pub fn run(&self) -> Result<Compiled<Vec<Output>>, Error> {
        Error::catch(|| match self.source {
            Source::Glsl(file) if self.constants.is_none() || self.form == Form::Preprocessed => {
                match self.plain_shader(file) {
                    Err(Error::Glsl(glsl::Error::IsModule(_))) => self.pipeline(),
                    result => result,
                }
            }
            Source::Glsl(_) | Source::Linked(_) => self.pipeline(),
            Source::Joined(_) if self.constants.is_some() => Err(Error::Form(NO_PIPELINE)),
            Source::Joined(files) => {
                let name = files.first().map_or("", |file| file.name);
                self.write_plain(name, &self.compiler, &|compiler| compiler.joined_shader(files))
            }
            Source::Spirv(bytes) => self.spirv(bytes),
        })
    }

    /// Its GLSL as a pipeline with the [constants](Self::constants) set, for reflection.
    pub fn module(&self) -> Result<Module, Error> {
        let module = match self.source {
            Source::Glsl(file) => self.compiler_for(file).module(file.name, file.source)?,
            Source::Linked(files) => self.compiler.link(files.iter().copied())?,
            Source::Joined(_) => return Err(Error::Form(NO_PIPELINE)),
            Source::Spirv(_) => return Err(Error::Form("SPIR-V cannot be read as GLSL")),
        };
        Ok(match &self.constants {
            Some(values) => module.specialize_all(values.clone()),
            None => module,
        })
    }

    fn compiler_for(&self, file: StageFile) -> Compiler {
        file.stage.into_iter().fold(self.compiler.clone(), Compiler::stage)
    }

    fn plain_shader(&self, file: StageFile) -> Result<Compiled<Vec<Output>>, Error> {
        let compiler = self.compiler_for(file);
        let single = |bytes| vec![Output::new(bytes)];
        match self.form {
            Form::Preprocessed => {
                Ok(compiler.preprocess(file.name, file.source)?.map(|text| single(text.into())))
            }
            Form::Includes => {
                Ok(compiler.includes(file.name, file.source)?.map(|()| single(Vec::new())))
            }
            _ => self.write_plain(file.name, &compiler, &|it| it.shader(file.name, file.source)),
        }
    }

    /// Writes the one shader that `lower` makes of the source with this name.
    fn write_plain(
        &self,
        name: &str,
        compiler: &Compiler,
        lower: &dyn Fn(&Compiler) -> Result<Compiled<Shader>, glsl::Error>,
    ) -> Result<Compiled<Vec<Output>>, Error> {
        let attempt = |compiler: &Compiler| {
            lower(compiler)?.try_map(|shader| {
                let stage = Some(shader.module().entry_points[0].stage);
                Ok(vec![Output { stage, ..self.write(shader)? }])
            })
        };
        attempt(compiler).map_err(|error| {
            let Error::Refused(refusal) = error else { return error };
            // Places cost time, so only a second attempt has them.
            let again = match attempt(&compiler.clone().with_places()) {
                Err(Error::Refused(again)) => Some(again),
                _ => None,
            };
            Error::Refused(refusal.or_placed(again, name))
        })
    }

    fn pipeline(&self) -> Result<Compiled<Vec<Output>>, Error> {
        let module = self.module()?;
        let chosen = self.chosen_stage(&module)?;
        let is_chosen = |stage: Stage| chosen.is_none_or(|chosen| chosen == stage);
        let output = |stage, output| Output {
            stage: Some(stage),
            pipeline_file: Some(module.file_of(stage).into()),
            ..output
        };
        if self.form == Form::Includes {
            let stages = module.stages().filter(|&stage| is_chosen(stage));
            return Ok(Compiled {
                output: stages.map(|stage| output(stage, Output::new(Vec::new()))).collect(),
                warnings: module.warnings().into(),
                includes: module.includes().into(),
            });
        }
        if let Form::Text(language) = self.form {
            // A stage's slots must not depend on which stages are asked for.
            return Ok(module.write(&self.options_for(language))?.map(|stages| {
                let stages = stages.into_iter().filter(|&(stage, _)| is_chosen(stage));
                stages.map(|(stage, text)| output(stage, Output::of_text(stage, text))).collect()
            }));
        }
        module.shaders()?.try_map(|shaders| {
            let shaders = shaders.into_iter().filter(|&(stage, _)| is_chosen(stage));
            shaders.map(|(stage, shader)| Ok(output(stage, self.write(shader)?))).collect()
        })
    }

    /// The one stage of `module` that is asked for, if any is.
    fn chosen_stage(&self, module: &Module) -> Result<Option<Stage>, Error> {
        let stages: Vec<_> = module.stages().collect();
        let of_file = if let Source::Glsl(file) = self.source { file.stage } else { None };
        match of_file.or(self.stage.filter(|_| stages.len() > 1)) {
            Some(stage) if !stages.contains(&stage) => {
                Err(Error::NoSuchStage { name: module.file_of(stages[0]).into(), stages })
            }
            chosen => Ok(chosen),
        }
    }

    fn spirv(&self, bytes: &[u8]) -> Result<Compiled<Vec<Output>>, Error> {
        let mut shader = Shader::from_bytes(bytes)?;
        self.compiler.optimize_if_asked(&mut shader);
        let output = self.write(shader)?;
        Ok(Compiled { output: vec![output], warnings: Vec::new(), includes: Vec::new() })
    }
}
