//! The back end for x86-64 with AVX2 or AVX-512, whose instructions `iced-x86` encodes.
//!
//! The code follows the System V convention, on every system.

mod codes;
mod encode;
mod expand;
mod inst;
mod pool;
mod registers;
mod select;

pub(super) use encode::listing;
pub(super) use expand::expand;

use super::allocate::allocate;
use super::select::select;
use super::{Isa, MachineCode};
use crate::Unsupported;
use crate::lane::Program;
use crate::machine::Machine;

impl Isa {
    /// The position of its instruction in a [`codes::Pair`].
    fn index(self) -> usize {
        usize::from(self != Self::Avx2)
    }
}

pub(super) fn compile(
    program: &Program,
    machine: Machine,
    pressure: u32,
) -> Result<MachineCode, Unsupported> {
    let function = select::<select::X86>(program, machine, pressure);
    let allocation = allocate(&function, &registers::allocatable(function.pins))?;
    Ok(encode::encode(&function, &allocation))
}
