//! Expressions.

use raddle_ir::{Alu, Effect, Global, Scalar, Type};

use super::{Operands, Swizzle, Var};
use crate::text::{Text, concat};

#[derive(Clone, PartialEq)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub args: Operands,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Kind {
    Var(Var),
    Literal(Literal),
    /// The name of something that never changes.
    Name(Text),
    /// The name of something that may change. With a global, only stores to that global change it.
    /// Without one, it may alias any other such memory.
    Memory(Text, Option<Global>),
    /// Any value. Its assignment is not written.
    Undef,
    /// A statement that is one word and has side effects.
    Keyword(&'static str),
    /// An operator, before its one operand or between its two.
    Alu(Alu),
    /// `?:`, with the type of its result.
    Ternary(Type),
    /// If the name starts with a dot, this calls a method of the first operand.
    Call(Text, Effect),
    /// A constructor that only puts its operands together. The unit must have named its type, as for
    /// the next three.
    Build(Type),
    /// The same with braces, after the name of the type if the language wants one.
    List(Type),
    /// A constructor that converts its operand.
    Convert(Type),
    /// `(T)x`.
    Cast(Type),
    /// The address of a place, after this text.
    Address(Text),
    Field(Text),
    Swizzle(Swizzle),
    Index,
    /// The memory that a buffer reference points to. It is written as the reference.
    Deref,
    /// An argument that the call may change.
    Out,
}

/// A truth value, or a number that is finite and has no sign.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Literal {
    pub scalar: Scalar,
    pub bits: u64,
    /// What follows the digits.
    pub suffix: &'static str,
}

/// What an expression does with a variable.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    /// Replaces all of it.
    Write,
    /// May change some of it.
    Update,
}

impl From<Var> for Expr {
    fn from(var: Var) -> Self {
        Self::new(Kind::Var(var), [])
    }
}

impl From<Literal> for Expr {
    fn from(literal: Literal) -> Self {
        Self::new(Kind::Literal(literal), [])
    }
}

impl From<bool> for Expr {
    fn from(truth: bool) -> Self {
        Literal { scalar: Scalar::Bool, bits: truth.into(), suffix: "" }.into()
    }
}

impl Expr {
    #[inline]
    pub(crate) fn new(kind: Kind, args: impl IntoIterator<Item = Self>) -> Self {
        Self { kind, args: args.into_iter().collect() }
    }

    pub(crate) fn name(name: impl Into<Text>) -> Self {
        Self::new(Kind::Name(name.into()), [])
    }

    /// A call without effects.
    pub(crate) fn call(name: impl Into<Text>, args: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Kind::Call(name.into(), Effect::Pure), args)
    }

    pub(crate) fn method(
        self,
        name: &str,
        effect: Effect,
        args: impl IntoIterator<Item = Self>,
    ) -> Self {
        Self::new(Kind::Call(concat([".", name]), effect), [self].into_iter().chain(args))
    }

    pub(crate) fn address(self) -> Self {
        Self::new(Kind::Address("&".into()), [self])
    }

    pub(crate) fn prefix(self, operator: Alu) -> Self {
        Self::new(Kind::Alu(operator), [self])
    }

    pub(crate) fn infix(self, operator: Alu, right: Self) -> Self {
        Self::new(Kind::Alu(operator), [self, right])
    }

    pub(crate) fn field(self, name: impl Into<Text>) -> Self {
        Self::new(Kind::Field(name.into()), [self])
    }

    pub(crate) fn swizzle(self, components: impl IntoIterator<Item = u32>) -> Self {
        Self::new(Kind::Swizzle(components.into_iter().collect()), [self])
    }

    pub(crate) fn index(self, index: Self) -> Self {
        Self::new(Kind::Index, [self, index])
    }

    pub(crate) fn out(self) -> Self {
        Self::new(Kind::Out, [self])
    }

    pub(crate) fn is_name(&self, text: &str) -> bool {
        matches!(&self.kind, Kind::Name(name) if name == text)
    }

    /// Whether it is a literal of `int` or `uint` with this value.
    pub(crate) fn is_integer(&self, value: u64) -> bool {
        matches!(self.kind, Kind::Literal(Literal { scalar: Scalar::I32 | Scalar::U32, bits, .. }) if bits == value)
    }

    pub(crate) fn as_truth(&self) -> Option<bool> {
        match self.kind {
            Kind::Literal(Literal { scalar: Scalar::Bool, bits, .. }) => Some(bits != 0),
            _ => None,
        }
    }

    pub(crate) fn as_var(&self) -> Option<Var> {
        if let Kind::Var(var) = self.kind { Some(var) } else { None }
    }

    /// Whether it is a call, or a conversion, which is written like one.
    pub(crate) fn is_call(&self) -> bool {
        matches!(self.kind, Kind::Call(..) | Kind::Convert(_))
    }

    /// The negation of a `bool`, without a `!` where that is possible.
    pub(crate) fn negated(self) -> Self {
        match (&self.kind, self.opposite()) {
            (Kind::Alu(Alu::Not), _) => self.args[0].clone(),
            (Kind::Alu(Alu::And | Alu::Or), Some(dual)) => {
                Self::new(Kind::Alu(dual), self.args.iter().cloned().map(Self::negated))
            }
            (_, Some(opposite)) => Self { kind: Kind::Alu(opposite), ..self },
            _ => self.as_truth().map_or_else(|| self.prefix(Alu::Not), |truth| (!truth).into()),
        }
    }

    /// The operator of its negation, if that needs no `!` here or in an operand.
    fn opposite(&self) -> Option<Alu> {
        let is_plain = |arg: &Self| arg.kind == Kind::Alu(Alu::Not) || arg.opposite().is_some();
        match self.kind {
            Kind::Alu(Alu::And) => self.args.iter().all(is_plain).then_some(Alu::Or),
            Kind::Alu(Alu::Or) => self.args.iter().all(is_plain).then_some(Alu::And),
            Kind::Alu(Alu::Xor) => Some(Alu::Xnor),
            Kind::Alu(Alu::Xnor) => Some(Alu::Xor),
            Kind::Alu(alu) => alu.negated(),
            _ => None,
        }
    }

    /// Whether `test` holds for any node.
    #[inline]
    pub(crate) fn any(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self) || !self.args.is_empty() && self.any_below(test)
    }

    fn any_below(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        self.args.iter().any(|arg| arg.any(test))
    }

    pub(crate) fn size(&self) -> usize {
        1 + self.args.iter().map(Self::size).sum::<usize>()
    }

    pub(crate) fn mentions(&self, var: Var) -> bool {
        self.any(&mut |node| node.as_var() == Some(var))
    }

    /// How far this node alone is tied to its place.
    pub(crate) fn own_effect(&self) -> Effect {
        match self.kind {
            Kind::Memory(..) | Kind::Deref => Effect::Reads,
            Kind::Call(_, effect) => effect,
            Kind::Out | Kind::Keyword(_) => Effect::Writes,
            _ => Effect::Pure,
        }
    }

    pub(crate) fn effect(&self) -> Effect {
        self.args.iter().map(Self::effect).fold(self.own_effect(), Effect::max)
    }

    /// What a chain of fields and indices starts from.
    pub(crate) fn root(&self) -> &Self {
        match self.kind {
            Kind::Field(_) | Kind::Swizzle(_) | Kind::Index | Kind::Address(_) => {
                self.args[0].root()
            }
            _ => self,
        }
    }

    pub(crate) fn root_mut(&mut self) -> &mut Self {
        match self.kind {
            Kind::Field(_) | Kind::Swizzle(_) | Kind::Index => self.args[0].root_mut(),
            _ => self,
        }
    }

    /// Visits each mention of a variable, given what is done with the whole expression.
    #[inline]
    pub(crate) fn vars(&self, access: Access, visit: &mut impl FnMut(Var, Access)) {
        match self.kind {
            Kind::Var(var) => visit(var, access),
            _ if self.args.is_empty() => {}
            _ => self.vars_below(access, visit),
        }
    }

    fn vars_below(&self, access: Access, visit: &mut impl FnMut(Var, Access)) {
        let first = match self.kind {
            Kind::Out => Access::Update,
            Kind::Field(_) | Kind::Swizzle(_) | Kind::Index | Kind::Address(_)
                if access != Access::Read =>
            {
                Access::Update
            }
            _ => Access::Read,
        };
        for (index, arg) in self.args.iter().enumerate() {
            arg.vars(if index == 0 { first } else { Access::Read }, visit);
        }
    }
}
