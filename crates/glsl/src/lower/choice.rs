//! `&&`, `||` and `?:`, whose operands are evaluated only sometimes. A short, harmless operand is
//! evaluated anyway, which saves a branch.

use raddle_ir::{Alu, Block, Control, Edge, Op, Scalar, Terminator, Type, TypeData};

use super::Lowerer;
use super::value::{Form, Precision, Rvalue};
use crate::ast::{At, Expression, Id};
use crate::message::Result;
use crate::token::Kind;

/// An operand that is evaluated only sometimes, in blocks of its own.
#[derive(Clone, Copy)]
struct Arm {
    first: Block,
    last: Block,
    value: Rvalue,
}

impl Lowerer<'_> {
    /// Lowers an operand aside, leaving the present block open.
    fn arm(&mut self, expression: Id<Expression>) -> Result<Arm> {
        let first = self.body.add_block();
        let origin = self.body.switch_to(first);
        let value = self.rvalue_at(expression);
        let last = self.body.switch_to(origin);
        Ok(Arm { first, last, value: value? })
    }

    /// Whether an arm is short, and harmless to evaluate when its value is not wanted.
    fn is_trivial(&self, arm: Arm) -> bool {
        use raddle_ir::spirv::StorageClass::{Function, Input, Private};
        const MOST_INSTRUCTIONS: usize = 6;
        let (function, types) = (&self.body.function, &self.module.types);
        let is_harmless = |&inst: &raddle_ir::Value| match (function[inst].op, function.args(inst))
        {
            (Op::Alu(Alu::SDiv | Alu::UDiv | Alu::SMod | Alu::UMod), _) => false,
            (Op::Alu(_) | Op::Extract | Op::Shuffle | Op::Construct, _) => true,
            (Op::Access, [_, indices @ ..]) => {
                indices.iter().all(|&index| function.literal(index).is_some())
            }
            (Op::Load, &[pointer]) => {
                let is_variable = function[pointer].op.is_leaf()
                    || function.blocks[arm.first].insts.contains(&pointer);
                let is_plain = matches!(
                    types.get(function[pointer].ty),
                    TypeData::Pointer(Function | Private | Input, _)
                );
                is_variable && is_plain && function[inst].ty.component().is_some()
            }
            _ => false,
        };
        let insts = &function.blocks[arm.first].insts;
        arm.first == arm.last && insts.len() <= MOST_INSTRUCTIONS && insts.iter().all(is_harmless)
    }

    pub(super) fn short_circuit(
        &mut self,
        at: At,
        operator: Kind,
        left: Rvalue,
        right: Id<Expression>,
    ) -> Result<Rvalue> {
        let is_and = operator == Kind::And;
        if let Some(truth) = self.decided(left) {
            return if (truth != 0) == is_and { self.rvalue_at(right) } else { Ok(left) };
        }
        let right = self.arm(right)?;
        if [left.ty, right.value.ty] != [Type::BOOL; 2] {
            return Err(self.no_operator(at, operator, left.ty, right.value.ty));
        }
        if self.is_trivial(right) {
            self.body.absorb(right.first);
            if let Some(truth) = self.decided(right.value) {
                return Ok(if (truth != 0) == is_and { left } else { right.value });
            }
            return Ok(self.alu(
                if is_and { Alu::And } else { Alu::Or },
                Type::BOOL,
                &[left, right.value],
            ));
        }
        let arms = [Ok(right), Err(Rvalue::scalar(Scalar::Bool, (!is_and).into()))];
        Ok(self.branch(left, if is_and { arms } else { [arms[1], arms[0]] }, Type::BOOL))
    }

    /// Takes the first way if `condition` holds, else the second. Each is an arm, or just a value.
    fn branch(
        &mut self,
        condition: Rvalue,
        ways: [std::result::Result<Arm, Rvalue>; 2],
        ty: Type,
    ) -> Rvalue {
        let merge = self.body.add_block();
        let mut result = Rvalue {
            precision: Precision::Open,
            is_non_uniform: condition.is_non_uniform,
            is_from_constants: condition.is_from_constants,
            ..Rvalue::VOID
        };
        let edges = ways.map(|way| {
            let value = way.map_or_else(|value| value, |arm| arm.value);
            result.precision = result.precision.max(value.precision);
            result.is_non_uniform |= value.is_non_uniform;
            result.sharing |= value.sharing;
            result.is_from_constants &= value.is_from_constants;
            let edge = if ty == Type::VOID {
                merge.into()
            } else {
                Edge::new(merge, &[self.operand(value)])
            };
            let Ok(arm) = way else { return edge };
            self.body.function.blocks[arm.last].terminator = Terminator::Jump(edge);
            arm.first.into()
        });
        let condition = self.operand(condition);
        self.body.head_selection(merge, Control::new());
        self.body.end(Terminator::Branch(condition, edges), merge);
        if ty == Type::VOID {
            return Rvalue::VOID;
        }
        let param = self.body.function.add_param(merge, ty);
        (result.form, result.ty) = (Form::Runtime(param), ty);
        self.body.function[param].flags = result.flags();
        result
    }

    pub(super) fn conditional(
        &mut self,
        at: At,
        condition: Id<Expression>,
        operands: [Id<Expression>; 2],
    ) -> Result<Rvalue> {
        let (condition_at, condition) =
            (self.tree.expressions[condition].at, self.rvalue_at(condition)?);
        let condition = self.coerce(condition_at, condition, Type::BOOL)?;
        if let Some(truth) = self.decided(condition) {
            let [taken, other] = if truth == 0 { [operands[1], operands[0]] } else { operands };
            let (value, other) =
                (self.rvalue_at(taken)?, self.unreached(|this| this.rvalue_at(other))?);
            let ty = self.common_type(at, value.ty, other.ty)?;
            let value = if value.ty == ty { value } else { self.coerce(at, value, ty)? };
            return Ok(Rvalue { precision: value.precision.max(other.precision), ..value });
        }
        let (mut yes, mut no) = (self.arm(operands[0])?, self.arm(operands[1])?);
        let ty = self.common_type(at, yes.value.ty, no.value.ty)?;
        for arm in [&mut yes, &mut no].into_iter().filter(|arm| arm.value.ty != ty) {
            let origin = self.body.switch_to(arm.last);
            let converted = self.coerce(at, arm.value, ty);
            self.body.switch_to(origin);
            arm.value = converted?;
        }
        let is_constant =
            |arm: Arm| arm.first == arm.last && arm.value.is_from_constants && ty != Type::VOID;
        if let (Form::Bits(truth), true) = (condition.form, is_constant(yes) && is_constant(no)) {
            let taken = if truth == 0 { no } else { yes };
            self.body.absorb(taken.first);
            return Ok(Rvalue {
                precision: yes.value.precision.max(no.value.precision),
                ..taken.value
            });
        }
        let is_vector = ty.component().is_some() && ty.columns() == 1;
        if !(is_vector && self.is_trivial(yes) && self.is_trivial(no)) {
            return Ok(self.branch(condition, [Ok(yes), Ok(no)], ty));
        }
        self.body.absorb(yes.first);
        self.body.absorb(no.first);
        let condition = self.splat(condition, ty.rows());
        Ok(self.alu(Alu::Select, ty, &[condition, yes.value, no.value]))
    }

    /// The type of a `?:` whose branches have these types.
    fn common_type(&mut self, at: At, a: Type, b: Type) -> Result<Type> {
        let Some(ty) =
            self.distance(a, b).and(Some(b)).or_else(|| self.distance(b, a).and(Some(a)))
        else {
            fail!(
                self,
                at,
                "the branches have the types `{}` and `{}`",
                self.name_of(a),
                self.name_of(b)
            );
        };
        if self.is_opaque(ty) {
            fail!(self, at, "`?:` cannot choose between values of type `{}`", self.name_of(ty));
        }
        Ok(ty)
    }
}
