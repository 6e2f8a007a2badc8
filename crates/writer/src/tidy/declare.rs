//! Declares each variable in the innermost list that holds all its uses, just before the first.
//! A variable whose value is carried from one iteration to the next is declared outside that loop.

use raddle_ir::entity::Table;
use raddle_ir::order::sort_by_key;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::tree::{Form, Role, Stmt, Var, Vars};

/// Adds the declarations. Unless `knows_loops`, any variable may be carried around any loop.
pub(super) fn declare(body: &mut Vec<Stmt>, vars: &Vars, knows_loops: bool) {
    let mut survey = Survey { scopes: SmallVec::new(), spans: Table::filled(vars.len(), None) };
    survey.list(body, Scope { takes_declarations: true, ..Scope::default() });
    let mut declarations = Vec::new();
    for (var, span) in survey.spans.iter().filter_map(|(var, span)| Some((var, (*span)?))) {
        let is_carried = |scope: &Scope<'_>| match scope.carried {
            Some(carried) if knows_loops => carried.contains(&var),
            carried => carried.is_some() && vars[var].role == Role::Variable,
        };
        // Move outward past each loop that carries the variable, and out of a list that cannot hold
        // a declaration.
        let mut best = span;
        let mut outer = span;
        while outer.scope != 0 {
            let scope = &survey.scopes[outer.scope];
            let must_leave =
                is_carried(scope) || best.scope == outer.scope && !scope.takes_declarations;
            outer = survey.outer(outer);
            best = if must_leave { outer } else { best };
        }
        if matches!(vars[var].role, Role::Result | Role::Variable) {
            declarations.push((best, var));
        }
    }
    drop(survey);
    if !declarations.is_empty() {
        sort_by_key(&mut declarations, |(span, _)| (span.scope, span.first));
        insert(body, &mut &declarations[..], &mut 0);
    }
}

/// A list of statements. They are numbered in preorder.
#[derive(Default)]
struct Scope<'a> {
    parent: usize,
    /// The position in the parent of the statement that holds it.
    position: usize,
    takes_declarations: bool,
    /// What its loop carries, if it is part of one.
    carried: Option<&'a FxHashSet<Var>>,
}

/// The statements of a list from the first to the last that mention a variable.
#[derive(Clone, Copy)]
struct Span {
    scope: usize,
    first: usize,
    last: usize,
}

struct Survey<'a> {
    scopes: SmallVec<[Scope<'a>; 4]>,
    spans: Table<Var, Option<Span>>,
}

impl<'a> Survey<'a> {
    fn outer(&self, span: Span) -> Span {
        let Scope { parent, position, .. } = self.scopes[span.scope];
        Span { scope: parent, first: position, last: position }
    }

    fn list(&mut self, list: &'a [Stmt], scope: Scope<'a>) {
        let here = self.scopes.len();
        self.scopes.push(scope);
        for (position, stmt) in list.iter().enumerate() {
            stmt.vars(&mut |var, _| {
                let mut new = Span { scope: here, first: position, last: position };
                let mut old = self.spans[var].unwrap_or(new);
                while old.scope != new.scope {
                    let deeper = if old.scope > new.scope { &mut old } else { &mut new };
                    *deeper = self.outer(*deeper);
                }
                self.spans[var] = Some(Span { last: new.last, ..old });
            });
            let carried =
                if let Form::Loop(data) = &stmt.form { Some(&data.carried) } else { None };
            for (index, inner) in stmt.lists.iter().enumerate() {
                let is_step =
                    carried.is_some() && index == 1 && inner.iter().all(Stmt::is_expression);
                self.list(
                    inner,
                    Scope { parent: here, position, takes_declarations: !is_step, carried },
                );
            }
        }
    }
}

/// Takes the declarations of `list` and of the lists inside it, which `scopes` numbers as the survey
/// did, and puts them in.
fn insert(list: &mut Vec<Stmt>, declarations: &mut &[(Span, Var)], scopes: &mut usize) {
    let count = declarations.iter().take_while(|(span, _)| span.scope == *scopes).count();
    let (own, rest) = declarations.split_at(count);
    *declarations = rest;
    *scopes += 1;
    let mut own = own.iter().peekable();
    // The variable that the statement before sets, unless that declares it for longer than the next.
    let mut short_lived = None;
    let room = Vec::with_capacity(list.len() + count);
    for (position, mut stmt) in std::mem::replace(list, room).into_iter().enumerate() {
        stmt.lists.iter_mut().for_each(|inner| insert(inner, declarations, scopes));
        // A counter that is declared right before its loop moves into the head of a `for`.
        if let (Some(var), Form::Loop(data)) = (short_lived, &stmt.form)
            && !data.tests_last
            && stmt.lists[1].iter().all(Stmt::is_expression)
            && stmt.lists[1].iter().any(|step| step.exprs[0].mentions(var))
        {
            stmt.lists.push(list.pop().into_iter().collect());
        }
        short_lived = stmt.as_definition().map(|(var, _)| var);
        while let Some(&(Span { last, .. }, var)) = own.next_if(|(span, _)| span.first == position)
        {
            if stmt.as_definition().is_some_and(|(set, value)| set == var && !value.mentions(var)) {
                stmt.form = Form::Declare;
                short_lived = (last == position + 1).then_some(var);
            } else {
                list.push(Stmt::new(Form::Declare, [var.into()]));
            }
        }
        list.push(stmt);
    }
}
