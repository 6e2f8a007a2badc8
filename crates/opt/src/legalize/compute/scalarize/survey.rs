//! What must be known of all the uses of a variable before it can be laid out.

use raddle_ir::cfg::Cfg;
use raddle_ir::entity::Table;
use raddle_ir::{Constant, Function, Op, Value};

/// How a variable is used.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub contents: Contents,
    /// Whether some index into it is not a constant.
    pub is_indexed: bool,
    /// Whether a pointer into it is used other than to load and store, as by an atomic operation.
    pub escapes: bool,
}

/// What is stored in a variable.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Contents {
    #[default]
    Nothing,
    /// Each store is of this constant, to the whole variable.
    Only(Constant),
    Various,
}

pub(super) struct Survey {
    /// The usage of each pointer that is not an access chain.
    pub usage: Table<Value, Usage>,
    /// Whether anything uses each value.
    pub is_used: Table<Value, bool>,
    /// For each load, whether its only use is as the value of a store that comes next.
    pub is_only_copied: Table<Value, bool>,
}

impl Survey {
    pub(super) fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut usage = Table::filled(function.value_count(), Usage::default());
        let mut is_only_copied = Table::filled(function.value_count(), false);
        let mut roots: Table<Value, Value> = function.values().collect();
        let mut is_used = Table::filled(function.value_count(), false);
        let escaped = Usage { contents: Contents::Various, is_indexed: true, escapes: true };
        for data in cfg.order.iter().map(|&block| &function.blocks[block]) {
            let mut previous = None;
            for &inst in &data.insts {
                let (op, args) = (function[inst].op, function.args(inst));
                let is_access = matches!(op, Op::Access | Op::Load | Op::Store);
                for &arg in &args[usize::from(is_access)..] {
                    usage[roots[arg]] = escaped;
                    is_used[arg] = true;
                    is_only_copied[arg] = false;
                }
                match (op, args) {
                    (Op::Access, &[base, ref indices @ ..]) => {
                        roots[inst] = roots[base];
                        usage[roots[base]].is_indexed |=
                            indices.iter().any(|&index| !function[index].op.is_leaf());
                    }
                    (Op::Store, &[target, value, ..]) => {
                        let contents = &mut usage[roots[target]].contents;
                        let stored = match function[value].op {
                            Op::Constant(constant) if roots[target] == target => {
                                Contents::Only(constant)
                            }
                            _ => Contents::Various,
                        };
                        let is_same = *contents == Contents::Nothing || *contents == stored;
                        *contents = if is_same { stored } else { Contents::Various };
                        is_only_copied[value] = previous == Some(value);
                    }
                    _ => {}
                }
                previous = Some(inst);
            }
            for value in data.terminator.uses() {
                usage[roots[value]] = escaped;
                is_used[value] = true;
                is_only_copied[value] = false;
            }
        }
        Self { usage, is_used, is_only_copied }
    }
}
