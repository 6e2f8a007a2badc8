//! Splits combined samplers into textures and samplers, or combines those.
//!
//! Both passes trace the handle of each image instruction to its globals, load it anew from the new
//! globals just before the instruction, and delete the old way to it. The functions must have no
//! unreachable code.

use raddle_ir::Intrinsic::{self, *};
use raddle_ir::cfg::Cfg;
use raddle_ir::edit::{add_global, with_function};
use raddle_ir::entity::Table;
use raddle_ir::order::sort_by_key;
use raddle_ir::query::insts;
use raddle_ir::spirv::{Dim, StorageClass};
use raddle_ir::{Builder, Flags, Func, Function, Global, Module, Op, Type, TypeData, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::edit::{self, as_global, contents};
use crate::{rewrite, use_counts};

const UNTRACED: &str = "a texture or sampler that is kept in a variable or chosen at run time";

/// A combined sampler, with the texture and any sampler that it stands for.
type Combined = (Global, Global, Option<Global>);

/// A global, or an element of it.
#[derive(Clone)]
struct Place {
    global: Global,
    indices: SmallVec<[Value; 2]>,
    /// Those of all instructions on the way, for `NonUniform`.
    flags: Flags,
}

/// Where a handle comes from.
#[derive(Clone)]
struct Source {
    place: Place,
    /// The separate sampler that it was joined with.
    sampler: Option<Place>,
}

/// The global that a handle or a pointer to one comes from. Of a joined pair, that is the texture.
pub fn handle_root(function: &Function, mut handle: Value) -> Option<Global> {
    while is_step(function[handle].op) {
        handle = *function.args(handle).first()?;
    }
    as_global(function, handle)
}

/// The textures and samplers that reach an instruction with a depth reference.
pub fn compared_handles(module: &Module, functions: &[Func]) -> FxHashSet<Global> {
    let mut compared = FxHashSet::default();
    let compares = |function: &&Function| insts(function).any(|it| is_comparison(function[it].op));
    for function in functions.iter().map(|&func| &module.functions[func]).filter(compares) {
        for (inst, Source { place, sampler }) in trace(module, function).users {
            if is_comparison(function[inst].op) {
                compared.extend(sampler.into_iter().chain([place]).map(|place| place.global));
            }
        }
    }
    compared
}

/// Replaces each combined sampler in use by a texture of its name and, if it is sampled, by a sampler
/// `NAME_sampler`. Both have its set and binding. Returns the texture and the sampler of those that got both.
///
/// It fails unless each handle can be traced to its global within its function.
pub fn split_samplers(
    module: &mut Module,
    functions: &[Func],
) -> Result<Vec<[Global; 2]>, &'static str> {
    if !has_handles(module) {
        return Ok(Vec::new());
    }
    let (mut textures, mut samplers) = (FxHashMap::default(), FxHashMap::default());
    let mut pairs = Vec::new();
    reload_handles(module, functions, |module, b, inst, Source { place, sampler }| {
        let TypeData::SampledImage(image) = held(module, place.global) else { return None };
        let old = place.global;
        let texture = *textures.entry(old).or_insert_with(|| derive(module, old, image, None));
        let texture_handle = load(module, b, texture, place);
        let ty = b.function[b.function.args(inst)[0]].ty;
        if !matches!(module.types.get(ty), TypeData::SampledImage(_)) {
            return Some(texture_handle);
        }
        let (global, from) = sampler.as_ref().map(|it| (it.global, it)).unwrap_or_else(|| {
            let declare = || {
                let ty = module.types.intern(TypeData::Sampler);
                let sampler = derive(module, old, ty, Some("sampler"));
                pairs.push([texture, sampler]);
                sampler
            };
            (*samplers.entry(old).or_insert_with(declare), place)
        });
        let sampler_handle = load(module, b, global, from);
        let joined = b.inst(Op::Intrinsic(SampledImage), ty, &[texture_handle, sampler_handle]);
        b.function[joined].flags = place.flags | from.flags;
        Some(joined)
    });
    retire(module, functions, |ty| matches!(ty, TypeData::SampledImage(_)))?;
    Ok(pairs)
}

/// Replaces separate textures and samplers by a combined sampler `TEXTURE_SAMPLER` for each pair in use,
/// with the texture's set and binding. Returns each with its texture and its sampler.
///
/// A pair that is used both with and without a depth reference gets two, since their types differ. A use
/// without a sampler takes the texture's first pair that has no depth, or else one of the texture's name.
/// It fails unless each separate handle can be traced to its global within its function.
pub fn combine_samplers(
    module: &mut Module,
    functions: &[Func],
) -> Result<Vec<Combined>, &'static str> {
    if !has_handles(module) {
        return Ok(Vec::new());
    }
    let mut uses = Vec::new();
    for &func in functions {
        let function = &module.functions[func];
        for (inst, source) in trace(module, function).users {
            uses.extend(
                pair_of(module, function, inst, &source)?.map(|it| (function[inst].op, it)),
            );
        }
    }
    // The uses that can do with another's pair come last.
    sort_by_key(&mut uses, |(op, pair)| {
        (pair.sampler.is_none(), *op == Op::Intrinsic(ImageQueryLod))
    });
    let mut pairs = Pairs::default();
    for (op, pair) in uses {
        pairs.combined(module, op, pair);
    }
    reload_handles(module, functions, |module, b, inst, source| {
        let pair = pair_of(module, b.function, inst, source).ok()??;
        let combined = pairs.combined(module, b.function[inst].op, pair);
        let handle = load(module, b, combined, &source.place);
        let old = module.types.get(b.function[b.function.args(inst)[0]].ty);
        let (TypeData::Image(_), TypeData::SampledImage(ty)) = (old, held(module, combined)) else {
            return Some(handle);
        };
        let image = b.inst(Op::Intrinsic(Image), ty, &[handle]);
        b.function[image].flags = source.place.flags;
        Some(image)
    });
    retire(module, functions, is_separate)?;
    Ok(pairs.list)
}

/// What a combined sampler stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Pair {
    texture: Global,
    /// The sampler, with its indices if it is in an array.
    sampler: Option<(Global, SmallVec<[u64; 2]>)>,
    has_depth: bool,
}

/// The pair that `inst` needs, unless its handle is combined already or is a storage image.
fn pair_of(
    module: &Module,
    function: &Function,
    inst: Value,
    source: &Source,
) -> Result<Option<Pair>, &'static str> {
    let texture = source.place.global;
    let sampler = match (held(module, texture), &source.sampler) {
        (TypeData::Image(_) | TypeData::SampledImage(_), Some(place)) => {
            let indices = place.indices.iter().map(|&index| module.bits(function, index));
            let indices = indices.collect::<Option<_>>();
            Some((place.global, indices.ok_or("an array of samplers with a dynamic index")?))
        }
        (ty @ TypeData::Image(_), None) if is_separate(ty) => None,
        _ => return Ok(None),
    };
    Ok(Some(Pair { texture, sampler, has_depth: is_comparison(function[inst].op) }))
}

#[derive(Default)]
struct Pairs {
    globals: FxHashMap<Pair, Global>,
    list: Vec<Combined>,
}

impl Pairs {
    /// The combined sampler that serves `op` on `pair`, which is declared if there is none yet.
    fn combined(&mut self, module: &mut Module, op: Op, pair: Pair) -> Global {
        let with_depth = Pair { has_depth: true, ..pair.clone() };
        let either = self.globals.get(&with_depth).filter(|_| op == Op::Intrinsic(ImageQueryLod));
        if let Some(&global) = self.globals.get(&pair).or(either) {
            return global;
        }
        let global = declare_pair(module, &pair);
        self.list.push((global, pair.texture, pair.sampler.as_ref().map(|it| it.0)));
        if !pair.has_depth {
            self.globals.entry(Pair { sampler: None, ..pair.clone() }).or_insert(global);
        }
        self.globals.insert(pair, global);
        global
    }
}

fn declare_pair(module: &mut Module, pair: &Pair) -> Global {
    let mut image = held(module, pair.texture);
    if let TypeData::SampledImage(inner) = image {
        image = module.types.get(inner);
    }
    if let TypeData::Image(image) = &mut image {
        image.depth = pair.has_depth.into();
    }
    let image = module.types.intern(image);
    let ty = module.types.intern(TypeData::SampledImage(image));
    let suffix = pair.sampler.as_ref().map(|(sampler, indices)| {
        indices.iter().fold(name_of(module, *sampler), |name, index| format!("{name}_{index}"))
    });
    derive(module, pair.texture, ty, suffix.as_deref())
}

fn has_handles(module: &Module) -> bool {
    module.globals.keys().any(|global| held(module, global).is_opaque())
}

fn is_separate(ty: TypeData) -> bool {
    match ty {
        TypeData::Image(image) => !image.storage && image.dim != Dim::DimSubpassData,
        _ => ty == TypeData::Sampler,
    }
}

fn is_comparison(op: Op) -> bool {
    const ALL: [Intrinsic; 8] = [
        ImageSampleDrefImplicitLod,
        ImageSampleDrefExplicitLod,
        ImageSampleProjDrefImplicitLod,
        ImageSampleProjDrefExplicitLod,
        ImageDrefGather,
        ImageSparseSampleDrefImplicitLod,
        ImageSparseSampleDrefExplicitLod,
        ImageSparseDrefGather,
    ];
    matches!(op, Op::Intrinsic(intrinsic) if ALL.contains(&intrinsic))
}

/// Whether `op` can be on the way from a global to a handle.
fn is_step(op: Op) -> bool {
    matches!(op, Op::Load | Op::Access | Op::Intrinsic(CopyObject | SampledImage | Image))
}

/// What a global holds, inside any arrays.
fn held(module: &Module, global: Global) -> TypeData {
    module.types.get(module.types.innermost(contents(module, global).1))
}

fn name_of(module: &Module, global: Global) -> String {
    edit::name(&module.globals[global].annotations).map_or_else(|| global.to_string(), Into::into)
}

/// Declares a global with the decorations and the arrays of `old`, around another type.
fn derive(module: &mut Module, old: Global, inner: Type, suffix: Option<&str>) -> Global {
    let (mut ty, mut lengths) = (contents(module, old).1, Vec::new());
    while let TypeData::Array { element, length, .. } = module.types.get(ty) {
        lengths.push(length);
        ty = element;
    }
    let ty = lengths.into_iter().rfold(inner, |element, length| {
        module.types.intern(TypeData::Array { element, length, stride: None })
    });
    let mut annotations = module.globals[old].annotations.clone();
    if let Some(suffix) = suffix {
        annotations.name = Some(format!("{}_{suffix}", name_of(module, old)).into());
    }
    add_global(module, StorageClass::UniformConstant, ty, annotations)
}

/// Emits the handle in `global` at the indices of `place`.
fn load(module: &mut Module, b: &mut Builder<'_>, global: Global, place: &Place) -> Value {
    let ty = module.types.innermost(contents(module, global).1);
    let pointer = edit::access(module, b, global, &place.indices, ty);
    let handle = b.inst(Op::Load, ty, &[pointer]);
    if !place.indices.is_empty() {
        b.function[pointer].flags = place.flags;
    }
    b.function[handle].flags = place.flags;
    handle
}

/// What a function does with the handles of globals. Both lists have definitions before uses.
#[derive(Default)]
struct Traced {
    /// The instructions on the way to handles.
    steps: Vec<Value>,
    /// The image instructions, with the sources of their first operands.
    users: Vec<(Value, Source)>,
}

fn trace(module: &Module, function: &Function) -> Traced {
    let mut sources = FxHashMap::<Value, Source>::default();
    for value in function.values() {
        let is_handle = |&global: &Global| {
            contents(module, global).0 == StorageClass::UniformConstant
                && held(module, global).is_opaque()
        };
        if let Some(global) = as_global(function, value).filter(is_handle) {
            let place = Place { global, indices: SmallVec::new(), flags: Flags::NONE };
            sources.insert(value, Source { place, sampler: None });
        }
    }
    let mut traced = Traced::default();
    let order = if sources.is_empty() { Vec::new() } else { Cfg::new(function).order };
    for &inst in order.iter().flat_map(|&block| &function.blocks[block].insts) {
        let Some(&first) = function.args(inst).first() else { continue };
        let Some(source) = sources.get(&first).cloned() else { continue };
        let op = function[inst].op;
        if is_step(op) {
            traced.steps.push(inst);
            sources.extend(follow(function, inst, source, &sources).map(|source| (inst, source)));
        } else if matches!(op, Op::Intrinsic(_)) && module.types.get(function[first].ty).is_opaque()
        {
            traced.users.push((inst, source));
        }
    }
    traced
}

/// The source of a step whose first operand has this `source`.
fn follow(
    function: &Function,
    inst: Value,
    mut source: Source,
    sources: &FxHashMap<Value, Source>,
) -> Option<Source> {
    let rest = &function.args(inst)[1..];
    match function[inst].op {
        Op::Access => source.place.indices.extend_from_slice(rest),
        Op::Intrinsic(SampledImage) => {
            source.sampler = Some(sources.get(rest.first()?)?.place.clone());
        }
        Op::Intrinsic(Image) => source.sampler = None,
        _ => {}
    }
    source.place.flags = source.place.flags | function[inst].flags;
    Some(source)
}

/// Lets `reload` emit a new handle for each image instruction, and deletes the steps that are then unused.
fn reload_handles(
    module: &mut Module,
    functions: &[Func],
    mut reload: impl FnMut(&mut Module, &mut Builder<'_>, Value, &Source) -> Option<Value>,
) {
    for &func in functions {
        with_function(module, func, |module, function| {
            let Traced { steps, users } = trace(module, function);
            if steps.is_empty() {
                return;
            }
            let users: FxHashMap<_, _> = users.into_iter().collect();
            rewrite(function, |b, inst| {
                let first_new = b.function.value_count();
                let handle = reload(module, b, inst, users.get(&inst)?)?;
                let old = std::mem::replace(&mut b.function.args_mut(inst)[0], handle);
                edit::inherit_source(b.function, old, handle, first_new);
                None
            });
            remove_unused(function, &steps);
        });
    }
}

fn remove_unused(function: &mut Function, steps: &[Value]) {
    let mut counts = use_counts(function);
    let mut is_unused = Table::filled(counts.len(), false);
    for &step in steps.iter().rev() {
        if counts[step] == 0 {
            is_unused[step] = true;
            function.args(step).iter().for_each(|&arg| counts[arg] -= 1);
        }
    }
    for data in function.blocks.values_mut() {
        data.insts.retain(|&inst| !is_unused[inst]);
    }
}

/// Takes the globals that hold an old kind of handle out of all interfaces. Code that still names one
/// does something with it that could not be traced.
fn retire(
    module: &mut Module,
    functions: &[Func],
    is_old: impl Fn(TypeData) -> bool,
) -> Result<(), &'static str> {
    let is_old: Table<Global, bool> =
        module.globals.keys().map(|global| is_old(held(module, global))).collect();
    if is_old.values().any(|&is_old| is_old)
        && edit::named_globals(module, functions)
            .iter()
            .any(|(it, &is_named)| is_named && is_old[it])
    {
        return Err(UNTRACED);
    }
    for entry in &mut module.entry_points {
        entry.interface.retain(|&global| !is_old[global]);
    }
    Ok(())
}
