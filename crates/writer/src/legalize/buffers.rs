//! Gives each buffer a declaration that has its bytes in the target language.
//!
//! A member stays as it is if the language lays it out alike. If not, it becomes an array of
//! [words](super::words). Where such an array would not fit between its neighbours, the whole block
//! becomes one.

use raddle_ir::layout::{Extent, Packing};
use raddle_ir::order::sort_by_key;
use raddle_ir::spirv::{Decoration, StorageClass as Class};
use raddle_ir::{
    Annotations, Global, GlobalData, Member, Module, Scalar, Struct, StructData, Type, TypeData,
};
use rustc_hash::FxHashMap;

use super::passes::EntryPoint;
use super::words::{self, Buffer, Home, Words};
use super::{Uses, freeze};
use crate::unit::Unit;
use crate::{Language, Result};

/// A member of the new block.
enum Item {
    Kept(usize),
    /// Words for these members, from an offset to an end, if there is one.
    Words(Vec<usize>, u64, Option<u64>),
    Padding(u64, u64),
}

/// A block, and how it is bound.
#[derive(Clone, Copy)]
struct Block {
    global: Global,
    handle: Struct,
    is_uniform: bool,
}

pub(super) fn fit_layouts(it: &mut EntryPoint) -> Result<()> {
    let language = it.options.language;
    let types = &it.module.types;
    let as_block = |global| {
        let (class, ty) = it.variable(global);
        let TypeData::Struct(handle) = types.get(types.innermost(ty)) else { return None };
        matches!(class, Class::Uniform | Class::StorageBuffer | Class::PushConstant)
            .then(|| Block { global, handle, is_uniform: !types.is_storage_buffer(class, ty) })
    };
    if it.module.globals.keys().all(|global| as_block(global).is_none()) {
        return Ok(());
    }
    let mut unit =
        Unit::new(&it.module, &it.module.entry_points[it.position], &it.options, &it.facts);
    let blocks = it.globals().into_iter().filter_map(as_block);
    let plans: Vec<_> = blocks.filter_map(|block| Some((block, plan(&mut unit, block)?))).collect();
    if plans.is_empty() {
        return Ok(());
    }

    let signed = Uses::of(&it.module, &it.functions).signed;
    let mut buffers = FxHashMap::default();
    for (block, (packing, items)) in plans {
        let members = &it.module.types.structs[block.handle].members;
        let flattened = items
            .iter()
            .flat_map(|item| if let Item::Words(all, ..) = item { &all[..] } else { &[] });
        let types = flattened.map(|&index| members[index].ty).collect();
        freeze::freeze(it, types);
        let words = match block.is_uniform {
            true if it.options.flattens_uniforms && language.is_opengl() => {
                Words::Vectors(Scalar::F32)
            }
            true if language != Language::Msl => Words::Vectors(Scalar::U32),
            _ if language.is_hlsl() => Words::Bytes,
            _ if packing == Packing::Std140 => {
                Words::Vectors(Scalar::U32.with_sign(signed.contains(&block.global)))
            }
            _ => Words::Scalars(Scalar::U32.with_sign(signed.contains(&block.global))),
        };
        let buffer = declare(&mut it.module, block, words, items);
        if let Some(key) = it.facts.keys.get(&block.global).copied() {
            it.facts.keys.insert(buffer.global, key);
        }
        buffers.insert(block.global, buffer);
    }
    words::redirect(it, &buffers)
}

/// The members of a block that must be declared anew, and for OpenGL the packing that they are for.
fn plan(unit: &mut Unit<'_>, block: Block) -> Option<(Packing, Vec<Item>)> {
    let language = unit.options.language;
    let members = &unit.module.types.structs[block.handle].members;
    let mut order: Vec<usize> = (0..members.len()).collect();
    sort_by_key(&mut order, |&index| offset_of(&members[index]));
    let is_raw = match block.is_uniform {
        true => unit.options.flattens_uniforms && language.is_opengl(),
        false => language.is_hlsl(),
    };
    let packings: &[_] = match (block.is_uniform, language.is_opengl()) {
        _ if is_raw => &[],
        (true, _) if language != Language::Msl => &[Packing::Std140],
        (false, true) => &[Packing::Std430, Packing::Std140],
        _ => &[Packing::Std430],
    };
    let plans = packings
        .iter()
        .filter_map(|&packing| Some((packing, arrange(unit, block, &order, packing)?)));
    let changes =
        |items: &[Item]| items.iter().filter(|item| matches!(item, Item::Words(..))).count();
    let best = plans.min_by_key(|(_, items)| (changes(items), items.len()));
    let is_same = |items: &[Item]| {
        items.iter().enumerate().all(|(at, it)| matches!(it, Item::Kept(old) if *old == at))
    };
    match best {
        Some((_, items)) if is_same(&items) => None,
        Some(plan) => Some(plan),
        None => {
            let ends =
                members.iter().map(|it| Some(offset_of(it) + span(unit, it.ty, &it.annotations)?));
            let end =
                ends.collect::<Option<Vec<_>>>().map(|ends| ends.into_iter().max().unwrap_or(0));
            Some((
                Packing::Std430,
                vec![Item::Words(order, 0, end.filter(|_| block.is_uniform || !is_raw))],
            ))
        }
    }
}

fn offset_of(member: &Member) -> u64 {
    member.annotations.word(Decoration::Offset).unwrap_or(0).into()
}

/// Places the members one by one, unless some do not fit.
fn arrange(
    unit: &mut Unit<'_>,
    block: Block,
    order: &[usize],
    packing: Packing,
) -> Option<Vec<Item>> {
    let language = unit.options.language;
    let members = &unit.module.types.structs[block.handle].members;
    let word = if packing == Packing::Std140 { 16 } else { 4 };
    let mut items = Vec::new();
    let mut end = 0;
    for (position, &index) in order.iter().enumerate() {
        let member = &members[index];
        let offset = offset_of(member);
        let room = order.get(position + 1).map(|&next| offset_of(&members[next]) - offset);
        let fits = |extent: &Extent| {
            offset.is_multiple_of(extent.alignment) && room.is_none_or(|room| extent.size <= room)
        };
        let own = match language.is_glsl() {
            false => unit.extent_in_block(member, room, block.is_uniform),
            true => [false, true].into_iter().find_map(|order| {
                Some(unit.room(member.ty, &member.annotations, packing, order)?.extent)
            }),
        };
        let (item, extent) = match own.filter(fits) {
            Some(extent) => (Item::Kept(index), extent),
            None => {
                let size = span(unit, member.ty, &member.annotations);
                let extent =
                    Extent { size: size.unwrap_or(0).next_multiple_of(word), alignment: word };
                (
                    Item::Words(vec![index], offset, size.map(|size| offset + size)),
                    Some(extent).filter(fits)?,
                )
            }
        };
        // The dialects can state a gap themselves, but WGSL only after a member.
        let is_stated = !language.is_opengl() && (position > 0 || language != Language::Wgsl);
        if !is_stated && u64::next_multiple_of(end, extent.alignment) != offset {
            items.push(Item::Padding(
                u64::next_multiple_of(end, 4),
                offset.is_multiple_of(4).then_some(offset)?,
            ));
        }
        items.push(item);
        end = offset + extent.size;
    }
    Some(items)
}

/// The bytes from the start of a `ty` to the end of its last scalar, unless it has no fixed size.
fn span(unit: &Unit<'_>, ty: Type, member: &Annotations) -> Option<u64> {
    let types = &unit.module.types;
    let bytes = |scalar: Scalar, count: u32| u64::from(scalar.bits() / 8 * count);
    Some(match types.get(ty) {
        TypeData::Scalar(scalar) | TypeData::Vector(scalar, _) => bytes(scalar, ty.rows()),
        TypeData::Matrix { scalar, columns, rows } => {
            let [count, each] = if member.get(Decoration::RowMajor).is_some() {
                [rows, columns]
            } else {
                [columns, rows]
            };
            u64::from(count - 1) * u64::from(member.word(Decoration::MatrixStride).unwrap_or(0))
                + bytes(scalar, each)
        }
        TypeData::Array { element, length, stride } => {
            let before =
                unit.default_length(length?)?.saturating_sub(1) * u64::from(stride.unwrap_or(0));
            before.min(u32::MAX.into()) + span(unit, element, member)?
        }
        // The member that starts last also ends last.
        TypeData::Struct(handle) => {
            match types.structs[handle].members.iter().max_by_key(|it| offset_of(it)) {
                Some(last) => offset_of(last) + span(unit, last.ty, &last.annotations)?,
                None => 0,
            }
        }
        _ => 8,
    })
}

/// Adds the new block and its variable.
fn declare(module: &mut Module, block: Block, words: Words, items: Vec<Item>) -> Buffer {
    let StructData { members: old, annotations } = module.types.structs[block.handle].clone();
    let mut variable = module.globals[block.global].clone();
    let is_array_of_vectors = words == Words::Vectors(Scalar::F32);
    let mut homes = vec![Home::Kept(0); old.len()];
    let mut members = Vec::new();
    for item in items {
        let index = members.len() as u32;
        match item {
            Item::Kept(kept) => {
                homes[kept] = Home::Kept(index);
                members.push(old[kept].clone());
            }
            Item::Words(all, start, end) => {
                all.iter().for_each(|&it| {
                    homes[it] = Home::Words { index, start: offset_of(&old[it]) - start }
                });
                let element = words.element();
                let stride = element.rows() * 4;
                let count =
                    end.map(|end| (end - start).div_ceil(stride.into()).clamp(1, u32::MAX.into()));
                let name = match all[..] {
                    _ if is_array_of_vectors => annotations.name.clone(),
                    [only] => old[only].annotations.name.clone(),
                    _ => None,
                };
                let annotations =
                    Annotations { name: name.or(Some("words".into())), ..qualifiers(&old, &all) };
                let ty = array(module, element, count, stride);
                members.push(Member {
                    ty,
                    annotations: annotations.with(Decoration::Offset, &[start as u32]),
                });
            }
            Item::Padding(mut start, end) => {
                while start < end {
                    let count = if start.is_multiple_of(16) { (end - start) / 16 } else { 0 };
                    let ty = if count == 0 {
                        Type::U32
                    } else {
                        array(module, Type::vector(Scalar::U32, 4), Some(count), 16)
                    };
                    let name = Some(
                        format!(
                            "padding_{}_{start}",
                            annotations.name.as_deref().unwrap_or_default()
                        )
                        .into(),
                    );
                    let annotations =
                        Annotations { name, ..qualifiers(&old, &Vec::from_iter(0..old.len())) };
                    members.push(Member {
                        ty,
                        annotations: annotations.with(Decoration::Offset, &[start as u32]),
                    });
                    start += (count * 16).max(4);
                }
            }
        }
    }
    // Without a name of its own, the block lends its scope to its member.
    if is_array_of_vectors {
        variable.annotations.name = Some("".into());
    }
    let element = module.types.add_struct(StructData { members, annotations });
    let TypeData::Pointer(class, ty) = module.types.get(variable.ty) else {
        unreachable!("it is a variable")
    };
    let ty = with_element(module, ty, element);
    let global =
        module.globals.push(GlobalData { ty: module.types.pointer(class, ty), ..variable });
    Buffer { global, class, block: element, homes, words }
}

fn array(module: &mut Module, element: Type, count: Option<u64>, stride: u32) -> Type {
    let length = count.map(|count| module.constants.scalar(Type::U32, count));
    module.types.intern(TypeData::Array { element, length, stride: Some(stride) })
}

/// The arrays of `ty` around another element.
fn with_element(module: &mut Module, ty: Type, new: Type) -> Type {
    let TypeData::Array { element, length, stride } = module.types.get(ty) else { return new };
    let element = with_element(module, element, new);
    module.types.intern(TypeData::Array { element, length, stride })
}

/// The promises that all of these members make, and the demands that any makes.
fn qualifiers(members: &[Member], chosen: &[usize]) -> Annotations {
    use Decoration::{Coherent, NonReadable, NonWritable, Restrict, Volatile};
    let count =
        |kind| chosen.iter().filter(|&&it| members[it].annotations.get(kind).is_some()).count();
    let promises = [NonWritable, NonReadable, Restrict]
        .into_iter()
        .filter(|&kind| count(kind) == chosen.len());
    let demands = [Coherent, Volatile].into_iter().filter(|&kind| count(kind) > 0);
    promises.chain(demands).fold(Annotations::default(), |all, kind| all.with(kind, &[]))
}
