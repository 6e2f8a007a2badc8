//! Removes the constructs of a structured function that have no effect, and turns those that only
//! choose between values into selects.
//!
//! This is aggressive dead code elimination (Cytron et al., 1991), with the nesting of constructs in
//! the place of control dependence: what is live keeps the constructs around it, and a construct
//! keeps the jumps that leave it.

use raddle_ir::cfg::{Cfg, Dominators};
use raddle_ir::entity::Table;
use raddle_ir::spirv::{SelectionControl, StorageClass};
use raddle_ir::{
    Alu, Block, BlockData, Builder, Edge, Function, Intrinsic, Op, Terminator, TypeData, Types,
    Value,
};

use crate::definition_blocks;

/// Returns whether it changed anything, which then needs simplifying.
pub(crate) fn prune(types: &Types, function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        changed |= select(function, &cfg, block).is_some();
    }
    let cfg = if changed { Cfg::new(function) } else { cfg };
    let is_live = live_constructs(types, function, &cfg);
    for &header in cfg.order.iter().filter(|&&header| !is_live[header]) {
        let Some(merge) = function.blocks[header].merge.take() else { continue };
        let params = function.blocks[merge.block].params.clone();
        let args =
            params.iter().map(|&param| function.leaf(Op::Undef, function[param].ty)).collect();
        function.blocks[header].terminator = Terminator::Jump(Edge { target: merge.block, args });
        changed = true;
    }
    if changed {
        // Code that is dead may still name values of the constructs that are gone.
        crate::remove_dead_code(function);
    }
    changed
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

/// For each header, whether its construct has an effect or computes a value that is needed.
fn live_constructs(types: &Types, function: &Function, cfg: &Cfg) -> Table<Block, bool> {
    enum Live {
        Value(Value),
        /// It matters whether this block runs.
        Block(Block),
        /// It matters where this block's terminator leads.
        Choice(Block),
        Construct(Block),
    }
    let (dominators, homes, count) =
        (Dominators::new(cfg), definition_blocks(function), function.blocks.len());
    // The header of the innermost construct around each block, and the blocks without a hint that
    // choose a way directly within each construct.
    let mut enclosing: Table<Block, Option<Block>> = Table::filled(count, None);
    let mut choices: Table<Block, Vec<Block>> = Table::filled(count, Vec::new());
    let mut header_of: Table<Block, Option<Block>> = Table::filled(count, None);
    // The place of each parameter, and the edges that give it its arguments.
    let mut positions: Table<Value, Option<usize>> = Table::filled(function.value_count(), None);
    let mut incoming: Table<Block, Vec<(Block, &Edge)>> = Table::filled(count, Vec::new());
    let mut pending = Vec::new();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        data.params.iter().enumerate().for_each(|(at, &param)| positions[param] = Some(at));
        for edge in data.terminator.edges().iter().filter(|edge| !edge.args.is_empty()) {
            incoming[edge.target].push((block, edge));
        }
        let parent = dominators.parent(block);
        enclosing[block] =
            match header_of[block].map(|header| (header, &function.blocks[header].merge)) {
                Some((header, Some(merge))) if merge.block == block => enclosing[header],
                Some((header, _)) => Some(header),
                None => parent.and_then(|it| {
                    if function.blocks[it].merge.is_some() { Some(it) } else { enclosing[it] }
                }),
            };
        if let Some(merge) = &data.merge {
            header_of[merge.block] = Some(block);
            merge
                .continuing
                .into_iter()
                .filter(|&it| it != block)
                .for_each(|it| header_of[it] = Some(block));
        } else if data.terminator.edges().len() > 1 {
            match enclosing[block] {
                Some(header) => choices[header].push(block),
                None => pending.push(Live::Choice(block)),
            }
        }
        if data.terminator.edges().is_empty()
            || data.merge.as_ref().is_some_and(|merge| !cfg.is_reachable(merge.block))
        {
            pending.extend([Live::Choice(block), Live::Construct(block)]);
        }
        pending.extend(
            data.insts
                .iter()
                .filter(|&&inst| has_effect(types, function, inst))
                .map(|&it| Live::Value(it)),
        );
    }
    let mut values = Table::filled(function.value_count(), false);
    let [mut blocks, mut constructs] = [(); 2].map(|()| Table::filled(count, false));
    while let Some(next) = pending.pop() {
        match next {
            Live::Value(value) if !std::mem::replace(&mut values[value], true) => {
                pending.extend(function.args(value).iter().map(|&arg| Live::Value(arg)));
                let Some(home) = homes[value] else { continue };
                pending.push(Live::Block(home));
                let Some(position) = positions[value] else { continue };
                for &(from, edge) in &incoming[home] {
                    pending.extend([Live::Value(edge.args[position]), Live::Construct(from)]);
                }
            }
            Live::Block(block) if !std::mem::replace(&mut blocks[block], true) => {
                // A loop's header is inside the loop.
                let is_loop = function.blocks[block]
                    .merge
                    .as_ref()
                    .is_some_and(|merge| merge.continuing.is_some());
                pending.extend(
                    enclosing[block]
                        .into_iter()
                        .chain(is_loop.then_some(block))
                        .map(Live::Construct),
                );
            }
            Live::Choice(block) => {
                pending.push(Live::Block(block));
                pending.extend(
                    function.blocks[block].terminator.operands().iter().map(|&it| Live::Value(it)),
                );
            }
            Live::Construct(header) if !std::mem::replace(&mut constructs[header], true) => {
                pending.extend(choices[header].iter().chain([&header]).map(|&it| Live::Choice(it)));
                let ends = function.blocks[header]
                    .merge
                    .iter()
                    .flat_map(|merge| [Some(merge.block), merge.continuing]);
                pending.extend(
                    ends.flatten()
                        .flat_map(|end| &cfg.predecessors[end])
                        .map(|&it| Live::Construct(it)),
                );
            }
            _ => {}
        }
    }
    constructs
}

/// Besides what is observable, a read of memory that others write counts: a loop may wait on it.
fn has_effect(types: &Types, function: &Function, inst: Value) -> bool {
    use StorageClass::*;
    let reads_shared_memory = match (function[inst].op, function.args(inst)) {
        (Op::Load, &[pointer, ..]) => matches!(
            types.get(function[pointer].ty),
            TypeData::Pointer(
                Uniform
                    | StorageBuffer
                    | PhysicalStorageBuffer
                    | Workgroup
                    | TaskPayloadWorkgroupEXT,
                _
            )
        ),
        (op, _) => matches!(op, Op::Intrinsic(Intrinsic::ImageRead | Intrinsic::ImageSparseRead)),
    };
    reads_shared_memory || function.is_observable(inst)
}
