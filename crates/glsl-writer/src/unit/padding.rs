//! Declares the members of a block whose insides no packing of GLSL gives.
//!
//! Such a block is packed as `scalar`, which leaves no gaps of its own, and gets types that exist only
//! in its memory. A struct has its members in the order of their offsets, with padding between them. An
//! element that is shorter than its stride is wrapped in a struct, and a matrix is an array of its
//! columns or rows. The offsets stay as they were, so a device needs no further feature.

use std::fmt::Write;
use std::rc::Rc;

use raddle_glsl_tables::layout::Packing;
use raddle_ir::spirv::Decoration;
use raddle_ir::{Annotations, Scalar, Struct, Type, TypeData};

use super::layout::{Extent, word};
use super::types::TypeName;
use super::{Target, Unit};
use crate::names::Names;

/// How the declaration of a place differs from that of its values. A part without one is the same.
pub(crate) enum Shape {
    /// The shape of each member. A struct that takes no room is not declared at all.
    Struct(Vec<Option<Rc<Shape>>>),
    /// An array, or a matrix as an array of columns. A wrapped element is the member `value`.
    Array { element: Option<Rc<Shape>>, is_wrapped: bool },
    /// A matrix as an array of rows.
    Rows { is_wrapped: bool },
}

impl Shape {
    pub(crate) fn part(&self, index: Option<u64>) -> Option<Rc<Self>> {
        match self {
            Self::Struct(members) => members[index? as usize].clone(),
            Self::Array { element, .. } => element.clone(),
            Self::Rows { .. } => None,
        }
    }
}

/// A type as it is declared in memory.
#[derive(Clone)]
pub(super) struct Padded {
    pub name: TypeName,
    pub extent: Extent,
    pub shape: Option<Rc<Shape>>,
}

/// A member of a struct that is being declared: its offset, its name and its type.
type Field<'a> = (u64, &'a str, &'a Padded);

impl Unit<'_> {
    /// `ty` as it lies in a member with these annotations, unless its parts overlap.
    pub(super) fn padded(
        &mut self,
        ty: Type,
        member: &Annotations,
        is_uniform: bool,
    ) -> Option<Padded> {
        if let Some(extent) = self.extent(ty, member, Packing::Scalar, false) {
            return Some(Padded { name: self.type_name(ty).ok()?, extent, shape: None });
        }
        match self.module.types.get(ty) {
            TypeData::Matrix { scalar, columns, rows } => {
                let is_row_major = member.get(Decoration::RowMajor).is_some();
                let (count, each) = if is_row_major { (rows, columns) } else { (columns, rows) };
                let vector = self.padded(Type::vector(scalar, each), member, is_uniform)?;
                let stride = word(member, Decoration::MatrixStride)?;
                let (mut whole, is_wrapped) =
                    self.repeat(vector, (count.into(), false), stride, is_uniform)?;
                whole.name.lengths.insert_str(0, &format!("[{count}]"));
                let columns = Shape::Array { element: None, is_wrapped };
                Some(whole.with(if is_row_major { Shape::Rows { is_wrapped } } else { columns }))
            }
            TypeData::Array { element, length, stride } => {
                let (part, count) =
                    (self.padded(element, member, is_uniform)?, self.laid_out_length(length));
                let element = part.shape.clone();
                let (mut whole, is_wrapped) =
                    self.repeat(part, count, stride?.into(), is_uniform)?;
                whole.name.lengths.insert_str(0, &self.brackets(length).ok()?);
                Some(whole.with(Shape::Array { element, is_wrapped }))
            }
            TypeData::Struct(handle) => {
                if let Some(known) = self.padded_structs.get(&(handle, is_uniform)) {
                    return known.clone();
                }
                let padded = self.padded_struct(handle, is_uniform);
                self.padded_structs.insert((handle, is_uniform), padded.clone());
                padded
            }
            _ => None,
        }
    }

    /// The extent of an array of `element` under the name of an element, and whether that is wrapped.
    fn repeat(
        &mut self,
        mut element: Padded,
        count: (u64, bool),
        stride: u64,
        is_uniform: bool,
    ) -> Option<(Padded, bool)> {
        if element.extent.size == 0 {
            return Some((element, false));
        }
        let is_wrapped = element.extent.size.next_multiple_of(element.extent.align) != stride;
        if is_wrapped {
            element = self.declare_padded(
                "Element",
                vec![(0, "value", &element)],
                Some(stride),
                is_uniform,
            )?;
        }
        let extent = element.extent.repeated(count, stride, Packing::Scalar)?;
        Some((Padded { extent, ..element }, is_wrapped))
    }

    fn padded_struct(&mut self, handle: Struct, is_uniform: bool) -> Option<Padded> {
        let (data, names) = (&self.module.types.structs[handle], self.member_names(handle));
        let members = data.members.iter().map(|it| self.padded(it.ty, &it.annotations, is_uniform));
        let members: Vec<_> = members.collect::<Option<_>>()?;
        let mut fields = Vec::new();
        for ((member, name), padded) in data.members.iter().zip(names.iter()).zip(&members) {
            self.check_decorations(&member.annotations, Target::Member).ok()?;
            fields.push((word(&member.annotations, Decoration::Offset)?, name.as_str(), padded));
        }
        let wish = format!("{}_padded", data.annotations.name.as_deref().unwrap_or("Struct"));
        let whole = self.declare_padded(&wish, fields, None, is_uniform)?;
        Some(whole.with(Shape::Struct(members.into_iter().map(|it| it.shape).collect())))
    }

    /// Declares a struct of these fields, which ends at `size` if that is given.
    fn declare_padded(
        &mut self,
        wish: &str,
        mut fields: Vec<Field<'_>>,
        size: Option<u64>,
        is_uniform: bool,
    ) -> Option<Padded> {
        fields.retain(|field| field.2.extent.size > 0);
        fields.sort_by_key(|field| field.0);
        let mut body = Body {
            text: String::new(),
            names: Names::default(),
            extent: Extent::EMPTY,
            is_uniform,
        };
        fields.iter().for_each(|field| _ = body.names.claim_member(field.1));
        for (offset, name, padded) in fields {
            if padded.name.lengths.starts_with("[]") {
                return None;
            }
            self.pad(&mut body, offset, padded.extent.align)?;
            _ = writeln!(body.text, "    {};", padded.name.declare(name));
            body.extent = body.extent.followed_by(padded.extent, offset);
        }
        if let Some(size) = size {
            let align = body.extent.align;
            self.pad(&mut body, size, align)?;
        }
        let base = match body.text.is_empty() {
            true => String::new(),
            false => self.declare("struct ", wish, &format!(" {{\n{}}};", body.text)),
        };
        Some(Padded {
            name: TypeName { base, lengths: String::new() },
            extent: body.extent,
            shape: None,
        })
    }

    /// Adds members until the next, which has this alignment, would be at `offset`.
    fn pad(&mut self, body: &mut Body, offset: u64, align: u64) -> Option<()> {
        if body.extent.size.next_multiple_of(align) == offset {
            return Some(());
        }
        if body.extent.is_computed || body.extent.size > offset || !offset.is_multiple_of(align) {
            return None;
        }
        let scalar = [Scalar::U8, Scalar::U16, Scalar::U32][align.min(4).ilog2() as usize];
        let mut start = body.extent.size.next_multiple_of(align.min(4));
        while start < offset {
            // In a uniform buffer, an array must start at a multiple of 16 bytes and have that stride.
            let (ty, count) = match offset - start {
                gap if !body.is_uniform => (Type::scalar(scalar), gap / align.min(4)),
                gap if gap >= 16 && start.is_multiple_of(16) => {
                    (Type::vector(Scalar::U32, 4), gap / 16)
                }
                _ => (Type::scalar(scalar), 1),
            };
            let (name, each) = (
                self.type_name(ty).ok()?,
                self.extent(ty, &Annotations::default(), Packing::Scalar, false)?,
            );
            let length = if count > 1 { format!("[{count}]") } else { String::new() };
            _ = writeln!(body.text, "    {name} {}{length};", body.names.claim_member("padding"));
            body.extent =
                body.extent.followed_by(Extent { size: each.size * count, ..each }, start);
            start = body.extent.size;
        }
        Some(())
    }
}

impl Padded {
    fn with(self, shape: Shape) -> Self {
        Self { shape: Some(shape.into()), ..self }
    }
}

/// The members of a struct so far.
struct Body {
    text: String,
    names: Names,
    extent: Extent,
    is_uniform: bool,
}
