//! Reads and stores of samples, and the passes of a per-sample program.

use raddle_ir::kernel::{Boundary, Kernel, MAX_SIDE};
use raddle_ir::{Alu, PixelOp, Type, Value};

use super::{Item, Job, Lowering};
use crate::code::{Code, Inst, Source, Word};
use crate::graph::Graph;
use crate::uniform::{Uniform, Uniforms};
use crate::{Sample, Setting};

/// What a per-sample program does to one plane. `K` is a kernel, or what a back end made of one.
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

pub(crate) fn lower_stages(stages: &[(Code, Graph)], setting: &Setting) -> Passes {
    let (mut passes, mut uniforms, buffers) = (Vec::new(), Uniforms::default(), stages.len() - 1);
    for (stage, (code, graph)) in (0..).zip(stages) {
        let buffer = (stage < buffers as u32).then_some(stage);
        let output = if buffer.is_some() { Sample::Float } else { setting.output };
        let mut add_pass = |body: &dyn Fn(&mut Lowering)| {
            let job = Job { setting, code, graph, output };
            let (kernel, inputs, ()) =
                job.kernel(&mut uniforms, |it| (vec![output.storage().into()], body(it)));
            passes.push(Pass { kernel, inputs: inputs.iter().map(|it| it.0).collect(), buffer });
        };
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
    fn stage(&mut self, scatters: bool) {
        self.allocate_arrays(&[]);
        let result = self.blocks().expect("the stack was checked to end with one item");
        let mut sample = self.sample(result);
        if scatters {
            let [x, y] = [PixelOp::Column, PixelOp::Row].map(|op| self.coordinate(op));
            let (exit, outside) = (self.is_exit(result), self.b.i32(-1));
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

    /// What a sample that nobody stores holds.
    fn untouched_sample(&mut self) -> Value {
        let item = self.near(Source::Clip(0), [0, 0], None);
        self.sample(item)
    }

    pub(super) fn near(
        &mut self,
        source: Source,
        offset: [i32; 2],
        boundary: Option<Boundary>,
    ) -> Item {
        // The current sample is inside, so that all reads of it can be one.
        let boundary = if offset == [0, 0] { Some(Boundary::Clamp) } else { boundary };
        let boundary = boundary.unwrap_or(self.setting.options.boundary);
        let x = self.displace([PixelOp::Column, PixelOp::Width], offset[0], boundary);
        let y = self.displace([PixelOp::Row, PixelOp::Height], offset[1], boundary);
        self.read(source, 0, [x, y], boundary)
    }

    /// The current column or row plus `offset`, or a coordinate that means the same and does not
    /// overflow.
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

    /// `item` as a sample of the output.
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
        // No float holds the peak: it rounds up to the power of two after it.
        let clamped = self.with_float(Alu::FMin, natural, (peak as f32).next_down());
        let rounded = self.b.alu(Alu::RoundEven, &[clamped]);
        let below = self.b.convert(Alu::FToU, Type::I32, rounded);
        let overflows = self.with_float(Alu::FGe, natural, peak as f32);
        let peak = self.b.i32(peak.cast_signed());
        self.b.select(overflows, peak, below)
    }
}
