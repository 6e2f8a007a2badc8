//! Chooses each value's lane width, and how many samples an iteration computes.
//!
//! An integer takes the narrowest lanes that hold its range, but never narrower ones than its
//! operands have: sums and products wrap harmlessly, and only a store has to pack. A value always
//! fills whole registers, so the narrowest lane sets the least number of samples, and wider values
//! then take several registers each. Each choice of narrowest lane is costed, and the cheapest wins.

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Block, Op, PixelOp, Signature, Type, Value};
use raddle_opt::Range;

use super::{Fetch, Plan};
use crate::lane::Lane;

/// More registers per 32-bit value than this hide no more latency.
const MAX_PARTS: u32 = 4;
/// There are 7 mask registers, but the estimate counts comparisons that merge into their users.
const MAX_LIVE_MASKS: u32 = 8;
/// Iterations are not made longer than about this many instructions, which bounds compile time.
const MAX_UNROLLED: u32 = 600;

impl Plan<'_> {
    /// Sets `lanes`, `samples` and `pressure`.
    pub(super) fn choose_widths(&mut self) {
        let (bytes, registers) = (self.isa.vector_bytes(), self.isa.vector_registers());
        let width = self.interface.size.width;
        let mut best: Option<(u64, Lane, u32, u32)> = None;
        for narrowest in [Lane::B32, Lane::B16, Lane::B8] {
            let samples = bytes / narrowest.bytes();
            if narrowest != Lane::B32 && samples > width {
                break;
            }
            self.assign_lanes(narrowest);
            if narrowest != Lane::B32
                && !self.varying_insts().any(|inst| self.lanes[inst] == narrowest)
            {
                continue;
            }
            let has_mask_registers = self.isa.has_mask_registers();
            let live = self
                .most_live(|value| self.function[value].ty != Type::BOOL || !has_mask_registers);
            let spilled = (live * samples / bytes).saturating_sub(registers).min(registers);
            let work = self.work();
            let cost = u64::from(work) * u64::from(2 * registers + spilled);
            if best.is_none_or(|(least, ..)| cost < least) {
                best = Some((cost, narrowest, work, live));
            }
        }
        let (_, narrowest, work, live) = best.expect("32-bit lanes always work");
        self.assign_lanes(narrowest);
        // A loop waits for its own results, so more samples in flight are worth some spills.
        let budget = if self.has_loops() { registers * 3 / 2 } else { registers * 7 / 8 };
        let longest = if self.is_one_chain() { 2 * MAX_PARTS * MAX_UNROLLED } else { MAX_UNROLLED };
        self.samples = bytes / narrowest.bytes();
        while let doubled = self.samples * 2
            && doubled <= width.min(MAX_PARTS * bytes / 4)
            && live * doubled / bytes <= budget
            && work * doubled / bytes <= longest
        {
            self.samples = doubled;
        }
        self.pressure = live * self.samples / bytes;
        self.pack_masks();
    }

    /// Where mask registers would run out, keeps each combined mask in one register for all samples.
    /// Comparisons must then be joined and selects must split it, but little spills.
    fn pack_masks(&mut self) {
        let (function, bytes) = (self.function, self.isa.vector_bytes());
        let is_mask = |value: Value| function[value].ty == Type::BOOL;
        if !self.isa.has_mask_registers()
            || self.most_live(is_mask) * self.samples / bytes <= MAX_LIVE_MASKS
        {
            return;
        }
        let packed = [Lane::B8, Lane::B16, Lane::B32][(bytes / self.samples).ilog2() as usize];
        for value in function.values().filter(|&value| is_mask(value)) {
            let is_comparison = matches!(function[value].op, Op::Alu(alu) if alu.is_comparison());
            if !is_comparison {
                self.lanes[value] = packed;
            }
        }
    }

    pub(super) fn varying_insts(&self) -> impl Iterator<Item = Value> {
        let insts = self.layout.iter().flat_map(|&block| &self.function.blocks[block].insts);
        insts.copied().filter(|&inst| self.is_in_vectors(inst))
    }

    /// Whether a value needs vector registers of its own for every part.
    pub(super) fn is_in_vectors(&self, value: Value) -> bool {
        self.varying.contains(value)
            && self.affine[value].step.is_none()
            && self.function[value].ty.as_scalar().is_some()
    }

    fn assign_lanes(&mut self, narrowest: Lane) {
        self.lanes = (self.function.values())
            .map(|it| if self.is_in_vectors(it) { Lane::B32 } else { narrowest })
            .collect();
        for inst in self.varying_insts().collect::<Vec<_>>() {
            self.lanes[inst] = match self.fetches.get(&inst) {
                Some(Fetch::Lookup) if narrowest == Lane::B8 => Lane::B8,
                _ => self.least_lane(inst).max(narrowest),
            };
        }
        self.find_dots();
    }

    /// The bytes of vector work per sample.
    fn work(&self) -> u32 {
        let (mut work, mut widened) = (0, Table::filled(self.function.value_count(), 0));
        let mut fetch = |(arg, lane): (Value, Lane)| {
            let is_new = self.is_in_vectors(arg) && widened[arg] & lane.bytes() == 0;
            widened[arg] |= lane.bytes();
            match (is_new, self.is_loaded(arg)) {
                (true, true) => lane.bytes(),
                (true, false) if self.lanes[arg] != lane => {
                    lane.max(self.lanes[arg]).bytes() * 3 / 2
                }
                _ => 0,
            }
        };
        for inst in self.varying_insts().filter(|inst| !self.absorbed.contains(inst)) {
            let lane = self.lanes[inst];
            if let Some(dot) = self.dots.get(&inst) {
                work += 4 * dot.cost() + dot.operands().map(&mut fetch).sum::<u32>();
                continue;
            }
            work += match self.fetches.get(&inst) {
                Some(Fetch::Window { .. } | Fetch::Run { .. }) => 0,
                Some(Fetch::Lookup) if lane == Lane::B8 => 4 * self.isa.byte_lookup_cost(),
                Some(Fetch::Lookup) => 4 * self.isa.gather_cost(),
                _ => lane.bytes(),
            };
            work += self.function.args(inst).iter().map(|&arg| fetch((arg, lane))).sum::<u32>();
        }
        for &inst in self.layout.iter().flat_map(|&block| &self.function.blocks[block].insts) {
            if let (Op::Pixel(PixelOp::Write(output)), &[value]) =
                (self.function[inst].op, self.function.args(inst))
            {
                let outputs = &self.interface.outputs;
                let stored = Lane::of(outputs[output as usize % outputs.len()].format);
                let lane = self.lanes[value].max(stored);
                work += fetch((value, lane)) + if lane > stored { lane.bytes() } else { 0 };
            }
        }
        work
    }

    fn least_lane(&self, inst: Value) -> Lane {
        use Alu::*;
        let (node, args) = (self.function[inst], self.function.args(inst));
        let alu = match node.op {
            Op::Pixel(PixelOp::Read(input, _)) if self.is_loaded(inst) && node.ty == Type::I32 => {
                return Lane::of(self.interface.inputs[input as usize].format);
            }
            Op::Alu(alu) if node.ty != Type::F32 => alu,
            _ => return Lane::B32,
        };
        let data = if alu == Select && node.ty != Type::BOOL { &args[1..] } else { args };
        let held = data.iter().filter(|&&arg| self.is_in_vectors(arg)).map(|&arg| self.lanes[arg]);
        if node.ty == Type::BOOL
            && matches!(alu.signature(), Signature::Bool(_) | Signature::Select)
        {
            return held.min().unwrap_or(Lane::B8);
        }
        let (result, first) = (self.ranges[inst], self.ranges[args[0]]);
        let operands = first.join(self.ranges[args[args.len() - 1]]);
        let literal = args.get(1).and_then(|&arg| self.function.literal_i32(arg));
        let needed = match alu {
            IAdd | ISub | INeg | BitAnd | BitOr | BitXor | BitNot | Select => Lane::holding(result),
            IMul => Lane::holding(result).max(Lane::B16),
            Shl if matches!(literal, Some(0..16)) => Lane::holding(result).max(Lane::B16),
            SAbs => Lane::holding(first.join(Range::integers(-1.0, 0.0))),
            UShr | UMin | UMax | USubSat | ULt | ULe | UGt | UGe if operands.lo < 0.0 => Lane::B32,
            UShr | SShr if matches!(literal, Some(0..16)) => Lane::holding(first).max(Lane::B16),
            UDiv | UMod if operands.within(0, u16::MAX) => Lane::B16,
            SMin | SMax | UMin | UMax | USubSat => Lane::holding(operands),
            _ if alu.signature() == Signature::CompareInt => Lane::holding(operands),
            _ => Lane::B32,
        };
        held.fold(needed, Lane::max)
    }

    /// Whether `value` is a plain load, which can be had at any width from its own up.
    pub(crate) fn is_loaded(&self, value: Value) -> bool {
        matches!(self.fetches.get(&value), Some(Fetch::Window { .. } | Fetch::Run { .. }))
    }

    /// Whether instructions mostly wait for each other, so that only more samples keep the units busy.
    fn is_one_chain(&self) -> bool {
        let (mut depths, mut count) = (Table::filled(self.function.value_count(), 0), 0);
        for inst in self.varying_insts() {
            let operands = self.function.args(inst).iter().map(|&arg| depths[arg]);
            (depths[inst], count) = (1 + operands.max().unwrap_or(0), count + 1);
        }
        depths.values().any(|&depth| 4 * depth > count)
    }

    fn has_loops(&self) -> bool {
        !self.loops(&self.block_spans()).is_empty()
    }

    /// The positions, among all instructions, at which each block starts and ends.
    fn block_spans(&self) -> Table<Block, [usize; 2]> {
        let (mut spans, mut position) = (Table::filled(self.function.blocks.len(), [0; 2]), 0);
        for &block in &self.layout {
            let end = position + 1 + self.function.blocks[block].insts.len();
            (spans[block], position) = ([position, end], end + 1);
        }
        spans
    }

    /// The first and last position of each loop, ordered by the first.
    fn loops(&self, spans: &Table<Block, [usize; 2]>) -> Vec<[usize; 2]> {
        let edges = self.layout.iter().flat_map(|&block| {
            self.function.blocks[block]
                .terminator
                .edges()
                .iter()
                .map(move |it| [spans[it.target][0], spans[block][1]])
        });
        let mut loops: Vec<_> = edges.filter(|[start, end]| start < end).collect();
        loops.sort_unstable();
        loops
    }

    /// An estimate of the most bytes per sample that the `counted` values take at once.
    fn most_live(&self, counted: impl Fn(Value) -> bool) -> u32 {
        let (function, spans) = (self.function, self.block_spans());
        let mut lives: Table<Value, [usize; 2]> = Table::filled(function.value_count(), [0; 2]);
        let (mut later_loops, mut open_loops) =
            (self.loops(&spans).into_iter().peekable(), Vec::new());
        for &block in &self.layout {
            let (data, [start, end]) = (&function.blocks[block], spans[block]);
            open_loops.retain(|span: &[usize; 2]| span[1] > start);
            open_loops.extend(std::iter::from_fn(|| later_loops.next_if(|span| span[0] <= start)));
            data.params.iter().for_each(|&param| lives[param] = [start; 2]);
            data.insts.iter().zip(start + 1..).for_each(|(&inst, at)| lives[inst] = [at; 2]);
            let args = data
                .insts
                .iter()
                .zip(start + 1..)
                .flat_map(|(&inst, at)| function.args(inst).iter().map(move |&arg| (arg, at)));
            for (value, at) in args.chain(data.terminator.uses().map(|value| (value, end))) {
                let entered = open_loops.iter().find(|span| span[0] > lives[value][0]);
                lives[value][1] = lives[value][1].max(entered.map_or(at, |span| span[1]));
            }
        }
        let mut changes = vec![0_i64; self.layout.last().map_or(0, |&last| spans[last][1]) + 1];
        for (value, &[start, end]) in lives.iter().filter(|it| self.is_in_vectors(it.0)) {
            if counted(value) {
                changes[start] += i64::from(self.lanes[value].bytes());
                changes[end] -= i64::from(self.lanes[value].bytes());
            }
        }
        let totals = changes.iter().scan(0, |live, change| {
            *live += change;
            Some(*live)
        });
        totals.max().unwrap_or(0) as u32
    }
}
