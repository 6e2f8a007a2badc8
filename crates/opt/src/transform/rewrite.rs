//! The walks that passes use to replace instructions and operands.

use raddle_ir::cfg::Cfg;
use raddle_ir::entity::Table;
use raddle_ir::{Block, Builder, Flags, Function, Node, Op, Value};

use crate::transform::simplify::resolve;

/// Offers each reachable instruction to `visit`, definitions before uses, with a builder just
/// before it. If `visit` returns a value, that takes the instruction's place in all its uses once
/// the walk is over; until then operands still name the old instructions.
///
/// `visit` may add blocks. The rest of the block follows wherever it leaves the builder.
pub fn rewrite(
    function: &mut Function,
    mut visit: impl FnMut(&mut Builder<'_>, Value) -> Option<Value>,
) {
    let mut replacements = Table::filled(function.value_count(), None);
    for block in Cfg::new(function).order {
        let data = &mut function.blocks[block];
        let room = Vec::with_capacity(data.insts.len());
        let insts = std::mem::replace(&mut data.insts, room);
        let terminator = std::mem::take(&mut data.terminator);
        let merge = data.merge.take();
        let mut b = Builder::at(function, block);
        for inst in insts {
            replacements[inst] = visit(&mut b, inst);
            if replacements[inst].is_none() {
                b.function.blocks[b.block].insts.push(inst);
            }
        }
        b.terminate(terminator);
        // Back edges still lead to the first block, so a loop's hint stays there.
        let is_loop = merge.as_ref().is_some_and(|merge| merge.continuing.is_some());
        let header = if is_loop { block } else { b.block };
        function.blocks[header].merge = merge.or(function.blocks[header].merge.take());
    }
    function.map_uses(|value| resolve(&mut replacements, value));
}

/// Replaces each value that `block` uses by what `map` gives, with a builder just before the use.
pub fn map_uses_in_block(
    function: &mut Function,
    block: Block,
    mut map: impl FnMut(&mut Builder<'_>, Value) -> Value,
) {
    let insts = std::mem::take(&mut function.blocks[block].insts);
    let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
    let mut b = Builder::at(function, block);
    for inst in insts {
        for position in 0..b.function.args(inst).len() {
            let arg = b.function.args(inst)[position];
            b.function.args_mut(inst)[position] = map(&mut b, arg);
        }
        b.function.blocks[block].insts.push(inst);
    }
    terminator.map_uses(|value| map(&mut b, value));
    b.terminate(terminator);
}

/// How often each value is used in the function's blocks.
pub fn use_counts(function: &Function) -> Table<Value, u32> {
    let mut counts = Table::filled(function.value_count(), 0);
    for data in function.blocks.values() {
        let args = data.insts.iter().flat_map(|&inst| function.args(inst)).copied();
        args.chain(data.terminator.uses()).for_each(|value| counts[value] += 1);
    }
    counts
}

/// Replaces each access without an index by its base. A chain of accesses is then no longer than its
/// types are deep, which bounds the time of [`Function::root`].
pub fn remove_empty_accesses(function: &mut Function) {
    let base = |function: &Function, inst| match function[inst] {
        Node { op: Op::Access, flags: Flags::NONE, .. } if function.args(inst).len() == 1 => {
            Some(function.args(inst)[0])
        }
        _ => None,
    };
    if function.values().any(|value| base(function, value).is_some()) {
        rewrite(function, |b, inst| base(b.function, inst));
    }
}
