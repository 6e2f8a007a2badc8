//! Writes a tidied function in a dialect.

use raddle_ir::order::sort;
use raddle_ir::{Effect, Func, Type};

use super::Dialect;
use crate::Result;
use crate::function::{Draft, Signature};
use crate::language::Grammar;
use crate::print::Printer;
use crate::text::{Text, ToCompactString, concat};
use crate::tree::{Expr, Form, Stmt, walk_mut};
use crate::unit::types::TypeName;
use crate::unit::{Target, Unit};

/// What stands before the body of a function.
pub(crate) struct Head {
    pub name: Text,
    pub result: Option<TypeName>,
    pub parameters: Vec<Text>,
    pub is_main: bool,
}

impl Head {
    /// The name and the parameters between two texts, with a line for each parameter if they are long.
    pub(crate) fn between(&self, before: &[&str], after: &[&str]) -> String {
        const WIDTH: usize = 80;
        let width = self.parameters.iter().map(Text::len).sum::<usize>();
        let [mut separator, comma] = if width > WIDTH { ["\n    ", ",\n    "] } else { ["", ", "] };
        let mut text = String::with_capacity(2 * WIDTH + width);
        before.iter().for_each(|part| text.push_str(part));
        text.extend([&self.name, "("]);
        for parameter in &self.parameters {
            text.extend([std::mem::replace(&mut separator, comma), parameter]);
        }
        text.push(')');
        after.iter().for_each(|part| text.push_str(part));
        text
    }
}

impl Unit<'_> {
    /// Starts each variable at zero, since compilers reject or exploit a read of one that is not set.
    pub(crate) fn zero_variables(&mut self, draft: &mut Draft) -> Result<()> {
        let mut result = Ok(());
        walk_mut(&mut draft.body, &mut |stmt| {
            if let (Form::Declare, [only]) = (&stmt.form, &stmt.exprs[..])
                && let Some(var) = only.as_var()
            {
                match self.zero(draft.vars[var].ty) {
                    Ok(zero) => stmt.exprs.push(zero),
                    Err(error) => result = Err(error),
                }
            }
        });
        result
    }

    pub(crate) fn dialect_function(
        &mut self,
        dialect: &dyn Dialect,
        handle: Func,
        mut draft: Draft,
    ) -> Result<Text> {
        let function = &self.module.functions[handle];
        let is_main = handle == self.entry.function;
        self.check_decorations(&function.annotations, Target::Value)?;
        let wish = function
            .annotations
            .name
            .as_deref()
            .map_or_else(|| handle.to_compact_string(), Text::from);
        let name =
            if is_main { self.state.interface.entry_name.clone() } else { self.names.claim(&wish) };
        let mut result =
            (function.result != Type::VOID).then(|| self.type_name(function.result)).transpose()?;

        // Every path must return a value, and that of the entry point is its outputs.
        let mut value = result.is_some().then(|| self.zero(function.result)).transpose()?;
        if is_main {
            self.complete_outputs(dialect)?;
        }
        if let Some([name, ty]) = self.state.interface.sides[1].names.clone().filter(|_| is_main) {
            walk_mut(&mut draft.body, &mut |stmt| {
                stmt.exprs.extend((stmt.form == Form::Return).then(|| Expr::name(name.clone())))
            });
            (value, result) =
                (Some(Expr::name(name)), Some(TypeName { base: ty, lengths: Text::default() }));
        }
        if value.is_some() && !always_returns(&draft.body) {
            draft.body.push(Stmt::new(Form::Return, value));
        }
        self.state.summaries.current.clone_from(&name);
        dialect.complete(self, &mut draft, is_main)?;
        let Draft { mut body, vars, params, mut effect, changes, .. } = draft;
        let mut hands = std::mem::take(&mut self.state.interface.needed).into_vec();
        sort(&mut hands);
        hands.dedup();
        if is_main && !self.state.interface.prologue.is_empty() {
            let prologue = self.state.interface.prologue.iter();
            body.splice(..0, prologue.map(|line| Stmt::eval(Expr::name(line.clone()))));
        }

        let mut printer = Printer::new(self, &vars);
        let mut parameters = Vec::new();
        for (&param, &is_changed) in params.iter().zip(&changes) {
            let mut text = printer.declaration(param)?;
            if is_changed {
                text = dialect
                    .by_reference(&printer.unit.type_name(vars[param].ty)?, &printer.names[param]);
            }
            if is_changed && printer.unit.syntax.grammar == Grammar::Wgsl {
                printer.names[param].insert(0, '*');
            }
            parameters.push(text);
        }
        let body = printer.finish(&body)?;
        let interface = &mut self.state.interface;
        match is_main {
            true => parameters = std::mem::take(&mut interface.parameters),
            false => parameters.extend(hands.iter().map(|&hand| interface.hands[hand].1.clone())),
        }
        // This tells a call that is a statement from one whose value is dropped.
        if result.is_none() {
            effect = effect.max(Effect::Writes);
        }
        let mut head = Head { name, result, parameters, is_main };
        let text = dialect.head(self, &mut head)?;
        self.functions.insert(handle, Some(Signature { name: head.name, effect, changes, hands }));
        Ok(concat([&text, " ", &body]))
    }
}

fn always_returns(list: &[Stmt]) -> bool {
    list.last().is_some_and(|last| last.form == Form::Return)
}
