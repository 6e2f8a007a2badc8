//! The registers of a subgroup, and the lanes that are active.

use std::ops::{Index, IndexMut, Range};

use raddle_ir::entity::Entity;
use raddle_ir::intrinsic::Components;

use crate::program::{Combine, Fold, LANES, Lanes, Mask, Register};

pub(crate) struct Registers {
    file: Vec<Lanes>,
    active: Mask,
    /// All ones in each active lane.
    selector: Lanes,
}

impl Registers {
    pub(super) fn new(count: usize) -> Self {
        Self { file: vec![[0; LANES]; count], active: Mask::NONE, selector: [0; LANES] }
    }

    pub(crate) fn active(&self) -> Mask {
        self.active
    }

    pub(super) fn activate(&mut self, mask: Mask) {
        if mask != self.active {
            self.active = mask;
            self.selector = std::array::from_fn(|lane| u64::from(mask.has(lane)).wrapping_neg());
        }
    }

    /// Sets the active lanes of a register. The others may have left a loop, and still need its value.
    #[inline]
    pub(super) fn set(&mut self, register: Register, lanes: &Lanes) {
        let old = &mut self.file[register.index()];
        if self.active == Mask::ALL {
            *old = *lanes;
        } else {
            for lane in 0..LANES {
                old[lane] ^= (old[lane] ^ lanes[lane]) & self.selector[lane];
            }
        }
    }

    pub(super) fn copy(&mut self, moves: &[(Register, Register)]) {
        for &(to, from) in moves {
            self.set(to, &{ self[from] });
        }
    }

    pub(super) fn clear(&mut self, registers: Range<usize>) {
        self.file[registers].fill([0; LANES]);
    }

    /// The register that a pointer names. A module can make a pointer from any bits.
    pub(super) fn at(&mut self, offset: u32) -> Option<&mut Lanes> {
        self.file.get_mut(offset as usize)
    }

    /// The active lanes in which a condition holds.
    pub(super) fn holds(&self, condition: Register) -> Mask {
        let lanes = &self[condition];
        Mask::from_fn(|lane| lanes[lane] & 1 != 0) & self.active
    }

    pub(super) fn fold(&mut self, fold: &Fold) {
        let mut args: [_; 3] = std::array::from_fn(|_| (fold.ty, Components::new()));
        let args = &mut args[..fold.operands.len()];
        for lane in self.active.lanes() {
            for (arg, (ty, registers)) in args.iter_mut().zip(&fold.operands) {
                arg.0 = *ty;
                arg.1.clear();
                arg.1.extend(registers.iter().map(|&register| self[register][lane]));
            }
            let components = fold.op.fold(fold.ty, args).expect("it is defined for all operands");
            for (&register, bits) in fold.results.iter().zip(components) {
                self[register][lane] = bits;
            }
        }
    }

    pub(super) fn combine(&mut self, combine: &Combine) {
        // Neighbours often have the same members, and so the same result.
        let mut last = (Mask::NONE, combine.identity);
        for lane in self.active.lanes() {
            let members = Mask(self[combine.members][lane] as u16) & self.active;
            if members != last.0 {
                let values = members.lanes().map(|member| self[combine.value][member]);
                let result = values.reduce(|a, b| (combine.function)([a, b, 0, 0]));
                last = (members, result.unwrap_or(combine.identity));
            }
            self[combine.result][lane] = last.1;
        }
    }
}

impl Index<Register> for Registers {
    type Output = Lanes;

    #[inline]
    fn index(&self, register: Register) -> &Lanes {
        &self.file[register.index()]
    }
}

impl IndexMut<Register> for Registers {
    #[inline]
    fn index_mut(&mut self, register: Register) -> &mut Lanes {
        &mut self.file[register.index()]
    }
}
