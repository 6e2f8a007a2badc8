//! Replaces an input or output by one for each of its scalars and vectors.
//!
//! The code keeps a private variable in its place, which is filled when the entry point starts or
//! copied out when it returns. So it may still be indexed and used as a whole.

use raddle_ir::edit::{add_global, at_start, cast, with_function};
use raddle_ir::layout;
use raddle_ir::spirv::{BuiltIn, Decoration, StorageClass};
use raddle_ir::{Annotations, Builder, Func, Global, Module, Op, Type, TypeData, Value, query};

use super::edit::{self, access_path};

/// The most parts of one variable, far more than any device has locations.
const MAX_PARTS: usize = 1 << 10;

/// A scalar, a vector or a built-in in the variable.
pub(super) struct Leaf {
    pub(super) path: Vec<u32>,
    pub(super) ty: Type,
    pub(super) annotations: Annotations,
}

/// A leaf of a private variable, and the input or output that it stands for.
pub(super) struct Link {
    pub(super) private: Global,
    pub(super) path: Vec<u32>,
    pub(super) ty: Type,
    pub(super) varying: Global,
    /// The leaf's first component, if `varying` is a vector that several share.
    pub(super) component: Option<u32>,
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
    let (class, ty) = edit::contents(module, global);
    let Some(leaves) = leaves(module, global) else { return false };

    // Declare a variable for each leaf, and make the old one private.
    let mut links = Vec::new();
    for Leaf { path, ty, annotations } in leaves {
        let varying = add_global(module, class, ty, annotations);
        links.push(Link { private: global, path, ty, varying, component: None });
    }
    let data = &mut module.globals[global];
    data.ty = module.types.pointer(StorageClass::Private, ty);
    data.annotations = Annotations { name: data.annotations.name.take(), ..Annotations::default() };
    edit::use_private_copies(module, functions, &[(global, global)].into_iter().collect());

    module.entry_points[entry_point].interface.extend(links.iter().map(|link| link.varying));
    copy_links(module, entry_point, class, &links);
    true
}

/// Copies inputs in at the start of the entry point, or outputs out at each return.
pub(super) fn copy_links(module: &mut Module, entry: usize, class: StorageClass, links: &[Link]) {
    with_function(module, module.entry_points[entry].function, |module, main| {
        let copy = |b: &mut Builder<'_>| links.iter().for_each(|link| link.copy(module, b, class));
        match class {
            StorageClass::Input => at_start(main, copy),
            _ => edit::at_returns(main, copy),
        }
    });
}

impl Link {
    fn copy(&self, module: &mut Module, b: &mut Builder<'_>, class: StorageClass) {
        let inner = access_path(module, b, self.private, &self.path, self.ty);
        let outer = access_path(module, b, self.varying, &[], self.ty);
        let [from, to] = if class == StorageClass::Input { [outer, inner] } else { [inner, outer] };
        let ty = module.types.pointee(b.function[from].ty).unwrap_or(self.ty);
        let value = b.inst(Op::Load, ty, &[from]);
        match self.component {
            None => {
                b.store(to, value);
            }
            Some(first) if class == StorageClass::Input => {
                let picked = pick(b, value, first, self.ty.rows());
                let picked = cast(b, picked, self.ty);
                b.store(to, picked);
            }
            Some(first) => self.store_components(module, b, value, first),
        }
    }

    fn store_components(&self, module: &mut Module, b: &mut Builder<'_>, value: Value, first: u32) {
        let shared = edit::contents(module, self.varying).1;
        let scalar = shared.component().map_or(shared, Type::scalar);
        for index in 0..self.ty.rows() {
            let component = pick(b, value, index, 1);
            let component = cast(b, component, scalar);
            let pointer = access_path(module, b, self.varying, &[first + index], scalar);
            b.store(pointer, component);
        }
    }
}

/// Emits `count` components of a scalar or vector, from `first` on.
fn pick(b: &mut Builder<'_>, value: Value, first: u32, count: u32) -> Value {
    let ty = b.function[value].ty;
    let Some(scalar) = ty.component().filter(|_| ty.rows() != count) else { return value };
    let (op, mut args) =
        if count == 1 { (Op::Extract, vec![value]) } else { (Op::Shuffle, vec![value; 2]) };
    args.extend((first..first + count).map(|index| b.immediate(index)));
    b.inst(op, Type::vector(scalar, count), &args)
}

/// The leaves of an input or output, unless it has no location or no fixed size.
pub(super) fn leaves(module: &Module, global: Global) -> Option<Vec<Leaf>> {
    let mut survey = Survey { module, leaves: Vec::new(), location: None, visits: 0 };
    let mut own = module.globals[global].annotations.clone();
    own.name = own.name.filter(|name| !name.is_empty()).or_else(|| Some(global.to_string().into()));
    survey.visit(
        edit::contents(module, global).1,
        &mut Vec::new(),
        Annotations::default(),
        &own,
    )?;
    Some(survey.leaves)
}

/// Adds those decorations of `own` that hold for all its parts and that `all` lacks.
pub(super) fn inherit(all: &mut Annotations, own: &Annotations) {
    use Decoration::{ColMajor, Location, MatrixStride, Offset, RowMajor};
    for decoration in &own.decorations {
        let is_layout =
            matches!(decoration.kind, Location | Offset | MatrixStride | RowMajor | ColMajor);
        if !is_layout && all.get(decoration.kind).is_none() {
            all.decorations.push(decoration.clone());
        }
    }
    all.raw_decorations.extend(own.raw_decorations.iter().cloned());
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
        use Decoration::Location;
        self.visits += 1;
        if self.visits > MAX_PARTS {
            return None;
        }
        self.location = own.word(Location).or(self.location);
        inherit(&mut all, own);
        let step = own.name.clone().or_else(|| path.last().map(|index| index.to_string().into()));
        all.name = Some(match (all.name.take(), step) {
            (Some(outer), Some(step)) => outer + "_" + &step,
            (outer, step) => outer.or(step).unwrap_or_default(),
        });

        let types = &self.module.types;
        if own.get(Decoration::BuiltIn).is_some() {
            let mut leaf = Leaf { path: path.clone(), ty, annotations: all };
            // No device has more than 32 samples, and only GLSL makes an array of the mask.
            if let (Some(BuiltIn::SampleMask), TypeData::Array { element, .. }) =
                (query::built_in(own), types.get(ty))
            {
                leaf.path.push(0);
                leaf.ty = element;
            }
            self.leaves.push(leaf);
            return Some(());
        }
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
