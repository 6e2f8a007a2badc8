//! Removes the parameters that point to globals, by a copy of the function for each way to call it.
//!
//! GLSL passes a variable by copying it in and out. That is wrong for memory that other code or
//! other invocations see, and loses the format of a storage image.

use raddle_ir::spirv::StorageClass;
use raddle_ir::{Block, Func, Global, Module, Op, Type, TypeData, Types, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Result, unsupported};

/// The most values in all copies together.
const MAX_COPIED: usize = 1 << 22;

pub(crate) fn bind_globals(module: &mut Module, main: Func) -> Result<()> {
    let mut copies = FxHashMap::<(Func, Vec<Option<Global>>), Func>::default();
    let (mut pending, mut seen, mut copied) = (vec![main], FxHashSet::default(), 0);
    while let Some(caller) = pending.pop() {
        let insts = module.functions[caller].blocks.values().flat_map(|data| &data.insts);
        for inst in insts.copied().collect::<Vec<_>>() {
            let function = &module.functions[caller];
            let Op::Call(mut callee) = function[inst].op else { continue };
            let global = |&arg: &Value| match function[arg].op {
                Op::Global(global) if must_bind(&module.types, function[arg].ty) => Some(global),
                _ => None,
            };
            let globals: Vec<_> = function.args(inst).iter().map(global).collect();
            if globals.iter().any(Option::is_some) {
                let rest = unbound(function.args(inst), &globals);
                callee =
                    *copies.entry((callee, globals)).or_insert_with_key(|(callee, globals)| {
                        let mut copy = module.functions[*callee].clone();
                        let params = copy.params().to_vec();
                        let leaf = |(&param, global): (&Value, &Option<Global>)| {
                            Some((param, copy.leaf(Op::Global((*global)?), copy[param].ty)))
                        };
                        let leaves: FxHashMap<_, _> =
                            params.iter().zip(globals).filter_map(leaf).collect();
                        copy.map_uses(|value| leaves.get(&value).copied().unwrap_or(value));
                        copy.blocks[Block::ENTRY].params = unbound(&params, globals);
                        copied += copy.value_count();
                        module.functions.push(copy)
                    });
                module.functions[caller].rewrite(inst, Op::Call(callee), &rest);
            }
            if copied > MAX_COPIED {
                return unsupported("so many ways of passing global variables to functions");
            }
            pending.extend(seen.insert(callee).then_some(callee));
        }
    }
    Ok(())
}

fn unbound(values: &[Value], globals: &[Option<Global>]) -> Vec<Value> {
    values
        .iter()
        .zip(globals)
        .filter(|(_, global)| global.is_none())
        .map(|(&value, _)| value)
        .collect()
}

fn must_bind(types: &Types, pointer: Type) -> bool {
    let TypeData::Pointer(class, ty) = types.get(pointer) else { return false };
    match types.get(ty) {
        TypeData::Image(image) => image.storage,
        TypeData::Array { length: None, .. } => true,
        TypeData::RayQuery => false,
        _ => class != StorageClass::UniformConstant,
    }
}
