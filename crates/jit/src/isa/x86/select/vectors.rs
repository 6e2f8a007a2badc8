//! Instructions whose result is a vector.

use iced_x86::Code::*;
use raddle_ir::Alu;
use regalloc2::VReg;

use super::Selector;
use crate::isa::Isa;
use crate::isa::x86::codes::{self, Pair};
use crate::isa::x86::inst::{Arg, Width};
use crate::lane::{Address, Class, Inst, Lane, Op, Reg};

/// In the immediate of a rounding: no exception is raised.
const QUIET: u8 = 8;
/// The immediate that asks for a mantissa in `0.75..1.5`, without its sign.
const MANTISSA_INTERVAL: u8 = 0b0111;

impl Selector<'_> {
    /// Selects the instructions for `inst`, whose result is a vector.
    pub(super) fn vector(&mut self, result: VReg, inst: &Inst) {
        let def = Arg::Def(result, self.full());
        let lane = inst.lane;
        let args = &inst.args[..];
        let half = Width::vector(self.machine.vector_bytes / 2);
        match inst.op {
            Op::Constant(index) => self.pair(codes::LOAD, &[def, Arg::Constant(index)]),
            Op::Alu(alu) => self.arithmetic(result, alu, lane, args),
            Op::MulHigh if lane == Lane::B16 => {
                self.in_order(codes::MULTIPLY_HIGH_16, result, args, None)
            }
            Op::MulHigh => self.multiply_high(result, args[0], args[1]),
            Op::Interleave { upper } => {
                let pairs =
                    [codes::INTERLEAVE_16, codes::INTERLEAVE_32][usize::from(lane == Lane::B32)];
                self.in_order(pairs[usize::from(upper)], result, args, None)
            }
            Op::Pick(lanes) => {
                let choices = lanes.into_iter().rfold(0, |later, lane| later << 2 | lane);
                self.in_order(codes::PICK, result, args, Some(choices))
            }
            Op::Double(op) => self.double(result, op, args),
            Op::Halves { upper } => {
                let pair = [VEX_Vperm2i128_ymm_ymm_ymmm256_imm8, INVALID];
                self.in_order(pair, result, args, Some(if upper { 0x31 } else { 0x20 }))
            }
            Op::DotPairs => self.in_order(codes::DOT_16, result, args, None),
            Op::Round(Alu::FToS) => self.in_order(codes::ROUND_TO_INT, result, args, None),
            Op::FromHalf => {
                let halves = Arg::Use(self.register(args[0]), half);
                self.pair(codes::FROM_HALF, &[def, halves]);
            }
            Op::ToHalf => {
                let floats = self.first(args[0]);
                self.pair(codes::TO_HALF, &[Arg::Def(result, half), floats, Arg::Imm8(0)]);
            }
            Op::Broadcast => {
                let scalar = self.register(args[0]);
                self.broadcast(result, scalar, lane);
            }
            Op::Widen { signed, upper } => {
                let source = self.half(args[0], upper);
                self.pair(
                    codes::extend(lane, lane.wider(), signed),
                    &[def, Arg::UseAnywhere(source, half)],
                );
            }
            Op::Pack { signed } => self.in_order(codes::pack(lane, signed), result, args, None),
            Op::AndNot => self.in_order(codes::AND_NOT, result, args, None),
            Op::ShuffleBytes => self.in_order(codes::SHUFFLE_BYTES, result, args, None),
            Op::Permute => self.permute(result, lane, args),
            Op::Load(from, address) if from == lane => {
                self.load(codes::LOAD, result, address, args)
            }
            Op::Load(from, address) => {
                self.load(codes::extend(from, lane, false), result, address, args)
            }
            Op::Reload(address) => self.load(codes::LOAD, result, address, args),
            Op::LoadHalves(address) => self.load(codes::FROM_HALF, result, address, args),
            Op::LoadBroadcast(address) => self.load(codes::LOAD_BROADCAST, result, address, args),
            Op::LoadGroups(address) => self.load(codes::LOAD_GROUPS, result, address, args),
            Op::LoadGroup(0, address) => {
                let place = self.memory(address, args);
                self.pair(codes::LOAD_FIRST_GROUP, &[Arg::Def(result, Width::Xmm), place]);
            }
            Op::LoadGroup(group, address) => {
                let others = self.first(args[address.operands()]);
                let place = self.memory(address, args);
                self.pair(codes::INSERT_GROUP, &[def, others, place, Arg::Imm8(group)]);
            }
            Op::LoadLane(position, address) => {
                let def = Arg::Def(result, Width::Xmm);
                let others = Arg::Use(self.register(args[address.operands()]), Width::Xmm);
                let place = self.memory(address, args);
                let position = Arg::Imm8(4 * position / lane.bytes() as u8);
                self.pair(codes::INSERT_LANE[lane as usize], &[def, others, place, position]);
            }
            Op::InsertGroup(group) => {
                let others = self.first(args[0]);
                let inserted = Arg::Use(self.register(args[1]), Width::Xmm);
                self.pair(codes::INSERT_GROUP, &[def, others, inserted, Arg::Imm8(group)]);
            }
            Op::Gather { scale } => {
                let index = (self.register(args[1]), self.full(), scale);
                self.gather(codes::GATHER, result, args, index)
            }
            Op::GatherPairs { scale, upper } => {
                let index = (self.half(args[1], upper), half, scale);
                self.gather(codes::GATHER_64, result, args, index)
            }
            op => unreachable!("{op:?} gives no vector"),
        }
    }

    /// A register that starts with the lower or the upper half of `vector`.
    fn half(&mut self, vector: Reg, upper: bool) -> VReg {
        let whole = self.register(vector);
        if !upper {
            return whole;
        }
        let half = self.temporary(Class::Vector);
        let def = Arg::Def(half, Width::vector(self.machine.vector_bytes / 2));
        self.pair(codes::UPPER_HALF, &[def, Arg::Use(whole, self.full()), Arg::Imm8(1)]);
        half
    }

    fn load(&mut self, pair: Pair, result: VReg, address: Address, args: &[Reg]) {
        let place = self.memory(address, args);
        self.pair(pair, &[Arg::Def(result, self.full()), place]);
    }

    /// Emits the AVX2 or the AVX-512 form of an instruction.
    pub(super) fn pair(&mut self, pair: Pair, args: &[Arg]) {
        self.emit(self.code(pair), args);
    }

    /// Emits an instruction that takes its result, whole vectors, and perhaps an immediate.
    pub(super) fn in_order(
        &mut self,
        pair: Pair,
        result: VReg,
        args: &[Reg],
        immediate: Option<u8>,
    ) {
        let (&last, firsts) = args.split_last().expect("an operation has an operand");
        let mut operands: smallvec::SmallVec<[Arg; 4]> =
            smallvec::smallvec![Arg::Def(result, self.full())];
        operands.extend(firsts.iter().map(|&arg| self.first(arg)));
        operands.push(self.last(last));
        operands.extend(immediate.map(Arg::Imm8));
        self.pair(pair, &operands);
    }

    fn arithmetic(&mut self, result: VReg, alu: Alu, lane: Lane, args: &[Reg]) {
        use Alu::*;
        let bitwise =
            |alu| codes::plain(alu, lane).expect("bitwise operations exist for all lanes");
        if self.combine_bitwise(result, alu, lane, args) {
            return;
        }
        match (alu, args) {
            (Fma, &[a, b, c]) => self.multiply_add(result, a, b, c),
            (Select, &[mask, yes, no]) => self.select(result, lane, mask, yes, no),
            (RoundEven | Floor | Ceil | Trunc, _) => {
                self.in_order(codes::ROUND, result, args, rounding(alu))
            }
            (Mantissa, _) => {
                self.in_order(
                    [INVALID, EVEX_Vgetmantps_zmm_k1z_zmmm512b32_imm8_sae],
                    result,
                    args,
                    Some(MANTISSA_INTERVAL),
                );
            }
            (FNeg | FAbs | BitNot, &[value]) => {
                let (alu, bits) = match alu {
                    FNeg => (BitXor, i32::MIN),
                    FAbs => (BitAnd, i32::MAX),
                    _ => (BitXor, -1),
                };
                let operands = [Arg::Def(result, self.full()), self.first(value), self.splat(bits)];
                self.pair(bitwise(alu), &operands);
            }
            (INeg, &[value]) => {
                let operands = [
                    Arg::Def(result, self.full()),
                    Arg::Use(self.filled(0), self.full()),
                    self.last(value),
                ];
                self.pair(bitwise(ISub), &operands);
            }
            (Shl | UShr | SShr, &[value, count])
                if self.program.insts[count].class == Class::Scalar =>
            {
                let count = self.program.int(count).expect("a scalar count is a constant");
                let operands =
                    [Arg::Def(result, self.full()), self.first(value), Arg::Imm8(count as u8)];
                self.pair(codes::shift_by_constant(alu, lane), &operands);
            }
            _ => {
                let pair = codes::plain(alu, lane)
                    .unwrap_or_else(|| unreachable!("there is no {alu:?} in {lane:?}"));
                match *args {
                    [a, b] if alu.swapped() == Some(alu) && self.in_memory(a).is_some() => {
                        self.in_order(pair, result, &[b, a], None)
                    }
                    _ => self.in_order(pair, result, args, None),
                }
            }
        }
    }

    /// A new vector with these 32 bits in every lane.
    pub(super) fn filled(&mut self, bits: i32) -> VReg {
        let vector = self.temporary(Class::Vector);
        let constant = self.splat(bits);
        self.pair(codes::LOAD, &[Arg::Def(vector, self.full()), constant]);
        vector
    }

    pub(super) fn broadcast(&mut self, result: VReg, scalar: VReg, lane: Lane) {
        let def = Arg::Def(result, self.full());
        let scalar = Arg::Use(scalar, Width::Dword);
        if self.machine.isa != Isa::Avx2 {
            return self.emit(codes::BROADCAST[lane as usize], &[def, scalar]);
        }
        let first = self.temporary(Class::Vector);
        self.emit(VEX_Vmovd_xmm_rm32, &[Arg::Def(first, Width::Xmm), scalar]);
        self.emit(codes::BROADCAST_FIRST[lane as usize], &[def, Arg::Use(first, Width::Xmm)]);
    }

    /// Emits `a * b + c`, with any negations of its operands folded in. The instruction overwrites its
    /// first operand, and only its last may be in memory. So it takes the order of operands that needs
    /// the fewest copies and loads.
    fn multiply_add(&mut self, result: VReg, a: Reg, b: Reg, c: Reg) {
        let [(a, a_negated), (b, b_negated), (c, c_negated)] =
            [a, b, c].map(|reg| self.without(Alu::FNeg, reg));
        let forms =
            codes::MULTIPLY_ADD[2 * usize::from(a_negated != b_negated) + usize::from(c_negated)];
        let cost = |[tied, middle, _]: [Reg; 3]| {
            u8::from(!self.is_free(tied))
                + 2 * (u8::from(self.in_memory(tied).is_some())
                    + u8::from(self.in_memory(middle).is_some()))
        };
        // Each order comes with its form: 0 for 132, 1 for 213 and 2 for 231.
        let orders = [
            (2, [c, a, b]),
            (2, [c, b, a]),
            (1, [a, b, c]),
            (1, [b, a, c]),
            (0, [a, c, b]),
            (0, [b, c, a]),
        ];
        let (form, [tied, middle, last]) =
            orders.into_iter().min_by_key(|&(_, order)| cost(order)).expect("there are orders");
        let operands = [
            Arg::Tied(result, self.register(tied), self.full()),
            self.first(middle),
            self.last(last),
        ];
        self.pair(forms[form], &operands);
    }

    fn select(&mut self, result: VReg, lane: Lane, mask: Reg, yes: Reg, no: Reg) {
        let (mask, is_negated) = self.without(Alu::Not, mask);
        let [yes, no] = if is_negated { [no, yes] } else { [yes, no] };
        let def = Arg::Def(result, self.full());
        let no = self.first(no);
        let yes = self.last(yes);
        let mask = self.register(mask);
        match (self.machine.isa, lane) {
            (Isa::Avx512 { .. }, _) => {
                self.emit(codes::BLEND[lane as usize], &[def, no, yes, Arg::Masked(mask)])
            }
            (_, Lane::B32) => self.emit(
                VEX_Vblendvps_ymm_ymm_ymmm256_ymm,
                &[def, no, yes, Arg::Use(mask, self.full())],
            ),
            _ => self.emit(
                VEX_Vpblendvb_ymm_ymm_ymmm256_ymm,
                &[def, no, yes, Arg::Use(mask, self.full())],
            ),
        }
    }

    /// Emits the upper half of a 32-bit product. x86 multiplies only the even lanes to 64 bits, so the
    /// odd ones are shifted down and done apart.
    fn multiply_high(&mut self, result: VReg, value: Reg, factor: Reg) {
        let is_splat = match self.program.insts[factor].op {
            Op::Constant(index) => {
                let bytes = &self.constants[index as usize];
                bytes[4..] == bytes[..bytes.len() - 4]
            }
            op => op == Op::Broadcast,
        };
        let value = self.first(value);
        let factor = if is_splat { self.last(factor) } else { self.first(factor) };
        let full = self.full();
        let step = |this: &mut Self, pair, a, b| {
            let next = this.temporary(Class::Vector);
            this.pair(pair, &[Arg::Def(next, full), a, b]);
            Arg::Use(next, full)
        };
        let odd_lanes = step(self, codes::SHIFT_RIGHT_64, value, Arg::Imm8(32));
        let odd_factor = if is_splat {
            factor
        } else {
            step(self, codes::SHIFT_RIGHT_64, factor, Arg::Imm8(32))
        };
        let [even, odd] = [(value, factor), (odd_lanes, odd_factor)].map(|(lanes, factor)| {
            let product = step(self, codes::MULTIPLY_EVEN_32, lanes, factor);
            step(self, codes::SHIFT_RIGHT_64, product, Arg::Imm8(32))
        });
        let odd = step(self, codes::SHIFT_LEFT_64, odd, Arg::Imm8(32));
        self.pair(
            codes::plain(Alu::BitOr, Lane::B32).expect("there is an or"),
            &[Arg::Def(result, full), even, odd],
        );
    }

    /// Emits a permutation of one or two vectors.
    fn permute(&mut self, result: VReg, lane: Lane, args: &[Reg]) {
        let &[indices, low, high] = args else {
            return self.in_order(codes::PERMUTE[lane as usize], result, args, None);
        };
        let operands = [
            Arg::Tied(result, self.register(indices), self.full()),
            self.first(low),
            self.last(high),
        ];
        self.emit(codes::PERMUTE_TWO[lane as usize], &operands);
    }

    /// Emits a gather. `index` has the register of the indices, its width and their scale.
    fn gather(&mut self, pair: Pair, result: VReg, args: &[Reg], index: (VReg, Width, u8)) {
        let place = Arg::Memory { base: self.base(args[0]), index: Some(index), offset: 0 };
        let [all, spent] = [(); 2].map(|()| self.temporary(Class::Mask));
        // The instruction overwrites its mask. The allocator copies one that is still needed.
        let all = match args.get(2) {
            Some(&mask) => self.register(mask),
            None => {
                self.constant_mask(all, true);
                all
            }
        };
        let mask = if self.machine.isa != Isa::Avx2 {
            Arg::MaskConsumed(spent, all)
        } else {
            Arg::Tied(spent, all, self.full())
        };
        // A gather merges into its destination. Zeroing that first breaks the false dependency.
        let zeros = self.filled(0);
        self.pair(pair, &[Arg::Tied(result, zeros, self.full()), place, mask]);
    }
}

/// The immediate that asks for the rounding `alu`, if it is one.
pub(super) fn rounding(alu: Alu) -> Option<u8> {
    let modes = [Alu::RoundEven, Alu::Floor, Alu::Ceil, Alu::Trunc];
    modes.iter().position(|&mode| mode == alu).map(|mode| QUIET | mode as u8)
}
