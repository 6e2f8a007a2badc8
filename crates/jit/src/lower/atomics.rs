//! Lowers atomic operations.
//!
//! One thread runs a whole workgroup, so in shared memory they are a plain load and store. Lanes take
//! their turns in a loop, unless they all have one address. Their words are then combined first, and
//! memory is updated once.

use raddle_ir::compute::{ComputeOp, Memory};
use raddle_ir::{Alu, Signature, Type, Value};

use super::memory::{Fork, Odds, Operand, Start};
use super::{Lowerer, Parts};
use crate::lane::{Class, Exit, Lane, Op, Reg};

const WIDE: Lane = Lane::B32;

impl Lowerer<'_> {
    /// Lowers `inst`, which is the atomic operation `op` on `memory`.
    pub(super) fn atomic(&mut self, inst: Value, op: ComputeOp, memory: Memory) {
        let (&mask, operands) = self.plan.function.args(inst).split_first().expect("it has a mask");
        let is_used = self.grid().uses[inst] > 0;
        let is_uniform = |value: &Value| !self.plan.varying.contains(*value);
        let old = match (op, operands) {
            (ComputeOp::Atomic(_, Some(alu)), [offset, word, buffer @ ..])
                if is_uniform(offset) && buffer.iter().all(is_uniform) =>
            {
                let words = self.contributions(alu, mask, *word);
                let total = self.reduce(alu, &words, self.plan.samples)[0];
                let mut regs = vec![
                    self.scalar(*offset),
                    self.b.pure(Op::First, Class::Scalar, WIDE, &[total]),
                ];
                regs.extend(buffer.iter().map(|&buffer| self.scalar(buffer)));
                let mut fork = Fork::default();
                self.require_any(&mut fork, mask);
                let [first, is_inside] = self.update(op, memory, &regs);
                let results = self.otherwise(fork, vec![first, is_inside], Odds::Often, |this| {
                    vec![this.b.int(0); 2]
                });
                Some(self.in_turn(alu, &words, [results[0], results[1]]))
            }
            _ => {
                let operands: Vec<Operand> =
                    operands.iter().map(|&value| self.operand(value)).collect();
                self.each_lane(mask, &operands, |this, regs| {
                    Some(this.update(op, memory, regs)[0]).filter(|_| is_used)
                })
            }
        };
        let Some(mut old) = old else { return };
        if self.plan.function[inst].ty == Type::BOOL {
            old.iter_mut().for_each(|part| *part = self.b.with(Alu::INe, WIDE, *part, 0));
        }
        self.define_here(inst, old);
    }

    /// What each lane would have found if they had taken turns, given what the first one found and
    /// whether the address was inside its buffer.
    fn in_turn(&mut self, alu: Alu, words: &[Reg], [first, is_inside]: [Reg; 2]) -> Parts {
        let first = self.b.broadcast(first, Class::Vector, WIDE);
        let kept = self.b.alu(Alu::INeg, WIDE, &[is_inside]);
        let kept = self.b.broadcast(kept, Class::Vector, WIDE);
        let earlier = self.exclusive_scan(alu, words);
        let found = |earlier: Reg| {
            let combined = self.b.alu(alu, WIDE, &[first, earlier]);
            self.b.alu(Alu::BitAnd, WIDE, &[combined, kept])
        };
        earlier.into_iter().map(found).collect()
    }

    /// Does `op` for one lane, whose operands from the offset on are `regs`. Returns its result, and 1 if
    /// it was inside its buffer.
    fn update(&mut self, op: ComputeOp, memory: Memory, regs: &[Reg]) -> [Reg; 2] {
        let is_wide = matches!(op, ComputeOp::CompareExchangeWide(_));
        let bytes = if is_wide { 8 } else { 4 };
        let region = self.region(memory, regs.last().copied(), true);
        // A locked instruction that crosses a cache line stalls every core, and some systems forbid it.
        let is_locked = memory != Memory::Shared || is_wide;
        let offset =
            if is_locked { self.b.with(Alu::BitAnd, WIDE, regs[0], -bytes) } else { regs[0] };
        let mut fork = Fork::default();
        let start = self.reach(&mut fork, region, offset, [0, bytes - 1]);
        let result = match is_locked {
            true => self.locked_update(op, &start, &regs[1..]),
            false => self.plain_update(op, &start, &regs[1..]),
        };
        let [zero, one] = [0, 1].map(|number| self.b.int(number));
        let outside = vec![if is_wide { one } else { zero }, zero];
        let results = self.otherwise(fork, vec![result, one], Odds::Seldom, |_| outside);
        [results[0], results[1]]
    }

    fn plain_update(&mut self, op: ComputeOp, start: &Start, words: &[Reg]) -> Reg {
        let old = self.b.effect(Op::Load(WIDE, start.at(0)), Class::Scalar, WIDE, &start.and(&[]));
        let new = match op {
            ComputeOp::Atomic(_, Some(alu)) => self.combine_scalars(alu, old, words[0]),
            ComputeOp::Atomic(_, None) => words[0],
            _ => {
                let is_expected = self.b.alu(Alu::IEq, WIDE, &[old, words[0]]);
                self.b.alu(Alu::Select, WIDE, &[is_expected, words[1], old])
            }
        };
        self.b.effect(Op::Store(4, start.at(0)), Class::Scalar, WIDE, &start.and(&[new]));
        old
    }

    fn locked_update(&mut self, op: ComputeOp, start: &Start, words: &[Reg]) -> Reg {
        let place = start.at(0);
        let (op, args) = match op {
            ComputeOp::Atomic(_, Some(Alu::IAdd)) => (Op::AtomicAdd(place), start.and(&words[..1])),
            ComputeOp::Atomic(_, Some(alu)) => return self.retried_update(alu, start, words[0]),
            ComputeOp::Atomic(_, None) => (Op::Exchange(place), start.and(&words[..1])),
            ComputeOp::CompareExchange(_) => (Op::CompareExchange(place), start.and(&words[..2])),
            _ => {
                let pairs =
                    [&words[..2], &words[2..4]].map(|pair| self.b.like(Op::Join, WIDE, pair));
                (Op::CompareExchangeWide(place), start.and(&pairs))
            }
        };
        self.b.effect(op, Class::Scalar, WIDE, &args)
    }

    /// Emits a loop that tries to exchange the word in memory until no other thread gets in between. It
    /// locks nothing if the word would stay as it is, which is the rule for a minimum or a maximum.
    fn retried_update(&mut self, alu: Alu, start: &Start, word: Reg) -> Reg {
        let first =
            self.b.effect(Op::Load(WIDE, start.at(0)), Class::Scalar, WIDE, &start.and(&[]));
        let header = self.b.add_block();
        self.b.finish(Exit::Jump(header, vec![first]));
        self.b.start(header);
        let old = self.b.param(header, Class::Scalar);
        let new = self.combine_scalars(alu, old, word);
        let mut done = Fork::default();
        self.require(&mut done, Alu::INe, old, new);
        let found = self.b.effect(
            Op::CompareExchange(start.at(0)),
            Class::Scalar,
            WIDE,
            &start.and(&[old, new]),
        );
        self.require(&mut done, Alu::INe, found, old);
        self.b.finish(Exit::Jump(header, vec![found]));
        self.enter(done);
        old
    }

    fn combine_scalars(&mut self, alu: Alu, old: Reg, word: Reg) -> Reg {
        if !matches!(alu.signature(), Signature::Float(_)) {
            return self.b.alu(alu, WIDE, &[old, word]);
        }
        let [old, word] = [old, word].map(|bits| self.b.broadcast(bits, Class::Vector, WIDE));
        let word = self.without_nan(alu, word);
        let new = self.b.alu(alu, WIDE, &[old, word]);
        self.b.pure(Op::First, Class::Scalar, WIDE, &[new])
    }
}
