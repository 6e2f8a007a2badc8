//! Finds the comparisons that depend on the column but change only at a few *cuts*.
//!
//! A cut is a column that belongs to no span. Such a comparison has one result for all columns that lie
//! between two neighbouring cuts. Leaving the cut itself out serves `<`, `<=` and `==` alike.

use raddle_ir::copy::Copier;
use raddle_ir::entity::Table;
use raddle_ir::{Alu, Block, Builder, Function, Op, PixelOp, Type, Value};
use raddle_opt::{Varying, evaluate, rewrite};

use super::copy_value;
use crate::tune::leading_to;

/// The most cuts of a kernel. Each costs a slow iteration in every row. The number is a choice.
const MAX_CUTS: usize = 12;
/// The most cuts of one comparison. One with more is a pattern, and not a region. The number is a choice.
const MAX_CHANGES: usize = 4;
/// The most instructions that are evaluated to find cuts, over all columns. It bounds the compile time,
/// and is enough for eight short comparisons in a row of 4K.
const MAX_EVALUATED: usize = 150_000;

/// A column at which some comparison may change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cut {
    Column(i32),
    /// A uniform integer or float that the column is compared with.
    Bound(Value),
}

impl Cut {
    /// Appends the code for its column. It is a cut of `source`.
    pub(super) fn emit(self, b: &mut Builder<'_>, source: &Function) -> Value {
        match self {
            Self::Column(column) => b.i32(column),
            Self::Bound(bound) => {
                let bound = copy_value(b, source, bound);
                match b.function[bound].ty {
                    Type::F32 => b.convert(Alu::FToSSat, Type::I32, bound),
                    _ => bound,
                }
            }
        }
    }
}

/// Returns the cuts of `function`, and a form of it that is right for iterations between them. There the
/// comparisons look only at the first column, and so are uniform.
pub(super) fn find(function: &Function, width: u32) -> (Function, Vec<Cut>) {
    let insts = &function.blocks[Block::ENTRY].insts;
    let varying = Varying::new(function);
    let mut is_of_column = Table::filled(function.value_count(), false);
    let mut budget = MAX_EVALUATED;
    let mut cuts = Vec::new();
    let mut between = function.clone();
    rewrite(&mut between, |b, inst| {
        let args = function.args(inst);
        let is_known = |&arg: &Value| is_of_column[arg] || function.literal(arg).is_some();
        is_of_column[inst] = match function[inst].op {
            Op::Alu(_) => args.iter().all(is_known),
            op => op == Op::Pixel(PixelOp::Column),
        };
        let Op::Alu(alu) = function[inst].op else { return None };
        if !alu.is_comparison() || !varying.contains(inst) {
            return None;
        }
        let bound = bound_of_column(function, &varying, args);
        let mut new = match bound {
            Some(bound) => vec![Cut::Bound(bound)],
            None if is_of_column[inst] => changes(function, inst, width, &mut budget)?,
            None => return None,
        };
        new.retain(|cut| !cuts.contains(cut));
        if cuts.len() + new.len() > MAX_CUTS {
            return None;
        }
        cuts.extend(new);

        // The column equals its bound only at the cut.
        if bound.is_some() && matches!(alu, Alu::IEq | Alu::FEq | Alu::INe | Alu::FNe) {
            return Some(b.bool(matches!(alu, Alu::INe | Alu::FNe)));
        }
        let mut copier = Copier::within_function();
        for inst in leading_to(function, insts, inst, |value| !varying.contains(value)) {
            let copy = copier.append(b, inst);
            if function[inst].op == Op::Pixel(PixelOp::Column) {
                b.function[copy].op = Op::Pixel(PixelOp::FirstColumn);
            }
        }
        Some(copier.value(b.function, inst))
    });
    (between, cuts)
}

/// If one of two operands is the column, as an integer or a float, and the other is uniform, returns that.
fn bound_of_column(function: &Function, varying: &Varying, operands: &[Value]) -> Option<Value> {
    let is_column = |value: Value| {
        let integer = function.match_alu(value, Alu::SToF).map_or(value, |[integer]| integer);
        function[integer].op == Op::Pixel(PixelOp::Column)
    };
    let position = operands.iter().position(|&operand| is_column(operand))?;
    Some(operands[1 - position]).filter(|&bound| !varying.contains(bound))
}

/// Evaluates a function of the column alone at every column, and returns where it changes, if that is seldom.
fn changes(function: &Function, value: Value, width: u32, budget: &mut usize) -> Option<Vec<Cut>> {
    let code = leading_to(function, &function.blocks[Block::ENTRY].insts, value, |_| false);
    *budget = budget.checked_sub(code.len() * width as usize)?;
    let mut bits: Table<Value, Option<u64>> =
        function.values().map(|it| function.literal(it)).collect();
    let mut cuts = Vec::new();
    for column in 0..width {
        let before = bits[value];
        for &inst in &code {
            // Only the column is not arithmetic.
            bits[inst] = evaluate(function, inst, |arg| bits[arg]).or(Some(column.into()));
        }
        if column > 0 && bits[value] != before {
            cuts.push(Cut::Column(column.cast_signed()));
        }
        if cuts.len() > MAX_CHANGES {
            return None;
        }
    }
    Some(cuts)
}
