//! Two passes that prepare variables for [`promote`](crate::promote), which takes only locals that are
//! loaded and stored whole.

mod localize;
mod split;

pub(crate) use localize::localize_globals;
use raddle_ir::{Function, Op, Value};
pub(crate) use split::split_aggregates;

/// Calls `visit` with each operand that may be a pointer. If that operand is the address of a plain load,
/// store or access chain, `visit` also gets the instruction. Otherwise the pointer escapes.
fn for_each_pointer_use(function: &Function, mut visit: impl FnMut(Value, Option<Value>)) {
    let may_point =
        |value: &Value| matches!(function[*value].op, Op::Local | Op::Global(_) | Op::Access);
    for block in function.blocks.values() {
        for &inst in &block.insts {
            let args = function.args(inst);
            let is_plain = matches!(
                (function[inst].op, args.len()),
                (Op::Load, 1) | (Op::Store, 2) | (Op::Access, _)
            );
            for (position, &arg) in args.iter().enumerate().filter(|(_, arg)| may_point(arg)) {
                visit(arg, (is_plain && position == 0).then_some(inst));
            }
        }
        block.terminator.uses().filter(may_point).for_each(|value| visit(value, None));
    }
}
