//! Statements. Each selection and loop gets its merge hint, and a loop's header only jumps.

use raddle_glsl_tables::availability::{Availability, Stages};
use raddle_ir::{Block, Intrinsic, Op, Scalar, Terminator, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Lowerer;
use super::body::Need;
use super::value::{Form, Rvalue};
use crate::ast::{
    At, Expression, ExpressionKind, Id, ItemKind, List, Loop, Statement, StatementKind as S,
};
use crate::limit;
use crate::message::{Reported, Result};
use crate::symbol::Symbol;
use crate::word::Keyword;

/// A statement that a jump may leave.
#[derive(Clone, Copy)]
pub(super) struct Target {
    exit: Block,
    /// For a loop, where `continue` goes.
    next: Option<Block>,
    /// For a labelled statement, its label and whether the statement is a loop.
    label: Option<(Symbol, bool)>,
}

impl Target {
    pub(super) fn switch(exit: Block) -> Self {
        Self { exit, next: None, label: None }
    }
}

#[derive(Clone)]
pub(super) struct Label {
    block: Block,
    /// Its definition, or else its first use.
    at: At,
    is_defined: bool,
}

impl Lowerer<'_> {
    /// Lowers statements in the present scope. An error in one does not hide those in the next.
    pub(super) fn statements(&mut self, list: List<Statement>) {
        for statement in self.tree.statements.iter(list) {
            if self.statement(statement).is_err() && self.report.is_full()
                || self.decides && self.body.has_left()
            {
                break;
            }
        }
    }

    pub(super) fn statement(&mut self, statement: &Statement) -> Result<()> {
        let at = statement.at;
        self.locate(at);
        match statement.kind {
            S::Empty => {}
            S::Expression(_) | S::Item(_)
                if self.link.is_module() && self.module_statement(statement)? => {}
            S::Expression(expression) => drop(self.term(&self.tree.expressions[expression])?),
            S::Item(item) => self.item(&self.tree.items[item])?,
            S::Block(list) => self.scoped(|this| this.statements(list)),
            S::If(..) => self.in_construct(at, |this| this.selection(statement))?,
            S::Loop(parts) => self.in_construct(at, |this| this.repetition(statement, parts))?,
            S::Switch(selector, cases) => {
                self.in_construct(at, |this| this.switch(statement, selector, cases))?
            }
            S::Case(_) => fail!(self, at, "a case must stand directly in a `switch`"),
            S::Return(value) => self.return_statement(at, value)?,
            S::Jump(keyword, label) => self.jump(at, keyword, label)?,
            S::Exit(keyword) => self.exit(at, keyword)?,
            S::Labelled(label, inner) => self.labelled(at, label, inner)?,
        }
        self.check_size(at)
    }

    /// Lowers the body of a construct in a scope of its own. Its errors leave the construct whole.
    fn substatement(&mut self, statement: Id<Statement>) {
        let _ = self.scoped(|this| this.statement(&this.tree.statements[statement]));
    }

    fn in_construct(&mut self, at: At, inner: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let depth = self.body.constructs;
        let result = self.deepen(at).and_then(|()| self.scoped(inner));
        self.body.constructs = depth;
        result
    }

    fn deepen(&mut self, at: At) -> Result<()> {
        self.body.constructs += 1;
        if self.body.constructs > limit::CONSTRUCTS {
            fail!(
                self,
                at,
                "SPIR-V nests at most {} constructs, and each `else if` is one",
                limit::CONSTRUCTS
            );
        }
        Ok(())
    }

    /// A condition. After an error it is undefined, so that the code it guards is still checked.
    fn test(&mut self, condition: Result<Rvalue>) -> Value {
        condition
            .map(|value| self.operand(value))
            .unwrap_or_else(|_| self.body.function.leaf(Op::Undef, Type::BOOL))
    }

    fn selection(&mut self, first: &Statement) -> Result<()> {
        let (mut next, mut merges) = (Some(first), SmallVec::<[Block; 4]>::new());
        while let Some(statement @ &Statement { kind: S::If(condition, then, otherwise), .. }) =
            next
        {
            self.locate(statement.at);
            let condition = self.condition(&self.tree.expressions[condition]);
            if let Some(truth) = condition.ok().and_then(|it| self.decided(it)) {
                let taken = if truth == 0 { otherwise } else { Some(then) };
                next = taken
                    .map(|it| &self.tree.statements[it])
                    .filter(|it| truth == 0 && matches!(it.kind, S::If(..)));
                taken.into_iter().filter(|_| next.is_none()).for_each(|it| self.substatement(it));
                continue;
            }
            let (condition, control) =
                (self.test(condition), self.selection_control(statement.attributes));
            let (yes, merge) = (self.body.add_block(), self.body.add_block());
            let no = if otherwise.is_some() { self.body.add_block() } else { merge };
            self.body.head_selection(merge, control);
            self.body.end(Terminator::Branch(condition, [yes.into(), no.into()]), yes);
            self.substatement(then);
            self.body.jump(merge, no);
            merges.extend(otherwise.and(Some(merge)));
            next = otherwise.map(|otherwise| &self.tree.statements[otherwise]);
            match (next, otherwise) {
                (Some(&Statement { at, kind: S::If(..), .. }), _) => self.deepen(at)?,
                (_, Some(last)) => self.substatement(last),
                _ => {}
            }
        }
        merges.into_iter().rev().for_each(|merge| self.body.jump(merge, merge));
        Ok(())
    }

    fn repetition(&mut self, statement: &Statement, parts: Loop) -> Result<()> {
        let statements = &self.tree.statements;
        let _ = parts.start.map(|start| self.statement(&statements[start]));
        let control = self.loop_control(statement.attributes)?;
        let [header, continuing, merge] = self.body.begin_loop(control);

        let mut condition = parts.condition.map(|condition| &statements[condition]);
        if let Some(condition) = condition.take_if(|_| parts.tests_first) {
            let goes_on = self.loop_condition(condition);
            if self.decides && self.body.function.literal(goes_on) == Some(0) {
                self.body.function.blocks[header].merge = None;
                return Ok(());
            }
            self.body.continue_if(goes_on, merge);
        }
        // The end of the loop comes first, since it cannot see what the body declares.
        let body = self.body.switch_to(continuing);
        let _ = parts.step.map(|step| self.term(&self.tree.expressions[step]));
        let back = match condition {
            Some(condition) => {
                Terminator::Branch(self.loop_condition(condition), [header.into(), merge.into()])
            }
            None => Terminator::Jump(header.into()),
        };
        self.body.end(back, body);
        self.body.targets.push(Target { exit: merge, next: Some(continuing), label: None });
        match statements[parts.body].kind {
            S::Block(list) => self.statements(list),
            _ => self.substatement(parts.body),
        }
        self.body.targets.pop();
        self.body.jump(continuing, merge);
        Ok(())
    }

    fn loop_condition(&mut self, condition: &Statement) -> Value {
        self.locate(condition.at);
        let value = match condition.kind {
            S::Expression(expression) => self.condition(&self.tree.expressions[expression]),
            S::Item(item) => self.item(&self.tree.items[item]).and_then(|()| {
                let ItemKind::Variables(declaration) = self.tree.items[item].kind else {
                    return Err(Reported);
                };
                let variable = self.tree.declarators
                    [self.tree.declarations[declaration].declarators.first.ok_or(Reported)?];
                self.condition(&Expression {
                    at: variable.at,
                    kind: ExpressionKind::Name(variable.name),
                })
            }),
            _ => Err(Reported),
        };
        self.test(value)
    }

    fn switch(
        &mut self,
        statement: &Statement,
        selector: Id<Expression>,
        body: List<Statement>,
    ) -> Result<()> {
        let selector = self.any_rvalue_at(selector)?;
        let Some(scalar) = selector.ty.as_scalar().filter(|it| it.is_int()) else {
            fail!(
                self,
                statement.at,
                "a `switch` takes an integer, not `{}`",
                self.name_of(selector.ty)
            );
        };
        let scalar = if scalar.bits() < 32 { Scalar::I32 } else { scalar };
        let selector = self.convert(selector, scalar);
        if self.decided(selector).is_some() {
            return self.decided_switch(selector, body);
        }
        let merge = self.body.add_block();
        let (selector, control) =
            (self.operand(selector), self.selection_control(statement.attributes));
        self.body.head_selection(merge, control);
        let head = self.body.block;
        let first = self.body.add_block();
        self.body.end(Terminator::Unreachable, first);
        self.body.targets.push(Target::switch(merge));
        let (mut cases, mut edges, mut default) = (Vec::new(), Vec::new(), None);
        let (mut seen, mut is_fresh) = (FxHashMap::default(), true);
        for statement in self.tree.statements.iter(body) {
            let S::Case(value) = statement.kind else {
                if seen.is_empty()
                    && !matches!(statement.kind, S::Item(_) | S::Empty)
                    && !self.report.has_errors()
                {
                    self.error(statement.at, "this comes before the first case".into());
                }
                let _ = self.statement(statement);
                is_fresh = false;
                continue;
            };
            if !std::mem::replace(&mut is_fresh, true) {
                let next = self.body.add_block();
                self.body.jump(next, next);
            }
            let Ok(value) =
                value.map(|value| self.case_value(value, scalar, cases.len())).transpose()
            else {
                continue;
            };
            if let Some(earlier) = seen.insert(value, statement.at) {
                self.error(statement.at, "the `switch` has this case already".into());
                self.also(earlier, "it is here");
            }
            match value {
                Some(bits) => {
                    cases.push(bits);
                    edges.push(self.body.block.into());
                }
                None => default = Some(self.body.block),
            }
        }
        self.body.targets.pop();
        self.body.jump(merge, merge);
        edges.push(default.unwrap_or(merge).into());
        self.body.function.blocks[head].terminator = Terminator::Switch { selector, cases, edges };
        Ok(())
    }

    pub(super) fn case_value(
        &mut self,
        expression: Id<Expression>,
        scalar: Scalar,
        earlier: usize,
    ) -> Result<u64> {
        let (at, value) = (self.tree.expressions[expression].at, self.rvalue_at(expression)?);
        if earlier == limit::MEMBERS {
            fail!(self, at, "a `switch` can have at most {} cases", limit::MEMBERS);
        }
        match value.integer().map(|_| self.convert(value, scalar).form) {
            Some(Form::Bits(bits)) => Ok(bits),
            _ => fail!(
                self,
                at,
                "a case must be an integer that is known when the shader is compiled"
            ),
        }
    }

    fn return_statement(&mut self, at: At, value: Option<Id<Expression>>) -> Result<()> {
        let ty = self.body.function.result;
        self.body.returns_value = true;
        let value = match (value.map(|value| self.any_rvalue_at(value)).transpose()?, ty) {
            (None, Type::VOID) => None,
            (None, _) => fail!(self, at, "this must return a `{}`", self.name_of(ty)),
            (Some(_), Type::VOID) => fail!(self, at, "a `void` function cannot return a value"),
            (Some(value), _) => Some(self.coerce(at, value, ty).map(|value| self.operand(value))?),
        };
        if let Some(value) = value.filter(|_| self.body.returns_precisely) {
            self.body.need(Need::Precise(value));
        }
        self.body.leave(Terminator::Return(value));
        Ok(())
    }

    fn jump(&mut self, at: At, keyword: Keyword, label: Symbol) -> Result<()> {
        let mut targets = &self.body.targets[..];
        if keyword != Keyword::Goto && label != Symbol::NONE {
            let Some(index) =
                targets.iter().rposition(|it| it.label.is_some_and(|it| it.0 == label))
            else {
                fail!(self, at + 1, "no enclosing statement has the label `{}`", self.text(label));
            };
            // A label on a loop stands for the loop.
            let is_loop = targets[index].label.is_some_and(|it| it.1);
            let index = (index..targets.len())
                .find(|&it| !is_loop || targets[it].next.is_some())
                .unwrap_or(index);
            targets = &targets[index..=index];
        }
        let target = match keyword {
            Keyword::Goto => Some(self.label(at + 1, label).block),
            Keyword::Break => targets
                .iter()
                .rfind(|it| it.label.is_none() || label != Symbol::NONE)
                .map(|it| it.exit),
            _ => targets.iter().rev().find_map(|target| target.next),
        };
        let Some(target) = target else {
            let place = if keyword == Keyword::Break { "a loop or a `switch`" } else { "a loop" };
            fail!(self, at, "`{}` applies only to {place}", keyword.text());
        };
        self.body.is_unstructured |= label != Symbol::NONE;
        self.body.leave(Terminator::Jump(target.into()));
        Ok(())
    }

    fn label(&mut self, at: At, name: Symbol) -> &mut Label {
        let function = &mut self.body.function;
        self.body.labels.entry(name).or_insert_with(|| Label {
            block: function.add_block(),
            at,
            is_defined: false,
        })
    }

    fn labelled(&mut self, at: At, name: Symbol, inner: Id<Statement>) -> Result<()> {
        let label = self.label(at, name);
        let (block, earlier) = (label.block, std::mem::replace(&mut label.at, at));
        if std::mem::replace(&mut label.is_defined, true) {
            self.error(at, format!("the function has a label `{}` already", self.text(name)));
            return Err(self.also(earlier, "it is here"));
        }
        self.body.jump(block, block);
        let (statement, exit) = (&self.tree.statements[inner], self.body.add_block());
        let mut unlabelled = statement.kind;
        while let S::Labelled(_, next) = unlabelled {
            unlabelled = self.tree.statements[next].kind;
        }
        self.body.targets.push(Target {
            exit,
            next: None,
            label: Some((name, matches!(unlabelled, S::Loop(_)))),
        });
        let result = self.statement(statement);
        self.body.targets.pop();
        self.body.jump(exit, exit);
        result
    }

    /// Checks that each `goto` of the function has its label.
    pub(super) fn check_labels(&mut self) -> Result<()> {
        let labels = || {
            self.body
                .labels
                .iter()
                .map(|(&name, label)| (label.is_defined, label.at, self.text(name)))
        };
        let Some((false, at, name)) = labels().min() else { return Ok(()) };
        let defined: Vec<_> = labels().filter(|label| label.0).map(|label| label.2).collect();
        self.error(at, format!("the function has no label `{name}`"));
        Err(self.suggest(name, defined))
    }

    fn exit(&mut self, at: At, keyword: Keyword) -> Result<()> {
        let (intrinsic, stages) = match keyword {
            Keyword::Demote => (Intrinsic::DemoteToHelperInvocation, Stages::FRAGMENT),
            Keyword::IgnoreIntersection => (Intrinsic::IgnoreIntersectionKHR, Stages::ANY_HIT),
            Keyword::TerminateRay => (Intrinsic::TerminateRayKHR, Stages::ANY_HIT),
            // As with glslc, which keeps derivatives defined where it can.
            Keyword::Discard if self.spirv_reaches(6) => {
                (Intrinsic::DemoteToHelperInvocation, Stages::FRAGMENT)
            }
            Keyword::Discard => (Intrinsic::Kill, Stages::FRAGMENT),
            _ => (Intrinsic::TerminateInvocation, Stages::FRAGMENT),
        };
        self.require(at, keyword.text(), &Availability::ALWAYS.only(stages))?;
        if intrinsic == Intrinsic::TerminateInvocation && !self.spirv_reaches(6) {
            self.body.need(Need::Extension("SPV_KHR_terminate_invocation"));
        }
        if intrinsic.is_exit() {
            self.body.leave(Terminator::Exit(intrinsic, Vec::new()));
        } else {
            self.intrinsic(intrinsic, Type::VOID, &[]);
        }
        Ok(())
    }
}
