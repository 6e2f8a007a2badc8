//! Machine instructions over virtual registers. Some take several words, as their constants demand.

use regalloc2::{Operand, PReg, RegClass, VReg};
use smallvec::SmallVec;

use super::opcodes::Opcode;
use crate::isa::allocate::Constrained;
use crate::isa::function::Base;

/// What a load or a store moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Transfer {
    pub(super) loads: bool,
    pub(super) class: RegClass,
    /// A power of 2, up to the size of the register. A load fills the rest of that with zeros.
    pub(super) bytes: u8,
}

/// Where it does that.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    /// So many bytes after an address, however many.
    Offset(Base, i32),
    /// An index after an address, counted in bytes or, if `scaled`, in what is moved.
    Indexed { base: Base, index: VReg, scaled: bool },
    /// A vector of the constant pool.
    Constant(u32),
}

/// What an atomic instruction does to memory. Each gives the old 32 bits, but for the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Update {
    Add,
    Exchange,
    CompareExchange,
    /// On 64 bits. It gives whether they were as expected.
    CompareExchangeWide,
}

#[derive(Clone, Debug)]
pub(super) enum Inst {
    /// One word, with `sources` in the fields of its operands. With `old`, the result overwrites that value.
    Compute {
        opcode: Opcode,
        result: Option<VReg>,
        old: Option<VReg>,
        sources: SmallVec<[Base; 3]>,
    },
    /// Looks bytes up in a `table` of several vectors, which must lie in the registers from `first` on.
    Lookup {
        result: VReg,
        indices: VReg,
        table: SmallVec<[VReg; 4]>,
        first: usize,
    },
    /// A 32-bit constant.
    Int {
        result: VReg,
        value: i32,
    },
    /// The address so many bytes after another.
    Offset {
        result: VReg,
        base: Base,
        offset: i32,
    },
    Access {
        transfer: Transfer,
        value: VReg,
        place: Place,
    },
    Prefetch {
        base: Base,
        offset: i32,
    },
    /// Stores the 32-bit lanes of `value` that have a bit in the scalar `lanes`.
    StoreLanes {
        address: Base,
        value: VReg,
        lanes: VReg,
    },
    Atomic {
        update: Update,
        result: VReg,
        address: Base,
        operands: SmallVec<[VReg; 2]>,
    },
}

impl Inst {
    pub(super) fn result(&self) -> Option<VReg> {
        match *self {
            Self::Compute { result, .. } => result,
            Self::Access { transfer, value, .. } => transfer.loads.then_some(value),
            Self::Lookup { result, .. }
            | Self::Int { result, .. }
            | Self::Offset { result, .. }
            | Self::Atomic { result, .. } => Some(result),
            Self::Prefetch { .. } | Self::StoreLanes { .. } => None,
        }
    }
}

impl Constrained for Inst {
    /// The result comes first, and then the operands in the order of the fields.
    fn constraints(&self, out: &mut Vec<Operand>, first: usize) {
        match (self, self.result()) {
            (&Self::Compute { old: Some(old), .. }, Some(result)) => {
                let position = out.len() + 1 - first;
                out.extend([Operand::reg_reuse_def(result, position), Operand::reg_use(old)]);
            }
            (_, result) => out.extend(result.map(Operand::reg_def)),
        }
        let mut read = |base: Base| out.extend(base.allocated().map(Operand::reg_use));
        match *self {
            Self::Compute { ref sources, .. } => sources.iter().copied().for_each(read),
            Self::Lookup { indices, ref table, first, .. } => {
                read(Base::Virtual(indices));
                let fixed = |(&reg, number)| {
                    Operand::reg_fixed_use(reg, PReg::new(number, RegClass::Vector))
                };
                out.extend(table.iter().zip(first..).map(fixed));
            }
            Self::Int { .. } => {}
            Self::Offset { base, .. } | Self::Prefetch { base, .. } => read(base),
            Self::Access { transfer, value, place } => {
                if !transfer.loads {
                    read(Base::Virtual(value));
                }
                match place {
                    Place::Offset(base, _) => read(base),
                    Place::Indexed { base, index, .. } => {
                        [base, Base::Virtual(index)].into_iter().for_each(read)
                    }
                    Place::Constant(_) => {}
                }
            }
            Self::StoreLanes { address, value, lanes } => {
                [address, Base::Virtual(value), Base::Virtual(lanes)].into_iter().for_each(read)
            }
            Self::Atomic { address, ref operands, .. } => {
                read(address);
                operands.iter().copied().map(Base::Virtual).for_each(read);
            }
        }
    }
}
