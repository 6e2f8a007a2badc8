//! Leaves a stage only inputs and outputs that are scalars, vectors or single built-ins.
//!
//! A struct that the code only takes members of becomes a variable for each member, at no cost. All else
//! gets a private copy, as in [`split_varying`](super::split_varying).

use std::collections::BTreeSet;

use raddle_ir::edit::{add_global, pointer_to, with_function};
use raddle_ir::entity::Table;
use raddle_ir::spirv::{Decoration, StorageClass as Class};
use raddle_ir::{
    Annotations, Constant, ConstantKind, Func, Function, Global, Member, Module, Name, Op, Type,
    TypeData, Value, query,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::edit::{self, as_global, contents};
use super::varyings::{Leaf, Link, copy_links, inherit, leaves};
use crate::{remove_empty_accesses, rewrite};

const NO_LOCATION: &str = "an input or output of this size, or without a location";

/// Flattens the chosen inputs and outputs of a vertex, fragment or compute stage, and updates its
/// interface. Variables that share a location become one vector of 4, `SampleMask` becomes a scalar, and
/// unused built-ins are dropped. After an error the module is of no further use. The functions must
/// have no unreachable code.
pub fn flatten_varyings(
    module: &mut Module,
    entry: usize,
    functions: &[Func],
    is_chosen: impl Fn(&Module, Global) -> bool,
) -> Result<(), &'static str> {
    for &func in functions {
        remove_empty_accesses(&mut module.functions[func]);
    }
    let mut chosen = edit::reached_globals(module, entry, functions);
    chosen.retain(|&global| {
        matches!(contents(module, global).0, Class::Input | Class::Output)
            && is_chosen(module, global)
    });
    module.entry_points[entry].interface.retain(|global| chosen.binary_search(global).is_err());
    let has = |global: Global, kind| module.globals[global].annotations.get(kind).is_some();
    if chosen.iter().any(|&global| has(global, Decoration::PerVertexKHR)) {
        return Err("an input with an element for each vertex");
    }

    let mut varyings = chosen;
    while split_structs(module, functions, &mut varyings)? {}
    if varyings.iter().any(|&global| is_built_in(module, global)) {
        let is_named = edit::named_globals(module, functions);
        varyings.retain(|&global| is_named[global] || !is_built_in(module, global));
    }
    for class in [Class::Input, Class::Output] {
        let own = varyings.iter().filter(|&&global| contents(module, global).0 == class);
        if own.clone().all(|&global| is_flat(module, global)) {
            let flat: SmallVec<[Global; 16]> = own.copied().collect();
            module.entry_points[entry].interface.extend(flat);
            continue;
        }
        let own = own.map(|&global| Some((global, leaves(module, global)?)));
        let own = own.collect::<Option<_>>().ok_or(NO_LOCATION)?;
        copy_the_rest(module, entry, functions, class, own)?;
    }
    Ok(())
}

/// Whether `global` is a scalar or a vector that is a built-in, or that starts a location.
fn is_flat(module: &Module, global: Global) -> bool {
    let (ty, own) = (contents(module, global).1, &module.globals[global].annotations);
    let is_placed = own.get(Decoration::Location).or(own.get(Decoration::BuiltIn)).is_some();
    is_placed
        && ty.component().is_some()
        && ty.columns() == 1
        && own.get(Decoration::Component).is_none()
}

fn members(module: &Module, global: Global) -> Option<&[Member]> {
    match module.types.get(contents(module, global).1) {
        TypeData::Struct(handle) => Some(&module.types.structs[handle].members),
        _ => None,
    }
}

fn is_built_in(module: &Module, global: Global) -> bool {
    let members = members(module, global).into_iter().flatten().map(|member| &member.annotations);
    let mut all = members.chain([&module.globals[global].annotations]);
    all.any(|own| own.get(Decoration::BuiltIn).is_some())
}

/// Replaces the structs that are never used as a whole by their members. Returns whether there were any.
fn split_structs(
    module: &mut Module,
    functions: &[Func],
    varyings: &mut Vec<Global>,
) -> Result<bool, &'static str> {
    if varyings.iter().all(|&global| members(module, global).is_none()) {
        return Ok(false);
    }
    let mut is_whole = Table::filled(module.globals.len(), false);
    for function in functions.iter().map(|&func| &module.functions[func]) {
        edit::uses(function).for_each(|(value, user)| {
            if let Some(global) = as_global(function, value) {
                is_whole[global] |= user.is_none_or(|inst| !is_access(function, inst));
            }
        });
    }
    let mut parts = FxHashMap::default();
    for global in std::mem::take(varyings) {
        if members(module, global).is_some() && !is_whole[global] {
            let members = declare_members(module, global).ok_or(NO_LOCATION)?;
            varyings.extend(&members);
            parts.insert(global, members);
        } else {
            varyings.push(global);
        }
    }
    for &func in functions.iter().filter(|_| !parts.is_empty()) {
        with_function(module, func, |module, function| use_members(module, function, &parts));
    }
    Ok(!parts.is_empty())
}

fn is_access(function: &Function, inst: Value) -> bool {
    function[inst].op == Op::Access && function.args(inst).len() > 1
}

/// Declares a variable for each member of a struct.
fn declare_members(module: &mut Module, global: Global) -> Option<Vec<Global>> {
    let mut locations = FxHashMap::default();
    let has_locations =
        members(module, global)?.iter().any(|it| query::built_in(&it.annotations).is_none());
    for leaf in if has_locations { leaves(module, global)? } else { Vec::new() } {
        locations.entry(*leaf.path.first()?).or_insert(leaf.annotations.word(Decoration::Location));
    }
    let (class, outer) = (contents(module, global).0, module.globals[global].clone());
    let count = members(module, global)?.len();
    module.globals.reserve(count);
    let declare = |index: u32| {
        let member = &members(module, global).expect("it is a struct")[index as usize];
        let ty = member.ty;
        let own =
            edit::name(&member.annotations).map_or_else(|| format!("m{index}").into(), Name::new);
        let name = match edit::name(&outer.annotations) {
            Some(name) if query::built_in(&member.annotations).is_none() => {
                Name::new(name) + "_" + &own
            }
            _ => own,
        };
        let mut annotations = Annotations { name: Some(name), ..Annotations::default() };
        inherit(&mut annotations, &member.annotations);
        inherit(&mut annotations, &outer.annotations);
        if let Some(&Some(location)) = locations.get(&index) {
            annotations = annotations.with(Decoration::Location, &[location]);
        }
        let part = add_global(module, class, ty, annotations);
        module.globals[part].initializer =
            outer.initializer.and_then(|whole| constant_part(module, whole, index, ty));
        part
    };
    Some((0..count as u32).map(declare).collect())
}

fn constant_part(module: &mut Module, whole: Constant, index: u32, ty: Type) -> Option<Constant> {
    match &module.constants[whole].kind {
        ConstantKind::Composite(parts) => parts.get(index as usize).copied(),
        ConstantKind::Null if ty.as_scalar().is_some() => Some(module.constants.scalar(ty, 0)),
        ConstantKind::Null => Some(module.constants.intern(ty, ConstantKind::Null)),
        _ => None,
    }
}

fn use_members(module: &Module, function: &mut Function, parts: &FxHashMap<Global, Vec<Global>>) {
    rewrite(function, |b, inst| {
        let (Op::Access, &[base, index, ref rest @ ..]) =
            (b.function[inst].op, b.function.args(inst))
        else {
            return None;
        };
        let members = parts.get(&as_global(b.function, base)?)?;
        let member = *members.get(module.bits(b.function, index)? as usize)?;
        let rest = rest.to_vec();
        let base = pointer_to(module, b, member);
        if rest.is_empty() {
            return Some(base);
        }
        b.function.rewrite(inst, Op::Access, &[&[base], &rest[..]].concat());
        None
    });
}

/// A location, and the index that tells apart the two sources of blending.
type Slot = (u32, u32);

fn slot(leaf: &Leaf) -> Option<Slot> {
    let index = leaf.annotations.word(Decoration::Index).unwrap_or(0);
    Some((leaf.annotations.word(Decoration::Location)?, index))
}

fn first_component(leaf: &Leaf) -> u32 {
    leaf.annotations.word(Decoration::Component).unwrap_or(0)
}

/// Gives a private copy to each variable of `class` that is not flat yet, and lists all in the interface.
fn copy_the_rest(
    module: &mut Module,
    entry: usize,
    functions: &[Func],
    class: Class,
    varyings: Vec<(Global, Vec<Leaf>)>,
) -> Result<(), &'static str> {
    let all = varyings.iter().flat_map(|(_, leaves)| leaves);
    let shared = all.filter(|leaf| first_component(leaf) != 0).filter_map(slot);
    let mut shared: FxHashMap<Slot, Option<Global>> = shared.map(|slot| (slot, None)).collect();
    let (mut copies, mut links, mut flat) = (FxHashMap::default(), Vec::new(), BTreeSet::new());
    for (global, leaves) in varyings {
        let shares = |leaf| slot(leaf).is_some_and(|slot| shared.contains_key(&slot));
        if matches!(&leaves[..], [only] if only.path.is_empty() && !shares(only)) {
            flat.insert(global);
            continue;
        }
        let private = private_copy(module, global);
        copies.insert(global, private);
        for leaf in leaves {
            let (varying, component) = match slot(&leaf).and_then(|slot| shared.get_mut(&slot)) {
                Some(vector) => {
                    (share(module, class, vector, &leaf)?, Some(first_component(&leaf)))
                }
                None => (add_global(module, class, leaf.ty, leaf.annotations), None),
            };
            flat.insert(varying);
            links.push(Link { private, path: leaf.path, ty: leaf.ty, varying, component });
        }
    }
    if !edit::use_private_copies(module, functions, &copies) {
        return Err("interpolating or passing on a part of an array, matrix or shared location");
    }
    copy_links(module, entry, class, &links);
    module.entry_points[entry].interface.extend(flat);
    Ok(())
}

fn private_copy(module: &mut Module, global: Global) -> Global {
    let name = edit::name(&module.globals[global].annotations).map(Annotations::named);
    let ty = contents(module, global).1;
    let private = add_global(module, Class::Private, ty, name.unwrap_or_default());
    module.globals[private].initializer = module.globals[global].initializer;
    private
}

/// The vector of the location that `leaf` shares, which the first leaf declares.
fn share(
    module: &mut Module,
    class: Class,
    vector: &mut Option<Global>,
    leaf: &Leaf,
) -> Result<Global, &'static str> {
    const MISFIT: &str = "a location shared by 64-bit types, or by types of different widths";
    let fits = first_component(leaf).saturating_add(leaf.ty.rows()) <= 4;
    let scalar =
        leaf.ty.component().filter(|it| fits && matches!(it.bits(), 8..=32)).ok_or(MISFIT)?;
    let global = *vector.get_or_insert_with(|| {
        let location = slot(leaf).unwrap_or_default().0;
        let annotations = Annotations::named(&format!("location_{location}"))
            .with(Decoration::Location, &[location])
            .with(Decoration::RelaxedPrecision, &[]);
        add_global(module, class, Type::vector(scalar, 4), annotations)
    });
    if contents(module, global).1.component().is_none_or(|it| it.bits() != scalar.bits()) {
        return Err(MISFIT);
    }
    // The vector is relaxed only if all its parts are, but is invariant if any is.
    let annotations = &mut module.globals[global].annotations;
    let relaxed = Decoration::RelaxedPrecision;
    let is_relaxed = annotations.get(relaxed).and(leaf.annotations.get(relaxed)).is_some();
    inherit(annotations, &leaf.annotations);
    let decorations = &mut annotations.decorations;
    decorations.retain(|it| it.kind != Decoration::Component && (is_relaxed || it.kind != relaxed));
    Ok(global)
}
