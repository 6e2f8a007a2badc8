//! Lowers loads and stores of array elements.
//!
//! Arrays live in the frame. A varying array holds each element as a *row* with a 32-bit place for every
//! lane, and an array that is the same in all lanes has one place for each element. An access takes one
//! of three forms:
//!
//! - With a uniform index, it is a plain load or store of one row.
//! - With a varying index that has few possible values, it tries each of those rows under a mask.
//! - Otherwise a load is a gather, and a store goes lane by lane.
//!
//! Indices are clamped whatever their ranges say, so that memory safety does not rest on range analysis.
//! Code that runs once has no inactive lanes, so it tests its indices and traps instead.

use std::mem::offset_of;

use raddle_ir::{Alu, Op as IrOp, Type, Value};

use super::{Lowerer, Parts};
use crate::Unsupported;
use crate::frame::Staged;
use crate::lane::{Address, Class, Exit, Lane, Op, Reg};

const WIDE: Lane = Lane::B32;
/// The most rows that are tried in turn for a varying index. With more, a gather or a store for each
/// lane is faster. This is an estimate.
const MAX_TRIED: i32 = 24;
/// The same for a compute kernel, whose indices are seldom shared by several arrays.
const MAX_TRIED_IN_COMPUTE: i32 = 10;
/// The code of the trap for an index out of range. No front end makes code that reaches it.
const INDEX_OUT_OF_RANGE: u32 = u32::MAX - 1;

/// An element of an array in the frame.
#[derive(Clone, Copy)]
struct Element {
    index: Value,
    /// The array's offset in the frame.
    start: i32,
    /// The greatest valid index.
    last: i32,
    /// The 32-bit places that an element takes.
    places: i32,
}

fn unsupported() -> Unsupported {
    Unsupported("a local that is not a small enough array of numbers".into())
}

impl Lowerer<'_> {
    fn element(&mut self, pointer: Value) -> Result<Element, Unsupported> {
        match (self.plan.function[pointer].op, self.plan.function.args(pointer)) {
            (IrOp::Access, &[array, index]) => self.element_of(array, index),
            _ => Err(unsupported()),
        }
    }

    /// Fills an array with zeros, a vector at a time. Its place in the frame is padded to allow that.
    pub(super) fn clear(&mut self, array: Value) -> Result<(), Unsupported> {
        let Element { start, last, places, .. } = self.element_of(array, array)?;
        self.fill_with_zeros(self.base, start, (last + 1) * places);
        Ok(())
    }

    /// Zeroes so many `words` from `base + offset` on, and those up to the end of the last vector.
    pub(super) fn fill_with_zeros(&mut self, base: Reg, offset: i32, words: i32) {
        let body = self.b.add_block();
        let first = self.b.int(0);
        let zeros = self.b.float(0.0);
        self.b.finish(Exit::Jump(body, vec![first]));
        self.b.start(body);
        let index = self.b.param(body, Class::Scalar);
        let end = self.b.int(words);
        let op = Op::Store(self.b.machine.vector_bytes as u8, Address { scale: Some(4), offset });
        self.b.effect(op, Class::Scalar, WIDE, &[base, index, zeros]);
        self.repeat(body, index, self.lanes_per_part(WIDE), end);
    }

    /// Describes `array[index]`, and gives the array its place in the frame if it has none yet.
    fn element_of(&mut self, array: Value, index: Value) -> Result<Element, Unsupported> {
        let function = self.plan.function;
        let ty = function[array].ty.local_pointee().and_then(|ty| self.plan.module.fixed_array(ty));
        let Some((Type::F32 | Type::I32, length @ 1..)) = ty else { return Err(unsupported()) };
        let places = if self.plan.varying.contains(array) { self.plan.samples } else { 1 };
        let start = *self
            .arrays
            .entry(array)
            .or_insert_with(|| self.frame.allocate(4 * length as usize * places as usize));
        i32::try_from(self.frame.len).map_err(|_| unsupported())?;
        Ok(Element {
            index,
            start: start as i32,
            last: length as i32 - 1,
            places: places.cast_signed(),
        })
    }

    pub(super) fn load_element(&mut self, inst: Value, pointer: Value) -> Result<(), Unsupported> {
        let element = self.element(pointer)?;
        if element.places == 1 && self.is_scalar(inst) {
            let index = self.scalar(element.index);
            let (args, address) = self.place(element, index, 0);
            self.scalars[inst] =
                Some(self.b.effect(Op::Load(WIDE, address), Class::Scalar, WIDE, &args));
            return Ok(());
        }
        let parts = if self.plan.affine[element.index].step == Some(0) {
            let index = self.scalar(element.index);
            self.load_row(element, index)
        } else if let Some(candidates) = self.candidates(element) {
            let mut found: Option<Parts> = None;
            for candidate in candidates {
                let index = self.b.int(candidate);
                let row = self.load_row(element, index);
                let hits = self.hits(element, candidate, None);
                found = Some(found.map_or(row.clone(), |others| self.blend(&hits, &row, &others)));
            }
            found.expect("an index has a candidate")
        } else {
            let indices = self.lane_indices(element);
            indices
                .iter()
                .map(|&offsets| {
                    self.b.effect(
                        Op::Gather { scale: 4 },
                        Class::Vector,
                        WIDE,
                        &[self.base, offsets],
                    )
                })
                .collect()
        };
        self.define(inst, WIDE, parts);
        Ok(())
    }

    /// Stores `value` in the lanes of `mask`, or in all lanes if there is no mask.
    pub(super) fn store_element(
        &mut self,
        pointer: Value,
        value: Value,
        mask: Option<Value>,
    ) -> Result<(), Unsupported> {
        let element = self.element(pointer)?;
        let is_scalar = element.places == 1 && mask.is_none() && self.is_scalar(value);
        let values = if is_scalar {
            Parts::from_slice(&[self.scalar(value)])
        } else {
            self.vector(value, WIDE)
        };
        let masks = mask
            .filter(|&mask| self.plan.function.literal(mask) != Some(1))
            .map(|mask| self.vector(mask, WIDE));
        if self.plan.affine[element.index].step == Some(0) {
            let index = self.scalar(element.index);
            self.store_row(element, index, &values, masks.as_ref());
        } else if let Some(candidates) = self.candidates(element) {
            for candidate in candidates {
                let index = self.b.int(candidate);
                let hits = self.hits(element, candidate, masks.as_ref());
                self.store_row(element, index, &values, Some(&hits));
            }
        } else {
            self.store_lanes(element, &values, masks.as_ref());
        }
        Ok(())
    }

    /// The elements that a varying index may name, if they are few.
    fn candidates(&self, element: Element) -> Option<std::ops::RangeInclusive<i32>> {
        let range = self.plan.ranges[element.index];
        let [first, last] = [range.lo, range.hi].map(|end| (end as i32).clamp(0, element.last));
        let most = if self.plan.grid.is_some() { MAX_TRIED_IN_COMPUTE } else { MAX_TRIED };
        (last - first < most).then_some(first..=last)
    }

    /// The lanes, among `masks`, whose index is `candidate`.
    fn hits(&mut self, element: Element, candidate: i32, masks: Option<&Parts>) -> Parts {
        let mut hits = self.for_parts(&[element.index], WIDE, |this, regs| {
            this.b.with(Alu::IEq, WIDE, regs[0], candidate)
        });
        for (hit, &mask) in hits.iter_mut().zip(masks.into_iter().flatten()) {
            *hit = self.b.alu(Alu::And, WIDE, &[mask, *hit]);
        }
        hits
    }

    fn blend(&mut self, masks: &Parts, yes: &Parts, no: &Parts) -> Parts {
        (0..masks.len())
            .map(|part| self.b.alu(Alu::Select, WIDE, &[masks[part], yes[part], no[part]]))
            .collect()
    }

    /// The operands and address of one part of the row at a scalar index, which is clamped or tested.
    fn place(&mut self, element: Element, index: Reg, part: usize) -> (Parts, Address) {
        let offset = element.start + (part * self.b.machine.vector_bytes as usize) as i32;
        if let Some(index) = self.b.program.int(index) {
            let offset = offset + 4 * element.places * index.clamp(0, element.last);
            return (Parts::from_slice(&[self.base]), Address { scale: None, offset });
        }
        let mut limited = self.b.at_most(index, element.last.cast_unsigned());
        if limited != index && self.plan.runs_once() {
            let beyond = self.b.with(Alu::UGt, WIDE, index, element.last);
            let [fails, passes] = self.b.branch(beyond);
            self.traps.push((fails, INDEX_OUT_OF_RANGE));
            self.b.start(passes);
            limited = index;
        }
        let index = self.b.with(Alu::Shl, WIDE, limited, element.places.ilog2().cast_signed());
        (Parts::from_slice(&[self.base, index]), Address { scale: Some(4), offset })
    }

    fn load_row(&mut self, element: Element, index: Reg) -> Parts {
        if element.places == 1 {
            let (args, address) = self.place(element, index, 0);
            return Parts::from_elem(
                self.b.effect(Op::LoadBroadcast(address), Class::Vector, WIDE, &args),
                self.parts(WIDE),
            );
        }
        let count = self.parts(WIDE);
        let part = |part| {
            let (args, address) = self.place(element, index, part);
            self.b.effect(Op::Load(WIDE, address), Class::Vector, WIDE, &args)
        };
        (0..count).map(part).collect()
    }

    /// Stores a row. Where masked stores are slow, it blends the new values into the old row instead.
    fn store_row(&mut self, element: Element, index: Reg, values: &Parts, masks: Option<&Parts>) {
        if let Some(masks) =
            masks.filter(|_| element.places > 1 && self.plan.machine.has_mask_registers)
        {
            for (part, (&value, &mask)) in values.iter().zip(masks).enumerate() {
                let (mut args, address) = self.place(element, index, part);
                args.extend([value, mask]);
                self.b.effect(Op::StoreMasked(address), Class::Scalar, WIDE, &args);
            }
            return;
        }
        let blended = masks.map(|masks| {
            let old = self.load_row(element, index);
            self.blend(masks, values, &old)
        });
        let (count, bytes) = if element.places == 1 {
            (1, 4)
        } else {
            (values.len(), self.b.machine.vector_bytes as u8)
        };
        for (part, &value) in blended.as_ref().unwrap_or(values).iter().enumerate().take(count) {
            let (mut args, address) = self.place(element, index, part);
            args.push(value);
            self.b.effect(Op::Store(bytes, address), Class::Scalar, WIDE, &args);
        }
    }

    /// For each lane, where its element lies in the frame, counted in 32-bit places.
    fn lane_indices(&mut self, element: Element) -> Parts {
        let lanes = self.lanes_per_part(WIDE);
        let mut first = 0;
        self.for_parts(&[element.index], WIDE, |this, regs| {
            let index = this.b.with(Alu::UMin, WIDE, regs[0], element.last);
            let row = this.b.with(Alu::Shl, WIDE, index, element.places.ilog2().cast_signed());
            let own =
                this.b.constant(WIDE, |lane| element.start / 4 + (first + lane) % element.places);
            first += lanes;
            this.b.alu(Alu::IAdd, WIDE, &[row, own])
        })
    }

    /// Stores each lane by itself. Without a scatter instruction that goes through the staging area, and
    /// the lanes outside `masks` store to a place that nothing reads.
    fn store_lanes(&mut self, element: Element, values: &Parts, masks: Option<&Parts>) {
        let mut indices = self.lane_indices(element);
        if self.plan.machine.has_scatter {
            let all = self.b.int(1);
            let all = self.b.broadcast(all, Class::Mask, WIDE);
            for (part, (&indices, &words)) in indices.iter().zip(values).enumerate() {
                let args = [self.base, indices, words, masks.map_or(all, |masks| masks[part])];
                self.b.effect(Op::Scatter { scale: 4 }, Class::Scalar, WIDE, &args);
            }
            return;
        }
        let staging = self.frame.staging;
        if let Some(masks) = masks {
            let nowhere =
                self.b.constant(WIDE, |_| ((staging + offset_of!(Staged, rows)) / 4) as i32);
            indices = self.blend(masks, &indices, &Parts::from_elem(nowhere, masks.len()));
        }
        let fields = [offset_of!(Staged, columns), offset_of!(Staged, values)];
        self.stage(fields[0], &indices);
        self.stage(fields[1], values);
        for lane in 0..self.plan.samples as usize {
            let [index, value] = fields.map(|field| {
                let address = Address { scale: None, offset: (staging + field + 4 * lane) as i32 };
                self.b.effect(Op::Load(WIDE, address), Class::Scalar, WIDE, &[self.base])
            });
            let op = Op::Store(4, Address { scale: Some(4), offset: 0 });
            self.b.effect(op, Class::Scalar, WIDE, &[self.base, index, value]);
        }
    }
}
