//! Writes a tidied syntax tree as text, with the parentheses that the language or a reader needs.
//! Variables are named here, as their scopes open, so a name is free again once its scope has
//! closed.

mod expr;

use std::fmt::Write;

use raddle_ir::Alu;
use raddle_ir::entity::Table;

pub(crate) use expr::is_operator;

use crate::Result;
use crate::language::{Grammar, Syntax};
use crate::names::Names;
use crate::text::{Text, concat};
use crate::tree::{Expr, Form, Kind, Label, Stmt, Var, Vars};
use crate::unit::Unit;

pub(crate) struct Printer<'a, 'm> {
    pub unit: &'a mut Unit<'m>,
    pub vars: &'a Vars,
    pub names: Table<Var, Text>,
    /// For WGSL, whether each variable is changed after its declaration.
    pub is_changed: Table<Var, bool>,
    syntax: Syntax,
    /// The names in the open scopes, in the order of their declarations.
    visible: Vec<Text>,
    locals: Names,
    temporaries: usize,
    depth: usize,
    pub out: String,
}

impl<'a, 'm> Printer<'a, 'm> {
    pub(crate) fn new(unit: &'a mut Unit<'m>, vars: &'a Vars) -> Self {
        let names = Table::filled(vars.len(), Text::default());
        let out = String::with_capacity(128 + 32 * vars.len());
        Self {
            syntax: unit.syntax,
            locals: Names::new(unit.backend),
            is_changed: Table::new(),
            unit,
            vars,
            names,
            visible: Vec::new(),
            temporaries: 0,
            depth: 0,
            out,
        }
    }

    /// The text of a function's body, from brace to brace.
    pub(crate) fn finish(mut self, body: &[Stmt]) -> Result<String> {
        if self.syntax.grammar == Grammar::Wgsl {
            self.find_changes(body);
        }
        self.block(body)?;
        Ok(self.out)
    }

    pub(crate) fn claim(&mut self, wish: Option<&str>) -> Text {
        let name = match wish {
            Some(wish) => self.locals.claim_beside(wish, &self.unit.names),
            None => self.locals.claim_temporary(&mut self.temporaries, &self.unit.names),
        };
        self.visible.push(name.clone());
        name
    }

    /// Names `var`, and returns the text that declares it.
    pub(crate) fn declaration(&mut self, var: Var) -> Result<Text> {
        let data = &self.vars[var];
        let ty = self.unit.type_name(data.ty)?;
        self.names[var] = self.claim(data.name.as_deref());
        let precise = if data.is_precise && self.unit.has_precise() { "precise " } else { "" };
        let precision = if data.is_relaxed { "mediump " } else { "" };
        let declarator = self.unit.declarator(&ty, &self.names[var]);
        let is_bare = precise.is_empty() && precision.is_empty();
        Ok(if is_bare { declarator } else { concat([precise, precision, &declarator]) })
    }

    #[inline]
    pub(crate) fn expr(&mut self, before: &str, expr: &Expr, after: &str) {
        self.out.push_str(before);
        expr::write(&mut self.out, (&self.names, self.unit), expr);
        self.out.push_str(after);
    }

    pub(crate) fn new_line(&mut self) {
        self.out.push('\n');
        (0..self.depth).for_each(|_| self.out.push_str("    "));
    }

    /// Writes in a scope of its own, whose names are free again afterwards.
    fn scoped(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.visible.len();
        write(self)?;
        self.visible.drain(outer..).for_each(|name| self.locals.release(&name));
        Ok(())
    }

    fn indented(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.depth += 1;
        self.scoped(write)?;
        self.depth -= 1;
        Ok(())
    }

    pub(crate) fn braced(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.out.push('{');
        self.indented(write)?;
        self.new_line();
        self.out.push('}');
        Ok(())
    }

    pub(crate) fn lines(&mut self, list: &[Stmt]) -> Result<()> {
        list.iter().try_for_each(|stmt| {
            self.new_line();
            self.stmt(stmt)
        })
    }

    pub(crate) fn block(&mut self, list: &[Stmt]) -> Result<()> {
        self.braced(|this| this.lines(list))
    }

    fn stmt(&mut self, stmt: &Stmt) -> Result<()> {
        if let Some(advice) = stmt.advice {
            let text = self.unit.backend.attribute(self.unit, advice);
            self.out.push_str(text);
        }
        let is_c = self.syntax.grammar == Grammar::C;
        match (&stmt.form, &stmt.lists[..]) {
            (Form::Switch(labels), _) if !is_c => self.wgsl_switch(stmt, labels),
            (Form::If, [yes, no]) => {
                let [before, after] = if is_c { ["if (", ") "] } else { ["if ", " "] };
                self.expr(before, &stmt.exprs[0], after);
                match (&yes[..], &no[..]) {
                    ([only], []) if is_c && only.is_jump() => return self.stmt(only),
                    _ => self.block(yes)?,
                }
                self.out.push_str(if no.is_empty() { "" } else { " else " });
                match &no[..] {
                    [] => Ok(()),
                    [only] if only.form == Form::If => self.stmt(only),
                    _ => self.block(no),
                }
            }
            (Form::Loop(data), _) if !self.syntax.scopes_counters => {
                self.repeat(stmt, data.tests_last)
            }
            (Form::Loop(data), _) => self.scoped(|this| this.repeat(stmt, data.tests_last)),
            (Form::Switch(labels), cases) => {
                self.expr("switch (", &stmt.exprs[0], ") ");
                let mut cases = labels.iter().zip(cases).filter(|(labels, _)| !labels.is_empty());
                self.braced(|this| cases.try_for_each(|(labels, case)| this.case(labels, case)))
            }
            _ => {
                self.simple(stmt)?;
                self.out.push(';');
                Ok(())
            }
        }
    }

    pub(crate) fn label(&mut self, before: &str, label: &Label) {
        match label {
            Some(value) => self.expr(before, value, ""),
            None => self.out.extend([before, "default"]),
        }
    }

    fn case(&mut self, labels: &[Label], body: &[Stmt]) -> Result<()> {
        for label in labels {
            self.new_line();
            self.label(if label.is_some() { "case " } else { "" }, label);
            self.out.push(':');
        }
        if body.is_empty() || body.iter().any(|stmt| stmt.form == Form::Declare) {
            self.out.push(' ');
            return self.block(body);
        }
        self.indented(|this| this.lines(body))
    }

    /// Writes a loop as a `for`, a `while` or a `do`, whichever fits its test and its step.
    fn repeat(&mut self, stmt: &Stmt, tests_last: bool) -> Result<()> {
        let body = &stmt.lists[0];
        let step = &stmt.lists[1];
        let condition = stmt.exprs.first();
        if self.syntax.grammar == Grammar::Wgsl {
            return self.wgsl_loop(stmt, tests_last);
        }
        if !step.iter().all(Stmt::is_expression) {
            // GLSL has no place for statements between iterations, so they start all but the first.
            let flag = self.claim(Some("repeating"));
            _ = write!(self.out, "for (bool {flag} = false; ; {flag} = true) ");
            return self.braced(|this| {
                this.new_line();
                _ = write!(this.out, "if ({flag}) ");
                this.block(step)?;
                this.lines(body)
            });
        }
        let always = Expr::from(true);
        if tests_last {
            self.out.push_str("do ");
            self.block(body)?;
            self.out.push_str(" while (");
            self.joined(step)?;
            self.expr(if step.is_empty() { "" } else { ", " }, condition.unwrap_or(&always), ");");
            return Ok(());
        }
        if step.is_empty() {
            self.expr("while (", condition.unwrap_or(&always), ") ");
        } else {
            self.out.push_str("for (");
            self.joined(stmt.lists.get(2).map_or(&[], Vec::as_slice))?;
            self.out.push(';');
            condition.into_iter().for_each(|condition| self.expr(" ", condition, ""));
            self.out.push_str("; ");
            self.joined(step)?;
            self.out.push_str(") ");
        }
        self.block(body)
    }

    pub(crate) fn joined(&mut self, list: &[Stmt]) -> Result<()> {
        list.iter().enumerate().try_for_each(|(index, stmt)| {
            self.out.push_str(if index == 0 { "" } else { ", " });
            self.simple(stmt)
        })
    }

    /// Writes a statement that holds no others, without its semicolon.
    pub(crate) fn simple(&mut self, stmt: &Stmt) -> Result<()> {
        match (&stmt.form, &stmt.exprs[..]) {
            (Form::Declare, [Expr { kind: Kind::Var(var), .. }, value @ ..]) => {
                let declaration = match self.syntax.grammar {
                    Grammar::C => self.declaration(*var)?,
                    Grammar::Wgsl => self.wgsl_declaration(*var, !value.is_empty())?,
                };
                self.out.push_str(&declaration);
                value.iter().for_each(|value| self.expr(" = ", value, ""));
            }
            (Form::Eval, [expr]) if self.needs_phony_target(expr) => self.expr("_ = ", expr, ""),
            (Form::Assign, [target, value]) => {
                // In C, `*p++` would move the pointer.
                let is_pointee =
                    target.as_var().is_some_and(|var| self.names[var].starts_with('*'));
                self.expr("", target, "");
                match (&value.kind, &value.args[..]) {
                    (&Kind::Alu(alu), [left, right])
                        if expr::is_compound(alu) && left == target =>
                    {
                        let symbol = expr::symbol(alu);
                        if matches!(alu, Alu::IAdd | Alu::ISub)
                            && right.is_integer(1)
                            && !is_pointee
                        {
                            self.out.extend([symbol, symbol]);
                        } else {
                            self.out.extend([" ", symbol]);
                            self.expr("= ", right, "");
                        }
                    }
                    _ => self.expr(" = ", value, ""),
                }
            }
            (Form::Return, [value]) => self.expr("return ", value, ""),
            (Form::Return, _) => self.out.push_str("return"),
            (Form::Break, _) => self.out.push_str("break"),
            (Form::Continue, _) => self.out.push_str("continue"),
            (Form::Exit(keyword), _) => self.out.push_str(keyword),
            (_, exprs) => self.expr("", &exprs[0], ""),
        }
        Ok(())
    }
}
