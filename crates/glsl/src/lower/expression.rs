//! Expressions. Operands are evaluated from left to right.

use raddle_ir::intrinsic::availability::{Availability, Extension};
use raddle_ir::{Alu, Block, Control, Edge, Intrinsic, Op, Scalar, Terminator, Type, TypeData};
use smallvec::SmallVec;

use super::Lowerer;
use super::place::{Place, Root, Swizzle, Term};
use super::scope::Meaning;
use super::value::{Form, Precision, Rvalue};
use crate::ast::{At, Expression, ExpressionKind as E, Id, Keywords};
use crate::message::{Reported, Result};
use crate::symbol::Symbol;
use crate::token::Kind;
use crate::word::Keyword;
use crate::{limit, literal};

/// An operand that is evaluated only sometimes, in blocks of its own.
#[derive(Clone, Copy)]
struct Arm {
    first: Block,
    last: Block,
    value: Rvalue,
}

impl Lowerer<'_> {
    #[inline]
    pub(super) fn rvalue(&mut self, expression: &Expression) -> Result<Rvalue> {
        if let E::Literal(scalar, bits) = expression.kind {
            return Ok(Rvalue::literal(scalar, bits));
        }
        let term = self.term(expression)?;
        self.read(expression.at, term)
    }

    #[inline]
    pub(super) fn rvalue_at(&mut self, id: Id<Expression>) -> Result<Rvalue> {
        self.rvalue(&self.tree.expressions[id])
    }

    #[inline]
    fn term_at(&mut self, id: Id<Expression>) -> Result<Term> {
        self.term(&self.tree.expressions[id])
    }

    pub(super) fn term(&mut self, expression: &Expression) -> Result<Term> {
        let at = expression.at;
        let value = match expression.kind {
            E::Name(name) => return self.name(at, name),
            E::Index(base, index) => return self.index(at, base, index),
            E::Field(base, name) => return self.field(at, base, name),
            E::NonUniform(inner) => return self.non_uniform(at, inner),
            E::Literal(scalar, bits) => Ok(Rvalue::literal(scalar, bits)),
            E::Unary(operator, operand) => {
                self.rvalue_at(operand).and_then(|it| self.unary(at, operator, it))
            }
            E::Binary(..) => self.chain(expression),
            E::Assign(operator, target, value) => self.assign(at, operator, target, value),
            E::Step { operator, is_prefix, target } => {
                self.increment(at, operator, is_prefix, target)
            }
            E::Conditional(condition, yes, no) => self.conditional(at, condition, [yes, no]),
            E::Length(base) => self.length(at, base),
            E::Call(name, arguments) => self.call(at, name, arguments),
            E::Construct(ty, arguments) => {
                self.named_type(ty).and_then(|ty| self.construct(at, ty, arguments))
            }
            E::String(quoted) => self.string_literal(at, quoted),
            E::Braces(_) | E::Named(..) | E::Type(_) | E::Missing => {
                Err(self.error(at, "expected a value".into()))
            }
        };
        value.map(Term::Value)
    }

    fn string_literal(&mut self, at: At, quoted: Symbol) -> Result<Rvalue> {
        let providers = &[Extension::EXT_debug_printf, Extension::EXT_spirv_intrinsics];
        self.require(at, "a string", &Availability::under(providers))?;
        if self.text(quoted).len() > limit::PARTS {
            fail!(self, at, "a string can have at most {} bytes", limit::PARTS);
        }
        Ok(self.string(&literal::string(self.text(quoted))))
    }

    #[inline]
    pub(super) fn name(&mut self, at: At, name: Symbol) -> Result<Term> {
        match self.scopes.get(name).map(|binding| &binding.meaning) {
            Some(&Meaning::Term(Term::Place(place))) if place.implicit.is_some() => {
                Ok(Term::Place(self.settled(place)))
            }
            Some(&Meaning::Term(term)) => Ok(term),
            _ => self.builtin_name(at, name),
        }
    }

    /// Binary operators. The left operands may nest without limit, so they are walked in a loop.
    fn chain(&mut self, whole: &Expression) -> Result<Rvalue> {
        let (tree, mut expression, mut pending) = (self.tree, whole, SmallVec::<[_; 4]>::new());
        while let E::Binary(operator, left, right) = expression.kind {
            pending.push((expression.at, operator, right));
            expression = &tree.expressions[left];
        }
        let mut left = self.rvalue(expression)?;
        for &(at, operator, right) in pending.iter().rev() {
            left = match operator {
                Kind::And | Kind::Or => self.short_circuit(at, operator, left, right)?,
                Kind::Comma => self.rvalue_at(right)?,
                _ => {
                    let right = self.rvalue_at(right)?;
                    self.locate(at);
                    self.require_arithmetic(at, left.ty)?;
                    self.require_arithmetic(at, right.ty)?;
                    self.binary(at, operator, left, right)?
                }
            };
        }
        Ok(left)
    }

    fn assign(
        &mut self,
        at: At,
        operator: Kind,
        target: Id<Expression>,
        value: Id<Expression>,
    ) -> Result<Rvalue> {
        let target = self.term_at(target).and_then(|term| self.writable(at, term));
        let (mut value, place) = (self.rvalue_at(value)?, target?);
        self.locate(at);
        if operator != Kind::Assign {
            let old = self.load(at, &place)?;
            let new = self.binary(at, operator, old, value)?;
            if new.ty != place.ty {
                return Err(self.no_assignment(at, operator, [place.ty, value.ty, new.ty]));
            }
            value = new;
        }
        let mut value = self.coerce(at, value, place.ty)?;
        if self.options.inverts_y && operator == Kind::Assign {
            value = self.flipped(&place, value);
        }
        self.store(at, &place, value)?;
        Ok(self.as_assigned(value, &place))
    }

    #[cold]
    fn no_assignment(&mut self, at: At, operator: Kind, types: [Type; 3]) -> Reported {
        let (text, [left, right, result]) =
            (operator.spelling().unwrap_or_default(), types.map(|it| self.name_of(it)));
        self.error(
            at,
            format!("`{left} {text} {right}` is a `{result}`, which a `{left}` cannot hold"),
        )
    }

    /// The value of an assignment, which is not a constant expression whatever was assigned.
    fn as_assigned(&mut self, value: Rvalue, place: &Place) -> Rvalue {
        Rvalue {
            form: Form::Runtime(self.operand(value)),
            precision: place.precision,
            is_from_constants: false,
            ..value
        }
    }

    fn increment(
        &mut self,
        at: At,
        operator: Kind,
        is_prefix: bool,
        target: Id<Expression>,
    ) -> Result<Rvalue> {
        let place = self.term_at(target).and_then(|term| self.writable(at, term))?;
        let old = self.load(at, &place)?;
        let one = match old.ty.component() {
            Some(scalar) if scalar != Scalar::Bool => Rvalue::number(scalar, 1),
            None if self.as_reference(old.ty).is_some() => Rvalue::u32(1),
            _ => fail!(
                self,
                at,
                "`{}` does not apply to `{}`",
                operator.spelling().unwrap_or_default(),
                self.name_of(old.ty)
            ),
        };
        let new = self.binary(
            at,
            if operator == Kind::Increment { Kind::Plus } else { Kind::Minus },
            old,
            one,
        )?;
        self.store(at, &place, new)?;
        Ok(if is_prefix { new } else { old })
    }

    pub(super) fn condition(&mut self, expression: &Expression) -> Result<Rvalue> {
        let value = self.rvalue(expression)?;
        self.coerce(expression.at, value, Type::BOOL)
    }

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

    fn short_circuit(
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
            is_from_constants: condition.is_from_constants,
            ..Rvalue::VOID
        };
        let edges = ways.map(|way| {
            let value = way.map_or_else(|value| value, |arm| arm.value);
            result.precision = result.precision.max(value.precision);
            result.is_non_uniform |= value.is_non_uniform;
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
        Rvalue { form: Form::Runtime(self.body.function.add_param(merge, ty)), ty, ..result }
    }

    fn conditional(
        &mut self,
        at: At,
        condition: Id<Expression>,
        operands: [Id<Expression>; 2],
    ) -> Result<Rvalue> {
        let condition = self.condition(&self.tree.expressions[condition])?;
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
            return Ok(taken.value);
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

    fn non_uniform(&mut self, at: At, inner: Id<Expression>) -> Result<Term> {
        let value = match self.term_at(inner)? {
            Term::Place(place) if self.is_opaque(place.ty) || self.contents(place.ty).has_block => {
                return Ok(Term::Place(Place {
                    keywords: place.keywords.or(Keywords::of(&[Keyword::NonUniform])),
                    ..place
                }));
            }
            term => Rvalue { is_non_uniform: true, ..self.read(at, term)? },
        };
        if value.ty == Type::VOID {
            fail!(self, at, "expected a value");
        }
        let stays = value.is_constant() || self.is_opaque(value.ty);
        Ok(Term::Value(if stays {
            value
        } else {
            self.emit(Op::Intrinsic(Intrinsic::CopyObject), value.ty, &[value])
        }))
    }

    fn index(&mut self, at: At, base: Id<Expression>, index: Id<Expression>) -> Result<Term> {
        let mut base = self.term_at(base)?;
        if self.as_reference(base.ty()).is_some() {
            base = Term::Value(self.read(at, base)?);
        }
        let (index_at, index) = (self.tree.expressions[index].at, self.rvalue_at(index)?);
        if !index.ty.as_scalar().is_some_and(Scalar::is_int) {
            fail!(self, index_at, "an index must be an integer, not `{}`", self.name_of(index.ty));
        }
        let length = match (self.module.types.get(base.ty()), base) {
            (TypeData::Vector(_, count) | TypeData::Matrix { columns: count, .. }, _) => {
                Some(count.into())
            }
            (TypeData::Array { length, .. }, _) => {
                length.and_then(|length| self.module.constants.bits(length))
            }
            (TypeData::CooperativeMatrix { .. }, _) => None,
            (TypeData::Pointer(..), Term::Value(reference)) => {
                return self.binary(at, Kind::Plus, reference, index).map(Term::Value);
            }
            _ => fail!(self, at, "`{}` cannot be indexed", self.name_of(base.ty())),
        };
        let known = index.integer();
        if let Some(known) =
            known.filter(|&it| !(0..length.unwrap_or(1 << 31) as i64).contains(&it))
        {
            fail!(
                self,
                index_at,
                "the index {known} is out of range for `{}`",
                self.name_of(base.ty())
            );
        }
        // SPIR-V reads every index as signed.
        let is_narrow = index.ty.as_scalar().is_some_and(|scalar| scalar.bits() < 32);
        let index = if is_narrow { self.convert(index, Scalar::I32) } else { index };
        match (base, known) {
            (Term::Place(place), _) => self.index_place(at, place, index).map(Term::Place),
            (Term::Value(value), Some(known)) if length.is_some() => {
                Ok(Term::Value(self.extract(value, known as u32)))
            }
            (Term::Value(value), _) => self.index_value(at, value, index).map(Term::Value),
        }
    }

    fn index_place(&mut self, at: At, place: Place, mut index: Rvalue) -> Result<Place> {
        if let Some(id) = place.implicit {
            self.note_index(at, id, index.integer())?;
        }
        if let Some(swizzle) = place.swizzle {
            let components: SmallVec<[u64; 4]> =
                swizzle.components().iter().map(|&it| it.into()).collect();
            index = match index.integer() {
                Some(known) => Rvalue::u32(components[known as usize] as u32),
                None => {
                    let table =
                        self.join_components(place.ty.with_component(Scalar::U32), &components);
                    self.index_value(at, table, index)?
                }
            };
        }
        Ok(self.element(place, index))
    }

    fn index_value(&mut self, at: At, value: Rvalue, index: Rvalue) -> Result<Rvalue> {
        if let TypeData::Vector(scalar, _) = self.module.types.get(value.ty) {
            let op = Op::Intrinsic(Intrinsic::VectorExtractDynamic);
            return Ok(self.emit_with(value.precision, op, Type::scalar(scalar), &[value, index]));
        }
        let whole = self.spill(at, value)?;
        let part = self.element(whole, index);
        Ok(Rvalue {
            is_from_constants: value.is_from_constants && index.is_from_constants,
            ..self.load(at, &part)?
        })
    }

    fn field(&mut self, at: At, base: Id<Expression>, name: Symbol) -> Result<Term> {
        let mut base = self.term_at(base)?;
        if base.ty().component().is_some() {
            return self.swizzle(at, base, self.text(name));
        }
        if self.as_reference(base.ty()).is_some() {
            let keywords =
                if let Term::Place(place) = base { place.keywords } else { Keywords::default() };
            let reference = self.read(at, base)?;
            let Some(block) = self.dereference(reference, keywords) else {
                fail!(
                    self,
                    at,
                    "`{}` is declared, but its members are not",
                    self.name_of(reference.ty)
                );
            };
            base = Term::Place(block);
        }
        let members =
            self.as_struct(base.ty()).map_or(&[][..], |handle| &self.structs[handle].members);
        let Some(index) = members.iter().position(|member| member.name == name) else {
            let names: Vec<_> = members.iter().map(|member| self.text(member.name)).collect();
            self.error(
                at,
                format!("`{}` has no member `{}`", self.name_of(base.ty()), self.text(name)),
            );
            return Err(self.suggest(self.text(name), names));
        };
        let (builtin, precision) = (members[index].builtin, members[index].precision);
        if let Some(row) = builtin {
            self.use_builtin(at, row)?;
        }
        Ok(match base {
            Term::Place(place) => {
                let member = self.member(place, index);
                Term::Place(self.settled(member))
            }
            Term::Value(value) => {
                Term::Value(self.extract(Rvalue { precision, ..value }, index as u32))
            }
        })
    }

    fn swizzle(&mut self, at: At, base: Term, letters: &str) -> Result<Term> {
        let ty = base.ty();
        let (mut swizzle, mut sets) =
            (Swizzle { components: [0; 4], len: letters.len() as u8 }, 0u8);
        for (position, letter) in letters.bytes().enumerate() {
            let found = b"xyzwrgbastpq".iter().position(|&it| it == letter);
            let Some(found) = found.filter(|_| position < 4 && ty.columns() == 1) else {
                fail!(self, at, "`{}` has no member `{letters}`", self.name_of(ty));
            };
            if found as u32 % 4 >= ty.rows() {
                fail!(self, at, "`{}` has no component `{}`", self.name_of(ty), char::from(letter));
            }
            swizzle.components[position] = found as u8 % 4;
            sets |= 1 << (found / 4);
        }
        if !sets.is_power_of_two() {
            fail!(
                self,
                at,
                "a swizzle takes its letters from just one of `xyzw`, `rgba` and `stpq`"
            );
        }
        let place = match base {
            Term::Place(place) if ty.rows() > 1 => place,
            _ if ty.rows() == 1 && swizzle.len == 1 => return Ok(base),
            _ => {
                let value = self.read(at, base)?;
                return Ok(Term::Value(self.shuffle(value, swizzle.components())));
            }
        };
        if let Some(outer) = place.swizzle {
            swizzle.components =
                swizzle.components.map(|component| outer.components[usize::from(component)]);
        }
        let (ty, rows) = (
            Type::vector(ty.component().ok_or(Reported)?, swizzle.len.into()),
            place.stored.rows(),
        );
        Ok(Term::Place(match swizzle.components() {
            &[only] => self.step(place, Rvalue::u32(only.into()), ty),
            all if all.iter().copied().eq(0..rows as u8) => Place { ty, swizzle: None, ..place },
            _ => Place { ty, swizzle: Some(swizzle), ..place },
        }))
    }

    fn length(&mut self, at: At, base: Id<Expression>) -> Result<Rvalue> {
        let base = self.term_at(base)?;
        let length = match (self.module.types.get(base.ty()), base) {
            (TypeData::Vector(_, count) | TypeData::Matrix { columns: count, .. }, _) => {
                Rvalue::u32(count)
            }
            (TypeData::Array { length: Some(length), .. }, _) => self.rvalue_of(length),
            (TypeData::Array { .. }, Term::Place(place)) => self.run_time_length(at, place)?,
            (TypeData::CooperativeMatrix { .. }, _) => {
                let ty = Rvalue::runtime(self.body.function.leaf(Op::Undef, base.ty()), base.ty());
                self.intrinsic(Intrinsic::CooperativeMatrixLengthKHR, Type::U32, &[ty])
            }
            _ => fail!(self, at, "`{}` has no length", self.name_of(base.ty())),
        };
        Ok(self.convert(length, Scalar::I32))
    }

    /// The length of the array that ends a buffer.
    fn run_time_length(&mut self, at: At, array: Place) -> Result<Rvalue> {
        let last = array.last_step.checked_sub(1).map(|index| self.steps[index as usize]);
        let (Root::Global(global), Some(last), None) = (array.root, last, array.implicit) else {
            fail!(self, at, "the length of this array is not known");
        };
        let variable = self.module.types.pointee(self.module.globals[global].ty).ok_or(Reported)?;
        let block = Place { last_step: last.previous, stored: self.innermost(variable), ..array };
        let operands =
            [self.address(&block), Rvalue::immediate(last.index.integer().ok_or(Reported)? as u32)];
        Ok(self.intrinsic(Intrinsic::ArrayLength, Type::U32, &operands))
    }
}
