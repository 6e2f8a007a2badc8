//! Compiles statements. Each leaves the stack as it found it, so a jump may lead to any of them.

use raddle_diagnostic::{Diagnostic, Span};

use super::super::Result;
use super::super::ast::{Block, Expr, ExprKind, Literal, Loop, Statement, Word};
use super::Compiler;
use super::scope::{Binding, DISCARD};
use crate::Mode;
use crate::code::{Inst, Name};

/// The longest array that is cleared by a store to each element instead of a loop. That takes more
/// code, but keeps the indices constant. The number is a choice.
const SHORT_ARRAY: u32 = 16;
/// The most instructions in a loop's condition that is copied to the loop's end, which trades code
/// size for one jump in each iteration. The number is a choice.
const SHORT_CONDITION: usize = 32;

impl<'a> Compiler<'a, '_> {
    /// Compiles statements in the current scope. An error in one is noted, and the rest go on.
    pub(super) fn statements(&mut self, statements: &[Statement<'a>]) {
        for statement in statements {
            if !self.has_given_up()
                && let Err(error) = self.statement(statement)
            {
                self.errors.push(error);
            }
        }
    }

    /// Runs `work` in a new block scope.
    fn scoped(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.frame.innermost;
        self.frame.blocks += 1;
        let result = self.nested(span, work);
        self.frame.blocks -= 1;
        self.frame.forget_since(outer);
        result
    }

    fn block(&mut self, block: &Block<'a>, span: Span) -> Result<()> {
        self.scoped(span, |compiler| {
            compiler.statements(block);
            Ok(())
        })
    }

    fn statement(&mut self, statement: &Statement<'a>) -> Result<()> {
        match statement {
            Statement::Assign { name, index: Some(index), operator, value } => {
                self.assign_element(*name, index, *operator, value)
            }
            Statement::Assign { name, operator, value, .. } => match (&value.kind, operator) {
                (ExprKind::Call(word @ ("new" | "resize"), args), None) => match &args[..] {
                    [size] if *word == "new" => self.new_array(*name, size),
                    [size] => self.resize(*name, size, value.span),
                    _ => Err(Diagnostic::error(value.span, format!("`{word}` takes one argument"))),
                },
                _ => self.assign(*name, *operator, value),
            },
            Statement::Call(name, args) => match self.call(*name, args)? {
                false => Ok(()),
                true => Err(Diagnostic::error(name.span, "the result of this call is not used")
                    .with_note("to discard it, assign it to `_`")),
            },
            Statement::If(arms, otherwise) => self.conditional(arms, otherwise.as_ref()),
            Statement::Loop(parts) => self.scoped(parts.span, |compiler| compiler.repeat(parts)),
            Statement::Leave(Word { text, span }) => {
                let outside = || Diagnostic::error(*span, format!("this `{text}` is in no loop"));
                let labels = *self.frame.loops.last().ok_or_else(outside)?;
                self.jump(labels[usize::from(*text == "break")], *span)
            }
            Statement::Label(label) => self.label(*label),
            Statement::Goto(label) => self.goto(*label),
            Statement::Return(span, value) => self.early_return(value.as_ref(), *span),
        }
    }

    fn assign(
        &mut self,
        name: Word<'a>,
        operator: Option<Word<'a>>,
        value: &Expr<'a>,
    ) -> Result<()> {
        let computed = match operator {
            Some(operator) => {
                let old = self.value(&Expr { kind: ExprKind::Name(name.text), span: name.span });
                old.and_then(|old| self.operate(old, operator, value))
            }
            None => self.value(value),
        };
        // Declare the variable even after an error, or each use of it would give another.
        let binding = self.find_target(name.text).unwrap_or_else(|| {
            let binding = Binding::Scalar(self.local_name(name.text));
            self.frame.declare(name, binding);
            binding
        });
        computed?;
        match binding {
            Binding::Scalar(variable) if name.text != DISCARD => {
                self.emit(Inst::Store(variable), name.span)
            }
            Binding::Array(_) => Err(Diagnostic::error(
                name.span,
                format!("`{}` is an array, and cannot take a number", name.text),
            )),
            _ => self.postfix("drop", name.span),
        }
    }

    fn assign_element(
        &mut self,
        name: Word<'a>,
        index: &Expr<'a>,
        operator: Option<Word<'a>>,
        value: &Expr<'a>,
    ) -> Result<()> {
        let array = self.array(name)?;
        if let Some(operator) = operator {
            self.value(index)?;
            self.postfix("dup", name.span)?;
            self.emit(Inst::Element(array), name.span)?;
            self.operate(super::expressions::Known::Nothing, operator, value)?;
            self.postfix("swap", name.span)?;
        } else {
            self.value(value)?;
            self.value(index)?;
        }
        self.emit(Inst::SetElement(array), name.span)
    }

    pub(super) fn array(&mut self, name: Word<'a>) -> Result<Name> {
        match self.resolve(name)? {
            Binding::Array(array) => Ok(array),
            _ => Err(Diagnostic::error(name.span, format!("`{}` is not an array", name.text))),
        }
    }

    /// Compiles `name = new(size)`. Stack code must declare an array exactly once, so the
    /// declaration goes in the prologue. Where `new` may run again, it also clears the array.
    fn new_array(&mut self, name: Word<'a>, size: &Expr<'a>) -> Result<()> {
        if self.find_target(name.text).is_some() {
            return Err(Diagnostic::error(name.span, format!("`{}` exists already", name.text)));
        }
        let length = match self.literal(size) {
            Some(Literal { integer: Some(length @ 0..), .. }) => {
                Some(length.try_into().unwrap_or(u32::MAX))
            }
            _ => None,
        };
        let computed = match length {
            None if self.context.mode == Mode::Sample => Err(Diagnostic::error(
                size.span,
                "in a per-sample program, the size of an array must be an integer, written out",
            )),
            None => self.value(size).map(drop),
            Some(_) => Ok(()),
        };
        let is_global = self.frame.function.is_none() && self.frame.blocks == 0;
        let array = if is_global { self.code.name(name.text) } else { self.fresh(name.text) };
        self.frame.declare(name, Binding::Array(array));
        computed?;
        let span = name.span;
        self.prologue.push((Inst::Declare(array, length.unwrap_or(0)), span));
        match (length, self.frame.repeats()) {
            (Some(_), false) => Ok(()),
            (None, false) => self.emit(Inst::Grow(array), span),
            (Some(length @ ..=SHORT_ARRAY), true) => (0..length).try_for_each(|index| {
                self.postfix(&format!("0 {index}"), span)?;
                self.emit(Inst::SetElement(array), span)
            }),
            (Some(length), true) => {
                self.postfix(&length.to_string(), span).and_then(|()| self.clear(array, span))
            }
            (None, true) => {
                self.postfix("trunc dup", span)?;
                self.emit(Inst::Grow(array), span)?;
                self.clear(array, span)
            }
        }
    }

    /// Pops a count, and sets that many elements of `array` to 0 in a loop.
    fn clear(&mut self, array: Name, span: Span) -> Result<()> {
        let again = self.fresh("clear");
        self.emit(Inst::Label(again), span)?;
        self.postfix("1 - 0 dup1", span)?;
        self.emit(Inst::SetElement(array), span)?;
        self.postfix("dup", span)?;
        self.emit(Inst::Jump(again), span)?;
        self.postfix("drop", span)
    }

    fn resize(&mut self, name: Word<'a>, size: &Expr<'a>, span: Span) -> Result<()> {
        let array = self.array(name)?;
        self.value(size)?;
        self.emit(Inst::Grow(array), span)
    }

    /// Jumps to `label` unless `condition` is true.
    fn unless(&mut self, condition: &Expr<'a>, label: Name) -> Result<()> {
        let known = self.value(condition)?;
        self.falsity(known, condition.span)?;
        self.emit(Inst::Jump(label), condition.span)
    }

    fn conditional(
        &mut self,
        arms: &[(Expr<'a>, Block<'a>)],
        otherwise: Option<&Block<'a>>,
    ) -> Result<()> {
        let end = self.fresh("endif");
        let span = arms[0].0.span;
        for (position, (condition, block)) in arms.iter().enumerate() {
            let is_last = position + 1 == arms.len() && otherwise.is_none();
            let next = if is_last { end } else { self.fresh("else") };
            self.unless(condition, next)?;
            self.block(block, span)?;
            if !is_last {
                self.jump(end, span)?;
                self.emit(Inst::Label(next), span)?;
            }
        }
        otherwise.into_iter().try_for_each(|block| self.block(block, span))?;
        self.emit(Inst::Label(end), span)
    }

    fn repeat(&mut self, Loop { span, start, condition, step, body }: &Loop<'a>) -> Result<()> {
        let [top, next, end] = ["loop", "continue", "break"].map(|stem| self.fresh(stem));
        let span = *span;
        self.statements(start);
        self.frame.loops.push([next, end]);
        // Compile the body and step even if the condition has an error, to find theirs too.
        let head = self.loop_head(condition.as_ref(), [top, end], span);
        let result = self.block(body, span).and(self.emit(Inst::Label(next), span));
        self.statements(step);
        self.frame.loops.pop();
        let test = head?;
        result?;
        test.into_iter().try_for_each(|(inst, span)| self.emit(inst, span))?;
        self.emit(Inst::Jump(top), span)?;
        self.emit(Inst::Label(end), span)
    }

    /// Emits the test before a loop's body, and returns the code for the condition of the jump back
    /// to `top`. A short test is repeated there (loop inversion), which saves a jump in each
    /// iteration. A long one runs only at the top, and the jump back is unconditional.
    fn loop_head(
        &mut self,
        condition: Option<&Expr<'a>>,
        [top, end]: [Name; 2],
        span: Span,
    ) -> Result<Vec<(Inst, Span)>> {
        let start = self.code.insts.len();
        let always = vec![(Inst::Number(1.0.into()), span)];
        self.emit(Inst::Label(top), span)?;
        let Some(condition) = condition else { return Ok(always) };
        let known = self.value(condition)?;
        self.truth(known, span)?;
        let test = &self.code.insts[start + 1..];
        let is_short = test.len() <= SHORT_CONDITION
            && !test.iter().any(|(inst, _)| matches!(inst, Inst::Label(_)));
        let test = if is_short { test.to_vec() } else { always };
        self.postfix("not", span)?;
        self.emit(Inst::Jump(end), span)?;
        if is_short {
            // Move the label `top` past the test, which then runs only on entry.
            self.code.insts[start..].rotate_left(1);
        }
        Ok(test)
    }
}
