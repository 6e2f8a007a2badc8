//! The statements that jump: `break`, `continue`, `goto`, `return`, `discard` and the like.

use raddle_glsl_tables::availability::Stages;
use raddle_ir::{Block, Intrinsic, Terminator, Type};
use rustc_hash::FxHashMap;

use super::Statements;
use crate::context::Context;
use crate::emit::Need;
use crate::syntax::{At, Expression, Id, Keyword, Result, Statement, StatementKind as S, Symbol};

/// What the jumps of one function need to know, and what they have found out.
#[derive(Default)]
pub(super) struct Jumps {
    /// The enclosing statements that a jump may leave, the innermost last.
    pub(super) targets: Vec<Target>,
    labels: FxHashMap<Symbol, Label>,
    pub(super) is_unstructured: bool,
    pub(super) has_return: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    Loop { continuing: Block, merge: Block },
    Switch { merge: Block },
    Labelled { label: Symbol, is_loop: bool, exit: Block },
}

#[derive(Clone, Copy)]
struct Label {
    block: Block,
    /// Its definition, or else its first use.
    at: At,
    is_defined: bool,
}

impl Target {
    /// Where `break` or `continue` goes if it applies to this statement.
    fn destination(self, keyword: Keyword) -> Option<Block> {
        match (self, keyword) {
            (Self::Loop { merge, .. } | Self::Switch { merge }, Keyword::Break) => Some(merge),
            (Self::Loop { continuing, .. }, _) => Some(continuing),
            _ => None,
        }
    }
}

impl Jumps {
    /// Checks that each `goto` of the function has its label.
    pub(super) fn check_labels(&self, cx: &mut Context) -> Result<()> {
        let mut defined = Vec::new();
        let mut first_missing = None;
        for (&name, label) in &self.labels {
            if label.is_defined {
                defined.push(cx.text(name));
            } else if first_missing.is_none_or(|(at, _)| label.at < at) {
                first_missing = Some((label.at, cx.text(name)));
            }
        }
        let Some((at, name)) = first_missing else { return Ok(()) };
        error!(cx, at, "the function has no label `{name}`");
        Err(cx.report.suggest(name, &defined))
    }
}

impl Statements<'_, '_> {
    /// `break`, `continue` or `goto`. `label` is [`Symbol::NONE`] if there is none.
    #[inline(never)]
    pub(super) fn jump(&mut self, at: At, keyword: Keyword, label: Symbol) -> Result<()> {
        let destination = match keyword {
            Keyword::Goto => Some(self.label(at + 1, label).block),
            _ if label != Symbol::NONE => self.labelled_destination(at + 1, keyword, label)?,
            _ => self.jumps.targets.iter().rev().find_map(|target| target.destination(keyword)),
        };
        let Some(destination) = destination else {
            let place = if keyword == Keyword::Break { "a loop or a `switch`" } else { "a loop" };
            fail!(self.cx, at, "`{}` applies only to {place}", keyword.text());
        };
        self.jumps.is_unstructured |= label != Symbol::NONE;
        self.builder.exit(Terminator::Jump(destination.into()));
        Ok(())
    }

    /// Where `break label` or `continue label` goes.
    fn labelled_destination(
        &mut self,
        at: At,
        keyword: Keyword,
        name: Symbol,
    ) -> Result<Option<Block>> {
        // A label on a loop stands for that loop, which is the next loop inside the label.
        let mut next_loop = None;
        for &target in self.jumps.targets.iter().rev() {
            match target {
                Target::Loop { .. } => next_loop = Some(target),
                Target::Labelled { label, is_loop, exit } if label == name => {
                    return Ok(match next_loop {
                        Some(target) if is_loop => target.destination(keyword),
                        _ => (keyword == Keyword::Break).then_some(exit),
                    });
                }
                _ => {}
            }
        }
        fail!(self.cx, at, "no enclosing statement has the label `{}`", self.cx.text(name))
    }

    /// The label with this name, which gets its block when it is first mentioned.
    fn label(&mut self, at: At, name: Symbol) -> &mut Label {
        let new = || Label { block: self.builder.add_block(), at, is_defined: false };
        self.jumps.labels.entry(name).or_insert_with(new)
    }

    #[inline(never)]
    pub(super) fn labelled(&mut self, at: At, name: Symbol, statement: &Statement) -> Result<()> {
        let label = self.label(at, name);
        let earlier = std::mem::replace(label, Label { at, is_defined: true, ..*label });
        if earlier.is_defined {
            error!(self.cx, at, "the function has a label `{}` already", self.cx.text(name));
            return Err(self.cx.also(earlier.at, "it is here"));
        }
        self.builder.fall_into(earlier.block);
        let exit = self.builder.add_block();
        let mut inner = statement;
        while let S::Labelled(_, next) = inner.kind {
            inner = &self.cx.tree.statements[next];
        }
        self.jumps.targets.push(Target::Labelled {
            label: name,
            is_loop: matches!(inner.kind, S::Loop(_)),
            exit,
        });
        let result = self.statement(statement);
        self.jumps.targets.pop();
        self.builder.fall_into(exit);
        result
    }

    #[inline(never)]
    pub(super) fn return_statement(&mut self, at: At, value: Option<Id<Expression>>) -> Result<()> {
        let ty = self.builder.function.result;
        self.jumps.has_return = true;
        let mut operand = None;
        if let Some(value) = value {
            let value = &self.cx.tree.expressions[value];
            let value = self.expressions().rvalue_anyway(value)?;
            if ty == Type::VOID {
                fail!(self.cx, at, "a `void` function cannot return a value");
            }
            let value = self.emit().coerce(at, value, ty)?;
            let value = *operand.insert(self.builder.operand(value));
            if self.scopes.functions[self.func].keywords.has(Keyword::Precise) {
                self.builder.need(Need::Precise(value));
            }
        } else if ty != Type::VOID {
            fail!(self.cx, at, "this must return a `{}`", self.types.name_of(ty));
        }
        self.builder.exit(Terminator::Return(operand));
        Ok(())
    }

    /// `discard`, and the other keywords that end or demote an invocation.
    #[inline(never)]
    pub(super) fn exit(&mut self, at: At, keyword: Keyword) -> Result<()> {
        use Intrinsic::*;
        let (intrinsic, stages) = match keyword {
            Keyword::Demote => (DemoteToHelperInvocation, Stages::FRAGMENT),
            Keyword::IgnoreIntersection => (IgnoreIntersectionKHR, Stages::ANY_HIT),
            Keyword::TerminateRay => (TerminateRayKHR, Stages::ANY_HIT),
            // As glslc does, demote where SPIR-V can, which keeps derivatives defined.
            Keyword::Discard if self.cx.spirv_reaches(6) => {
                (DemoteToHelperInvocation, Stages::FRAGMENT)
            }
            Keyword::Discard => (Kill, Stages::FRAGMENT),
            _ => (TerminateInvocation, Stages::FRAGMENT),
        };
        self.cx.require_stages(at, keyword.text(), stages)?;
        if intrinsic == TerminateInvocation && !self.cx.spirv_reaches(6) {
            self.builder.need(Need::Extension("SPV_KHR_terminate_invocation"));
        }
        if intrinsic.is_exit() {
            self.builder.exit(Terminator::Exit(intrinsic, Vec::new()));
        } else {
            self.emit().intrinsic(intrinsic, Type::VOID, &[]);
        }
        Ok(())
    }
}
