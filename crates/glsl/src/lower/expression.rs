//! Expressions. Operands are evaluated from left to right.

use raddle_glsl_tables::availability::{Availability, Extension};
use raddle_ir::spirv::StorageClass;
use raddle_ir::{Intrinsic, Op, Scalar, Type};
use smallvec::SmallVec;

use super::Lowerer;
use super::memory::Sharing;
use super::place::{Place, Term};
use super::scope::Meaning;
use super::value::{Form, Rvalue};
use crate::ast::{At, Expression, ExpressionKind as E, Id, Keywords};
use crate::message::{Reported, Result};
use crate::symbol::Symbol;
use crate::token::Kind;
use crate::word::Keyword;
use crate::{limit, literal};

impl Lowerer<'_> {
    #[inline]
    pub(super) fn rvalue(&mut self, expression: &Expression) -> Result<Rvalue> {
        if let E::Literal(scalar, bits) = expression.kind {
            return Ok(self.literal(scalar, bits));
        }
        let term = self.term(expression)?;
        self.read(expression.at, term)
    }

    #[inline]
    pub(super) fn rvalue_at(&mut self, id: Id<Expression>) -> Result<Rvalue> {
        self.rvalue(&self.tree.expressions[id])
    }

    /// As [`Self::rvalue`], but even of `writeonly` memory. glslc checks only the operands of
    /// operators and constructors, and what is assigned.
    #[inline]
    pub(super) fn any_rvalue(&mut self, expression: &Expression) -> Result<Rvalue> {
        let term = self.term(expression)?;
        self.read_anyway(expression.at, term)
    }

    #[inline]
    pub(super) fn any_rvalue_at(&mut self, id: Id<Expression>) -> Result<Rvalue> {
        self.any_rvalue(&self.tree.expressions[id])
    }

    #[inline]
    pub(super) fn term_at(&mut self, id: Id<Expression>) -> Result<Term> {
        self.term(&self.tree.expressions[id])
    }

    pub(super) fn term(&mut self, expression: &Expression) -> Result<Term> {
        let at = expression.at;
        let value = match expression.kind {
            E::Name(name) => return self.name(at, name),
            E::Index(base, index) => return self.index(at, base, index),
            E::Field(base, name) => return self.field(at, base, name),
            E::NonUniform(inner) => return self.non_uniform(at, inner),
            E::Literal(scalar, bits) => Ok(self.literal(scalar, bits)),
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
            Some(&Meaning::Term(Term::Place(place)))
                if place.implicit.is_some() || self.link.is_module() =>
            {
                Ok(Term::Place(self.present_place(at, name, place)))
            }
            Some(&Meaning::Term(term)) => Ok(term),
            _ => self.builtin_name(at, name),
        }
    }

    /// What has become of a variable: it may have got a size, and an output may hide an input.
    #[inline(never)]
    fn present_place(&mut self, at: At, name: Symbol, place: Place) -> Place {
        let output = (place.class == StorageClass::Input).then(|| self.local_output(at, name));
        self.settled(output.flatten().unwrap_or(place))
    }

    /// Binary operators. The left operands may nest without limit, so they are walked in a loop.
    fn chain(&mut self, whole: &Expression) -> Result<Rvalue> {
        let (tree, mut expression, mut pending) = (self.tree, whole, SmallVec::<[_; 4]>::new());
        while let E::Binary(operator, left, right) = expression.kind {
            pending.push((expression.at, operator, right));
            expression = &tree.expressions[left];
        }
        let mut left = match pending.last() {
            Some((_, Kind::Comma, _)) => self.any_rvalue(expression)?,
            _ => self.rvalue(expression)?,
        };
        for &(at, operator, right) in pending.iter().rev() {
            left = match operator {
                Kind::And | Kind::Or => self.short_circuit(at, operator, left, right)?,
                Kind::Comma => self.any_rvalue_at(right)?,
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
        let mut sharing = value.sharing;
        if place.ty.component().is_none() {
            sharing |= Sharing::of(place.keywords);
        }
        Rvalue {
            form: Form::Runtime(self.operand(value)),
            is_non_uniform: value.is_non_uniform || place.keywords.has(Keyword::NonUniform),
            sharing,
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
        let old = self.read(at, Term::Place(place))?;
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
        let value = self.any_rvalue(expression)?;
        self.coerce(expression.at, value, Type::BOOL)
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
}
