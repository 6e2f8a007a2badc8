//! The sizes of types, and where their parts lie among registers and in memory.
//!
//! A type in memory has the offsets and strides that it states. Where it states none, as in shared
//! memory, its scalars are packed.

use std::rc::Rc;

use raddle_ir::layout::{Extent, Packing, scalar_size};
use raddle_ir::spirv::{Decoration, Dim};
use raddle_ir::{Image, Member, Scalar, Type, TypeData};

use super::{Result, Unit};

/// Sizes saturate here, far past every limit, so that adding them cannot overflow.
const HUGE: u64 = 1 << 40;

/// The room that a type takes.
pub(super) struct Shape {
    /// The registers of a value. Only `void` has none, so their number bounds each walk over a type.
    pub(super) scalars: u64,
    pub(super) extent: Extent,
    /// The first scalar and the first byte of each member of a struct.
    members: Vec<(u64, u64)>,
}

/// How a matrix lies in memory. Its type does not say, but the member of the struct that holds it does.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct MatrixLayout {
    stride: Option<u32>,
    is_row_major: bool,
}

impl MatrixLayout {
    fn of(member: &Member) -> Self {
        let stride = member.annotations.word(Decoration::MatrixStride);
        let is_row_major = member.annotations.get(Decoration::RowMajor).is_some();
        Self { stride, is_row_major: is_row_major && stride.is_some() }
    }
}

/// A type, and what else decides where its parts lie.
#[derive(Clone, Copy)]
pub(super) struct Laid {
    pub(super) ty: Type,
    /// It is the default, unless the type is a matrix, an array of them or a column that has gaps.
    pub(super) matrix: MatrixLayout,
    /// Whether offsets count bytes, and not registers.
    pub(super) is_in_bytes: bool,
}

/// The parts of a vector, a matrix or an array.
pub(super) struct Elements {
    pub(super) element: Laid,
    pub(super) stride: u64,
    /// It is `None` for a run-time array, and never 0.
    pub(super) count: Option<u32>,
}

impl Laid {
    pub(super) fn new(ty: Type, is_in_bytes: bool) -> Self {
        Self { ty, matrix: MatrixLayout::default(), is_in_bytes }
    }
}

impl Unit<'_> {
    /// The shape of `ty`, unless it holds a type that cannot be run.
    pub(super) fn shape(&mut self, ty: Type) -> Result<Rc<Shape>> {
        if let Some(shape) = self.shapes.get(&ty) {
            return Ok(shape.clone());
        }
        let plain = |scalars: u32, scalar| Shape {
            scalars: scalars.into(),
            extent: Packing::Scalar.vector(scalar, scalars),
            members: Vec::new(),
        };
        let shape = match self.module.types.get(ty) {
            TypeData::Void => plain(0, Scalar::U8),
            TypeData::Scalar(scalar)
            | TypeData::Vector(scalar, _)
            | TypeData::Matrix { scalar, .. } => plain(ty.columns() * ty.rows(), scalar),
            TypeData::Pointer(..) | TypeData::Sampler => plain(1, Scalar::U64),
            TypeData::Image(image) => check_image(image).map(|()| plain(1, Scalar::U64))?,
            TypeData::SampledImage(image) => self.shape(image).map(|_| plain(2, Scalar::U64))?,
            TypeData::Array { element, .. } => {
                let Elements { stride, count, .. } = self.elements(Laid::new(ty, true))?;
                let times = |size: u64| size.saturating_mul(count.unwrap_or(1).into()).min(HUGE);
                let element = self.shape(element)?;
                let extent = Extent { size: times(stride), ..element.extent };
                Shape { scalars: times(element.scalars), extent, members: Vec::new() }
            }
            TypeData::Struct(handle) => {
                self.struct_shape(&self.module.types.structs[handle].members)?
            }
            TypeData::AccelerationStructure => return Err("an acceleration structure".into()),
            TypeData::HitObject => return Err("a hit object".into()),
            TypeData::Tensor { .. } => return Err("a tensor".into()),
            TypeData::HeapArray { .. } | TypeData::Buffer(_) => {
                return Err("a descriptor heap".into());
            }
            TypeData::RayQuery => return Err("a ray query".into()),
            TypeData::CooperativeMatrix { .. } => return Err("a cooperative matrix".into()),
            TypeData::Raw { opcode, .. } => return Err(format!("a type with the opcode {opcode}")),
        };
        Ok(self.shapes.entry(ty).or_insert(Rc::new(shape)).clone())
    }

    fn struct_shape(&mut self, members: &[Member]) -> Result<Shape> {
        let mut shape =
            Shape { scalars: 0, extent: Packing::Scalar.empty_struct(), members: Vec::new() };
        for member in members {
            let Shape { scalars, mut extent, .. } = *self.shape(member.ty)?;
            if let MatrixLayout { stride: Some(stride), is_row_major } = MatrixLayout::of(member) {
                let vectors = if is_row_major { member.ty.rows() } else { member.ty.columns() };
                extent.size = extent.size.max(u64::from(stride) * u64::from(vectors));
            }
            let stated = member.annotations.word(Decoration::Offset).map(u64::from);
            let offset = stated.unwrap_or(shape.extent.offset_of_next(extent));
            shape.members.push((shape.scalars, offset));
            shape.scalars = (shape.scalars + scalars).min(HUGE);
            // Stated offsets need not ascend.
            let grown = shape.extent.followed_by(extent, offset);
            shape.extent = Extent { size: grown.size.clamp(shape.extent.size, HUGE), ..grown };
        }
        Ok(Shape { scalars: shape.scalars.max(1), ..shape })
    }

    /// The members of `ty`, if it is a struct.
    pub(super) fn members(&self, ty: Type) -> Option<&[Member]> {
        match self.module.types.get(ty) {
            TypeData::Struct(handle) => Some(&self.module.types.structs[handle].members),
            _ => None,
        }
    }

    /// The offset and the type of a member of a struct.
    pub(super) fn member(&mut self, whole: Laid, index: u64) -> Result<(u64, Laid)> {
        let shape = self.shape(whole.ty)?;
        let member = self.members(whole.ty).and_then(|members| members.get(index as usize));
        let member = member.ok_or("an access to a member that does not exist")?;
        let (scalar, byte) = shape.members[index as usize];
        let has_matrix = self.module.types.innermost(member.ty).columns() > 1;
        let mut part = Laid::new(member.ty, whole.is_in_bytes);
        if has_matrix && whole.is_in_bytes {
            part.matrix = MatrixLayout::of(member);
        }
        Ok((if whole.is_in_bytes { byte } else { scalar }, part))
    }

    pub(super) fn elements(&mut self, whole: Laid) -> Result<Elements> {
        let Laid { matrix, is_in_bytes, .. } = whole;
        let packed = |ty| Laid::new(ty, is_in_bytes);
        let (element, stated, count) = match self.module.types.get(whole.ty) {
            TypeData::Vector(scalar, rows) => {
                (packed(Type::scalar(scalar)), matrix.stride, Some(rows))
            }
            TypeData::Matrix { scalar, columns, rows } => {
                let column = packed(Type::vector(scalar, rows));
                match matrix.is_row_major {
                    true => (Laid { matrix, ..column }, Some(scalar_size(scalar)), Some(columns)),
                    false => (column, matrix.stride, Some(columns)),
                }
            }
            TypeData::Array { element, length, stride } => {
                let count = length.map(|length| {
                    let count = self.values.integer(&self.module.constants, length);
                    let count = count.ok_or("an array whose length cannot be computed")?;
                    Result::<_>::Ok(count.clamp(1, u32::MAX.into()) as u32)
                });
                (Laid { ty: element, ..whole }, stride.filter(|_| is_in_bytes), count.transpose()?)
            }
            _ => {
                self.shape(whole.ty)?;
                return Err("an index into a type that has no parts".into());
            }
        };
        let stride = match stated {
            Some(stride) => stride.into(),
            None => self.size(element)?,
        };
        Ok(Elements { element, stride, count })
    }

    /// The distance between values of a type that are packed.
    pub(super) fn size(&mut self, laid: Laid) -> Result<u64> {
        let Shape { scalars, extent, .. } = *self.shape(laid.ty)?;
        Ok(if laid.is_in_bytes { extent.size.next_multiple_of(extent.alignment) } else { scalars })
    }

    /// The first scalar and the type of a part of a value.
    pub(super) fn part_of_value(&mut self, ty: Type, index: u64) -> Result<(u64, Type)> {
        let whole = Laid::new(ty, false);
        if self.members(ty).is_some() {
            return self.member(whole, index).map(|(offset, part)| (offset, part.ty));
        }
        let Elements { element, stride, count } = self.elements(whole)?;
        Ok((index.min(u64::from(count.unwrap_or(1)) - 1) * stride, element.ty))
    }

    /// Adds the offset and the type of each scalar of `whole`, which starts at `offset`. The register
    /// of an empty struct stands for none.
    pub(super) fn list_scalars(
        &mut self,
        whole: Laid,
        offset: u32,
        scalars: &mut Vec<Option<(u32, Scalar)>>,
    ) -> Result<()> {
        let after = |distance: u64| offset.wrapping_add(distance as u32);
        match self.module.types.get(whole.ty) {
            TypeData::Scalar(scalar) => scalars.push(Some((offset, scalar))),
            TypeData::Struct(handle) => {
                let count = self.module.types.structs[handle].members.len() as u64;
                scalars.extend((count == 0).then_some(None));
                for index in 0..count {
                    let (distance, member) = self.member(whole, index)?;
                    self.list_scalars(member, after(distance), scalars)?;
                }
            }
            TypeData::Vector(..) | TypeData::Matrix { .. } | TypeData::Array { .. } => {
                let Elements { element, stride, count } = self.elements(whole)?;
                for index in 0..count.ok_or("a copy of a run-time array")? {
                    self.list_scalars(element, after(stride.wrapping_mul(index.into())), scalars)?;
                }
            }
            // What is left is a pointer or a handle.
            _ => {
                let count = self.shape(whole.ty)?.scalars;
                scalars.extend((0..count).map(|index| Some((after(index), Scalar::U64))));
            }
        }
        Ok(())
    }
}

fn check_image(image: Image) -> Result<()> {
    use raddle_ir::dispatch::Format;
    use raddle_ir::spirv::ImageFormat;

    let has_format =
        image.format == ImageFormat::Unknown || Format::declared(image.format).is_some();
    Err(match image.dim {
        _ if image.multisampled => "a multisampled image".into(),
        _ if image.depth == 1 => "a depth image".into(),
        _ if image.texel.bits() == 64 => "an image of 64-bit texels".into(),
        _ if !has_format => format!("an image of the format `{:?}`", image.format),
        Dim::Dim1D | Dim::Dim2D => return Ok(()),
        Dim::Dim3D | Dim::DimBuffer if !image.arrayed => return Ok(()),
        Dim::DimCube => "a cube image".into(),
        dim => format!("an image of the kind `{dim:?}`"),
    })
}
