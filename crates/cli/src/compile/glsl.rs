//! GLSL, with the options and habits of glslc.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use raddle::glsl::{self, Compiled, Severity};
use raddle::translate::Shader;

use super::{Common, Emit, source, spirv};
use crate::error::note;
use crate::options::{Kind, Opt, Options, words};
use crate::{Error, Result, files, output};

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
    pub(super) optimizes: bool,
    has_debug_info: bool,
    preserves_bindings: bool,
    denies_warnings: bool,
    is_separate: bool,
    is_quiet: bool,
    wants_assembly: bool,
    format: Format,
    rule: Option<Rule>,
    rule_file: Option<PathBuf>,
    rule_target: Option<String>,
}

const FORMATS: &[(&str, Format)] =
    &[("bin", Format::Binary), ("num", Format::Numbers), ("c", Format::Braced)];

#[rustfmt::skip]
impl Options for Flags {
    const INTRODUCTION: &str = "\
GLSL takes glslc's options. The name of INPUT tells its stage, as in sky.frag or sky.frag.glsl:
  raddle compile sky.frag -o sky.frag.spv -O --target-env=vulkan1.2
  raddle compile -c -MD -I include *.vert *.frag";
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
        Opt::flag(&["-M", "-MM"], "write a Makefile rule instead of the module",
            |it| it.rule = Some(Rule::Instead)),
        Opt::flag(&["-MD"], "write that rule as well, to OUTPUT.d", |it| it.rule = Some(Rule::AsWell)),
        Opt::value(&["-MF"], ("FILE", Kind::File), "where to write the rule",
            |it, value| value.path().map(|path| it.rule_file = Some(path))),
        Opt::value(&["-MT"], ("NAME", Kind::Text), "the rule's target",
            |it, value| value.parse().map(|target| it.rule_target = Some(target))),
        Opt::flag(&["-S"], "not supported: run spirv-dis on the module",
            |it| it.wants_assembly = true),
    ];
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

pub(super) fn compile(common: &Common, source: &source::Flags, flags: &Flags) -> Result<()> {
    if flags.wants_assembly {
        return Err(Error::usage("Raddle writes no SPIR-V assembly; run spirv-dis on the module"));
    }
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
    let (mut errors, mut warnings) = (0, 0);
    for done in in_parallel(common.inputs.len(), |index| one_input(common, source, flags, index)) {
        let done = done.unwrap_or_else(|error| Done {
            messages: error.to_string(),
            errors: 1,
            ..Done::default()
        });
        note(&done.messages);
        output::write(Path::new("-"), &done.printed)?;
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

fn one_input(common: &Common, source: &source::Flags, flags: &Flags, index: usize) -> Result<Done> {
    let input = &common.inputs[index];
    let bytes = files::read(input)?;
    let name = if files::is_stream(input) { "<stdin>".into() } else { input.to_string_lossy() };
    let compiler = source
        .compiler_for(index, input)
        .optimize(flags.optimizes)
        .preserve_bindings(flags.preserves_bindings)
        .debug(flags.has_debug_info)
        .deny_warnings(flags.denies_warnings && !flags.is_quiet);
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
            false => output::write(&path, &bytes)?,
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
