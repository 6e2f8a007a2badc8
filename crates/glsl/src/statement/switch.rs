//! `switch` statements.

use raddle_ir::entity::Entity;
use raddle_ir::{Block, Control, Scalar, Terminator};
use rustc_hash::FxHashMap;

use super::Statements;
use super::jump::Target;
use crate::limit;
use crate::syntax::{Expression, Id, List, Result, Statement, StatementKind as S};
use crate::value::{Form, Rvalue};

impl Statements<'_, '_> {
    #[inline(never)]
    pub(super) fn switch(
        &mut self,
        statement: &Statement,
        selector: Id<Expression>,
        body: List<Statement>,
    ) -> Result<()> {
        let tree = self.cx.tree;
        let selector = self.expressions().rvalue_anyway(&tree.expressions[selector])?;
        let scalar = match selector.ty.as_scalar() {
            Some(scalar) if scalar.is_int() && scalar.bits() < 32 => Scalar::I32,
            Some(scalar) if scalar.is_int() => scalar,
            _ => fail!(
                self.cx,
                statement.at,
                "a `switch` takes an integer, not `{}`",
                self.types.name_of(selector.ty)
            ),
        };
        let selector = self.emit().convert(selector, scalar);
        if let Some(bits) = self.cx.decided(selector) {
            return self.decided_switch(scalar, bits, body);
        }

        // The header gets its terminator last, when all the cases are known.
        let header = self.builder.block;
        let merge = self.builder.add_block();
        let selector = self.builder.operand(selector);
        let control = self.selection_control(statement.attributes);
        self.builder.set_selection_merge(header, merge, control);
        let first = self.builder.add_block();
        self.builder.switch_to(first);

        self.jumps.targets.push(Target::Switch { merge });
        let mut cases = Vec::new();
        let mut edges = Vec::new();
        let mut default = merge;
        let mut seen = FxHashMap::default();
        let mut is_block_empty = true;
        for statement in tree.statements.iter(body) {
            let S::Case(value) = statement.kind else {
                let is_code = !matches!(statement.kind, S::Item(_) | S::Empty);
                if is_code && seen.is_empty() && !self.cx.report.has_errors() {
                    error!(self.cx, statement.at, "this comes before the first case");
                }
                let _ = self.statement(statement);
                is_block_empty = false;
                continue;
            };
            // Cases that follow each other directly share a block.
            if !std::mem::replace(&mut is_block_empty, true) {
                let next = self.builder.add_block();
                self.builder.fall_into(next);
            }
            let Ok(value) =
                value.map(|value| self.case_value(value, scalar, cases.len())).transpose()
            else {
                continue;
            };
            if let Some(earlier) = seen.insert(value, statement.at) {
                error!(self.cx, statement.at, "the `switch` has this case already");
                self.cx.also(earlier, "it is here");
            }
            match value {
                Some(bits) => {
                    cases.push(bits);
                    edges.push(self.builder.block.into());
                }
                None => default = self.builder.block,
            }
        }
        self.jumps.targets.pop();

        self.builder.fall_into(merge);
        edges.push(default.into());
        self.builder.set_terminator(header, Terminator::Switch { selector, cases, edges });
        Ok(())
    }

    /// The bits of a case that comes after `earlier` others.
    fn case_value(
        &mut self,
        expression: Id<Expression>,
        scalar: Scalar,
        earlier: usize,
    ) -> Result<u64> {
        let expression = &self.cx.tree.expressions[expression];
        let value = self.expressions().rvalue(expression)?;
        if earlier == limit::MEMBERS {
            fail!(self.cx, expression.at, "a `switch` can have at most {} cases", limit::MEMBERS);
        }
        match value.integer().map(|_| self.emit().convert(value, scalar).form) {
            Some(Form::Bits(bits)) => Ok(bits),
            _ => fail!(
                self.cx,
                expression.at,
                "a case must be an integer that is known when the shader is compiled"
            ),
        }
    }

    /// A `switch` on a constant in a variant. Only the statements from the case that is taken up to
    /// the first jump are lowered.
    #[cold]
    fn decided_switch(
        &mut self,
        scalar: Scalar,
        selector: u64,
        body: List<Statement>,
    ) -> Result<()> {
        let statements = self.cx.tree.statements.iter(body).enumerate();
        let mut start = None;
        for (index, statement) in statements.clone() {
            match statement.kind {
                S::Case(None) => start = start.or(Some(index)),
                S::Case(Some(value)) if self.case_value(value, scalar, 0)? == selector => {
                    start = Some(index)
                }
                _ => {}
            }
        }
        let Some(start) = start else { return Ok(()) };

        let header = self.builder.block;
        let first = self.builder.add_block();
        let merge = self.builder.add_block();
        self.builder.fall_into(first);
        self.jumps.targets.push(Target::Switch { merge });
        for (index, statement) in statements {
            match statement.kind {
                // A declaration under an earlier case is still in scope.
                S::Item(_) if index < start => {
                    let detour = self.builder.begin_detour();
                    let _ = self.statement(statement);
                    self.builder.end_detour(detour);
                }
                S::Case(_) => {}
                _ if index < start => {}
                _ if self.builder.exited_block().is_some() => break,
                _ => _ = self.statement(statement),
            }
        }
        self.jumps.targets.pop();

        // Only a `break` under a condition still needs the construct.
        let last = self.builder.exited_block();
        let blocks = &self.builder.function.blocks;
        let breaks =
            |block: Block| blocks[block].terminator.edges().iter().any(|edge| edge.target == merge);
        if (first.index()..blocks.len())
            .map(Block::new)
            .any(|block| Some(block) != last && breaks(block))
        {
            let selector = self.builder.operand(Rvalue::scalar(scalar, selector));
            self.builder.set_terminator(
                header,
                Terminator::Switch { selector, cases: Vec::new(), edges: vec![first.into()] },
            );
            self.builder.set_selection_merge(header, merge, Control::new());
        }
        self.builder.fall_into(merge);
        Ok(())
    }
}
