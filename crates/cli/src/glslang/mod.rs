//! `raddle glslang`, which is also what the program is under the names `glslang` and
//! `glslangValidator`. It takes glslang's options, and gives its file names, messages and statuses,
//! so that a build system can use either.
//!
//! All stages compile into memory first, and nothing is written unless all succeed. `flags` has the
//! options and `refusals` those that Raddle lacks. `report` prints the messages, and `text` lays out
//! the other texts.

mod flags;
mod refusals;
mod report;
mod text;

use std::path::{Path, PathBuf};

use raddle::compile::{self, Form, Request, Source};
use raddle::glsl::{self, Compiled, Stage, StageFile, stage_extension, stage_of_name};

use crate::compile::rule;
use crate::compile::source::Input;
use crate::options::{Command, Group};
use crate::{Error, Result, files, output};
use flags::{Job, Settings};
use refusals::Refusals;
use report::Report;

#[derive(Default)]
pub(crate) struct Glslang {
    refusals: Refusals,
    job: Job,
    settings: Settings,
    report: Report,
}

/// The inputs that make up one stage.
struct Unit<'a> {
    stage: Stage,
    files: Vec<StageFile<'a>>,
}

impl Command for Glslang {
    fn groups(&mut self) -> Vec<&mut dyn Group> {
        // The refusals come before the settings, where a bare `-D` would be a macro without a name.
        vec![&mut self.job, &mut self.refusals, &mut self.settings, &mut self.report]
    }

    fn wording(&self) -> fn(Error) -> Error {
        |error| {
            error.reworded(|reason, is_usage| {
                let hint = if is_usage { " (use -h for usage)" } else { "" };
                format!("glslang: Error: {}{hint}", reason.trim_end_matches("; see --help"))
            })
        }
    }

    fn run(mut self: Box<Self>, operands: Vec<PathBuf>) -> Result<()> {
        if let Some(query) = self.job.query {
            return output::print(&text::answer(query));
        }
        self.job.makes_spirv |= self.settings.names_vulkan;
        self.check_options()?;
        let (limits, paths): (Vec<_>, Vec<_>) =
            operands.into_iter().map(as_file).partition(|path| files::has_extension(path, "conf"));
        self.set_limits(&limits)?;
        self.settings.finish();
        let inputs = self.read(&paths)?;
        if self.job.preprocesses { self.preprocess(&inputs) } else { self.compile(&inputs) }
    }
}

/// To glslang, `-` is a file of that name.
fn as_file(path: PathBuf) -> PathBuf {
    if files::is_stream(&path) { Path::new(".").join(path) } else { path }
}

impl Glslang {
    fn check_options(&self) -> Result<()> {
        let Job { makes_spirv, preprocesses, links, reads_stdin, stage, ref output, .. } = self.job;
        Err(Error::usage(match (makes_spirv, preprocesses) {
            (_, true) if makes_spirv || links => "-E cannot be used with -V or -l",
            (false, _) if output.is_some() => "-o needs -V",
            (false, false) => "-V is needed, since Raddle does not check by OpenGL's rules",
            _ if reads_stdin && stage.is_none() => "--stdin needs -S",
            _ => return Ok(()),
        }))
    }

    /// Sets glslang's default limits, and then those of these files.
    fn set_limits(&mut self, paths: &[PathBuf]) -> Result<()> {
        let source = &mut self.settings.source;
        source.set_limits(&text::limits()).expect("glslang's own limits are known");
        paths.iter().try_for_each(|path| source.read_limits(path))
    }

    /// Reads the inputs, and gives each its stage.
    fn read(&self, paths: &[PathBuf]) -> Result<Vec<Input>> {
        let Job { stage, reads_stdin, .. } = self.job;
        if reads_stdin {
            let input = self.settings.source.read(0, Path::new("-"))?;
            return Ok(vec![Input { name: "stdin".into(), stage, ..input }]);
        }
        if paths.is_empty() {
            return Err(Error::usage("there is nothing to compile"));
        }
        let read = |path: &PathBuf| {
            let name = path.to_string_lossy();
            let stage = stage.or_else(|| stage_of_name(&name));
            let reason = if name.parse::<u32>().is_ok() {
                "Raddle shifts bindings in all sets alike, and takes no set's number"
            } else if files::has_extension(path, "hlsl") {
                "Raddle lacks HLSL"
            } else if stage.is_none() {
                "the name tells no stage, as sky.frag or sky.frag.glsl does; give it with -S"
            } else {
                return Ok(Input { stage, ..self.settings.source.read(0, path)? });
            };
            Err(Error::usage(format!("{name}: {reason}")))
        };
        paths.iter().map(read).collect()
    }

    /// Compiles the files of a stage to this form, or reports why that fails.
    fn make(&mut self, unit: &Unit, form: Form) -> Option<Compiled<Vec<u8>>> {
        let run = |source| self.request(unit, source, form).run();
        let is_of_linker = |error: &_| matches!(error, compile::Error::Glsl(glsl::Error::Link(_)));
        let made = match unit.files[..] {
            // Joining takes longer and takes no modules, but only it tells the errors of linking
            // from the others.
            [file] => run(Source::Glsl(file)).map_err(|error| {
                run(Source::Joined(&unit.files)).err().filter(is_of_linker).unwrap_or(error)
            }),
            _ => run(Source::Joined(&unit.files)),
        };
        match made {
            Ok(made) => return Some(made.map(|mut outputs| outputs.remove(0).bytes)),
            Err(error) if is_of_linker(&error) => {
                self.report.link_failure(Some(unit.stage), &error)
            }
            Err(error) => self.report.compile_failure(unit.files[0].name, &error),
        }
        None
    }

    fn request<'a>(&self, unit: &'a Unit, source: Source<'a>, form: Form) -> Request<'a> {
        let mut request = self.settings.source.request(&unit.files, form);
        request.source = source;
        request
    }

    fn preprocess(&mut self, inputs: &[Input]) -> Result<()> {
        let mut text = Vec::new();
        for unit in inputs.chunks(1).flat_map(units) {
            if let Some(made) = self.make(&unit, Form::Preprocessed) {
                self.report.warnings(&made.warnings);
                text.extend(made.output);
            }
        }
        self.report.check()?;
        output::write(Path::new("-"), &text)
    }

    fn compile(&mut self, inputs: &[Input]) -> Result<()> {
        let units = units(inputs);
        if units.len() > 1 && self.job.output.is_some() {
            return Err(Error::usage("-o names one file, but the inputs have several stages"));
        }
        if self.job.compares_stages && (2..inputs.len()).contains(&units.len()) {
            return Err(Error::usage("--validate-io takes only one file for each stage"));
        }
        if self.settings.other_main.is_some() {
            self.report.print("ERROR: Source entry point must be \"main\"");
        }
        let mut modules = Vec::new();
        for unit in &units {
            unit.files.iter().for_each(|file| self.report.name(file.name));
            let made = self.make(unit, Form::Spirv);
            modules.extend(made.inspect(|made| self.report.warnings(&made.warnings)));
        }
        if self.job.compares_stages
            && modules.len() == units.len()
            && let Err(error) = self.compare_stages(&units)
        {
            self.report.link_failure(None, &error);
        }
        if let Err(error) = self.report.check() {
            output::print("SPIR-V is not generated for failed compile or link\n")?;
            return Err(error);
        }
        self.write(inputs, &units, modules)?;
        let printed = if self.job.prints_assembly { &units[..] } else { &[] };
        for unit in printed {
            if let Some(made) = self.make(unit, Form::SpirvAssembly) {
                output::write(Path::new("-"), &made.output)?;
            }
        }
        self.report.check()
    }

    /// Links the stages for the sake of the errors. The modules stay those that each gives alone.
    fn compare_stages(&self, units: &[Unit]) -> Result<(), compile::Error> {
        if units.len() < 2 {
            return Ok(());
        }
        let files: Vec<_> = units.iter().flat_map(|unit| unit.files.iter().copied()).collect();
        self.request(&units[0], Source::Linked(&files), Form::Includes).run().map(drop)
    }

    /// Writes the module of each unit and the rule for Make, all or none.
    fn write(
        &self,
        inputs: &[Input],
        units: &[Unit],
        modules: Vec<Compiled<Vec<u8>>>,
    ) -> Result<()> {
        let mut sources: Vec<_> = inputs.iter().map(|input| input.name.clone()).collect();
        let mut written = Vec::new();
        for (unit, Compiled { output: module, includes, .. }) in units.iter().zip(modules) {
            let extension = stage_extension(unit.stage).unwrap_or_default();
            let path = self.job.output.clone().unwrap_or_else(|| format!("{extension}.spv").into());
            let variable = self.job.variable.as_deref();
            let is_text = self.job.writes_numbers || variable.is_some();
            written.push((
                path,
                if is_text { text::numbers(&module, variable).into() } else { module },
            ));
            for include in includes {
                if !sources.contains(&include) {
                    sources.push(include);
                }
            }
        }
        if let Some(depfile) = &self.job.depfile {
            let line =
                |(path, _): &(PathBuf, _)| rule::line(&rule::target_of(&[path]), sources.iter());
            written.push((depfile.clone(), written.iter().map(line).collect::<String>().into()));
        }
        written.iter().try_for_each(|(path, _)| files::keep_inputs(Some(path), sources.iter()))?;
        output::write_all(written.iter().map(|(path, bytes)| (&**path, &**bytes)))
    }
}

/// The inputs by stage, in the order in which the stages first come.
fn units(inputs: &[Input]) -> Vec<Unit<'_>> {
    let mut units = Vec::<Unit>::new();
    for input in inputs {
        let stage = input.stage.expect("each input was given a stage");
        match units.iter_mut().find(|unit| unit.stage == stage) {
            Some(unit) => unit.files.push(input.as_file()),
            None => units.push(Unit { stage, files: vec![input.as_file()] }),
        }
    }
    units
}
