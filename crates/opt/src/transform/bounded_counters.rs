//! Removes the traps on jump counters that cannot reach their limit.
//!
//! A front end counts backward jumps, and traps when there are too many. If every loop that a counter
//! counts in has a bounded trip count, the trap can never fire. Range analysis cannot show this by
//! itself, because intervals do not relate one value to another.

use raddle_ir::cfg::{Cfg, Dominators};
use raddle_ir::entity::Table;
use raddle_ir::query::insts;
use raddle_ir::{Alu, Block, Edge, Function, Op, PixelOp, Type, Value};

use crate::{Range, definition_blocks};

/// The search gives up once the loop bodies that it has walked add up to this many times the function.
/// The limit is a choice that keeps the time linear.
const MAX_NESTING: usize = 16;
/// An induction variable may have this many fraction bits, and a magnitude of up to `MAX_INDUCTION`.
/// Together that makes 24 bits, so even a float takes each step exactly.
const FRACTION_BITS: i32 = 8;
const MAX_INDUCTION: i32 = 1 << 16;

/// Disables each trap of the form `counter > limit` whose counter is bounded by that limit.
pub(crate) fn remove_bounded_counters(function: &mut Function, ranges: &Table<Value, Range>) {
    let traps =
        insts(function).filter(|&inst| matches!(function[inst].op, Op::Pixel(PixelOp::Trap(_))));
    let tests: Vec<(Value, Value, i32)> = traps
        .filter_map(|trap| {
            let [counter, limit] = function.match_alu(function.args(trap)[0], Alu::SGt)?;
            Some((trap, counter, function.literal_i32(limit)?))
        })
        .collect();
    if tests.is_empty() {
        return;
    }
    let incoming = incoming_edges(function);
    let Some(runs) = block_runs(function, &incoming, ranges) else { return };
    let counters = tests.iter().map(|&(_, counter, _)| counter).collect();
    let Some(greatest) = greatest_count(function, &incoming, &runs, counters) else { return };
    let never = function.leaf(Op::Literal(0), Type::BOOL);
    for (trap, _, _) in tests.into_iter().filter(|&(_, _, limit)| greatest <= f64::from(limit)) {
        function.args_mut(trap)[0] = never;
    }
}

/// How often each block can run at most in one call. That is infinite where no bound is found.
pub fn most_runs(function: &Function, ranges: &Table<Value, Range>) -> Table<Block, f64> {
    block_runs(function, &incoming_edges(function), ranges)
        .unwrap_or_else(|| Table::filled(function.blocks.len(), f64::INFINITY))
}

fn incoming_edges(function: &Function) -> Table<Block, Vec<(Block, &Edge)>> {
    let mut incoming = Table::filled(function.blocks.len(), Vec::new());
    for (block, data) in function.blocks.iter() {
        data.terminator.edges().iter().for_each(|edge| incoming[edge.target].push((block, edge)));
    }
    incoming
}

/// How often each block can run at most, which may be infinite. Returns `None` if a loop has several
/// entries, or the loops are nested too deep.
fn block_runs(
    function: &Function,
    incoming: &Table<Block, Vec<(Block, &Edge)>>,
    ranges: &Table<Value, Range>,
) -> Option<Table<Block, f64>> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut runs = Table::filled(function.blocks.len(), 1.0);
    let mut counted_for = Table::filled(function.blocks.len(), None);
    let mut work = 0;
    for &header in &cfg.order {
        let back_edges: Vec<_> = incoming[header]
            .iter()
            .filter(|(from, _)| cfg.rank(*from) >= cfg.rank(header))
            .collect();
        if !back_edges.iter().all(|(from, _)| dominators.dominates(header, *from)) {
            return None;
        }

        // A parameter that moves one way on every back edge bounds the trips by its range over its step.
        let params = function.blocks[header].params.iter().enumerate();
        let bounds = params.filter_map(|(position, &param)| {
            let steps =
                back_edges.iter().map(|(_, edge)| step(function, param, edge.args[position]));
            let steps = steps.collect::<Option<Vec<_>>>()?;
            let range = ranges[param];
            if range.grain < -FRACTION_BITS || !range.within(-MAX_INDUCTION, MAX_INDUCTION) {
                return None;
            }
            let least = steps
                .iter()
                .map(|step| step * steps[0].signum())
                .reduce(f64::min)
                .filter(|&least| least > 0.0)?;
            Some(((range.hi - range.lo) / least).floor() + 1.0)
        });
        let trips = bounds.fold(f64::INFINITY, f64::min);

        // Multiply the runs of each block of the loop by that bound.
        let mut pending: Vec<Block> = back_edges.iter().map(|(from, _)| *from).collect();
        while let Some(block) = pending.pop() {
            if counted_for[block].replace(header) != Some(header) {
                runs[block] *= trips;
                pending.extend(cfg.predecessors[block].iter().filter(|_| block != header));
                work += 1;
            }
        }
        if work > MAX_NESTING * cfg.order.len() {
            return None;
        }
    }
    Some(runs)
}

/// If `next` is `value` plus a constant with few enough fraction bits, returns that constant.
fn step(function: &Function, value: Value, next: Value) -> Option<f64> {
    let [from, by] = function.match_alu(next, Alu::IAdd).or(function.match_alu(next, Alu::FAdd))?;
    let by = function.literal_i32(by).map(f64::from).or(function.literal_f32(by).map(f64::from))?;
    (from == value && (by * f64::from(1 << FRACTION_BITS)).fract() == 0.0).then_some(by)
}

/// An upper bound on the counters in `pending`: their greatest start, plus each increment times how
/// often it can run. Returns `None` unless they come only from constants and positive increments.
fn greatest_count(
    function: &Function,
    incoming: &Table<Block, Vec<(Block, &Edge)>>,
    runs: &Table<Block, f64>,
    mut pending: Vec<Value>,
) -> Option<f64> {
    let home = definition_blocks(function);
    let mut is_seen = Table::filled(function.value_count(), false);
    let mut start = 0;
    let mut added = 0.0;
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut is_seen[value], true) {
            continue;
        }
        if let Some(constant) = function.literal_i32(value) {
            start = start.max(constant);
        } else if let Some([from, by]) = function.match_alu(value, Alu::IAdd) {
            added +=
                f64::from(function.literal_i32(by).filter(|&step| step > 0)?) * runs[home[value]?];
            pending.push(from);
        } else {
            let block = home[value].filter(|_| function[value].op == Op::Param)?;
            let position =
                function.blocks[block].params.iter().position(|&param| param == value)?;
            pending.extend(incoming[block].iter().map(|(_, edge)| edge.args[position]));
        }
    }
    Some(f64::from(start) + added)
}
