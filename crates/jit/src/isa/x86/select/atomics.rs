//! Atomic instructions.

use iced_x86::Code::*;
use regalloc2::VReg;

use super::Selector;
use crate::isa::function::Condition;
use crate::isa::x86::inst::Arg;
use crate::isa::x86::inst::Width::{Dword, Qword};
use crate::isa::x86::registers::ACCUMULATOR;
use crate::lane::{Class, Inst, Op};
use raddle_ir::Alu;

impl Selector<'_> {
    /// Selects the instructions for the atomic operation `inst`.
    pub(super) fn atomic(&mut self, result: VReg, inst: &Inst) {
        let address = inst.op.address().expect("an atomic operation has a place");
        let place = self.memory(address, &inst.args);
        let operands = &inst.args[address.operands()..];
        let first = self.register(operands[0]);
        let (code, width, old) = match inst.op {
            Op::AtomicAdd(_) => {
                let value = Arg::Tied(result, first, Dword);
                return self.emit(Xadd_rm32_r32, &[place, value, Arg::Locked]);
            }
            Op::Exchange(_) => {
                return self.emit(Xchg_rm32_r32, &[place, Arg::Tied(result, first, Dword)]);
            }
            Op::CompareExchange(_) => (Cmpxchg_rm32_r32, Dword, result),
            _ => (Cmpxchg_rm64_r64, Qword, self.temporary(Class::Scalar)),
        };
        let new = Arg::Use(self.register(operands[1]), width);
        let [expected, found] =
            [Arg::HiddenUse(first, ACCUMULATOR), Arg::HiddenDef(old, ACCUMULATOR)];
        self.emit(code, &[place, new, expected, found, Arg::Locked]);
        if width == Qword {
            self.set_if(result, Condition(Alu::IEq));
        }
    }
}
