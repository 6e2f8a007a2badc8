//! Pointers, and the loads, stores and copies through them.

use raddle_ir::compute::{Buffer, ComputeOp, Memory};
use raddle_ir::layout::scalar_size;
use raddle_ir::spirv::{Decoration, MemoryAccess};
use raddle_ir::{Annotations, Global, Type, TypeData, Value};

use super::super::location::{Location, Sum};
use super::shape::Numeric;
use super::values::Lowered;
use super::variables::{Element, Pick};
use super::{Result, Scalarizer, malformed};
use crate::number::{Number, Numbers};

/// An offset that is past the end of every buffer, and leaves room to add to it.
const PAST_ALL_BUFFERS: u32 = 1 << 31;

/// What a pointer points to.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place<'a> {
    pub ty: Type,
    pub site: Site<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Site<'a> {
    /// Memory with an explicit layout.
    Bytes(Location<'a>, Qualifiers),
    /// A variable that is laid out here.
    Planes(Element<'a>),
    /// An image or a sampler.
    Descriptor(Global),
}

/// What the decorations on the way to a place say of it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Qualifiers {
    pub matrix_stride: u32,
    pub is_row_major: bool,
    pub is_coherent: bool,
    pub is_volatile: bool,
}

impl Qualifiers {
    /// Those of a variable or a member with these decorations, inside what has `self`.
    pub(super) fn with(self, annotations: &Annotations) -> Self {
        let has = |decoration| annotations.get(decoration).is_some();
        Self {
            matrix_stride: annotations.word(Decoration::MatrixStride).unwrap_or(0),
            is_row_major: has(Decoration::RowMajor) && has(Decoration::MatrixStride),
            is_coherent: self.is_coherent || has(Decoration::Coherent),
            is_volatile: self.is_volatile || has(Decoration::Volatile),
        }
    }

    /// The bytes from one column to the next, and from one row or component to the next.
    pub(super) fn strides(self, numeric: Numeric) -> [u32; 2] {
        let size = scalar_size(numeric.scalar);
        if self.is_row_major { [size, self.matrix_stride] } else { [self.matrix_stride, size] }
    }
}

impl<'a> Place<'a> {
    pub(super) fn planes(ty: Type, element: Element<'a>) -> Self {
        Self { ty, site: Site::Planes(element) }
    }

    /// Its address, if a reference leads to it.
    pub(super) fn address(self) -> Option<Number<'a>> {
        let Site::Bytes(Location { offset, buffer: Some(buffer), .. }, _) = self.site else {
            return None;
        };
        Some(Number::from_halves([offset.total(buffer.emitter), buffer]))
    }

    /// Its byte offset, or its index in its planes.
    pub(super) fn offset_mut(&mut self) -> Option<&mut Sum<'a>> {
        match &mut self.site {
            Site::Bytes(location, _) => Some(&mut location.offset),
            Site::Planes(element) => Some(&mut element.index),
            Site::Descriptor(_) => None,
        }
    }

    /// Where the component with this number lies, in a place that holds `numeric`.
    fn component(self, numeric: Numeric, index: u32) -> Site<'a> {
        match self.site {
            Site::Bytes(location, qualifiers) => {
                let [across, down] = qualifiers.strides(numeric);
                let offset = Sum::from(index / numeric.rows)
                    .times(across)
                    .plus(Sum::from(index % numeric.rows).times(down));
                Site::Bytes(location.advanced(offset), qualifiers)
            }
            Site::Planes(element) => {
                Site::Planes(Element { plane: element.plane + index, ..element })
            }
            site @ Site::Descriptor(_) => site,
        }
    }
}

impl<'a> Scalarizer<'a> {
    /// What a pointer or a reference points to.
    pub(super) fn place(&mut self, pointer: Value) -> Result<Place<'a>> {
        if let Lowered::Pointer(place) = self.lowered(pointer)? {
            return Ok(place);
        }
        let ty = self.module.types.pointee(self.source[pointer].ty).ok_or_else(malformed)?;
        let [low, high] = self.number(pointer)?.halves();
        let location = Location {
            buffer: Some(high),
            ..Location::new(self.emitter, Memory::Referenced, low.into())
        };
        Ok(Place { ty, site: Site::Bytes(location, Qualifiers::default()) })
    }

    /// A new variable for a long value.
    pub(super) fn temporary(&mut self, ty: Type) -> Result<Place<'a>> {
        Ok(Place::planes(ty, self.variables.private(&mut self.shapes, ty, true)?))
    }

    /// The part of `place` that a chain of indices leads to.
    pub(super) fn access(&mut self, place: Place<'a>, indices: &[Value]) -> Result<Place<'a>> {
        indices.iter().try_fold(place, |place, &index| {
            let index = self.integer(index)?;
            self.part(place, index.to_index().into())
        })
    }

    pub(super) fn part(&mut self, whole: Place<'a>, index: Sum<'a>) -> Result<Place<'a>> {
        let ty =
            self.module.types.part(whole.ty, index.fixed().map(u64::from)).ok_or_else(malformed)?;
        let site = match whole.site {
            Site::Bytes(location, qualifiers) => {
                self.part_in_bytes(whole.ty, location, qualifiers, index)?
            }
            Site::Planes(element) => Site::Planes(self.part_in_planes(whole.ty, element, index)?),
            Site::Descriptor(_) => return Err(malformed()),
        };
        Ok(Place { ty, site })
    }

    fn part_in_bytes(
        &mut self,
        ty: Type,
        location: Location<'a>,
        qualifiers: Qualifiers,
        index: Sum<'a>,
    ) -> Result<Site<'a>> {
        let no_layout = || "a buffer without an explicit layout".to_owned();
        let stride = match self.module.types.get(ty) {
            TypeData::Struct(handle) => {
                let member =
                    &self.module.types.structs[handle].members[index.fixed().unwrap_or(0) as usize];
                let offset = member.annotations.word(Decoration::Offset).ok_or_else(no_layout)?;
                return Ok(Site::Bytes(
                    location.advanced(offset),
                    qualifiers.with(&member.annotations),
                ));
            }
            TypeData::Array { length: None, stride, .. } if location.memory != Memory::Shared => {
                let stride = stride.ok_or_else(no_layout)?;
                let index = index.at_most(PAST_ALL_BUFFERS.div_ceil(stride.max(1)));
                return Ok(Site::Bytes(location.advanced(index.times(stride)), qualifiers));
            }
            TypeData::Array { stride, .. } => stride.ok_or_else(no_layout)?,
            _ => {
                let numeric = self.shapes.numeric(ty).ok_or_else(|| self.shapes.complaint(ty))?;
                qualifiers.strides(numeric)[usize::from(numeric.columns == 1)]
            }
        };
        let index = match location.memory {
            Memory::Shared => index.at_most(self.shapes.part_count(ty)? - 1),
            _ => index,
        };
        Ok(Site::Bytes(location.advanced(index.times(stride)), qualifiers))
    }

    fn part_in_planes(
        &mut self,
        ty: Type,
        element: Element<'a>,
        index: Sum<'a>,
    ) -> Result<Element<'a>> {
        let count = self.shapes.part_count(ty)?;
        let index = index.at_most(count - 1);
        let step = if ty.columns() > 1 { ty.rows() } else { 1 };
        Ok(match (self.module.types.get(ty), index.fixed()) {
            (TypeData::Array { .. }, _) => {
                Element { index: element.index.times(count).plus(index), ..element }
            }
            (TypeData::Struct(_), Some(member)) => Element {
                plane: element.plane + self.shapes.members(ty)?[member as usize].planes,
                ..element
            },
            (_, Some(index)) => Element { plane: element.plane + index * step, ..element },
            (_, None) => {
                // A choice of a row joins any choice of a column.
                let index = index.total(self.emitter);
                let pick = match element.pick {
                    Some(column) => Pick {
                        index: column.index * count + index,
                        count: column.count * count,
                        step,
                    },
                    None => Pick { index, count, step },
                };
                Element { pick: Some(pick), ..element }
            }
        })
    }

    pub(super) fn load_instruction(&mut self, inst: Value) -> Result<Lowered<'a>> {
        let args = self.source.args(inst);
        let mut place = self.place(args[0])?;
        match &mut place.site {
            &mut Site::Descriptor(global) => return self.handle_of(global).map(Lowered::Handle),
            Site::Bytes(_, qualifiers) => {
                let mask = args.get(1).and_then(|&mask| self.source.literal(mask)).unwrap_or(0);
                let mask = MemoryAccess::from_bits_truncate(mask as u32);
                qualifiers.is_volatile |= mask.contains(MemoryAccess::VOLATILE);
                qualifiers.is_coherent |= mask.contains(MemoryAccess::MAKE_POINTER_VISIBLE);
            }
            Site::Planes(_) => {}
        }
        if !self.shapes.shape(place.ty)?.is_long() {
            return self.load(place).map(Lowered::Numbers);
        }
        let is_constant =
            matches!(place.site, Site::Planes(element) if self.variables.is_constant(element));
        match is_constant || self.survey.is_only_copied[inst] {
            true => Ok(Lowered::Long(place)),
            false => self.snapshot(place),
        }
    }

    /// The long value that a place holds now.
    pub(super) fn snapshot(&mut self, place: Place<'a>) -> Result<Lowered<'a>> {
        let copy = self.temporary(place.ty)?;
        self.copy(copy, place)?;
        Ok(Lowered::Long(copy))
    }

    pub(super) fn store_instruction(&mut self, args: &[Value]) -> Result<()> {
        let place = self.place(args[0])?;
        let clears_variable = self.source[args[0]].op.is_leaf() && self.is_zero(args[1]);
        match place.site {
            // A variable is constant because it is only ever given what it holds already.
            Site::Planes(element) if self.variables.is_constant(element) => Ok(()),
            Site::Planes(element) if clears_variable && !self.variables.is_shared(element) => {
                let planes = self.shapes.shape(place.ty)?.planes;
                self.variables.clear(element, planes);
                Ok(())
            }
            _ => self.store_value(place, args[1]),
        }
    }

    /// Stores a value of the shader, which may be long.
    pub(super) fn store_value(&mut self, place: Place<'a>, value: Value) -> Result<()> {
        if let Lowered::Long(from) = self.lowered(value)? {
            return self.copy(place, from);
        }
        let numbers = self.numbers(value)?;
        self.store(place, &numbers)
    }

    /// Loads a value that is not long.
    pub(super) fn load(&mut self, place: Place<'a>) -> Result<Numbers<'a>> {
        let mut numbers = Numbers::new();
        self.for_each_scalar(place, &mut |this, site, numeric| {
            numbers.push(match site {
                Site::Bytes(location, qualifiers) => {
                    this.before_read(location.memory, qualifiers);
                    location.load(numeric.scalar)
                }
                Site::Planes(element) => this.variables.load(element),
                Site::Descriptor(_) => return Err(malformed()),
            });
            Ok(())
        })?;
        Ok(numbers)
    }

    /// Sees to it that a read of coherent or volatile memory finds what others have written.
    pub(super) fn before_read(&mut self, memory: Memory, qualifiers: Qualifiers) {
        if qualifiers.is_coherent || qualifiers.is_volatile {
            self.host.watch(memory);
        }
        if qualifiers.is_volatile {
            self.emitter.effect(ComputeOp::Fence, &[]);
        }
    }

    /// Stores a value that is not long.
    pub(super) fn store(&mut self, place: Place<'a>, numbers: &[Number<'a>]) -> Result<()> {
        self.shapes.shape(place.ty)?;
        let mut numbers = numbers.iter();
        self.for_each_scalar(place, &mut |this, site, numeric| {
            let number =
                numbers.next().and_then(|it| it.as_type(numeric.scalar)).ok_or_else(malformed)?;
            match site {
                Site::Bytes(location, _) => this.writable(location)?.store(number),
                Site::Planes(element) => this.variables.store(element, number),
                Site::Descriptor(_) => return Err(malformed()),
            }
            Ok(())
        })
    }

    /// The location, unless it is in the push constants.
    pub(super) fn writable(&self, location: Location<'a>) -> Result<Location<'a>> {
        match self.host.buffer_of(location.memory) {
            Some(Buffer::Push) => Err("a write to push constants".into()),
            _ => Ok(location),
        }
    }

    fn for_each_scalar(
        &mut self,
        place: Place<'a>,
        visit: &mut dyn FnMut(&mut Self, Site<'a>, Numeric) -> Result<()>,
    ) -> Result<()> {
        if let Some(numeric) = self.shapes.numeric(place.ty) {
            return (0..numeric.count())
                .try_for_each(|index| visit(self, place.component(numeric, index), numeric));
        }
        (0..self.shapes.part_count(place.ty)?).try_for_each(|index| {
            let part = self.part(place, index.into())?;
            self.for_each_scalar(part, visit)
        })
    }

    /// Copies a value of any size, with a loop for each long array.
    pub(super) fn copy(&mut self, to: Place<'a>, from: Place<'a>) -> Result<()> {
        self.check_size()?;
        if !self.shapes.shape(from.ty)?.is_long() {
            let numbers = self.load(from)?;
            return self.store(to, &numbers);
        }
        let count = self.shapes.part_count(from.ty)?;
        let is_array = matches!(self.module.types.get(from.ty), TypeData::Array { .. });
        let emitter = self.emitter;
        let mut copy_part = |index: Sum<'a>| {
            let (to, from) = (self.part(to, index)?, self.part(from, index)?);
            self.copy(to, from)
        };
        if !is_array || count == 1 {
            return (0..count).try_for_each(|index| copy_part(index.into()));
        }
        let mut result = Ok(());
        emitter.repeat([emitter.uint(0)], |[index]| {
            result = copy_part(index.into());
            let next = index + 1;
            ([next], next.lt(count))
        });
        result
    }
}
