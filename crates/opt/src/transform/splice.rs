//! Fuses two kernels: the consumer computes the sample that it would have read from the producer's output.

use raddle_ir::copy::Copier;
use raddle_ir::kernel::{Kernel, Storage};
use raddle_ir::{Block, Builder, Op, PixelOp, Value};

use crate::rewrite;

/// Where a producer's inputs and uniforms are among those of its consumer.
#[derive(Clone, Copy, Debug)]
pub struct Renumbering<'a> {
    /// The consumer's number for each input.
    pub inputs: &'a [u32],
    /// The consumer's slot for each uniform.
    pub uniforms: &'a [u32],
}

/// Whether [`splice`] can replace `input` by `producer`. The producer must be a single block that cannot
/// fail, storing its result must not round it, and the consumer must read only the current sample.
pub fn can_splice(consumer: &Kernel, input: u32, producer: &Kernel) -> bool {
    let function = consumer.function();
    let source = producer.function();
    let mut insts = function.blocks.values().flat_map(|data| &data.insts);
    let reads_own_sample = insts.all(|&inst| match (function[inst].op, function.args(inst)) {
        (Op::Pixel(PixelOp::Read(read, _)), &[x, y]) if read == input => {
            (function[x].op, function[y].op)
                == (Op::Pixel(PixelOp::Column), Op::Pixel(PixelOp::Row))
        }
        _ => true,
    });
    let line = &source.blocks[Block::ENTRY];
    let is_plain = |&inst: &Value| {
        matches!(source[inst].op, Op::Pixel(PixelOp::Write(_))) || source.may_speculate(inst)
    };
    reads_own_sample
        && line.terminator.edges().is_empty()
        && line.insts.iter().all(is_plain)
        && matches!(producer.outputs[..], [output] if output.format != Storage::F16)
}

/// Puts the code of `producer` at the start of `consumer`, in place of its reads of `input`.
///
/// Results stay the same if both were [frozen](crate::pipeline::kernel::FREEZE).
pub fn splice(consumer: &mut Kernel, input: u32, producer: &Kernel, numbers: Renumbering<'_>) {
    let function = consumer.function_mut();
    let source = producer.function();

    // Copy the producer in front of the consumer's own code, and keep the value that it would write.
    let own = std::mem::take(&mut function.blocks[Block::ENTRY].insts);
    let last_own = function.values().next_back();
    let mut copier = Copier::out_of(source);
    let mut sample = None;
    let mut b = Builder::new(function);
    for &inst in &source.blocks[Block::ENTRY].insts {
        let copy = copier.append(&mut b, inst);
        match &mut b.function[copy].op {
            Op::Pixel(PixelOp::Read(read, _)) => *read = numbers.inputs[*read as usize],
            Op::Pixel(PixelOp::Uniform(slot)) => *slot = numbers.uniforms[*slot as usize],
            Op::Pixel(PixelOp::Write(_)) => {
                sample = Some(b.function.args(copy)[0]);
                b.function.blocks[Block::ENTRY].insts.pop();
            }
            _ => {}
        }
    }
    function.blocks[Block::ENTRY].insts.extend(own);

    // Use that value for the consumer's own reads of `input`. The copied reads may have that number too.
    rewrite(function, |b, inst| {
        let is_replaced =
            matches!(b.function[inst].op, Op::Pixel(PixelOp::Read(read, _)) if read == input);
        sample.filter(|_| is_replaced && Some(inst) <= last_own)
    });
}
