//! `raddle dispatch`: runs a compute shader on files.
//!
//! This file compiles the shader, runs it and saves the results. `flags` has the options.
//! `resource` loads and encodes each buffer and image, into `memory` and through `npy`,
//! `npy_header` and `texels`.

mod flags;
mod memory;
mod npy;
mod npy_header;
mod resource;
mod texels;

use std::io::{self, Write};
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use raddle::compute::{Bindings, CpuProgram, Gpu, GpuProgram, Program};
use raddle::glsl::Compiler;

use self::flags::{Data, Running, Source};
use self::memory::Memory;
use self::resource::Resource;
use crate::compile::{dump, source};
use crate::device::{self, Device};
use crate::error::note;
use crate::options::{Command, Group};
use crate::timing::Timing;
use crate::{Error, Result, files, interrupt, output};

#[derive(Default)]
pub(crate) struct Dispatch {
    data: Data,
    shader: flags::Shader,
    running: Running,
    dump: dump::Flags,
}

impl Command for Dispatch {
    fn groups(&mut self) -> Vec<&mut dyn Group> {
        vec![&mut self.data, &mut self.shader, &mut self.running, &mut self.dump]
    }

    fn run(mut self: Box<Self>, operands: Vec<PathBuf>) -> Result<()> {
        let [path] = &operands[..] else {
            return Err(Error::usage(
                "one shader is needed, and its files follow options; see --help",
            ));
        };
        self.check_options(path)?;
        crate::system::use_huge_pages();
        self.shader.change(Compiler::include_files);
        self.dump.during(|| self.dispatch(path))
    }
}

impl Dispatch {
    /// Finds the mistakes that show without reading a file.
    fn check_options(&self, shader: &Path) -> Result<()> {
        let Self { data, running, .. } = self;
        if u8::from(running.checks)
            + u8::from(running.emits_assembly)
            + u8::from(running.device != Device::Cpu)
            > 1
        {
            return Err(Error::usage("--check, --emit and --device gpu exclude each other"));
        }
        if running.emits_assembly && !data.saves.is_empty() {
            return Err(Error::usage("with --emit nothing runs, so there is nothing to --save"));
        }
        let inputs = data.sources.iter().filter_map(|(_, source)| match source {
            Source::Buffer(path) | Source::Image(path) => Some(&**path),
            Source::Zeros(_) => None,
        });
        let inputs = inputs.chain(data.push.as_deref()).chain([shader]);
        if inputs.filter(|path| files::is_stream(path)).count() > 1 {
            return Err(Error::usage("standard input can be read only once"));
        }
        for (position, (slot, path)) in data.saves.iter().enumerate() {
            let name = path.display();
            let is_this = |other: &Path| {
                files::is_same(path, other)
                    || std::path::absolute(path).ok() == std::path::absolute(other).ok()
            };
            if data.sources.iter().all(|source| source.0 != *slot) {
                return Err(Error::usage(format!(
                    "slot {slot} is to be saved, but nothing is bound there"
                )));
            } else if !files::is_stream(path) && is_this(shader) {
                return Err(Error::usage(format!(
                    "{name} is the shader, and would be overwritten"
                )));
            } else if data.saves[..position].iter().any(|earlier| is_this(&earlier.1)) {
                return Err(Error::usage(format!("two results would both be saved to {name}")));
            }
        }
        Ok(())
    }

    fn dispatch(&self, path: &Path) -> Result<()> {
        let mut timing = Timing::default();
        let gpu = match self.running.device {
            Device::Cpu => None,
            Device::Gpu(number) => Some(Gpu::open_for_shaders(number).map_err(Error::new)?),
        };
        let threads =
            NonZeroUsize::new(device::threads(self.running.threads)).expect("there is a core");
        let bytes = files::read(path)?;
        let program = timing.compile(|| self.compile(path, bytes))?;
        program.warnings().iter().for_each(|warning| note(&warning.to_string()));
        let engine = timing.compile(|| match &gpu {
            Some(gpu) => GpuProgram::new(&program, gpu).map(Engine::Gpu),
            None if self.running.checks => Ok(Engine::Check(&program)),
            None => CpuProgram::new(&program).map(|cpu| Engine::Cpu(cpu.threads(threads))),
        })?;

        // From here on the work may take long.
        interrupt::watch();
        let mut job = Job::load(&self.data, &program)?;
        let groups = self.data.groups.unwrap_or([1; 3]);
        if let Engine::Cpu(cpu) = &engine {
            let bindings = job.bindings();
            if self.running.emits_assembly {
                return output::print(&cpu.listing(&bindings)?);
            }
            program.validate(groups, &bindings)?;
            timing.compile(|| cpu.prepare(&bindings))?;
            if let Some(reason) = cpu.fallback_reason() {
                note(&format!("warning: the shader is interpreted, slowly: {reason}"));
            }
        }
        self.repeat(&mut job, |bindings| timing.run(|| engine.run(groups, bindings)))?;
        job.save()?;
        if self.running.times {
            note(&timing.report());
        }
        Ok(())
    }

    fn compile(&self, path: &Path, bytes: Vec<u8>) -> Result<Program> {
        let program = if files::is_spirv(path, &bytes) {
            Program::from_spirv(&bytes, &self.shader.0)
        } else {
            let input = source::Flags::default().input(0, path, bytes)?;
            Program::from_glsl(&input.name, &input.text, &self.shader.0)
        };
        program.map_err(|error| match error.has_place() {
            true => error.into(),
            false => Error::new(format_args!("{}: {error}", path.display())),
        })
    }

    /// Has `run` do each repetition from the same inputs. Only the first prints.
    fn repeat(
        &self,
        job: &mut Job,
        mut run: impl FnMut(&mut Bindings) -> Result<()>,
    ) -> Result<()> {
        let printer = Printer::new(&self.data);
        let repetitions = self.running.repeat.map_or(1, NonZeroU32::get);
        let originals = if repetitions > 1 { job.mutable_contents() } else { Vec::new() };
        run(&mut job.bindings().print(&|text| printer.print(text)))?;
        printer.finish()?;
        for _ in 1..repetitions {
            for (position, original) in &originals {
                job.resources[*position].memory.copy_from_slice(original);
            }
            run(&mut job.bindings().print(&|_| ()))?;
        }
        Ok(())
    }
}

enum Engine<'a> {
    Cpu(CpuProgram),
    Gpu(GpuProgram<'a>),
    Check(&'a Program),
}

impl Engine<'_> {
    fn run(&self, groups: [u32; 3], bindings: &mut Bindings) -> Result<()> {
        match self {
            Self::Cpu(program) => Ok(program.dispatch(groups, bindings)?),
            Self::Gpu(program) => Ok(program.dispatch(groups, bindings)?),
            Self::Check(program) => {
                let problems = program.check(groups, bindings)?;
                for problem in &problems {
                    note(&format!(
                        "{}{problem}",
                        if problem.place.is_some() { "" } else { "error: " }
                    ));
                }
                match problems.len() {
                    0 => Ok(()),
                    1 => Err(Error::rendered("1 error found.")),
                    count => Err(Error::rendered(format!("{count} errors found."))),
                }
            }
        }
    }
}

/// All that a shader runs on, in memory.
struct Job<'a> {
    data: &'a Data,
    program: &'a Program,
    resources: Vec<Resource>,
    push: Option<Memory>,
}

impl<'a> Job<'a> {
    fn load(data: &'a Data, program: &'a Program) -> Result<Self> {
        let load =
            |(slot, source): &(_, _)| Resource::load(*slot, source, program.descriptor(*slot));
        let resources = data.sources.iter().map(load).collect::<Result<_>>()?;
        let push = data.push.as_deref().map(resource::read_buffer).transpose()?.unzip().1;
        let this = Self { data, program, resources, push };
        for (resource, path) in this.saves() {
            resource.check_save(path).map_err(|error| Error::io("write", path, error))?;
        }
        Ok(this)
    }

    fn saves(&self) -> impl Iterator<Item = (&Resource, &Path)> {
        self.data.saves.iter().map(|(slot, path)| {
            let resource = self.resources.iter().find(|resource| resource.slot == *slot);
            (resource.expect("the options were checked"), &**path)
        })
    }

    /// Whether a dispatch may change `resource`. A reference can lead to any buffer.
    fn is_mutable(data: &Data, program: &Program, resource: &Resource) -> bool {
        program.descriptor(resource.slot).is_some_and(|descriptor| descriptor.is_written)
            || !data.addresses.is_empty() && resource.texels.is_none()
    }

    /// The position and a copy of each resource that a dispatch may change.
    fn mutable_contents(&self) -> Vec<(usize, Vec<u8>)> {
        let all = self.resources.iter().enumerate();
        let mutable =
            all.filter(|(_, resource)| Self::is_mutable(self.data, self.program, resource));
        mutable.map(|(position, resource)| (position, resource.memory.to_vec())).collect()
    }

    fn bindings(&mut self) -> Bindings<'_> {
        let mut bindings = Bindings::new().push(self.push.as_deref().unwrap_or_default());
        for resource in &mut self.resources {
            let is_mutable = Self::is_mutable(self.data, self.program, resource);
            let Resource { slot, memory, texels, .. } = resource;
            bindings = match (*texels, is_mutable) {
                (None, false) => bindings.buffer(*slot, memory),
                (None, true) => bindings.buffer_mut(*slot, memory),
                (Some(texels), false) => bindings.image(*slot, memory, texels),
                (Some(texels), true) => bindings.image_mut(*slot, memory, texels),
            };
        }
        for &(slot, sampler) in &self.data.samplers {
            bindings = bindings.sampler(slot, sampler);
        }
        let addresses = self.data.addresses.iter();
        addresses.fold(bindings, |bindings, &(pointer, target)| bindings.address(pointer, target))
    }

    /// Writes all results or none. Standard output comes last, as it cannot be undone.
    fn save(&self) -> Result<()> {
        let encode = |(resource, path): (&Resource, &Path)| {
            resource.encode(path).map_err(|error| Error::io("write", path, error))
        };
        let encoded = self.saves().map(encode).collect::<Result<Vec<_>>>()?;
        let files = (self.saves().zip(&encoded)).map(|((resource, path), encoded)| {
            (path, encoded.as_deref().unwrap_or(&resource.memory))
        });
        let (printed, files): (Vec<_>, Vec<_>) = files.partition(|file| output::is_stdout(file.0));
        output::write_all(files.into_iter().chain(printed))
    }
}

/// Writes each `debugPrintfEXT` as a line: to standard output, unless a result goes there.
struct Printer {
    to_stderr: bool,
    failure: Mutex<Option<io::Error>>,
}

impl Printer {
    fn new(data: &Data) -> Self {
        let to_stderr = data.saves.iter().any(|(_, path)| output::is_stdout(path));
        Self { to_stderr, failure: Mutex::new(None) }
    }

    fn print(&self, text: &str) {
        let text = text.strip_suffix('\n').unwrap_or(text);
        let written = match self.to_stderr {
            true => writeln!(io::stderr(), "{text}"),
            false => writeln!(io::stdout(), "{text}"),
        };
        if let (Err(error), Ok(mut failure)) = (written, self.failure.lock()) {
            failure.get_or_insert(error);
        }
    }

    fn finish(self) -> Result<()> {
        let failure = self.failure.into_inner().ok().flatten();
        failure.map_or(Ok(()), |error| Err(Error::io("write", Path::new("-"), error)))
    }
}
