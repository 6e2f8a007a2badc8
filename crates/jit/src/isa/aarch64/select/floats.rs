//! Instructions on vectors of floats. None is an estimate, so all give IEEE's results.

use raddle_ir::compute::DoubleOp;
use raddle_ir::{Alu, Block};
use regalloc2::VReg;
use rustc_hash::FxHashMap;

use super::super::opcodes::{self as op, Opcode};
use super::{Selector, Shared};
use crate::lane::{Class, Inst, Lane, Op, Reg};

/// A product can take its second factor from any one lane of a vector. So constant factors are packed four
/// to a vector, and one from memory need not be broadcast.
#[derive(Default)]
pub(super) struct Factors {
    /// The constant and the lane that hold each of those bits.
    places: FxHashMap<i32, (u32, u8)>,
    /// The last place that was given out.
    last: Option<(u32, u8)>,
    /// How often the first lane of each broadcast has been asked for.
    first_lanes: FxHashMap<Reg, u32>,
}

impl Selector<'_> {
    /// Selects the instructions for `inst`, which works on 32-bit floats or converts them.
    pub(super) fn floats(&mut self, result: VReg, inst: &Inst) {
        use Alu::*;
        let opcode = match (inst.op, &inst.args[..]) {
            (Op::Alu(FMul), &[a, b]) => return self.multiply(result, [a, b], None),
            (Op::Alu(Fma), &[a, b, c]) => return self.multiply(result, [a, b], Some(c)),
            (Op::Alu(FAbs), &[value]) => match self.foldable(value) {
                Some(Inst { op: Op::Alu(FSub), args, .. }) => {
                    return self.apply(op::FABD, result, args);
                }
                _ => op::FABS,
            },
            (Op::Alu(FNeg), _) => op::FNEG,
            (Op::Alu(alu @ (FToS | FToSSat | FToU)), _) => op::FCVTZS.unsigned(alu == FToU),
            (Op::Round(alu), _) => op::FCVTNS.unsigned(alu == FToU),
            (Op::Alu(alu @ (SToF | UToF)), _) => op::SCVTF.unsigned(alu == UToF),
            (Op::Alu(alu), args) => {
                return self.float_arithmetic(result, alu, args, |opcode| opcode);
            }
            (Op::Extreme { alu, skips_nan }, _) => [[op::FMIN, op::FMINNM], [op::FMAX, op::FMAXNM]]
                [usize::from(alu == FMax)][usize::from(skips_nan)],
            (Op::FromHalf, _) => op::FCVTL,
            (Op::ToHalf, _) => op::FCVTN,
            (op, _) => unreachable!("{op:?} is not on floats"),
        };
        self.apply(opcode, result, &inst.args);
    }

    /// Selects the instructions for an [`Op::Double`].
    pub(super) fn doubles(&mut self, result: VReg, op: DoubleOp, args: &[Reg]) {
        let [first, second] = match op {
            DoubleOp::Alu(Alu::Fma) => {
                let sum = self.consumed(args[2]);
                let factors = [self.register(args[0]), self.register(args[1])];
                return self.update(op::FMLA.doubles(), result, sum, &factors);
            }
            DoubleOp::Alu(alu) if alu.is_comparison() => {
                return self.compare_lanes(result, alu, args, |opcode, _| opcode.doubles());
            }
            DoubleOp::Alu(alu) => return self.float_arithmetic(result, alu, args, Opcode::doubles),
            DoubleOp::FromFloat => return self.apply(op::FCVTL.doubles(), result, args),
            DoubleOp::ToFloat => return self.apply(op::FCVTN.doubles(), result, args),
            DoubleOp::FromInt => [op::SSHLL.left(Lane::B32, 0), op::SCVTF.doubles()],
            DoubleOp::ToInt => [op::FCVTZS.doubles(), op::SQXTN.lanes(Lane::B32)],
        };
        let integers = self.temporary(Class::Vector);
        self.apply(first, integers, args);
        self.emit(second, result, &[integers]);
    }

    /// Emits what both widths of floats have. `sized` gives an instruction the width.
    fn float_arithmetic(
        &mut self,
        result: VReg,
        alu: Alu,
        args: &[Reg],
        sized: fn(Opcode) -> Opcode,
    ) {
        use Alu::*;
        let opcode = match alu {
            FAdd => op::FADD,
            FSub => op::FSUB,
            FMul => op::FMUL,
            FDiv => op::FDIV,
            Sqrt => op::FSQRT,
            RoundEven => op::FRINTN,
            Floor => op::FRINTM,
            Ceil => op::FRINTP,
            Trunc => op::FRINTZ,
            // The instructions of these names differ from the IR's for NaN and for zeros.
            FMin | FMax => {
                let [a, b] = [self.register(args[0]), self.register(args[1])];
                let order = if alu == FMin { [b, a] } else { [a, b] };
                let takes_first = self.compute(sized(op::FCMGT), Class::Mask, &order);
                return self.update(op::BSL, result, takes_first, &[a, b]);
            }
            _ => unreachable!("NEON has no {alu:?}"),
        };
        self.apply(sized(opcode), result, args);
    }

    /// Emits a product, or a multiply-add with any negations of its factors folded in.
    fn multiply(&mut self, result: VReg, factors: [Reg; 2], addend: Option<Reg>) {
        let [a, b] = factors
            .map(|reg| if addend.is_some() { self.without(Alu::FNeg, reg) } else { (reg, false) });
        let [whole, by_element] = match addend {
            None => [op::FMUL, op::FMUL_ELEMENT],
            Some(_) if a.1 == b.1 => [op::FMLA, op::FMLA_ELEMENT],
            Some(_) => [op::FMLS, op::FMLS_ELEMENT],
        };
        // The uses of a negated value are not those that `is_only_factor` counts.
        let element =
            [(a, b), (b, a)].into_iter().find_map(|((other, _), (factor, is_negated))| {
                Some((other, if is_negated { None } else { self.element(factor) }?))
            });
        let (opcode, sources) = match element {
            Some((other, (vector, lane))) => {
                (by_element.element(lane), [self.register(other), vector])
            }
            None => (whole, [self.register(a.0), self.register(b.0)]),
        };
        match addend.map(|addend| self.consumed(addend)) {
            Some(sum) => self.update(opcode, result, sum, &sources),
            None => self.emit(opcode, result, &sources),
        }
    }

    /// Asks for a vector and a lane of it that holds the factor `reg`, if that is cheaper than all lanes.
    fn element(&mut self, reg: Reg) -> Option<(VReg, u8)> {
        let inst = &self.program.insts[reg];
        if let Op::LoadBroadcast(_) = inst.op {
            *self.backend.factors.first_lanes.entry(reg).or_default() += 1;
            return Some((self.register(reg), 0));
        }
        let is_resident = inst.block == Block::ENTRY && self.pooled(reg).is_none();
        let bits = self.program.splat(reg).filter(|_| !is_resident)?;
        let (index, lane) = self.place_factor(bits);
        Some((self.shared(Shared::Constant(index)), lane))
    }

    fn place_factor(&mut self, bits: i32) -> (u32, u8) {
        let factors = &mut self.backend.factors;
        *factors.places.entry(bits).or_insert_with(|| {
            let (index, lane) = match factors.last {
                Some((index, lane @ ..3)) => (index, lane + 1),
                _ => {
                    self.constants.push(vec![0; 16]);
                    (self.constants.len() as u32 - 1, 0)
                }
            };
            self.constants[index as usize][4 * usize::from(lane)..][..4]
                .copy_from_slice(&bits.to_le_bytes());
            *factors.last.insert((index, lane))
        })
    }

    /// Whether all users of the broadcast `reg` read only its first lane.
    pub(super) fn is_only_factor(&self, reg: Reg) -> bool {
        self.backend.factors.first_lanes.get(&reg) == Some(&self.uses[reg])
    }
}
