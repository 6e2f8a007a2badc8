//! Instructions that move lanes, or change their width.

use raddle_ir::Alu;
use regalloc2::VReg;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::super::inst;
use super::super::opcodes::{self as op, Opcode};
use super::super::registers::TABLES;
use super::{Selector, Shared};
use crate::lane::{Class, EVEN, FIRST_TWO, Inst, LAST_TWO, Lane, ODD, Op, Reg};

/// The vectors of a table must have consecutive numbers, which the allocator cannot ask for. So each table
/// is given registers in turn. One that is looked up often then stays in them.
#[derive(Default)]
pub(super) struct Tables {
    firsts: FxHashMap<SmallVec<[Reg; 4]>, usize>,
    /// How many registers have been given out since they last ran out.
    taken: usize,
}

impl Tables {
    /// The register for the first of `vectors`.
    fn first(&mut self, vectors: &[Reg]) -> usize {
        *self.firsts.entry(vectors.into()).or_insert_with(|| {
            let start = if self.taken + vectors.len() > TABLES.len() { 0 } else { self.taken };
            self.taken = start + vectors.len();
            TABLES.start + start
        })
    }
}

impl Selector<'_> {
    /// Selects the instructions for `inst`, which moves the lanes of vectors or masks.
    pub(super) fn shuffle(&mut self, result: VReg, inst: &Inst) {
        let lane = inst.lane;
        let opcode = match (inst.op, &inst.args[..]) {
            (Op::Interleave { upper }, _) => zip(upper).lanes(lane),
            (Op::Pick(FIRST_TWO), _) => op::ZIP1.pairs(),
            (Op::Pick(LAST_TWO), _) => op::ZIP2.pairs(),
            (Op::Pick(EVEN), _) => op::UZP1.lanes(lane),
            (Op::Pick(ODD), _) => op::UZP2.lanes(lane),
            (Op::Widen { upper, .. }, &[mask]) if inst.class == Class::Mask => {
                return self.apply(zip(upper).lanes(lane), result, &[mask, mask]);
            }
            (Op::Widen { signed: true, upper }, _) => op::SSHLL.left(lane, 0).upper(upper),
            (Op::Widen { upper, .. }, &[vector]) => {
                let vector = self.register(vector);
                return self.extend_with_zeros(result, vector, lane, upper);
            }
            (Op::Narrow { to, .. }, &[a, b]) => match self.right_shifts([a, b], lane, None) {
                Some((values, count)) if count == to.bits() => {
                    return self.apply(op::UZP2.lanes(to), result, &values);
                }
                Some((values, count)) => {
                    return self.narrow(op::SHRN.right(to, count), result, values);
                }
                None => op::UZP1.lanes(to),
            },
            (Op::Pack { signed }, &[a, b]) => {
                let to = lane.narrower();
                return match self.right_shifts([a, b], lane, Some(Alu::SShr)).filter(|_| !signed) {
                    Some((values, count)) => {
                        self.narrow(op::SQSHRUN.right(to, count), result, values)
                    }
                    None => self.narrow(
                        if signed { op::SQXTN } else { op::SQXTUN }.lanes(to),
                        result,
                        [a, b],
                    ),
                };
            }
            (Op::Lookup { .. }, &[indices, table]) => {
                return self.apply(op::TBL, result, &[table, indices]);
            }
            (Op::Lookup { .. }, &[indices, ref table @ ..]) => {
                return self.look_up(result, indices, table);
            }
            (op, _) => unreachable!("NEON has no {op:?}"),
        };
        self.apply(opcode, result, &inst.args);
    }

    /// Widens one half of `vector`. Interleaving it with zeros runs on more ports than the shift that is meant for this.
    pub(super) fn extend_with_zeros(
        &mut self,
        result: VReg,
        vector: VReg,
        lane: Lane,
        upper: bool,
    ) {
        let zeros = self.shared(Shared::Zeros);
        self.emit(zip(upper).lanes(lane), result, &[vector, zeros]);
    }

    /// If both `parts` are shifted right by one count that narrowing can do too, returns what is shifted and
    /// that count. `only` names the kind of shift, if that matters.
    fn right_shifts(
        &self,
        parts: [Reg; 2],
        lane: Lane,
        only: Option<Alu>,
    ) -> Option<([Reg; 2], i32)> {
        let [a, b] = parts.map(|part| match self.foldable(part)? {
            &Inst { op: Op::Alu(alu @ (Alu::UShr | Alu::SShr)), lane: own, ref args, .. }
                if own == lane && only.is_none_or(|only| only == alu) =>
            {
                Some((args[0], self.program.int(args[1])?))
            }
            _ => None,
        });
        let [(a, count), (b, other)] = [a?, b?];
        (count == other && (1..=lane.narrower().bits()).contains(&count)).then_some(([a, b], count))
    }

    /// Fills each half of the result by `opcode` from one of `parts`.
    fn narrow(&mut self, opcode: Opcode, result: VReg, parts: [Reg; 2]) {
        let [low, high] = parts.map(|part| self.register(part));
        let lower = self.compute(opcode, Class::Vector, &[low]);
        self.update(opcode.upper(true), result, lower, &[high]);
    }

    fn look_up(&mut self, result: VReg, indices: Reg, vectors: &[Reg]) {
        let mut table = SmallVec::new();
        for &vector in vectors {
            let own = self.register(vector);
            // One value cannot be kept in two registers.
            table.push(if table.contains(&own) {
                self.compute(op::ORR, Class::Vector, &[own, own])
            } else {
                own
            });
        }
        let (indices, first) = (self.register(indices), self.backend.tables.first(vectors));
        self.push(inst::Inst::Lookup { result, indices, table, first });
    }
}

fn zip(upper: bool) -> Opcode {
    if upper { op::ZIP2 } else { op::ZIP1 }
}
