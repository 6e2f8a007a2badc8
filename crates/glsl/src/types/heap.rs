//! Lays out what a descriptor heap holds.
//!
//! Only the device knows how large a descriptor is, so sizes and offsets here are constants that the
//! driver computes. A descriptor is aligned to its size. Plain data follows the rules of `layout`.

use raddle_ir::entity::Entity;
use raddle_ir::spirv::Decoration;
use raddle_ir::{Alu, Member, Op, Struct, Type, TypeData};

use super::{Layout, Types};
use crate::context::Context;
use crate::qualifier::{add_decoration, decorate};
use crate::syntax::{At, MEMORY, Reported, Result};
use crate::value::Rvalue;

/// What the qualifiers of a member or of an array say about its place in a heap.
#[derive(Clone, Copy)]
pub(crate) struct HeapRules {
    pub(crate) layout: Layout,
    pub(crate) offset: Option<u32>,
    pub(crate) descriptor_size: Option<u32>,
    pub(crate) stride: Option<u32>,
}

impl HeapRules {
    fn plain(layout: Layout) -> Self {
        Self { layout, offset: None, descriptor_size: None, stride: None }
    }
}

/// A type as it lies in a heap.
#[derive(Clone, Copy)]
pub(crate) struct InHeap {
    pub(crate) ty: Type,
    size: Rvalue,
    alignment: Rvalue,
}

impl Types {
    /// Whether `ty` is or contains a handle, or a block that stands for its descriptor.
    pub(crate) fn holds_descriptors(&self, ty: Type) -> bool {
        let summary = self.summary(ty);
        summary.has_opaque || summary.has_block
    }

    /// Lays out a type that holds descriptors.
    pub(crate) fn lay_out_descriptors(
        &mut self,
        cx: &mut Context,
        at: At,
        ty: Type,
        rules: HeapRules,
    ) -> Result<InHeap> {
        let descriptor = match self.get(ty) {
            TypeData::Array { element, length, .. } => {
                let inner =
                    self.lay_out_descriptors(cx, at, element, HeapRules { stride: None, ..rules })?;
                let stride = match rules.stride {
                    Some(stride) => Rvalue::u32(stride),
                    None => self.round_up(cx, inner.size, inner.alignment),
                };
                let count = length.map_or(Rvalue::u32(1), |length| self.constants.value(length));
                let size = self.compute(cx, Alu::IMul, &[stride, count]);
                let stride = self.constants.intern(stride).ok_or(Reported)?;
                let ty =
                    self.table.intern(TypeData::HeapArray { element: inner.ty, length, stride });
                return Ok(InHeap { ty, size, ..inner });
            }
            TypeData::Struct(handle) => match self.structs[handle].descriptor {
                Some(class) => self.table.intern(TypeData::Buffer(class)),
                None => {
                    if let Some(&known) = self.in_heap.get(&(ty, rules.layout)) {
                        return Ok(known);
                    }
                    let all =
                        vec![HeapRules::plain(rules.layout); self.structs[handle].members.len()];
                    let placed = self.lay_out_heap_struct(cx, handle, &all)?;
                    self.in_heap.insert((ty, rules.layout), placed);
                    return Ok(placed);
                }
            },
            TypeData::SampledImage(_) => {
                fail!(
                    cx,
                    at,
                    "a heap has no combined `{}`; use a texture and a `sampler`",
                    self.name_of(ty)
                )
            }
            data if data.is_opaque() => ty,
            _ => fail!(cx, at, "a heap cannot hold `{}`", self.name_of(ty)),
        };
        let size =
            rules.descriptor_size.map_or_else(|| self.constants.size_of(descriptor), Rvalue::u32);
        Ok(InHeap { ty: descriptor, size, alignment: size })
    }

    /// A copy of a struct whose members lie in a heap, each by its own rules.
    pub(crate) fn lay_out_heap_struct(
        &mut self,
        cx: &mut Context,
        handle: Struct,
        rules: &[HeapRules],
    ) -> Result<InHeap> {
        let mut data = self.table.structs[handle].clone();
        let has_descriptors = data.members.iter().any(|member| self.holds_descriptors(member.ty));
        let (mut size, mut alignment) = (Rvalue::u32(0), Rvalue::u32(1));
        for (index, (member, &rules)) in data.members.iter_mut().zip(rules).enumerate() {
            let info = self.structs[handle].members[index];
            let own = self.lay_out_heap_member(cx, info.at, member, rules)?;
            if self.holds_storage_images(info.ty) {
                decorate(cx, &mut member.annotations, info.keywords.and(MEMORY));
            }
            let offset =
                rules.offset.map_or_else(|| self.round_up(cx, size, own.alignment), Rvalue::u32);
            // SPIR-V takes constants for offsets only beside a descriptor.
            let (kind, operand) = match offset.integer().filter(|_| !has_descriptors) {
                Some(known) => (Decoration::Offset, known as u32),
                None => (
                    Decoration::OffsetIdEXT,
                    self.constants.intern(offset).ok_or(Reported)?.index() as u32,
                ),
            };
            add_decoration(&mut member.annotations, kind, &[operand]);
            size = self.compute(cx, Alu::IAdd, &[offset, own.size]);
            alignment = self.larger(cx, alignment, own.alignment);
        }
        Ok(InHeap { ty: self.add_struct(data), size, alignment })
    }

    /// Gives a member its type in the heap, and its strides.
    fn lay_out_heap_member(
        &mut self,
        cx: &mut Context,
        at: At,
        member: &mut Member,
        rules: HeapRules,
    ) -> Result<InHeap> {
        if self.holds_descriptors(member.ty) {
            let placed = self.lay_out_descriptors(cx, at, member.ty, rules)?;
            member.ty = placed.ty;
            return Ok(placed);
        }
        let placed = self.lay_out(cx, at, member.ty, rules.layout)?;
        placed.apply_strides(member, rules.layout);
        let [size, alignment] =
            [placed.extent.size, placed.extent.alignment].map(|bytes| Rvalue::u32(bytes as u32));
        Ok(InHeap { ty: placed.ty, size, alignment })
    }

    fn compute(&mut self, cx: &Context, alu: Alu, operands: &[Rvalue]) -> Rvalue {
        let ty = if alu == Alu::UGt { Type::BOOL } else { Type::U32 };
        let form = self.constants.fold(cx, Op::Alu(alu), ty, operands);
        Rvalue::new(form.expect("specialization constants have integer arithmetic"), ty)
    }

    fn round_up(&mut self, cx: &Context, bytes: Rvalue, alignment: Rvalue) -> Rvalue {
        if bytes.integer() == Some(0) || bytes.form == alignment.form {
            return bytes;
        }
        let excess = self.compute(cx, Alu::UMod, &[bytes, alignment]);
        let missing = self.compute(cx, Alu::ISub, &[alignment, excess]);
        let padding = self.compute(cx, Alu::UMod, &[missing, alignment]);
        self.compute(cx, Alu::IAdd, &[bytes, padding])
    }

    fn larger(&mut self, cx: &Context, one: Rvalue, other: Rvalue) -> Rvalue {
        if one.integer() == Some(1) || one.form == other.form {
            return other;
        }
        let is_greater = self.compute(cx, Alu::UGt, &[one, other]);
        self.compute(cx, Alu::Select, &[is_greater, one, other])
    }
}
