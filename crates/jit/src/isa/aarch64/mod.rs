//! The back end for AArch64 with NEON. It uses nothing beyond ARMv8.0.
//!
//! The code follows AAPCS64 and leaves `x18` alone, which Apple's systems and Windows keep for themselves. It
//! takes a few words of the stack and spills to its frame, so it needs no stack probes.

mod assembler;
mod encode;
mod expand;
mod inst;
mod listing;
mod opcodes;
mod registers;
mod select;

pub(super) use expand::expand;
pub(super) use listing::listing;

use super::MachineCode;
use super::allocate::allocate;
use super::select::select;
use crate::Unsupported;
use crate::lane::Program;
use crate::machine::Machine;

pub(super) fn compile(
    program: &Program,
    machine: Machine,
    pressure: u32,
) -> Result<MachineCode, Unsupported> {
    let mut function = select::<select::Neon>(program, machine, pressure);
    select::drop_repeats(&mut function);
    let allocation = allocate(&function, &registers::allocatable(function.pins))?;
    encode::encode(&function, &allocation)
}
