//! Writes instructions on real registers. It takes any constant and any offset, though the instructions do not.

use regalloc2::RegClass;

use super::inst::Transfer;
use super::opcodes::{self as op, Opcode};
use super::registers::FAR;

/// The bytes of an instruction.
pub(super) const WORD: usize = size_of::<u32>();

/// A load or a store, which the next one may join.
#[derive(Clone, Copy)]
struct Single {
    transfer: Transfer,
    register: usize,
    base: usize,
    offset: i32,
}

#[derive(Default)]
pub(super) struct Assembler {
    pub(super) words: Vec<u32>,
    /// The last instruction, if it is such an access and no jump arrives after it.
    single: Option<Single>,
}

impl Transfer {
    /// `form` of a load or store, for this transfer.
    fn opcode(self, form: Opcode) -> Opcode {
        let size = self.bytes.ilog2().cast_signed();
        let kind = size >> 2 << 1 | i32::from(self.loads);
        form.field(30, 2, size & 3)
            .field(26, 1, (self.class == RegClass::Vector).into())
            .field(22, 2, kind)
    }
}

impl Assembler {
    pub(super) fn put(&mut self, opcode: Opcode, registers: &[usize]) {
        self.single = None;
        self.words.push(opcode.with(registers));
    }

    /// The position of the next instruction, at which a jump may then arrive.
    pub(super) fn label(&mut self) -> usize {
        self.single = None;
        self.words.len()
    }

    /// Emits an instruction that has a target, and returns its position for [`Self::patch`].
    pub(super) fn open(&mut self, opcode: Opcode, registers: &[usize]) -> usize {
        self.put(opcode, registers);
        self.words.len() - 1
    }

    /// Sets the target of the instruction at `position`, unless it cannot reach that.
    pub(super) fn patch(&mut self, position: usize, target: usize) -> Option<()> {
        let distance = target as i32 - position as i32;
        self.words[position] = Opcode(self.words[position]).reaching(distance)?.0;
        Some(())
    }

    /// Makes the next instruction the target of one shortly before it.
    pub(super) fn arrive(&mut self, position: usize) {
        let here = self.label();
        self.patch(position, here).expect("the target is near");
    }

    pub(super) fn int(&mut self, result: usize, value: i32) {
        let [low, high] = [value as u16, (value >> 16) as u16];
        match (low, high) {
            (_, u16::MAX) => self.put(op::S_MOVN.half_word(!low, false), &[result]),
            (_, 0) => self.put(op::S_MOVZ.half_word(low, false), &[result]),
            (0, _) => self.put(op::S_MOVZ.half_word(high, true), &[result]),
            _ => {
                self.put(op::S_MOVZ.half_word(low, false), &[result]);
                self.put(op::S_MOVK.half_word(high, true), &[result]);
            }
        }
    }

    /// Sets `result` to the address so many bytes after `base`, which must not be [`FAR`].
    pub(super) fn offset(&mut self, result: usize, base: usize, offset: i32) {
        let step = if offset < 0 { op::S_SUB_IMMEDIATE } else { op::S_ADD_IMMEDIATE };
        match step.wide().immediate(offset.unsigned_abs()) {
            Some(opcode) => self.put(opcode, &[result, base]),
            None => {
                self.int(FAR, offset);
                self.put(op::S_ADD_SXTW, &[result, base, FAR]);
            }
        }
    }

    /// Loads or stores `register` so many bytes after `base`.
    pub(super) fn access(&mut self, transfer: Transfer, register: usize, base: usize, offset: i32) {
        let single = Single { transfer, register, base, offset };
        if let Some(pair) = self.single.take().and_then(|last| paired(last, single)) {
            *self.words.last_mut().expect("the first of the pair is there") = pair;
            return;
        }
        let start = self.words.len();
        self.reach(|form| transfer.opcode(form), transfer.bytes.into(), [register, base], offset);
        self.single = (self.words.len() == start + 1).then_some(single);
    }

    /// The same at an index, which counts bytes or what is moved.
    pub(super) fn access_indexed(
        &mut self,
        transfer: Transfer,
        registers: [usize; 3],
        scaled: bool,
    ) {
        self.put(transfer.opcode(op::ACCESS_INDEXED).field(12, 1, scaled.into()), &registers);
    }

    pub(super) fn prefetch(&mut self, base: usize, offset: i32) {
        // It is encoded as a signed load of 8 bytes. Register 0 asks to keep the line in the first cache.
        self.reach(|form| form.field(30, 2, 3).field(22, 2, 2), 8, [0, base], offset);
    }

    /// Emits an access of so many `bytes` in the form that reaches `offset`.
    fn reach(
        &mut self,
        opcode: impl Fn(Opcode) -> Opcode,
        bytes: i32,
        [register, base]: [usize; 2],
        offset: i32,
    ) {
        if offset % bytes == 0 && (0..1 << 12).contains(&(offset / bytes)) {
            self.put(opcode(op::ACCESS_SCALED).field(10, 12, offset / bytes), &[register, base]);
        } else if (-256..256).contains(&offset) {
            self.put(opcode(op::ACCESS_UNSCALED).field(12, 9, offset), &[register, base]);
        } else {
            // One addition reaches any multiple of 4096 nearby, and the access itself the rest.
            let is_split = offset % bytes == 0 && offset.unsigned_abs() >= 1 << 12;
            let rest = if is_split { offset & 0xfff } else { 0 };
            self.offset(FAR, base, offset - rest);
            self.reach(opcode, bytes, [register, FAR], rest);
        }
    }
}

/// The one instruction that does both accesses, if they are neighbours in vector registers.
fn paired(first: Single, second: Single) -> Option<u32> {
    let [low, high] = if first.offset < second.offset { [first, second] } else { [second, first] };
    let Transfer { loads, class: RegClass::Vector, bytes: bytes @ (8 | 16) } = low.transfer else {
        return None;
    };
    let (opcode, bytes) =
        (if bytes == 8 { op::STP_HALVES } else { op::STP_VECTORS }, i32::from(bytes));
    let joins = (low.transfer, low.base) == (high.transfer, high.base)
        && high.offset.checked_sub(low.offset) == Some(bytes)
        && low.offset % bytes == 0
        && (-64..64).contains(&(low.offset / bytes))
        && !(loads && low.register == high.register);
    joins.then(|| {
        opcode.pair_at(loads, low.offset / bytes).with(&[low.register, low.base, 0, high.register])
    })
}

#[cfg(test)]
mod tests {
    use super::super::listing::disassemble;
    use super::*;

    fn text(build: impl FnOnce(&mut Assembler)) -> String {
        let mut assembler = Assembler::default();
        build(&mut assembler);
        assembler.words.into_iter().map(disassemble).collect::<Vec<_>>().join("; ")
    }

    const LOAD: Transfer = Transfer { loads: true, class: RegClass::Vector, bytes: 16 };

    #[test]
    fn any_offset_is_reached() {
        let store = Transfer { loads: false, class: RegClass::Int, bytes: 2 };
        for (transfer, offset, expected) in [
            (LOAD, 65520, "ldr q1, [x2, #0xfff0]"),
            (LOAD, -255, "ldur q1, [x2, #-0xff]"),
            (LOAD, 257, "add x16, x2, #0x101; ldr q1, [x16]"),
            (LOAD, 65552, "add x16, x2, #0x10, lsl #12; ldr q1, [x16, #0x10]"),
            (LOAD, -4112, "sub x16, x2, #0x2, lsl #12; ldr q1, [x16, #0xff0]"),
            (Transfer { bytes: 4, ..LOAD }, 8, "ldr s1, [x2, #0x8]"),
            (store, -5001, "mov w16, #0xffffec77; add x16, x2, w16, sxtw; strh w1, [x16]"),
        ] {
            assert_eq!(text(|it| it.access(transfer, 1, 2, offset)), expected);
        }
        assert_eq!(
            text(|it| it.access_indexed(store, [1, 2, 3], true)),
            "strh w1, [x2, x3, lsl #1]"
        );
        assert_eq!(text(|it| it.prefetch(2, 64)), "prfm pldl1keep, [x2, #0x40]");
    }

    #[test]
    fn neighbours_are_paired_unless_a_jump_comes_between() {
        let both = |second: usize, has_label: bool| {
            text(|it| {
                it.access(LOAD, 1, 2, 32);
                has_label.then(|| it.label());
                it.access(LOAD, second, 2, 16);
            })
        };
        assert_eq!(both(3, false), "ldp q3, q1, [x2, #0x10]");
        assert_eq!(both(3, true), "ldr q1, [x2, #0x20]; ldr q3, [x2, #0x10]");
        assert_eq!(both(1, false), "ldr q1, [x2, #0x20]; ldr q1, [x2, #0x10]");
    }
}
