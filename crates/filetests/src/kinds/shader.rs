//! The tests of shaders, which come as GLSL, as SPIR-V assembly or as IR with an entry point.

use raddle::compile::{self, Form, Request};
use raddle::glsl::{self, Compiled, Compiler, Included, Stage};
use raddle::reflect::Reflection;
use raddle::target::{self, Resource, Written};
use raddle::translate::{self, Shader};
use raddle_ir::dispatch::{Refusal, Sampling, Settings};
use raddle_ir::spirv::Op;
use raddle_jit::CpuShader;
use raddle_testkit::Tool;

use super::{interface, kernel, parse_ir, print_ir};
use crate::file::{Language, Source, Test, TestFile};
use crate::options::Options;
use crate::values::Run;
use crate::{Failure, Output, Result, assembly, dispatch, judge, refused};

/// An input that has been read, behind the public interface that a user would hold it by.
enum Input<'a> {
    Plain(Compiler, &'a Source),
    Module(glsl::Module),
    Foreign(Box<Shader>),
}

/// An input, and the options that say what to make of it.
struct Subject<'a> {
    input: Input<'a>,
    /// The one stage of a module that the test is about.
    stage: Option<Stage>,
    /// The minor version of Vulkan.
    vulkan: u8,
    warnings: String,
}

/// `test write FORM`
pub(super) fn write(file: &TestFile, test: &Test, form: &str) -> Result<Output> {
    let mut subject = Subject::read(file, &test.options)?;
    let mut texts = Vec::new();
    match form {
        "spirv" => {
            for words in subject.spirv(&test.runs)? {
                texts.extend(judge::disassemble(&words, test.options.annotates)?);
            }
        }
        "glsl" => {
            for (stage, source) in subject.glsl()? {
                subject.recompile(stage, &source, &test.runs)?;
                texts.push(source);
            }
        }
        "ir" | "dot" if test.runs.is_empty() => {
            for mut shader in subject.shaders()? {
                if form == "ir" {
                    texts.push(print_ir(shader.module())?);
                } else {
                    shader.structurize();
                    texts.push(shader.dot());
                }
            }
        }
        _ => {
            return Err(
                format!("a shader cannot be written as `{form}`, or not run as that").into()
            );
        }
    }
    Ok(subject.output(&texts))
}

/// `test run`
pub(super) fn run(file: &TestFile, test: &Test) -> Result<Output> {
    let mut subject = Subject::read(file, &Options { debugs: true, ..test.options.clone() })?;
    for words in subject.spirv(&test.runs)? {
        test.runs.iter().try_for_each(|run| dispatch::check(&words, run))?;
    }
    // The optimizer may do anything with what Vulkan leaves undefined.
    let portable: Vec<_> = test.runs.iter().filter(|run| run.is_portable()).cloned().collect();
    Subject::read(file, &Options { optimizes: true, ..test.options.clone() })?.spirv(&portable)?;
    Ok(subject.output(&[]))
}

/// `test translate`
pub(super) fn translate(file: &TestFile, test: &Test) -> Result<Output> {
    let mut output = Output::default();
    for optimizes in [false, true] {
        let mut subject = Subject::read(file, &Options { optimizes, ..test.options.clone() })?;
        let mut modules = subject.spirv(&test.runs)?;
        for (stage, source) in subject.glsl()? {
            modules.extend(subject.recompile(stage, &source, &test.runs)?);
        }
        for words in modules.iter().filter(|_| !test.assertions.is_empty()) {
            output.texts.extend(judge::disassemble(words, test.options.annotates)?);
        }
        output.warnings = subject.warnings;
    }
    Ok(output)
}

/// `test link`
pub(super) fn link(file: &TestFile, test: &Test) -> Result<Output> {
    let mut subject = Subject::read(file, &test.options)?;
    subject.spirv(&[])?;
    let shaders = subject.shaders()?;
    let lines: String =
        shaders.iter().map(|shader| interface::summarize(shader.module())).collect();
    Ok(subject.output(&[lines]))
}

/// `test reflect`
pub(super) fn reflect(file: &TestFile, test: &Test) -> Result<Output> {
    let mut subject = Subject::read(file, &test.options)?;
    let ours = Reflection::new(&subject.shaders()?).map_err(refused)?;
    if matches!(subject.input, Input::Plain(..)) && Tool::find("glslc").is_some() {
        let options = Options { uses_glslc: true, ..test.options.clone() };
        let shaders = Subject::read(file, &options)?.shaders()?;
        let theirs = Reflection::new(&shaders).map_err(|error| error.to_string())?;
        if theirs != ours {
            return Err(
                format!("glslc's module reflects as\n{theirs:#?}\nand ours as\n{ours:#?}").into()
            );
        }
    }
    Ok(subject.output(&[serde_json::to_string_pretty(&ours).expect("it is plain data")]))
}

/// `test preprocess`
pub(super) fn preprocess(file: &TestFile, test: &Test) -> Result<Output> {
    let Source { name, text } = &file.sources[0];
    let compiled = compiler(file, &test.options).preprocess(name, text).map_err(refused)?;
    Ok(Output { warnings: render(&compiled.warnings), texts: vec![compiled.output] })
}

/// `test lane` and `test asm`
pub(super) fn compile(file: &TestFile, test: &Test) -> Result<Output> {
    let mut subject = Subject::read(file, &test.options)?;
    subject.spirv(&test.runs)?;
    let shaders = subject.shaders()?;
    kernel::show_code(test, |machine| {
        let (settings, sampling) = (Settings::default(), Sampling::default());
        let compiled = CpuShader::compile(shaders[0].module(), &settings, &sampling, machine);
        Ok(compiled.map_err(refusal)?.listing())
    })
}

pub(super) fn refusal(Refusal { what, line }: Refusal) -> Failure {
    match line {
        Some(place) => refused(format_args!("line {}: {what}", place.line)),
        None => refused(what),
    }
}

/// What is written for each stage of an input: the text, and its resources.
pub(super) type Texts = Vec<(Stage, String, Vec<Resource>)>;

/// An input in another language, and its warnings.
pub(super) fn texts(
    file: &TestFile,
    options: &Options,
    target: target::Options,
) -> Result<(Texts, String)> {
    let mut subject = Subject::read(file, options)?;
    let parts = |(stage, written): (Stage, Written)| (stage, written.text, written.resources);
    let texts = match &subject.input {
        Input::Plain(compiler, Source { name, text }) => {
            let source = compile::Source::Glsl((&**name, &**text).into());
            let mut request = Request::new(source, Form::Text(target.language));
            (request.compiler, request.target) = (compiler.clone(), target);
            let output = subject.accept(Ok(request.run().map_err(refused)?))?.remove(0);
            let text = String::from_utf8(output.bytes).expect("it is text");
            vec![(output.stage.expect("text has a stage"), text, output.resources)]
        }
        Input::Module(module) => {
            let stages = subject.accept(module.write(&target))?;
            subject.pick(stages)?.map(parts).collect()
        }
        Input::Foreign(shader) => {
            let written = shader.write(0, &target).map_err(refused)?;
            vec![parts((shader.module().entry_points[0].stage, written))]
        }
    };
    Ok((texts, subject.warnings))
}

/// The reflection of an input, once its SPIR-V has given what `runs` say.
pub(super) fn reflection(file: &TestFile, options: &Options, runs: &[Run]) -> Result<Reflection> {
    let mut subject = Subject::read(file, options)?;
    subject.spirv(runs)?;
    Ok(Reflection::new(&subject.shaders()?).map_err(|error| error.to_string())?)
}

/// The IR of an input as the passes first get it.
pub(super) fn module(file: &TestFile, options: &Options) -> Result<raddle_ir::Module> {
    Ok(Subject::read(file, options)?.shaders()?[0].module().clone())
}

impl<'a> Subject<'a> {
    fn read(file: &'a TestFile, options: &Options) -> Result<Self> {
        let is_glsl = matches!(file.language, Language::Shader | Language::Module);
        let vulkan = options.vulkan.unwrap_or(if is_glsl { 3 } else { 2 });
        let source = &file.sources[0];
        let is_specialized = options.freezes || !options.values.is_empty();
        let input = match file.language {
            Language::Ir => {
                let mut shader = Shader::new(parse_ir(file)?).map_err(refused)?;
                shader.options = translate::Options::vulkan(vulkan);
                Input::foreign(shader, options)
            }
            Language::Assembly => {
                let text =
                    assembly::expand(&source.text, options.stage.unwrap_or(Stage::GLCompute));
                Input::from_words(judge::assemble(&text, vulkan)?, options)?
            }
            _ if options.uses_glslc => {
                let stage = glsl::stage_of_name(&source.name).ok_or("glslc takes no module")?;
                Input::from_words(judge::glslc(&source.text, stage, vulkan)?, options)?
            }
            Language::Shader if options.joins => {
                let files = file.sources.iter().map(|file| (&*file.name, &*file.text));
                let joined = compiler(file, options).compile_joined(files).map_err(refused)?;
                Input::from_words(Some(joined.output), options)?
            }
            Language::Shader if !options.links && !is_specialized => {
                Input::Plain(compiler(file, options), source)
            }
            _ => {
                let compiler = compiler(file, options);
                let module = match options.links {
                    true => {
                        compiler.link(file.sources.iter().map(|file| (&*file.name, &*file.text)))
                    }
                    false => compiler.module(&source.name, &source.text),
                };
                let module = module.map_err(refused)?;
                Input::Module(match is_specialized {
                    true => module.specialize_all(options.values.clone()),
                    false => module,
                })
            }
        };
        Ok(Self { input, stage: options.stage, vulkan, warnings: String::new() })
    }

    /// The SPIR-V of each stage, once it has been validated and has given what `runs` say.
    fn spirv(&mut self, runs: &[Run]) -> Result<Vec<Vec<u32>>> {
        let modules = match &self.input {
            Input::Plain(compiler, source) => {
                vec![self.accept(compiler.compile(&source.name, &source.text))?]
            }
            Input::Module(module) => {
                let stages = self.accept(module.compile())?;
                self.pick(stages)?.map(|(_, words)| words).collect()
            }
            Input::Foreign(shader) => vec![shader.clone().spirv().map_err(refused)?],
        };
        for words in &modules {
            judge::validate_and_run(words, runs, "our SPIR-V")?;
        }
        Ok(modules)
    }

    /// The GLSL of each stage.
    fn glsl(&mut self) -> Result<Vec<(Stage, String)>> {
        if let Input::Module(module) = &self.input {
            let stages = self.accept(module.glsl())?;
            return Ok(self.pick(stages)?.collect());
        }
        let write = |shader: &Shader| {
            let source = shader.glsl(0).map_err(refused)?;
            Ok((shader.module().entry_points[0].stage, source))
        };
        self.shaders()?.iter().map(write).collect()
    }

    /// What glslc makes of written GLSL, once that has been validated and run.
    fn recompile(&self, stage: Stage, source: &str, runs: &[Run]) -> Result<Option<Vec<u32>>> {
        let Some(words) = judge::glslc(source, stage, self.vulkan)? else { return Ok(None) };
        judge::validate_and_run(&words, runs, "our GLSL")
            .map_err(|why| format!("{why}\n{source}"))?;
        Ok(Some(words))
    }

    /// The IR of each stage. The verifier has accepted it.
    fn shaders(&mut self) -> Result<Vec<Shader>> {
        let modules = match &self.input {
            Input::Plain(compiler, source) => {
                vec![self.accept(compiler.lower(&source.name, &source.text))?]
            }
            Input::Module(module) => {
                let stages = self.accept(module.lower())?;
                self.pick(stages)?.map(|(_, module)| module).collect()
            }
            Input::Foreign(shader) => return Ok(vec![Shader::clone(shader)]),
        };
        let check = |module| {
            raddle_ir::verify::verify(&module).map_err(|error| format!("{error}\n{module}"))?;
            let mut shader = Shader::new(module).map_err(|error| error.to_string())?;
            shader.options = translate::Options::vulkan(self.vulkan);
            Ok(shader)
        };
        modules.into_iter().map(check).collect()
    }

    /// Takes the output of a compilation, and keeps its warnings.
    fn accept<T>(&mut self, compiled: Result<Compiled<T>, glsl::Error>) -> Result<T> {
        let compiled = compiled.map_err(refused)?;
        self.warnings = render(&compiled.warnings);
        Ok(compiled.output)
    }

    /// The stages that the test is about.
    fn pick<T>(&self, stages: glsl::Pipeline<T>) -> Result<impl Iterator<Item = (Stage, T)>> {
        if self.stage.is_some_and(|stage| stages.get(stage).is_none()) {
            return Err("the module does not have that stage".into());
        }
        Ok(stages.into_iter().filter(|(stage, _)| self.stage.is_none_or(|only| only == *stage)))
    }

    /// The output that is these texts, one for each stage.
    fn output(self, texts: &[String]) -> Output {
        let text = (!texts.is_empty()).then(|| texts.join("\n"));
        Output { texts: text.into_iter().collect(), warnings: self.warnings }
    }
}

impl Input<'_> {
    fn from_words(words: Option<Vec<u32>>, options: &Options) -> Result<Self> {
        let mut words = words.ok_or(Failure::Skipped)?;
        if !options.is_invalid {
            judge::validate(&words).map_err(|why| format!("the input is invalid:\n{why}"))?;
        }
        if options.strips_merges {
            words = raddle_testkit::without(&words, &[Op::SelectionMerge, Op::LoopMerge]);
        }
        Ok(Self::foreign(Shader::from_words(&words).map_err(refused)?, options))
    }

    fn foreign(mut shader: Shader, options: &Options) -> Self {
        if options.simplifies {
            shader.simplify();
        }
        if options.optimizes {
            shader.optimize();
        }
        Self::Foreign(Box::new(shader))
    }
}

fn compiler(file: &TestFile, options: &Options) -> Compiler {
    let mut compiler = Compiler::new()
        .vulkan(options.vulkan.unwrap_or(3))
        .optimize(options.optimizes)
        .debug(options.debugs)
        .debug_variables(options.describes_variables)
        .auto_bind(options.auto_binds)
        .auto_locate(options.auto_locates)
        .preserve_bindings(options.preserves_bindings)
        .deny_warnings(options.denies_warnings);
    for (name, text) in &options.macros {
        compiler = compiler.define(name, text);
    }
    let files = file.sources[1..].to_vec();
    if files.is_empty() {
        return compiler;
    }
    compiler.includer(move |request| {
        let Source { name, text } =
            files.iter().find(|file| file.name == request.name).ok_or("there is no such file")?;
        Ok(Included { name: name.clone(), text: text.clone() })
    })
}

fn render(warnings: &[glsl::Message]) -> String {
    warnings.iter().map(|warning| format!("{warning}\n")).collect()
}
