//! Lowers reads and stores of samples, and builds the passes of a per-sample program.

use raddle_ir::kernel::{Boundary, Kernel, MAX_SIDE};
use raddle_ir::{Alu, PixelOp, Type, Value};

use super::{Item, Job, Lowering};
use crate::code::{Code, Inst, Source, Word};
use crate::graph::Graph;
use crate::uniform::{Uniform, Uniforms};
use crate::{Sample, Setting};

/// The kernels that compute one plane of a per-sample program. `K` is a kernel, or its compiled
/// form.
#[derive(Debug)]
pub struct Passes<K = Kernel> {
    /// The kernels to run, in order, each over the whole plane.
    pub passes: Vec<Pass<K>>,
    /// What the host must put in each uniform slot. All passes number the slots alike.
    pub uniforms: Vec<Uniform>,
    /// The number of planes of floats that hold the results of stages before the last.
    pub buffers: usize,
}

/// One kernel with the planes that it is bound to.
#[derive(Debug)]
pub struct Pass<K = Kernel> {
    /// The kernel, which has one output.
    pub kernel: K,
    /// What each of its inputs is.
    pub inputs: Vec<Source>,
    /// The stage whose buffer it writes, or `None` for the output plane.
    pub buffer: Option<u32>,
}

impl<K> Passes<K> {
    /// The same passes with each kernel replaced by what `compile` makes of it.
    pub fn try_map<T, E>(
        &self,
        mut compile: impl FnMut(&K) -> Result<T, E>,
    ) -> Result<Passes<T>, E> {
        let passes = self.passes.iter().map(|Pass { kernel, inputs, buffer }| {
            Ok(Pass { kernel: compile(kernel)?, inputs: inputs.clone(), buffer: *buffer })
        });
        let passes = passes.collect::<Result<_, E>>()?;
        Ok(Passes { passes, uniforms: self.uniforms.clone(), buffers: self.buffers })
    }
}

/// Lowers each stage to a pass. All but the last write a buffer of floats.
pub(crate) fn lower_stages(stages: &[(Code, Graph)], setting: &Setting) -> Passes {
    let mut passes = Vec::new();
    let mut uniforms = Uniforms::default();
    let buffers = stages.len() - 1;
    for (stage, (code, graph)) in (0..).zip(stages) {
        let buffer = (stage < buffers as u32).then_some(stage);
        let output = if buffer.is_some() { Sample::Float } else { setting.output };
        let mut add_pass = |body: &dyn Fn(&mut Lowering)| {
            let job = Job { setting, code, graph, output };
            let (kernel, inputs, ()) = job
                .kernel(&mut uniforms, |lowering| (vec![output.storage().into()], body(lowering)));
            let inputs = inputs.iter().map(|&(source, _)| source).collect();
            passes.push(Pass { kernel, inputs, buffer });
        };
        // A stage that scatters may skip samples, so a pass before it fills the whole plane.
        let scatters = code.contains(|inst| inst == Inst::Word(Word::Scatter));
        if scatters {
            add_pass(&|lowering| {
                let sample = lowering.untouched_sample();
                lowering.b.pixel(PixelOp::Write(0), Type::VOID, &[sample]);
            });
        }
        add_pass(&|lowering| lowering.stage(scatters));
    }
    for pass in &mut passes {
        pass.kernel.uniforms = uniforms.list.len() as u32;
    }
    Passes { passes, uniforms: uniforms.list, buffers }
}

impl Lowering<'_> {
    /// Lowers a stage, and stores its result to the current sample.
    fn stage(&mut self, scatters: bool) {
        self.allocate_arrays(&[]);
        let result = self.blocks().expect("the stack was checked to end with one item");
        let mut sample = self.sample(result);
        if scatters {
            // A kernel that scatters cannot also use `Write`. To skip the store, it aims outside
            // the plane.
            let [x, y] = [PixelOp::Column, PixelOp::Row].map(|op| self.coordinate(op));
            let exit = self.is_exit(result);
            let outside = self.b.i32(-1);
            let x = self.b.select(exit, outside, x);
            self.b.pixel(PixelOp::Scatter(0), Type::VOID, &[x, y, sample]);
            return;
        }
        if let Some(exit) = result.exit {
            let untouched = self.untouched_sample();
            sample = self.b.select(exit, untouched, sample);
        }
        self.b.pixel(PixelOp::Write(0), Type::VOID, &[sample]);
    }

    /// The value of an output sample that nothing stores: the first clip's, converted.
    fn untouched_sample(&mut self) -> Value {
        let item = self.near(Source::Clip(0), [0, 0], None);
        self.sample(item)
    }

    /// Reads at a fixed offset from the current sample.
    pub(super) fn near(
        &mut self,
        source: Source,
        offset: [i32; 2],
        boundary: Option<Boundary>,
    ) -> Item {
        // The current sample is always inside the plane. Giving all reads of it one boundary rule
        // lets value numbering merge them.
        let boundary = if offset == [0, 0] { Some(Boundary::Clamp) } else { boundary };
        let boundary = boundary.unwrap_or(self.setting.options.boundary);
        let x = self.displace([PixelOp::Column, PixelOp::Width], offset[0], boundary);
        let y = self.displace([PixelOp::Row, PixelOp::Height], offset[1], boundary);
        self.read(source, 0, [x, y], boundary)
    }

    /// The current column or row plus `offset`. If that could overflow, the result is another
    /// coordinate that `boundary` maps to the same sample.
    fn displace(&mut self, [origin, side]: [PixelOp; 2], offset: i32, boundary: Boundary) -> Value {
        const FAR: i32 = MAX_SIDE.cast_signed();
        let origin = self.coordinate(origin);
        match boundary {
            _ if offset == 0 => origin,
            Boundary::Clamp => self.with_int(Alu::IAdd, origin, offset.clamp(-FAR, FAR)),
            Boundary::Mirror if offset <= i32::MAX - FAR => {
                self.with_int(Alu::IAdd, origin, offset)
            }
            Boundary::Mirror => {
                let side = self.coordinate(side);
                let period = self.b.alu(Alu::IAdd, &[side, side]);
                let earlier = self.b.alu(Alu::ISub, &[origin, period]);
                self.with_int(Alu::IAdd, earlier, offset)
            }
        }
    }

    /// Reads at the computed coordinates `at`.
    pub(super) fn gather(
        &mut self,
        source: Source,
        plane: u32,
        at: &[Item],
        boundary: Option<Boundary>,
    ) -> Item {
        let at = [self.nearest_int(at[0]), self.nearest_int(at[1])];
        self.read(source, plane, at, boundary.unwrap_or(self.setting.options.boundary))
    }

    fn read(&mut self, source: Source, plane: u32, at: [Value; 2], boundary: Boundary) -> Item {
        let input = *self.input_numbers.entry((source, plane)).or_insert_with(|| {
            self.inputs.push((source, plane));
            self.inputs.len() as u32 - 1
        });
        let sample = self.setting.sample_of(source);
        let value = self.b.pixel(PixelOp::Read(input, boundary), sample.storage().ty(), &at);
        match sample {
            Sample::Integer(17..) if !self.setting.options.integers => {
                Item { int: Some(value), ..self.b.convert(Alu::UToF, Type::F32, value).into() }
            }
            Sample::Integer(_) => self.whole(value),
            Sample::Half | Sample::Float => value.into(),
        }
    }

    /// Stores `args[0]` at the coordinates after it, once `rounding` has made them integers.
    pub(super) fn scatter(&mut self, output: u32, args: &[Item], rounding: Alu) {
        let [x, y] = [args[1], args[2]].map(|item| {
            self.only_int(item).unwrap_or_else(|| {
                // The maximum turns NaN into -1, which lies outside.
                let rounded = self.b.alu(rounding, &[item.float]);
                let above = self.with_float(Alu::FMax, rounded, -1.0);
                let within = self.with_float(Alu::FMin, above, MAX_SIDE as f32);
                self.b.convert(Alu::FToS, Type::I32, within)
            })
        });
        let sample = self.sample(args[0]);
        self.b.pixel(PixelOp::Scatter(output), Type::VOID, &[x, y, sample]);
    }

    /// Converts `item` to a sample of the output. For an integer type, that clamps and rounds.
    fn sample(&mut self, item: Item) -> Value {
        let Sample::Integer(bits) = self.output else { return item.float };
        let peak = u32::MAX >> (32 - bits);
        match self.only_int(item) {
            Some(int) if bits == 32 => return int,
            Some(int) => {
                let natural = self.with_int(Alu::SMax, int, 0);
                return self.with_int(Alu::SMin, natural, peak.cast_signed());
            }
            None => {}
        }
        let natural = self.with_float(Alu::FMax, item.float, 0.0);
        if u32::from(bits) <= f32::MANTISSA_DIGITS {
            let clamped = self.with_float(Alu::FMin, natural, peak as f32);
            let rounded = self.b.alu(Alu::RoundEven, &[clamped]);
            return self.b.convert(Alu::FToS, Type::I32, rounded);
        }
        // A float cannot hold this peak, and rounds it up to the next power of two. So convert the
        // values below that, and select the peak for the rest.
        let clamped = self.with_float(Alu::FMin, natural, (peak as f32).next_down());
        let rounded = self.b.alu(Alu::RoundEven, &[clamped]);
        let below = self.b.convert(Alu::FToU, Type::I32, rounded);
        let overflows = self.with_float(Alu::FGe, natural, peak as f32);
        let peak = self.b.i32(peak.cast_signed());
        self.b.select(overflows, peak, below)
    }
}
