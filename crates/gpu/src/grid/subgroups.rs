//! A kernel's subgroups of 16, as parts of a device's own. Where those are smaller, only quads work.

use raddle_ir::compute::{COMBINERS, ComputeOp, Scope};
use raddle_ir::dispatch::SUBGROUP_SIZE;
use raddle_ir::edit::with;
use raddle_ir::{Alu, Builder, Intrinsic, Op, Scalar, Type, Value, spirv};

const LANES: i32 = SUBGROUP_SIZE.cast_signed();

#[derive(Clone, Copy)]
pub(super) struct Subgroup {
    /// The invocation's index in its workgroup, which has one dimension and so fills subgroups in order.
    index: Value,
    /// The size of the device's subgroups.
    size: i32,
}

impl Subgroup {
    pub(super) fn new(index: Value, size: u32) -> Result<Self, String> {
        match size {
            4.. => Ok(Self { index, size: size.cast_signed() }),
            _ => Err("derivatives, on a device that cannot shuffle within a quad".into()),
        }
    }

    pub(super) fn lower(self, b: &mut Builder, op: ComputeOp, ty: Type, args: &[Value]) -> Value {
        let (alu, scope) = match op {
            ComputeOp::Shuffle => return self.shuffle(b, args[0], args[1]),
            ComputeOp::Ballot => return self.ballot(b, args[0]),
            ComputeOp::Scan(alu, scope) => (Some(alu), scope),
            _ => (None, Scope::Cluster(SUBGROUP_SIZE as u8)),
        };
        // Each invocation combines all words by itself. The first word is the one that comes last here.
        let (present, own) = (self.ballot(b, args[0]), with(b, Alu::BitAnd, self.index, LANES - 1));
        let neutral = COMBINERS.iter().find(|row| Some(row.0) == alu).map_or(0, |row| row.1);
        (0..LANES).rev().fold(b.literal(ty, neutral.into()), |so_far, lane| {
            let in_scope = match scope {
                Scope::Inclusive => with(b, Alu::SGe, own, lane),
                Scope::Exclusive => with(b, Alu::SGt, own, lane),
                Scope::Cluster(size) => {
                    let difference = with(b, Alu::BitXor, own, lane);
                    with(b, Alu::SLt, difference, size)
                }
            };
            let bit = with(b, Alu::BitAnd, present, 1 << lane);
            let is_present = with(b, Alu::INe, bit, 0);
            let (counts, lane) = (b.alu(Alu::And, &[in_scope, is_present]), b.i32(lane));
            let word = self.shuffle(b, args[1], lane);
            let combined = alu.map_or(word, |alu| b.alu(alu, &[word, so_far]));
            b.select(counts, combined, so_far)
        })
    }

    /// The lane of the device at which the invocation's subgroup starts.
    fn start(self, b: &mut Builder) -> Value {
        with(b, Alu::BitAnd, self.index, (self.size - 1) & !(LANES - 1))
    }

    fn shuffle(self, b: &mut Builder, word: Value, lane: Value) -> Value {
        let parts = [self.start(b), with(b, Alu::BitAnd, lane, self.size.min(LANES) - 1)];
        let lane = b.alu(Alu::BitOr, &parts);
        let args =
            [b.u32(spirv::Scope::Subgroup as u32), word, b.convert(Alu::Bitcast, Type::U32, lane)];
        b.inst(Op::Intrinsic(Intrinsic::GroupNonUniformShuffle), b.function[word].ty, &args)
    }

    fn ballot(self, b: &mut Builder, mask: Value) -> Value {
        let args = [b.u32(spirv::Scope::Subgroup as u32), mask];
        let words = b.inst(
            Op::Intrinsic(Intrinsic::GroupNonUniformBallot),
            Type::vector(Scalar::U32, 4),
            &args,
        );
        let start = self.start(b);
        let word = (0..(self.size + 31) / 32).fold(b.i32(0), |earlier, number| {
            let position = b.immediate(number.cast_unsigned());
            let word = b.inst(Op::Extract, Type::U32, &[words, position]);
            let word = b.convert(Alu::Bitcast, Type::I32, word);
            let is_reached = with(b, Alu::SGe, start, 32 * number);
            b.select(is_reached, word, earlier)
        });
        let shift = with(b, Alu::BitAnd, start, 31);
        let shifted = b.alu(Alu::UShr, &[word, shift]);
        with(b, Alu::BitAnd, shifted, (1 << LANES) - 1)
    }
}
