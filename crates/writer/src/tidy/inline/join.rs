//! Joins statements that a person would write as one: the stores to components of a vector, and the
//! ifs that only choose a value or a way, which become `&&`, `||` and `?:`.

use raddle_ir::{Alu, Effect};

use super::{Inliner, MAX_SIZE, Usage};
use crate::tree::{Access, Expr, Form, Kind, Stmt, Swizzle, Var, walk};

impl Inliner<'_> {
    /// Turns `v.x = t.x; v.z = t.y;` into `v.xz = t;`.
    pub(super) fn join_component_stores(&mut self, list: &mut Vec<Stmt>) {
        if list.iter().all(|stmt| component_store(stmt).is_none()) {
            return;
        }
        let mut joined: Vec<Stmt> = Vec::with_capacity(list.len());
        for stmt in list.drain(..).filter(|stmt| stmt.form != Form::Gone) {
            joined.push(stmt);
            let Some((_, _, source, _)) = joined.last().and_then(component_store) else { continue };
            let rows = self.vars[source].ty.rows() as usize;
            let Some(first) = joined.len().checked_sub(rows).filter(|_| rows > 1) else { continue };
            let stores: Vec<_> = joined[first..].iter().map_while(component_store).collect();
            let swizzle: Swizzle = stores.iter().map(|store| store.1.into()).collect();
            let is_whole = stores.len() == rows
                && (0..).zip(&stores).all(|(next, &(vector, to, var, from))| {
                    let is_once = !swizzle[..usize::from(next)].contains(&to);
                    vector == stores[0].0 && var == source && from == next && is_once
                });
            // In shared memory, a store to several components may write the others too.
            if is_whole && !stores[0].0.mentions(source) && is_fixed(stores[0].0) {
                let target = Expr::new(Kind::Swizzle(swizzle), [stores[0].0.clone()]);
                for stmt in joined.drain(first..).skip(1) {
                    stmt.vars(&mut |var, _| self.usage[var].reads -= 1);
                }
                joined.push(Stmt::assign(target, source.into()));
            }
        }
        *list = joined;
    }

    /// Turns `if (a) { if (b) P else Q } else Q` into `if (a && b) P else Q`, and the like.
    pub(super) fn join_conditions(&mut self, stmt: &mut Stmt) {
        let is_plain_if = |stmt: &Stmt| stmt.form == Form::If && stmt.advice.is_none();
        let is_same = |a: &[Stmt], b: &[Stmt]| {
            a.len() == b.len()
                && a.iter()
                    .zip(b)
                    .all(|(a, b)| a.lists.is_empty() && a.form == b.form && a.exprs == b.exprs)
        };
        let shared = |(outer, inner): &(usize, usize)| match &stmt.lists[*outer][..] {
            [only] if is_plain_if(only) && only.exprs[0].size() <= 2 * MAX_SIZE => {
                is_same(&only.lists[1 - inner], &stmt.lists[1 - outer])
                    && self.may_be_skipped(&only.exprs[0])
            }
            _ => false,
        };
        let arms = [(0, 0), (1, 1), (0, 1), (1, 0)].into_iter();
        let Some((outer, inner)) = arms.filter(|_| is_plain_if(stmt)).find(shared) else { return };
        // Lanes that run the two copies apart must not come to run them together.
        let mut is_movable = true;
        walk(&stmt.lists[1 - outer], &mut |copied| {
            is_movable &= copied.exprs.iter().all(|expr| expr.effect() <= Effect::Reads)
        });
        if !is_movable {
            return;
        }
        let mut nested = stmt.lists[outer].remove(0);
        walk(&nested.lists[1 - inner], &mut |dropped| self.forget(dropped));
        stmt.lists[outer] = std::mem::take(&mut nested.lists[inner]);
        let first = stmt.exprs.remove(0);
        let second = nested.exprs.remove(0);
        let second = if inner == outer { second } else { second.negated() };
        stmt.exprs.push(first.infix([Alu::And, Alu::Or][outer], second));
    }

    /// Whether `value` can be the operand of `&&`, `||` or `?:` that is not always needed. Where
    /// that is evaluated anyway it must hold no call, which might never return.
    fn may_be_skipped(&self, value: &Expr) -> bool {
        self.syntax.is_lazy || !value.any(&mut |node| node.is_call())
    }

    /// Takes the reads and writes of a statement that is dropped out of the counts.
    fn forget(&mut self, stmt: &Stmt) {
        stmt.vars(&mut |var, access| {
            self.usage[var].reads -= u32::from(access != Access::Write);
            self.usage[var].writes -= u32::from(access != Access::Read);
        });
    }

    /// Moves the arms of `if (t)` into those of the if before, if each of those sets `t` to its own
    /// truth value. Returns whether it did.
    pub(super) fn join_with_flag(&mut self, before: &mut Stmt, stmt: &mut Stmt) -> bool {
        if before.form != Form::If || stmt.form != Form::If {
            return false;
        }
        let is_negated = stmt.exprs[0].kind == Kind::Alu(Alu::Not);
        let flag = if is_negated { &stmt.exprs[0].args[0] } else { &stmt.exprs[0] }.as_var();
        let is_private = |&var: &Var| {
            self.is_temporary(var) && matches!(self.usage[var], Usage { reads: 1, writes: 2, .. })
        };
        let Some(flag) = flag.filter(is_private) else { return false };
        let setting = |arm: &[Stmt], truth: bool| {
            arm.iter().position(|stmt| {
                stmt.as_definition()
                    .is_some_and(|set| set.0 == flag && set.1.as_truth() == Some(truth))
            })
        };
        for truths in [[true, false], [false, true]] {
            if let [Some(a), Some(b)] = [0, 1].map(|arm| setting(&before.lists[arm], truths[arm])) {
                for ((arm, position), truth) in before.lists.iter_mut().zip([a, b]).zip(truths) {
                    arm.remove(position);
                    arm.append(&mut stmt.lists[usize::from(truth == is_negated)]);
                }
                return true;
            }
        }
        false
    }

    /// Turns `if (c) t = a; else t = b;` into one assignment.
    pub(super) fn choose_by_operator(&mut self, stmt: &mut Stmt) {
        let (Form::If, [yes, no], None) = (&stmt.form, &mut stmt.lists[..], stmt.advice) else {
            return;
        };
        let ([first], [second]) = (&yes[..], &no[..]) else { return };
        let (Some((var, a)), Some((other, b))) = (first.as_definition(), second.as_definition())
        else {
            return;
        };
        let is_usable = |value: &Expr| {
            value.kind != Kind::Undef && value.size() <= 4 * MAX_SIZE && self.may_be_skipped(value)
        };
        let is_phi = self.is_temporary(var) && self.usage[var].writes == 2;
        // glslang makes invalid code of some choices between aggregates.
        let is_numeric = self.vars[var].ty.component().is_some()
            && (self.syntax.is_lazy || self.vars[var].ty.columns() == 1);
        if var != other || !is_phi || !is_numeric || !is_usable(a) || !is_usable(b) {
            return;
        }
        let [a, b] = [yes, no].map(|arm| arm[0].exprs.remove(1));
        let condition = stmt.exprs.remove(0);
        let ty = self.vars[var].ty;
        let value = match (a.as_truth(), b.as_truth()) {
            (_, Some(false)) => condition.infix(Alu::And, a),
            (Some(true), _) => condition.infix(Alu::Or, b),
            (Some(false), _) => condition.negated().infix(Alu::And, b),
            (_, Some(true)) => condition.negated().infix(Alu::Or, a),
            (None, None) => Expr::new(Kind::Ternary(ty), [condition, a, b]),
        };
        self.usage[var].writes -= 1;
        *stmt = Stmt::assign(var, value);
    }
}

/// The parts of `vector.to = var.from;`.
fn component_store(stmt: &Stmt) -> Option<(&Expr, u8, Var, u8)> {
    let (Form::Assign, [target, value]) = (&stmt.form, &stmt.exprs[..]) else { return None };
    let (Kind::Swizzle(to), Kind::Swizzle(from)) = (&target.kind, &value.kind) else { return None };
    let (&[to], &[from]) = (&**to, &**from) else { return None };
    Some((&target.args[0], to, value.args[0].as_var()?, from))
}

/// Whether `place` is in a variable that no other invocation can write.
fn is_fixed(place: &Expr) -> bool {
    matches!(place.root().kind, Kind::Var(_) | Kind::Memory(_, Some(_)))
}
