//! Folds temporaries that are used once into the expression that uses them, and drops those that
//! are never used. On the way, [`join`] shortens what that lays bare.
//!
//! A value moves down its own list, never across an if or a loop, and never across a change to what
//! it reads. One with side effects moves only into the very next statement, and only if nothing else
//! there can tell, since GLSL leaves the order of operands open.

mod join;

use raddle_ir::entity::Table;
use raddle_ir::{Alu, Effect, Global};
use smallvec::SmallVec;

use crate::language::Syntax;
use crate::tree::{Access, Expr, Form, Kind, Role, Stmt, Var, Vars, walk};

/// The most nodes of an expression that is folded into another. It is chosen to keep lines
/// readable.
const MAX_SIZE: usize = 28;

pub(super) fn inline(body: &mut Vec<Stmt>, vars: &mut Vars, syntax: Syntax) {
    let mut usage = Table::filled(vars.len(), Usage::default());
    walk(body, &mut |stmt| {
        stmt.vars(&mut |var, access| {
            usage[var].reads += u32::from(access != Access::Write);
            usage[var].writes += u32::from(access != Access::Read);
        });
    });
    let mut inliner =
        Inliner { vars, syntax, usage, now: 0, last_change: 0, memory: Memory::default() };
    inliner.drop_unused(body);
    inliner.list(body);
}

/// Statements are numbered from 1, those of inner lists first.
type Time = u32;

/// How often a variable is read and written, and its last change.
#[derive(Clone, Default)]
struct Usage {
    reads: u32,
    writes: u32,
    changed: Time,
    /// If that change set all of it, what the value is like.
    value: Summary,
}

/// The nodes of some expressions, and the greatest effect among them.
#[derive(Clone, Copy)]
struct Summary {
    size: u32,
    effect: Effect,
}

impl Default for Summary {
    fn default() -> Self {
        Self { size: 0, effect: Effect::Pure }
    }
}

/// When memory was last changed.
#[derive(Default)]
struct Memory {
    /// By anything.
    any: Time,
    /// By a call, which may change all of it.
    all: Time,
    /// By a store to memory that may be aliased.
    aliased: Time,
    /// By a store to one global.
    globals: Table<Global, Time>,
}

struct Inliner<'a> {
    vars: &'a mut Vars,
    syntax: Syntax,
    usage: Table<Var, Usage>,
    now: Time,
    /// When anything was last changed that an earlier statement could have read.
    last_change: Time,
    memory: Memory,
}

/// The statements since the last if, loop or switch. Those that were folded are gone.
struct Run<'a> {
    /// The time of the first.
    start: Time,
    stmts: &'a mut [Stmt],
    /// How many are not gone.
    left: &'a mut usize,
}

impl Inliner<'_> {
    fn is_temporary(&self, var: Var) -> bool {
        self.vars[var].name.is_none()
            && matches!(self.vars[var].role, Role::Result | Role::Variable)
    }

    /// Drops the temporaries that are never read. It goes backward, so that their operands can go
    /// too.
    fn drop_unused(&mut self, list: &mut [Stmt]) {
        for stmt in list.iter_mut().rev() {
            stmt.lists.iter_mut().rev().for_each(|inner| self.drop_unused(inner));
            let Some((var, value)) = stmt.as_definition() else { continue };
            if self.usage[var].reads > 0 || !self.is_temporary(var) {
                continue;
            }
            if value.effect().is_observable() {
                stmt.form = Form::Eval;
                stmt.exprs.remove(0);
                continue;
            }
            value.vars(Access::Read, &mut |var, _| self.usage[var].reads -= 1);
            *stmt = Form::Gone.into();
        }
    }

    fn list(&mut self, list: &mut Vec<Stmt>) {
        // Simplify each statement by itself, inner lists first.
        if self.syntax.stores_swizzles {
            self.join_component_stores(list);
        }
        for stmt in list.iter_mut().filter(|stmt| !stmt.lists.is_empty()) {
            stmt.lists.iter_mut().for_each(|inner| self.list(inner));
            self.join_conditions(stmt);
            self.choose_by_operator(stmt);
        }

        // Then fold the earlier statements of each run into the later ones.
        let (mut first, mut left) = (0, 0);
        for position in 0..list.len() {
            self.now += 1;
            let (earlier, [stmt, ..]) = list.split_at_mut(position) else { break };
            if matches!(stmt.form, Form::Gone) {
                continue;
            }
            let (before, stmts) = earlier.split_at_mut(first);
            let start = self.now - stmts.len() as Time;
            let summary = self.fold_into(stmt, &mut Run { start, stmts, left: &mut left });
            if left == 0 && before.last_mut().is_some_and(|it| self.join_with_flag(it, stmt)) {
                *stmt = Form::Gone.into();
            } else if stmt.is_expression() {
                self.note_changes(stmt, summary);
                left += 1;
            } else {
                (first, left) = (position + 1, 0);
            }
        }
        list.retain(|stmt| !matches!(stmt.form, Form::Gone));
    }

    /// Records the variables and the memory that `stmt` changes now. `summary` is of all its expressions.
    fn note_changes(&mut self, stmt: &Stmt, summary: Summary) {
        let now = self.now;
        if summary.effect.is_observable() {
            self.last_change = now;
            stmt.vars(&mut |var, access| {
                if access != Access::Read {
                    self.usage[var].changed = now;
                }
            });
            let mut calls = |node: &Expr| match node.kind {
                Kind::Out => node.args[0].root().as_var().is_none(),
                _ => node.own_effect().is_observable(),
            };
            if stmt.exprs.iter().any(|expr| expr.any(&mut calls)) {
                (self.memory.any, self.memory.all) = (now, now);
            }
        }
        let Form::Assign = stmt.form else { return };
        match stmt.exprs[0].root().kind {
            Kind::Var(var) => {
                let usage = &mut self.usage[var];
                (usage.changed, usage.value) = (now, Summary { size: summary.size - 1, ..summary });
                // Nothing reads the result of an instruction before it is set.
                if usage.writes != 1 || self.vars[var].role != Role::Result {
                    self.last_change = now;
                }
                return;
            }
            Kind::Memory(_, Some(global)) => self.memory.globals.insert(global, now),
            Kind::Memory(_, None) | Kind::Deref => self.memory.aliased = now,
            _ => return,
        }
        (self.memory.any, self.last_change) = (now, now);
    }

    /// Whether nothing that `value` reads has changed since `time`.
    fn is_current(&self, value: &Expr, time: Time) -> bool {
        let Memory { any, all, aliased, ref globals } = self.memory;
        let mut has_changed = |node: &Expr| match node.kind {
            Kind::Var(var) => self.usage[var].changed > time,
            Kind::Memory(_, Some(global)) => all.max(*globals.get(global).unwrap_or(&0)) > time,
            Kind::Memory(_, None) | Kind::Deref => all.max(aliased) > time,
            _ => node.own_effect() != Effect::Pure && any > time,
        };
        self.last_change <= time || !value.any(&mut has_changed)
    }

    /// The position in `run` and the value of the definition of `var`, if it may be folded at all.
    fn definition<'r>(&self, var: Var, run: &'r Run<'_>) -> Option<(usize, &'r Expr)> {
        let Usage { reads: 1, writes: 1, changed, .. } = self.usage[var] else { return None };
        let is_free = self.is_temporary(var) && !self.vars[var].is_pinned;
        let position = changed.checked_sub(run.start).filter(|_| is_free)? as usize;
        let (defined, value) = run.stmts.get(position)?.as_definition()?;
        (defined == var && !matches!(value.kind, Kind::Undef)).then_some((position, value))
    }

    /// Replaces the temporaries that `stmt` reads by their definitions in `run`, where that is
    /// safe. Returns what its expressions are then like.
    fn fold_into(&mut self, stmt: &mut Stmt, run: &mut Run<'_>) -> Summary {
        let target = stmt.as_definition().map(|(var, _)| var);
        let target =
            target.filter(|&var| matches!(self.vars[var].role, Role::Result | Role::Variable));

        // A variable that is also changed here cannot be folded, so any mention will do.
        let mut summary = Summary::default();
        let mut uses = SmallVec::<[Var; 8]>::new();
        for expr in &stmt.exprs {
            expr.any(&mut |node| {
                summary.size += 1;
                match node.kind {
                    Kind::Var(var) if Some(var) != target => uses.push(var),
                    _ => summary.effect = summary.effect.max(node.own_effect()),
                }
                false
            });
        }

        // Fold the values without effects, and find the last one with.
        let mut with_effects = None;
        let has_calls = summary.effect.is_observable();
        for &var in &uses {
            let Some((position, value)) = self.definition(var, run) else { continue };
            let Summary { size, effect } = self.usage[var].value;
            // An operation is precise by way of the variable that gets its result.
            let is_whole = || stmt.exprs.last().and_then(Expr::as_var) == Some(var);
            if self.vars[var].is_precise && target.is_none()
                || size as usize > MAX_SIZE && !is_whole()
            {
                continue;
            }
            // Such a value must not move into an operand that is only sometimes evaluated.
            if effect >= Effect::Convergent && stmt.exprs.iter().any(|expr| may_skip(expr, var)) {
                continue;
            }
            if effect.is_observable() {
                with_effects = with_effects.max(Some((position, var)));
            } else if self.is_current(value, run.start + position as Time)
                && !(has_calls && may_change(stmt, var, value))
            {
                self.substitute(stmt, target, &mut summary, run, position);
            }
        }

        // That one may move only if no statement is left between it and `stmt`.
        if let Some((position, var)) = with_effects
            && run.stmts[position + 1..].iter().all(|stmt| stmt.form == Form::Gone)
            && is_alone(stmt, var, &run.stmts[position].exprs[1])
        {
            self.substitute(stmt, target, &mut summary, run, position);
        }
        summary
    }

    /// Moves the value that is defined at this position of `run` into `stmt`, which sets `target`.
    fn substitute(
        &mut self,
        stmt: &mut Stmt,
        target: Option<Var>,
        summary: &mut Summary,
        run: &mut Run<'_>,
        position: usize,
    ) {
        let definition = &mut run.stmts[position];
        let [Expr { kind: Kind::Var(var), .. }, ref mut value] = definition.exprs[..] else {
            unreachable!("it is a definition")
        };
        replace(&mut stmt.exprs, var, value);
        definition.form = Form::Gone;
        *run.left -= 1;
        let Summary { size, effect } = self.usage[var].value;
        *summary = Summary { size: summary.size + size - 1, effect: summary.effect.max(effect) };
        if let Some(target) = target {
            self.vars[target].is_precise |= self.vars[var].is_precise;
        }
    }
}

/// Swaps `value` with the one mention of `var` in `exprs`.
fn replace(exprs: &mut [Expr], var: Var, value: &mut Expr) {
    // Looking first keeps the other operands shared.
    let expr = exprs.iter_mut().rfind(|expr| expr.mentions(var)).expect("the variable is read");
    match expr.kind {
        Kind::Var(_) => std::mem::swap(expr, value),
        Kind::Alu(Alu::Not) if expr.args[0].as_var().is_some() => *expr = value.clone().negated(),
        _ => replace(&mut expr.args, var, value),
    }
}

/// Whether `expr` reads `var` in an operand that it may not evaluate.
fn may_skip(expr: &Expr, var: Var) -> bool {
    expr.any(&mut |node| {
        matches!(node.kind, Kind::Ternary(_) | Kind::Alu(Alu::And | Alu::Or))
            && node.args[1..].iter().any(|arg| arg.mentions(var))
    })
}

/// Whether a call in `stmt` that may run before `var` is read could change what `value` reads.
fn may_change(stmt: &Stmt, var: Var, value: &Expr) -> bool {
    let mut changes = |call: &Expr| {
        if !matches!(call.kind, Kind::Call(..)) {
            return false;
        }
        let mut outputs = call.args.iter().filter(|arg| arg.kind == Kind::Out).peekable();
        let writes = call.own_effect().is_observable() || outputs.peek().is_some();
        let is_read =
            |out: &Expr| out.args[0].root().as_var().is_some_and(|output| value.mentions(output));
        writes && !call.mentions(var) && (value.effect() != Effect::Pure || outputs.any(is_read))
    };
    stmt.exprs.iter().any(|expr| expr.any(&mut changes))
}

/// Whether the parts of `stmt` that may be evaluated before `var` cannot see the effects of
/// `value`.
fn is_alone(stmt: &Stmt, var: Var, value: &Expr) -> bool {
    fn check(expr: &Expr, var: Var, changed: &[Var], is_target: bool) -> bool {
        let is_place = |index| {
            index == 0 && matches!(expr.kind, Kind::Field(_) | Kind::Swizzle(_) | Kind::Index)
        };
        let is_blind = match expr.kind {
            Kind::Var(other) => !changed.contains(&other),
            _ => is_target || expr.own_effect() == Effect::Pure || expr.mentions(var),
        };
        let mut args = expr.args.iter().enumerate();
        is_blind && args.all(|(index, arg)| check(arg, var, changed, is_target && is_place(index)))
    }
    let mut changed = Vec::new();
    value.vars(Access::Read, &mut |var, access| {
        changed.extend((access != Access::Read).then_some(var))
    });
    let mut exprs = stmt.exprs.iter().enumerate();
    exprs.all(|(index, expr)| check(expr, var, &changed, index == 0 && stmt.form == Form::Assign))
}
