//! Sends the calls of each prototype to the definition that another file has.
//!
//! Each file has functions of its own, so that its calls choose only among the overloads that it
//! declares. Equal structs are one type by now, so signatures compare by handle.

use raddle_ir::entity::{Entity, Table};
use raddle_ir::{Func, Function, Op};
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::emit::Need;
use crate::scope::Signature;
use crate::stage::Stage;

pub(super) fn resolve(stage: &mut Stage) {
    let Stage { cx, scopes, builder, bodies, .. } = stage;
    let functions = &mut scopes.functions;
    let all = (0..functions.len()).map(Func::new);
    let identity = |signature: &Signature| {
        let types = signature.parameters.iter().map(|it| (it.ty, it.is_shadow));
        (signature.name, types.collect::<Vec<_>>())
    };

    let mut definitions = FxHashMap::default();
    for func in all.clone().filter(|&func| functions[func].is_defined) {
        let Signature { name, at, .. } = functions[func];
        let first = *definitions.entry(identity(&functions[func])).or_insert(func);
        if first != func {
            error!(cx, at, "`{}` already has a body in another file", cx.text(name));
            cx.also(functions[first].at, "it is here");
        }
    }
    let mut targets = Table::<Func, Func>::with_capacity(functions.len());
    for func in all {
        let signature = &functions[func];
        let is_wanted = !signature.is_defined && signature.instruction.is_none();
        let definition = definitions.get(&identity(signature)).filter(|_| is_wanted);
        if let Some(&definition) = definition {
            check_prototype(cx, signature, &functions[definition]);
        }
        targets.push(definition.copied().unwrap_or(func));
    }

    redirect(&mut builder.function, &mut builder.needs, &targets);
    for body in bodies.values_mut().flatten() {
        redirect(&mut body.function, &mut body.needs, &targets);
    }
    let main = cx.unit.symbols.find("main").and_then(|name| definitions.get(&(name, Vec::new())));
    if let Some(&main) = main {
        functions.expose(main);
    }
}

fn check_prototype(cx: &mut Context, prototype: &Signature, definition: &Signature) {
    let mut pairs = prototype.parameters.iter().zip(&definition.parameters);
    let difference = if prototype.result != definition.result {
        "another result"
    } else if pairs.any(|(one, other)| !one.is_passed_like(other)) {
        "other `in` and `out` qualifiers"
    } else {
        return;
    };
    error!(cx, prototype.at, "`{}` is defined with {difference}", cx.text(prototype.name));
    cx.also(definition.at, "the definition is here");
}

fn redirect(function: &mut Function, needs: &mut [Need], targets: &Table<Func, Func>) {
    for value in function.values() {
        if let Op::Call(callee) | Op::Function(callee) = &mut function[value].op {
            *callee = targets[*callee];
        }
    }
    for need in needs {
        if let Need::Call(callee, _) = need {
            *callee = targets[*callee];
        }
    }
}
