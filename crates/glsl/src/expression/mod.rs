//! Walks expressions: looks up their names, checks their types, and has `emit` lower them.
//! Operands are evaluated from left to right.

mod access;
mod call;
mod conditional;
mod constant;
mod constructor;
mod name;
mod recursion;

use raddle_glsl_tables::availability::Extension;
use raddle_ir::{Intrinsic, Op, Scalar, Type};
use smallvec::SmallVec;

use crate::builtin::variable::invert_y;
use crate::context::Context;
use crate::emit::{Emitter, FunctionBuilder};
use crate::interface::Interface;
use crate::limit;
use crate::linkage::Linkage;
use crate::scope::Scopes;
use crate::syntax::{
    At, Expression, ExpressionKind as E, Id, Keyword, Kind, Reported, Result, Symbol, literal,
};
use crate::types::Types;
use crate::value::{Form, Place, Rvalue, Sharing, Term};

/// Borrows the parts of a stage that lowering an expression needs.
pub(crate) struct Expressions<'s, 'a> {
    pub(crate) cx: &'s mut Context<'a>,
    pub(crate) types: &'s mut Types,
    pub(crate) interface: &'s mut Interface,
    pub(crate) builder: &'s mut FunctionBuilder,
    pub(crate) scopes: &'s mut Scopes,
    pub(crate) linkage: &'s mut dyn Linkage,
}

/// Expressions that are yet to be visited.
type Pending<'a> = SmallVec<[&'a Expression; 8]>;

impl<'a> Expressions<'_, 'a> {
    fn emit(&mut self) -> Emitter<'_, 'a> {
        Emitter { cx: self.cx, types: self.types, interface: self.interface, builder: self.builder }
    }

    fn node(&self, id: Id<Expression>) -> &'a Expression {
        &self.cx.tree.expressions[id]
    }

    /// What an expression stands for. If that is a place, it has not been read.
    #[inline]
    pub(crate) fn term(&mut self, expression: &Expression) -> Result<Term> {
        let at = expression.at;
        match expression.kind {
            E::Name(name) => self.name(at, name),
            E::Index(base, index) => self.index(at, self.node(base), self.node(index)),
            E::Field(base, name) => self.field(at, self.node(base), name),
            E::NonUniform(inner) => self.non_uniform(at, self.node(inner)),
            _ => self.rvalue(expression).map(Term::Value),
        }
    }

    /// The value of an expression.
    #[inline]
    pub(crate) fn rvalue(&mut self, expression: &Expression) -> Result<Rvalue> {
        self.evaluate(expression, true)
    }

    /// Like [`Self::rvalue`], but it reads even `writeonly` memory. glslc checks that qualifier
    /// only for the operands of operators and constructors, and for what is assigned.
    #[inline]
    pub(crate) fn rvalue_anyway(&mut self, expression: &Expression) -> Result<Rvalue> {
        self.evaluate(expression, false)
    }

    /// Each arm ends in a call, which so builds the value where the caller wants it. Copying one that
    /// has just been built would stall the processor.
    #[inline(never)]
    fn evaluate(&mut self, expression: &Expression, heeds_writeonly: bool) -> Result<Rvalue> {
        let at = expression.at;
        match expression.kind {
            E::Name(_) | E::Index(..) | E::Field(..) | E::NonUniform(_) => {
                match &self.term(expression) {
                    Ok(term) if heeds_writeonly => self.emit().read(at, term),
                    Ok(term) => self.emit().read_anyway(at, term),
                    Err(Reported) => Err(Reported),
                }
            }
            E::Literal(scalar, bits) => Ok(self.types.constants.literal(self.cx, scalar, bits)),
            E::String(quoted) => self.string(at, quoted),
            E::Unary(operator, operand) => {
                let operand = self.rvalue(self.node(operand))?;
                self.emit().unary(at, operator, operand)
            }
            E::Binary(..) => self.binary_chain(expression),
            E::Assign(operator, target, value) => {
                self.assign(at, operator, self.node(target), self.node(value))
            }
            E::Step { operator, is_prefix, target } => {
                self.increment(at, operator, is_prefix, self.node(target))
            }
            E::Conditional(condition, yes, no) => {
                self.conditional(at, self.node(condition), self.node(yes), self.node(no))
            }
            E::Length(base) => self.length(at, self.node(base)),
            E::Call(name, arguments) => self.call(at, name, arguments),
            E::Super(word, name, arguments) => {
                self.super_call(at, self.node(word), name, arguments)
            }
            E::Construct(ty, arguments) => {
                let ty = self.constructor_type(ty)?;
                self.construct(at, ty, arguments)
            }
            E::Braces(_) | E::Named(..) | E::Type(_) | E::Missing => {
                fail!(self.cx, at, "expected a value")
            }
        }
    }

    /// The value of the condition of a statement.
    pub(crate) fn condition(&mut self, expression: &Expression) -> Result<Rvalue> {
        let value = self.rvalue_anyway(expression)?;
        self.emit().coerce(expression.at, value, Type::BOOL)
    }

    /// The place that an expression stands for, which must be writable.
    fn target(&mut self, at: At, expression: &Expression) -> Result<Place> {
        let term = self.term(expression)?;
        self.emit().writable(at, &term)
    }

    #[cold]
    fn string(&mut self, at: At, quoted: Symbol) -> Result<Rvalue> {
        let providers = &[Extension::EXT_debug_printf, Extension::EXT_spirv_intrinsics];
        self.cx.require_extension(at, "a string", providers)?;
        let quoted = self.cx.text(quoted);
        if quoted.len() > limit::PARTS {
            fail!(self.cx, at, "a string can have at most {} bytes", limit::PARTS);
        }
        Ok(self.types.constants.string(&literal::string(quoted)))
    }

    /// Binary operators. In `a + b + c + ...` the left operands nest without limit, so they are
    /// walked in a loop.
    #[inline(never)]
    fn binary_chain(&mut self, whole: &Expression) -> Result<Rvalue> {
        let mut pending = Pending::new();
        let mut first = whole;
        let mut is_discarded = false;
        while let E::Binary(operator, left, _) = first.kind {
            pending.push(first);
            first = self.node(left);
            is_discarded = operator == Kind::Comma;
        }
        let mut left = if is_discarded { self.rvalue_anyway(first)? } else { self.rvalue(first)? };
        while let Some(&Expression { at, kind: E::Binary(operator, _, right) }) = pending.pop() {
            let right = self.node(right);
            left = match operator {
                Kind::And | Kind::Or => self.short_circuit(at, operator, left, right)?,
                Kind::Comma => self.rvalue_anyway(right)?,
                _ => {
                    let right = self.rvalue(right)?;
                    self.builder.locate(self.cx, at);
                    self.cx.require_arithmetic(at, left.ty)?;
                    self.cx.require_arithmetic(at, right.ty)?;
                    self.emit().binary(at, operator, left, right)?
                }
            };
        }
        Ok(left)
    }

    /// `=`, or a compound assignment with this operator.
    #[inline(never)]
    fn assign(
        &mut self,
        at: At,
        operator: Kind,
        target: &Expression,
        value: &Expression,
    ) -> Result<Rvalue> {
        // An error in the target does not hide one in the value.
        let target = self.target(at, target);
        let mut value = self.rvalue(value)?;
        let place = &target?;
        self.builder.locate(self.cx, at);

        let mut emit = self.emit();
        if operator == Kind::Assign {
            value = emit.coerce(at, value, place.ty)?;
            if emit.cx.options.inverts_y {
                value = invert_y(&mut emit, place, value);
            }
        } else {
            let old = emit.load(at, place)?;
            let new = emit.binary(at, operator, old, value)?;
            if new.ty != place.ty {
                let left = emit.types.name_of(place.ty);
                let right = emit.types.name_of(value.ty);
                let result = emit.types.name_of(new.ty);
                fail!(
                    emit.cx,
                    at,
                    "`{left} {operator} {right}` is a `{result}`, which a `{left}` cannot hold"
                );
            }
            value = new;
        }
        emit.store(at, place, value)?;

        // The result has the qualifiers of the target, and is never a constant expression.
        value.form = Form::Runtime(self.builder.operand(value));
        value.is_from_constants = false;
        value.precision = place.precision;
        value.is_non_uniform |= place.keywords.has(Keyword::NonUniform);
        if place.ty.component().is_none() {
            value.sharing |= Sharing::of(place.keywords);
        }
        Ok(value)
    }

    /// `++` or `--`.
    #[inline(never)]
    fn increment(
        &mut self,
        at: At,
        operator: Kind,
        is_prefix: bool,
        target: &Expression,
    ) -> Result<Rvalue> {
        let place = self.target(at, target)?;
        let mut emit = self.emit();
        let old = emit.read(at, &Term::Place(place))?;
        let one = match old.ty.component() {
            Some(scalar) if scalar != Scalar::Bool => Rvalue::number(scalar, 1),
            None if emit.types.is_reference(old.ty) => Rvalue::u32(1),
            _ => return Err(emit.no_unary_operator(at, operator, old.ty)),
        };
        let operator = if operator == Kind::Increment { Kind::Plus } else { Kind::Minus };
        let new = emit.binary(at, operator, old, one)?;
        emit.store(at, &place, new)?;
        Ok(if is_prefix { new } else { old })
    }

    /// `nonuniformEXT(inner)`.
    #[cold]
    fn non_uniform(&mut self, at: At, inner: &Expression) -> Result<Term> {
        let term = self.term(inner)?;
        // A descriptor stays a place, so that the accesses through it are marked.
        if let Term::Place(place) = term
            && (self.types.is_opaque(place.ty) || self.types.summary(place.ty).has_block)
        {
            return Ok(Term::Place(Place {
                keywords: place.keywords.with(Keyword::NonUniform),
                ..place
            }));
        }
        let mut value = Rvalue { is_non_uniform: true, ..self.emit().read(at, &term)? };
        if value.ty == Type::VOID {
            fail!(self.cx, at, "expected a value");
        }
        // The decoration needs an instruction of its own to stand on.
        if !value.is_constant() && !self.types.is_opaque(value.ty) {
            value = self.emit().op(Op::Intrinsic(Intrinsic::CopyObject), value.ty, &[value]);
        }
        Ok(Term::Value(value))
    }
}
