//! Machine instructions over virtual registers.

use iced_x86::{Code, Register};
use raddle_ir::Alu;
use regalloc2::{Operand, PReg, RegClass, VReg};
use smallvec::SmallVec;

use crate::isa::allocate::Constrained;
use crate::isa::function::{Base, Condition};

/// Which part of a register an instruction names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Width {
    Byte,
    Word,
    Dword,
    Qword,
    Xmm,
    Ymm,
    Zmm,
    Mask,
}

impl Width {
    /// The narrowest vector register that holds so many bytes.
    pub(super) fn vector(bytes: u32) -> Self {
        match bytes {
            ..=16 => Self::Xmm,
            17..=32 => Self::Ymm,
            _ => Self::Zmm,
        }
    }
}

/// An operand, in the order of Intel's syntax.
#[derive(Clone, Copy, Debug)]
pub(super) enum Arg {
    Def(VReg, Width),
    /// A result, and the operand that it overwrites.
    Tied(VReg, VReg, Width),
    Use(VReg, Width),
    /// An operand that may be read straight from its spill slot.
    UseAnywhere(VReg, Width),
    /// An operand that the instruction finds in the general register with this number, without naming it.
    HiddenUse(VReg, usize),
    /// The same for a result.
    HiddenDef(VReg, usize),
    /// The `lock` prefix. It is not counted among the operands.
    Locked,
    /// A register whose contents do not matter.
    Fixed(Register),
    /// A memory operand, whose index comes with its width and scale.
    Memory {
        base: Base,
        index: Option<(VReg, Width, u8)>,
        offset: i32,
    },
    /// A vector of the constant pool.
    Constant(u32),
    Imm8(u8),
    Imm32(i32),
    /// The mask register that governs the instruction. It is not counted among the operands.
    Masked(VReg),
    /// The same for a gather, which overwrites its mask.
    MaskConsumed(VReg, VReg),
}

impl Arg {
    /// Appends what the register allocator must provide. The instruction's operands start at `out[first]`.
    fn constraints(self, out: &mut Vec<Operand>, first: usize) {
        let tied =
            |def, used, position| [Operand::reg_use(used), Operand::reg_reuse_def(def, position)];
        match self {
            Self::Def(reg, _) => out.push(Operand::reg_def(reg)),
            Self::Tied(def, used, _) | Self::MaskConsumed(def, used) => {
                out.extend(tied(def, used, out.len() - first))
            }
            Self::Use(reg, _) | Self::Masked(reg) => out.push(Operand::reg_use(reg)),
            Self::UseAnywhere(reg, _) => out.push(Operand::any_use(reg)),
            Self::Memory { base, index, .. } => {
                out.extend(
                    base.allocated()
                        .into_iter()
                        .chain(index.map(|(reg, ..)| reg))
                        .map(Operand::reg_use),
                );
            }
            Self::HiddenUse(reg, number) => {
                out.push(Operand::reg_fixed_use(reg, PReg::new(number, RegClass::Int)))
            }
            Self::HiddenDef(reg, number) => {
                out.push(Operand::reg_fixed_def(reg, PReg::new(number, RegClass::Int)))
            }
            Self::Fixed(_) | Self::Constant(_) | Self::Imm8(_) | Self::Imm32(_) | Self::Locked => {}
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Inst {
    pub(super) code: Code,
    pub(super) args: SmallVec<[Arg; 4]>,
}

impl Constrained for Inst {
    fn constraints(&self, out: &mut Vec<Operand>, first: usize) {
        self.args.iter().for_each(|arg| arg.constraints(out, first));
    }
}

/// The conditional instruction for `condition`. `iced-x86` lists each family (`jcc`, `setcc`, `cmovcc`)
/// in the order of the conditions' encodings, from `first` on and `step` codes apart.
pub(super) fn conditional(Condition(comparison): Condition, first: Code, step: usize) -> Code {
    let number = match comparison {
        Alu::ULt => 2,
        Alu::UGe => 3,
        Alu::IEq => 4,
        Alu::INe => 5,
        Alu::ULe => 6,
        Alu::UGt => 7,
        Alu::SLt => 12,
        Alu::SGe => 13,
        Alu::SLe => 14,
        Alu::SGt => 15,
        other => unreachable!("{other:?} is no condition"),
    };
    Code::try_from(first as usize + step * number).expect("there are 16 conditions")
}
