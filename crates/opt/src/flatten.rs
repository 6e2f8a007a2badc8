//! Turns the branches of a kernel into selects, where lanes would run both ways anyway.
//!
//! What is left is often a straight line. Only such a one gets narrow lanes throughout, tables for
//! its result, and several rows at once.

use raddle_ir::cfg::Cfg;
use raddle_ir::{Alu, Block, Builder, Edge, Effect, Function, Op, Terminator};

use crate::{Varying, simplify};

/// A longer arm that gives several values is worth skipping when no lane takes it.
const SHORT_ARM: usize = 12;
/// An arm that gives one value can get its branch back later. This keeps the time linear.
const LONG_ARM: usize = 100;
/// Each round takes one level of nesting.
const MAX_ROUNDS: usize = 6;

/// Flattens the branches of a function without merge hints.
pub(crate) fn flatten(function: &mut Function) {
    for _ in 0..MAX_ROUNDS {
        if function.blocks[Block::ENTRY].terminator.edges().is_empty() {
            return;
        }
        let (cfg, varying, mut changed) = (Cfg::new(function), Varying::new(function), false);
        for &block in cfg.order.iter().rev() {
            if matches!(function.blocks[block].terminator, Terminator::Branch(it, _) if varying.contains(it))
            {
                changed |= absorb_arms(function, &cfg, block).is_some();
            }
        }
        if !changed {
            return;
        }
        simplify(function);
    }
}

/// Moves into `block` the arms of its branch, if both ways lead to one place. One way may also
/// branch again, as `a && b` does, and `block` then tests both conditions at once.
fn absorb_arms(function: &mut Function, cfg: &Cfg, block: Block) -> Option<()> {
    let Terminator::Branch(condition, edges) = function.blocks[block].terminator.clone() else {
        return None;
    };
    // Each way as it is, and as it goes on from an arm that can be moved.
    let [first, second] = edges.map(|edge| {
        let arm = &function.blocks[edge.target];
        let is_pure =
            |&inst| function[inst].op.effect() == Effect::Pure && function[inst].op != Op::Access;
        let longest = match &arm.terminator {
            Terminator::Jump(out) if out.args.len() <= 1 => LONG_ARM,
            _ => SHORT_ARM,
        };
        let is_movable = cfg.predecessors[edge.target].len() == 1
            && arm.params.is_empty()
            && arm.insts.len() <= longest
            && arm.insts.iter().all(is_pure);
        let onward = is_movable.then(|| (Some(edge.target), arm.terminator.clone()));
        [Some((None, Terminator::Jump(edge))), onward].into_iter().flatten()
    });
    let mut ways = first.flat_map(|a| second.clone().map(move |b| [a.clone(), b]));
    let (ways, side, common) = ways.find_map(|ways| {
        let (side, out) = ways.iter().enumerate().find_map(|(side, way)| match &way.1 {
            Terminator::Jump(out) => Some((side, out)),
            _ => None,
        })?;
        let others = ways[1 - side].1.edges();
        let common = others.iter().position(|it| it.target == out.target && others.len() <= 2)?;
        Some((ways, side, common))
    })?;

    for arm in ways.iter().filter_map(|way| way.0) {
        let insts = std::mem::take(&mut function.blocks[arm]).insts;
        function.blocks[block].insts.extend(insts);
    }
    let mut b = Builder::at(function, block);
    let [direct, mut joined] = [side, 1 - side].map(|it| ways[it].1.clone());
    let is_direct = if side == 0 { condition } else { b.alu(Alu::Not, &[condition]) };
    let Edge { args, .. } = &mut joined.edges_mut()[common];
    for (arg, &other) in args.iter_mut().zip(&direct.edges()[0].args) {
        *arg = b.select(is_direct, other, *arg);
    }
    if let Terminator::Branch(inner, _) = &mut joined {
        let to_common = b.bool(common == 0);
        *inner = b.select(is_direct, to_common, *inner);
    }
    b.terminate(joined);
    Some(())
}
