//! Moves the position of each vertex from Vulkan's clip space into another API's.

use raddle_ir::Intrinsic::{EmitStreamVertex, EmitVertex};
use raddle_ir::edit::with_function;
use raddle_ir::spirv::{BuiltIn, ExecutionModel as Stage, StorageClass};
use raddle_ir::{
    Alu, Annotations, Builder, Func, Global, Module, Op, Scalar, Type, TypeData, query,
};

use super::edit;
use crate::rewrite;

/// Sets `y = -y` if `flips_y`, and `z = 2z - w` if `gl_depth`, wherever a vertex leaves a vertex,
/// tessellation evaluation or geometry stage. Until then, the code reads back what it wrote.
pub fn adjust_position(
    module: &mut Module,
    entry: usize,
    functions: &[Func],
    flips_y: bool,
    gl_depth: bool,
) {
    if !flips_y && !gl_depth {
        return;
    }
    let is_named = edit::named_globals(module, functions);
    let mut named = is_named.keys().filter(|&global| is_named[global]);
    let position = named.find_map(|global| Some((global, path_in(module, global)?)));
    let Some((global, path)) = position else { return };
    let adjust = |module: &mut Module, b: &mut Builder<'_>| {
        let mut load = |b: &mut Builder<'_>, index| {
            let path = [&path[..], &[index]].concat();
            let pointer = edit::access_path(module, b, global, &path, Type::F32);
            (pointer, b.inst(Op::Load, Type::F32, &[pointer]))
        };
        if flips_y {
            let (pointer, y) = load(b, 1);
            let flipped = b.alu(Alu::FNeg, &[y]);
            b.store(pointer, flipped);
        }
        if gl_depth {
            let ((pointer, z), (_, w), two) = (load(b, 2), load(b, 3), b.f32(2.0));
            let doubled = b.alu(Alu::FMul, &[two, z]);
            let depth = b.alu(Alu::FSub, &[doubled, w]);
            b.store(pointer, depth);
        }
    };
    at_each_vertex(module, entry, functions, adjust);
}

fn at_each_vertex(
    module: &mut Module,
    entry: usize,
    functions: &[Func],
    emit: impl Fn(&mut Module, &mut Builder<'_>),
) {
    let entry = &module.entry_points[entry];
    match entry.stage {
        Stage::Vertex | Stage::TessellationEvaluation => {
            with_function(module, entry.function, |module, main| {
                edit::at_returns(main, |b| emit(module, b));
            });
        }
        Stage::Geometry => functions.iter().for_each(|&func| {
            with_function(module, func, |module, function| {
                rewrite(function, |b, inst| {
                    if let Op::Intrinsic(EmitVertex | EmitStreamVertex) = b.function[inst].op {
                        emit(module, b);
                    }
                    None
                });
            });
        }),
        _ => {}
    }
}

/// The way to the position, if `global` is an output that is or holds it.
fn path_in(module: &Module, global: Global) -> Option<Vec<u32>> {
    let is_position = |ty: Type, annotations: &Annotations| {
        ty == Type::vector(Scalar::F32, 4)
            && query::built_in(annotations) == Some(BuiltIn::Position)
    };
    let (StorageClass::Output, ty) = edit::contents(module, global) else { return None };
    let TypeData::Struct(handle) = module.types.get(ty) else {
        return is_position(ty, &module.globals[global].annotations).then(Vec::new);
    };
    let members = &module.types.structs[handle].members;
    Some(vec![members.iter().position(|it| is_position(it.ty, &it.annotations))? as u32])
}
