//! `split-arrays`: gives each element of a kernel's array a local of its own, if every index is a literal.

use raddle_ir::order::{sort, sort_by_key};
use raddle_ir::query::insts;
use raddle_ir::{ConstantKind, Constants, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::rewrite;

/// After `promote`, every element may be an argument of every edge. If that could make more arguments
/// than this, the arrays stay whole. The limit is a choice that bounds the memory.
const MAX_ARGUMENTS: usize = 1 << 22;

/// Splits the arrays of scalars that are only cleared, or loaded and stored at literal indices.
/// Returns whether there were any; [`promote`](crate::promote) then turns the elements into values.
pub(crate) fn split_arrays(function: &mut Function, constants: &Constants) -> bool {
    // The indices that each array uses, with their element type, or `None` if it must stay whole.
    let mut arrays = FxHashMap::<Value, Option<Vec<(u64, Type)>>>::default();
    let is_null = |value: Value| match function[value].op {
        Op::Constant(constant) => constants[constant].kind == ConstantKind::Null,
        _ => false,
    };
    for inst in insts(function) {
        let args = function.args(inst);
        for &local in args.iter().filter(|&&arg| function[arg].op == Op::Local) {
            let entry = arrays.entry(local).or_insert(Some(Vec::new()));
            let element = function[inst].ty.local_pointee().filter(|ty| ty.as_scalar().is_some());
            match (function[inst].op, args, entry.as_mut()) {
                (Op::Store, &[_, value], _) if is_null(value) => {}
                (Op::Access, &[_, index], Some(used)) => match function.literal(index).zip(element)
                {
                    Some(element) => used.push(element),
                    None => *entry = None,
                },
                _ => *entry = None,
            }
        }
    }

    // Give up if the elements would be too many.
    let mut arrays: Vec<_> =
        arrays.into_iter().filter_map(|(local, used)| Some((local, used?))).collect();
    for (_, used) in &mut arrays {
        sort(used);
        used.dedup();
    }
    let edges: usize = function.blocks.values().map(|data| data.terminator.edges().len()).sum();
    let count: usize = arrays.iter().map(|(_, used)| used.len()).sum();
    if arrays.is_empty() || count.saturating_mul(edges) > MAX_ARGUMENTS {
        return false;
    }

    // Make the new locals. An access becomes its element's local, and a clear stores 0 to each.
    sort_by_key(&mut arrays, |&(array, _)| array);
    let mut elements = FxHashMap::<Value, Vec<(u64, Value)>>::default();
    for (array, used) in arrays {
        elements.insert(
            array,
            used.iter().map(|&(index, ty)| (index, function.add_local(ty))).collect(),
        );
    }
    rewrite(function, |b, inst| {
        let &[array, operand] = b.function.args(inst) else { return None };
        let elements = elements.get(&array)?;
        if b.function[inst].op == Op::Access {
            let position =
                elements.binary_search_by_key(&b.function.literal(operand)?, |&(index, _)| index);
            return Some(elements[position.ok()?].1);
        }
        for &(_, local) in elements {
            let zero = b.literal(b.function[local].ty.local_pointee()?, 0);
            b.store(local, zero);
        }
        Some(array)
    });
    true
}
