//! Copies functions for the handles that they are given.
//!
//! A handle is passed as a pointer to `UniformConstant`. One in a descriptor heap or in tile memory
//! has another pointer type, so a function gets a copy for each list of types that it is called with.

use raddle_ir::entity::Entity;
use raddle_ir::{Func, Function, Op, Type, TypeData, Types};
use rustc_hash::FxHashMap;

use super::Code;
use crate::limit;
use crate::stage::Stage;
use crate::syntax::Result;

#[cold]
pub(super) fn specialize(stage: &mut Stage, code: &mut Code) -> Result<()> {
    let mut copies = FxHashMap::<(Func, Vec<Type>), Func>::default();
    let mut copied = 0;
    let mut next = 0;
    while let Some(function) = code.functions.get(Func::new(next)) {
        let caller = Func::new(next);
        next += 1;
        for inst in function.values() {
            let function = &code.functions[caller];
            let Op::Call(callee) = function[inst].op else { continue };
            let given: Vec<_> = function.args(inst).iter().map(|&arg| function[arg].ty).collect();
            let original = &code.functions[callee];
            // A call that never runs may name a function that has been left empty.
            if original.params().iter().zip(&given).all(|(&param, &ty)| original[param].ty == ty) {
                continue;
            }
            let copy = *copies.entry((callee, given)).or_insert_with_key(|(_, given)| {
                let copy = retyped(&mut stage.types.table, code.functions[callee].clone(), given);
                copied += copy.value_count();
                let copy = code.functions.push(copy);
                if code.unstructured.contains(&callee) {
                    code.unstructured.push(copy);
                }
                copy
            });
            code.functions[caller][inst].op = Op::Call(copy);
            if copied > limit::INSTRUCTIONS {
                let at = stage.scopes.functions[code.main].at;
                fail!(
                    stage.cx,
                    at,
                    "the copies of functions for their handles have more than {} instructions",
                    limit::INSTRUCTIONS
                );
            }
        }
    }
    Ok(())
}

/// `function` with parameters of these types, and with the access chains that follow from them.
fn retyped(types: &mut Types, mut function: Function, given: &[Type]) -> Function {
    for (index, &ty) in given.iter().enumerate() {
        let param = function.params()[index];
        function[param].ty = ty;
    }
    // The front end starts each access chain at its variable.
    for value in function.values() {
        if let (Op::Access, &[base, ref path @ ..]) = (function[value].op, function.args(value))
            && function[base].op == Op::Param
            && let TypeData::Pointer(class, whole) = types.get(function[base].ty)
            && let Some(part) =
                path.iter().try_fold(whole, |ty, &index| types.part(ty, function.literal(index)))
        {
            function[value].ty = types.pointer(class, part);
        }
    }
    function
}
