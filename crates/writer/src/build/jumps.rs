//! Gives switches and loops the plain forms that every target takes.
//! WGSL and FXC have no fall-through, FXC has no `continue` in a switch and Mesa hangs on a nested
//! one, and most compilers reject or delete a loop without an exit. Flags stand in, and no code is
//! copied.

use raddle_ir::{Alu, Scalar, Type};
use rustc_hash::FxHashSet;

use super::Lowering;
use crate::Result;
use crate::tree::{Access, Expr, Form, Label, Role, Stmt, Var, breaks, continues, walk};

/// The labels of a case, and its body.
type Case = (Vec<Label>, Vec<Stmt>);

impl Lowering<'_, '_> {
    /// Adds a switch on a selector of type `ty`.
    pub(super) fn push_switch(&mut self, mut stmt: Stmt, ty: Type) -> Result<()> {
        let (Form::Switch(labels), false) = (&mut stmt.form, self.unit.syntax.takes_any_switch)
        else {
            self.out.push(stmt);
            return Ok(());
        };
        let mut after = None;
        if stmt.lists.iter().any(|case| continues(case)) {
            let flag = self.flag("skips_rest", Expr::from(false))?;
            stmt.lists.iter_mut().for_each(|case| break_instead(case, flag));
            after = Some(Stmt::when(flag.into(), [Form::Continue.into()]));
        }

        // Join each chain of cases that fall into each other.
        let mut chain = Vec::new();
        let last = stmt.lists.len();
        let cases = std::mem::take(labels).into_iter().zip(std::mem::take(&mut stmt.lists));
        for (count, (own, mut body)) in (1..).zip(cases) {
            let falls = !body.last().is_some_and(Stmt::is_jump);
            if falls && count == last {
                body.push(Form::Break.into());
            }
            chain.push((own, body));
            if falls && count < last {
                continue;
            }
            let (own, body) = match self.unit.syntax.falls_through {
                false if chain.len() > 1 => {
                    stmt.exprs[0] = self.hold(stmt.exprs[0].clone(), ty)?;
                    self.join(std::mem::take(&mut chain), &stmt.exprs[0])?
                }
                _ => chain.pop().expect("it has just been added"),
            };
            for (own, body) in chain.drain(..).chain([(own, body)]) {
                labels.push(own);
                stmt.lists.push(body);
            }
        }

        // Compilers get a switch wrong if all its labels have one body.
        if stmt.lists.len() == 1 {
            let mut body = stmt.lists.remove(0);
            let end = body.pop_if(|last| last.form == Form::Break);
            match breaks(&body) {
                true => self.out.push(Stmt::repeat(body.into_iter().chain(end).collect())),
                false => self.out.extend(body),
            }
        } else {
            self.out.push(stmt);
        }
        self.out.extend(after);
        Ok(())
    }

    /// A new variable, which is set to `value` here.
    fn flag(&mut self, name: &str, value: Expr) -> Result<Var> {
        let flag = self.temporary(Type::BOOL, Role::Variable)?;
        self.vars[flag].name = Some(name.into());
        self.out.push(Stmt::assign(flag, value));
        Ok(flag)
    }

    /// One case for a whole chain, in which each body runs if it or an earlier one was chosen.
    fn join(&mut self, chain: Vec<Case>, selector: &Expr) -> Result<Case> {
        let is_any = |cases: &[Case]| {
            let values = cases.iter().flat_map(|case| &case.0).flatten();
            let tests = values.map(|value| selector.clone().infix(Alu::IEq, value.clone()));
            tests.reduce(|a, b| a.infix(Alu::Or, b)).unwrap_or(Expr::from(false))
        };
        let conditions: Vec<_> = (0..chain.len())
            .map(|at| match chain[at].0.contains(&None) {
                true => is_any(&chain[at + 1..]).negated(),
                false => is_any(&chain[at..=at]),
            })
            .collect();
        let labels = chain.iter().flat_map(|case| case.0.clone()).collect();
        let last = chain.len() - 1;
        let body = self.nested(|this| {
            let mut entered = None;
            for (at, ((_, body), condition)) in chain.into_iter().zip(conditions).enumerate() {
                let guard = match entered {
                    _ if at == last => {
                        this.out.extend(body);
                        break;
                    }
                    None if last == 1 => condition,
                    None => Expr::from(*entered.insert(this.flag("entered", condition)?)),
                    Some(flag) => {
                        this.out
                            .push(Stmt::assign(flag, Expr::from(flag).infix(Alu::Or, condition)));
                        flag.into()
                    }
                };
                this.out.push(Stmt::when(guard, body));
            }
            Ok(())
        })?;
        Ok((labels, body))
    }

    /// Whether a round of a loop may change nothing that the loop reads. It would then go on for ever.
    fn may_idle(&self, stmt: &Stmt) -> bool {
        let mut read = FxHashSet::default();
        walk(std::slice::from_ref(stmt), &mut |it| {
            it.vars(&mut |var, access| read.extend((access != Access::Write).then_some(var)))
        });
        let progresses = |it: &Stmt| {
            let matters = |var| self.vars[var].role != Role::Result && read.contains(&var);
            it.form == Form::Assign && it.exprs[0].root().as_var().is_none_or(matters)
                || it.exprs.iter().any(|expr| expr.effect().is_observable())
        };
        stmt.lists.iter().all(|list| {
            let ways = idle_ways(list, &progresses);
            ways.ends || ways.continues
        })
    }

    /// Adds a loop. If it may be endless, a counter of 64 bits does, which no device lives to see.
    pub(super) fn push_loop(&mut self, mut stmt: Stmt) -> Result<()> {
        if !self.unit.syntax.takes_endless_loops
            && (!stmt.lists.iter().any(|list| is_left(list)) || self.may_idle(&stmt))
        {
            let [zero, one, most] =
                [0, 1, u32::MAX].map(|bits| self.unit.literal(Scalar::U32, bits.into()));
            let mut counter = |name: &str| {
                let var = self.temporary(Type::U32, Role::Variable)?;
                self.vars[var].name = Some(name.into());
                self.out.push(Stmt::assign(var, zero.clone()));
                Ok(Expr::from(var))
            };
            let [low, high] = [counter("rounds_low")?, counter("rounds_high")?];
            let advance = |word: &Expr| {
                Stmt::assign(word.clone(), word.clone().infix(Alu::IAdd, one.clone()))
            };
            let count = [
                advance(&low),
                Stmt::when(low.infix(Alu::IEq, zero), [advance(&high)]),
                Stmt::when(high.infix(Alu::IEq, most), [Form::Break.into()]),
            ];
            stmt.lists[0].splice(..0, count);
        }
        self.out.push(stmt);
        Ok(())
    }
}

/// The ways out of a list of statements.
#[derive(Default)]
struct Ways {
    ends: bool,
    breaks: bool,
    continues: bool,
}

/// Those that control can take without a statement that `progresses`.
fn idle_ways(list: &[Stmt], progresses: &impl Fn(&Stmt) -> bool) -> Ways {
    let mut all = Ways { ends: true, ..Ways::default() };
    for stmt in list {
        let mut own = Ways {
            ends: stmt.lists.is_empty() && !stmt.is_jump(),
            breaks: stmt.form == Form::Break,
            continues: stmt.form == Form::Continue,
        };
        for ways in stmt.lists.iter().map(|inner| idle_ways(inner, progresses)) {
            match stmt.form {
                Form::If => {
                    (own.ends, own.breaks) = (own.ends | ways.ends, own.breaks | ways.breaks)
                }
                Form::Switch(_) => own.ends |= ways.ends | ways.breaks,
                _ => own.ends |= ways.breaks,
            }
            own.continues |= ways.continues && !matches!(stmt.form, Form::Loop(_));
        }
        if progresses(stmt) {
            own = Ways::default();
        }
        all = Ways {
            ends: own.ends,
            breaks: all.breaks | own.breaks,
            continues: all.continues | own.continues,
        };
        if !all.ends {
            break;
        }
    }
    all
}

/// Whether a jump in `list` may leave the loop around it. One behind a literal does not count.
fn is_left(list: &[Stmt]) -> bool {
    list.iter().any(|stmt| match stmt.form {
        Form::Break | Form::Return => true,
        Form::If => {
            let truth = stmt.exprs[0].as_truth();
            truth != Some(false) && is_left(&stmt.lists[0])
                || truth != Some(true) && is_left(&stmt.lists[1])
        }
        _ => {
            let mut returns = false;
            stmt.lists
                .iter()
                .for_each(|list| walk(list, &mut |it| returns |= it.form == Form::Return));
            returns
        }
    })
}

/// Makes each `continue` in a case set `flag` and leave the switch. Inner switches have none left.
fn break_instead(list: &mut Vec<Stmt>, flag: Var) {
    for mut stmt in std::mem::take(list) {
        match stmt.form {
            Form::Continue => {
                list.push(Stmt::assign(flag, Expr::from(true)));
                stmt.form = Form::Break;
            }
            Form::If => stmt.lists.iter_mut().for_each(|arm| break_instead(arm, flag)),
            _ => {}
        }
        list.push(stmt);
    }
}
