//! What each register is for.

use std::ops::Range;

use regalloc2::{PRegSet, RegClass};

use crate::isa::allocate::{Registers, register_set};

/// Holds a function's first argument, and its result.
pub(super) const ARGUMENT: usize = 0;
/// Holds the address of a function that is called.
pub(super) const CALLEE: usize = 1;
/// The assembler forms addresses here that no instruction reaches.
pub(super) const FAR: usize = 16;
/// Temporaries within one machine instruction. The second is the link register, which the prologue saves.
pub(super) const SCRATCH: [usize; 2] = [17, LINK];
/// Set aside in a function that [pins](crate::lane::Op::Pin) an address.
pub(super) const PINNED: usize = 25;
/// The address of the lowest spill slot. Offsets reach far only upward, so the frame's would not do.
pub(super) const SPILLS: usize = 26;
/// The address of the constant pool. An offset from the code itself would reach only 1 MiB.
pub(super) const POOL: usize = 27;
pub(super) const FRAME: usize = 28;
/// Points to the record of the caller, for debuggers and profilers.
pub(super) const RECORD: usize = 29;
pub(super) const LINK: usize = 30;
/// One number means either, as the instruction says.
pub(super) const ZERO: usize = 31;
pub(super) const STACK: usize = 31;

pub(super) const CALLEE_SAVED: Range<usize> = 19..29;
/// A call leaves only the lower halves of these alone, which is of no use to whole vectors.
pub(super) const CALLEE_SAVED_HALVES: Range<usize> = 8..16;
/// The vectors in which tables of several vectors lie, which must have consecutive numbers.
pub(super) const TABLES: Range<usize> = 16..32;

/// Those that the allocator hands out, in a function that `pins` an address or not.
pub(super) fn allocatable(pins: bool) -> Registers {
    let saved = CALLEE_SAVED.start..if pins { PINNED } else { SPILLS };
    Registers {
        general: register_set((0..FAR).chain(saved), RegClass::Int),
        masks: PRegSet::empty(),
        callee_saved: register_set(CALLEE_SAVED, RegClass::Int),
        call: [CALLEE, ARGUMENT],
    }
}
