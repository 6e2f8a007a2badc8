//! Removes the constructs of a structured function that have no effect, and turns those that only
//! choose between values into selects.

use raddle_ir::cfg::Cfg;
use raddle_ir::spirv::SelectionControl;
use raddle_ir::{Alu, Block, BlockData, Builder, Edge, Function, Module, Op, Terminator, Value};

use crate::dead_code::aggressive::remove_dead_constructs;

/// Returns whether it changed anything, which then needs simplifying.
pub(crate) fn prune(module: &Module, function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        changed |= select(function, &cfg, block).is_some();
    }
    changed | remove_dead_constructs(module, function)
}

/// Replaces the selection that `header` heads by selects, if its arms are short and harmless.
fn select(function: &mut Function, cfg: &Cfg, header: Block) -> Option<()> {
    const MOST_INSTRUCTIONS: usize = 4;
    let data = &function.blocks[header];
    let (Some(merge), Terminator::Branch(condition, edges)) = (&data.merge, &data.terminator)
    else {
        return None;
    };
    let is_harmless = |&inst: &Value| match function[inst].op {
        // A promise such as `NoSignedWrap` holds only where the instruction stands.
        _ if function.value_annotations.get(&inst).is_some_and(|it| !it.decorations.is_empty()) => {
            false
        }
        Op::Alu(alu) => !matches!(alu, Alu::SDiv | Alu::UDiv | Alu::SRem | Alu::SMod | Alu::UMod),
        op => matches!(op, Op::Extract | Op::Insert | Op::Construct | Op::Shuffle),
    };
    let arrival = |edge: &Edge| match &function.blocks[edge.target] {
        _ if edge.target == merge.block => Some((None, edge.args.clone())),
        arm @ BlockData { terminator: Terminator::Jump(out), merge: None, .. } => {
            let is_plain = out.target == merge.block
                && arm.params.is_empty()
                && cfg.predecessors[edge.target].len() == 1;
            (is_plain && arm.insts.len() <= MOST_INSTRUCTIONS && arm.insts.iter().all(is_harmless))
                .then(|| (Some(edge.target), out.args.clone()))
        }
        _ => None,
    };
    let is_selectable = |&param: &Value| {
        function[param].ty.component().is_some() && function[param].ty.columns() == 1
    };
    let must_branch =
        merge.control.first().is_some_and(|mask| mask & SelectionControl::DONT_FLATTEN.bits() != 0);
    if merge.continuing.is_some()
        || must_branch
        || !function.blocks[merge.block].params.iter().all(is_selectable)
    {
        return None;
    }
    let (condition, target, yes, no) =
        (*condition, merge.block, arrival(&edges[0])?, arrival(&edges[1])?);
    for arm in [yes.0, no.0].into_iter().flatten() {
        let insts = std::mem::take(&mut function.blocks[arm]).insts;
        function.blocks[header].insts.extend(insts);
    }
    let mut b = Builder::at(function, header);
    let args = yes.1.iter().zip(&no.1).map(|(&yes, &no)| b.select(condition, yes, no)).collect();
    b.jump(Edge { target, args });
    function.blocks[header].merge = None;
    Some(())
}
