//! GLSL, with the options and habits of glslc.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use raddle::glsl::{self, Compiled, Compiler, Severity, SpirvVersion, Stage};

use raddle::translate::Shader;

use super::{Common, Emit, spirv};
use crate::error::note;
use crate::{Args, Error, Result, files};

pub(super) const HELP: &str = "
GLSL takes glslc's options. The name of INPUT tells its stage, as in sky.frag or sky.frag.glsl:
  raddle compile sky.frag -o sky.frag.spv -O --target-env=vulkan1.2
  raddle compile -c -MD -I include *.vert *.frag

  -c                   write each INPUT to INPUT.spv in the current directory, in parallel
  -fshader-stage=NAME  the stage of the inputs that follow: vert, frag, comp, ...
  --target-env=ENV     vulkan1.0 (default) to vulkan1.4
  --target-spv=SPV     spv1.0 to spv1.6, instead of the version that goes with ENV
  -DNAME[=TEXT]        define a macro
  -I DIRECTORY         look for includes here too
  -std=VERSION         use this version, such as 450 or 310es, whatever #version says
  -O, -Os, -O0         optimize, or not (default)
  -g                   keep the source text and line numbers
  -w, -Werror          hide warnings, or make them errors
  -mfmt=FORM           bin (default), num (a list of numbers) or c (that list in braces)
  -M, -MD              write a Makefile rule instead of the module, or as well (to OUTPUT.d)
  -MF FILE, -MT NAME   where to write that rule, and its target
  -fauto-bind-uniforms, -fauto-map-locations
                       number the resources, or inputs and outputs, that have no number
  -fpreserve-bindings  keep unused resources when optimizing
  -fentry-point=NAME   the name of main in the module
";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Format {
    #[default]
    Binary,
    Numbers,
    Braced,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rule {
    Instead,
    AsWell,
}

#[derive(Default)]
pub(super) struct Flags {
    compiler: Compiler,
    spirv: Option<SpirvVersion>,
    /// Each `-fshader-stage`, with the number of inputs before it.
    stages: Vec<(usize, Stage)>,
    pub(super) optimizes: bool,
    is_separate: bool,
    is_quiet: bool,
    format: Format,
    rule: Option<Rule>,
    rule_file: Option<PathBuf>,
    rule_target: Option<String>,
}

#[rustfmt::skip]
const ENVIRONMENTS: &[(&str, u8)] =
    &[("vulkan", 0), ("vulkan1.0", 0), ("vulkan1.1", 1), ("vulkan1.2", 2), ("vulkan1.3", 3), ("vulkan1.4", 4)];
#[rustfmt::skip]
const SPIRV_VERSIONS: &[(&str, u8)] =
    &[("spv1.0", 0), ("spv1.1", 1), ("spv1.2", 2), ("spv1.3", 3), ("spv1.4", 4), ("spv1.5", 5), ("spv1.6", 6)];
const FORMATS: &[(&str, Format)] =
    &[("bin", Format::Binary), ("num", Format::Numbers), ("c", Format::Braced)];

type Switch = (&'static [&'static str], fn(Compiler) -> Compiler);

const SWITCHES: &[Switch] = &[
    (&["-g"], |it| it.debug(true)),
    (&["-Werror"], |it| it.deny_warnings(true)),
    (&["-fauto-bind-uniforms"], |it| it.auto_bind(true)),
    (&["-fauto-map-locations"], |it| it.auto_locate(true)),
    (&["-fpreserve-bindings"], |it| it.preserve_bindings(true)),
];

impl Flags {
    /// Takes the next argument if it is an option for GLSL. `inputs` have come before it.
    pub(super) fn take(&mut self, args: &mut Args, inputs: usize) -> Result<bool> {
        if let Some((_, change)) = SWITCHES.iter().find(|switch| args.flag(switch.0)) {
            self.change(change);
        } else if args.flag(&["-O", "-Os"]) {
            self.optimizes = true;
        } else if args.flag(&["-O0"]) {
            self.optimizes = false;
        } else if args.flag(&["-c"]) {
            self.is_separate = true;
        } else if args.flag(&["-w"]) {
            self.is_quiet = true;
        } else if args.flag(&["-M", "-MM"]) {
            self.rule = Some(Rule::Instead);
        } else if args.flag(&["-MD"]) {
            self.rule = Some(Rule::AsWell);
        } else if let Some(file) = args.path(&["-MF"])? {
            self.rule_file = Some(file);
        } else if let Some(target) = args.value(&["-MT"])? {
            self.rule_target = Some(target);
        } else if let Some(format) = args.choice(&["-mfmt"], FORMATS)? {
            self.format = format;
        } else if let Some(directory) = args.path(&["-I"])? {
            self.change(|it| it.include_directory(directory));
        } else if let Some(minor) = args.choice(&["--target-env"], ENVIRONMENTS)? {
            self.change(|it| it.vulkan(minor));
        } else if let Some(minor) = args.choice(&["--target-spv"], SPIRV_VERSIONS)? {
            self.spirv = SpirvVersion::new(minor);
        } else if let Some(name) = args.value::<String>(&["-fentry-point"])? {
            self.change(|it| it.entry_point(name));
        } else if let Some(name) = args.value::<String>(&["-fshader-stage"])? {
            let unknown =
                || Error::usage(format!("`{name}` is not a stage; try vert, frag or comp"));
            self.stages.push((inputs, glsl::parse_stage(&name).ok_or_else(unknown)?));
        } else if let Some(text) = args.value::<String>(&["-std"])? {
            let (number, profile) =
                text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()));
            let version = glsl::parse_version(number, profile);
            let version =
                version.map_err(|why| Error::usage(format!("-std cannot be `{text}`: {why}")))?;
            self.change(|it| it.version(version));
        } else if args.flag(&["-S"]) {
            return Err(Error::usage(
                "Raddle writes no SPIR-V assembly; run spirv-dis on the module",
            ));
        } else {
            return Ok(args.choice(&["-x"], &[("glsl", ())])?.is_some());
        }
        Ok(true)
    }

    fn change(&mut self, change: impl FnOnce(Compiler) -> Compiler) {
        self.compiler = change(std::mem::take(&mut self.compiler));
    }

    /// The stage that was given for the input with this number. One that is given only after an
    /// input counts for it if its name tells none.
    fn stage(&self, index: usize, input: &Path) -> Option<Stage> {
        let before = self.stages.iter().rfind(|(inputs, _)| *inputs <= index);
        let after =
            self.stages.first().filter(|_| glsl::stage_of_name(&input.to_string_lossy()).is_none());
        before.or(after).map(|&(_, stage)| stage)
    }
}

/// What one input gave.
#[derive(Default)]
struct Done {
    /// What goes to standard error and standard output, in the order of the inputs.
    messages: String,
    printed: Vec<u8>,
    errors: usize,
    warnings: usize,
}

pub(super) fn compile(common: &Common, mut flags: Flags) -> Result<()> {
    let has_text =
        common.emit.is_some_and(|it| it != Emit::Spirv) || flags.rule == Some(Rule::Instead);
    if common.inputs.len() > 1 {
        if !flags.is_separate && !has_text {
            return Err(Error::usage("several shaders make several modules; add -c"));
        }
        if common.output.is_some() || flags.rule_file.is_some() || flags.rule_target.is_some() {
            return Err(Error::usage("-o, -MF and -MT take just one input"));
        }
        let mut outputs: Vec<_> = common.inputs.iter().map(|input| default_output(input)).collect();
        outputs.sort();
        if let Some([name, _]) = outputs.array_windows().find(|[a, b]| a == b && !has_text) {
            return Err(Error::usage(format!(
                "two inputs would both be written to {}",
                name.display()
            )));
        }
    }
    if flags.rule.is_none() && (flags.rule_file.is_some() || flags.rule_target.is_some()) {
        return Err(Error::usage("-MF and -MT need -M or -MD"));
    }
    let Flags { spirv: version, optimizes, is_quiet, .. } = flags;
    flags.change(|mut compiler| {
        for definition in &common.macros {
            let (name, text) = definition.split_once('=').unwrap_or((definition, ""));
            compiler = compiler.define(name, text);
        }
        compiler =
            version.into_iter().fold(compiler, Compiler::spirv).include_files().optimize(optimizes);
        if is_quiet { compiler.deny_warnings(false) } else { compiler }
    });
    let (mut errors, mut warnings) = (0, 0);
    for done in in_parallel(common.inputs.len(), |index| one_input(common, &flags, index)) {
        let done = done.unwrap_or_else(|error| Done {
            messages: error.to_string(),
            errors: 1,
            ..Done::default()
        });
        note(&done.messages);
        files::write(Path::new("-"), &done.printed)?;
        (errors, warnings) = (errors + done.errors, warnings + done.warnings);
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
        let others: Vec<_> = (1..threads.min(count)).map(|_| scope.spawn(worker)).collect();
        let own = worker();
        let others = others
            .into_iter()
            .map(|other| other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        others.flatten().chain(own).collect::<Vec<_>>()
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// `sky.frag` gives `sky.frag.spv`, and `sky.glsl` gives `sky.spv`, in the current directory.
fn default_output(input: &Path) -> PathBuf {
    let is_stage = input.extension().and_then(|it| glsl::parse_stage(it.to_str()?)).is_some();
    let mut name = OsString::from(
        if is_stage { input.file_name() } else { input.file_stem() }.unwrap_or_default(),
    );
    name.push(".spv");
    if files::is_stream(input) { "a.spv".into() } else { name.into() }
}

fn one_input(common: &Common, flags: &Flags, index: usize) -> Result<Done> {
    let input = &common.inputs[index];
    let bytes = files::read(input)?;
    let name = if files::is_stream(input) { "<stdin>".into() } else { input.to_string_lossy() };
    let compiler =
        flags.stage(index, input).into_iter().fold(flags.compiler.clone(), Compiler::stage);
    let emit =
        if flags.rule == Some(Rule::Instead) { Emit::Preprocessed } else { spirv::form(common) };
    let source = String::from_utf8_lossy(&bytes);
    let result = match emit {
        Emit::Spirv => {
            compiler.compile(&name, &source).map(|it| it.map(|words| encode(&words, flags.format)))
        }
        Emit::Preprocessed => {
            compiler.preprocess(&name, &source).map(|it| it.map(String::into_bytes))
        }
        _ => match compiler.lower(&name, &source) {
            Ok(Compiled { output, warnings, includes }) => Ok(Compiled {
                output: spirv::text(common, Shader::new(output).map_err(Error::new)?, None)?
                    .into_bytes(),
                warnings,
                includes,
            }),
            Err(error) => Err(error),
        },
    };
    let (compiled, messages) = match result {
        Ok(mut compiled) => {
            let warnings = std::mem::take(&mut compiled.warnings);
            (Some(compiled), warnings)
        }
        Err(glsl::Error::Shader(messages)) => (None, messages),
        Err(other) => return Err(Error::rendered(format!("{name}: error: {other}"))),
    };
    let mut done = Done::default();
    for message in messages.iter().filter(|it| it.severity == Severity::Error || !flags.is_quiet) {
        *if message.severity == Severity::Error { &mut done.errors } else { &mut done.warnings } +=
            1;
        _ = writeln!(done.messages, "{message}");
    }
    if let Some(compiled) = compiled {
        done.printed = deliver(common, flags, input, emit, compiled)?;
    }
    Ok(done)
}

/// Writes the result and its rule to their files, and returns what goes to standard output.
fn deliver(
    common: &Common,
    flags: &Flags,
    input: &Path,
    emit: Emit,
    compiled: Compiled<Vec<u8>>,
) -> Result<Vec<u8>> {
    let module = match &common.output {
        Some(output) => output.clone(),
        None if flags.is_separate || flags.rule.is_some() => default_output(input),
        None => "a.spv".into(),
    };
    let stream = PathBuf::from("-");
    let mut outputs = Vec::new();
    if flags.rule != Some(Rule::Instead) {
        let is_text = emit != Emit::Spirv && common.output.is_none();
        outputs.push((if is_text { stream.clone() } else { module.clone() }, compiled.output));
    }
    if let Some(rule) = flags.rule {
        let target =
            flags.rule_target.clone().unwrap_or_else(|| for_make(&module.to_string_lossy()));
        let sources =
            std::iter::once(input.to_string_lossy().into_owned()).chain(compiled.includes);
        let text = format!(
            "{target}: {}\n",
            sources.map(|it| for_make(&it)).collect::<Vec<_>>().join(" ")
        );
        let default = match rule {
            Rule::Instead => common.output.clone().unwrap_or(stream),
            Rule::AsWell => module.with_added_extension("d"),
        };
        outputs.push((flags.rule_file.clone().unwrap_or(default), text.into_bytes()));
    }
    let mut printed = Vec::new();
    for (path, bytes) in outputs {
        match files::is_stream(&path) {
            true => printed.extend(bytes),
            false
                if std::fs::canonicalize(&path).is_ok_and(|it| {
                    std::fs::canonicalize(input).is_ok_and(|input| it == input)
                }) =>
            {
                return Err(Error::new(format!(
                    "{} is the input, and would be overwritten",
                    path.display()
                )));
            }
            false => files::write(&path, &bytes)?,
        }
    }
    Ok(printed)
}

/// A path as Make and Ninja read it in a rule.
fn for_make(path: &str) -> String {
    path.replace('$', "$$")
        .replace('#', "\\#")
        .replace(' ', "\\ ")
        .replace('\t', "\\\t")
        .replace('\n', "\\n")
}

fn encode(words: &[u32], format: Format) -> Vec<u8> {
    if format == Format::Binary {
        return words.iter().flat_map(|word| word.to_le_bytes()).collect();
    }
    let line = |words: &[u32]| {
        words.iter().map(|word| format!("{word:#010x}")).collect::<Vec<_>>().join(",")
    };
    let list = words.chunks(4).map(line).collect::<Vec<_>>().join(",\n");
    if format == Format::Braced { format!("{{{list}}}\n") } else { list + "\n" }.into_bytes()
}
