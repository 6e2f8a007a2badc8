//! From the lane IR to x86-64 machine code: instructions are selected over virtual registers,
//! `regalloc2` assigns real ones, and `iced-x86` encodes them.
//!
//! The code is one function in the System V convention, on every system. It takes the address of
//! its [frame](crate::frame) and leaves the floating-point mode alone.

mod allocate;
mod codes;
mod encode;
mod inst;
mod select;

pub(crate) use encode::MachineCode;

use crate::Unsupported;
use crate::lane::Program;

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isa {
    Avx2,
    Avx512,
}

impl Isa {
    pub(crate) fn vector_bytes(self) -> u32 {
        32 << self as u32
    }

    pub(crate) fn vector_registers(self) -> u32 {
        16 << self as u32
    }

    /// Without them, masks are vectors whose lanes have all bits set or none.
    pub(crate) fn has_mask_registers(self) -> bool {
        self == Self::Avx512
    }
}

/// Compiles `program`, whose varying values need about `pressure` vector registers.
pub(crate) fn compile(
    program: Program,
    isa: Isa,
    pressure: u32,
) -> Result<MachineCode, Unsupported> {
    let function = select::select(program, isa, pressure);
    let allocation = allocate::allocate(&function)?;
    Ok(encode::encode(&function, &allocation))
}
