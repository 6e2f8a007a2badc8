//! Walks the body of a function, and builds its control flow.
//!
//! Each selection and loop gets its merge hint here, so only a function with a `goto` or a labelled
//! jump needs the structurizer later.

mod attribute;
pub(crate) mod function;
mod jump;
mod module;
mod switch;

use raddle_ir::{Func, Op, Type, Value};

use self::jump::{Jumps, Target};
use crate::context::Context;
use crate::declare::Declarations;
use crate::emit::{Emitter, FunctionBuilder, LoopBlocks};
use crate::expression::Expressions;
use crate::interface::Interface;
use crate::limit;
use crate::linkage::Linkage;
use crate::scope::Scopes;
use crate::syntax::{
    At, Declarator, Expression, ExpressionKind, Item, ItemKind, List, Loop, Reported, Result,
    Statement, StatementKind as S,
};
use crate::types::Types;
use crate::value::Rvalue;

/// Lowers one function body. It borrows the parts of a stage, and owns what its jumps need.
pub(crate) struct Statements<'s, 'a> {
    cx: &'s mut Context<'a>,
    types: &'s mut Types,
    interface: &'s mut Interface,
    builder: &'s mut FunctionBuilder,
    scopes: &'s mut Scopes,
    linkage: &'s mut dyn Linkage,
    /// The function being defined.
    func: Func,
    jumps: Jumps,
}

impl<'a> Statements<'_, 'a> {
    fn emit(&mut self) -> Emitter<'_, 'a> {
        Emitter { cx: self.cx, types: self.types, interface: self.interface, builder: self.builder }
    }

    fn expressions(&mut self) -> Expressions<'_, 'a> {
        Expressions {
            cx: self.cx,
            types: self.types,
            interface: self.interface,
            builder: self.builder,
            scopes: self.scopes,
            linkage: self.linkage,
        }
    }

    fn declarations(&mut self) -> Declarations<'_, 'a> {
        Declarations {
            cx: self.cx,
            types: self.types,
            interface: self.interface,
            builder: self.builder,
            scopes: self.scopes,
            linkage: self.linkage,
        }
    }

    /// Lowers statements in the current scope. An error in one does not hide those in the next.
    fn statements(&mut self, list: List<Statement>) {
        for statement in self.cx.tree.statements.iter(list) {
            let has_given_up = self.statement(statement).is_err() && self.cx.report.is_full();
            if has_given_up || self.cx.skips_dead_branches && self.builder.exited_block().is_some()
            {
                break;
            }
        }
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        let at = statement.at;
        let tree = self.cx.tree;
        self.builder.locate(self.cx, at);
        match statement.kind {
            S::Empty => {}
            S::Expression(_) | S::Item(_)
                if self.cx.is_module() && self.module_statement(statement)? => {}
            S::Expression(expression) => {
                _ = self.expressions().term(&tree.expressions[expression])?
            }
            S::Item(item) => _ = self.declarations().item(&tree.items[item])?,
            S::Block(list) => self.scoped(at, |this| this.statements(list)),
            S::If(..) | S::Loop(_) | S::Switch(..) => self.construct(statement)?,
            S::Case(_) => fail!(self.cx, at, "a case must stand directly in a `switch`"),
            S::Return(value) => self.return_statement(at, value)?,
            S::Jump(keyword, label) => self.jump(at, keyword, label)?,
            S::Exit(keyword) => self.exit(at, keyword)?,
            S::Labelled(label, inner) => self.labelled(at, label, &tree.statements[inner])?,
        }
        self.emit().check_size(at)
    }

    /// Lowers a part of a construct in a scope of its own. An error in it leaves the construct
    /// whole.
    #[inline(never)]
    fn substatement(&mut self, statement: &Statement) {
        let _ = self.scoped(statement.at, |this| this.statement(statement));
    }

    /// Runs `lower` in a new scope, which starts at the token `at`.
    #[inline]
    fn scoped<T>(&mut self, at: At, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scopes.enter();
        self.builder.enter_scope(self.cx, at);
        let result = lower(self);
        self.builder.leave_scope();
        self.scopes.leave(outer);
        result
    }

    /// An `if`, a loop or a `switch`. Each opens a scope, and counts against SPIR-V's limit on
    /// nesting.
    #[inline(never)]
    fn construct(&mut self, statement: &Statement) -> Result<()> {
        let depth = self.builder.depth;
        let result = self.scoped(statement.at, |this| {
            this.deepen(statement.at)?;
            match statement.kind {
                S::Loop(parts) => this.loop_statement(statement, parts),
                S::Switch(selector, body) => this.switch(statement, selector, body),
                _ => this.if_chain(statement),
            }
        });
        self.builder.depth = depth;
        result
    }

    fn deepen(&mut self, at: At) -> Result<()> {
        self.builder.depth += 1;
        if self.builder.depth > limit::CONSTRUCTS {
            let most = limit::CONSTRUCTS;
            fail!(self.cx, at, "SPIR-V nests at most {most} constructs, and each `else if` is one");
        }
        Ok(())
    }

    /// The operand for a condition. After an error it is undefined, so that the code which it
    /// guards is still checked.
    fn condition_operand(&mut self, condition: Result<Rvalue>) -> Value {
        match condition {
            Ok(value) => self.builder.operand(value),
            Err(Reported) => self.builder.leaf(Op::Undef, Type::BOOL),
        }
    }

    /// An `if` and the `else if`s after it. Such a chain can be long, so it is walked in a loop.
    fn if_chain(&mut self, first: &Statement) -> Result<()> {
        let tree = self.cx.tree;
        let mut open_merges = Vec::new();
        let mut rest = Some(first);
        while let Some(&Statement { at, kind: S::If(condition, then, otherwise), attributes }) =
            rest
        {
            let then = &tree.statements[then];
            rest = otherwise.map(|otherwise| &tree.statements[otherwise]);
            self.builder.locate(self.cx, at);
            let condition = self.expressions().condition(&tree.expressions[condition]);
            match condition.ok().and_then(|value| self.cx.decided(value)) {
                Some(0) => continue,
                Some(_) => {
                    rest = None;
                    self.substatement(then);
                    break;
                }
                None => {}
            }

            let condition = self.condition_operand(condition);
            let control = self.selection_control(attributes);
            let yes = self.builder.add_block();
            let merge = self.builder.add_block();
            let no = if rest.is_some() { self.builder.add_block() } else { merge };
            self.builder.set_selection_merge(self.builder.block, merge, control);
            self.builder.branch(condition, [yes, no], yes);
            self.substatement(then);
            self.builder.jump(merge, no);
            if let Some(next) = rest {
                open_merges.push(merge);
                if matches!(next.kind, S::If(..)) {
                    self.deepen(next.at)?;
                }
            }
        }
        if let Some(last) = rest {
            self.substatement(last);
        }
        while let Some(merge) = open_merges.pop() {
            self.builder.fall_into(merge);
        }
        Ok(())
    }

    fn loop_statement(&mut self, statement: &Statement, parts: Loop) -> Result<()> {
        let tree = self.cx.tree;
        if let Some(start) = parts.start {
            let _ = self.statement(&tree.statements[start]);
        }
        let control = self.loop_control(statement.attributes)?;
        let LoopBlocks { header, continuing, merge } = self.builder.begin_loop(control);

        let mut condition = parts.condition.map(|condition| &tree.statements[condition]);
        if let Some(condition) = condition.take_if(|_| parts.tests_first) {
            let goes_on = self.loop_condition(condition);
            if self.cx.skips_dead_branches && self.builder.function.literal(goes_on) == Some(0) {
                self.builder.function.blocks[header].merge = None;
                return Ok(());
            }
            self.builder.continue_if(goes_on, merge);
        }

        // The end of the loop is lowered before the body, since it must not see what that declares.
        let body = self.builder.switch_to(continuing);
        if let Some(step) = parts.step {
            let _ = self.expressions().term(&tree.expressions[step]);
        }
        match condition.map(|condition| self.loop_condition(condition)) {
            Some(goes_on) => self.builder.branch(goes_on, [header, merge], body),
            None => self.builder.jump(header, body),
        }

        // The braces of a loop's body open no scope besides that of the loop.
        self.jumps.targets.push(Target::Loop { continuing, merge });
        match &tree.statements[parts.body] {
            &Statement { kind: S::Block(list), .. } => self.statements(list),
            single => self.substatement(single),
        }
        self.jumps.targets.pop();
        self.builder.jump(continuing, merge);
        Ok(())
    }

    fn loop_condition(&mut self, condition: &Statement) -> Value {
        let tree = self.cx.tree;
        self.builder.locate(self.cx, condition.at);
        let value = match condition.kind {
            S::Expression(expression) => {
                self.expressions().condition(&tree.expressions[expression])
            }
            S::Item(item) => self.condition_variable(&tree.items[item]),
            _ => Err(Reported),
        };
        self.condition_operand(value)
    }

    /// A condition that declares a variable, as in `while (bool more = next())`.
    #[cold]
    fn condition_variable(&mut self, item: &Item) -> Result<Rvalue> {
        let tree = self.cx.tree;
        self.declarations().item(item)?;
        let ItemKind::Variables(declaration) = item.kind else { return Err(Reported) };
        let first = tree.declarations[declaration].declarators.first.ok_or(Reported)?;
        let Declarator { at, name, .. } = tree.declarators[first];
        self.expressions().condition(&Expression { at, kind: ExpressionKind::Name(name) })
    }
}
