//! If-conversion: runs both arms of a branch, and chooses between their results with selects.
//!
//! An arm can be moved before its branch if each of its instructions may be
//! [speculated](Function::may_speculate), and if it is short enough for a [`Budget`].
//!
//! In a shader this saves a branch around a few instructions. In a kernel the SIMD lanes would run
//! both arms anyway, and what is left is often a single block. Only such a kernel gets narrow lanes
//! throughout, lookup tables for its result, and several rows at once.

use raddle_ir::cfg::Cfg;
use raddle_ir::spirv::SelectionControl;
use raddle_ir::{Alu, Block, Builder, Edge, Function, Merge, Terminator, Value};

use crate::{Varying, simplify};

/// The most instructions that an arm may have. All of these numbers are choices.
#[derive(Clone, Copy)]
struct Budget {
    /// For an arm that jumps on with at most one value.
    one_result: usize,
    /// For any other arm.
    several_results: usize,
}

/// A driver can convert longer arms itself, and knows better whether that pays.
const SHADER: Budget = Budget { one_result: 4, several_results: 4 };

/// The JIT can put a branch back around the code of one select, so there the limit only keeps the
/// time linear. A longer arm with several results is worth skipping when no lane takes it.
const KERNEL: Budget = Budget { one_result: 100, several_results: 12 };

/// Each round converts one level of nested branches in a kernel.
const MAX_ROUNDS: usize = 6;

/// Converts the selections of a structured function. Returns whether there were any.
pub(crate) fn convert_selections(function: &mut Function) -> bool {
    convert_where(function, SHADER, |function, block, _| function.blocks[block].merge.is_some())
}

/// Converts the branches of a kernel on which SIMD lanes may disagree. It has no merge hints.
pub(crate) fn convert_varying_branches(function: &mut Function) {
    for _ in 0..MAX_ROUNDS {
        if function.blocks[Block::ENTRY].terminator.edges().is_empty() {
            return;
        }
        let varying = Varying::new(function);
        if !convert_where(function, KERNEL, |_, _, condition| varying.contains(condition)) {
            return;
        }
        simplify(function);
    }
}

/// Converts the branches that `is_wanted` picks by their block and condition, inner ones first.
fn convert_where(
    function: &mut Function,
    budget: Budget,
    is_wanted: impl Fn(&Function, Block, Value) -> bool,
) -> bool {
    let cfg = Cfg::new(function);
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        if let Terminator::Branch(condition, _) = function.blocks[block].terminator
            && is_wanted(function, block, condition)
            && let Some(plan) = plan(function, &cfg, block, budget)
        {
            convert(function, block, condition, plan);
            changed = true;
        }
    }
    changed
}

/// One side of a branch.
#[derive(Clone)]
struct Side {
    /// The arm that is to be moved before the branch, if there is one.
    arm: Option<Block>,
    /// Where control goes from there.
    onward: Terminator,
}

/// How the two sides of a branch meet. One jumps straight to the join. The other may do so too, or
/// it may branch again with one edge to the join, as the code for `a && b` does.
struct Plan {
    sides: [Side; 2],
    /// The side that jumps.
    direct: usize,
    /// The position of the other side's edge to the join.
    joining_edge: usize,
}

/// Finds how the branch that ends `block` can be converted, if it can.
fn plan(function: &Function, cfg: &Cfg, block: Block, budget: Budget) -> Option<Plan> {
    let data = &function.blocks[block];
    let Terminator::Branch(_, edges) = &data.terminator else { return None };
    if data.merge.as_ref().is_some_and(must_branch) {
        return None;
    }
    let merge_block = data.merge.as_ref().map(|merge| merge.block);

    // Each side is tried as it is, and then with its first block as an arm.
    let [first, second] = edges.each_ref().map(|edge| {
        let as_it_is = Side { arm: None, onward: Terminator::Jump(edge.clone()) };
        let is_arm =
            Some(edge.target) != merge_block && is_movable(function, cfg, edge.target, budget);
        let past_arm = is_arm.then(|| Side {
            arm: Some(edge.target),
            onward: function.blocks[edge.target].terminator.clone(),
        });
        [Some(as_it_is), past_arm]
    });
    let mut pairs = (first.iter().flatten())
        .flat_map(|first| second.iter().flatten().map(move |second| [first, second]));
    pairs.find_map(|sides| {
        let direct = sides.iter().position(|side| matches!(side.onward, Terminator::Jump(_)))?;
        let join = sides[direct].onward.edges()[0].target;
        let others = sides[1 - direct].onward.edges();
        let joining_edge = others.iter().position(|edge| edge.target == join)?;
        let fits = match merge_block {
            // A construct must go as a whole, or the function would lose its structure.
            Some(merge_block) => {
                join == merge_block && matches!(sides[1 - direct].onward, Terminator::Jump(_))
            }
            None => {
                matches!(sides[1 - direct].onward, Terminator::Jump(_) | Terminator::Branch(..))
            }
        };
        // Before version 1.4, SPIR-V can select only scalars and vectors.
        let is_selectable = |&param: &Value| {
            function[param].ty.component().is_some() && function[param].ty.columns() == 1
        };
        (fits && function.blocks[join].params.iter().all(is_selectable)).then(|| Plan {
            sides: sides.map(Side::clone),
            direct,
            joining_edge,
        })
    })
}

/// Whether the construct is a loop, or a selection that asks to keep its branch.
fn must_branch(merge: &Merge) -> bool {
    let forbids = |mask: &u32| mask & SelectionControl::DONT_FLATTEN.bits() != 0;
    merge.continuing.is_some() || merge.control.first().is_some_and(forbids)
}

/// Whether the instructions of `arm` may run before the one branch that leads to it.
fn is_movable(function: &Function, cfg: &Cfg, arm: Block, budget: Budget) -> bool {
    let data = &function.blocks[arm];
    let longest = match &data.terminator {
        Terminator::Jump(edge) if edge.args.len() <= 1 => budget.one_result,
        _ => budget.several_results,
    };
    cfg.predecessors[arm].len() == 1
        && data.params.is_empty()
        && data.merge.is_none()
        && data.insts.len() <= longest
        && data.insts.iter().all(|&inst| function.may_speculate(inst))
}

fn convert(function: &mut Function, block: Block, condition: Value, plan: Plan) {
    // Move the arms into `block`, which then heads no construct.
    for arm in plan.sides.iter().filter_map(|side| side.arm) {
        let insts = std::mem::take(&mut function.blocks[arm]).insts;
        function.blocks[block].insts.extend(insts);
    }
    function.blocks[block].merge = None;

    // End it as the indirect side ends, and select what the join is given.
    let mut b = Builder::at(function, block);
    let [first, second] = plan.sides.map(|side| side.onward);
    let (is_direct, direct, mut joined) = match plan.direct {
        0 => (condition, first, second),
        _ => (b.alu(Alu::Not, &[condition]), second, first),
    };
    let Edge { args, .. } = &mut joined.edges_mut()[plan.joining_edge];
    for (arg, &direct_arg) in args.iter_mut().zip(&direct.edges()[0].args) {
        *arg = b.select(is_direct, direct_arg, *arg);
    }

    // If that side branches again, it must lead to the join wherever the direct side would have.
    if let Terminator::Branch(inner_condition, _) = &mut joined {
        let to_join = b.bool(plan.joining_edge == 0);
        *inner_condition = b.select(is_direct, to_join, *inner_condition);
    }
    b.terminate(joined);
}
