//! Branches that a constant decides, in a variant whose code has all been checked before.
//!
//! The way that is not taken is not lowered at all, so it costs no time and names no input.

use raddle_ir::entity::Entity;
use raddle_ir::{Block, Control, Function, Merge, Terminator};

use super::Lowerer;
use super::statement::Target;
use super::value::{Form, Rvalue};
use crate::ast::{List, Statement, StatementKind as S};
use crate::message::{Reported, Result};

impl Lowerer<'_> {
    /// The bits of a condition or selector, if they decide the branch now.
    #[inline]
    pub(super) fn decided(&self, value: Rvalue) -> Option<u64> {
        match value.form {
            Form::Bits(bits) if self.decides => Some(bits),
            _ => None,
        }
    }

    /// Lowers code that never runs, for its type or for what it declares.
    pub(super) fn unreached<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> T {
        let (aside, needs) = (self.body.add_block(), self.body.needs.len());
        let origin = self.body.switch_to(aside);
        let result = inner(self);
        self.body.switch_to(origin);
        self.body.needs.truncate(needs);
        result
    }

    /// The statements from the case that `selector` picks up to the first that leaves.
    pub(super) fn decided_switch(&mut self, selector: Rvalue, body: List<Statement>) -> Result<()> {
        let (mut start, scalar) = (None, selector.ty.as_scalar().ok_or(Reported)?);
        for (index, statement) in self.tree.statements.iter(body).enumerate() {
            match statement.kind {
                S::Case(None) => start = start.or(Some(index)),
                S::Case(Some(value))
                    if Form::Bits(self.case_value(value, scalar, 0)?) == selector.form =>
                {
                    start = Some(index)
                }
                _ => {}
            }
        }
        let Some(start) = start else { return Ok(()) };
        let (head, first, merge) = (self.body.block, self.body.add_block(), self.body.add_block());
        self.body.jump(first, first);
        self.body.targets.push(Target::switch(merge));
        for (index, statement) in self.tree.statements.iter(body).enumerate() {
            let _ = match statement.kind {
                S::Item(_) if index < start => self.unreached(|this| this.statement(statement)),
                S::Case(_) => continue,
                _ if index < start => continue,
                _ if self.body.has_left() => break,
                _ => self.statement(statement),
            };
        }
        self.body.targets.pop();
        // Only a `break` under a condition still needs the construct.
        let last = self.body.left.filter(|_| self.body.has_left()).map(|(last, _)| last);
        let blocks = &self.body.function.blocks;
        let breaks =
            |block: Block| blocks[block].terminator.edges().iter().any(|it| it.target == merge);
        if (first.index()..blocks.len()).map(Block::new).any(|it| Some(it) != last && breaks(it)) {
            let selector = self.operand(selector);
            let head = &mut self.body.function.blocks[head];
            head.terminator =
                Terminator::Switch { selector, cases: Vec::new(), edges: vec![first.into()] };
            head.merge = Some(Merge { block: merge, continuing: None, control: Control::new() });
        }
        self.body.jump(merge, merge);
        Ok(())
    }
}

/// Decides the branches of a function with a `goto`, all of which had to be lowered since a jump
/// may lead into them. The structurizer then finds new constructs.
pub(super) fn decide_afterwards(function: &mut Function) {
    for block in function.blocks.keys() {
        let terminator = &function.blocks[block].terminator;
        let taken = match (
            terminator,
            terminator.operands().first().and_then(|&it| function.literal(it)),
        ) {
            (Terminator::Branch(..), Some(truth)) => usize::from(truth == 0),
            (Terminator::Switch { cases, .. }, Some(bits)) => {
                cases.iter().take_while(|&&it| it != bits).count()
            }
            _ => continue,
        };
        let terminator = Terminator::Jump(terminator.edges()[taken].clone());
        (function.blocks[block].terminator, function.blocks[block].merge) = (terminator, None);
    }
}
