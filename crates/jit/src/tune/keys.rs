//! Finds the values that are functions of one small integer or of the column, which is their *key*.
//! They may also depend on uniforms.

use raddle_ir::entity::Table;
use raddle_ir::{Function, Op, PixelOp, Type, Value};
use raddle_opt::Range;

/// The most values that a key may have: enough for a 16-bit sample.
const MAX_ENTRIES: u32 = 1 << 16;

/// What a value depends on, besides constants and uniforms.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Nothing,
    /// The column, or an integer with few enough values to list.
    Key(Value),
    Other,
}

/// The [`Source`] of each value.
pub(super) struct Keys(Table<Value, Source>);

impl Keys {
    /// `order` has every instruction after its operands.
    pub(super) fn new(function: &Function, order: &[Value], ranges: &Table<Value, Range>) -> Self {
        let is_fixed = |value: Value| {
            matches!(function[value].op, Op::Literal(_) | Op::Pixel(PixelOp::Uniform(_)))
        };
        let mut sources: Table<Value, Source> = function
            .values()
            .map(|value| if is_fixed(value) { Source::Nothing } else { Source::Other })
            .collect();
        let mut varies = Table::filled(function.value_count(), false);
        for &inst in order.iter().filter(|&&inst| !is_fixed(inst)) {
            let node = function[inst];
            let args = function.args(inst);
            varies[inst] =
                node.op == Op::Pixel(PixelOp::Column) || args.iter().any(|&arg| varies[arg]);
            let shared =
                args.iter().map(|&arg| sources[arg]).filter(|&source| source != Source::Nothing);
            let shared = shared
                .reduce(|a, b| if a == b { a } else { Source::Other })
                .unwrap_or(Source::Nothing);
            let is_small =
                node.ty == Type::I32 && ranges[inst].hi - ranges[inst].lo < f64::from(MAX_ENTRIES);
            // A small integer becomes a key only if it is not a function of an earlier key already.
            sources[inst] = match node.op {
                Op::Alu(_) if shared != Source::Other => shared,
                Op::Pixel(PixelOp::Column) => Source::Key(inst),
                _ if is_small && varies[inst] => Source::Key(inst),
                _ => Source::Other,
            };
        }
        Self(sources)
    }

    /// The key that `value` is a function of, which may be itself.
    pub(super) fn of(&self, value: Value) -> Option<Value> {
        match self.0[value] {
            Source::Key(key) => Some(key),
            Source::Nothing | Source::Other => None,
        }
    }

    /// Whether `value` depends only on constants and uniforms.
    pub(super) fn is_fixed(&self, value: Value) -> bool {
        self.0[value] == Source::Nothing
    }
}
