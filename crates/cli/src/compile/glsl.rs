//! GLSL, with the options and habits of glslc.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use raddle::glsl::{self, Compiled, Compiler, Severity, Stage};
use raddle::translate::Shader;

use super::destination::{self, Destination};
use super::format::{self, FORMATS, Format, encode};
use super::rule::{self, Rule};
use super::source::Input;
use super::{Common, Emit, source, spirv};
use crate::error::note;
use crate::options::{Kind, Opt, Options, words};
use crate::{Error, Result, files, output};

#[derive(Default)]
pub(super) struct Flags {
    pub(super) optimizes: bool,
    has_debug_info: bool,
    preserves_bindings: bool,
    denies_warnings: bool,
    is_separate: bool,
    is_quiet: bool,
    wants_assembly: bool,
    format: Format,
}

#[rustfmt::skip]
impl Options for Flags {
    const INTRODUCTION: &str = "\
GLSL takes glslc's options. The name of INPUT tells its stage, as in sky.frag or sky.frag.glsl:
  raddle compile sky.frag -o sky.frag.spv -O --target-env=vulkan1.2
  raddle compile -c -MD -I include *.vert *.frag
A module holds a whole pipeline. These write out/sprite.vert.spv and so on, or out/sprite.vert:
  raddle compile sprite.glsl -o out/ --specialize use_fog=true
  raddle compile sprite.glsl -o out/ --emit glsl
  raddle compile --link sky.vert sky.frag -o out/";
    const TABLE: &[Opt<Self>] = &[
        Opt::flag(&["-c"], "write each INPUT to INPUT.spv in the current directory, in parallel",
            |it| it.is_separate = true),
        Opt::flag(&["-O", "-Os"], "optimize", |it| it.optimizes = true),
        Opt::flag(&["-O0"], "do not optimize (the default)", |it| it.optimizes = false),
        Opt::flag(&["-fpreserve-bindings"], "keep unused resources when optimizing",
            |it| it.preserves_bindings = true),
        Opt::flag(&["-g"], "keep the source text and line numbers", |it| it.has_debug_info = true),
        Opt::flag(&["-w"], "hide warnings", |it| it.is_quiet = true),
        Opt::flag(&["-Werror"], "make warnings errors", |it| it.denies_warnings = true),
        Opt::value(&["-mfmt"], ("=FORM", Kind::Word(|| words(FORMATS))),
            "bin (the default), num (a list of numbers) or c (that list in braces)",
            |it, value| value.choice(FORMATS).map(|format| it.format = format)),
        Opt::flag(&["-S"], "write INPUT.spvasm, by way of spirv-dis on the PATH",
            |it| it.wants_assembly = true),
    ];
}

impl Flags {
    /// Whether outputs are named after their inputs even without a directory.
    fn names_outputs(&self) -> bool {
        self.is_separate || self.wants_assembly
    }
}

/// What the command line asks of each job: an input, or with `--link` all of them.
#[derive(Clone, Copy)]
struct Task<'a> {
    common: &'a Common,
    source: &'a source::Flags,
    flags: &'a Flags,
    rule: &'a rule::Flags,
    destination: Destination<'a>,
    emit: Emit,
}

/// A file to write.
struct File {
    path: PathBuf,
    bytes: Vec<u8>,
}

/// Why a job made nothing.
enum Failure {
    Glsl(glsl::Error),
    Other(Error),
}

impl From<glsl::Error> for Failure {
    fn from(error: glsl::Error) -> Self {
        Self::Glsl(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

type Made = Result<Compiled<Vec<File>>, Failure>;

pub(super) fn compile(
    common: &Common,
    source: &source::Flags,
    flags: &Flags,
    rule: &rule::Flags,
) -> Result<()> {
    if flags.wants_assembly && flags.format != Format::Binary {
        return Err(Error::usage("-S and -mfmt exclude each other"));
    }
    let destination = Destination::new(common.output.as_deref());
    let task = Task { common, source, flags, rule, destination, emit: spirv::form(common) };
    let (count, size) =
        if source.links { (1, common.inputs.len()) } else { (common.inputs.len(), 1) };
    let has_text = task.emit != Emit::Spirv || rule.rule == Some(Rule::Instead);
    match destination {
        Destination::File(_) if count > 1 => {
            return Err(Error::usage(
                "-o takes just one input, unless it names a directory as in `-o out/`",
            ));
        }
        Destination::Unnamed if count > 1 && !flags.names_outputs() && !has_text => {
            return Err(Error::usage(
                "several shaders make several modules; add -c, or -o with a directory",
            ));
        }
        _ => rule.check(count)?,
    }
    let results = in_parallel(count, |job| task.job(job..job + size));
    let files = results.iter().flatten().flat_map(|it| &it.output);
    let mut paths: Vec<_> = files.map(|it| &it.path).filter(|it| !files::is_stream(it)).collect();
    paths.sort();
    if let Some([path, _]) = paths.array_windows().find(|[a, b]| a == b) {
        return Err(Error::usage(format!(
            "two inputs would both be written to {}",
            path.display()
        )));
    }
    let (mut errors, mut warnings, real_inputs) = (0, 0, OnceCell::new());
    for (result, input) in results.into_iter().zip(&common.inputs) {
        let (messages, outcome) = match result {
            Ok(made) => (made.warnings, Ok(made.output)),
            Err(Failure::Glsl(glsl::Error::Shader(messages))) => (messages, Ok(Vec::new())),
            Err(Failure::Glsl(other)) => {
                (Vec::new(), Err(Error::rendered(format!("{}: error: {other}", input.display()))))
            }
            Err(Failure::Other(error)) => (Vec::new(), Err(error)),
        };
        for message in
            messages.iter().filter(|it| it.severity == Severity::Error || !flags.is_quiet)
        {
            *if message.severity == Severity::Error { &mut errors } else { &mut warnings } += 1;
            note(&message.to_string());
        }
        let (printed, files): (Vec<_>, Vec<_>) =
            outcome.iter().flatten().partition(|it| files::is_stream(&it.path));
        let written = task.write(&files, &real_inputs);
        if let Some(error) = outcome.as_ref().err().or(written.as_ref().err()) {
            note(&error.to_string());
            errors += 1;
            continue;
        }
        printed.iter().try_for_each(|it| output::write(&it.path, &it.bytes))?;
    }
    let counts =
        [(warnings, "warning"), (errors, "error")].into_iter().filter(|(count, _)| *count > 0);
    let counts: Vec<_> = counts
        .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
        .collect();
    if !counts.is_empty() {
        note(&format!("{} generated.", counts.join(" and ")));
    }
    if errors > 0 { Err(Error::rendered("")) } else { Ok(()) }
}

/// The results of `work` for each number below `count`, in order.
fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        indices
            .take_while(|&index| index < count)
            .map(|index| (index, work(index)))
            .collect::<Vec<_>>()
    };
    let threads =
        if count > 1 { std::thread::available_parallelism().map_or(1, usize::from) } else { 1 };
    let mut results = std::thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let start = |_| std::thread::Builder::new().spawn_scoped(scope, worker).ok();
        let others: Vec<_> = (1..threads.min(count)).map_while(start).collect();
        let own = worker();
        let others = others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        others.flatten().chain(own).collect::<Vec<_>>()
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

impl Task<'_> {
    /// The outputs of the inputs with these numbers, and their rule.
    fn job(&self, numbers: Range<usize>) -> Made {
        let read = |index| self.source.read(index, &self.common.inputs[index]);
        let (path, inputs) =
            (&self.common.inputs[numbers.start], numbers.map(read).collect::<Result<Vec<_>>>()?);
        let compiler = (self.source.compiler_for(&inputs[0]))
            .optimize(self.flags.optimizes)
            .preserve_bindings(self.flags.preserves_bindings)
            .debug(self.flags.has_debug_info)
            .deny_warnings(self.flags.denies_warnings && !self.flags.is_quiet);
        let is_plain =
            !self.source.needs_module() || self.emit == Emit::Preprocessed && !self.source.links;
        let mut made = match is_plain.then(|| self.shader(&compiler, path, &inputs[0])) {
            None | Some(Err(Failure::Glsl(glsl::Error::IsModule(_)))) => {
                self.pipeline(&compiler, path, &inputs)?
            }
            Some(made) => made?,
        };
        for file in
            made.output.iter_mut().filter(|_| self.flags.wants_assembly && self.emit == Emit::Spirv)
        {
            if self.rule.rule != Some(Rule::Instead) {
                file.bytes = format::disassemble(&file.bytes)?;
            }
            if !matches!(self.destination, Destination::File(_)) {
                file.path.set_extension("spvasm");
            }
        }
        let rule = self.rule.rule.map(|rule| {
            let outputs: Vec<_> = made.output.iter().map(|it| &*it.path).collect();
            let text =
                self.rule.text(&outputs, inputs.iter().map(|it| &it.name).chain(&made.includes));
            let default = match (rule, self.destination, &outputs[..]) {
                (Rule::Instead, Destination::File(path), _) => path.into(),
                (Rule::Instead, ..) => "-".into(),
                (Rule::AsWell, _, [only]) => only.with_added_extension("d"),
                (Rule::AsWell, ..) => {
                    self.destination.path(destination::stem(path)).with_added_extension("d")
                }
            };
            File { path: self.rule.file.clone().unwrap_or(default), bytes: text.into_bytes() }
        });
        if self.rule.rule == Some(Rule::Instead) {
            made.output.clear();
        } else if self.emit != Emit::Spirv && self.destination == Destination::Unnamed {
            let has_several = made.output.len() > 1;
            for file in &mut made.output {
                let heading =
                    format!("// {}\n", std::mem::replace(&mut file.path, "-".into()).display());
                file.bytes.splice(..0, heading.bytes().filter(|_| has_several));
            }
        }
        made.output.extend(rule);
        Ok(made)
    }

    /// A plain shader, or the preprocessed text of anything.
    fn shader(&self, compiler: &Compiler, path: &Path, input: &Input) -> Made {
        let (Input { name, text, .. }, is_listed) = (input, self.rule.rule == Some(Rule::Instead));
        let mut default = match self.destination {
            Destination::Directory(_) => destination::shader_name(path, self.emit),
            _ if self.flags.names_outputs() || self.rule.rule.is_some() => {
                destination::shader_name(path, Emit::Spirv)
            }
            _ => "a.spv".into(),
        };
        let made = match self.emit {
            _ if is_listed => match compiler.lower(name, text) {
                Err(error @ glsl::Error::IsModule(_)) => return Err(error.into()),
                // A rule needs no more than the includes, so the code may be wrong.
                _ => compiler.preprocess(name, text)?.map(String::into_bytes),
            },
            Emit::Preprocessed => compiler.preprocess(name, text)?.map(String::into_bytes),
            Emit::Spirv => {
                compiler.compile(name, text)?.map(|words| encode(&words, self.flags.format))
            }
            _ => {
                let Compiled { output, warnings, includes } = compiler.lower(name, text)?;
                if let Destination::Directory(_) = self.destination {
                    default =
                        destination::stage_name(path, output.entry_points[0].stage, self.emit);
                }
                Compiled { output: self.text(output)?, warnings, includes }
            }
        };
        Ok(made.map(|bytes| vec![File { path: self.destination.path(default), bytes }]))
    }

    /// Each stage of a module or of linked files, or the one stage that is asked for.
    fn pipeline(&self, compiler: &Compiler, path: &Path, inputs: &[Input]) -> Made {
        let module = self.source.module(compiler, inputs)?;
        let destination = match self.destination {
            Destination::File(_) if self.rule.rule == Some(Rule::Instead) => Destination::Unnamed,
            other => other,
        };
        let (stages, given): (Vec<_>, _) =
            (module.stages().collect(), inputs[0].stage.filter(|_| !self.source.links));
        let chosen = given.or(destination.stage().filter(|_| stages.len() > 1));
        let list = || {
            stages.iter().filter_map(|&it| glsl::stage_extension(it)).collect::<Vec<_>>().join(", ")
        };
        if chosen.is_some_and(|it| !stages.contains(&it)) {
            return Err(Error::new(format!(
                "{} has no such stage; it has {}",
                inputs[0].name,
                list()
            ))
            .into());
        } else if let (None, Destination::File(_), 2..) = (chosen, destination, stages.len()) {
            let ways = "name a directory, as in `-o out/`, or choose one, as in `-o NAME.frag.spv`";
            return Err(Error::new(format!("there are several stages ({}); {ways}", list())).into());
        }
        let file = |stage: Stage, bytes| {
            let input = if self.source.links { Path::new(module.file_of(stage)) } else { path };
            File { path: destination.path(destination::stage_name(input, stage, self.emit)), bytes }
        };
        let is_chosen = |stage: &Stage| chosen.is_none_or(|it| it == *stage);
        if self.emit == Emit::Spirv {
            let encode =
                |(stage, words): (_, Vec<u32>)| file(stage, encode(&words, self.flags.format));
            return Ok(module
                .compile()?
                .map(|it| it.into_iter().filter(|it| is_chosen(&it.0)).map(encode).collect()));
        }
        let Compiled { output, warnings, includes } = module.lower()?;
        let files = output
            .into_iter()
            .filter(|it| is_chosen(&it.0))
            .map(|(stage, ir)| Ok(file(stage, self.text(ir)?)));
        Ok(Compiled { output: files.collect::<Result<_>>()?, warnings, includes })
    }

    fn text(&self, module: raddle::ir::Module) -> Result<Vec<u8>> {
        Ok(spirv::text(self.common, Shader::new(module).map_err(Error::new)?, None)?.into_bytes())
    }

    /// Writes all of a job's files, or none. `real_inputs` keeps the inputs' canonical paths, which only
    /// an output that already exists makes worth their system calls.
    fn write(&self, files: &[&File], real_inputs: &OnceCell<HashSet<OsString>>) -> Result<()> {
        let existing =
            files.iter().filter_map(|file| Some((file, std::fs::canonicalize(&file.path).ok()?)));
        for (file, real) in existing {
            let inputs = self.common.inputs.iter().filter_map(|it| it.canonicalize().ok());
            if real_inputs
                .get_or_init(|| inputs.map(PathBuf::into_os_string).collect())
                .contains(real.as_os_str())
            {
                return Err(Error::new(format!(
                    "{} is the input, and would be overwritten",
                    file.path.display()
                )));
            }
        }
        if let (Destination::Directory(path), [_, ..]) = (self.destination, files) {
            std::fs::create_dir_all(path).map_err(|error| Error::io("create", path, error))?;
        }
        output::write_all(files.iter().map(|it| (&*it.path, &*it.bytes)))
    }
}
