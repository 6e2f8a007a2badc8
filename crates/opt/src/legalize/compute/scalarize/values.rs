//! What each value of the shader has become, and the code for constants and composites.

use std::ops::Range;

use raddle_ir::entity::Table;
use raddle_ir::{Constant, ConstantKind, Function, Op, Scalar, Terminator, Type, TypeData, Value};
use smallvec::{SmallVec, smallvec};

use super::super::location::Sum;
use super::images::Handle;
use super::place::Place;
use super::{Result, Scalarizer, malformed};
use crate::number::{Number, Numbers};

/// A value of the shader.
#[derive(Clone, PartialEq)]
pub(super) enum Lowered<'a> {
    /// The components of a value that is not long.
    Numbers(Numbers<'a>),
    /// A long value, in memory that does not change while the value is live.
    Long(Place<'a>),
    /// A pointer. A reference may be this, or else its address as a number.
    Pointer(Place<'a>),
    /// An image, a sampler or both.
    Handle(Handle),
}

impl From<()> for Lowered<'_> {
    fn from((): ()) -> Self {
        Self::Numbers(Numbers::new())
    }
}

impl<'a> From<Number<'a>> for Lowered<'a> {
    fn from(number: Number<'a>) -> Self {
        Self::Numbers(smallvec![number])
    }
}

/// A [`Lowered`] for each value so far. Most are a few numbers, which lie in one vector.
pub(super) struct ValueMap<'a> {
    entries: Table<Value, Option<Entry>>,
    numbers: Vec<Number<'a>>,
    others: Vec<Lowered<'a>>,
}

#[derive(Clone)]
enum Entry {
    Numbers(Range<usize>),
    Other(usize),
}

impl<'a> ValueMap<'a> {
    pub(super) fn new(source: &Function) -> Self {
        let count = source.value_count();
        Self {
            entries: Table::filled(count, None),
            numbers: Vec::with_capacity(count),
            others: Vec::new(),
        }
    }

    pub(super) fn get(&self, value: Value) -> Option<Lowered<'a>> {
        Some(match self.entries[value].clone()? {
            Entry::Numbers(range) => Lowered::Numbers(Numbers::from_slice(&self.numbers[range])),
            Entry::Other(index) => self.others[index].clone(),
        })
    }

    pub(super) fn set(&mut self, value: Value, lowered: Lowered<'a>) {
        self.entries[value] = Some(match lowered {
            Lowered::Numbers(numbers) => {
                self.numbers.extend_from_slice(&numbers);
                Entry::Numbers(self.numbers.len() - numbers.len()..self.numbers.len())
            }
            other => {
                self.others.push(other);
                Entry::Other(self.others.len() - 1)
            }
        });
    }

    pub(super) fn forget(&mut self, value: Value) {
        self.entries[value] = None;
    }

    /// The components of all values so far.
    pub(super) fn component_count(&self) -> usize {
        self.numbers.len()
    }
}

impl<'a> Scalarizer<'a> {
    /// What `value` has become. A leaf is lowered at its first use.
    pub(super) fn lowered(&mut self, value: Value) -> Result<Lowered<'a>> {
        if let Some(lowered) = self.values.get(value) {
            return Ok(lowered);
        }
        let ty = self.source[value].ty;
        let lowered = match self.source[value].op {
            // An immediate counts as an unsigned word.
            Op::Literal(bits) => {
                self.emitter.literal(ty.as_scalar().unwrap_or(Scalar::U32), bits).into()
            }
            Op::Global(global) => Lowered::Pointer(self.global(value, global)?),
            Op::Local => Lowered::Pointer(self.private_variable(value)?),
            _ if self.is_handle(ty) => {
                return Err("a pointer or an image that is null or undefined".into());
            }
            Op::Constant(constant) if !self.is_zero(value) => self.constant(constant)?,
            _ if self.shapes.shape(ty)?.is_long() => {
                Lowered::Long(Place::planes(ty, self.variables.uniform(&mut self.shapes, ty, &[])?))
            }
            _ => {
                let scalars = self.shapes.scalars(ty)?.into_iter();
                Lowered::Numbers(scalars.map(|scalar| self.emitter.literal(scalar, 0)).collect())
            }
        };
        self.values.set(value, lowered.clone());
        Ok(lowered)
    }

    /// The components of a value that is not long, or the address of a reference.
    pub(super) fn numbers(&mut self, value: Value) -> Result<Numbers<'a>> {
        let numbers = match self.lowered(value)? {
            Lowered::Numbers(numbers) => Some(numbers),
            Lowered::Pointer(place) => place.address().map(|address| smallvec![address]),
            _ => None,
        };
        numbers.ok_or_else(|| self.shapes.complaint(self.source[value].ty))
    }

    pub(super) fn all_numbers(&mut self, values: &[Value]) -> Result<SmallVec<[Numbers<'a>; 3]>> {
        values.iter().map(|&value| self.numbers(value)).collect()
    }

    /// The number that a scalar is.
    pub(super) fn number(&mut self, value: Value) -> Result<Number<'a>> {
        match self.numbers(value)?[..] {
            [number] => Ok(number),
            _ => Err(malformed()),
        }
    }

    /// A result as a value of type `ty`, if it suits that. The verifier does not vouch for all results.
    pub(super) fn as_type(&mut self, lowered: Lowered<'a>, ty: Type) -> Result<Lowered<'a>> {
        let types = &self.module.types;
        match lowered {
            Lowered::Numbers(numbers) if ty != Type::VOID => {
                let scalars = self.shapes.scalars(ty)?;
                let typed =
                    numbers.iter().zip(&scalars).map(|(number, &scalar)| number.as_type(scalar));
                let fits = numbers.len() == scalars.len() && !self.shapes.shape(ty)?.is_long();
                typed
                    .collect::<Option<_>>()
                    .filter(|_| fits)
                    .map(Lowered::Numbers)
                    .ok_or_else(malformed)
            }
            Lowered::Pointer(place) if types.pointee(ty) != Some(place.ty) => Err(malformed()),
            Lowered::Long(_) if !self.shapes.shape(ty)?.is_long() => Err(malformed()),
            Lowered::Handle(_) if !types.get(ty).is_opaque() => Err(malformed()),
            lowered => Ok(lowered),
        }
    }

    /// Whether values of this type are images, samplers or pointers without an address.
    pub(super) fn is_handle(&self, ty: Type) -> bool {
        let data = self.module.types.get(ty);
        self.shapes.numeric(ty).is_none()
            && (data.is_opaque() || matches!(data, TypeData::Pointer(..)))
    }

    /// Whether it is a leaf that is null, or is undefined and so taken as that.
    pub(super) fn is_zero(&self, value: Value) -> bool {
        match self.source[value].op {
            Op::Constant(constant) => {
                matches!(
                    self.module.constants[constant].kind,
                    ConstantKind::Null | ConstantKind::Undef
                )
            }
            op => op == Op::Undef,
        }
    }

    fn constant(&mut self, constant: Constant) -> Result<Lowered<'a>> {
        let ty = self.module.constants[constant].ty;
        if let (Type::VOID, Some(immediate)) = (ty, self.module.constants.bits(constant)) {
            return Ok(self.emitter.literal(Scalar::U32, immediate).into());
        }
        if self.shapes.shape(ty)?.is_long() {
            return self.constant_variable(constant).map(Lowered::Long);
        }
        let mut bits = Vec::new();
        self.append_bits(constant, &mut bits)?;
        let components = self.shapes.scalars(ty)?.into_iter().zip(bits);
        Ok(Lowered::Numbers(
            components.map(|(scalar, bits)| self.emitter.literal(scalar, bits)).collect(),
        ))
    }

    /// A variable that holds a constant. All that hold the same one are one.
    pub(super) fn constant_variable(&mut self, constant: Constant) -> Result<Place<'a>> {
        if let Some(&place) = self.tables.get(&constant) {
            return Ok(place);
        }
        let ty = self.module.constants[constant].ty;
        let mut bits = Vec::new();
        self.append_bits(constant, &mut bits)?;
        let place = Place::planes(ty, self.variables.constant(&mut self.shapes, ty, &bits)?);
        self.tables.insert(constant, place);
        Ok(place)
    }

    /// Appends the bits of each component of a constant.
    fn append_bits(&mut self, constant: Constant, bits: &mut Vec<u64>) -> Result<()> {
        let constants = &self.module.constants;
        let ty = constants[constant].ty;
        let end = bits.len() + self.shapes.shape(ty)?.components as usize;
        match &constants[constant].kind {
            ConstantKind::Null | ConstantKind::Undef => {}
            &ConstantKind::Scalar(scalar) => bits.push(scalar),
            // An array whose length is specialized may have more or fewer parts than it is given.
            ConstantKind::Composite(parts) => {
                for &part in parts.iter().take(self.shapes.part_count(ty)? as usize) {
                    self.append_bits(part, bits)?;
                }
            }
            _ => {
                let components = self.constants.components(constants, constant);
                bits.extend(components.ok_or("a specialization constant that cannot be computed")?);
            }
        }
        bits.resize(end, 0);
        Ok(())
    }

    pub(super) fn construct(&mut self, ty: Type, parts: &[Value]) -> Result<Lowered<'a>> {
        let shape = self.shapes.shape(ty)?;
        let count = self.shapes.part_count(ty)? as usize;
        if shape.is_long() {
            let whole = self.temporary(ty)?;
            for (index, &part) in (0_u32..).zip(parts.iter().cycle().take(count)) {
                let place = self.part(whole, index.into())?;
                self.store_value(place, part)?;
                self.check_size()?;
            }
            return Ok(Lowered::Long(whole));
        }
        // The parts repeat if they are too few, which serves an array that replicates one.
        let mut numbers = Numbers::new();
        for &part in parts.iter().cycle().take(count) {
            numbers.extend(self.numbers(part)?);
        }
        numbers.truncate(shape.components as usize);
        Ok(Lowered::Numbers(numbers))
    }

    pub(super) fn extract(&mut self, inst: Value) -> Result<Lowered<'a>> {
        let args = self.source.args(inst);
        if let Lowered::Long(whole) = self.lowered(args[0])? {
            let part = self.access(whole, &args[1..])?;
            let lowered = match self.shapes.shape(part.ty)?.is_long() {
                true => Lowered::Long(part),
                false => Lowered::Numbers(self.load(part)?),
            };
            // A logical copy keeps its operand's memory, whose arrays may be specialized to other lengths.
            return self.as_type(lowered, self.source[inst].ty);
        }
        let range = self.components_at(args[0], &args[1..])?;
        Ok(Lowered::Numbers(self.numbers(args[0])?[range].into()))
    }

    pub(super) fn insert(&mut self, ty: Type, args: &[Value]) -> Result<Lowered<'a>> {
        if self.shapes.shape(ty)?.is_long() {
            let whole = self.temporary(ty)?;
            self.store_value(whole, args[1])?;
            let part = self.access(whole, &args[2..])?;
            self.store_value(part, args[0])?;
            return Ok(Lowered::Long(whole));
        }
        let mut numbers = self.numbers(args[1])?;
        numbers[self.components_at(args[1], &args[2..])?].copy_from_slice(&self.numbers(args[0])?);
        Ok(Lowered::Numbers(numbers))
    }

    /// Which of a composite's components make up the part at a path of immediates.
    fn components_at(&mut self, whole: Value, path: &[Value]) -> Result<Range<usize>> {
        let mut ty = self.source[whole].ty;
        let mut start = 0;
        for &step in path {
            let last = self.shapes.part_count(ty)? - 1;
            let index = self.source.literal(step).unwrap_or(0).min(last.into()) as u32;
            let part = self.shapes.part(ty, index)?;
            start += match self.module.types.get(ty) {
                TypeData::Struct(_) => self.shapes.members(ty)?[index as usize].components,
                _ => index * self.shapes.shape(part)?.components,
            } as usize;
            ty = part;
        }
        Ok(start..start + self.shapes.shape(ty)?.components as usize)
    }

    pub(super) fn shuffle(&mut self, args: &[Value]) -> Result<Numbers<'a>> {
        let mut both = self.numbers(args[0])?;
        both.extend(self.numbers(args[1])?);
        let pick = |&index: &Value| both.get(self.source.literal(index)? as usize).copied();
        Ok(args[2..]
            .iter()
            .map(|index| pick(index).unwrap_or_else(|| both[0].constant(0)))
            .collect())
    }

    /// A choice between two values that are not scalars, vectors or matrices.
    pub(super) fn select(&mut self, ty: Type, args: &[Value]) -> Result<Lowered<'a>> {
        let condition = self.number(args[0])?;
        if self.is_handle(ty) {
            let (base, yes) = self.base_and_offset(args[1])?;
            let no = self.offset_from(&base, args[2])?;
            return Ok(base.at_offset(condition.select(yes, no)));
        }
        if !self.shapes.shape(ty)?.is_long() {
            let pairs = self.numbers(args[1])?.into_iter().zip(self.numbers(args[2])?);
            return Ok(Lowered::Numbers(
                pairs.map(|(yes, no)| condition.select(yes, no)).collect(),
            ));
        }
        let chosen = self.temporary(ty)?;
        let [yes, no, after] = [(); 3].map(|()| self.emitter.add_block());
        self.emitter.branch(condition, yes, no);
        for (block, value) in [(yes, args[1]), (no, args[2])] {
            self.emitter.enter(block);
            self.store_value(chosen, value)?;
            self.emitter.terminate(Terminator::Jump(after.into()));
        }
        self.emitter.enter(after);
        Ok(Lowered::Long(chosen))
    }

    /// Splits a pointer or a handle into what must be known here, and a word that may be chosen at run time.
    pub(super) fn base_and_offset(&mut self, value: Value) -> Result<(Lowered<'a>, Number<'a>)> {
        let mut base = self.lowered(value)?;
        let offset =
            base.offset_mut().map_or(0.into(), |offset| std::mem::replace(offset, 0.into()));
        Ok((base, offset.total(self.emitter)))
    }

    /// The word of a pointer or a handle that must have this base.
    pub(super) fn offset_from(&mut self, base: &Lowered<'a>, value: Value) -> Result<Number<'a>> {
        match self.base_and_offset(value)? {
            (found, offset) if found == *base => Ok(offset),
            _ => Err("a choice between images, or between pointers into different arrays".into()),
        }
    }
}

impl<'a> Lowered<'a> {
    /// Undoes [`Scalarizer::base_and_offset`].
    pub(super) fn at_offset(mut self, word: Number<'a>) -> Self {
        if let Some(offset) = self.offset_mut() {
            *offset = word.into();
        }
        self
    }

    fn offset_mut(&mut self) -> Option<&mut Sum<'a>> {
        match self {
            Self::Pointer(place) => place.offset_mut(),
            _ => None,
        }
    }
}
