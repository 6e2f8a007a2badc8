//! The statements that WGSL does not share with C.

use raddle_ir::entity::Table;

use crate::Result;
use crate::language::Grammar;
use crate::print::Printer;
use crate::text::{Text, text};
use crate::tree::{Access, Expr, Form, Kind, Label, Stmt, Var, breaks, walk};

impl Printer<'_, '_> {
    pub(crate) fn find_changes(&mut self, body: &[Stmt]) {
        let mut is_changed = Table::filled(self.vars.len(), false);
        walk(body, &mut |stmt| {
            stmt.vars(&mut |var, access| is_changed[var] |= access != Access::Read)
        });
        self.is_changed = is_changed;
    }

    pub(crate) fn wgsl_declaration(&mut self, var: Var, has_value: bool) -> Result<Text> {
        let typed = self.declaration(var)?;
        // One that hides a constant is pinned.
        let is_variable = self.is_changed[var] || self.vars[var].is_pinned;
        Ok(match has_value {
            false => text!("var {typed}"),
            true => text!("{} {}", if is_variable { "var" } else { "let" }, self.names[var]),
        })
    }

    /// Whether WGSL takes `expr` as a statement only if it is assigned to `_`.
    pub(crate) fn needs_phony_target(&self, expr: &Expr) -> bool {
        self.unit.syntax.grammar == Grammar::Wgsl
            && match &expr.kind {
                Kind::Keyword(_) | Kind::Name(_) => false,
                Kind::Call(name, _) if name == "atomicLoad" => true,
                Kind::Call(_, effect) => {
                    !effect.is_observable() && expr.args.iter().all(|arg| arg.kind != Kind::Out)
                }
                _ => true,
            }
    }

    pub(crate) fn wgsl_switch(&mut self, stmt: &Stmt, labels: &[Vec<Label>]) -> Result<()> {
        self.expr("switch ", &stmt.exprs[0], " ");
        self.braced(|this| {
            for (labels, body) in labels.iter().zip(&stmt.lists).filter(|case| !case.0.is_empty()) {
                this.new_line();
                let mut before = if labels[..] == [None] { "" } else { "case " };
                for label in labels {
                    this.label(std::mem::replace(&mut before, ", "), label);
                }
                this.out += ": ";
                this.block(
                    body.split_last().filter(|it| it.0.form == Form::Break).map_or(body, |it| it.1),
                )?;
            }
            if !labels.iter().flatten().any(Option::is_none) {
                this.new_line();
                this.out += "default: {}";
            }
            Ok(())
        })
    }

    /// Writes a loop as a `while` or a `for` if it fits those, and otherwise as a `loop`.
    pub(crate) fn wgsl_loop(&mut self, stmt: &Stmt, tests_last: bool) -> Result<()> {
        let (body, step) = (&stmt.lists[0], &stmt.lists[1][..]);
        let start = stmt.lists.get(2).map_or(&[][..], Vec::as_slice);
        let first = stmt.exprs.first().filter(|_| !tests_last);
        match (first, step) {
            (Some(condition), []) => {
                self.expr("while ", condition, " ");
                return self.block(body);
            }
            (_, [only]) if !tests_last && only.is_expression() => {
                self.out += "for (";
                self.joined(start)?;
                self.out += ";";
                first.into_iter().for_each(|condition| self.expr(" ", condition, ""));
                self.out += "; ";
                self.joined(step)?;
                self.out += ") ";
                return self.block(body);
            }
            _ => {}
        }
        for declaration in start {
            self.simple(declaration)?;
            self.out += ";";
            self.new_line();
        }

        // The continuing part can be left only at its very end.
        let mut last = stmt.exprs.first().filter(|_| tests_last).map(|it| it.clone().negated());
        let mut step = step;
        if let [rest @ .., end] = step
            && let (Form::If, [yes, no]) = (&end.form, &end.lists[..])
            && matches!((&yes[..], &no[..]), ([only], []) if only.form == Form::Break)
            && !breaks(rest)
        {
            (step, last) = (rest, Some(end.exprs[0].clone()));
        }
        if breaks(step) {
            let flag = self.claim(Some("repeating"));
            self.out += &text!("for (var {flag} = false; ; {flag} = true) ");
            return self.braced(|this| {
                this.new_line();
                this.out += &text!("if {flag} ");
                this.block(step)?;
                this.lines(body)
            });
        }
        self.out += "loop ";
        self.braced(|this| {
            let test = first.map(|it| Stmt::when(it.clone().negated(), [Form::Break.into()]));
            this.lines(test.as_slice())?;
            this.lines(body)?;
            if step.is_empty() && last.is_none() {
                return Ok(());
            }
            this.new_line();
            this.out += "continuing ";
            this.braced(|this| {
                this.lines(step)?;
                if let Some(condition) = &last {
                    this.new_line();
                    this.expr("break if ", condition, ";");
                }
                Ok(())
            })
        })
    }
}
