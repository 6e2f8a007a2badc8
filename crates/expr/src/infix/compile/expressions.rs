//! Compiles expressions. Each evaluates all its operands from left to right, and pushes one value.
//!
//! In the infix language any value but zero is true, while in stack code only a value above zero
//! is. So conditions are converted, unless they are [`Known`] to be 0 or 1.

use raddle_diagnostic::{Diagnostic, Span};

use super::super::Result;
use super::super::ast::{Expr, ExprKind, Literal, Word};
use super::Compiler;
use super::scope::Binding;
use crate::code::{self, Inst, Source};
use crate::postfix;

/// What is known of a value that has been pushed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Known {
    Nothing,
    Literal,
    /// It is 0 or 1.
    Flag,
}

/// What `$name` pushes.
pub(super) fn constant(name: &str) -> Option<Inst> {
    match name {
        "pi" | "N" | "X" | "Y" | "width" | "height" => postfix::operator(name),
        _ => Source::parse(name).map(current_sample),
    }
}

fn current_sample(source: Source) -> Inst {
    Inst::Near { source, offset: [0, 0], boundary: None }
}

impl<'a> Compiler<'a, '_> {
    /// Compiles `expr`, whose value ends up on top of the stack.
    pub(super) fn value(&mut self, expr: &Expr<'a>) -> Result<Known> {
        self.nested(expr.span, |compiler| compiler.push(expr))
    }

    fn push(&mut self, expr: &Expr<'a>) -> Result<Known> {
        let span = expr.span;
        let error = |message: String| Diagnostic::error(span, message);
        let inst = match expr.kind {
            ExprKind::Literal(literal) => Inst::Number(literal.number),
            ExprKind::Name(text) => match self.resolve(Word { text, span })? {
                Binding::Scalar(variable) => Inst::Load(variable),
                Binding::Literal(literal) => Inst::Number(literal.number),
                Binding::Clip(source) => current_sample(source),
                Binding::Array(_) => {
                    return Err(error(format!("`{text}` is an array, not a number")));
                }
            },
            ExprKind::Constant(name) => {
                constant(name).ok_or_else(|| error(format!("unknown constant `${name}`")))?
            }
            ExprKind::Unary(mark, ref operand) => {
                return self.unary(Word { text: mark, span }, operand);
            }
            ExprKind::Chain(ref first, ref rest) => {
                let first = self.value(first)?;
                return rest
                    .iter()
                    .try_fold(first, |left, (mark, right)| self.operate(left, *mark, right));
            }
            ExprKind::Conditional(ref operands) => {
                let condition = self.value(&operands[0])?;
                self.truth(condition, span)?;
                self.values(&operands[1..])?;
                Inst::Word(code::Word::Select)
            }
            ExprKind::Call(text, ref args) => {
                if !self.call(Word { text, span }, args)? {
                    return Err(error(format!("`{text}` gives no value")));
                }
                return Ok(Known::Nothing);
            }
            ExprKind::Element(text, ref index) => {
                let array = self.array(Word { text, span })?;
                self.value(index)?;
                Inst::Element(array)
            }
            ExprKind::Near(ref clip, offset, boundary) => {
                Inst::Near { source: self.source(clip)?, offset, boundary }
            }
            ExprKind::Property(ref clip, key) => {
                Inst::Property { clip: self.clip(clip)?, name: self.code.name(key) }
            }
            ExprKind::Side(axis, ref plane) => {
                Inst::Side { clip: 0, plane: self.index(plane, "a plane")?, axis }
            }
        };
        self.emit(inst, span)?;
        Ok(if matches!(inst, Inst::Number(_)) { Known::Literal } else { Known::Nothing })
    }

    pub(super) fn values(&mut self, exprs: &[Expr<'a>]) -> Result<()> {
        exprs.iter().try_for_each(|expr| self.value(expr).map(drop))
    }

    fn unary(&mut self, Word { text, span }: Word, operand: &Expr<'a>) -> Result<Known> {
        let known = self.value(operand)?;
        match text {
            "!" => return self.falsity(known, span).map(|()| Known::Flag),
            "~" => self.as_bits(known, span).and_then(|()| self.postfix("bitnot", span))?,
            _ => self.postfix("neg", span)?,
        }
        Ok(Known::Nothing)
    }

    /// Applies a binary operator to the value on the stack and `right`.
    pub(super) fn operate(
        &mut self,
        left: Known,
        Word { text, span }: Word,
        right: &Expr<'a>,
    ) -> Result<Known> {
        type Prepare<C> = fn(&mut C, Known, Span) -> Result<()>;
        let as_is: Prepare<Self> = |_, _, _| Ok(());
        let (prepare, tokens, result): (Prepare<Self>, _, _) = match text {
            "&&" => (Self::truth, "and", Known::Flag),
            "||" => (Self::truth, "or", Known::Flag),
            "xor" => (Self::truth, "xor", Known::Flag),
            "&" => (Self::as_bits, "bitand", Known::Nothing),
            "|" => (Self::as_bits, "bitor", Known::Nothing),
            "^" => (Self::as_bits, "bitxor", Known::Nothing),
            "==" => (as_is, "=", Known::Flag),
            "!=" => (as_is, "= not", Known::Flag),
            "<" | "<=" | ">" | ">=" => (as_is, text, Known::Flag),
            _ => (as_is, text, Known::Nothing),
        };
        prepare(self, left, span)?;
        let right = self.value(right)?;
        prepare(self, right, span)?;
        self.postfix(tokens, span).map(|()| result)
    }

    /// Replaces the top of the stack by 1 if it is true, and by 0 if not.
    pub(super) fn truth(&mut self, known: Known, span: Span) -> Result<()> {
        self.postfix(if known == Known::Flag { "" } else { "0 = not" }, span)
    }

    /// Replaces the top of the stack by 0 if it is true, and by 1 if not.
    pub(super) fn falsity(&mut self, known: Known, span: Span) -> Result<()> {
        self.postfix(if known == Known::Flag { "not" } else { "0 =" }, span)
    }

    /// Prepares the top of the stack for a bit operator. An infix one rounds the float, while a
    /// postfix one would take the exact integer of a whole value. Dividing by 1 drops that integer.
    fn as_bits(&mut self, known: Known, span: Span) -> Result<()> {
        self.postfix(if known == Known::Nothing && !self.integers { "1 /" } else { "" }, span)
    }

    /// What `expr` is at compile time, if it is a literal, a clip or a name.
    pub(super) fn binding(&mut self, expr: &Expr<'a>) -> Option<Binding> {
        match expr.kind {
            ExprKind::Literal(literal) => Some(Binding::Literal(literal)),
            ExprKind::Constant(name) => Source::parse(name).map(Binding::Clip),
            ExprKind::Name(name) => self.find(name),
            _ => None,
        }
    }

    pub(super) fn literal(&mut self, expr: &Expr<'a>) -> Option<Literal> {
        if let Binding::Literal(literal) = self.binding(expr)? { Some(literal) } else { None }
    }

    /// The value of `expr`, which must be a non-negative integer literal. An error calls it `what`.
    pub(super) fn index(&mut self, expr: &Expr<'a>, what: &str) -> Result<u32> {
        let index = self.literal(expr).and_then(|literal| literal.integer?.try_into().ok());
        index.ok_or_else(|| {
            Diagnostic::error(
                expr.span,
                format!("{what} must be an integer from 0 up, written out"),
            )
        })
    }

    pub(super) fn source(&mut self, expr: &Expr<'a>) -> Result<Source> {
        match self.binding(expr) {
            Some(Binding::Clip(source)) => Ok(source),
            _ => Err(Diagnostic::error(
                expr.span,
                "this is not a clip, such as `$x` or a `Clip` parameter",
            )),
        }
    }

    /// The number of the input that `expr` names.
    pub(super) fn clip(&mut self, expr: &Expr<'a>) -> Result<u32> {
        match self.source(expr)? {
            Source::Clip(clip) => Ok(clip),
            Source::Stage(_) => {
                Err(Diagnostic::error(expr.span, "this must be an input, not a stage"))
            }
        }
    }
}
