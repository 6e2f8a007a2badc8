//! What each register is for.

use regalloc2::RegClass;

use crate::isa::allocate::{Registers, register_set};

/// The frame's address stays in `rbx`.
pub(super) const FRAME: usize = 3;
/// `r15` is set aside too, in a function that [pins](crate::lane::Op::Pin) an address.
pub(super) const PINNED: usize = 15;
const STACK_POINTER: usize = 4;
/// `rax` and `rdx`, which some instructions use without naming them.
pub(super) const ACCUMULATOR: usize = 0;
pub(super) const DATA: usize = 2;
/// `rdi`, which holds a function's first argument.
pub(super) const ARGUMENT: usize = 7;
/// `rbx`, `rbp` and `r12` to `r15`.
pub(super) const CALLEE_SAVED: [usize; 6] = [3, 5, 12, 13, 14, 15];

/// Those that the allocator hands out, in a function that `pins` an address or not.
pub(super) fn allocatable(pins: bool) -> Registers {
    let is_reserved =
        |number| number == FRAME || number == STACK_POINTER || number == PINNED && pins;
    Registers {
        general: register_set((0..16).filter(|&number| !is_reserved(number)), RegClass::Int),
        // `k0` cannot mask an instruction.
        masks: register_set(1..8, RegClass::Float),
        callee_saved: register_set(CALLEE_SAVED, RegClass::Int),
        call: [ACCUMULATOR, ARGUMENT],
    }
}
