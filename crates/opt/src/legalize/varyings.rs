//! Replaces an input or output by one for each of its scalars and vectors.
//!
//! The code keeps a private variable in its place, which is filled when the entry point starts or
//! copied out when it returns. So it may still be indexed and used as a whole.

use raddle_ir::entity::Table;
use raddle_ir::layout;
use raddle_ir::spirv::{Decoration, StorageClass};
use raddle_ir::{
    Annotations, Block, Builder, Func, Function, Global, GlobalData, Intrinsic, Module, Op,
    Terminator, Type, TypeData, Types, Value,
};

use crate::rewrite;

/// The most parts of one variable, far more than any device has locations.
const MAX_PARTS: usize = 1 << 10;

/// A scalar or vector in the variable.
struct Leaf {
    path: Vec<u32>,
    ty: Type,
    annotations: Annotations,
}

/// Splits `global` for the entry point at this position, which reaches `functions`. The variable must
/// not be passed to a function or have an element for each vertex, and the stage must not emit vertices.
/// Returns false, and changes nothing, if the variable has no location or no fixed size.
pub fn split_varying(
    module: &mut Module,
    entry_point: usize,
    functions: &[Func],
    global: Global,
) -> bool {
    let data = &module.globals[global];
    let TypeData::Pointer(class, ty) = module.types.get(data.ty) else { return false };
    let mut survey = Survey { module, leaves: Vec::new(), location: None, visits: 0 };
    let mut own = data.annotations.clone();
    own.name = own.name.filter(|name| !name.is_empty()).or(Some(global.to_string().into()));
    if survey.visit(ty, &mut Vec::new(), Annotations::default(), &own).is_none() {
        return false;
    }

    // Declare a variable for each leaf, and make the old one private.
    let leaves = survey.leaves;
    let mut parts = Vec::new();
    for Leaf { path, ty, annotations } in leaves {
        let data =
            GlobalData { ty: module.types.pointer(class, ty), initializer: None, annotations };
        parts.push((module.globals.push(data), ty, path));
    }
    let data = &mut module.globals[global];
    data.ty = module.types.pointer(StorageClass::Private, ty);
    data.annotations = Annotations { name: data.annotations.name.take(), ..Annotations::default() };
    let private = data.ty;
    for &func in functions {
        make_private(&mut module.types, &mut module.functions[func], global, private);
    }

    // Copy an input in at the start of the entry point, and an output out at each return.
    let entry = &mut module.entry_points[entry_point];
    entry.interface.extend(parts.iter().map(|&(part, ..)| part));
    let main = &mut module.functions[entry.function];
    let is_place = |block: &Block| match class {
        StorageClass::Input => *block == Block::ENTRY,
        _ => matches!(main.blocks[*block].terminator, Terminator::Return(_)),
    };
    for block in main.blocks.keys().filter(is_place).collect::<Vec<_>>() {
        let before = main.blocks[block].insts.len();
        let mut b = Builder::at(main, block);
        for (part, ty, path) in &parts {
            let mut args = vec![b.function.leaf(Op::Global(global), private)];
            args.extend(path.iter().map(|&index| b.u32(index)));
            let inner = b.inst(Op::Access, module.types.pointer(StorageClass::Private, *ty), &args);
            let outer = b.function.leaf(Op::Global(*part), module.globals[*part].ty);
            let [from, to] =
                if class == StorageClass::Input { [outer, inner] } else { [inner, outer] };
            let value = b.inst(Op::Load, *ty, &[from]);
            b.store(to, value);
        }
        if class == StorageClass::Input {
            main.blocks[block].insts.rotate_left(before);
        }
    }
    true
}

/// Gives `global` the type `pointer`, and all that points into it the class `Private`.
fn make_private(types: &mut Types, function: &mut Function, global: Global, pointer: Type) {
    let mut is_inside: Table<Value, bool> =
        function.values().map(|value| function[value].op == Op::Global(global)).collect();
    if !is_inside.values().any(|&inside| inside) {
        return;
    }
    rewrite(function, |b, inst| {
        let node = b.function[inst];
        if matches!(node.op, Op::Access | Op::Intrinsic(Intrinsic::CopyObject))
            && is_inside[b.function.args(inst)[0]]
        {
            is_inside[inst] = true;
            b.function[inst].ty = types.pointer(StorageClass::Private, types.pointee(node.ty)?);
        }
        None
    });
    let is_old: Table<Value, bool> =
        function.values().map(|value| function[value].op == Op::Global(global)).collect();
    let new = function.leaf(Op::Global(global), pointer);
    function.map_uses(|value| if is_old.get(value) == Some(&true) { new } else { value });
}

/// Lists the leaves of a variable, with their names, locations and decorations.
struct Survey<'a> {
    module: &'a Module,
    leaves: Vec<Leaf>,
    /// The next location.
    location: Option<u32>,
    visits: usize,
}

impl Survey<'_> {
    /// Adds the leaves of a `ty` that has the annotations `own`, inside something that has `all`.
    fn visit(
        &mut self,
        ty: Type,
        path: &mut Vec<u32>,
        mut all: Annotations,
        own: &Annotations,
    ) -> Option<()> {
        use Decoration::{ColMajor, Location, MatrixStride, Offset, RowMajor};
        self.visits += 1;
        if self.visits > MAX_PARTS {
            return None;
        }
        self.location =
            own.get(Location).and_then(|operands| operands.first().copied()).or(self.location);
        for decoration in &own.decorations {
            let is_layout =
                matches!(decoration.kind, Location | Offset | MatrixStride | RowMajor | ColMajor);
            if !is_layout && all.get(decoration.kind).is_none() {
                all.decorations.push(decoration.clone());
            }
        }
        all.raw_decorations.extend(own.raw_decorations.iter().cloned());
        let step = own
            .name
            .as_deref()
            .map_or_else(|| path.last().map(u32::to_string), |name| Some(name.into()));
        let names: Vec<_> = all.name.iter().map(|name| name.to_string()).chain(step).collect();
        all.name = Some(names.join("_").into());

        let types = &self.module.types;
        if let TypeData::Scalar(scalar) | TypeData::Vector(scalar, _) = types.get(ty) {
            let location = self.location?;
            self.location = location.checked_add(layout::locations(scalar, ty.rows()));
            self.leaves.push(Leaf {
                path: path.clone(),
                ty,
                annotations: all.with(Location, &[location]),
            });
            return Some(());
        }
        for index in 0..self.module.part_count(ty)? {
            let own = match types.get(ty) {
                TypeData::Struct(handle) => {
                    &types.structs[handle].members[index as usize].annotations
                }
                _ => &Annotations::default(),
            };
            path.push(index as u32);
            self.visit(types.part(ty, Some(index))?, path, all.clone(), own)?;
            path.pop();
        }
        Some(())
    }
}
