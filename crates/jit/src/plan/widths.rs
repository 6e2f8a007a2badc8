//! Chooses each value's lane width, and how many samples an iteration computes.
//!
//! An integer takes the narrowest lanes that hold its range, but never narrower ones than its
//! operands have. So values only ever widen, and only a store has to pack. Sums and products may wrap
//! in narrow lanes, since their low bits are still right.
//!
//! A value always fills whole registers. The narrowest lane therefore sets the least number of samples
//! in an iteration, and each wider value takes several registers, which are called its *parts*. The
//! cost of each choice of narrowest lane is estimated, and the cheapest wins.
//!
//! Work and register use are counted in bytes for each sample, so an instruction on 32-bit lanes
//! counts 4. The weights and limits in this file are estimates.

use raddle_ir::compute::Grid;
use raddle_ir::entity::Table;
use raddle_ir::order::sort;
use raddle_ir::{Alu, Block, Op, PixelOp, Signature, Type, Value};
use raddle_opt::Range;

use super::grid::run_length;
use super::{Fetch, Plan, required_lanes};
use crate::frame::MAX_SAMPLES;
use crate::lane::Lane;
use crate::machine::Machine;

/// Having more registers than this for one value hides no more latency. It only thins out the outer loop's
/// own instructions, which is worth no spill.
const MAX_PARTS: u32 = 4;
/// The most masks that may be live before they are packed. There are 7 mask registers, but the
/// estimate also counts comparisons that merge into their users.
const MAX_LIVE_MASKS: u32 = 8;
/// An iteration is not unrolled to more instructions than this, which bounds the compile time.
const MAX_UNROLLED: u32 = 600;
/// The same for a kernel that is bound by latency, which gains far more from unrolling.
const MAX_UNROLLED_CHAIN: u32 = 2 * MAX_PARTS * MAX_UNROLLED;
/// A kernel of weights computes a whole gang's vectors at once up to so many instructions, and fewer beyond. The code would
/// else no longer fit the processor's cache of decoded instructions.
const MAX_WEIGHTED: u32 = 2000;
/// A kernel is bound by latency if it has fewer instructions than this for each in its longest chain.
const MIN_PARALLELISM: u32 = 4;

/// A chain of so many instructions is worth spilling a few vectors for, and the longer one many. On a Zen 5,
/// a hue's weight runs 1.15 times as fast with eight vectors as with four, and the PQ curve 1.3 times.
const SHORT_CHAIN: u32 = 18;
const LONG_CHAIN: u32 = 24;
/// How many instructions of a chain take as long as a division of all its vectors does.
const HIDDEN_BY_DIVIDER: u32 = 5;
/// An iteration that spills is not unrolled to more instructions than this.
const MAX_SPILLED: u32 = 1000;

/// A choice of the narrowest lane, with its estimates.
struct Choice {
    narrowest: Lane,
    /// The bytes of vector work for each sample.
    work: u32,
    /// The most bytes for each sample that are live at once.
    live: u32,
    /// The work, with a penalty for spills.
    cost: u64,
}

impl Plan<'_> {
    /// Sets `lanes`, `dots`, `samples` and `pressure`.
    pub(super) fn choose_widths(&mut self) {
        let choice = self.cheapest_choice();
        self.assign_lanes(choice.narrowest);
        self.samples = self.unrolled_samples(&choice);
        if self.spills_early() && !self.is_weighted {
            self.samples = self.samples_worth_spills(&choice);
        }
        self.pressure = choice.live * self.samples / self.machine.vector_bytes;
        self.pack_masks();
    }

    /// Sets `lanes`, `samples` and `pressure` for a compute kernel. Its lanes all have 32 bits, and a gang
    /// is one vector, or several if those are its runs.
    pub(super) fn choose_gang(&mut self, grid: &Grid) {
        let lanes = self.machine.lanes();
        let has_mask_registers = self.machine.has_mask_registers;
        self.lanes = Table::filled(self.function.value_count(), Lane::B32);
        let live = self
            .most_live(|value| self.function[value].ty != Type::BOOL || !has_mask_registers)
            / 4;
        let length = self.varying_insts().count() as u32;
        let [line, ..] = grid.workgroup;
        // `fill-gangs` gives no mask to a flattened kernel whose lines are whole pairs of vectors.
        let is_unmasked = grid.is_flattened() && line.is_multiple_of(2 * lanes);
        let width = if is_unmasked { line } else { self.interface.size.width };
        let suits = |&vectors: &u32| {
            let fits =
                vectors * live <= self.machine.vector_registers && vectors * length <= MAX_UNROLLED;
            run_length(grid, self.machine) == lanes
                && width.is_multiple_of(vectors * lanes)
                && (fits || self.widens_loops(vectors, live, length))
        };
        let vectors = self.gang_sizes().find(suits).unwrap_or(1);
        self.samples = required_lanes(self.function).unwrap_or(vectors * lanes);
        self.pressure = live * self.samples / lanes;
    }

    /// The numbers of vectors above 1 that a gang may have, from the greatest down.
    fn gang_sizes(&self) -> impl Iterator<Item = u32> {
        (1..=self.machine.gang_vectors.ilog2()).rev().map(|power| 1 << power)
    }

    /// Whether a kernel with so many `live` values and instructions should compute several `vectors` at once for the
    /// sake of its loops. One of arithmetic alone waits for its own results, so more vectors are worth some spills.
    fn widens_loops(&self, vectors: u32, live: u32, length: u32) -> bool {
        vectors * live <= self.machine.vector_registers * 5 / 2
            && vectors * length <= MAX_UNROLLED_CHAIN / 2
            && self.has_arithmetic_loop()
    }

    /// Tries each lane width as the narrowest.
    fn cheapest_choice(&mut self) -> Choice {
        let bytes = self.machine.vector_bytes;
        let registers = self.machine.vector_registers;
        let has_mask_registers = self.machine.has_mask_registers;
        let mut best: Option<Choice> = None;
        for narrowest in [Lane::B32, Lane::B16, Lane::B8] {
            let samples = bytes / narrowest.bytes();
            if narrowest != Lane::B32 && samples > self.interface.size.width {
                break;
            }
            self.assign_lanes(narrowest);
            if narrowest != Lane::B32
                && !self.varying_insts().any(|inst| self.lanes[inst] == narrowest)
            {
                continue;
            }
            let live = self
                .most_live(|value| self.function[value].ty != Type::BOOL || !has_mask_registers);
            let spilled = (live * samples / bytes).saturating_sub(registers).min(registers);
            let work = self.work();
            // Spills add up to half to the cost.
            let cost = u64::from(work) * u64::from(2 * registers + spilled);
            if best.as_ref().is_none_or(|best| cost < best.cost) {
                best = Some(Choice { narrowest, work, live, cost });
            }
        }
        best.expect("32-bit lanes always work")
    }

    /// The samples of an iteration: one vector's worth, doubled while registers and code size allow.
    fn unrolled_samples(&self, choice: &Choice) -> u32 {
        let bytes = self.machine.vector_bytes;
        let registers = self.machine.vector_registers;
        let (lanes, width) = (self.machine.lanes(), self.interface.size.width);
        // A loop is bound by latency, so more samples in flight are worth some spills. Other code
        // leaves an eighth of the registers for constants and temporaries.
        let has_loops = self.has_loops();
        let widest = self.varying_insts().map(|inst| self.lanes[inst]).max().unwrap_or(Lane::B32);
        let budget = |samples: u32| match (has_loops, samples * widest.bytes() <= MAX_PARTS * bytes)
        {
            (true, true) => registers * 3 / 2,
            (false, true) => registers * 7 / 8,
            (false, false) => registers / 2,
            // The loop would repeat while any of so many lanes is left in it.
            (true, false) => 0,
        };
        let longest = if self.is_latency_bound() { MAX_UNROLLED_CHAIN } else { MAX_UNROLLED };
        let mut samples = bytes / choice.narrowest.bytes();
        // Loading each weight for one vector alone would leave the multipliers waiting for the loads.
        let is_short = |&vectors: &u32| {
            vectors * (choice.work / 4) <= self.machine.gang_vectors * MAX_WEIGHTED
        };
        if self.is_weighted
            && let Some(vectors) = self.gang_sizes().find(is_short)
        {
            return samples.max((vectors * lanes).min(width.next_power_of_two() / 2));
        }
        while let doubled = samples * 2
            && doubled <= width.min(self.machine.max_samples)
            && (choice.live * doubled / bytes).max(1) <= budget(doubled)
            && choice.work * doubled / bytes <= longest
        {
            samples = doubled;
        }
        let (live, length) = (choice.live / 4, choice.work / 4);
        let suits =
            |&vectors: &u32| vectors * lanes <= width && self.widens_loops(vectors, live, length);
        samples.max(self.gang_sizes().find(suits).unwrap_or(1) * lanes)
    }

    /// Doubles the samples further where waiting for results costs more than spilling does.
    fn samples_worth_spills(&self, choice: &Choice) -> u32 {
        let Machine { vector_bytes: bytes, vector_registers: registers, .. } = self.machine;
        let has_loops = self.has_loops();
        let is_slow =
            |&inst: &Value| matches!(self.function[inst].op, Op::Alu(Alu::FDiv | Alu::Sqrt));
        let on_divider = self.varying_insts().filter(is_slow).count() as u32;
        let chain = self.longest_chain();
        // More samples would only queue for a divider that is busy already.
        let waits = has_loops || on_divider * HIDDEN_BY_DIVIDER < chain;
        let is_scattered = |(&read, fetch): (&Value, &Fetch)| match fetch {
            Fetch::Lookup { .. } => self.searched(read, self.lanes[read]).is_none(),
            _ => matches!(fetch, Fetch::Gather | Fetch::Dense),
        };
        let stored = self.interface.outputs.iter().map(|output| output.format.bytes() as u32);
        let whole_store = bytes / stored.min().unwrap_or(4);
        let (samples, live) = match chain {
            // Combined rows are chains that overlap already.
            LONG_CHAIN.. if waits && self.rows > 1 => (MAX_SAMPLES as u32, 2 * registers),
            LONG_CHAIN.. if waits => (MAX_SAMPLES as u32, registers * 7 / 2),
            _ if has_loops => return self.samples,
            // A load for each lane waits until its index has been stored.
            _ if self.fetches.iter().any(is_scattered) => (MAX_SAMPLES as u32, registers * 3 / 2),
            SHORT_CHAIN.. if waits && self.is_latency_bound() => {
                (self.machine.max_samples, registers * 3 / 2)
            }
            // Each row would pack half a vector, which takes as long as packing a whole one.
            _ if self.rows > 1 && self.samples < whole_store => (whole_store, 2 * registers),
            // With several inputs memory is the limit, and not the loop's own instructions.
            _ if self.fetches.len() <= 1 => (MAX_SAMPLES as u32, registers / 2),
            _ => return self.samples,
        };
        // A loop repeats while any lane is left in it, and the border of a window is an iteration wide.
        let has_border = self.views.iter().any(|view| view.columns != [0; 2]);
        let most =
            if has_loops || has_border { samples.min(self.machine.max_samples) } else { samples };
        let suits = |&samples: &u32| {
            samples <= most.min(self.interface.size.width)
                && choice.live * samples / bytes <= live
                && choice.work * samples / bytes <= MAX_SPILLED
        };
        let doubled = std::iter::successors(Some(2 * self.samples), |samples| Some(2 * samples));
        doubled.take_while(suits).last().unwrap_or(self.samples)
    }

    /// If mask registers would run out, gives each mask but a comparison one register for all its parts.
    /// Comparisons must then be joined and selects must split the mask again, but that beats spilling.
    fn pack_masks(&mut self) {
        let function = self.function;
        let bytes = self.machine.vector_bytes;
        let is_mask = |value: Value| function[value].ty == Type::BOOL;
        if !self.machine.has_mask_registers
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

    /// The instructions that are computed in vectors, in the order of the code.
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

    /// Gives each value the least lane that it can have, but none below `narrowest`.
    fn assign_lanes(&mut self, narrowest: Lane) {
        self.lanes = (self.function.values())
            .map(|value| if self.is_in_vectors(value) { Lane::B32 } else { narrowest })
            .collect();
        for inst in self.varying_insts().collect::<Vec<_>>() {
            self.lanes[inst] = match self.fetches.get(&inst) {
                Some(Fetch::Lookup { .. }) => [narrowest, narrowest.wider()]
                    .into_iter()
                    .find(|&lane| self.searched(inst, lane).is_some())
                    .unwrap_or(Lane::B32),
                _ => self.least_lane(inst).max(narrowest),
            };
        }
        self.find_dots();
    }

    /// Estimates the bytes of vector work for each sample.
    fn work(&self) -> u32 {
        let mut work = 0;
        let mut widened = Table::filled(self.function.value_count(), 0);
        // The cost of having an operand in some lane, which is paid once for each width. A load can
        // widen as it goes, and any other value takes one and a half instructions to convert.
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

        // Add the instructions and their operands. Loads are counted where they are used.
        for inst in self.varying_insts().filter(|inst| !self.absorbed.contains(inst)) {
            let lane = self.lanes[inst];
            if let Some(dot) = self.dots.get(&inst) {
                work += 4 * dot.cost() + dot.operands().map(&mut fetch).sum::<u32>();
                continue;
            }
            work += match self.fetches.get(&inst) {
                Some(Fetch::Window { .. } | Fetch::Run { .. }) => 0,
                Some(Fetch::Lookup { .. }) => match self.searched(inst, lane) {
                    Some([_, entries]) => 4 * self.machine.search_cost(lane, entries),
                    None => 4 * self.machine.gather_cost(),
                },
                _ => lane.bytes(),
            };
            work += self.function.args(inst).iter().map(|&arg| fetch((arg, lane))).sum::<u32>();
        }

        // Add the stores, which must pack a value that is wider than its output.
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

    /// The narrowest lane in which `inst` can be computed, given the lanes of its operands.
    fn least_lane(&self, inst: Value) -> Lane {
        use Alu::*;
        let node = self.function[inst];
        let args = self.function.args(inst);
        let alu = match node.op {
            Op::Pixel(PixelOp::Read(input, _)) if self.is_loaded(inst) && node.ty == Type::I32 => {
                return Lane::of(self.interface.inputs[input as usize].format);
            }
            Op::Pixel(PixelOp::Choose) if node.ty == Type::I32 => {
                return Lane::holding(self.ranges[inst]).max(self.lanes[args[0]]);
            }
            Op::Alu(alu) if node.ty != Type::F32 => alu,
            _ => return Lane::B32,
        };
        let data = if alu == Select && node.ty != Type::BOOL { &args[1..] } else { args };
        let held = data.iter().filter(|&&arg| self.is_in_vectors(arg)).map(|&arg| self.lanes[arg]);
        // Logic on masks works at any width, so it takes the narrowest among its operands.
        if node.ty == Type::BOOL
            && matches!(alu.signature(), Signature::Bool(_) | Signature::Select)
        {
            return held.min().unwrap_or(Lane::B8);
        }
        let result = self.ranges[inst];
        let first = self.ranges[args[0]];
        let operands = first.join(self.ranges[args[args.len() - 1]]);
        let literal = args.get(1).and_then(|&arg| self.function.literal_i32(arg));
        let product = self.machine.narrowest_product;
        let needed = match alu {
            IAdd | ISub | INeg | BitAnd | BitOr | BitXor | BitNot | Select => Lane::holding(result),
            IMul => Lane::holding(result).max(product),
            Shl if matches!(literal, Some(0..16)) => Lane::holding(result).max(product),
            SAbs => Lane::holding(first.join(Range::integers(-1.0, 0.0))),
            UShr | UMin | UMax | USubSat | ULt | ULe | UGt | UGe if operands.lo < 0.0 => Lane::B32,
            UShr | SShr if matches!(literal, Some(0..16)) => Lane::holding(first).max(product),
            UDiv | UMod if operands.within(0, u16::MAX) => Lane::B16,
            SMin | SMax | UMin | UMax | USubSat => Lane::holding(operands),
            _ if alu.signature() == Signature::CompareInt => Lane::holding(operands),
            _ => Lane::B32,
        };
        held.fold(needed, Lane::max)
    }

    /// Whether `value` is a plain load, which can extend its samples to any wider lane as it loads them.
    pub(crate) fn is_loaded(&self, value: Value) -> bool {
        matches!(self.fetches.get(&value), Some(Fetch::Window { .. } | Fetch::Run { .. }))
    }

    /// The most instructions that wait for each other in turn.
    fn longest_chain(&self) -> u32 {
        let mut depths = Table::filled(self.function.value_count(), 0);
        for inst in self.varying_insts() {
            let operands = self.function.args(inst).iter().map(|&arg| depths[arg]);
            depths[inst] = 1 + operands.max().unwrap_or(0);
        }
        depths.values().copied().max().unwrap_or(0)
    }

    /// Whether instructions mostly wait for each other, so that only more samples keep the ports busy.
    fn is_latency_bound(&self) -> bool {
        MIN_PARALLELISM * self.longest_chain() > self.varying_insts().count() as u32
    }

    /// Whether some loop reaches no memory that differs between lanes.
    fn has_arithmetic_loop(&self) -> bool {
        let spans = self.block_spans();
        let is_access = |&inst: &Value| match self.function[inst].op {
            Op::Compute(op) if op.memory().is_some() => {
                self.varying.contains(self.function.args(inst)[1])
            }
            _ => self.fetches.contains_key(&inst) && self.varying.contains(inst),
        };
        let with_access = self
            .layout
            .iter()
            .filter(|&&block| self.function.blocks[block].insts.iter().any(is_access));
        let starts: Vec<usize> = with_access.map(|&block| spans[block][0]).collect();
        let before = |position: usize| starts.partition_point(|&start| start < position);
        self.loops(&spans).into_iter().any(|[start, end]| before(start) == before(end))
    }

    fn has_loops(&self) -> bool {
        !self.loops(&self.block_spans()).is_empty()
    }

    /// The positions, among all instructions, at which each block starts and ends.
    fn block_spans(&self) -> Table<Block, [usize; 2]> {
        let mut spans = Table::filled(self.function.blocks.len(), [0; 2]);
        let mut position = 0;
        for &block in &self.layout {
            let end = position + 1 + self.function.blocks[block].insts.len();
            spans[block] = [position, end];
            position = end + 1;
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
                .map(move |edge| [spans[edge.target][0], spans[block][1]])
        });
        let mut loops: Vec<_> = edges.filter(|[start, end]| start < end).collect();
        sort(&mut loops);
        loops
    }

    /// An estimate of the most bytes per sample that the `counted` values take at once.
    fn most_live(&self, counted: impl Fn(Value) -> bool) -> u32 {
        let function = self.function;
        let spans = self.block_spans();

        // Find each value's live interval. A use in a loop that starts after the definition keeps the
        // value live to the end of that loop.
        let mut lives: Table<Value, [usize; 2]> = Table::filled(function.value_count(), [0; 2]);
        let mut later_loops = self.loops(&spans).into_iter().peekable();
        let mut open_loops = Vec::new();
        for &block in &self.layout {
            let data = &function.blocks[block];
            let [start, end] = spans[block];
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

        // Sweep over the intervals for the greatest total.
        let mut changes = vec![0_i64; self.layout.last().map_or(0, |&last| spans[last][1]) + 1];
        for (value, &[start, end]) in lives.iter().filter(|&(value, _)| self.is_in_vectors(value)) {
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
