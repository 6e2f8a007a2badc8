//! Gives ifs, switches and loops the shapes that a person would give them.
//! From the region tree, every loop is endless and is left by `break`, and its arms end in explicit
//! jumps. [`simplify_jumps`] drops the jumps that change nothing, and [`form_loops`] then finds the
//! condition and the step. The limits here are a matter of taste, and change no result.

use crate::tree::{Access, Expr, Form, Kind, Stmt, continues, rebuild, retain, walk};

/// The most statements after `if (c) continue;` that become its `else`.
const SHORT_REST: usize = 3;

/// The levels of nesting that we accept in order to get rid of a loop's `continue`s. With one left,
/// a long continuing part would need a flag.
const SPARE_DEPTH: usize = 3;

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
        stmt.exprs[0] = stmt.exprs[0].clone().negated();
    }
    let rest = if jumps(&stmt.lists[0]) { std::mem::take(&mut stmt.lists[1]) } else { Vec::new() };
    out.push(stmt);
    out.extend(rest);
}

/// Drops what does nothing, and moves a continuing part into its loop's body where it can.
pub(super) fn simplify_jumps(body: &mut Vec<Stmt>) {
    retain(body, &mut |stmt| !matches!(stmt.exprs[..], [_, Expr { kind: Kind::Undef, .. }]));
    rebuild(body, &mut |mut stmt, out| {
        match &mut stmt.form {
            Form::If => return push_branch(stmt, out),
            Form::Loop(_) => {
                // A continuing part that is more than a step and a test costs a flag if it stays.
                let mut parts =
                    stmt.lists[1].iter().rev().skip_while(|part| is_conditional_break(part));
                let spare_depth = if parts.all(Stmt::is_expression) { 0 } else { SPARE_DEPTH };
                drop_final_jumps(&mut stmt.lists[0], &Form::Continue, spare_depth);
                if !continues(&stmt.lists[0]) {
                    let continuing = std::mem::take(&mut stmt.lists[1]);
                    stmt.lists[0].extend(continuing);
                }
            }
            Form::Switch(labels) => {
                // A default case that only breaks loses its labels, and so is not written.
                let mut is_fallen_into = false;
                for (case, labels) in stmt.lists.iter_mut().zip(labels.iter_mut()) {
                    if let Some(last) = case.pop_if(|last| last.form == Form::Break) {
                        drop_final_jumps(case, &Form::Break, 0);
                        let is_idle = case.is_empty() && !is_fallen_into;
                        if is_idle && labels.contains(&None) {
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

/// Drops the jumps that lead where the end of `list` does. What follows `if (c) continue;` becomes
/// its `else` if that is short, or if `spare_depth` allows for more nesting.
fn drop_final_jumps(list: &mut Vec<Stmt>, jump: &Form, mut spare_depth: usize) {
    list.pop_if(|last| last.form == *jump);
    let skips_rest = |stmt: &Stmt| match (&stmt.form, &stmt.lists[..]) {
        (Form::If, [yes, no]) => no.is_empty() && yes.last().is_some_and(|last| last.form == *jump),
        _ => false,
    };
    // Make an `else` of what follows a conditional jump.
    let short = list.iter().rev().take(SHORT_REST).take_while(|stmt| stmt.is_expression()).count();
    let first = if spare_depth > 0 { 0 } else { list.len().saturating_sub(short + 1) };
    if let Some(position) = (first..list.len()).find(|&position| skips_rest(&list[position]))
        && (spare_depth == 0 || height(&list[position + 1..]) <= SPARE_DEPTH)
    {
        list[position].lists[1] = list.split_off(position + 1);
        spare_depth = spare_depth.saturating_sub(1);
    }

    // The ends of the arms of a final if or switch also lead to the end of `list`.
    match list.pop_if(|last| matches!(last.form, Form::If | Form::Switch(_))) {
        Some(mut last) if last.form == Form::If => {
            last.lists.iter_mut().for_each(|arm| drop_final_jumps(arm, jump, spare_depth));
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

fn height(list: &[Stmt]) -> usize {
    list.iter().flat_map(|stmt| &stmt.lists).map(|inner| 1 + height(inner)).max().unwrap_or(0)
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
            if tests_first
                && has_free_end
                && let Some(start) = start_of_step(body, &stmt.exprs[0])
            {
                *step = body.split_off(start);
            }
        }
        out.push(stmt);
    });
}

/// Where the statements start by which `body` advances a variable of `condition`, and perhaps more.
fn start_of_step(body: &[Stmt], condition: &Expr) -> Option<usize> {
    let is_step = |position: &usize| {
        let Some((var, value)) = body[*position].as_definition() else { return false };
        let mut is_step = value.mentions(var) && value.size() <= 5;
        walk(&body[..*position], &mut |stmt| {
            stmt.vars(&mut |set, access| is_step &= access == Access::Read || !value.mentions(set));
        });
        is_step
    };
    let mut steps = (1..body.len()).rev().take(SHORT_REST).take_while(is_step);
    steps.find(|&position| {
        body[position].as_definition().is_some_and(|(var, _)| condition.mentions(var))
    })
}
