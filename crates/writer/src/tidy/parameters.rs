//! Gives a parameter back its name. SPIR-V cannot assign a parameter that is passed by value, so a
//! front end stores it to a local first. The shading languages can, and need no such copy.

use raddle_ir::entity::Table;

use super::coalesce::copy;
use crate::tree::{Role, Stmt, Var, Vars, walk};

/// Where the body starts by copying a parameter that it never mentions again, the copy becomes the
/// parameter.
pub(super) fn adopt_copies(body: &mut Vec<Stmt>, vars: &mut Vars, params: &mut [Var]) {
    let is_of_parameter = |stmt: &&Stmt| copy(stmt).is_some_and(|it| vars[it.1].role == Role::In);
    let count = body.iter().take_while(is_of_parameter).count();
    if count == 0 {
        return;
    }
    let mut mentions = Table::filled(vars.len(), 0u32);
    walk(body, &mut |stmt| stmt.vars(&mut |var, _| mentions[var] += 1));

    // A local that one of these statements has set may no longer take its value on entry.
    let mut is_set = Table::filled(vars.len(), false);
    let mut kept = Vec::new();
    for stmt in body.drain(..count) {
        let (local, param) = copy(&stmt).expect("it was counted as a copy");
        let (to, from) = (&vars[local], &vars[param]);
        let is_alike = (to.ty, to.is_relaxed, to.is_precise)
            == (from.ty, from.is_relaxed, from.is_precise)
            && from.name.is_none();
        let is_first = !std::mem::replace(&mut is_set[local], true);
        match params.iter_mut().find(|other| **other == param) {
            Some(slot)
                if is_alike && is_first && to.role == Role::Variable && mentions[param] == 1 =>
            {
                (*slot, vars[local].role) = (local, Role::In);
            }
            _ => kept.push(stmt),
        }
    }
    body.splice(..0, kept);
}
