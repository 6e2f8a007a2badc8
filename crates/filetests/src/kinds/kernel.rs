//! Makes a kernel of an input, judges the back ends by it, and shows its lane IR and machine code.

use std::cell::RefCell;
use std::rc::Rc;

use raddle::pixel::vulkan::{Shader, Traits};
use raddle_expr::{Mode, Program, Setting};
use raddle_ir::entity::Entity;
use raddle_ir::kernel::{Binding, Kernel, Plane, PlaneMut, Size, Storage};
use raddle_ir::verify::{VerifiedKernel, verify_kernel};
use raddle_ir::{Func, Module, Op, PixelOp, Type};
use raddle_jit::{CpuKernel, CpuTarget, Job, LANE_STAGE, Machine, Rings, Store};
use raddle_opt::pipeline::{Snapshot, observe};

use super::{parse_ir, pixel};
use crate::file::{Kind, Language, Test, TestFile};
use crate::options::Options;
use crate::{Output, Result, judge, refused, values};

/// The most rows that a judge computes. The JIT combines up to four, so these make two groups and a
/// remainder.
const JUDGED_ROWS: u32 = 9;

/// A kernel, and the samples that it is judged on.
pub(super) struct Subject {
    pub(super) kernel: Kernel,
    pub(super) size: Size,
    /// The bytes of each input, without padding.
    planes: Vec<Vec<u8>>,
    uniforms: Vec<u32>,
}

/// `test lane` and `test asm`
pub(super) fn compile(file: &TestFile, test: &Test) -> Result<Output> {
    let subject = Subject::read(file, &test.options)?;
    let output = show_code(test, |machine| {
        let listing = raddle_jit::listing(subject.verified()?, subject.size, machine);
        let listing = listing.map_err(|why| refused(why.0))?;
        // The code that fills lookup tables comes first, and is left out.
        Ok(listing.split_once("; samples\n").ok_or("the listing has no main part")?.1.into())
    })?;
    subject.judge_machine_code()?;
    pixel::check_runs(file, test)?;
    Ok(output)
}

/// The listing that `compile` returns for the test's machine, or the last lane IR on its way there.
pub(super) fn show_code(
    test: &Test,
    compile: impl FnOnce(Machine) -> Result<String>,
) -> Result<Output> {
    let lane_ir = Rc::new(RefCell::new(String::new()));
    let latest = Rc::clone(&lane_ir);
    let observer = move |stage: Snapshot<'_>| {
        if stage.name == LANE_STAGE {
            latest.replace(stage.program.to_string());
        }
    };
    let listing = observe(observer, || compile(test.options.machine()))?;
    Ok(if test.kind == Kind::Lane { lane_ir.take() } else { listing }.into())
}

impl Subject {
    /// The kernel of an IR file, or that of a pixel program's last pass.
    pub(super) fn read(file: &TestFile, options: &Options) -> Result<Self> {
        let size = options.size.unwrap_or(pixel::DEFAULT_SIZE);
        let kernel = match file.language {
            Language::Ir => bind(parse_ir(file)?, options),
            Language::Pixel(syntax) => {
                let clips = pixel::clips(options);
                let output = options.output.unwrap_or(clips[0].sample);
                let options = pixel::language(syntax, options);
                let setting = Setting { mode: Mode::Sample, clips, output, options, position: 0 };
                let program = Program::parse(file.input(), setting).map_err(|errors| {
                    refused(errors[0].render(&file.sources[0].name, file.input()))
                })?;
                program.passes().passes.pop().ok_or("the program has no pass")?.kernel
            }
            _ => return Err("a kernel is written as IR or as a pixel program".into()),
        };
        let mut rng = fastrand::Rng::with_seed(1);
        let planes = kernel.inputs.iter().map(|input| random_plane(&mut rng, input.format, size));
        let planes = planes.collect();
        Ok(Self { uniforms: small_uniforms(&kernel), kernel, size, planes })
    }

    pub(super) fn verified(&self) -> Result<VerifiedKernel<'_>> {
        verify_kernel(&self.kernel).map_err(refused)
    }

    /// Checks that each instruction set of this processor gives the interpreter's bits.
    pub(super) fn judge_machine_code(&self) -> Result<()> {
        let kernel = self.verified()?;
        let expected = self.run(&CpuKernel::compile(kernel, self.size, CpuTarget::Interpreter));
        for isa in raddle_testkit::instruction_sets() {
            let compiled = CpuKernel::compile_for(kernel, self.size, &Rings::default(), isa);
            if let Some(reason) = compiled.fallback_reason() {
                return Err(reason.into());
            }
            let found = self.run(&compiled);
            if let Some(at) = (0..found.len()).find(|&at| found.get(at) != expected.get(at)) {
                let (found, expected) = (&found[at], &expected[at]);
                return Err(format!("{isa} gives {found} at sample {at}, not {expected}").into());
            }
        }
        Ok(())
    }

    /// Checks that the kernel becomes a valid compute shader.
    pub(super) fn judge_shader(&self) -> Result<()> {
        let shader = Shader::new(self.verified()?, Some(self.size), Traits::default());
        Ok(judge::validate(shader.map_err(refused)?.words())?)
    }

    /// The samples of the first rows as text, or else the trap.
    fn run(&self, compiled: &CpuKernel) -> Vec<String> {
        let width = self.size.width as usize;
        let height = if compiled.scatters() { self.size.height } else { self.rows() };
        let inputs: Vec<_> = (self.planes.iter().zip(&self.kernel.inputs))
            .map(|(data, input)| Plane { data, stride: width * input.format.bytes() }.into())
            .collect();
        let format = self.kernel.outputs[0].format;
        let stride = width * format.bytes();
        let mut data = vec![0x5a; stride * height as usize];
        let job = Job {
            inputs: &inputs,
            uniforms: &self.uniforms,
            rows: 0..height,
            store: Store::Cached,
        };
        if let Err(trap) = compiled.run(&job, &mut [PlaneMut { data: &mut data, stride }]) {
            return vec![format!("{trap:?}")];
        }
        data.chunks(format.bytes()).map(|bytes| show(format.load(bytes), format)).collect()
    }

    /// What `module`, which is this kernel after some passes, stores for each sample of the first
    /// rows. No pass runs on it here, so this cannot share a fault with one.
    pub(super) fn interpret(&self, module: &Module) -> Option<Vec<String>> {
        let function = &module.functions[self.kernel.entry];
        let program = raddle_jit::scalar::Program::new(module, function).ok()?;
        let Size { width, height } = self.size;
        let mut machine = program.machine();
        let mut stores = Vec::new();
        for (row, column) in
            (0..self.rows()).flat_map(|row| (0..width).map(move |column| (row, column)))
        {
            let outcome = machine.run(&[], &mut |op, [x, y, value]: [u32; 3]| match op {
                PixelOp::Column => column,
                PixelOp::Row => row,
                PixelOp::Width => width,
                PixelOp::Height => height,
                PixelOp::Uniform(slot) => self.uniforms[slot as usize],
                PixelOp::Read(input, boundary) => {
                    let format = self.kernel.inputs[input as usize].format;
                    let at = boundary.resolve(y.cast_signed(), height) * width
                        + boundary.resolve(x.cast_signed(), width);
                    format.load(&self.planes[input as usize][at as usize * format.bytes()..])
                }
                PixelOp::Write(output) => {
                    stores.push(show(x, self.kernel.outputs[output as usize].format));
                    0
                }
                PixelOp::Scatter(output) => {
                    let format = self.kernel.outputs[output as usize].format;
                    stores.push(format!("{} at {x}, {y}", show(value, format)));
                    0
                }
                _ => unreachable!("the interpreter does {op:?} itself"),
            });
            stores.extend(outcome.err().map(|trap| format!("{trap:?}")));
        }
        Some(stores)
    }

    fn rows(&self) -> u32 {
        self.size.height.min(JUDGED_ROWS)
    }
}

fn show(bits: u32, format: Storage) -> String {
    values::show(bits.into(), format.ty().as_scalar().expect("a sample is a scalar"))
}

/// The pixel operations of a module's first function, each with the type of its sample or uniform.
pub(super) fn pixel_ops(module: &Module) -> impl Iterator<Item = (PixelOp, Type)> {
    module.functions.values().take(1).flat_map(|function| {
        let insts = function.blocks.values().flat_map(|block| &block.insts);
        insts.filter_map(|&inst| match function[inst].op {
            Op::Pixel(op @ (PixelOp::Write(_) | PixelOp::Scatter(_))) => {
                Some((op, function[*function.args(inst).last()?].ty))
            }
            Op::Pixel(op) => Some((op, function[inst].ty)),
            _ => None,
        })
    })
}

/// Declares the planes and uniforms that a module's first function uses.
fn bind(module: Module, options: &Options) -> Kernel {
    let mut inputs: Vec<Binding> = Vec::new();
    let mut output = Storage::U8;
    let mut uniforms = 0;
    for (op, ty) in pixel_ops(&module) {
        let default = if ty == Type::F32 { Storage::F32 } else { Storage::U8 };
        match op {
            PixelOp::Read(input, _) => {
                let input = input as usize;
                inputs.resize(inputs.len().max(input + 1), Storage::U8.into());
                inputs[input].format =
                    options.input(input).map_or(default, |sample| sample.storage());
            }
            PixelOp::Write(_) | PixelOp::Scatter(_) => {
                output = options.output.map_or(default, |sample| sample.storage());
            }
            PixelOp::Uniform(slot) => uniforms = uniforms.max(slot + 1),
            _ => {}
        }
    }
    Kernel { module, entry: Func::new(0), inputs, outputs: vec![output.into()], uniforms }
}

/// Samples of which half are small, so that comparisons with small constants go both ways.
fn random_plane(rng: &mut fastrand::Rng, format: Storage, size: Size) -> Vec<u8> {
    let mut plane = vec![0; size.width as usize * size.height as usize * format.bytes()];
    for bytes in plane.chunks_mut(format.bytes()) {
        let bits = match (format.ty() == Type::F32, rng.bool()) {
            (true, true) => f32::from(rng.i8(-2..10)).to_bits(),
            (true, false) => (rng.f32() * 40.0 - 10.0).to_bits(),
            (false, true) => rng.u32(..20),
            (false, false) => rng.u32(..),
        };
        format.store(bytes, bits);
    }
    plane
}

/// The numbers 3, 4 and so on, each in the type that its uniform is read as.
fn small_uniforms(kernel: &Kernel) -> Vec<u32> {
    let mut uniforms = vec![0; kernel.uniforms as usize];
    for (op, ty) in pixel_ops(&kernel.module) {
        if let PixelOp::Uniform(slot) = op {
            let number = 3 + slot;
            uniforms[slot as usize] =
                if ty == Type::F32 { (number as f32).to_bits() } else { number };
        }
    }
    uniforms
}
