//! Lowers stores to planes: writes of the current sample, and scatters to any other.

use std::mem::offset_of;

use raddle_ir::kernel::{Size, Storage};
use raddle_ir::{Alu, Value};

use super::{FAR_FROM_OVERFLOW, Lowerer, Parts};
use crate::frame::{PlaneId, Slot, Staged};
use crate::lane::{Address, Class, Exit, Lane, Op, Reg};

impl Lowerer<'_> {
    /// Stores `value` at the current samples. After `combine-rows`, `output` also encodes the row.
    pub(super) fn write(&mut self, output: usize, value: Value) {
        let outputs = &self.plan.interface.outputs;
        let below = output / outputs.len();
        let output = output % outputs.len();

        // Convert the value to the output's format.
        let format = outputs[output].format;
        let target = Lane::of(format);
        let parts: Parts = match format {
            Storage::F16 => self.for_parts(&[value], Lane::B32, |this, regs| {
                this.b.like(Op::ToHalf, Lane::B32, regs)
            }),
            Storage::U8 | Storage::U16 => match self.clamped_float(value, target) {
                Some(float) => self.round_and_pack(float, target),
                None => self.narrowed(self.without_saturation(value, target), target),
            },
            Storage::U32 | Storage::F32 => self.vector(value, target),
        };

        let row = self.b.with(Alu::IAdd, Lane::B32, self.row, below as i32);
        let row = self.row_address(PlaneId::Output(output), row);
        let bytes = self.plan.samples * target.bytes() / parts.len() as u32;
        let store = |this: &mut Self, op: fn(u8, Address) -> Op| {
            for (offset, &part) in (0..).step_by(bytes as usize).zip(&parts) {
                let op = op(bytes as u8, Address { scale: Some(target.bytes() as u8), offset });
                this.b.effect(op, Class::Scalar, target, &[row, this.column, part]);
            }
        };
        // What may be a ring is read again soon, and so must stay in the cache.
        let machine = self.plan.machine;
        let is_partial = self.plan.samples * target.bytes() < machine.vector_bytes;
        if is_partial || self.plan.rings.outputs || !machine.has_non_temporal_stores {
            return store(self, Op::Store);
        }

        // Choose between non-temporal and plain stores at run time. The former need an aligned column,
        // which only the last iteration of a row can lack. One test covers both that and the host's flag.
        let is_cached = self.argument(Slot::CachedStores);
        let start = self.b.alu(Alu::BitOr, Lane::B32, &[self.column, is_cached]);
        let offset =
            self.b.with(Alu::BitAnd, Lane::B32, start, self.plan.samples.cast_signed() - 1);
        let is_non_temporal = self.b.with(Alu::IEq, Lane::B32, offset, 0);
        let ways = self.b.branch(is_non_temporal);
        let after = self.b.add_block();
        for (block, op) in ways.into_iter().zip([Op::StoreNonTemporal, Op::Store]) {
            self.b.start(block);
            store(self, op);
            self.b.finish(Exit::Jump(after, Vec::new()));
        }
        self.b.start(after);
    }

    /// If `value` is a rounded float, returns that float without its clamps to the range of `target`.
    /// [`Self::round_and_pack`] clamps for free.
    fn clamped_float(&self, value: Value, target: Lane) -> Option<Value> {
        let function = self.plan.function;
        let [rounded] = function.match_alu(value, Alu::FToS)?;
        let [mut float] = function.match_alu(rounded, Alu::RoundEven)?;
        for (alu, limit) in [(Alu::FMin, peak(target) as f32), (Alu::FMax, 0.0)] {
            match function.match_alu(float, alu) {
                Some([inner, bound]) if function.literal_f32(bound) == Some(limit) => float = inner,
                _ => {}
            }
            // The minimum turns a NaN into the peak, while packing would turn it into 0.
            if alu == Alu::FMin && self.plan.ranges[float].nan {
                return None;
            }
        }
        Some(float)
    }

    /// Rounds a float and packs it into `target`. Packing saturates, and a NaN converts to 0 or less.
    /// Only a float that is too large for an `i32` may need a clamp.
    fn round_and_pack(&mut self, float: Value, target: Lane) -> Parts {
        let lane = Lane::B32;
        let range = self.plan.ranges[float];
        let may_overflow = range.hi > FAR_FROM_OVERFLOW && !self.plan.machine.saturates_conversions;
        let integers = self.for_parts(&[float], lane, |this, regs| {
            let limit = this.b.float(peak(target) as f32);
            let limited =
                if may_overflow { this.b.alu(Alu::FMin, lane, &[limit, regs[0]]) } else { regs[0] };
            this.b.like(Op::Round(Alu::FToS), lane, &[limited])
        });
        self.narrow(integers, lane, target, !range.within(0, peak(target)))
    }

    /// Strips from the integer `value` the clamps that packing it into `target` does anyway.
    fn without_saturation(&self, mut value: Value, target: Lane) -> Value {
        let plan = self.plan;
        for (alu, limit) in [(Alu::SMin, peak(target)), (Alu::SMax, 0)] {
            if let Some([inner, bound]) = plan.function.match_alu(value, alu)
                && plan.function.literal_i32(bound) == Some(limit)
                && !self.is_scalar(inner)
                && plan.lanes[inner] > target
                && plan.lanes[inner].holds_signed(plan.ranges[inner])
            {
                value = inner;
            }
        }
        value
    }

    /// Lowers a scatter. It copies the lanes to the staging area, and calls `run::scatter` to store them
    /// in the order that the language defines.
    pub(super) fn scatter(&mut self, output: usize, operands @ [x, y, value]: [Value; 3]) {
        if self.plan.interface.size == (Size { width: 1, height: 1 }) {
            return self.store_sample(output, x, y, value);
        }
        let fields =
            [offset_of!(Staged, columns), offset_of!(Staged, rows), offset_of!(Staged, values)];
        for (operand, field) in operands.into_iter().zip(fields) {
            let parts = self.vector(operand, Lane::B32);
            self.stage(field, &parts);
        }
        let origin = [self.b.int(output as i32), self.column, self.row];
        self.stage(offset_of!(Staged, origin), &origin);
        let call = [Slot::HostFunction, Slot::HostState].map(|slot| self.wide_argument(slot, 0));
        self.b.effect(Op::Call, Class::Scalar, Lane::B32, &call);
    }

    /// Stores vectors or 32-bit scalars one after another in a field of the staging area.
    pub(super) fn stage(&mut self, field: usize, regs: &[Reg]) {
        self.store_all(self.base, self.frame.staging + field, regs);
    }

    /// Stores vectors or 32-bit scalars one after another, from `base + offset` on.
    pub(super) fn store_all(&mut self, base: Reg, mut offset: usize, regs: &[Reg]) {
        for &reg in regs {
            let bytes = if self.b.class(reg) == Class::Scalar {
                4
            } else {
                self.b.machine.vector_bytes as u8
            };
            self.b.effect(
                Op::Store(bytes, Address::at(offset)),
                Class::Scalar,
                Lane::B32,
                &[base, reg],
            );
            offset += usize::from(bytes);
        }
    }

    /// Lowers a scatter of a kernel that runs once. Its stores are in order already, so it stores directly.
    fn store_sample(&mut self, output: usize, x: Value, y: Value, value: Value) {
        let layout = self.plan.interface.outputs[output];
        let x = self.scalar(x);
        let y = self.scalar(y);
        let lane = Lane::B32;
        let inside =
            [(x, layout.size.width), (y, layout.size.height)].map(|(coordinate, length)| {
                self.b.with(Alu::ULt, lane, coordinate, length.cast_signed())
            });
        let inside = self.b.alu(Alu::And, lane, &inside);
        let [store, skip] = self.b.branch(inside);
        let after = self.b.add_block();
        self.b.start(skip);
        self.b.finish(Exit::Jump(after, Vec::new()));
        self.b.start(store);
        let bits = if layout.format == Storage::F16 {
            let floats = self.vector(value, lane);
            let halves = self.b.like(Op::ToHalf, lane, &floats[..1]);
            self.b.pure(Op::First, Class::Scalar, lane, &[halves])
        } else {
            self.scalar(value)
        };
        let row = self.row_address(PlaneId::Output(output), y);
        let bytes = layout.format.bytes() as u8;
        self.b.effect(
            Op::Store(bytes, Address { scale: Some(bytes), offset: 0 }),
            Class::Scalar,
            lane,
            &[row, x, bits],
        );
        self.b.finish(Exit::Jump(after, Vec::new()));
        self.b.start(after);
    }
}

/// The greatest unsigned value of an 8-bit or 16-bit lane.
fn peak(lane: Lane) -> i32 {
    (1 << (8 * lane.bytes())) - 1
}
