//! Lowers reads of planes, each in the way that the plan has chosen as its [`Fetch`].
//!
//! Every address is clamped to its plane or view, whatever the ranges say. So no read can fault, even
//! in an inactive lane or when it has been moved ahead of its branch.

use raddle_ir::kernel::{Boundary, Storage};
use raddle_ir::{Alu, Block, Op as IrOp, PixelOp, Value};
use raddle_opt::Range;

use super::division::Reciprocal;
use super::search::Entries;
use super::{FAR_FROM_OVERFLOW, Lowerer, Parts};
use crate::frame::PlaneId;
use crate::job::Layout;
use crate::lane::{Address, Class, Exit, Lane, Op, Reg};
use crate::plan::{Distance, Fetch, entry_lane};

const WIDE: Lane = Lane::B32;

/// A constant term of a coordinate is split off only below this. The number is a choice.
const MAX_SPLIT_OFFSET: f32 = 64.0;

/// The operands of a read.
#[derive(Clone, Copy)]
pub(super) struct Read {
    pub(super) input: usize,
    pub(super) layout: Layout,
    pub(super) boundary: Boundary,
    pub(super) x: Value,
    pub(super) y: Value,
}

/// The out-of-line code for a coordinate that lies outside its plane, in a kernel that runs once.
pub(super) struct Detour {
    start: Block,
    join: Block,
    coordinate: Value,
    length: u32,
    boundary: Boundary,
}

impl Lowerer<'_> {
    pub(super) fn describe(&self, inst: Value) -> Read {
        let (IrOp::Pixel(PixelOp::Read(input, boundary)), &[x, y]) =
            (self.plan.function[inst].op, self.plan.function.args(inst))
        else {
            unreachable!("{inst} is not a read")
        };
        Read {
            input: input as usize,
            layout: self.plan.interface.inputs[input as usize],
            boundary,
            x,
            y,
        }
    }

    /// Lowers the read `inst` of `block`, unless it is a plain load.
    pub(super) fn read(&mut self, block: Block, inst: Value) {
        let read = self.describe(inst);
        let lane = if self.plan.varying.contains(inst) { self.plan.lanes[inst] } else { WIDE };
        let samples = match self.plan.fetches[&inst] {
            // These are loaded when the width that their users want is known.
            Fetch::Window { .. } | Fetch::Run { .. } => return,
            Fetch::Single => {
                let row = self.input_row(read);
                let x = self.position(read.x, read.layout.size.width, read.boundary);
                let op = Op::Load(Lane::of(read.layout.format), address(read, 0));
                let bits = self.b.like(op, WIDE, &[row, x]);
                if read.layout.format != Storage::F16 {
                    self.scalars[inst] = Some(bits);
                    return;
                }
                Parts::from_elem(self.b.broadcast(bits, Class::Vector, WIDE), self.parts(WIDE))
            }
            Fetch::PerVector => self.per_vector(read),
            Fetch::Nearby { lead } => self.nearby(read, lead),
            fetch @ (Fetch::Dense | Fetch::Patch) => {
                // The first read of a cell fetches all of them.
                let Some(cell) = self.gathers.cells.remove(&self.cell(block, inst)) else { return };
                let reads: Vec<_> = cell.iter().map(|&inst| self.describe(inst)).collect();
                let fetched = match fetch {
                    Fetch::Dense => self.dense(block, &reads),
                    _ => self.patch(block, &reads),
                };
                for (inst, samples) in cell.into_iter().zip(fetched) {
                    self.home[inst] = self.b.block;
                    let samples = self.decode(read, samples);
                    self.define(inst, lane, samples);
                }
                return;
            }
            Fetch::Lookup { .. } | Fetch::Gather => match self.plan.searched(inst, lane) {
                Some(columns) => self.look_up(read, lane, columns),
                None => self.fetch_scattered(read),
            },
        };
        let samples = self.decode(read, samples);
        self.define(inst, lane, samples);
    }

    /// Fetches a [`Fetch::PerVector`].
    fn per_vector(&mut self, read: Read) -> Parts {
        let row = self.input_row(read);
        let columns = self.positions(read.x, 0, read.layout.size.width, read.boundary);
        let part = |columns: Reg| {
            let place = [row, self.b.pure(Op::First, Class::Scalar, WIDE, &[columns])];
            match Lane::of(read.layout.format) {
                WIDE => {
                    self.b.pure(Op::LoadBroadcast(address(read, 0)), Class::Vector, WIDE, &place)
                }
                lane => {
                    let bits = self.b.like(Op::Load(lane, address(read, 0)), WIDE, &place);
                    self.b.broadcast(bits, Class::Vector, WIDE)
                }
            }
        };
        columns.into_iter().map(part).collect()
    }

    /// Whether a plain load is best made in these lanes. If not, narrower ones are loaded and then widened.
    pub(super) fn loads_directly(&self, inst: Value, lane: Lane) -> bool {
        self.plan.machine.widens_loads
            || lane <= entry_lane(self.describe(inst).layout.format)
            || self.parts(lane) == 1
    }

    /// Emits a read that is a plain load, extended to lanes of this width.
    pub(super) fn load(&mut self, inst: Value, lane: Lane) -> Parts {
        let read = self.describe(inst);
        let count = self.plan.samples.cast_signed();
        let (row, index, offset, reversed) = match self.plan.fetches[&inst] {
            Fetch::Window { view, dx, dy } => {
                let row = self.near(self.row, read.y, dy);
                let index = self.near(self.column, read.x, dx);
                let row = self.b.with(Alu::IAdd, WIDE, row, dy[0] as i32);
                (self.row_address(PlaneId::View(view), row), index, dx[0] as i32, false)
            }
            Fetch::Run { reversed } => {
                let first = self.scalar(read.x);
                let leftmost =
                    self.b.with(Alu::IAdd, WIDE, first, if reversed { 1 - count } else { 0 });
                (
                    self.input_row(read),
                    self.b.clamp(leftmost, read.layout.size.width - self.plan.samples),
                    0,
                    reversed,
                )
            }
            other => unreachable!("{other:?} is not a plain load"),
        };
        let lanes = self.lanes_per_part(lane);
        let part = |start: i32| {
            let start = if reversed { count - lanes - start } else { start };
            let op = match read.layout.format {
                Storage::F16 => Op::LoadHalves(address(read, offset + start)),
                format => Op::Load(Lane::of(format), address(read, offset + start)),
            };
            let loaded = self.b.pure(op, Class::Vector, lane, &[row, index]);
            if reversed { self.b.like(Op::Reverse, lane, &[loaded]) } else { loaded }
        };
        (0..count).step_by(lanes as usize).map(part).collect()
    }

    /// Returns `coordinate - least`, clamped to `origin..=origin + greatest - least`. The caller adds
    /// `least` as a constant offset, so the read stays inside the view.
    fn near(&mut self, origin: Reg, coordinate: Value, [least, greatest]: Distance) -> Reg {
        if least == greatest {
            return origin;
        }
        let coordinate = self.scalar(coordinate);
        let distance = self.b.alu(Alu::ISub, WIDE, &[coordinate, origin]);
        let excess = self.b.with(Alu::IAdd, WIDE, distance, -least as i32);
        let excess = self.b.with(Alu::UMin, WIDE, excess, (greatest - least) as i32);
        self.b.alu(Alu::IAdd, WIDE, &[origin, excess])
    }

    /// Converts fetched half floats, one in each 32-bit lane, to floats. Other formats need nothing.
    fn decode(&mut self, read: Read, mut samples: Parts) -> Parts {
        for part in samples.iter_mut().filter(|_| read.layout.format == Storage::F16) {
            *part = self.half_to_float(*part);
        }
        samples
    }

    /// The address of the row that a read with a uniform `y` names.
    pub(super) fn input_row(&mut self, read: Read) -> Reg {
        let height = read.layout.size.height;
        let current = self.b.block;
        // A kernel that runs once loops over the rows itself. The address then goes where that loop's
        // counter is defined, which keeps it out of the inner loop.
        let is_hoisted = self.plan.runs_once() && self.plan.function[read.y].op == IrOp::Param;
        if !is_hoisted {
            let y = self.position(read.y, height, read.boundary);
            return self.row_address(PlaneId::Input(read.input), y);
        }
        self.b.block = self.home[read.y];
        let y = self.scalar(read.y);
        let y = self.resolve(y, read.y, height, read.boundary);
        let row = self.row_address(PlaneId::Input(read.input), y);
        self.b.block = current;
        row
    }

    /// The position in `0..length` of a scalar coordinate. Code that runs once expects it to be inside,
    /// and branches to a [`Detour`] if it is not.
    fn position(&mut self, coordinate: Value, length: u32, boundary: Boundary) -> Reg {
        let reg = self.scalar(coordinate);
        if !self.plan.runs_once() {
            return self.resolve(reg, coordinate, length, boundary);
        }
        let is_outside = self.b.with(Alu::UGe, WIDE, reg, length.cast_signed());
        let [start, inside] = self.b.branch(is_outside);
        let join = self.b.add_block();
        self.detours.push(Detour { start, join, coordinate, length, boundary });
        self.b.start(inside);
        self.b.finish(Exit::Jump(join, vec![reg]));
        self.b.start(join);
        self.b.param(join, Class::Scalar)
    }

    pub(super) fn detour(&mut self, Detour { start, join, coordinate, length, boundary }: Detour) {
        self.b.start(start);
        let reg = self.scalar(coordinate);
        let position = self.resolve(reg, coordinate, length, boundary);
        self.b.finish(Exit::Jump(join, vec![position]));
    }

    /// Fetches a [`Fetch::Lookup`]. Only constant offsets reach memory, so no index can stray.
    fn look_up(&mut self, read: Read, lane: Lane, [first, entries]: [u32; 2]) -> Parts {
        let range = self.plan.ranges[read.x];
        let width = read.layout.size.width;
        let own = self.plan.lanes[read.x].max(Lane::holding(range)).max(lane);
        let (mut indices, own) = if range.within(0, width - 1) {
            (self.vector(read.x, own), own)
        } else if own < WIDE && range.lo >= 0.0 && read.boundary == Boundary::Clamp {
            let last = width.cast_signed() - 1;
            let clamp = |this: &mut Self, regs: &[Reg]| this.b.with(Alu::UMin, own, regs[0], last);
            (self.for_parts(&[read.x], own, clamp), own)
        } else {
            (self.positions(read.x, 0, width, read.boundary), WIDE)
        };
        for index in &mut indices {
            *index = self.b.with(Alu::IAdd, own, *index, -first.cast_signed());
        }
        let row = self.input_row(read);
        self.search_table(
            Entries::Row { row, layout: read.layout, first },
            entries,
            indices,
            [own, lane],
        )
    }

    /// Splits a coordinate into a base and a small constant offset. The base is an `i32`, or an `f32`
    /// that holds a whole number.
    pub(super) fn split_offset(&self, coordinate: Value) -> (Value, i32) {
        let function = self.plan.function;
        let ranges = &self.plan.ranges;
        let is_small = |offset: &f32| offset.abs() < MAX_SPLIT_OFFSET && offset.fract() == 0.0;

        // Take a constant off an integer sum that cannot wrap. No float converts to one of the greatest integers.
        let is_converted = |value| function.match_alu::<1>(value, Alu::FToS).is_some();
        let split = function.match_alu(coordinate, Alu::IAdd).and_then(|[whole, offset]| {
            let offset = function.literal_i32(offset).filter(|&it| is_small(&(it as f32)))?;
            let is_safe =
                ranges[whole].magnitude() < FAR_FROM_OVERFLOW || offset > 0 && is_converted(whole);
            is_safe.then_some((whole, offset))
        });
        let (integer, offset) = split.unwrap_or((coordinate, 0));

        // Look through the conversion of a whole float, and take a constant off that too.
        let float =
            [Alu::FToS, Alu::FToSSat].into_iter().find_map(|alu| function.match_alu(integer, alu));
        // A NaN converts to 0. Adding the offset to the float instead would lose the offset for a NaN. Then only
        // the slow conversion is looked through, so that neighbours of the quick one keep one base.
        let allows_nan = offset == 0 && !is_converted(integer);
        let Some([float]) =
            float.filter(|&[float]| ranges[float].grain >= 0 && (allows_nan || !ranges[float].nan))
        else {
            return (integer, offset);
        };
        let sum =
            function.match_alu(float, Alu::FAdd).filter(|&[whole, _]| ranges[whole].grain >= 0);
        let split = sum.and_then(|[whole, offset]| {
            Some((whole, function.literal_f32(offset).filter(is_small)?))
        });
        split.map_or((float, offset), |(whole, more)| (whole, offset + more as i32))
    }

    /// For each lane, the position in `0..length` of `coordinate + nudge`. `nudge` must not be positive,
    /// and must be 0 for a mirrored read.
    pub(super) fn positions(
        &mut self,
        coordinate: Value,
        nudge: i32,
        length: u32,
        boundary: Boundary,
    ) -> Parts {
        if boundary == Boundary::Mirror {
            return self.for_parts(&[coordinate], WIDE, |this, regs| {
                this.resolve(regs[0], coordinate, length, boundary)
            });
        }
        let (whole, offset) = self.split_offset(coordinate);
        if self.plan.function[whole].ty == raddle_ir::Type::I32 {
            return self.for_parts(&[whole], WIDE, |this, regs| {
                let may_wrap =
                    offset + nudge < 0 && this.plan.ranges[whole].lo < -FAR_FROM_OVERFLOW;
                let safe =
                    if may_wrap { this.b.with(Alu::SMax, WIDE, regs[0], 0) } else { regs[0] };
                let moved = this.b.with(Alu::IAdd, WIDE, safe, offset + nudge);
                let range = this.plan.ranges[whole];
                match range.within(-(offset + nudge), FAR_FROM_OVERFLOW) {
                    true => this.b.at_most(moved, length - 1),
                    false => this.b.clamp(moved, length - 1),
                }
            });
        }
        // Rounding never passes the whole number that limits it, so the conversion can do that too.
        let (whole, convert) = match offset + nudge {
            0 => self.conversion(Alu::FToS, whole),
            _ => (whole, Op::Alu(Alu::FToS)),
        };
        self.for_parts(&[whole], WIDE, |this, regs| {
            let [amount, last] = [(offset + nudge) as f32, (length - 1) as f32]
                .map(|constant| this.b.float(constant));
            let moved = if offset + nudge == 0 {
                regs[0]
            } else {
                this.b.alu(Alu::FAdd, WIDE, &[regs[0], amount])
            };
            // A NaN passes through the minimum and converts to 0 or less, which the maximum makes 0.
            let limited =
                this.b.like(Op::Extreme { alu: Alu::FMin, skips_nan: false }, WIDE, &[last, moved]);
            let position = this.b.like(convert, WIDE, &[limited]);
            this.b.with(Alu::SMax, WIDE, position, 0)
        })
    }

    /// Applies the boundary rule to `reg`, a scalar or vector that holds `coordinate`. The result lies in
    /// `0..length`.
    fn resolve(&mut self, reg: Reg, coordinate: Value, length: u32, boundary: Boundary) -> Reg {
        let is_natural =
            self.b.class(reg) == Class::Scalar && self.plan.ranges[coordinate].lo >= 0.0;
        if boundary == Boundary::Clamp && is_natural {
            return self.b.at_most(reg, length - 1);
        } else if boundary == Boundary::Clamp {
            return self.b.clamp(reg, length - 1);
        }
        let period = 2 * length.cast_signed();
        // The mirror is symmetric about -1/2, so the complement stands for a negative coordinate.
        let sign = self.b.with(Alu::SShr, WIDE, reg, 31);
        let mut phase = self.b.alu(Alu::BitXor, WIDE, &[reg, sign]);
        if !self.plan.ranges[coordinate].within(-period, period - 1) {
            let reciprocal = Reciprocal::new(period, Range::integers(0.0, i32::MAX.into()), WIDE);
            phase = reciprocal.remainder(&mut self.b, phase);
        }
        let last = self.b.constant_like(reg, WIDE, period - 1);
        let back = self.b.alu(Alu::ISub, WIDE, &[last, phase]);
        let position = self.b.alu(Alu::SMin, WIDE, &[phase, back]);
        self.b.with(Alu::SMax, WIDE, position, 0)
    }
}

/// The address `samples` samples after the one that the index operand names.
pub(super) fn address(read: Read, samples: i32) -> Address {
    let bytes = read.layout.format.bytes();
    Address { scale: Some(bytes as u8), offset: samples * bytes as i32 }
}
