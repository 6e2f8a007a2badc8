//! `&&`, `||` and `?:`, whose operands are evaluated only sometimes.
//!
//! Such an operand is lowered into blocks of its own. If it turns out to be short and harmless, it
//! is moved into the current block and evaluated always. This if-conversion saves a branch.

use raddle_ir::spirv::StorageClass;
use raddle_ir::{Alu, Block, Control, Edge, Op, Scalar, Terminator, Type, TypeData, Value};

use super::Expressions;
use crate::syntax::{At, Expression, Kind, Result};
use crate::types::distance;
use crate::value::{Form, Rvalue};

/// The most instructions in an operand that is evaluated even when its value is not wanted.
const MOST_SPECULATED: usize = 6;

/// An operand that has been lowered into the blocks from `first` to `last`.
#[derive(Clone, Copy)]
struct Arm {
    first: Block,
    last: Block,
    value: Rvalue,
}

/// One of the two ways that a branch can go.
#[derive(Clone, Copy)]
enum Way {
    Arm(Arm),
    /// Straight to the merge block, with this result.
    Value(Rvalue),
}

impl Expressions<'_, '_> {
    #[inline(never)]
    pub(super) fn short_circuit(
        &mut self,
        at: At,
        operator: Kind,
        left: Rvalue,
        right: &Expression,
    ) -> Result<Rvalue> {
        let is_and = operator == Kind::And;
        if let Some(truth) = self.cx.decided(left) {
            return if (truth != 0) == is_and { self.rvalue(right) } else { Ok(left) };
        }
        let right = self.arm(right)?;
        if [left.ty, right.value.ty] != [Type::BOOL; 2] {
            return Err(self.emit().no_binary_operator(at, operator, left.ty, right.value.ty));
        }
        if !self.may_speculate(right) {
            let skip = Way::Value(Rvalue::scalar(Scalar::Bool, (!is_and).into()));
            let ways = if is_and { [Way::Arm(right), skip] } else { [skip, Way::Arm(right)] };
            return Ok(self.branch(left, ways, Type::BOOL));
        }
        self.builder.absorb(right.first);
        if let Some(truth) = self.cx.decided(right.value) {
            return Ok(if (truth != 0) == is_and { left } else { right.value });
        }
        let alu = if is_and { Alu::And } else { Alu::Or };
        Ok(self.emit().alu(alu, Type::BOOL, &[left, right.value]))
    }

    /// `condition ? yes : no`.
    #[inline(never)]
    pub(super) fn conditional(
        &mut self,
        at: At,
        condition: &Expression,
        yes: &Expression,
        no: &Expression,
    ) -> Result<Rvalue> {
        let value = self.rvalue(condition)?;
        let condition = self.emit().coerce(condition.at, value, Type::BOOL)?;
        match self.cx.decided(condition) {
            Some(0) => return self.taken_operand(at, no, yes),
            Some(_) => return self.taken_operand(at, yes, no),
            None => {}
        }
        let mut yes = self.arm(yes)?;
        let mut no = self.arm(no)?;
        let ty = self.common_type(at, yes.value.ty, no.value.ty)?;
        self.convert_arm(at, &mut yes, ty)?;
        self.convert_arm(at, &mut no, ty)?;

        // If all three are constant, the result must be a constant expression too.
        let is_constant = |arm: Arm| arm.first == arm.last && arm.value.is_from_constants;
        if let Form::Bits(truth) = condition.form
            && ty != Type::VOID
            && is_constant(yes)
            && is_constant(no)
        {
            let taken = if truth == 0 { no } else { yes };
            self.builder.absorb(taken.first);
            return Ok(Rvalue {
                precision: yes.value.precision.max(no.value.precision),
                ..taken.value
            });
        }
        let is_scalar_or_vector = ty.component().is_some() && ty.columns() == 1;
        if !(is_scalar_or_vector && self.may_speculate(yes) && self.may_speculate(no)) {
            return Ok(self.branch(condition, [Way::Arm(yes), Way::Arm(no)], ty));
        }
        self.builder.absorb(yes.first);
        self.builder.absorb(no.first);
        let condition = self.emit().splat(condition, ty.rows());
        Ok(self.emit().alu(Alu::Select, ty, &[condition, yes.value, no.value]))
    }

    /// The value of a `?:` that a constant decides. The other operand still affects its type.
    fn taken_operand(&mut self, at: At, taken: &Expression, other: &Expression) -> Result<Rvalue> {
        let value = self.rvalue(taken)?;
        let detour = self.builder.begin_detour();
        let other = self.rvalue(other);
        self.builder.end_detour(detour);
        let other = other?;
        let ty = self.common_type(at, value.ty, other.ty)?;
        let value = self.emit().coerce(at, value, ty)?;
        Ok(Rvalue { precision: value.precision.max(other.precision), ..value })
    }

    /// The type of a `?:` whose branches have these types.
    fn common_type(&mut self, at: At, first: Type, second: Type) -> Result<Type> {
        let ty = if distance(self.cx, first, second).is_some() {
            second
        } else if distance(self.cx, second, first).is_some() {
            first
        } else {
            let first = self.types.name_of(first);
            let second = self.types.name_of(second);
            fail!(self.cx, at, "the branches have the types `{first}` and `{second}`");
        };
        if self.types.is_opaque(ty) {
            fail!(
                self.cx,
                at,
                "`?:` cannot choose between values of type `{}`",
                self.types.name_of(ty)
            );
        }
        Ok(ty)
    }

    /// Lowers an operand into new blocks, and leaves the current block open.
    fn arm(&mut self, expression: &Expression) -> Result<Arm> {
        let first = self.builder.add_block();
        let origin = self.builder.switch_to(first);
        let value = self.rvalue(expression);
        let last = self.builder.switch_to(origin);
        Ok(Arm { first, last, value: value? })
    }

    fn convert_arm(&mut self, at: At, arm: &mut Arm, ty: Type) -> Result<()> {
        if arm.value.ty != ty {
            let origin = self.builder.switch_to(arm.last);
            let converted = self.emit().coerce(at, arm.value, ty);
            self.builder.switch_to(origin);
            arm.value = converted?;
        }
        Ok(())
    }

    /// Whether an arm is short, and harmless to evaluate when its value is not wanted.
    fn may_speculate(&self, arm: Arm) -> bool {
        use StorageClass::{Function, Input, Private};
        let function = &self.builder.function;
        let insts = &function.blocks[arm.first].insts;
        let is_harmless = |&inst: &Value| match (function[inst].op, function.args(inst)) {
            (Op::Alu(Alu::SDiv | Alu::UDiv | Alu::SMod | Alu::UMod), _) => false,
            (Op::Alu(_) | Op::Extract | Op::Shuffle | Op::Construct, _) => true,
            (Op::Access, [_, indices @ ..]) => {
                indices.iter().all(|&index| function.literal(index).is_some())
            }
            // The condition may be what keeps a pointer from elsewhere in range.
            (Op::Load, &[pointer]) => {
                let is_in_range = function[pointer].op.is_leaf() || insts.contains(&pointer);
                let is_private = matches!(
                    self.types.get(function[pointer].ty),
                    TypeData::Pointer(Function | Private | Input, _)
                );
                is_in_range && is_private && function[inst].ty.component().is_some()
            }
            _ => false,
        };
        arm.first == arm.last && insts.len() <= MOST_SPECULATED && insts.iter().all(is_harmless)
    }

    /// Takes the first way if `condition` holds, and else the second. Returns the value of that
    /// way.
    fn branch(&mut self, condition: Rvalue, [yes, no]: [Way; 2], ty: Type) -> Rvalue {
        let merge = self.builder.add_block();
        let mut result = Rvalue {
            ty,
            is_non_uniform: condition.is_non_uniform,
            is_from_constants: condition.is_from_constants,
            ..Rvalue::VOID
        };
        let edges =
            [self.edge_into(yes, merge, &mut result), self.edge_into(no, merge, &mut result)];
        let condition = self.builder.operand(condition);
        self.builder.set_selection_merge(self.builder.block, merge, Control::new());
        self.builder.end(Terminator::Branch(condition, edges), merge);
        if ty == Type::VOID {
            return Rvalue::VOID;
        }
        let param = self.builder.function.add_param(merge, ty);
        self.builder.function[param].flags = result.flags();
        Rvalue { form: Form::Runtime(param), ..result }
    }

    /// Leads a way to `merge`, and returns the edge that enters it. `result` inherits from its
    /// value.
    fn edge_into(&mut self, way: Way, merge: Block, result: &mut Rvalue) -> Edge {
        let (Way::Arm(Arm { value, .. }) | Way::Value(value)) = way;
        result.inherit(&value);
        result.precision = result.precision.max(value.precision);
        let edge = if result.ty == Type::VOID {
            merge.into()
        } else {
            Edge::new(merge, &[self.builder.operand(value)])
        };
        let Way::Arm(arm) = way else { return edge };
        self.builder.set_terminator(arm.last, Terminator::Jump(edge));
        arm.first.into()
    }
}
