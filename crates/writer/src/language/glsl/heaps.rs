//! Declares the views of [descriptor heaps](raddle_ir::heap).
//!
//! A *flat* view is an array of descriptors, and any other is a `resourceheap` or a `samplerheap`.
//! GLSL cannot name the size of a descriptor, so an offset that depends on one must be what GLSL
//! gives the member anyway. We check that by computing both for a few made-up devices.

use std::array::from_fn;
use std::fmt::Write;

use raddle_ir::layout::Packing;
use raddle_ir::spirv::{BuiltIn, Decoration, StorageClass as Class};
use raddle_ir::{
    Annotations, Constant, ConstantKind, Global, Member, Module, Struct, Type, TypeData, constant,
    heap,
};
use rustc_hash::FxHashMap;

use super::blocks::Block;
use super::decorations::Qualifiers;
use crate::text::{Text, text};
use crate::unit::types::TypeName;
use crate::unit::{Root, Unit};
use crate::{Result, unsupported};

/// The bytes of a sampler, a buffer and an image on each of those devices.
const DEVICES: [[u64; 3]; 4] = [[4, 32, 256], [256, 4, 32], [32, 256, 4], [512, 128, 1024]];

/// A number of bytes on each of them.
type Bytes = [u64; DEVICES.len()];

/// The member of a struct that holds descriptors, or `None` for a view that is no struct.
type Holder = Option<(Struct, usize)>;

#[derive(Default)]
pub(crate) struct Heaps {
    views: Vec<HeapView>,
    /// The values of the constants on each device.
    devices: Vec<constant::Values>,
    /// The extent of each struct under a matrix order, if it has that layout.
    extents: FxHashMap<(Struct, bool), Option<Extent>>,
    /// The name of the `buffer_type` of each block, or of the one that stands for unused buffers.
    buffer_types: FxHashMap<(Class, Option<Type>), Text>,
    text: Text,
}

#[derive(Clone)]
struct HeapView {
    heap: Global,
    offset: Option<Text>,
    ty: Type,
    name: Text,
    /// The blocks that its buffers are used as.
    blocks: FxHashMap<Holder, Type>,
    /// The names of the structs that have been declared for it.
    structs: FxHashMap<Struct, Text>,
}

#[derive(Clone, Copy)]
struct Extent {
    size: Bytes,
    alignment: Bytes,
}

/// Naming views.
impl Unit<'_> {
    /// The name of a view of type `ty`, in which the buffers of one holder may have to be a certain block.
    pub(crate) fn heap_view(
        &mut self,
        heap: Global,
        offset: Option<Text>,
        ty: Type,
        buffer: Option<(Holder, Type)>,
    ) -> Text {
        let suits = |view: &HeapView| {
            (view.heap, &view.offset, view.ty) == (heap, &offset, ty)
                && buffer.is_none_or(|(holder, block)| {
                    view.blocks.get(&holder).is_none_or(|&known| known == block)
                })
        };
        let index = self.heaps.views.iter().position(suits).unwrap_or_else(|| {
            let first = &self.view_members(ty)[0];
            let wish = match self.module.types.get(self.module.types.innermost(first.ty)) {
                _ if !self.is_flat_view(ty) => "heap",
                TypeData::Sampler => "samplers",
                TypeData::Buffer(_) => "buffers",
                TypeData::Image(image) if image.storage => "images",
                TypeData::Image(_) => "textures",
                _ => "descriptors",
            };
            let name = self.names.claim(wish);
            self.heaps.views.push(HeapView {
                heap,
                offset,
                ty,
                name,
                blocks: FxHashMap::default(),
                structs: FxHashMap::default(),
            });
            self.heaps.views.len() - 1
        });
        self.heaps.views[index].blocks.extend(buffer);
        self.heaps.views[index].name.clone()
    }

    /// Whether a view of this type is declared as an array of descriptors.
    pub(crate) fn is_flat_view(&self, ty: Type) -> bool {
        let types = &self.module.types;
        let [only] = &self.view_members(ty)[..] else { return false };
        let start = only.annotations.constant(Decoration::OffsetIdEXT);
        match types.get(only.ty) {
            TypeData::HeapArray { element, .. } => {
                types.get(element).is_opaque()
                    && start.is_none_or(|start| self.module.constants.bits(start) == Some(0))
            }
            data => data.is_opaque() && only.ty == ty,
        }
    }

    /// The members of a struct. Anything else is the only member of its view.
    fn view_members(&self, ty: Type) -> Vec<Member> {
        match self.module.types.get(ty) {
            TypeData::Struct(handle) if !self.module.types.structs[handle].members.is_empty() => {
                self.module.types.structs[handle].members.clone()
            }
            _ => vec![Member { ty, annotations: Annotations::default() }],
        }
    }
}

/// Declaring them.
impl Unit<'_> {
    pub(crate) fn declare_heaps(&mut self) -> Result<Text> {
        for mut view in std::mem::take(&mut self.heaps.views) {
            self.enable("GL_EXT_descriptor_heap");
            // Without this, an array that has no size takes only constant indices.
            self.enable("GL_EXT_nonuniform_qualifier");
            let mut layout =
                Vec::from_iter(view.offset.as_ref().map(|offset| text!("heap_offset = {offset}")));
            if view.offset.is_some() {
                self.enable("GL_EXT_structured_descriptor_heap");
            }
            let text = if self.is_flat_view(view.ty) {
                layout.insert(0, "descriptor_heap".into());
                self.flat_view(&view, layout)?
            } else {
                self.structured_view(&mut view, layout)?
            };
            _ = writeln!(self.heaps.text, "{text}");
        }
        Ok(std::mem::take(&mut self.heaps.text))
    }

    fn flat_view(&mut self, view: &HeapView, mut layout: Vec<Text>) -> Result<Text> {
        let Member { ty, annotations } = self.view_members(view.ty).swap_remove(0);
        let Some((_, stride)) = self.measure_member(ty, &annotations, false) else {
            return unsupported("the stride of an array in a descriptor heap");
        };
        layout.extend(stride.map(|bytes| text!("descriptor_stride = {bytes}")));
        let element = self.module.types.innermost(ty);
        let head = match self.module.types.get(element) {
            TypeData::Buffer(class) => {
                self.described_block(class, view.blocks.values().next().copied(), layout)?.1
            }
            _ => {
                let mut qualifiers = self
                    .storage_qualifiers(&annotations, element, Root::Described(element))
                    .unwrap_or_default();
                qualifiers.layout.splice(..0, layout);
                text!("{}uniform {}", qualifiers.text(), self.type_name(element)?)
            }
        };
        Ok(text!("{head} {}[];\n", view.name))
    }

    fn structured_view(&mut self, view: &mut HeapView, layout: Vec<Text>) -> Result<Text> {
        self.enable("GL_EXT_structured_descriptor_heap");
        let members = self.view_members(view.ty);
        // The layout is scalar by default. If it is named, glslang takes each descriptor for 4 bytes.
        let Some((_, placements)) = self.measure_members(&members, None) else {
            return unsupported("the offsets and strides of a struct in a descriptor heap");
        };
        let holds_samplers = self.module.globals[view.heap].annotations.word(Decoration::BuiltIn)
            == Some(BuiltIn::SamplerHeapEXT as u32);
        let keyword = if holds_samplers { "samplerheap" } else { "resourceheap" };
        let body = self.heap_body(view, view.ty, placements)?;
        let name = self.struct_wish(view.ty, "Heap");
        Ok(text!(
            "{}{keyword} {name} {{\n{body}}} {};\n",
            Qualifiers { layout, words: Vec::new() }.text(),
            view.name
        ))
    }

    fn struct_wish(&mut self, ty: Type, default: &str) -> Text {
        let name = match self.module.types.get(ty) {
            TypeData::Struct(handle) => {
                self.module.types.structs[handle].annotations.name.as_deref()
            }
            _ => None,
        };
        self.names.claim(name.unwrap_or(default))
    }

    /// The lines of the members of `ty`, each with its layout qualifiers if there are any.
    fn heap_body(
        &mut self,
        view: &mut HeapView,
        ty: Type,
        mut placements: Vec<Vec<Text>>,
    ) -> Result<Text> {
        let handle = if let TypeData::Struct(handle) = self.module.types.get(ty) {
            Some(handle)
        } else {
            None
        };
        let names = handle.map_or(["value".into()].into(), |handle| self.member_names(handle));
        placements.resize(names.len(), Vec::new());
        let mut body = Text::default();
        for (index, (member, layout)) in self.view_members(ty).iter().zip(placements).enumerate() {
            let element = self.module.types.innermost(member.ty);
            let mut qualifiers = self
                .storage_qualifiers(&member.annotations, element, Root::Described(element))
                .unwrap_or_default();
            qualifiers.layout.extend(layout);
            let name = self.heap_type(view, handle.map(|handle| (handle, index)), member.ty)?;
            _ = writeln!(body, "    {}{};", qualifiers.text(), name.declare(&names[index]));
        }
        Ok(body)
    }

    fn heap_type(&mut self, view: &mut HeapView, holder: Holder, ty: Type) -> Result<TypeName> {
        let base = match self.module.types.get(ty) {
            TypeData::HeapArray { element, length, .. } => {
                let TypeName { base, lengths } = self.heap_type(view, holder, element)?;
                return Ok(TypeName { base, lengths: self.brackets(length)? + &lengths });
            }
            TypeData::Buffer(class) => {
                self.buffer_type(class, view.blocks.get(&holder).copied())?
            }
            TypeData::Struct(handle) if self.nests(ty, Decoration::OffsetIdEXT) => {
                if !view.structs.contains_key(&handle) {
                    let body = self.heap_body(view, ty, Vec::new())?;
                    let name = self.struct_wish(ty, "Struct");
                    _ = writeln!(self.heaps.text, "struct {name} {{\n{body}}};\n");
                    view.structs.insert(handle, name);
                }
                view.structs[&handle].clone()
            }
            _ => return self.type_name(ty),
        };
        Ok(TypeName { base, lengths: Text::default() })
    }

    fn buffer_type(&mut self, class: Class, block: Option<Type>) -> Result<Text> {
        if !self.heaps.buffer_types.contains_key(&(class, block)) {
            let (name, text) = self.described_block(class, block, vec!["buffer_type".into()])?;
            _ = writeln!(self.heaps.text, "{text};\n");
            self.heaps.buffer_types.insert((class, block), name);
        }
        Ok(self.heaps.buffer_types[&(class, block)].clone())
    }

    /// The name and the text of the block that a descriptor leads to, if any code follows it.
    fn described_block(
        &mut self,
        class: Class,
        block: Option<Type>,
        layout: Vec<Text>,
    ) -> Result<(Text, Text)> {
        let ty = block.unwrap_or(Type::U32);
        let name = self.struct_wish(ty, "Block");
        let names =
            self.as_block(ty).map_or(["unused".into()].into(), |handle| self.member_names(handle));
        let block = Block {
            head: &text!("{}{name}", self.storage_keyword(class)?),
            class,
            annotations: &Annotations::default(),
            members: &self.block_members(ty),
            names: &names,
            memory: Some((ty, Root::Described(ty))),
        };
        Ok((name, self.block(&block, layout)?))
    }
}

/// Checking their layouts.
impl Unit<'_> {
    /// The extent of these members, and the layout qualifiers of each, if GLSL can place them.
    /// Those of a struct inherit a matrix order, and can have no qualifiers.
    fn measure_members(
        &mut self,
        members: &[Member],
        inherited: Option<bool>,
    ) -> Option<(Extent, Vec<Vec<Text>>)> {
        let mut whole = Extent { size: Bytes::default(), alignment: from_fn(|_| 1) };
        let mut placements = Vec::new();
        for Member { ty, annotations } in members {
            let mut orders =
                [false, true].into_iter().filter(|&order| inherited.is_none_or(|it| it == order));
            let (is_row_major, (mut own, stride)) = orders
                .find_map(|order| Some((order, self.measure_member(*ty, annotations, order)?)))?;
            let offset = match annotations.constant(Decoration::OffsetIdEXT) {
                Some(offset) => self.on_devices(offset)?,
                None => from_fn(|_| annotations.word(Decoration::Offset).unwrap_or(0).into()),
            };
            let mut layout = Vec::new();
            // A member has no qualifier for its stride, but one for the size of its descriptors.
            if let Some(bytes) = stride {
                let types = &self.module.types;
                types.get(types.part(*ty, None)?).is_opaque().then_some(())?;
                own.alignment = from_fn(|_| bytes);
                layout.push(text!("descriptor_size = {bytes}"));
            }
            let natural = Extent { size: whole.size, ..own }.padded_size();
            layout.extend(explicit(offset, natural)?.map(|bytes| text!("offset = {bytes}")));
            if inherited.is_some() && !layout.is_empty() {
                return None;
            }
            // In a heap, glslang gives a matrix no order unless one is named.
            if is_row_major {
                layout.push("row_major".into());
            } else if annotations.get(Decoration::MatrixStride).is_some()
                || self.nests(*ty, Decoration::MatrixStride)
            {
                layout.push("column_major".into());
            }
            placements.push(layout);
            whole.size = from_fn(|device| offset[device].saturating_add(own.size[device]));
            whole.alignment = from_fn(|device| whole.alignment[device].max(own.alignment[device]));
        }
        Some((whole, placements))
    }

    /// The extent of a member, and its stride if that must be named.
    fn measure_member(
        &mut self,
        ty: Type,
        annotations: &Annotations,
        is_row_major: bool,
    ) -> Option<(Extent, Option<u64>)> {
        let extent = match self.module.types.get(ty) {
            TypeData::HeapArray { element, length, stride } => {
                let (inner, None) = self.measure_member(element, annotations, is_row_major)? else {
                    return None;
                };
                let stride = self.on_devices(stride)?;
                let count =
                    length.map_or(Some(from_fn(|_| 1)), |length| self.on_devices(length))?;
                let size = from_fn(|device| stride[device].saturating_mul(count[device]));
                return Some((Extent { size, ..inner }, explicit(stride, inner.padded_size())?));
            }
            TypeData::Struct(handle) if self.nests(ty, Decoration::OffsetIdEXT) => {
                let key = (handle, is_row_major);
                if !self.heaps.extents.contains_key(&key) {
                    let measured = self.measure_members(
                        &self.module.types.structs[handle].members,
                        Some(is_row_major),
                    );
                    self.heaps.extents.insert(key, measured.map(|(extent, _)| extent));
                }
                self.heaps.extents[&key]?
            }
            data if data.is_opaque() => {
                let size = DEVICES.map(|sizes| descriptor_size(sizes, data));
                Extent { size, alignment: size }
            }
            _ => {
                let plain = self.room(ty, annotations, Packing::Scalar, is_row_major)?.extent;
                Extent { size: from_fn(|_| plain.size), alignment: from_fn(|_| plain.alignment) }
            }
        };
        Some((extent, None))
    }

    /// The value of a constant on each device. Their hosts also specialize it differently.
    fn on_devices(&mut self, constant: Constant) -> Option<Bytes> {
        let Module { types, constants, .. } = self.module;
        if self.heaps.devices.is_empty() {
            let evaluate = |(step, sizes)| {
                constant::evaluate(constants, |it| {
                    match (heap::measured(constants, it), &constants[it].kind) {
                        (Some(descriptor), _) => {
                            Some(descriptor_size(sizes, types.get(descriptor)))
                        }
                        (_, ConstantKind::Specializable(default))
                            if constants[it].ty != Type::BOOL =>
                        {
                            Some(default.wrapping_add(step))
                        }
                        _ => None,
                    }
                })
            };
            self.heaps.devices = (0..).zip(DEVICES).map(evaluate).collect();
        }
        let values = self
            .heaps
            .devices
            .iter()
            .map(|values| values.integer(constants, constant)?.try_into().ok());
        values.collect::<Option<Vec<u64>>>()?.try_into().ok()
    }
}

impl Extent {
    fn padded_size(self) -> Bytes {
        from_fn(|device| {
            self.size[device].checked_next_multiple_of(self.alignment[device]).unwrap_or(u64::MAX)
        })
    }
}

fn descriptor_size([sampler, buffer, image]: [u64; 3], descriptor: TypeData) -> u64 {
    match descriptor {
        TypeData::Sampler => sampler,
        TypeData::Buffer(_) | TypeData::AccelerationStructure => buffer,
        _ => image,
    }
}

/// What a qualifier must say for `wanted`, if that is not `natural`. It takes only a plain number.
fn explicit(wanted: Bytes, natural: Bytes) -> Option<Option<u64>> {
    if wanted == natural {
        return Some(None);
    }
    wanted.iter().all(|&bytes| bytes == wanted[0]).then_some(Some(wanted[0]))
}
