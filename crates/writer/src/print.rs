//! Writes a tidied syntax tree as text, with the parentheses that the language or a reader needs.
//! Variables are named here, as their scopes open, so a name is free again once its scope has
//! closed.

use std::fmt::Write;

use raddle_ir::entity::Table;

use crate::Result;
use crate::language::{Grammar, Syntax};
use crate::names::Names;
use crate::tree::{Expr, Form, Kind, Stmt, Var, Vars};
use crate::unit::Unit;

/// The binary operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const TERNARY: usize = 0;
const PREFIX: usize = LEVELS.len() + 1;
const POSTFIX: usize = PREFIX + 1;

fn precedence(expr: &Expr) -> usize {
    match expr.kind {
        Kind::Ternary(_) => TERNARY,
        Kind::Infix(op) | Kind::Partial(op) => {
            1 + LEVELS.iter().take_while(|level| !level.contains(&op)).count()
        }
        Kind::Prefix(_) | Kind::Cast(_) | Kind::Address(_) => PREFIX,
        Kind::Deref | Kind::Out => precedence(&expr.args[0]),
        _ => POSTFIX,
    }
}

/// Whether readers are unsure how an operand of `outer` groups, so that it gets parentheses.
fn is_unclear(outer: &str, operand: &Expr, grammar: Grammar) -> bool {
    let (Kind::Infix(inner) | Kind::Partial(inner)) = operand.kind else { return false };
    match outer {
        // WGSL gives these no order at all.
        "<<" | ">>" if grammar == Grammar::Wgsl => true,
        "&&" | "||" if grammar == Grammar::Wgsl && matches!(inner, "&" | "|" | "^") => true,
        "<" | "<=" | ">" | ">=" => grammar == Grammar::Wgsl && inner == ">>",
        "|" | "^" | "&" | "<<" | ">>" => inner != outer,
        "==" | "!=" => !LEVELS[8..].concat().contains(&inner),
        "||" => inner == "&&",
        _ => false,
    }
}

/// The text of an expression of GLSL that has no variables.
pub(crate) fn constant(expr: &Expr) -> String {
    constant_in(Grammar::C, expr)
}

pub(crate) fn constant_in(grammar: Grammar, expr: &Expr) -> String {
    let mut out = String::new();
    expression(&mut out, (&Table::new(), grammar), expr, TERNARY);
    out
}

/// The name of each variable, and the grammar. One that is reached by a pointer is named `*p`.
type Context<'a> = (&'a Table<Var, String>, Grammar);

/// Writes operands with commas between them.
fn operands<'e>(
    out: &mut String,
    context: Context<'_>,
    mut args: impl Iterator<Item = &'e Expr> + Clone,
) {
    let is_operation = |arg: &Expr| (TERNARY + 1..PREFIX).contains(&precedence(arg));
    let has = |arg: &Expr, sign: char| {
        is_operation(arg)
            && arg.any(&mut |node| {
                matches!(node.kind, Kind::Infix(op) | Kind::Partial(op) if op.starts_with(sign))
            })
    };
    let mut separator = "";
    while let Some(arg) = args.next() {
        out.push_str(std::mem::replace(&mut separator, ", "));
        // WGSL would read `a < b, c > d` as a template.
        let opens =
            context.1 == Grammar::Wgsl && has(arg, '<') && args.clone().any(|arg| has(arg, '>'));
        expression(out, context, arg, if opens { PREFIX } else { TERNARY });
    }
}

/// Writes `expr`, in parentheses if it binds less tightly than `least`.
fn expression(out: &mut String, context: Context<'_>, expr: &Expr, least: usize) {
    let (names, grammar) = context;
    let pointer = |expr: &Expr| names[expr.as_var()?].strip_prefix('*');
    let own = match expr.kind {
        Kind::Ternary(_) if grammar == Grammar::Wgsl => POSTFIX,
        Kind::Var(_) if pointer(expr).is_some() => PREFIX,
        _ => precedence(expr),
    };
    let args = &expr.args[..];
    if own < least {
        out.push('(');
        expression(out, context, expr, TERNARY);
        return out.push(')');
    }
    let mut part = |before: &str, expr: &Expr, least: usize, after: &str| {
        out.push_str(before);
        expression(out, context, expr, least);
        out.push_str(after);
    };
    match &expr.kind {
        Kind::Var(var) => out.push_str(&names[*var]),
        Kind::Name(name) | Kind::Memory(name, _) => out.push_str(name),
        Kind::Keyword(word) => out.push_str(word),
        Kind::Undef => unreachable!("its assignments are dropped"),
        Kind::Deref | Kind::Out => part("", &args[0], least, ""),
        Kind::Prefix(operator) => part(operator, &args[0], POSTFIX, ""),
        Kind::Infix(operator) | Kind::Partial(operator) => {
            let least =
                |arg, plain| if is_unclear(operator, arg, grammar) { PREFIX } else { plain };
            let is_associative = matches!(*operator, "&&" | "||");
            part("", &args[0], least(&args[0], own), " ");
            part(
                &format!("{operator} "),
                &args[1],
                least(&args[1], own + usize::from(!is_associative)),
                "",
            );
        }
        Kind::Cast(ty) => part(&format!("({ty})"), &args[0], POSTFIX, ""),
        Kind::Address(text) => match pointer(&args[0]) {
            Some(name) => out.push_str(name),
            None => part(text, &args[0], POSTFIX, ""),
        },
        Kind::Ternary(_) if grammar == Grammar::Wgsl => {
            out.push_str("select(");
            operands(out, context, args.iter().rev());
            out.push(')');
        }
        Kind::Ternary(_) => {
            part("", &args[0], TERNARY + 1, " ? ");
            part("", &args[1], TERNARY + 1, " : ");
            part("", &args[2], TERNARY, "");
        }
        Kind::Field(name) | Kind::Swizzle(name) => {
            part("", &args[0], POSTFIX, ".");
            out.push_str(name);
        }
        Kind::Index => {
            part("", &args[0], POSTFIX, "[");
            part("", &args[1], TERNARY, "]");
        }
        Kind::Call(name, _) | Kind::Build(name) => {
            let is_method = name.starts_with('.');
            if is_method {
                part("", &args[0], POSTFIX, "");
            }
            out.extend([name, "("]);
            operands(out, context, args.iter().skip(is_method.into()));
            out.push(')');
        }
        Kind::List(name) => {
            out.extend([name, "{"]);
            operands(out, context, args.iter());
            out.push('}');
        }
    }
}

pub(crate) struct Printer<'a, 'm> {
    pub unit: &'a mut Unit<'m>,
    pub vars: &'a Vars,
    pub names: Table<Var, String>,
    /// For WGSL, whether each variable is changed after its declaration.
    pub is_changed: Table<Var, bool>,
    syntax: Syntax,
    /// The names in the open scopes, in the order of their declarations.
    visible: Vec<String>,
    locals: Names,
    temporaries: usize,
    depth: usize,
    pub out: String,
}

impl<'a, 'm> Printer<'a, 'm> {
    pub(crate) fn new(unit: &'a mut Unit<'m>, vars: &'a Vars) -> Self {
        let names = Table::filled(vars.len(), String::new());
        let out = String::new();
        Self {
            syntax: unit.syntax,
            locals: Names::new(unit.dialect),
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

    pub(crate) fn claim(&mut self, wish: Option<&str>) -> String {
        let wish = wish.map(str::to_owned).unwrap_or_else(|| {
            self.temporaries += 1;
            format!("t{}", self.temporaries)
        });
        let name = self.locals.claim_beside(&wish, &self.unit.names);
        self.visible.push(name.clone());
        name
    }

    /// Names `var`, and returns the text that declares it.
    pub(crate) fn declaration(&mut self, var: Var) -> Result<String> {
        let data = &self.vars[var];
        let ty = self.unit.type_name(data.ty)?;
        self.names[var] = self.claim(data.name.as_deref());
        let precise = if data.is_precise && self.unit.has_precise() { "precise " } else { "" };
        let precision = if data.is_relaxed { "mediump " } else { "" };
        Ok(format!("{precise}{precision}{}", self.unit.declarator(&ty, &self.names[var])))
    }

    pub(crate) fn expr(&mut self, before: &str, expr: &Expr, after: &str) {
        self.out.push_str(before);
        expression(&mut self.out, (&self.names, self.syntax.grammar), expr, TERNARY);
        self.out.push_str(after);
    }

    pub(crate) fn new_line(&mut self) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("    ", self.depth));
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
        if let Some(attribute) = stmt.attribute {
            let text = self.unit.attribute(attribute);
            self.out.push_str(&text);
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
            // Before HLSL 2021, a counter stays declared after its loop.
            (Form::Loop(data), _) if self.unit.options.language.is_hlsl() => {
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

    fn case(&mut self, labels: &[String], body: &[Stmt]) -> Result<()> {
        for label in labels {
            self.new_line();
            self.out.extend([label, ":"]);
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
        let always = Expr::name("true");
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
                    (&Kind::Infix(operator), [left, right])
                        if left == target && is_compound(operator) =>
                    {
                        if matches!(operator, "+" | "-")
                            && (right.is("1") || right.is("1u"))
                            && !is_pointee
                        {
                            self.out.extend([operator, operator]);
                        } else {
                            self.expr(&format!(" {operator}= "), right, "");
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

fn is_compound(operator: &str) -> bool {
    matches!(operator, "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "<<" | ">>")
}
