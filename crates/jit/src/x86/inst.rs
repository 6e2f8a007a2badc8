//! Machine instructions over virtual registers.

use iced_x86::{Code, Register};
use regalloc2::{Block, InstRange, Operand, PReg, RegClass, VReg};
use smallvec::SmallVec;

use super::Isa;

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

/// The base of a memory operand.
#[derive(Clone, Copy, Debug)]
pub(super) enum Base {
    /// The general register with this number, which the allocator does not hand out.
    Reserved(usize),
    Virtual(VReg),
}

impl Base {
    fn allocated(self) -> Option<VReg> {
        if let Self::Virtual(reg) = self { Some(reg) } else { None }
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
    pub(super) fn constraints(self, out: &mut Vec<Operand>, first: usize) {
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

/// A test of the flags, by its number in the encoding. The lowest bit negates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Condition(pub(super) u8);

impl Condition {
    pub(super) const BELOW: Self = Self(2);
    pub(super) const EQUAL: Self = Self(4);
    pub(super) const ABOVE: Self = Self(7);
    pub(super) const LESS: Self = Self(12);
    pub(super) const GREATER: Self = Self(15);

    /// The conditional instruction for this condition. `iced-x86` lists each family (`jcc`, `setcc`,
    /// `cmovcc`) in the order of the conditions, from `first` on and `step` codes apart.
    pub(super) fn code(self, first: Code, step: usize) -> Code {
        Code::try_from(first as usize + step * usize::from(self.0))
            .expect("there are 16 conditions")
    }
}

impl std::ops::Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Inst {
    Plain(Code, SmallVec<[Arg; 4]>),
    /// Calls a function with one argument.
    Call([VReg; 2]),
    /// See [`Op::Yield`](crate::lane::Op::Yield). No register but the frame's keeps its value.
    Yield {
        resume: i32,
        next: i32,
    },
    /// Goes to the block's one successor with these arguments.
    Jump(Vec<VReg>),
    /// Goes to the block's first successor if the flags say so, else to its second.
    Branch(Condition),
    /// Goes to the first successor if the first of each pair is below the second, else to the second.
    BranchIfBelow(Vec<[Arg; 2]>),
    Return(u32),
}

pub(super) struct BlockData {
    pub(super) params: Vec<VReg>,
    pub(super) insts: InstRange,
    pub(super) successors: SmallVec<[Block; 2]>,
    pub(super) predecessors: SmallVec<[Block; 2]>,
    pub(super) is_cold: bool,
}

/// A function whose blocks are in the order of the code.
pub(super) struct Function {
    pub(super) isa: Isa,
    pub(super) blocks: Vec<BlockData>,
    pub(super) insts: Vec<Inst>,
    pub(super) register_count: usize,
    /// Whether it keeps an address in the pinned register.
    pub(super) pins: bool,
    pub(super) constants: Vec<Vec<u8>>,
}
