//! Finds which globals an entry point uses, where it first does, and whether it may write them.

use raddle_ir::entity::Table;
use raddle_ir::{Func, Function, Global, Intrinsic, Line, Module, Op, Value};

/// How the code uses a global.
#[derive(Clone, Copy, Default)]
pub(super) struct Use {
    /// The first line that names it.
    pub(super) line: Option<Line>,
    /// Whether it is stored to, or handed on in a way that is not followed.
    pub(super) may_write: bool,
}

/// The use of each global by `main` and the functions that it reaches.
pub(super) fn find(module: &Module, main: Func) -> Table<Global, Option<Use>> {
    let mut uses = Table::filled(module.globals.len(), None::<Use>);
    for func in module.callees_first([main]) {
        let function = &module.functions[func];
        let mut record = |value, line: Option<Line>, may_write: bool| {
            if let Some(global) = origin(module, function, value) {
                let known = uses[global].get_or_insert_default();
                known.line = known.line.or(line);
                known.may_write |= may_write;
            }
        };
        for block in function.blocks.values() {
            for &inst in &block.insts {
                let line = function.lines.get(inst).copied().flatten();
                for (position, &arg) in function.args(inst).iter().enumerate() {
                    record(arg, line, !only_reads(function[inst].op, position));
                }
            }
            block.terminator.uses().for_each(|value| record(value, None, true));
        }
    }
    uses
}

/// The global that `value` points into, or whose image it is.
fn origin(module: &Module, function: &Function, value: Value) -> Option<Global> {
    let is_handle = || module.types.get(function[value].ty).is_opaque();
    let pointer = match function[value].op {
        Op::Load if is_handle() => function.args(value)[0],
        _ => value,
    };
    match function[function.root(pointer)].op {
        Op::Global(global) => Some(global),
        _ => None,
    }
}

/// Whether `op` leaves alone what its operand at `position` stands for. The result of an access or
/// of a load is judged at its own uses.
fn only_reads(op: Op, position: usize) -> bool {
    use Intrinsic::*;
    match op {
        Op::Access | Op::Load => true,
        Op::Intrinsic(CopyMemory) => position == 1,
        Op::Intrinsic(it) => matches!(it, ArrayLength | AtomicLoad | ImageRead | ImageQuerySize),
        _ => false,
    }
}
