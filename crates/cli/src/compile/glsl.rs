//! `raddle compile` for GLSL. It takes glslc's options, and names outputs and counts errors as
//! glslc does, so that a build system can use either.
//!
//! A *job* is one input, or all of them with `--link`. All jobs compile into memory first. Their
//! files and messages are then written in the order of the inputs, however the threads ran.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use raddle::compile::{self, Form, Output};
use raddle::glsl::{Compiled, Message, Severity, stage_extension};
use raddle::target;

use super::destination::{self, Destination};
use super::rule::{self, Rule};
use super::source::Input;
use super::{Common, Emit, source};
use crate::error::note;
use crate::options::{Opt, Options};
use crate::{Error, Result, files, output};

#[derive(Default)]
pub(super) struct Flags {
    optimizes: bool,
    has_debug_info: bool,
    describes_variables: bool,
    preserves_bindings: bool,
    denies_warnings: bool,
    is_separate: bool,
    pub(super) is_quiet: bool,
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
  raddle compile --link sky.vert sky.frag -o out/
An output named *.wgsl, *.hlsl or *.metal is written in that language:
  raddle compile sky.frag -o sky.wgsl";
    const TABLE: &[Opt<Self>] = &[
        Opt::flag(&["-c"], "write each INPUT to INPUT.spv in the current directory, in parallel",
            |flags| flags.is_separate = true),
        Opt::flag(&["-O", "-Os"], "optimize", |flags| flags.optimizes = true),
        Opt::flag(&["-O0"], "do not optimize (the default)", |flags| flags.optimizes = false),
        Opt::flag(&["-fpreserve-bindings"], "keep unused resources when optimizing",
            |flags| flags.preserves_bindings = true),
        Opt::flag(&["-g"], "keep the source text and line numbers",
            |flags| flags.has_debug_info = true),
        Opt::flag(&["-gVS"], "the same, and describe the variables to a debugger; turns -O off",
            |flags| flags.describes_variables = true),
        Opt::flag(&["-w"], "hide warnings", |flags| flags.is_quiet = true),
        Opt::flag(&["-Werror"], "make warnings errors", |flags| flags.denies_warnings = true),
    ];
}

impl Flags {
    /// Passes on the options that belong to the compiler.
    pub(super) fn configure(&self, source: &mut source::Flags) {
        source.change(|compiler| {
            compiler
                .optimize(self.optimizes)
                .preserve_bindings(self.preserves_bindings)
                .debug(self.has_debug_info || self.describes_variables)
                .debug_variables(self.describes_variables)
                .deny_warnings(self.denies_warnings && !self.is_quiet)
        });
    }
}

/// The settings that all jobs share.
#[derive(Clone, Copy)]
struct Task<'a> {
    common: &'a Common,
    source: &'a source::Flags,
    flags: &'a Flags,
    rule: &'a rule::Flags,
    target: &'a target::Options,
    destination: Destination<'a>,
    emit: Emit,
    form: Form,
}

/// A file to write.
struct File {
    path: PathBuf,
    bytes: Vec<u8>,
    /// The warnings of its writer, as they are printed.
    warnings: Vec<String>,
}

/// Why a job failed.
enum Failure {
    Compile(compile::Error),
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

type Made = Result<Compiled<Vec<File>>, Failure>;

/// Runs all jobs, on all cores if `is_parallel`, and writes the outputs of those that succeed.
pub(super) fn compile(
    common: &Common,
    source: &source::Flags,
    flags: &Flags,
    rule: &rule::Flags,
    target: &target::Options,
    is_parallel: bool,
) -> Result<()> {
    let destination = Destination::new(common.output.as_deref());
    let task = Task {
        common,
        source,
        flags,
        rule,
        target,
        destination,
        emit: common.emit(),
        form: common.form()?,
    };
    // Compile into memory.
    let inputs_per_job = if source.links { common.inputs.len() } else { 1 };
    let jobs = common.inputs.len() / inputs_per_job;
    task.check(jobs)?;
    let job = |first| task.job(first..first + inputs_per_job);
    let results = if is_parallel { in_parallel(jobs, &job) } else { (0..jobs).map(job).collect() };
    check_distinct(&results)?;

    // Report on each job, and write its files. Standard output comes last, as it cannot be undone.
    let mut tally = Tally { is_quiet: flags.is_quiet, errors: 0, warnings: 0 };
    let real_inputs = OnceCell::new();
    for (result, input) in results.into_iter().zip(&common.inputs) {
        match result {
            Ok(made) => {
                tally.messages(&made.warnings);
                made.output.iter().flat_map(|file| &file.warnings).for_each(|it| tally.warning(it));
                let (printed, files): (Vec<_>, Vec<_>) =
                    made.output.iter().partition(|file| files::is_stream(&file.path));
                match task.write(&files, &real_inputs) {
                    Ok(()) => printed
                        .iter()
                        .try_for_each(|file| output::write(&file.path, &file.bytes))?,
                    Err(error) => tally.error(&error.to_string()),
                }
            }
            Err(Failure::Compile(compile::Error::Refused(it))) => tally.error(&it.to_string()),
            Err(Failure::Compile(error)) if error.messages().is_empty() => {
                tally.error(&format!("{}: error: {error}", input.display()));
            }
            Err(Failure::Compile(error)) => tally.messages(error.messages()),
            Err(Failure::Other(error)) => tally.error(&error.to_string()),
        }
    }
    tally.finish()
}

/// The results of `work` for each number below `count`, in order.
fn in_parallel(count: usize, work: &(dyn Fn(usize) -> Made + Sync)) -> Vec<Made> {
    // One job needs no threads, and if the system refuses them, this thread does all the work.
    let pool = if count > 1 { rayon_core::ThreadPoolBuilder::new().build().ok() } else { None };
    let Some(pool) = pool else { return (0..count).map(work).collect() };
    let mut results: Vec<_> = (0..count).map(|_| None).collect();
    pool.scope(|scope| {
        for (index, result) in results.iter_mut().enumerate() {
            scope.spawn(move |_| *result = Some(work(index)));
        }
    });
    results.into_iter().flatten().collect()
}

/// Checks that no two outputs have the same path.
fn check_distinct(results: &[Made]) -> Result<()> {
    let files = results.iter().flatten().flat_map(|made| &made.output);
    let mut paths: Vec<_> =
        files.map(|file| &file.path).filter(|path| !files::is_stream(path)).collect();
    paths.sort();
    match paths.array_windows().find(|[a, b]| a == b) {
        Some([path, _]) => {
            Err(Error::usage(format!("two inputs would both be written to {}", path.display())))
        }
        None => Ok(()),
    }
}

/// Prints errors and warnings, and counts them for glslc's last line.
struct Tally {
    is_quiet: bool,
    errors: usize,
    warnings: usize,
}

impl Tally {
    fn error(&mut self, text: &str) {
        note(text);
        self.errors += 1;
    }

    fn warning(&mut self, text: &str) {
        if !self.is_quiet {
            note(text);
            self.warnings += 1;
        }
    }

    fn messages(&mut self, messages: &[Message]) {
        for message in messages {
            if message.severity == Severity::Error {
                self.error(&message.to_string());
            } else {
                self.warning(&message.to_string());
            }
        }
    }

    fn finish(self) -> Result<()> {
        let counts = [(self.warnings, "warning"), (self.errors, "error")];
        let counts: Vec<_> = (counts.into_iter().filter(|&(count, _)| count > 0))
            .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
            .collect();
        if !counts.is_empty() {
            note(&format!("{} generated.", counts.join(" and ")));
        }
        if self.errors > 0 { Err(Error::silent(1)) } else { Ok(()) }
    }
}

impl Task<'_> {
    /// Whether only a Make rule is asked for.
    fn lists_includes(&self) -> bool {
        self.rule.rule == Some(Rule::Instead)
    }

    /// Whether outputs are named after their inputs even without a directory.
    fn names_outputs(&self) -> bool {
        self.flags.is_separate || self.common.wants_assembly
    }

    /// Checks that the outputs of this many jobs have somewhere to go.
    fn check(&self, jobs: usize) -> Result<()> {
        let has_text = self.emit != Emit::Spirv || self.lists_includes();
        match self.destination {
            Destination::File(_) if jobs > 1 => Err(Error::usage(
                "-o takes just one input, unless it names a directory as in `-o out/`",
            )),
            Destination::Unnamed if jobs > 1 && !self.names_outputs() && !has_text => {
                Err(Error::usage(
                    "several shaders make several modules; add -c, or -o with a directory",
                ))
            }
            _ => self.rule.check(jobs),
        }
    }

    /// Compiles the inputs with these numbers, and returns the files to write, with any Make rule.
    fn job(&self, numbers: Range<usize>) -> Made {
        let path = &self.common.inputs[numbers.start];
        let read = |index| self.source.read(index, &self.common.inputs[index]);
        let inputs = numbers.map(read).collect::<Result<Vec<_>>>()?;
        let files: Vec<_> = inputs.iter().map(Input::as_file).collect();

        let form = if self.lists_includes() { Form::Includes } else { self.form };
        let mut request = self.source.request(&files, form);
        request.stage = self.destination.stage().filter(|_| !self.lists_includes());
        request.target = self.target.clone();
        let compiled = request.run().map_err(Failure::Compile)?;
        self.check_room(&compiled.output)?;

        let place = |output: Output| {
            let name = output.pipeline_file.as_ref().unwrap_or(&inputs[0].name);
            let warnings =
                output.warnings.iter().map(|text| format!("{name}: warning: {text}")).collect();
            File { path: self.path_of(&output, path), bytes: output.bytes, warnings }
        };
        let mut made = compiled.map(|outputs| outputs.into_iter().map(place).collect::<Vec<_>>());
        let rule = self.rule.rule.map(|rule| self.rule_file(rule, path, &inputs, &made));
        if self.lists_includes() {
            made.output.clear();
        } else if self.emit != Emit::Spirv && self.destination == Destination::Unnamed {
            print_instead(&mut made.output);
        }
        made.output.extend(rule);
        Ok(made)
    }

    /// Checks that several stages are not sent to one file.
    fn check_room(&self, outputs: &[Output]) -> Result<()> {
        if outputs.len() < 2
            || self.lists_includes()
            || !matches!(self.destination, Destination::File(_))
        {
            return Ok(());
        }
        let stages: Vec<_> =
            outputs.iter().filter_map(|output| stage_extension(output.stage?)).collect();
        let ways = "name a directory, as in `-o out/`, or choose one, as in `-o NAME.frag.spv`";
        Err(Error::new(format!("there are several stages ({}); {ways}", stages.join(", "))))
    }

    /// Where an output goes, given the path of its job's first input.
    fn path_of(&self, output: &Output, input: &Path) -> PathBuf {
        let is_directory = matches!(self.destination, Destination::Directory(_));
        let name = match (output.stage, &output.pipeline_file) {
            (Some(stage), Some(file)) if self.source.links => {
                destination::stage_name(Path::new(file), stage, self.emit)
            }
            (Some(stage), Some(_)) => destination::stage_name(input, stage, self.emit),
            (Some(stage), None) if is_directory && self.emit != Emit::Spirv => {
                destination::stage_name(input, stage, self.emit)
            }
            _ if is_directory => destination::shader_name(input, self.emit),
            _ if self.names_outputs() || self.rule.rule.is_some() => {
                destination::shader_name(input, Emit::Spirv)
            }
            _ => "a.spv".into(),
        };
        let mut name = PathBuf::from(name);
        if self.form == Form::SpirvAssembly {
            name.set_extension("spvasm");
        }
        // With -M, `-o` names the rule, which then needs a target for each stage.
        if self.lists_includes() && output.pipeline_file.is_some() && !is_directory {
            return name;
        }
        self.destination.path(name.into())
    }

    /// The file with a job's Make rule.
    fn rule_file(
        &self,
        rule: Rule,
        input: &Path,
        inputs: &[Input],
        made: &Compiled<Vec<File>>,
    ) -> File {
        let outputs: Vec<_> = made.output.iter().map(|file| &*file.path).collect();
        let text =
            self.rule.text(&outputs, inputs.iter().map(|input| &input.name).chain(&made.includes));
        let default = match (rule, self.destination, &outputs[..]) {
            (Rule::Instead, Destination::File(path), _) => path.into(),
            (Rule::Instead, ..) => "-".into(),
            (Rule::AsWell, _, [only]) => only.with_added_extension("d"),
            (Rule::AsWell, ..) => {
                self.destination.path(destination::stem(input)).with_added_extension("d")
            }
        };
        File {
            path: self.rule.file.clone().unwrap_or(default),
            bytes: text.into_bytes(),
            warnings: Vec::new(),
        }
    }

    /// Writes all of a job's files or none, and refuses to overwrite an input. `real_inputs` caches
    /// the canonical paths of the inputs, which are looked up only if some output already exists.
    fn write(&self, files: &[&File], real_inputs: &OnceCell<HashSet<OsString>>) -> Result<()> {
        let existing =
            files.iter().filter_map(|file| Some((file, std::fs::canonicalize(&file.path).ok()?)));
        for (file, real) in existing {
            let inputs = self.common.inputs.iter().filter_map(|input| input.canonicalize().ok());
            if real_inputs
                .get_or_init(|| inputs.map(PathBuf::into_os_string).collect())
                .contains(real.as_os_str())
            {
                return Err(Error::overwrites_input(&file.path));
            }
        }
        if let (Destination::Directory(path), [_, ..]) = (self.destination, files) {
            std::fs::create_dir_all(path).map_err(|error| Error::io("create", path, error))?;
        }
        output::write_all(files.iter().map(|file| (&*file.path, &*file.bytes)))
    }
}

/// Sends the files to standard output. If there are several, a comment before each gives its name.
fn print_instead(files: &mut [File]) {
    let has_several = files.len() > 1;
    for file in files {
        let path = std::mem::replace(&mut file.path, "-".into());
        if has_several {
            file.bytes.splice(..0, format!("// {}\n", path.display()).into_bytes());
        }
    }
}
