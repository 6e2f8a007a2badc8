//! Chooses AArch64 instructions. This file has what the others share.
//!
//! No arithmetic reads memory, and an address has an index or an offset but not both. So many instructions
//! need a constant or a sum in a register first, and their neighbours mostly need the same. Those that are close
//! together get one register for it. Each emits its definition, since the backward walk cannot know which
//! is the first, and [`drop_repeats`] then keeps only that one.

mod floats;
mod integers;
mod masks;
mod memory;
mod scalars;
mod shuffles;

use raddle_ir::{Alu, Block, Signature};
use regalloc2::{RegClass, VReg};
use rustc_hash::FxHashMap;

use super::inst::{Inst, Place, Transfer};
use super::opcodes::{self as op, Opcode};
use super::registers::{FRAME, PINNED};
use crate::isa::function::{Base, Condition, Function};
use crate::isa::select::{self, Backend};
use crate::lane::{self, Class, Op, Reg};

/// Uses share a register while no more instructions of the lane IR than this lie between them. The first number
/// spans one operation on all parts of a value. The second is for what is cheap to keep. Both are choices.
const VECTOR_REACH: u32 = 12;
const SCALAR_REACH: u32 = 128;

/// A value that neighbouring instructions share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shared {
    Int(i32),
    Zeros,
    Constant(u32),
    /// `base + (index << shift)`
    Sum {
        base: Base,
        index: VReg,
        shift: u32,
    },
}

#[derive(Default)]
pub(super) struct Neon {
    /// The instructions of the lane IR that have been selected.
    clock: u32,
    /// The register of each shared value, and when it was last asked for.
    shared: FxHashMap<(Block, Shared), (VReg, u32)>,
    factors: floats::Factors,
    tables: shuffles::Tables,
}

type Selector<'a> = select::Selector<'a, Neon>;

/// Leaves only the first definition of each register.
pub(super) fn drop_repeats(function: &mut Function<Inst>) {
    let mut is_defined = vec![false; function.register_count];
    function.retain(|inst| {
        inst.result().is_none_or(|result| !std::mem::replace(&mut is_defined[result.vreg()], true))
    });
}

impl Backend for Neon {
    type Inst = Inst;
    const FRAME: usize = FRAME;
    const PINNED: usize = PINNED;

    fn residence_gain(user: &lane::Inst, position: usize) -> u32 {
        match (user.op, position) {
            // A multiply-add overwrites its addend, and loading that is cheaper than copying it.
            (Op::Alu(Alu::Fma), 2) => 0,
            // Four factors are loaded at once.
            (Op::Alu(Alu::Fma | Alu::FMul), _) => 1,
            _ => 4,
        }
    }

    fn instruction(this: &mut Selector<'_>, result: VReg, reg: Reg) {
        this.backend.clock += 1;
        let inst = &this.program.insts[reg];
        let (lane, args) = (inst.lane, &inst.args[..]);
        match (inst.op, inst.class) {
            (Op::Pin, _) => {
                let address = this.base(args[0]);
                this.effect(Opcode(op::S_ADD_IMMEDIATE.wide().with(&[PINNED])), &[address]);
            }
            (Op::Fence, _) => this.effect(op::DMB, &[]),
            (Op::Gather { .. } | Op::GatherPairs { .. }, _) => this.gather(result, inst),
            (op, _) if op.address().is_some() => this.memory(result, reg),
            (_, Class::Scalar) => this.scalar(result, inst),
            (Op::Constant(index), _) => this.load_constant(result, index),
            (Op::Broadcast, _) => this.broadcast(result, inst),
            (Op::Alu(Alu::Select), _) => this.select(result, args),
            (Op::Alu(alu), Class::Mask) => this.mask(result, alu, lane, args),
            (Op::Alu(alu), _)
                if matches!(alu.signature(), Signature::Int(_) | Signature::Shift) =>
            {
                this.integers(result, alu, lane, args)
            }
            (Op::Distance, _) => this.apply(op::UABD.lanes(lane), result, args),
            (Op::MulHigh, _) => this.multiply_high(result, lane, args),
            (Op::Alu(_) | Op::Extreme { .. } | Op::Round(_) | Op::FromHalf | Op::ToHalf, _) => {
                this.floats(result, inst)
            }
            (Op::Double(op), _) => this.doubles(result, op, args),
            _ => this.shuffle(result, inst),
        }
    }

    fn constant(this: &mut Selector<'_>, reg: Reg) -> VReg {
        match (this.program.int(reg), this.pooled(reg)) {
            (Some(value), _) => this.shared(Shared::Int(value)),
            _ if this.program.splat(reg) == Some(0) => this.shared(Shared::Zeros),
            (_, index) => this.shared(Shared::Constant(index.expect("it is a constant"))),
        }
    }

    fn compare_integers(this: &mut Selector<'_>, a: Reg, b: Reg) -> Inst {
        let constant = this.program.int(b).map(i32::cast_unsigned);
        let (opcode, operands) = match constant.and_then(|it| op::S_CMP_IMMEDIATE.immediate(it)) {
            Some(opcode) => (opcode, &[a][..]),
            None => (op::S_CMP, &[a, b][..]),
        };
        let sources = operands.iter().map(|&reg| Base::Virtual(this.register(reg))).collect();
        Inst::Compute { opcode, result: None, old: None, sources }
    }

    fn compare_floats(this: &mut Selector<'_>, operands: [Reg; 2], or_equal: bool) -> Condition {
        let operands = operands.map(|reg| Base::Virtual(this.register(reg)));
        this.effect(op::FCMP, &operands);
        // A NaN sets the flags as a signed "less" does.
        Condition(if or_equal { Alu::SGe } else { Alu::SGt })
    }

    fn test_masks(this: &mut Selector<'_>, any: &lane::Inst) {
        this.test_any(&any.args);
    }

    fn test_scalar(this: &mut Selector<'_>, scalar: VReg) {
        this.effect(op::S_CMP_IMMEDIATE, &[Base::Virtual(scalar)]);
    }
}

impl Selector<'_> {
    /// Emits an instruction on values of the lane IR.
    fn apply(&mut self, opcode: Opcode, result: VReg, args: &[Reg]) {
        let sources = args.iter().map(|&arg| Base::Virtual(self.register(arg))).collect();
        self.push(Inst::Compute { opcode, result: Some(result), old: None, sources });
    }

    fn emit(&mut self, opcode: Opcode, result: VReg, sources: &[VReg]) {
        let sources = sources.iter().copied().map(Base::Virtual).collect();
        self.push(Inst::Compute { opcode, result: Some(result), old: None, sources });
    }

    /// The same for operands that may be reserved registers.
    fn emit_on(&mut self, opcode: Opcode, result: VReg, sources: &[Base]) {
        self.push(Inst::Compute {
            opcode,
            result: Some(result),
            old: None,
            sources: sources.into(),
        });
    }

    /// Emits an instruction whose result overwrites `old`, which it reads too.
    fn update(&mut self, opcode: Opcode, result: VReg, old: VReg, sources: &[VReg]) {
        let sources = sources.iter().copied().map(Base::Virtual).collect();
        self.push(Inst::Compute { opcode, result: Some(result), old: Some(old), sources });
    }

    /// Emits an instruction that defines no virtual register.
    fn effect(&mut self, opcode: Opcode, sources: &[Base]) {
        self.push(Inst::Compute { opcode, result: None, old: None, sources: sources.into() });
    }

    /// Emits an instruction into a new register.
    fn compute(&mut self, opcode: Opcode, class: Class, sources: &[VReg]) -> VReg {
        let result = self.temporary(class);
        self.emit(opcode, result, sources);
        result
    }

    fn load_constant(&mut self, result: VReg, index: u32) {
        if self.constants[index as usize].iter().all(|&byte| byte == 0) {
            return self.emit(op::ZEROS, result, &[]);
        }
        let transfer = Transfer { loads: true, class: RegClass::Vector, bytes: 16 };
        self.push(Inst::Access { transfer, value: result, place: Place::Constant(index) });
    }

    /// Asks for a vector that the instruction will overwrite. A constant is loaded anew.
    fn consumed(&mut self, reg: Reg) -> VReg {
        let Op::Constant(index) = self.program.insts[reg].op else { return self.register(reg) };
        let copy = self.temporary(Class::Vector);
        self.load_constant(copy, index);
        copy
    }

    /// The register that a nearby instruction has for `value`.
    fn recent(&self, value: Shared) -> Option<VReg> {
        let &(reg, time) = self.backend.shared.get(&(self.block, value))?;
        let reach = if let Shared::Constant(_) = value { VECTOR_REACH } else { SCALAR_REACH };
        (self.backend.clock - time <= reach).then_some(reg)
    }

    fn shared(&mut self, value: Shared) -> VReg {
        let is_vector = matches!(value, Shared::Zeros | Shared::Constant(_));
        let class = if is_vector { Class::Vector } else { Class::Scalar };
        let result = self.recent(value).unwrap_or_else(|| self.temporary(class));
        self.backend.shared.insert((self.block, value), (result, self.backend.clock));
        match value {
            Shared::Int(value) => self.push(Inst::Int { result, value }),
            Shared::Zeros => self.emit(op::ZEROS, result, &[]),
            Shared::Constant(index) => self.load_constant(result, index),
            Shared::Sum { base, index, shift } => {
                self.emit_on(op::S_ADD.wide().shifted(shift), result, &[base, Base::Virtual(index)])
            }
        }
        result
    }

    /// A vector with these 32 bits in every lane.
    fn filled(&mut self, bits: i32) -> VReg {
        let index = self.splat_constant(bits);
        self.shared(Shared::Constant(index))
    }
}
