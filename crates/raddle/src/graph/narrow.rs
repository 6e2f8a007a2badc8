//! Stores an image of floats as 8-bit or 16-bit integers, where ranges show that those hold it exactly.
//!
//! The stages of a pixel program pass floats to each other, whatever its clips have. As integers they take
//! less room, and their readers can then compute in narrow lanes too.

use raddle_ir::kernel::{Kernel, Size, Storage};
use raddle_ir::{Alu, Builder, Flags, Op, PixelOp, Type, Value};
use raddle_jit::CpuTarget;
use raddle_opt::pipeline::kernel::{OPTIMIZE, PixelKernel};
use raddle_opt::{Range, ranges, rewrite};

use super::Graph;

/// The finest step that is tried is 2 to this power. Integer arithmetic takes no finer one.
const FINEST_GRAIN: i32 = -12;

/// A way to store floats: each is `step`, a power of 2, times the sum of `least` and the stored integer.
#[derive(Clone, Copy)]
struct FixedPoint {
    format: Storage,
    least: i32,
    step: f32,
}

pub(super) fn narrow(graph: &mut Graph, target: CpuTarget) {
    for (index, readers) in graph.readers().into_iter().enumerate() {
        let node = &mut graph.nodes[index];
        // Nothing is known about what comes from floats alone, so that is not worth an analysis.
        let is_candidate = node.stage().is_some_and(|stage| {
            let has_integers = stage.kernel.inputs.iter().any(|it| it.format.ty() == Type::I32);
            has_integers && stage.ground.is_none() && stage.outputs() == 1
        });
        if node.format != Storage::F32
            || readers.is_empty()
            || !is_candidate
            || !node.freeze(target)
        {
            continue;
        }
        let range = node.stage().and_then(|stage| written_range(&stage.kernel, node.size, target));
        let Some(fixed) = range.and_then(FixedPoint::holding) else { continue };
        if !readers.iter().all(|reader| graph.nodes[reader.node].freeze(target)) {
            continue;
        }

        graph.nodes[index].format = fixed.format;
        fixed.change_output(&mut graph.nodes[index].stage_mut().expect("it is frozen").kernel);
        for reader in readers {
            let stage = graph.nodes[reader.node].stage_mut().expect("it is frozen");
            fixed.change_input(&mut stage.kernel, reader.input as u32);
        }
    }
}

/// The range of the samples that `kernel` writes. It is far more precise once loops are unrolled.
fn written_range(kernel: &Kernel, size: Size, target: CpuTarget) -> Option<Range> {
    let kernel = PixelKernel::new(kernel.clone(), Some(size), target.math()).after(&OPTIMIZE);
    let function = kernel.function();
    let mut insts = function.blocks.values().flat_map(|block| &block.insts);
    let &write = insts.find(|&&inst| function[inst].op == Op::Pixel(PixelOp::Write(0)))?;
    Some(ranges(&kernel, Some(size))[function.args(write)[0]])
}

impl FixedPoint {
    fn holding(range: Range) -> Option<Self> {
        let step = f64::from(range.grain.min(0)).exp2();
        let least = range.lo.min(0.0);
        let is_exact = !range.nan && !range.negative_zero && range.grain >= FINEST_GRAIN;
        let steps = (range.hi.max(0.0) - least) / step;
        let formats = [(Storage::U8, u8::MAX.into()), (Storage::U16, u16::MAX.into())];
        let (format, _) = formats.into_iter().find(|&(_, most)| is_exact && steps <= most)?;
        // A bound need not be a whole number of steps.
        Some(Self { format, least: (least / step).ceil() as i32, step: step as f32 })
    }

    fn change_output(self, kernel: &mut Kernel) {
        kernel.outputs[0].format = self.format;
        rewrite(kernel.function_mut(), |b, inst| {
            if b.function[inst].op == Op::Pixel(PixelOp::Write(0)) {
                let steps = scaled(b, b.function.args(inst)[0], self.step.recip());
                let signed = b.convert(Alu::FToS, Type::I32, steps);
                let least = b.i32(self.least);
                b.function.args_mut(inst)[0] = b.alu(Alu::ISub, &[signed, least]);
            }
            None
        });
    }

    fn change_input(self, kernel: &mut Kernel, input: u32) {
        kernel.inputs[input as usize].format = self.format;
        rewrite(kernel.function_mut(), |b, inst| {
            let (Op::Pixel(op @ PixelOp::Read(read, _)), &[x, y]) =
                (b.function[inst].op, b.function.args(inst))
            else {
                return None;
            };
            (read == input).then(|| {
                let stored = b.pixel(op, Type::I32, &[x, y]);
                let least = b.i32(self.least);
                let signed = b.alu(Alu::IAdd, &[stored, least]);
                let steps = b.convert(Alu::SToF, Type::F32, signed);
                scaled(b, steps, self.step)
            })
        });
    }
}

/// Emits a product that no pass may fuse with the frozen code around it.
fn scaled(b: &mut Builder<'_>, value: Value, factor: f32) -> Value {
    let factor = b.f32(factor);
    let result = b.alu(Alu::FMul, &[value, factor]);
    b.function[result].flags = Flags::PRECISE;
    result
}
