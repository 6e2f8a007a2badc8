//! Random kernels give the interpreter's bits on every target, on planes with extreme samples and
//! no padding. `RADDLE_SEEDS` and `RADDLE_FIRST_SEED` choose a longer run.

use raddle_ir::kernel::{Binding, Kernel, Plane, PlaneMut, Size, Storage, Trap};
use raddle_ir::verify::verify_kernel;
use raddle_jit::{CpuKernel, CpuTarget, Family, Isa, Job, Machine, Rings, Store};
use raddle_testkit::Fenced;

use crate::Rng;
use crate::generate::{self, Style, pick};

const WIDTHS: [u32; 16] = [1, 2, 3, 7, 8, 15, 16, 17, 33, 63, 64, 65, 100, 131, 200, 259];
/// Wide enough for spans, and for rows that hold a table.
const WIDE: [u32; 8] = [100, 128, 200, 256, 333, 720, 1027, 1920];
const FLOATS: [f32; 10] = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, 1e30, 1e-41, f32::INFINITY, f32::NAN];
const INTEGERS: [u32; 12] = [0, 1, 2, 127, 128, 254, 255, 256, 32767, 32768, 65535, u32::MAX];

fn random_plane(rng: &mut Rng, format: Storage, size: Size) -> (Vec<u8>, usize) {
    let row = size.width as usize * format.bytes();
    let stride = pick(rng, &[row, row, row + 1, row + 4, row + 64, row.next_multiple_of(64)]);
    let (mut data, spread) = (
        vec![0xa5; stride * (size.height as usize - 1) + row],
        pick(rng, &[4, 12, 256, 1024, u32::MAX, u32::MAX]),
    );
    for sample in data.chunks_mut(stride).flat_map(|it| it[..row].chunks_mut(format.bytes())) {
        let bits = match (format, rng.u8(..4)) {
            (Storage::F16 | Storage::F32, 0) => pick(rng, &FLOATS).to_bits(),
            // Quotients are hardest to get right near the subnormals.
            (Storage::F32, 1) if spread == u32::MAX => rng.u32(..) & !(3 << 29),
            (Storage::F16 | Storage::F32, _) => {
                ((rng.f32() - 0.25) * spread.min(1000) as f32).to_bits()
            }
            (_, 0) => pick(rng, &INTEGERS),
            _ => rng.u32(..spread),
        };
        format.store(sample, bits);
    }
    (data, stride)
}

struct Case {
    kernel: Kernel,
    size: Size,
    inputs: Vec<(Fenced, usize)>,
    output: (Vec<u8>, usize),
    uniforms: [u32; 2],
    /// The row at which the plane is cut into two jobs.
    cut: u32,
    /// Whether its samples may not fit its output, which leaves their values open.
    may_overflow: bool,
    /// Each makes other choices, and any can run on any processor.
    family: Family,
}

impl Case {
    /// A case, unless its bindings were changed so that it is refused.
    fn new(rng: &mut Rng) -> Option<Self> {
        let style = if rng.u8(..4) == 0 { Style::Idiom } else { Style::Any };
        let height = if rng.u8(..30) == 0 && style == Style::Any { 70 } else { rng.u32(1..6) };
        let size =
            Size { width: pick(rng, if style == Style::Any { &WIDTHS } else { &WIDE }), height };
        let mut kernel = generate::kernel(rng, size, style);
        verify_kernel(&kernel).unwrap();
        let format = kernel.outputs[0].format;
        if rng.u8(..8) == 0 {
            generate::rebind(rng, &mut kernel, size);
            verify_kernel(&kernel).ok()?;
        }
        let inputs = kernel.inputs.iter().map(|input| {
            let (data, stride) = random_plane(rng, input.format, input.size.unwrap_or(size));
            (Fenced::new(&data, rng.bool()), stride)
        });
        let output = kernel.outputs[0];
        Some(Self {
            inputs: inputs.collect(),
            output: random_plane(rng, output.format, output.size.unwrap_or(size)),
            uniforms: [pick(rng, &FLOATS).to_bits(), pick(rng, &INTEGERS)],
            cut: if kernel.scatters() { 0 } else { rng.u32(..height) },
            kernel,
            size,
            may_overflow: output.format != format,
            family: pick(rng, &Family::ALL),
        })
    }

    /// The output's samples with all NaNs alike, and then the bytes between its rows.
    fn run(&self, compiled: &CpuKernel) -> Result<Vec<u32>, Trap> {
        let inputs: Vec<_> = self
            .inputs
            .iter()
            .map(|(data, stride)| Plane { data, stride: *stride }.into())
            .collect();
        let (mut data, stride) =
            (Fenced::new(&self.output.0, self.cut.is_multiple_of(2)), self.output.1);
        for rows in [self.cut..self.size.height, 0..self.cut] {
            let output = PlaneMut { data: &mut data[rows.start as usize * stride..], stride };
            let uniforms = &self.uniforms[..self.kernel.uniforms as usize];
            compiled.run(
                &Job { inputs: &inputs, uniforms, rows, store: Store::NonTemporal },
                &mut [output],
            )?;
        }
        let Binding { format, size } = self.kernel.outputs[0];
        let row = size.unwrap_or(self.size).width as usize * format.bytes();
        let samples = data
            .chunks(stride)
            .flat_map(|it| it[..row].chunks(format.bytes()))
            .map(|it| if self.may_overflow { 0 } else { format.load(it) });
        let is_nan = |bits| format.ty() == raddle_ir::Type::F32 && f32::from_bits(bits).is_nan();
        let padding = data.chunks(stride).flat_map(|it| &it[row..]).map(|&byte| byte.into());
        Ok(samples.map(|bits| if is_nan(bits) { u32::MAX } else { bits }).chain(padding).collect())
    }
}

#[test]
fn random_kernels_match_the_interpreter() {
    let first = crate::effort("RADDLE_FIRST_SEED", 0);
    let seeds = first..first + crate::effort("RADDLE_SEEDS", 2500);
    // This takes far longer than the other tests here, so it uses every core.
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        for thread in 0..threads {
            let share = seeds.clone().skip(thread).step_by(threads);
            scope.spawn(|| {
                share.for_each(|seed| check(&mut Rng::with_seed(seed), &format!("seed {seed}")))
            });
        }
    });
}

/// A piece of a curve may be wrong for a single sample, which random planes would seldom hold.
#[test]
fn functions_of_one_sample_match_the_interpreter_for_every_sample() {
    let size = Size { width: 256, height: 256 };
    let samples: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_ne_bytes).collect();
    let first = crate::effort("RADDLE_FIRST_SEED", 0);
    for seed in first..first + crate::effort("RADDLE_SEEDS", 2500) / 100 {
        let rng = &mut Rng::with_seed(seed);
        let kernel = generate::kernel(rng, size, Style::Curve);
        let case = Case {
            inputs: vec![(Fenced::new(&samples, true), 2 * size.width as usize)],
            output: random_plane(rng, kernel.outputs[0].format, size),
            uniforms: [0; 2],
            cut: 0,
            kernel,
            size,
            may_overflow: false,
            family: pick(rng, &Family::ALL),
        };
        compare(&case, &format!("seed {seed}"));
    }
}

/// Code for another architecture cannot be run, but it can be made, and read back by a disassembler.
#[test]
fn random_kernels_compile_to_valid_neon_instructions() {
    for seed in 0..crate::effort("RADDLE_SEEDS", 2500) / 10 {
        let Some(case) = Case::new(&mut Rng::with_seed(seed)) else { continue };
        let kernel = verify_kernel(&case.kernel).unwrap();
        let listing = raddle_jit::listing(kernel, case.size, Isa::Neon).unwrap();
        assert!(!listing.contains("(invalid"), "seed {seed}:\n{listing}");
        let reserved = listing.lines().find(|line| line.contains(" x18") || line.contains(" w18"));
        assert_eq!(reserved, None, "seed {seed}");
    }
}

/// Checks the kernel that `rng` chooses, which a failure calls `name`.
pub(crate) fn check(rng: &mut Rng, name: &str) {
    if let Some(case) = Case::new(rng) {
        compare(&case, name);
    }
}

fn compare(case: &Case, name: &str) {
    let kernel = verify_kernel(&case.kernel).unwrap();
    let expected = case.run(&CpuKernel::compile(kernel, case.size, CpuTarget::Interpreter));
    for target in raddle_testkit::instruction_sets() {
        let compiled = std::panic::catch_unwind(|| {
            CpuKernel::compile_for(
                kernel,
                case.size,
                &Rings::default(),
                Machine::new(target, case.family),
            )
        });
        let compiled =
            compiled.unwrap_or_else(|_| panic!("{name}, {target}: the compiler panicked"));
        assert_eq!(compiled.fallback_reason(), None, "{name}");
        let difference = match (case.run(&compiled), &expected) {
            (Ok(got), Ok(wanted)) => (got.iter().zip(wanted).enumerate())
                .find(|(_, (got, wanted))| got != wanted)
                .map(|(at, (got, wanted))| format!("sample {at} is {got:#x}, not {wanted:#x}")),
            (got, wanted) => (&got != wanted)
                .then(|| format!("{:?}, not {:?}", got.err(), wanted.as_ref().err())),
        };
        if let Some(difference) = difference {
            let Kernel { module, inputs, outputs, .. } = &case.kernel;
            panic!(
                "{module}\n{inputs:?} to {outputs:?}, {:?}\n{name}, {target}: {difference}",
                case.size
            );
        }
    }
}
