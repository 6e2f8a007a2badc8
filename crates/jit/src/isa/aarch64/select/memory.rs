//! Instructions that reach memory.

use regalloc2::{RegClass, VReg};

use super::super::inst::{Inst, Place, Transfer, Update};
use super::super::opcodes::{self as op, Opcode};
use super::{Selector, Shared};
use crate::isa::function::Base;
use crate::lane::{self, Address, Class, Lane, Op, Reg};

/// The instructions that load 1, 2, 4 or 8 bytes into one lane.
const LOAD_LANE: [Opcode; 4] = [op::LD1_BYTE, op::LD1_HALF, op::LD1_WORD, op::LD1_PAIR];

/// An [`Address`], and the operands that start with its own.
type Location<'a> = (Address, &'a [Reg]);

impl Selector<'_> {
    /// Selects the instructions for `reg`, whose operation has a place.
    pub(super) fn memory(&mut self, result: VReg, reg: Reg) {
        let lane::Inst { op, class, lane, ref args, .. } = self.program.insts[reg];
        let address = op.address().expect("it has a place");
        let at = (address, &args[..]);
        match (op, &args[address.operands()..]) {
            (Op::LoadAddress(_), _) => self.access(true, result, 8, at),
            (Op::Load(from, _), _) if class == Class::Scalar => {
                self.access(true, result, from.bytes(), at)
            }
            (Op::Load(from, _), _) => self.load_widened(result, [from, lane], lane, at),
            (Op::LoadHalves(_), _) => {
                let halves = self.temporary(Class::Vector);
                self.access(true, halves, 8, at);
                self.emit(op::FCVTL, result, &[halves]);
            }
            (Op::LoadBroadcast(_), _) if self.is_only_factor(reg) => {
                self.access(true, result, 4, at)
            }
            (Op::LoadBroadcast(_), _) => {
                let address = self.exact(at);
                self.emit_on(op::LD1R, result, &[address]);
            }
            (Op::LoadGroups(_) | Op::LoadGroup(..), _) => self.access(true, result, 16, at),
            (Op::LoadLane(0, _), &[others]) if self.program.splat(others) == Some(0) => {
                self.access(true, result, lane.bytes(), at)
            }
            (Op::LoadLane(position, _), &[others]) => {
                let (others, address) = (self.consumed(others), self.exact(at));
                self.load_lane(
                    LOAD_LANE[lane as usize].lane_at(4 * position),
                    result,
                    others,
                    address,
                );
            }
            (Op::Store(bytes, _), &[value]) => {
                let value = self.register(value);
                self.access(false, value, bytes.into(), at);
            }
            (Op::StoreGroup(..), &[value]) => {
                let value = self.register(value);
                self.access(false, value, 16, at);
            }
            (Op::StoreMasked(_), &[value, mask]) => {
                let lanes = self.temporary(Class::Scalar);
                self.mask_bits(lanes, mask);
                let (address, value) = (self.exact(at), self.register(value));
                self.push(Inst::StoreLanes { address, value, lanes });
            }
            (Op::Prefetch(_), _) => {
                let base = self.indexed(at);
                self.push(Inst::Prefetch { base, offset: address.offset });
            }
            (_, operands) => {
                let update = match op {
                    Op::AtomicAdd(_) => Update::Add,
                    Op::Exchange(_) => Update::Exchange,
                    Op::CompareExchange(_) => Update::CompareExchange,
                    Op::CompareExchangeWide(_) => Update::CompareExchangeWide,
                    _ => unreachable!("NEON has no {op:?}"),
                };
                let operands = operands.iter().map(|&arg| self.register(arg)).collect();
                let address = self.exact(at);
                self.push(Inst::Atomic { update, result, address, operands });
            }
        }
    }

    /// Loads as many samples of the width `from` as a vector has lanes of the width `to`, and extends them
    /// with zeros as far as `lane`.
    fn load_widened(&mut self, result: VReg, [from, to]: [Lane; 2], lane: Lane, at: Location<'_>) {
        if lane == from {
            return self.access(true, result, 16 * from.bytes() / to.bytes(), at);
        }
        let narrow = self.temporary(Class::Vector);
        self.load_widened(narrow, [from, to], lane.narrower(), at);
        self.extend_with_zeros(result, narrow, lane.narrower(), false);
    }

    /// Loads or stores so many `bytes` of `value`.
    fn access(&mut self, loads: bool, value: VReg, bytes: u32, at @ (address, args): Location<'_>) {
        let transfer = Transfer { loads, class: value.class(), bytes: bytes as u8 };
        let place = match address.scale.map(u32::from) {
            Some(scale) if address.offset == 0 && (scale == 1 || scale == bytes) => {
                let (base, index) = (self.base(args[0]), self.register(args[1]));
                // Where the next access needs the sum anyway, the two may become one through it.
                match self.recent(Shared::Sum { base, index, shift: scale.ilog2() }) {
                    Some(_) => Place::Offset(self.indexed(at), 0),
                    None => Place::Indexed { base, index, scaled: scale > 1 },
                }
            }
            _ => Place::Offset(self.indexed(at), address.offset),
        };
        self.push(Inst::Access { transfer, value, place });
    }

    /// The address without its offset.
    fn indexed(&mut self, (address, args): Location<'_>) -> Base {
        let base = self.base(args[0]);
        let Some(scale) = address.scale else { return base };
        let sum = Shared::Sum { base, index: self.register(args[1]), shift: scale.ilog2() };
        Base::Virtual(self.shared(sum))
    }

    /// The whole address, for an instruction that adds nothing to it.
    fn exact(&mut self, at @ (Address { offset, .. }, _): Location<'_>) -> Base {
        let base = self.indexed(at);
        if offset == 0 {
            return base;
        }
        let result = self.temporary(Class::Scalar);
        self.push(Inst::Offset { result, base, offset });
        Base::Virtual(result)
    }

    fn load_lane(&mut self, opcode: Opcode, result: VReg, others: VReg, address: Base) {
        let sources = [address][..].into();
        self.push(Inst::Compute { opcode, result: Some(result), old: Some(others), sources });
    }

    /// Selects a load for each lane of an [`Op::Gather`] or an [`Op::GatherPairs`].
    pub(super) fn gather(&mut self, result: VReg, inst: &lane::Inst) {
        let (scale, bytes, halves) = match inst.op {
            Op::GatherPairs { scale, upper } => {
                (scale, 8_u8, usize::from(upper)..usize::from(upper) + 1)
            }
            Op::Gather { scale } => (scale, 4, 0..2),
            op => unreachable!("{op:?} is no gather"),
        };
        let base = self.base(inst.args[0]);
        let mask = inst.args.get(2).map(|&mask| self.register(mask));
        let mut indices = self.register(inst.args[1]);
        if let Some(mask) = mask {
            indices = self.compute(op::AND, Class::Vector, &[indices, mask]);
        }

        // Moves to general registers are slow, so each takes two indices.
        let mut words = smallvec::SmallVec::<[VReg; 4]>::new();
        for &opcode in &[op::LOWER_HALF, op::UPPER_HALF][halves] {
            let both = self.compute(opcode, Class::Scalar, &[indices]);
            words.extend([both, self.compute(op::S_HIGH, Class::Scalar, &[both])]);
        }
        let mut loaded = None;
        for (byte, index) in (0..).step_by(bytes.into()).zip(words) {
            let address = self.temporary(Class::Scalar);
            self.emit_on(
                op::S_ADD_SXTW.scaled(scale.ilog2()),
                address,
                &[base, Base::Virtual(index)],
            );
            let is_result = byte + bytes == 16 && mask.is_none();
            let value = if is_result { result } else { self.temporary(Class::Vector) };
            match loaded.replace(value) {
                Some(others) => {
                    let opcode = LOAD_LANE[bytes.ilog2() as usize].lane_at(byte);
                    self.load_lane(opcode, value, others, Base::Virtual(address));
                }
                None => {
                    let transfer = Transfer { loads: true, class: RegClass::Vector, bytes };
                    self.push(Inst::Access {
                        transfer,
                        value,
                        place: Place::Offset(Base::Virtual(address), 0),
                    });
                }
            }
        }
        if let Some((loaded, mask)) = loaded.zip(mask) {
            self.emit(op::AND, result, &[loaded, mask]);
        }
    }
}
