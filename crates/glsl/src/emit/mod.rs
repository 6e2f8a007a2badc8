//! Emits the IR for operations on values and places. Nothing here reads syntax or looks up a name.
//!
//! All arithmetic goes through [`Emitter::op`], which folds constants and passes precision and
//! `nonuniformEXT` from operands to results.

mod aggregate;
mod builder;
mod convert;
mod memory;
mod operator;
mod place;
mod qualified_access;

pub(crate) use builder::{Body, FunctionBuilder, LoopBlocks, Need, Operands};

use raddle_ir::{Alu, Effect, Intrinsic, Op, Scalar, Type};

use crate::context::Context;
use crate::interface::{Globals, Interface};
use crate::limit;
use crate::syntax::{At, Result};
use crate::types::Types;
use crate::value::{Form, Precision, Rvalue};

/// Borrows the parts of a stage that emitting code needs.
pub(crate) struct Emitter<'s, 'a> {
    pub(crate) cx: &'s mut Context<'a>,
    pub(crate) types: &'s mut Types,
    pub(crate) interface: &'s mut Interface,
    pub(crate) builder: &'s mut FunctionBuilder,
}

impl<'a> Emitter<'_, 'a> {
    pub(crate) fn globals(&mut self) -> Globals<'_, 'a> {
        Globals { cx: self.cx, types: self.types, interface: self.interface }
    }

    /// The result of `op`: a constant if the operands allow it, and otherwise a new instruction.
    pub(crate) fn op(&mut self, op: Op, ty: Type, args: &[Rvalue]) -> Rvalue {
        let mut precision = Precision::Unspecified;
        for arg in args {
            precision = precision.max(arg.precision);
        }
        self.op_with_precision(precision, op, ty, args)
    }

    /// Like [`Self::op`], for an operation whose precision is not that of its operands.
    pub(crate) fn op_with_precision(
        &mut self,
        precision: Precision,
        op: Op,
        ty: Type,
        args: &[Rvalue],
    ) -> Rvalue {
        let mut result = Rvalue::new(Form::Bits(0), ty);
        let mut is_constant = !args.is_empty();
        for arg in args {
            result.inherit(arg);
            is_constant &= arg.is_constant();
        }
        if ty.component() != Some(Scalar::Bool) {
            result.precision = precision;
        }

        if is_constant && let Some(form) = self.types.constants.fold(self.cx, op, ty, args) {
            result.form = form;
            if self.cx.tree.has_doubles {
                result.unrounded = self.types.constants.fold_unrounded(op, args, result);
            }
            return result;
        }

        let value = if let [left, right] = *args {
            let operands = [self.builder.operand(left), self.builder.operand(right)];
            self.builder.inst(op, ty, &operands)
        } else {
            let mut operands = Operands::new();
            for &arg in args {
                operands.push(self.builder.operand(arg));
            }
            self.builder.inst(op, ty, &operands)
        };
        result.form = Form::Runtime(value);
        result.is_from_constants &= op.effect() == Effect::Pure;
        result.is_non_uniform &= ty != Type::VOID;
        self.builder.function[value].flags = result.flags();
        result
    }

    pub(crate) fn alu(&mut self, alu: Alu, ty: Type, args: &[Rvalue]) -> Rvalue {
        self.op(Op::Alu(alu), ty, args)
    }

    /// An intrinsic whose result, if it has one, has full precision.
    pub(crate) fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Rvalue]) -> Rvalue {
        self.op_with_precision(Precision::High, Op::Intrinsic(intrinsic), ty, args)
    }

    /// The two results of an operation that returns them as a struct.
    pub(crate) fn op_with_two_results(
        &mut self,
        op: Op,
        types: [Type; 2],
        args: &[Rvalue],
    ) -> [Rvalue; 2] {
        let pair = self.types.pair(types);
        let both = self.op_with_precision(Precision::High, op, pair, args);
        [self.extract(both, 0), self.extract(both, 1)]
    }

    /// A part of a composite. A scalar is its own only part.
    pub(crate) fn extract(&mut self, composite: Rvalue, index: u32) -> Rvalue {
        match self.types.table.part(composite.ty, Some(index.into())) {
            Some(ty) => self.op(Op::Extract, ty, &[composite, Rvalue::immediate(index)]),
            None => composite,
        }
    }

    /// The chosen components of a scalar or vector.
    pub(crate) fn shuffle(&mut self, vector: Rvalue, components: &[u8]) -> Rvalue {
        let rows = components.len() as u32;
        match *components {
            [only] => self.extract(vector, only.into()),
            _ if vector.ty.rows() == 1 => self.splat(vector, rows),
            _ if is_identity(components, vector.ty.rows()) => vector,
            _ => {
                let mut args = [vector; 6];
                for (index, &component) in components.iter().enumerate() {
                    args[2 + index] = Rvalue::immediate(component.into());
                }
                let ty = Type::vector(vector.ty.component().unwrap_or(Scalar::F32), rows);
                self.op(Op::Shuffle, ty, &args[..2 + components.len()])
            }
        }
    }

    /// The first `rows` components of a vector.
    pub(crate) fn truncate(&mut self, vector: Rvalue, rows: u32) -> Rvalue {
        self.shuffle(vector, &[0, 1, 2, 3][..rows as usize])
    }

    /// A scalar repeated `rows` times. Any other value stays as it is.
    pub(crate) fn splat(&mut self, value: Rvalue, rows: u32) -> Rvalue {
        match value.ty.as_scalar() {
            Some(scalar) if rows > 1 => {
                self.op(Op::Construct, Type::vector(scalar, rows), &[value; 4][..rows as usize])
            }
            _ => value,
        }
    }

    /// A scalar or vector with the whole number `number` in every component.
    pub(crate) fn filled(&mut self, scalar: Scalar, rows: u32, number: u8) -> Rvalue {
        self.splat(Rvalue::number(scalar, number), rows)
    }

    /// A vector or matrix made of the parts that `column` gives for each column.
    pub(crate) fn build_columns(
        &mut self,
        ty: Type,
        column: &mut dyn FnMut(&mut Self, u32) -> Rvalue,
    ) -> Rvalue {
        let mut columns = [Rvalue::VOID; 4];
        for index in 0..ty.columns() {
            columns[index as usize] = column(self, index);
        }
        if ty.columns() == 1 {
            columns[0]
        } else {
            self.op(Op::Construct, ty, &columns[..ty.columns() as usize])
        }
    }

    /// Stops a shader whose code has outgrown what SPIR-V can number.
    #[inline]
    pub(crate) fn check_size(&mut self, at: At) -> Result<()> {
        let constants = self.types.constants.table.table().len();
        if self.builder.instruction_count() + constants > limit::INSTRUCTIONS {
            error!(self.cx, at, "the shader has more than {} instructions", limit::INSTRUCTIONS);
            return Err(self.cx.report.give_up());
        }
        Ok(())
    }
}

/// Whether a swizzle takes all the components of a vector in their order.
pub(crate) fn is_identity(components: &[u8], rows: u32) -> bool {
    components.iter().copied().eq(0..rows as u8)
}
