//! Walks the call graph from `main`.

use raddle_ir::Func;
use raddle_ir::entity::Table;

use crate::emit::Need;
use crate::stage::Stage;
use crate::syntax::Result;

/// Which functions `main` reaches. Each of them must have a body, and none may be recursive.
pub(super) fn reached_functions(stage: &mut Stage, main: Func) -> Result<Table<Func, bool>> {
    let functions = &stage.scopes.functions;
    let mut is_finished = Table::filled(functions.len(), false);
    let mut is_entered = Table::filled(functions.len(), false);
    is_entered[main] = true;
    // A depth-first search. Each entry is a function with the index of its next need.
    let mut stack = Vec::with_capacity(8);
    stack.push((main, 0));
    while let Some((func, next)) = stack.pop() {
        let Some(&need) = stage.body(func).and_then(|body| body.needs.get(next)) else {
            is_finished[func] = true;
            continue;
        };
        stack.push((func, next + 1));
        let Need::Call(callee, at) = need else { continue };
        if is_finished[callee] {
            continue;
        }
        let name = stage.cx.text(functions[callee].name);
        if std::mem::replace(&mut is_entered[callee], true) {
            fail!(stage.cx, at, "this call makes `{name}` recursive, which GLSL forbids");
        }
        match stage.body(callee) {
            Some(_) => stack.push((callee, 0)),
            None if functions[callee].overriding.is_virtual => {
                error!(stage.cx, at, "`{name}` is `virtual`, and no module gives it a body");
                return Err(stage.cx.also(functions[callee].at, "it was declared here"));
            }
            None => fail!(stage.cx, at, "`{name}` is declared, but never defined"),
        }
    }
    Ok(is_finished)
}
