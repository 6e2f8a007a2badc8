//! Removes the traps on counters that cannot reach their limit, because every loop that they count
//! in has a bounded number of trips.
//!
//! Intervals cannot show this: they do not relate one value to another.

use raddle_ir::cfg::{Cfg, Dominators};
use raddle_ir::entity::Table;
use raddle_ir::{Alu, Block, Edge, Function, Op, PixelOp, Type, Value};

use crate::Range;
use crate::definition_blocks;

/// Keeps the time linear: loop bodies are walked only until they add up to so many functions.
const MAX_NESTING: usize = 16;

pub(crate) fn remove_bounded_counters(function: &mut Function, ranges: &Table<Value, Range>) {
    let insts = function.blocks.values().flat_map(|data| &data.insts);
    let traps = insts.filter(|&&inst| matches!(function[inst].op, Op::Pixel(PixelOp::Trap(_))));
    let tests: Vec<(Value, Value, i32)> = traps
        .filter_map(|&trap| {
            let [counter, limit] = function.match_alu(function.args(trap)[0], Alu::SGt)?;
            Some((trap, counter, function.literal_i32(limit)?))
        })
        .collect();
    if tests.is_empty() {
        return;
    }
    let incoming = incoming_edges(function);
    let Some(runs) = block_runs(function, &incoming, ranges) else { return };
    let Some(greatest) =
        greatest_count(function, &incoming, &runs, tests.iter().map(|test| test.1).collect())
    else {
        return;
    };
    let never = function.leaf(Op::Literal(0), Type::BOOL);
    for (trap, _, _) in tests.into_iter().filter(|test| greatest <= f64::from(test.2)) {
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

/// How often each block can run at most, if every loop has one entry. That may be infinite.
fn block_runs(
    function: &Function,
    incoming: &Table<Block, Vec<(Block, &Edge)>>,
    ranges: &Table<Value, Range>,
) -> Option<Table<Block, f64>> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut runs = Table::filled(function.blocks.len(), 1.0);
    let (mut counted_for, mut work) = (Table::filled(function.blocks.len(), None), 0);
    for &header in &cfg.order {
        let back_edges: Vec<_> = incoming[header]
            .iter()
            .filter(|(from, _)| cfg.rank(*from) >= cfg.rank(header))
            .collect();
        back_edges.iter().all(|(from, _)| dominators.dominates(header, *from)).then_some(())?;
        let params = function.blocks[header].params.iter().enumerate();
        let bounds = params.filter_map(|(position, &param)| {
            let steps =
                back_edges.iter().map(|(_, edge)| step(function, param, edge.args[position]));
            let steps = steps.collect::<Option<Vec<_>>>()?;
            let range =
                Some(ranges[param]).filter(|it| it.grain >= -8 && it.within(-65536, 65536))?;
            let least = steps
                .iter()
                .map(|step| step * steps[0].signum())
                .reduce(f64::min)
                .filter(|&it| it > 0.0)?;
            Some(((range.hi - range.lo) / least).floor() + 1.0)
        });
        let trips = bounds.fold(f64::INFINITY, f64::min);
        let mut pending: Vec<Block> = back_edges.iter().map(|(from, _)| *from).collect();
        while let Some(block) = pending.pop() {
            if counted_for[block].replace(header) != Some(header) {
                runs[block] *= trips;
                pending.extend(cfg.predecessors[block].iter().filter(|_| block != header));
                work += 1;
            }
        }
        (work <= MAX_NESTING * cfg.order.len()).then_some(())?;
    }
    Some(runs)
}

/// What `next` adds to `value`, if that is a constant that a small float adds exactly.
fn step(function: &Function, value: Value, next: Value) -> Option<f64> {
    let [from, by] = function.match_alu(next, Alu::IAdd).or(function.match_alu(next, Alu::FAdd))?;
    let by = function.literal_i32(by).map(f64::from).or(function.literal_f32(by).map(f64::from))?;
    (from == value && (by * 256.0).fract() == 0.0).then_some(by)
}

/// A bound on `pending`, if those values come only from constants and steps upward.
fn greatest_count(
    function: &Function,
    incoming: &Table<Block, Vec<(Block, &Edge)>>,
    runs: &Table<Block, f64>,
    mut pending: Vec<Value>,
) -> Option<f64> {
    let (home, mut is_seen) =
        (definition_blocks(function), Table::filled(function.value_count(), false));
    let (mut start, mut added) = (0, 0.0);
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut is_seen[value], true) {
            continue;
        }
        if let Some(constant) = function.literal_i32(value) {
            start = start.max(constant);
        } else if let Some([from, by]) = function.match_alu(value, Alu::IAdd) {
            added += f64::from(function.literal_i32(by).filter(|&it| it > 0)?) * runs[home[value]?];
            pending.push(from);
        } else {
            let block = home[value].filter(|_| function[value].op == Op::Param)?;
            let position = function.blocks[block].params.iter().position(|&it| it == value)?;
            pending.extend(incoming[block].iter().map(|(_, edge)| edge.args[position]));
        }
    }
    Some(f64::from(start) + added)
}
