//! Gives ifs, switches and loops their usual shapes.

use crate::syntax::{Access, Expr, Form, Kind, Stmt, rebuild, walk};

/// The most statements after `if (c) continue;` that become its `else`.
const SHORT_REST: usize = 3;

/// Adds an if in its plainest form: no empty first arm, and no `else` after a jump.
pub(crate) fn push_branch(mut stmt: Stmt, out: &mut Vec<Stmt>) {
    let jumps = |arm: &[Stmt]| arm.last().is_some_and(Stmt::is_jump);
    let [yes, no] = [&stmt.lists[0], &stmt.lists[1]];
    if yes.is_empty() && no.is_empty() {
        let has_effects = stmt.exprs[0].effect().is_observable();
        return out.extend(has_effects.then(|| Stmt::new(Form::Eval, stmt.exprs)));
    }
    if yes.is_empty() || jumps(no) && !jumps(yes) && no.len() <= yes.len().max(SHORT_REST) {
        stmt.lists.swap(0, 1);
        stmt.exprs = stmt.exprs.into_iter().map(|condition| condition.negated()).collect();
    }
    let rest = if jumps(&stmt.lists[0]) { std::mem::take(&mut stmt.lists[1]) } else { Vec::new() };
    out.push(stmt);
    out.extend(rest);
}

/// Drops what does nothing, and moves a continuing part into its loop's body where it can.
pub(super) fn straighten(body: &mut Vec<Stmt>) {
    rebuild(body, &mut |mut stmt, out| {
        match &mut stmt.form {
            Form::Assign if stmt.exprs[1].kind == Kind::Undef => return,
            Form::If => return push_branch(stmt, out),
            Form::Loop(_) => {
                drop_final_jumps(&mut stmt.lists[0], &Form::Continue);
                if !continues(&stmt.lists[0]) {
                    let continuing = std::mem::take(&mut stmt.lists[1]);
                    stmt.lists[0].extend(continuing);
                }
            }
            Form::Switch(labels) => {
                let mut is_fallen_into = false;
                for (case, labels) in stmt.lists.iter_mut().zip(labels.iter_mut()) {
                    if let Some(last) = case.pop_if(|last| last.form == Form::Break) {
                        drop_final_jumps(case, &Form::Break);
                        let is_idle = case.is_empty() && !is_fallen_into;
                        if is_idle && labels.iter().any(|label| label == "default") {
                            labels.clear();
                        }
                        case.push(last);
                    }
                    is_fallen_into = !case.last().is_some_and(Stmt::is_jump);
                }
            }
            _ => {}
        }
        out.push(stmt);
    });
    body.pop_if(|last| last.form == Form::Return && last.exprs.is_empty());
}

/// Drops the jumps that lead where the end of `list` does.
fn drop_final_jumps(list: &mut Vec<Stmt>, jump: &Form) {
    list.pop_if(|last| last.form == *jump);
    let rest = list.iter().rev().take(SHORT_REST + 1).take_while(|it| it.is_expression()).count();
    if let Some(position) = list.len().checked_sub(rest + 1).filter(|_| rest <= SHORT_REST)
        && let (Form::If, [yes, no]) = (&list[position].form, &list[position].lists[..])
        && no.is_empty()
        && yes.last().is_some_and(|last| last.form == *jump)
    {
        list[position].lists[1] = list.split_off(position + 1);
    }
    match list.pop_if(|last| matches!(last.form, Form::If | Form::Switch(_))) {
        Some(mut last) if last.form == Form::If => {
            last.lists.iter_mut().for_each(|arm| drop_final_jumps(arm, jump));
            push_branch(last, list);
        }
        Some(mut last) => {
            let ends = last.lists.iter_mut().filter_map(|case| case.last_mut());
            ends.filter(|end| end.form == *jump).for_each(|end| end.form = Form::Break);
            list.push(last);
        }
        None => {}
    }
}

/// Whether `list` has a `continue` for the loop around it.
fn continues(list: &[Stmt]) -> bool {
    list.iter().any(|stmt| match stmt.form {
        Form::Continue => true,
        Form::Loop(_) => false,
        _ => stmt.lists.iter().any(|inner| continues(inner)),
    })
}

fn is_conditional_break(stmt: &Stmt) -> bool {
    let (Form::If, [yes, no]) = (&stmt.form, &stmt.lists[..]) else { return false };
    no.is_empty() && matches!(&yes[..], [only] if only.form == Form::Break)
}

/// Finds the condition and the step of each loop.
pub(super) fn form_loops(body: &mut Vec<Stmt>) {
    rebuild(body, &mut |mut stmt, out| {
        if let (Form::Loop(data), [body, step]) = (&mut stmt.form, &mut stmt.lists[..]) {
            let is_plain = |list: &[Stmt]| list.iter().all(Stmt::is_expression);
            let has_free_end = step.is_empty() && !continues(body);
            let tests_first = is_plain(step) && body.first().is_some_and(is_conditional_break);
            let test = match step.split_last() {
                _ if tests_first => Some(body.remove(0)),
                Some((_, rest)) if is_plain(rest) => step.pop_if(|last| is_conditional_break(last)),
                _ => body.pop_if(|last| has_free_end && is_conditional_break(last)),
            };
            data.tests_last = test.is_some() && !tests_first;
            stmt.exprs.extend(test.map(|mut test| test.exprs.remove(0).negated()));
            if tests_first && has_free_end && ends_in_step(body, &stmt.exprs[0]) {
                step.extend(body.pop());
            }
        }
        out.push(stmt);
    });
}

/// Whether `body` ends by advancing a variable of `condition`, in a way that it does not affect.
fn ends_in_step(body: &[Stmt], condition: &Expr) -> bool {
    let Some((last, rest @ [_, ..])) = body.split_last() else { return false };
    let Some((var, value)) = last.as_definition() else { return false };
    let mut is_step = condition.mentions(var) && value.mentions(var);
    walk(rest, &mut |stmt| {
        stmt.vars(&mut |set, access| is_step &= access == Access::Read || !value.mentions(set));
    });
    is_step
}
