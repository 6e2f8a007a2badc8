//! Lowers stores to planes.

use std::mem::offset_of;

use raddle_ir::kernel::{Size, Storage};
use raddle_ir::{Alu, Value};

use super::{Lowerer, Parts};
use crate::frame::{PlaneId, Slot, Staged};
use crate::lane::{Address, Class, Exit, Lane, Op, Reg};

impl Lowerer<'_> {
    pub(super) fn write(&mut self, output: usize, value: Value) {
        let outputs = &self.plan.interface.outputs;
        let (below, output) = (output / outputs.len(), output % outputs.len());
        let format = outputs[output].format;
        let target = Lane::of(format);
        let parts: Parts = match format {
            Storage::F16 => self
                .for_parts(&[value], Lane::B32, |this, it| this.b.like(Op::ToHalf, Lane::B32, it)),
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
        if self.plan.samples * target.bytes() < self.b.vector_bytes {
            return store(self, Op::Store);
        }
        // Only a row's last iteration can start at an odd place.
        let caches = self.argument(Slot::Caches);
        let start = self.b.alu(Alu::BitOr, Lane::B32, &[self.column, caches]);
        let offset =
            self.b.with(Alu::BitAnd, Lane::B32, start, self.plan.samples.cast_signed() - 1);
        let streams = self.b.with(Alu::IEq, Lane::B32, offset, 0);
        let (ways, after) = (self.b.branch(streams), self.b.add_block());
        for (block, op) in ways.into_iter().zip([Op::StoreNonTemporal, Op::Store]) {
            self.b.start(block);
            store(self, op);
            self.b.finish(Exit::Jump(after, Vec::new()));
        }
        self.b.start(after);
    }

    /// The float that `value` rounds, before it is clamped to the whole range of `target`.
    fn clamped_float(&self, value: Value, target: Lane) -> Option<Value> {
        let function = self.plan.function;
        let [rounded] = function.match_alu(value, Alu::FToS)?;
        let [mut float] = function.match_alu(rounded, Alu::RoundEven)?;
        for (alu, limit) in [(Alu::FMin, peak(target) as f32), (Alu::FMax, 0.0)] {
            match function.match_alu(float, alu) {
                Some([inner, bound]) if function.literal_f32(bound) == Some(limit) => float = inner,
                _ => {}
            }
            // The minimum makes a NaN the peak, unless the maximum has made it 0 already.
            (alu == Alu::FMax || !self.plan.ranges[float].nan).then_some(())?;
        }
        Some(float)
    }

    /// Packing saturates, and a NaN converts to the least integer, so only a float that no `i32`
    /// holds needs a clamp.
    fn round_and_pack(&mut self, float: Value, target: Lane) -> Parts {
        let (lane, may_overflow) = (Lane::B32, self.plan.ranges[float].hi > 1e9);
        let integers = self.for_parts(&[float], lane, |this, it| {
            let limit = this.b.float(peak(target) as f32);
            let limited =
                if may_overflow { this.b.alu(Alu::FMin, lane, &[limit, it[0]]) } else { it[0] };
            this.b.like(Op::RoundToInt, lane, &[limited])
        });
        self.pack(integers, lane, target, false)
    }

    /// `value` before the clamps that packing it into `target` does anyway.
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

    /// Stages the lanes, and has the host store them in the order that the language defines.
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
        let call =
            [Slot::ScatterFunction, Slot::ScatterState].map(|slot| self.wide_argument(slot, 0));
        self.b.effect(Op::Call, Class::Scalar, Lane::B32, &call);
    }

    /// Stores vectors or 32-bit scalars one after another in a field of the staging area.
    pub(super) fn stage(&mut self, field: usize, regs: &[Reg]) {
        let bytes =
            if self.b.class(regs[0]) == Class::Scalar { 4 } else { self.b.vector_bytes as usize };
        for (offset, &reg) in (self.frame.staging + field..).step_by(bytes).zip(regs) {
            let address = Address { scale: None, offset: offset as i32 };
            self.b.effect(
                Op::Store(bytes as u8, address),
                Class::Scalar,
                Lane::B32,
                &[self.base, reg],
            );
        }
    }

    /// A scatter of a kernel that runs only once, whose stores are in order as they come.
    fn store_sample(&mut self, output: usize, x: Value, y: Value, value: Value) {
        let layout = self.plan.interface.outputs[output];
        let (x, y, lane) = (self.scalar(x), self.scalar(y), Lane::B32);
        let inside =
            [(x, layout.size.width), (y, layout.size.height)].map(|(coordinate, length)| {
                self.b.with(Alu::ULt, lane, coordinate, length.cast_signed())
            });
        let inside = self.b.alu(Alu::And, lane, &inside);
        let ([store, skip], after) = (self.b.branch(inside), self.b.add_block());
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
        let (row, bytes) =
            (self.row_address(PlaneId::Output(output), y), layout.format.bytes() as u8);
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

fn peak(lane: Lane) -> i32 {
    (1 << (8 * lane.bytes())) - 1
}
