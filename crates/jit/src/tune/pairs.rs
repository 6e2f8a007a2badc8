//! `pair-bytes`: makes a costly function of two 8-bit samples a function of one 16-bit key, so that
//! `lookup-tables` gives the whole kernel a table.
//!
//! ```text
//! write(f(x, y))    =>    key = x | y << 8
//!                         write(f(key & 255, key >> 8))
//! ```

use raddle_ir::kernel::{Kernel, Size, Storage};
use raddle_ir::{Alu, Block, Builder, Op, PixelOp, Type, Value};
use raddle_opt::{ranges, rewrite};

use super::keys::Keys;
use super::{cost, leading_to, own_sample, sole_result};
use crate::machine::Machine;

/// The samples that index a kernel's only table.
#[derive(Clone, Copy)]
pub(crate) struct KeySamples {
    /// An input of 8 or 16 bits.
    pub(crate) input: usize,
    /// If that has 8, another such input whose samples go above its own.
    pub(crate) high_byte: Option<usize>,
}

impl KeySamples {
    /// The samples that `key` consists of, if it is one at the current position or a pair of those.
    pub(super) fn of(kernel: &Kernel, key: Value) -> Option<Self> {
        let function = kernel.function();
        let Some([a, b]) = function.match_alu(key, Alu::BitOr) else {
            return Some(Self { input: own_sample(kernel, key)?, high_byte: None });
        };
        [[a, b], [b, a]].into_iter().find_map(|[low, shifted]| {
            let [high, count] = function.match_alu(shifted, Alu::Shl)?;
            let high_byte =
                own_byte(kernel, high).filter(|_| function.literal(count) == Some(8))?;
            Some(Self { input: own_byte(kernel, low)?, high_byte: Some(high_byte) })
        })
    }

    /// How many values they can have.
    pub(super) fn count(self, kernel: &Kernel) -> u64 {
        let bytes =
            kernel.inputs[self.input].format.bytes() + usize::from(self.high_byte.is_some());
        1 << (8 * bytes)
    }
}

/// Joins the two samples of a kernel that reads nothing else, if scalar lookups would be faster than its code.
pub(crate) fn pair_bytes(kernel: &mut Kernel, size: Size, machine: Machine) {
    let Some(samples) = costly_pair(kernel, size, machine) else { return };
    let mut key = None;
    rewrite(kernel.function_mut(), |b, inst| {
        let position = samples.iter().position(|&(sample, _)| sample == inst)?;
        let key = *key.get_or_insert_with(|| join(b, samples.map(|(_, read)| read)));
        let (alu, constant) = [(Alu::BitAnd, 0xff), (Alu::UShr, 8)][position];
        let constant = b.i32(constant);
        Some(b.alu(alu, &[key, constant]))
    });
}

/// Emits the two `reads` at the current position, and the key that they make.
fn join(b: &mut Builder<'_>, reads: [Op; 2]) -> Value {
    let place = [PixelOp::Column, PixelOp::Row].map(|op| b.pixel(op, Type::I32, &[]));
    let [low, high] = reads.map(|read| b.inst(read, Type::I32, &place));
    let count = b.i32(8);
    let shifted = b.alu(Alu::Shl, &[high, count]);
    b.alu(Alu::BitOr, &[low, shifted])
}

/// The two samples with their operations, if they are all that the result depends on and a table pays.
fn costly_pair(kernel: &Kernel, size: Size, machine: Machine) -> Option<[(Value, Op); 2]> {
    let function = kernel.function();
    let insts = &function.blocks[Block::ENTRY].insts;
    let result = sole_result(kernel)?;
    let is_sample = |value| own_byte(kernel, value).is_some();
    let samples: Vec<Value> = insts.iter().copied().filter(|&inst| is_sample(inst)).collect();
    let samples: [Value; 2] = samples.try_into().ok()?;
    let code = leading_to(function, insts, result, is_sample);
    // A table that depended on uniforms would be filled for every frame.
    if !code.iter().all(|&inst| matches!(function[inst].op, Op::Alu(_))) {
        return None;
    }

    // Integers run in narrow lanes, and a function of one sample can have a short table. So neither is counted.
    let keys = Keys::new(function, insts, &ranges(kernel, Some(size)));
    let is_counted =
        |&&inst: &&Value| function[inst].ty == Type::F32 && !keys.of(inst).is_some_and(is_sample);
    let work: u32 = code.iter().filter(is_counted).map(|&inst| cost(function, inst)).sum();
    (work > machine.scalar_lookup_cost()).then(|| samples.map(|it| (it, function[it].op)))
}

fn own_byte(kernel: &Kernel, value: Value) -> Option<usize> {
    own_sample(kernel, value).filter(|&input| kernel.inputs[input].format == Storage::U8)
}
