//! `unroll`: fully unrolls short loops with a known trip count, so that their counters become constants.
//! Reads are then at fixed offsets, array elements can become values, and ranges are exact.
//!
//! A loop is first simulated on its constants alone. It qualifies if they decide every branch that
//! leaves it. One copy for each trip is then peeled off in front, and `simplify` finds that the original
//! loop is dead.

use raddle_ir::cfg::{Cfg, Dominators};
use raddle_ir::compute::{ComputeOp, Memory};
use raddle_ir::copy::Copier;
use raddle_ir::order::sort_by_key;
use raddle_ir::{Alu, Block, Builder, Edge, Function, Op, PixelOp, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::transform::simplify::evaluate;
use crate::{map_uses_in_block, promote, simplify};

/// How much code unrolling may add. The numbers are choices, which weigh compile time against run time.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// Unrolling stops when the function has about this many instructions.
    function: usize,
    /// The most that one loop may grow by.
    plain_loop: usize,
    /// The same for a loop of at most [`FEW_TRIPS`] whose counter indexes an array, which may then
    /// become values.
    array_loop: usize,
    /// The same for a loop that samples a picture, which is several times as fast at fixed offsets.
    sampling_loop: usize,
    /// Whether a loop may be unrolled around one that cannot, since that may make the bounds of the latter known.
    takes_nests: bool,
}

impl Budget {
    /// A pixel kernel runs over many frames, and only unrolled reads get its fast windows.
    pub(crate) const PIXELS: Self = Self {
        function: 1200,
        plain_loop: 1200,
        array_loop: 1200,
        sampling_loop: 0,
        takes_nests: false,
    };
    /// A compute shader often runs once, and its accesses are as fast in a loop.
    pub(crate) const COMPUTE: Self = Self {
        function: 6000,
        plain_loop: 256,
        array_loop: 1500,
        sampling_loop: 0,
        takes_nests: false,
    };
    /// A shader on a canvas meets one of those budgets later.
    pub(crate) const CANVAS: Self =
        Self { function: 16_000, sampling_loop: 8000, takes_nests: true, ..Self::COMPUTE };
}

/// The most instructions that are copied for one loop, including those that will fold away.
const MAX_COPIED: usize = 4800;
/// An array that takes more trips than this would not fit the registers anyway.
const FEW_TRIPS: usize = 33;

/// The most loops that a nest may hold, which bounds the time to find it.
const MAX_INNER_LOOPS: usize = 8;

/// A loop that has one way in.
struct Loop {
    /// The block whose edge enters it.
    before: Block,
    /// Its blocks in reverse postorder, so the header is first.
    blocks: Vec<Block>,
    /// The headers of the loops within it.
    inner: Vec<Block>,
}

/// Unrolls the innermost loops that qualify, in a function where only loops have merge hints. Returns
/// whether there were any.
pub(crate) fn unroll(function: &mut Function, budget: Budget) -> bool {
    unroll_around(function, budget, 0)
        || budget.takes_nests && unroll_around(function, budget, MAX_INNER_LOOPS)
}

/// The same for loops that have at most so many others within them.
fn unroll_around(function: &mut Function, budget: Budget, most_inner: usize) -> bool {
    let length: usize = function.blocks.values().map(|data| 1 + data.insts.len()).sum();
    let Some(mut room) = budget.function.checked_sub(length) else { return false };
    let mut changed = false;
    for found in natural_loops(function, most_inner) {
        if let Some((trips, growth)) = found.trips(function, room, budget)
            && found.pass_results_in_locals(function)
        {
            found.copy(function, trips);
            room -= growth;
            changed = true;
        }
    }
    if changed {
        promote(function);
        simplify(function);
    }
    changed
}

/// Finds the natural loops that have one entering edge, and at most so many others within them.
fn natural_loops(function: &Function, most_inner: usize) -> Vec<Loop> {
    let cfg = Cfg::new(function);
    let goes_back = |from: Block, to: Block| cfg.rank(from) >= cfg.rank(to);
    let is_header =
        |block: Block| cfg.predecessors[block].iter().any(|&from| goes_back(from, block));
    let headers: Vec<Block> = cfg.order.iter().copied().filter(|&block| is_header(block)).collect();
    if headers.is_empty() {
        return Vec::new();
    }
    let dominators = Dominators::new(&cfg);
    let natural_loop = |header: Block| {
        let (mut pending, entries): (Vec<_>, Vec<_>) =
            cfg.predecessors[header].iter().partition(|&&from| goes_back(from, header));
        let [before] = entries[..] else { return None };
        let (mut blocks, mut inner) = (FxHashSet::from_iter([header]), Vec::new());
        while let Some(block) = pending.pop() {
            if blocks.insert(block) {
                inner.extend(is_header(block).then_some(block));
                if !dominators.dominates(header, block) || inner.len() > most_inner {
                    return None;
                }
                pending.extend(&cfg.predecessors[block]);
            }
        }
        let mut blocks: Vec<Block> = blocks.into_iter().collect();
        sort_by_key(&mut blocks, |&block| cfg.rank(block));
        (inner.is_empty() == (most_inner == 0)).then_some(Loop { before, blocks, inner })
    };
    let mut loops: Vec<Loop> = headers.into_iter().filter_map(natural_loop).collect();
    // A loop that is entered straight from another would get several entries when that one is unrolled.
    // It waits for the next round, and so does a nest within a nest.
    let inside: FxHashSet<Block> = loops.iter().flat_map(|found| &found.blocks).copied().collect();
    loops.retain(|found| !inside.contains(&found.before));
    loops
}

/// About how many machine instructions `op` takes, its rare paths included.
fn code_size(op: Op) -> usize {
    match op {
        Op::Compute(ComputeOp::Load(Memory::Shared | Memory::Table, _)) => 2,
        Op::Compute(ComputeOp::Load(..)) => 6,
        Op::Compute(_) => 16,
        _ => 1,
    }
}

/// The bits of the values that are constant in one trip.
type Known = FxHashMap<Value, u64>;

impl Loop {
    /// Simulates the loop on its constants. Returns how often the header runs and how many instructions
    /// will not fold, or `None` if the constants do not decide the exits or the copies exceed `room`.
    fn trips(&self, function: &Function, room: usize, budget: Budget) -> Option<(usize, usize)> {
        let header = self.blocks[0];
        let length: usize =
            self.blocks.iter().map(|&block| 1 + function.blocks[block].insts.len()).sum();
        // For each block that is reached, the constant arguments that all edges to it agree on.
        let mut arriving = FxHashMap::<Block, Vec<Option<u64>>>::default();
        let bits = |known: &Known, value| function.literal(value).or(known.get(&value).copied());
        let take = |arriving: &mut FxHashMap<_, Vec<_>>, known: &Known, edge: &Edge| {
            let args: Vec<_> = edge.args.iter().map(|&arg| bits(known, arg)).collect();
            let agreed = arriving.entry(edge.target).or_insert_with(|| args.clone());
            agreed.iter_mut().zip(args).for_each(|(old, new)| *old = new.filter(|_| *old == new));
        };

        let entries = function.blocks[self.before].terminator.edges();
        take(&mut arriving, &Known::default(), entries.iter().find(|edge| edge.target == header)?);
        let mut trips = 0;
        let mut growth = 0;
        let mut indexes_array = false;
        let mut insts = self.blocks.iter().flat_map(|&block| &function.blocks[block].insts);
        let samples =
            insts.any(|&inst| matches!(function[inst].op, Op::Pixel(PixelOp::Sample(..))));
        let (most, copied) = match samples {
            true => (budget.sampling_loop, 2 * budget.sampling_loop),
            false => (budget.array_loop, MAX_COPIED),
        };
        while arriving.contains_key(&header) {
            trips += 1;
            let mut known = Known::default();
            for &block in &self.blocks {
                let Some(args) = arriving.remove(&block) else { continue };
                let data = &function.blocks[block];
                // Nothing is known of the trips of an inner loop, and it is walked once.
                let args = if self.inner.contains(&block) { Vec::new() } else { args };
                known.extend(
                    data.params.iter().zip(args).filter_map(|(&param, arg)| Some((param, arg?))),
                );
                for &inst in &data.insts {
                    match evaluate(function, inst, |arg| bits(&known, arg)) {
                        Some(result) => drop(known.insert(inst, result)),
                        None => growth += code_size(function[inst].op),
                    }
                    // An index into a vector or a matrix has become selects.
                    if let (Op::Access, [_, index]) | (Op::Alu(Alu::Select), [index, ..]) =
                        (function[inst].op, function.args(inst))
                    {
                        let will_be_known =
                            !self.inner.is_empty() && function[inst].op == Op::Access;
                        indexes_array |= will_be_known
                            || known.contains_key(index) && !known.contains_key(&inst);
                    }
                }
                // An unknown condition is followed both ways, as long as both stay in the loop.
                let edges = match &data.terminator {
                    Terminator::Branch(condition, edges) => match bits(&known, *condition) {
                        Some(truth) => std::slice::from_ref(&edges[usize::from(truth == 0)]),
                        None if edges.iter().all(|edge| self.blocks.contains(&edge.target)) => {
                            edges
                        }
                        None => return None,
                    },
                    Terminator::Jump(edge) => std::slice::from_ref(edge),
                    _ => return None,
                };
                edges.iter().for_each(|edge| take(&mut arriving, &known, edge));
            }
            arriving.retain(|&block, _| block == header || !self.inner.contains(&block));
            if growth > room.min(most) || trips * length > copied {
                return None;
            }
        }
        (samples || growth <= budget.plain_loop || indexes_array && trips <= FEW_TRIPS)
            .then_some((trips, growth))
    }

    /// Routes the values that are used after the loop through locals, so that any copy can supply them.
    /// Returns false, and changes nothing, if one of them is not a scalar.
    fn pass_results_in_locals(&self, function: &mut Function) -> bool {
        let outside: Vec<_> =
            function.blocks.keys().filter(|block| !self.blocks.contains(block)).collect();
        let used: FxHashSet<Value> = (outside.iter().map(|&block| &function.blocks[block]))
            .flat_map(|data| {
                let args = data.insts.iter().flat_map(|&inst| function.args(inst)).copied();
                args.chain(data.terminator.uses())
            })
            .collect();
        let results = self.blocks.iter().flat_map(|&block| {
            let data = &function.blocks[block];
            let values = data.params.iter().chain(&data.insts).filter(|value| used.contains(value));
            values.map(move |&value| (block, value))
        });
        let results: Vec<_> = results.collect();
        if results.iter().any(|&(_, value)| function[value].ty.as_scalar().is_none()) {
            return false;
        }
        let mut locals = FxHashMap::default();
        for (block, value) in results {
            let local = function.add_local(function[value].ty);
            Builder::at(function, block).store(local, value);
            locals.insert(value, local);
        }
        for block in outside {
            map_uses_in_block(function, block, |b, value| {
                locals.get(&value).map_or(value, |&local| b.load_local(local))
            });
        }
        true
    }

    /// Puts `trips` copies before the loop, the last one first.
    fn copy(&self, function: &mut Function, trips: usize) {
        let header = self.blocks[0];
        let mut next = header;
        function.blocks[header].merge = None;
        for _ in 0..trips {
            let copies: Vec<Block> = self.blocks.iter().map(|_| function.add_block()).collect();
            let mut copier = Copier::within_function();
            for (&block, &copy) in self.blocks.iter().zip(&copies) {
                // The back edges of this trip lead to the next one.
                copier.redirect(block, if block == header { next } else { copy });
            }
            for (&block, &copy) in self.blocks.iter().zip(&copies) {
                copier.fill_block(function, block, copy);
            }
            next = copies[0];
        }
        let entries = function.blocks[self.before].terminator.edges_mut().iter_mut();
        entries.filter(|edge| edge.target == header).for_each(|edge| edge.target = next);
    }
}
