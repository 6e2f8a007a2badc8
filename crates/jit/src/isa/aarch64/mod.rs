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

#[cfg(test)]
mod tests {
    use super::listing::disassemble;
    use crate::Isa;
    use crate::lane::{Address, Builder, Class, Exit, Lane, Op};

    /// The jumps of a function that skips so many instructions if a word of its frame is 0.
    fn jumps_over(count: usize) -> Vec<String> {
        let mut b = Builder::new(Isa::Neon.into());
        let frame = b.pure(Op::Frame, Class::Scalar, Lane::B32, &[]);
        let word = b.like(Op::Load(Lane::B32, Address::at(0)), Lane::B32, &[frame]);
        let [long, short] = b.branch(word);
        b.start(long);
        (0..count).for_each(|_| _ = b.effect(Op::Fence, Class::Scalar, Lane::B32, &[]));
        b.start(short);
        b.finish(Exit::Return(1));
        let code = super::compile(&b.program, b.machine, 0).unwrap();
        let words = code.bytes[code.body..].as_chunks().0.iter().take(5);
        let lines = words.map(|&bytes| disassemble(u32::from_le_bytes(bytes)));
        lines.filter(|line| line.starts_with('b')).collect()
    }

    #[test]
    fn a_conditional_jump_beyond_its_reach_takes_an_unconditional_one() {
        assert_eq!(jumps_over(4), ["b.eq $+0x48"]);
        assert_eq!(jumps_over(1 << 18), ["b.ne $+0x8", "b $+0x100038"]);
    }
}
