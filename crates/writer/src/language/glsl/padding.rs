//! Declares the members of a block whose inner offsets and strides no packing of GLSL gives.
//!
//! Such a block is packed as `scalar`, which leaves no gaps of its own, and gets types that exist only
//! in its memory. A struct has its members in the order of their offsets, with padding between them. An
//! element that is shorter than its stride is wrapped in a struct, and a matrix is an array of its
//! columns or rows. The offsets stay as they were, so a device needs no further feature.
//!
//! Compilers disagree on the size of an array whose length is an expression such as `N * 2`. Where a
//! later offset or a stride depends on that size, the array cannot grow anyway, so it is declared with
//! its default length as a plain number. Code that asks for the length still gets `N * 2`.

use std::fmt::Write;
use std::rc::Rc;

use raddle_ir::layout::Packing;
use raddle_ir::order::{sort, sort_by_key};
use raddle_ir::spirv::Decoration;
use raddle_ir::{Annotations, Constant, Scalar, Struct, Type, TypeData};

use super::layout::{Length, Room};
use crate::names::Names;
use crate::text::{Text, text};
use crate::unit::types::TypeName;
use crate::unit::{Shape, Target, Unit};

/// What a padded declaration depends on besides its type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Padding {
    /// Whether it is in a uniform buffer, where arrays of padding have stricter rules.
    pub is_uniform: bool,
    /// Whether disputed lengths are replaced by their default values.
    pub fixes_lengths: bool,
}

/// A type as it is declared in memory.
#[derive(Clone)]
pub(crate) struct Padded {
    pub name: TypeName,
    pub room: Room,
    pub shape: Option<Rc<Shape>>,
}

/// A member of a struct that is being declared.
struct Field<'a> {
    offset: u64,
    name: &'a str,
    ty: &'a Padded,
}

/// The members of that struct so far.
struct Body {
    text: Text,
    names: Names,
    room: Room,
    is_uniform: bool,
}

impl Unit<'_> {
    /// `ty` as it lies in a member with these annotations, unless its parts overlap.
    pub(crate) fn padded(
        &mut self,
        ty: Type,
        member: &Annotations,
        padding: Padding,
    ) -> Option<Padded> {
        if let Some(room) = self.room(ty, member, Packing::Scalar, false)
            && !(room.is_disputed && padding.fixes_lengths)
        {
            return Some(Padded { name: self.type_name(ty).ok()?, room, shape: None });
        }
        match self.module.types.get(ty) {
            TypeData::Matrix { scalar, columns, rows } => {
                let is_row_major = member.get(Decoration::RowMajor).is_some();
                let (count, each) = if is_row_major { (rows, columns) } else { (columns, rows) };
                let vector = self.padded(Type::vector(scalar, each), member, padding)?;
                let length = Length { count: count.into(), is_disputed: false };
                let stride = member.word(Decoration::MatrixStride)?.into();
                let (mut whole, is_wrapped) = self.repeat(vector, length, stride, padding)?;
                whole.name.lengths.insert_str(0, &text!("[{count}]"));
                let columns = Shape::Array { element: None, is_wrapped };
                Some(whole.with(if is_row_major { Shape::Rows { is_wrapped } } else { columns }))
            }
            TypeData::Array { element, length, stride } => {
                let stride = u64::from(stride?);
                let part = self.padded_within(element, member, Some(stride), padding)?;
                let element = part.shape.clone();
                let (length, brackets) = self.padded_length(length, padding)?;
                let (mut whole, is_wrapped) = self.repeat(part, length, stride, padding)?;
                whole.name.lengths.insert_str(0, &brackets);
                Some(whole.with(Shape::Array { element, is_wrapped }))
            }
            TypeData::Struct(handle) => {
                if let Some(known) = self.padded_structs.get(&(handle, padding)) {
                    return known.clone();
                }
                let padded = self.padded_struct(handle, padding);
                self.padded_structs.insert((handle, padding), padded.clone());
                padded
            }
            _ => None,
        }
    }

    /// Like [`Self::padded`], for a type that something follows after `limit` bytes. Its lengths are
    /// fixed if the module has made room for their default values.
    fn padded_within(
        &mut self,
        ty: Type,
        member: &Annotations,
        limit: Option<u64>,
        padding: Padding,
    ) -> Option<Padded> {
        let padded = self.padded(ty, member, padding)?;
        let Some(limit) = limit.filter(|_| padded.room.is_disputed) else { return Some(padded) };
        let fixed = self.padded(ty, member, Padding { fixes_lengths: true, ..padding });
        Some(fixed.filter(|fixed| fixed.room.extent.size <= limit).unwrap_or(padded))
    }

    /// The length that an array is declared with, and its text in brackets.
    fn padded_length(
        &mut self,
        length: Option<Constant>,
        padding: Padding,
    ) -> Option<(Length, Text)> {
        let laid_out = self.laid_out_length(length);
        if laid_out.is_disputed && padding.fixes_lengths {
            let count = self.default_length(length?)?.max(1);
            return Some((Length { count, is_disputed: false }, text!("[{count}]")));
        }
        Some((laid_out, self.brackets(length).ok()?))
    }

    /// An array of `element` with this stride, still without its brackets, and whether the element
    /// had to be wrapped to get that stride.
    fn repeat(
        &mut self,
        mut element: Padded,
        length: Length,
        stride: u64,
        padding: Padding,
    ) -> Option<(Padded, bool)> {
        if element.room.extent.size == 0 {
            return Some((element, false));
        }
        let is_wrapped = Packing::Scalar.array(element.room.extent, length.count).stride != stride;
        if is_wrapped {
            let fields = vec![Field { offset: 0, name: "value", ty: &element }];
            element = self.declare_padded("Element", fields, Some(stride), padding)?;
        }
        let room = element.room.repeated(length, stride, Packing::Scalar)?;
        Some((Padded { room, ..element }, is_wrapped))
    }

    fn padded_struct(&mut self, handle: Struct, padding: Padding) -> Option<Padded> {
        let data = &self.module.types.structs[handle];
        let names = self.member_names(handle);
        let offsets: Vec<u64> = (data.members.iter())
            .map(|member| member.annotations.word(Decoration::Offset).map(u64::from))
            .collect::<Option<_>>()?;
        let mut ascending = offsets.clone();
        sort(&mut ascending);

        let mut types = Vec::new();
        for (member, &offset) in data.members.iter().zip(&offsets) {
            self.check_decorations(&member.annotations, Target::Member).ok()?;
            let next = ascending.get(ascending.partition_point(|&other| other <= offset));
            let limit = next.map(|next| next - offset);
            types.push(self.padded_within(member.ty, &member.annotations, limit, padding)?);
        }

        let fields = (offsets.iter().zip(names.iter()).zip(&types))
            .map(|((&offset, name), ty)| Field { offset, name, ty })
            .collect();
        let wish = text!("{}_padded", data.annotations.name.as_deref().unwrap_or("Struct"));
        let whole = self.declare_padded(&wish, fields, None, padding)?;
        Some(whole.with(Shape::Struct(types.into_iter().map(|ty| ty.shape).collect())))
    }

    /// Declares a struct of these fields, which ends at `size` if that is given.
    fn declare_padded(
        &mut self,
        wish: &str,
        mut fields: Vec<Field<'_>>,
        size: Option<u64>,
        padding: Padding,
    ) -> Option<Padded> {
        fields.retain(|field| field.ty.room.extent.size > 0);
        sort_by_key(&mut fields, |field| field.offset);
        let mut body = Body {
            text: Text::default(),
            names: Names::new(self.backend),
            room: Packing::Scalar.empty_struct().into(),
            is_uniform: padding.is_uniform,
        };
        // The real members keep their names, and the padding takes what is left.
        for field in &fields {
            body.names.claim_member(field.name);
        }
        for Field { offset, name, ty } in fields {
            if ty.name.lengths.starts_with("[]") {
                return None;
            }
            self.pad(&mut body, offset, ty.room.extent.alignment)?;
            _ = writeln!(body.text, "    {};", ty.name.declare(name));
            body.room = body.room.followed_by(ty.room, offset);
        }
        if let Some(size) = size {
            let alignment = body.room.extent.alignment;
            self.pad(&mut body, size, alignment)?;
        }
        let base = match body.text.is_empty() {
            true => Text::default(),
            false => self.declare("struct ", wish, &text!(" {{\n{}}};", body.text)),
        };
        let name = TypeName { base, lengths: Text::default() };
        Some(Padded { name, room: body.room, shape: None })
    }

    /// Adds members until the next, which has this alignment, would be at `offset`.
    fn pad(&mut self, body: &mut Body, offset: u64, alignment: u64) -> Option<()> {
        let end = body.room.extent.size;
        if end.next_multiple_of(alignment) == offset {
            return Some(());
        }
        if body.room.is_disputed || end > offset || !offset.is_multiple_of(alignment) {
            return None;
        }
        // Narrow padding goes only before a narrow member, so it needs no further extension.
        let unit = alignment.min(4);
        let scalar = [Scalar::U8, Scalar::U16, Scalar::U32][unit.ilog2() as usize];
        let mut start = end.next_multiple_of(unit);
        while start < offset {
            // In a uniform buffer, an array must start at a multiple of 16 bytes and have that stride.
            let (scalar, rows, count) = match offset - start {
                gap if !body.is_uniform => (scalar, 1, gap / unit),
                gap if gap >= 16 && start.is_multiple_of(16) => (Scalar::U32, 4, gap / 16),
                _ => (scalar, 1, 1),
            };
            let name = self.type_name(Type::vector(scalar, rows)).ok()?;
            let length = if count > 1 { text!("[{count}]") } else { Text::default() };
            _ = writeln!(body.text, "    {name} {}{length};", body.names.claim_member("padding"));
            let filler = Packing::Scalar.array(Packing::Scalar.vector(scalar, rows), count).extent;
            body.room = body.room.followed_by(filler.into(), start);
            start = body.room.extent.size;
        }
        Some(())
    }
}

impl Padded {
    fn with(self, shape: Shape) -> Self {
        Self { shape: Some(shape.into()), ..self }
    }
}
