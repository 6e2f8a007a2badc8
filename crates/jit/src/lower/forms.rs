//! Converts between the forms of a value: a scalar, or vectors with lanes of some width.
//!
//! An instruction defines its value in one form. Any other form is made when a user first asks for it,
//! and is then remembered. It is emitted in the block of the definition, so that it dominates all uses.

use raddle_ir::{Alu, Type, Value};

use super::{Lowerer, Parts};
use crate::lane::{Class, Lane, Op, Reg};

impl Lowerer<'_> {
    /// How many registers the samples of one iteration take in lanes of this width.
    pub(super) fn parts(&self, lane: Lane) -> usize {
        (self.plan.samples * lane.bytes() / self.b.machine.vector_bytes) as usize
    }

    pub(super) fn lanes_per_part(&self, lane: Lane) -> i32 {
        (self.b.machine.vector_bytes / lane.bytes()).cast_signed()
    }

    /// Whether the plan keeps `value` in a general register.
    pub(super) fn is_scalar(&self, value: Value) -> bool {
        self.plan.affine[value].step.is_some()
    }

    /// Records the parts that an instruction gives, and its scalar if it is to have one.
    pub(super) fn define(&mut self, value: Value, lane: Lane, parts: Parts) {
        if self.is_scalar(value) {
            let op = if self.b.class(parts[0]) == Class::Mask { Op::Any } else { Op::First };
            self.scalars[value] = Some(self.b.pure(op, Class::Scalar, lane, &parts[..1]));
        }
        self.vectors.insert((value, lane), parts);
    }

    /// The first lane of `value` in a general register. The value must be a scalar or be uniform.
    pub(super) fn scalar(&mut self, value: Value) -> Reg {
        if let Some(bits) = self.plan.function.literal(value) {
            return self.b.int(bits as i32);
        }
        self.scalars[value].unwrap_or_else(|| {
            assert!(!self.plan.varying.contains(value), "{value} is not uniform");
            let parts = self.vector(value, Lane::B32);
            self.b.pure(Op::First, Class::Scalar, Lane::B32, &parts[..1])
        })
    }

    /// The parts of `value` in lanes of this width. Only a mask may be asked for in narrower lanes than
    /// its own.
    pub(super) fn vector(&mut self, value: Value, lane: Lane) -> Parts {
        if let Some(parts) = self.vectors.get(&(value, lane)) {
            return parts.clone();
        }
        let own = self.plan.lanes[value];
        if lane > own
            && self.vector_class(value) == Class::Mask
            && self.plan.machine.has_mask_registers
            && !self.is_scalar(value)
        {
            return self.split_mask(value, lane);
        }
        let is_loaded = self.plan.is_loaded(value);
        let current = std::mem::replace(&mut self.b.block, self.home[value]);
        let parts = if self.scalars[value].is_some() || self.plan.function.literal(value).is_some()
        {
            self.spread(value, lane)
        } else if is_loaded && self.loads_directly(value, lane) {
            self.load(value, lane)
        } else if is_loaded || lane > own {
            let signed = self.plan.function[value].ty == Type::BOOL
                || !is_loaded && self.plan.ranges[value].lo < 0.0;
            let halves = self
                .vector(value, lane.narrower())
                .into_iter()
                .flat_map(|part| [(part, false), (part, true)]);
            halves
                .map(|(part, upper)| {
                    self.b.like(Op::Widen { signed, upper }, lane.narrower(), &[part])
                })
                .collect()
        } else {
            assert!(
                lane < own && self.plan.function[value].ty == Type::BOOL,
                "{value} has no form in {lane:?}"
            );
            let parts = self.vector(value, own);
            self.narrow(parts, own, lane, false)
        };
        self.b.block = current;
        self.vectors.insert((value, lane), parts.clone());
        parts
    }

    /// The parts of an integer in unsigned lanes of the width `target`. Values that do not fit saturate.
    pub(super) fn narrowed(&mut self, value: Value, target: Lane) -> Parts {
        let lane = self.plan.lanes[value].max(target);
        let parts = self.vector(value, lane);
        let fits = self.plan.ranges[value].within(0, u32::MAX >> (32 - 8 * target.bytes()));
        self.narrow(parts, lane, target, !fits)
    }

    /// Splits mask registers into parts for wider lanes. The result is not remembered, since splitting
    /// again is cheaper than keeping more mask registers live.
    fn split_mask(&mut self, mask: Value, lane: Lane) -> Parts {
        let own = self.plan.lanes[mask];
        let step = self.lanes_per_part(lane) as usize;
        let starts = (0..self.lanes_per_part(own) as u8).step_by(step);
        let pieces = self
            .vector(mask, own)
            .into_iter()
            .flat_map(|part| starts.clone().map(move |start| (part, start)));
        pieces
            .map(
                |(part, start)| {
                    if start == 0 { part } else { self.b.like(Op::SkipLanes(start), own, &[part]) }
                },
            )
            .collect()
    }

    /// Expands a scalar to vectors: a broadcast of its first lane, plus its step for each further lane.
    fn spread(&mut self, value: Value, lane: Lane) -> Parts {
        let first = self.scalar(value);
        let class = self.vector_class(value);
        let same = self.b.broadcast(first, class, lane);
        let count = self.lanes_per_part(lane);
        let part = |part: i32| match self.plan.affine[value].step {
            None | Some(0) => same,
            Some(step) => {
                let steps =
                    self.b.constant(lane, |position| step.wrapping_mul(part * count + position));
                self.b.alu(Alu::IAdd, lane, &[same, steps])
            }
        };
        (0..(self.plan.samples.cast_signed() / count)).map(part).collect()
    }

    /// Narrows lanes as [`Op::Narrow`] does.
    pub(super) fn narrow(&mut self, parts: Parts, from: Lane, to: Lane, saturates: bool) -> Parts {
        if from <= to {
            return parts;
        }
        let groups = parts.chunks((from.bytes() / to.bytes()) as usize);
        groups.map(|group| self.b.like(Op::Narrow { to, saturates }, from, group)).collect()
    }

    /// Calls `operation` once for each part, with that part's register of each of `values`.
    pub(super) fn for_parts(
        &mut self,
        values: &[Value],
        lane: Lane,
        mut operation: impl FnMut(&mut Self, &[Reg]) -> Reg,
    ) -> Parts {
        let operands: smallvec::SmallVec<[Parts; 3]> =
            values.iter().map(|&value| self.vector(value, lane)).collect();
        let part = |index: usize| {
            operation(self, &operands.iter().map(|parts| parts[index]).collect::<Parts>())
        };
        (0..operands[0].len()).map(part).collect()
    }
}
