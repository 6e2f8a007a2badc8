//! The AVX-512 instructions that stand for several bitwise operations: rotations, and functions of
//! three operands. Hashes and random numbers consist largely of these.

use iced_x86::Code::*;
use raddle_ir::Alu;
use regalloc2::VReg;
use smallvec::SmallVec;

use super::Selector;
use crate::isa::Isa;
use crate::isa::x86::inst::Arg;
use crate::lane::{Inst, Lane, Op, Reg};

/// The truth table of each operand of `vpternlog`.
const TABLES: [u8; 3] = [0xf0, 0xcc, 0xaa];
/// The most instructions that are merged into one. The limit is a choice that bounds the recursion.
const MAX_MERGED: usize = 6;

/// The operands of a tree of bitwise operations.
type Leaves = SmallVec<[Reg; 3]>;

impl<'a> Selector<'a> {
    /// Emits `alu` together with the instructions that only it uses, if one instruction can do them all.
    pub(super) fn combine_bitwise(
        &mut self,
        result: VReg,
        alu: Alu,
        lane: Lane,
        args: &[Reg],
    ) -> bool {
        if self.machine.isa == Isa::Avx2 || !is_bitwise(alu) {
            return false;
        }
        if let Some((value, count)) = self.rotation(alu, lane, args) {
            let operands = [Arg::Def(result, self.full()), self.last(value), Arg::Imm8(count)];
            self.emit(EVEX_Vprold_zmm_k1z_zmmm512b32_imm8, &operands);
            return true;
        }

        // Replace leaves by their own operands while at most three are left.
        let mut leaves: Leaves = args.into();
        for _ in 0..MAX_MERGED {
            let Some(more) = leaves.iter().find_map(|&leaf| self.expanded(&leaves, leaf)) else {
                break;
            };
            leaves = more;
        }
        if leaves[..] == *args {
            return false;
        }
        // The first operand is overwritten, so it should be one that nothing needs later.
        let is_free = |&leaf: &Reg| !self.is_needed[leaf] && self.pooled(leaf).is_none();
        let free = leaves.iter().position(is_free).unwrap_or(0);
        leaves.swap(0, free);
        let table = self.truth_table(alu, args, &leaves);
        let [a, b, c] = [0, 1, 2].map(|index| leaves[index.min(leaves.len() - 1)]);
        let operands = [
            Arg::Tied(result, self.register(a), self.full()),
            self.first(b),
            self.last(c),
            Arg::Imm8(table),
        ];
        self.emit(EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8, &operands);
        true
    }

    /// If `alu` joins two shifts of one value into a rotation, returns the value and the count to the left.
    fn rotation(&self, alu: Alu, lane: Lane, args: &[Reg]) -> Option<(Reg, u8)> {
        let shift = |wanted: Alu| {
            let mut shifts = args.iter().map(|&arg| &self.program.insts[arg]);
            let inst = shifts.find(|inst| (inst.op, inst.lane) == (Op::Alu(wanted), lane))?;
            Some((inst.args[0], self.program.int(inst.args[1])?))
        };
        let [(value, left), (other, right)] = [shift(Alu::Shl)?, shift(Alu::UShr)?];
        let is_rotation = lane == Lane::B32 && value == other && left + right == 32;
        (is_rotation && alu != Alu::BitAnd).then_some((value, left as u8))
    }

    /// `leaves` with the operands of `leaf` in its place, if it can be merged.
    fn expanded(&self, leaves: &Leaves, leaf: Reg) -> Option<Leaves> {
        let &Inst { op: Op::Alu(alu), lane, ref args, .. } = self.foldable(leaf)? else {
            return None;
        };
        if !is_bitwise(alu) || self.rotation(alu, lane, args).is_some() {
            return None;
        }
        let mut more: Leaves = leaves.iter().copied().filter(|&other| other != leaf).collect();
        for &arg in args {
            more.extend((!more.contains(&arg)).then_some(arg));
        }
        (more.len() <= TABLES.len()).then_some(more)
    }

    fn truth_table(&self, alu: Alu, args: &[Reg], leaves: &Leaves) -> u8 {
        let of = |arg: Reg| match leaves.iter().position(|&leaf| leaf == arg) {
            Some(position) => TABLES[position],
            None => match &self.program.insts[arg] {
                Inst { op: Op::Alu(alu), args, .. } => self.truth_table(*alu, args, leaves),
                other => unreachable!("{other:?} was not merged"),
            },
        };
        match alu {
            Alu::BitAnd => of(args[0]) & of(args[1]),
            Alu::BitOr => of(args[0]) | of(args[1]),
            Alu::BitXor => of(args[0]) ^ of(args[1]),
            _ => !of(args[0]),
        }
    }
}

fn is_bitwise(alu: Alu) -> bool {
    matches!(alu, Alu::BitAnd | Alu::BitOr | Alu::BitXor | Alu::BitNot)
}
