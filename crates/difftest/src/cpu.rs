//! Judges a shader by the interpreter, which runs it as the front end wrote it.
//!
//! Each other route must leave the same. All memory lies against guard pages, so that machine code which
//! reaches outside it crashes.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::{fs, thread};

use raddle::glsl::Compiler;
use raddle::translate::Shader;
use raddle_interpreter::{Fault as Found, Finding, FragmentShader, Picture};
use raddle_ir::dispatch::{
    self, Bytes, Channel, Dispatch, Filter, Format, Refusal, Sampler, Settings, Slot, Texels,
    TooManyJumps, Wrap,
};
use raddle_ir::{Module, Scalar};
use raddle_jit::{CpuShader, Isa};
use raddle_testkit::{Fenced, Tool, to_bytes, to_words};

use crate::case::{Case, Contents, Kind, SIDE, Shape, Stage};
use crate::route::{Fault, Verdict};
use crate::run::{Device, FACTS, PICTURE, Runner};
use crate::{Announcer, Result, Suite};

/// Far more than any generated shader takes.
const MAX_JUMPS: u32 = 1 << 20;

#[derive(Clone, Copy)]
enum Route {
    /// The interpreter checks the shader. It may find only what the shader does on purpose.
    Check,
    /// The interpreter runs it after `-O`.
    Optimized,
    /// A Vulkan device runs it, if Vulkan defines the result.
    Vulkan,
    /// It runs as machine code.
    Native(Isa),
    /// So does the SPIR-V from `glslc -O`, which is held against the interpreter's run of the same.
    Foreign(Isa),
}

impl Route {
    fn name(self) -> String {
        match self {
            Self::Check => "check".into(),
            Self::Optimized => "O".into(),
            Self::Vulkan => "vulkan".into(),
            Self::Native(isa) => isa.name().into(),
            Self::Foreign(isa) => format!("read-{isa}"),
        }
    }
}

pub(crate) struct CpuSuite {
    generate: fn(u64) -> Case,
    /// Those that this machine can take.
    routes: Vec<Route>,
    device: Option<Device>,
    glslc: Option<Tool>,
    announce: Announcer,
}

impl CpuSuite {
    pub(crate) fn new(generate: fn(u64) -> Case, announce: Announcer) -> Self {
        let (device, glslc) = (Device::open(false).ok(), Tool::find("glslc"));
        let isas = raddle_testkit::instruction_sets();
        let mut routes = vec![Route::Check, Route::Optimized];
        routes.extend(device.is_some().then_some(Route::Vulkan));
        routes.extend(isas.iter().map(|&isa| Route::Native(isa)));
        routes.extend(isas.last().filter(|_| glslc.is_some()).map(|&isa| Route::Foreign(isa)));
        Self { generate, routes, device, glslc, announce }
    }

    fn take(&mut self, route: Route, case: &Case, plain: &Shader, expected: &Contents) -> Verdict {
        let mut expected = expected.clone();
        let is_fragment = case.stage == Stage::Fragment;
        let found = match route {
            Route::Check | Route::Native(_) | Route::Foreign(_) if is_fragment => {
                return Err(Fault::Skipped);
            }
            Route::Check => check(case, plain.module())?,
            Route::Optimized if case.is_wild => return Err(Fault::Skipped),
            Route::Optimized => {
                let mut shader = plain.clone();
                shader.optimize();
                interpret(case, shader.module())?
            }
            Route::Vulkan if !case.is_portable => return Err(Fault::Skipped),
            Route::Vulkan if is_fragment => self.run_on_vulkan(case, plain, &expected)?,
            Route::Vulkan => {
                check(case, plain.module())?;
                self.run_on_vulkan(case, plain, &expected)?
            }
            Route::Native(isa) => compile_and_run(case, plain.module(), isa)?,
            Route::Foreign(isa) => {
                let shader = self.foreign(case)?;
                expected = interpret(case, shader.module())?;
                compile_and_run(case, shader.module(), isa)?
            }
        };
        case.difference(&found, &expected).map_or(Ok(()), |it| Err(Fault::Ours(it)))
    }

    fn run_on_vulkan(
        &mut self,
        case: &Case,
        shader: &Shader,
        expected: &Contents,
    ) -> Result<Contents, Fault> {
        let words = shader.clone().spirv().map_err(ours)?;
        let device = self.device.as_mut().expect("the route needs a device");
        (self.announce)(Some("vulkan"));
        // SAFETY: a portable case stays inside its resources, and the glslc suite validates the writer.
        let found = Runner::new(device, case).and_then(|runner| unsafe { runner.run(&words) });
        (self.announce)(None);
        let found = found.map_err(|error| Fault::Theirs(format!("the driver fails: {error}")))?;
        match case.subgroup_size(&found) == case.subgroup_size(expected) {
            true => Ok(found),
            false => Err(Fault::Skipped),
        }
    }

    fn foreign(&self, case: &Case) -> Result<Shader, Fault> {
        let glslc = self.glslc.as_ref().expect("the route needs glslc");
        let target = format!("--target-env=vulkan1.{}", case.vulkan);
        // glslang may spread `precise` without end, and has many faults with specialization constants.
        let source = case.specialized_source().replace("precise ", "");
        let bytes =
            glslc.run(&["-O", "-fshader-stage=comp", &target, "-", "-o", "-"], source.as_bytes());
        let words = to_words(&bytes.map_err(|why| Fault::Theirs(format!("glslc fails: {why}")))?);
        Shader::from_words(&words).map_err(ours)
    }
}

impl Suite for CpuSuite {
    fn generate(&self, seed: u64) -> Case {
        (self.generate)(seed)
    }

    fn routes(&self) -> Vec<String> {
        self.routes.iter().map(|route| route.name()).collect()
    }

    fn check(&mut self, case: &Case, routes: &[usize], folder: &Path) -> Result<Vec<Verdict>> {
        let name = format!("source.{}", case.stage.extension());
        fs::write(folder.join(&name), &case.source)?;
        let judged = without_panics(|| {
            let compiler = Compiler::new().vulkan(case.vulkan).debug(true);
            let module = compiler.lower(&name, &case.source).map_err(ours)?.output;
            let plain = Shader::new(module).map_err(ours)?;
            Ok((interpret(case, plain.module())?, plain))
        });
        let verdict = |&route: &usize| {
            let (expected, plain) = judged.as_ref().map_err(Fault::clone)?;
            without_panics(|| self.take(self.routes[route], case, plain, expected))
        };
        Ok(routes.iter().map(verdict).collect())
    }
}

fn ours(error: impl ToString) -> Fault {
    Fault::Ours(error.to_string())
}

fn without_panics<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Fault::Ours("Raddle panics".into())))
}

fn settings(case: &Case) -> Settings {
    let constants = case.constants.iter().map(|it| (it.id, it.bits)).collect();
    Settings { entry_point: 0, constants, max_jumps: MAX_JUMPS }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        Self::Ours(format!("it has {}", refusal.what))
    }
}

impl From<TooManyJumps> for Fault {
    fn from(_: TooManyJumps) -> Self {
        Self::Ours("it does not end".into())
    }
}

fn interpret(case: &Case, module: &Module) -> Result<Contents, Fault> {
    if case.stage == Stage::Fragment {
        return draw(case, module);
    }
    let shader = raddle_interpreter::Shader::new(module, &settings(case))?;
    dispatch(case, &mut |dispatch| Ok(shader.run(dispatch, &mut |_| {})?))
}

fn draw(case: &Case, module: &Module) -> Result<Contents, Fault> {
    let shader = FragmentShader::new(module, &settings(case))?;
    let is_attachment =
        |position: &usize| matches!(case.resources[*position].kind, Kind::Attachment(_));
    let positions: Vec<_> = (0..case.resources.len()).filter(is_attachment).collect();
    let pixels =
        |&position: &usize| to_words(&case.resources[position].bytes).as_chunks().0.to_vec();
    let attachments = positions.iter().map(pixels).collect();
    // Only the flat input is read where nothing interpolates.
    let mut picture = Picture {
        size: [PICTURE.width, PICTURE.height],
        input: &|_, _| FACTS.map(i32::cast_unsigned),
        attachments,
    };
    let mut contents =
        dispatch(case, &mut |dispatch| Ok(shader.draw(&mut picture, dispatch, &mut |_| {})?))?;
    for (position, pixels) in positions.into_iter().zip(picture.attachments) {
        contents[position] = to_bytes(pixels.as_flattened());
    }
    Ok(contents)
}

fn check(case: &Case, module: &Module) -> Result<Contents, Fault> {
    let shader = raddle_interpreter::Shader::new(module, &settings(case))?;
    let is_false = |finding: &&Finding| {
        case.is_portable
            || matches!(finding.fault, Found::Race { .. } | Found::PartialBarrier { .. })
    };
    dispatch(case, &mut |dispatch| {
        let report = shader.check(dispatch, &mut |_| {});
        match report.findings.iter().find(is_false) {
            Some(finding) => Err(Fault::Ours(finding.to_string())),
            None => Ok(report.outcome?),
        }
    })
}

fn compile_and_run(case: &Case, module: &Module, isa: Isa) -> Result<Contents, Fault> {
    let spread = |threads: usize, work: &(dyn Fn() + Sync)| {
        thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));
    };
    dispatch(case, &mut |dispatch| {
        let code = CpuShader::compile(module, &settings(case), &dispatch.sampling(), isa)?;
        Ok(code.run(dispatch, 2, &spread, &|_| {})?)
    })
}

/// What the resources of `case` hold after `run`.
fn dispatch(
    case: &Case,
    run: &mut dyn FnMut(&mut Dispatch<'_>) -> Result<(), Fault>,
) -> Result<Contents, Fault> {
    let heap =
        case.resources.iter().position(|it| it.kind == Kind::Heap).map_or(0, dispatch::address);
    // Half of all cases have their fences after their memory.
    let is_at_end = case.source.len().is_multiple_of(2);
    let fence = |it: &crate::case::Resource| Fenced::new(&it.contents(heap), is_at_end);
    let mut memory: Vec<_> = case.resources.iter().map(fence).collect();

    let mut dispatch = Dispatch { groups: case.groups, ..Dispatch::default() };
    for (resource, bytes) in case.resources.iter().zip(&mut memory) {
        let slot = Slot { set: (resource.kind == Kind::Heap).into(), binding: resource.binding };
        let texels = match resource.kind {
            Kind::PushConstants => {
                dispatch.push = bytes;
                // The positions of the others are their addresses, so this keeps its own.
                let slot = Slot { set: 2, binding: 0 };
                dispatch.resources.push(dispatch::Resource {
                    slot,
                    bytes: Bytes::ReadOnly(&[]),
                    texels: None,
                });
                continue;
            }
            Kind::StorageImage(shape) | Kind::Texture(shape) | Kind::CombinedTexture(shape) => {
                Some(texels(shape))
            }
            Kind::CpuImage(texels, sampler) => {
                dispatch.samplers.extend(sampler.map(|sampler| (slot, sampler)));
                Some(texels)
            }
            _ => None,
        };
        if let Kind::Sampler { .. } | Kind::CombinedTexture(_) = resource.kind {
            dispatch.samplers.push((slot, Sampler { filter: Filter::Nearest, wrap: Wrap::Repeat }));
        }
        dispatch.resources.push(dispatch::Resource { slot, bytes: Bytes::Writable(bytes), texels });
    }
    run(&mut dispatch)?;
    Ok(case
        .resources
        .iter()
        .zip(&memory)
        .map(|(it, bytes)| it.without_addresses(bytes, heap))
        .collect())
}

fn texels(shape: Shape) -> Texels {
    let channel = match shape.scalar {
        Scalar::F32 => Channel::Float32,
        Scalar::I32 => Channel::Sint32,
        _ => Channel::Uint32,
    };
    let mut size = [1; 3];
    size[..shape.axes as usize].fill(SIDE);
    if shape.is_array {
        size[shape.axes as usize] = shape.layers();
    }
    Texels { size, format: Format { channel, channels: shape.channels as u8 } }
}
