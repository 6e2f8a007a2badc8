//! Operations on whole arrays and structs: copying them between layouts, and comparing them.
//!
//! These are done part by part. That is unrolled for a struct or a short array. A long array gets a
//! loop, and so does one whose length the host may change.

use raddle_ir::{Alu, Constant, ConstantKind, Control, Intrinsic, Op, Scalar, Type, TypeData};

use super::Emitter;
use crate::syntax::{At, Reported, Result};
use crate::value::{Form, Place, Precision, Rvalue};

/// The longest array that is unrolled.
const LONGEST_UNROLLED: u64 = 64;
/// The most scalars and vectors that such an array may hold in all.
const MOST_UNROLLED_VECTORS: u32 = 1024;

/// How to visit the parts of an aggregate.
enum Parts {
    Unrolled(u32),
    Looped(Constant),
}

impl Emitter<'_, '_> {
    fn parts(&self, ty: Type) -> Option<Parts> {
        Some(match self.types.get(ty) {
            TypeData::Matrix { columns, .. } => Parts::Unrolled(columns),
            TypeData::Struct(handle) => {
                Parts::Unrolled(self.types.table.structs[handle].members.len() as u32)
            }
            TypeData::Array { length, .. } => match self.types.constants.table.bits(length?) {
                Some(count @ ..=LONGEST_UNROLLED)
                    if self.types.summary(ty).locations <= MOST_UNROLLED_VECTORS =>
                {
                    Parts::Unrolled(count as u32)
                }
                _ => Parts::Looped(length?),
            },
            _ => return None,
        })
    }

    /// Emits a loop that runs `body` for every index below `length`.
    fn repeat(
        &mut self,
        at: At,
        length: Constant,
        body: &mut dyn FnMut(&mut Self, Rvalue) -> Result<()>,
    ) -> Result<()> {
        let counter = self.temporary(Type::U32, Precision::High);
        self.store(at, &counter, Rvalue::u32(0))?;
        let blocks = self.builder.begin_loop(Control::new());

        let index = self.load(at, &counter)?;
        let length = self.convert(self.types.constants.value(length), Scalar::U32);
        let goes_on = self.alu(Alu::ULt, Type::BOOL, &[index, length]);
        let goes_on = self.builder.operand(goes_on);
        self.builder.continue_if(goes_on, blocks.merge);
        body(self, index)?;

        self.builder.fall_into(blocks.continuing);
        let next = self.alu(Alu::IAdd, Type::U32, &[index, Rvalue::u32(1)]);
        self.store(at, &counter, next)?;
        self.builder.jump(blocks.header, blocks.merge);
        Ok(())
    }
}

/// Copying between a type with a layout and the same type without one.
impl Emitter<'_, '_> {
    /// Whether a place must be copied part by part. From SPIR-V 1.4 on, one `OpCopyLogical` does
    /// it, unless the place holds a `bool` or a type that the shader can only store.
    pub(super) fn is_copied_in_parts(&self, place: &Place) -> bool {
        let needs_converting = |scalar| scalar == Scalar::Bool || !self.cx.has_arithmetic(scalar);
        place.ty != place.stored
            && (!self.cx.spirv_reaches(4)
                || self.types.summary(place.ty).has_scalar(needs_converting))
    }

    /// `value` as the type `to`, which differs at most in layout and in how it holds a `bool`.
    #[inline]
    pub(super) fn change_layout(&mut self, value: Rvalue, to: Type) -> Rvalue {
        match to.component() {
            _ if value.ty == to => value,
            Some(scalar) => self.convert(value, scalar),
            None => self.op(Op::Intrinsic(Intrinsic::CopyLogical), to, &[value]),
        }
    }

    #[cold]
    pub(super) fn load_in_parts(&mut self, at: At, place: &Place) -> Result<Rvalue> {
        self.check_size(at)?;
        match self.parts(place.ty).ok_or(Reported)? {
            Parts::Unrolled(count) => {
                let mut parts = Vec::with_capacity(count as usize);
                for index in 0..count {
                    let part = self.nth_part(*place, index);
                    parts.push(self.load(at, &part)?);
                }
                Ok(self.op_with_precision(place.precision, Op::Construct, place.ty, &parts))
            }
            Parts::Looped(length) => {
                let copy = self.temporary(place.ty, place.precision);
                self.copy_elements(at, *place, copy, length)?;
                self.load(at, &copy)
            }
        }
    }

    #[cold]
    pub(super) fn store_in_parts(&mut self, at: At, place: &Place, value: Rvalue) -> Result<()> {
        self.check_size(at)?;
        match self.parts(place.ty).ok_or(Reported)? {
            Parts::Unrolled(count) => {
                for index in 0..count {
                    let part = self.nth_part(*place, index);
                    let value = self.extract(value, index);
                    self.store(at, &part, value)?;
                }
                Ok(())
            }
            Parts::Looped(length) => {
                let copy = self.spill(at, value)?;
                self.copy_elements(at, copy, *place, length)
            }
        }
    }

    fn copy_elements(&mut self, at: At, from: Place, to: Place, length: Constant) -> Result<()> {
        self.repeat(at, length, &mut |emit, index| {
            let from = emit.element(from, index);
            let to = emit.element(to, index);
            emit.copy(at, &from, &to)
        })
    }

    fn nth_part(&mut self, place: Place, index: u32) -> Place {
        match self.types.as_struct(place.ty) {
            Some(_) => self.member(place, index as usize),
            None => self.element(place, Rvalue::u32(index)),
        }
    }
}

/// `==` and `!=`. `join` combines the results for the parts, so it is `And` for `==` and `Or` for
/// `!=`.
impl Emitter<'_, '_> {
    /// Compares two values of the same type.
    pub(super) fn compare(
        &mut self,
        at: At,
        join: Alu,
        left: Rvalue,
        right: Rvalue,
    ) -> Result<Rvalue> {
        let (Form::Constant(first), Form::Constant(second), None) =
            (left.form, right.form, left.ty.component())
        else {
            return self.compare_parts(at, join, left, right, self.parts(left.ty));
        };
        if let Some(&known) = self.types.constants.comparisons.get(&(join, first, second)) {
            return Ok(known);
        }
        // Constant arrays are unrolled whatever their length, so that the result is a constant. If
        // both are all zeros, one element stands for all.
        let table = &self.types.constants.table;
        let is_null = |constant: Constant| matches!(table[constant].kind, ConstantKind::Null);
        let parts = match self.types.as_array(left.ty).map(|(_, length)| table.bits(length?)) {
            Some(_) if is_null(first) && is_null(second) => Some(Parts::Unrolled(1)),
            Some(Some(count)) => Some(Parts::Unrolled(count as u32)),
            _ => self.parts(left.ty),
        };
        let result = self.compare_parts(at, join, left, right, parts)?;
        if result.is_known() {
            self.types.constants.comparisons.insert((join, first, second), result);
        }
        Ok(result)
    }

    fn compare_parts(
        &mut self,
        at: At,
        join: Alu,
        left: Rvalue,
        right: Rvalue,
        parts: Option<Parts>,
    ) -> Result<Rvalue> {
        self.check_size(at)?;
        match parts {
            None => self.compare_components(at, join, left, right),
            Some(Parts::Looped(length)) => self.compare_in_loop(at, join, left, right, length),
            Some(Parts::Unrolled(count)) => {
                let mut result = None;
                for index in 0..count {
                    let left = self.extract(left, index);
                    let right = self.extract(right, index);
                    let next = self.compare(at, join, left, right)?;
                    result = Some(
                        result.map_or(next, |so_far| self.alu(join, Type::BOOL, &[so_far, next])),
                    );
                }
                result.ok_or(Reported)
            }
        }
    }

    #[cold]
    fn compare_in_loop(
        &mut self,
        at: At,
        join: Alu,
        left: Rvalue,
        right: Rvalue,
        length: Constant,
    ) -> Result<Rvalue> {
        let left = self.spill(at, left)?;
        let right = self.spill(at, right)?;
        let result = self.temporary(Type::BOOL, Precision::Unspecified);
        self.store(at, &result, Rvalue::scalar(Scalar::Bool, (join == Alu::And).into()))?;
        self.repeat(at, length, &mut |emit, index| {
            let left = emit.element(left, index);
            let right = emit.element(right, index);
            let left = emit.load(at, &left)?;
            let right = emit.load(at, &right)?;
            let next = emit.compare(at, join, left, right)?;
            let so_far = emit.load(at, &result)?;
            let both = emit.alu(join, Type::BOOL, &[next, so_far]);
            emit.store(at, &result, both)
        })?;
        self.load(at, &result)
    }

    /// Compares two scalars, vectors or buffer references.
    fn compare_components(
        &mut self,
        at: At,
        join: Alu,
        left: Rvalue,
        right: Rvalue,
    ) -> Result<Rvalue> {
        let left = self.reference_as_integer(left);
        let right = self.reference_as_integer(right);
        let Some(scalar) = left.ty.component().filter(|scalar| !scalar.is_compact()) else {
            fail!(
                self.cx,
                at,
                "values of type `{}` cannot be compared",
                self.types.name_of(left.ty)
            );
        };
        let (equal, unequal) = match scalar {
            Scalar::Bool => (Alu::Xnor, Alu::Xor),
            _ if scalar.is_float() => (Alu::FEq, Alu::FNe),
            _ => (Alu::IEq, Alu::INe),
        };
        let alu = if join == Alu::And { equal } else { unequal };
        let truths = self.alu(alu, left.ty.with_component(Scalar::Bool), &[left, right]);
        if truths.ty == Type::BOOL {
            return Ok(truths);
        }
        if !truths.is_constant() {
            let intrinsic = if join == Alu::And { Intrinsic::All } else { Intrinsic::Any };
            return Ok(self.intrinsic(intrinsic, Type::BOOL, &[truths]));
        }
        // Specialization constants have no `OpAll` or `OpAny`.
        let mut result = self.extract(truths, 0);
        for row in 1..truths.ty.rows() {
            let next = self.extract(truths, row);
            result = self.alu(join, Type::BOOL, &[result, next]);
        }
        Ok(result)
    }
}
