//! Measures the types that values and variables can have, and refuses the others.

use raddle_ir::constant::Values;
use raddle_ir::layout::scalar_size;
use raddle_ir::spirv::StorageClass;
use raddle_ir::{Constant, Module, Scalar, Type, TypeData};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Result;

/// A value of more bytes than this is *long*: it is kept in memory and copied by loops. The number is a
/// choice, which lets every matrix and an array of 64 words be numbers.
const MAX_SHORT_BYTES: u32 = 256;
/// The most bytes of a constant or another value. The limit is a choice that bounds the memory.
pub(super) const MAX_VALUE_BYTES: u32 = 1 << 24;

/// A scalar, a vector, a matrix, or a reference as its address.
#[derive(Clone, Copy)]
pub(super) struct Numeric {
    pub scalar: Scalar,
    pub columns: u32,
    pub rows: u32,
}

impl Numeric {
    pub(super) fn count(self) -> u32 {
        self.columns * self.rows
    }
}

/// The size of a type, in counts that saturate.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    /// Its scalars.
    pub components: u32,
    /// The scalars that it would have if each array had one element.
    pub planes: u32,
    /// Its bytes without padding. An empty struct has one, so that this bounds each walk of the type.
    pub bytes: u32,
}

impl Shape {
    pub(super) fn is_long(self) -> bool {
        self.bytes > MAX_SHORT_BYTES
    }
}

pub(super) struct Shapes<'a> {
    module: &'a Module,
    constants: &'a Values,
    /// For each struct, the size of the members before each one, and then that of all.
    structs: FxHashMap<Type, Vec<Shape>>,
}

impl<'a> Shapes<'a> {
    pub(super) fn new(module: &'a Module, constants: &'a Values) -> Self {
        Self { module, constants, structs: FxHashMap::default() }
    }

    pub(super) fn numeric(&self, ty: Type) -> Option<Numeric> {
        let scalar = ty.component().or_else(|| match self.module.types.get(ty) {
            TypeData::Pointer(StorageClass::PhysicalStorageBuffer, _) => Some(Scalar::U64),
            _ => None,
        })?;
        Some(Numeric { scalar, columns: ty.columns(), rows: ty.rows() })
    }

    pub(super) fn shape(&mut self, ty: Type) -> Result<Shape> {
        if let Some(numeric) = self.numeric(ty) {
            let count = numeric.count();
            return Ok(Shape {
                components: count,
                planes: count,
                bytes: count * scalar_size(numeric.scalar),
            });
        }
        let shape = match self.module.types.get(ty) {
            TypeData::Array { element, length: Some(length), .. } => {
                let Shape { components, planes, bytes } = self.shape(element)?;
                let length = self.length(length)?;
                Shape {
                    components: components.saturating_mul(length),
                    planes,
                    bytes: bytes.saturating_mul(length),
                }
            }
            TypeData::Struct(_) => {
                let all = *self.members(ty)?.last().expect("the list ends with all members");
                Shape { bytes: all.bytes.max(1), ..all }
            }
            _ => return Err(self.complaint(ty)),
        };
        match shape.bytes {
            0..=MAX_VALUE_BYTES => Ok(shape),
            _ => Err(format!("a value or a variable of more than {MAX_VALUE_BYTES} bytes")),
        }
    }

    /// For a struct, the size of the members before each one, and then that of all.
    pub(super) fn members(&mut self, ty: Type) -> Result<&[Shape]> {
        if !self.structs.contains_key(&ty) {
            let mut sums = vec![Shape::default()];
            while let Some(member) = self.module.types.part(ty, Some(sums.len() as u64 - 1)) {
                let (before, shape) = (sums[sums.len() - 1], self.shape(member)?);
                sums.push(Shape {
                    components: before.components.saturating_add(shape.components),
                    planes: before.planes.saturating_add(shape.planes),
                    bytes: before.bytes.saturating_add(shape.bytes),
                });
            }
            self.structs.insert(ty, sums);
        }
        Ok(&self.structs[&ty])
    }

    /// The elements of an array with this length, under the specialization.
    pub(super) fn length(&self, length: Constant) -> Result<u32> {
        match self.constants.integer(&self.module.constants, length) {
            Some(length @ 1..) => Ok(length.try_into().unwrap_or(u32::MAX)),
            _ => Err("an array whose length is not positive".into()),
        }
    }

    /// The parts of a composite.
    pub(super) fn part_count(&self, ty: Type) -> Result<u32> {
        match self.module.types.get(ty) {
            TypeData::Array { length: Some(length), .. } => self.length(length),
            _ => self
                .module
                .part_count(ty)
                .map(|count| count as u32)
                .ok_or_else(|| self.complaint(ty)),
        }
    }

    /// The type of each component, in order.
    pub(super) fn scalars(&mut self, ty: Type) -> Result<SmallVec<[Scalar; 16]>> {
        let mut scalars = SmallVec::new();
        self.shape(ty)?;
        self.for_each_component(ty, 0, 0, &mut |scalar, _, _| scalars.push(scalar))?;
        Ok(scalars)
    }

    /// Calls `visit` with the type, the plane and the index in that plane of each component, in order.
    /// `ty` starts at `plane`, and is the element at `index` of the arrays around it.
    pub(super) fn for_each_component(
        &mut self,
        ty: Type,
        plane: u32,
        index: u32,
        visit: &mut dyn FnMut(Scalar, u32, u32),
    ) -> Result<()> {
        if let Some(numeric) = self.numeric(ty) {
            (0..numeric.count()).for_each(|at| visit(numeric.scalar, plane + at, index));
            return Ok(());
        }
        let count = self.part_count(ty)?;
        (0..count).try_for_each(|at| match self.module.types.get(ty) {
            TypeData::Array { element, .. } => {
                self.for_each_component(element, plane, index * count + at, visit)
            }
            _ => {
                let first = plane + self.members(ty)?[at as usize].planes;
                self.for_each_component(self.part(ty, at)?, first, index, visit)
            }
        })
    }

    /// Calls `visit` with the type and the length of each plane of so many values of `ty`.
    pub(super) fn for_each_plane(
        &self,
        ty: Type,
        length: u32,
        visit: &mut dyn FnMut(Scalar, u32),
    ) -> Result<()> {
        if let Some(numeric) = self.numeric(ty) {
            (0..numeric.count()).for_each(|_| visit(numeric.scalar, length));
            return Ok(());
        }
        let count = self.part_count(ty)?;
        match self.module.types.get(ty) {
            TypeData::Array { element, .. } => self.for_each_plane(element, length * count, visit),
            _ => {
                (0..count).try_for_each(|at| self.for_each_plane(self.part(ty, at)?, length, visit))
            }
        }
    }

    /// The type of a composite's part.
    pub(super) fn part(&self, ty: Type, index: u32) -> Result<Type> {
        self.module.types.part(ty, Some(index.into())).ok_or_else(super::malformed)
    }

    /// Names a type that cannot be made of numbers.
    pub(super) fn complaint(&self, ty: Type) -> String {
        match self.module.types.get(ty) {
            TypeData::CooperativeMatrix { .. } => "a cooperative matrix".into(),
            TypeData::RayQuery => "a ray query".into(),
            TypeData::HitObject => "a hit object".into(),
            TypeData::Tensor { .. } => "a tensor".into(),
            TypeData::AccelerationStructure => "an acceleration structure".into(),
            TypeData::Raw { opcode, .. } => match raddle_ir::spirv::Op::from_u32(opcode.into()) {
                Some(known) => format!("a type that `Op{known:?}` declares"),
                None => format!("a type with the opcode {opcode}"),
            },
            TypeData::Array { length: None, .. } => "a run-time array as a value".into(),
            TypeData::Pointer(..) => "a pointer without an address that is kept in memory".into(),
            data if data.is_opaque() => "an image or a sampler that is kept in memory".into(),
            _ => super::malformed(),
        }
    }
}
