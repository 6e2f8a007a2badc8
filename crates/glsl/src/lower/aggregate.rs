//! Operations on whole arrays and structs: comparing them, and copying between layouts.
//!
//! Short arrays are taken apart. Long ones, and those whose length the host may change, get a loop.

use raddle_ir::{Alu, Constant, ConstantKind, Control, Intrinsic, Op, Scalar, Type, TypeData};

use super::Lowerer;
use super::place::Place;
use super::value::{Form, Precision, Rvalue};
use crate::ast::At;
use crate::message::{Reported, Result};

/// The longest array that is taken apart.
const LONGEST_UNROLLED: u64 = 64;
/// The most scalars and vectors that such an array may hold in all.
const MOST_UNROLLED_VECTORS: u32 = 1024;

/// How many parts an aggregate has.
enum Parts {
    Few(u32),
    Many(Constant),
}

impl Lowerer<'_> {
    fn parts(&self, ty: Type) -> Option<Parts> {
        Some(match self.module.types.get(ty) {
            TypeData::Matrix { columns, .. } => Parts::Few(columns),
            TypeData::Struct(handle) => {
                Parts::Few(self.module.types.structs[handle].members.len() as u32)
            }
            TypeData::Array { length, .. } => match self.module.constants.bits(length?) {
                Some(count @ ..=LONGEST_UNROLLED)
                    if self.contents(ty).locations <= MOST_UNROLLED_VECTORS =>
                {
                    Parts::Few(count as u32)
                }
                _ => Parts::Many(length?),
            },
            _ => return None,
        })
    }

    /// As [`Self::parts`], for two constants that are compared now. Zeros are all alike, so one of
    /// them stands for all.
    fn constant_parts(&self, ty: Type, sides: [Constant; 2]) -> Option<Parts> {
        let is_null = |side: &Constant| self.module.constants[*side].kind == ConstantKind::Null;
        match self.module.fixed_array(ty) {
            _ if self.as_array(ty).is_some() && sides.iter().all(is_null) => Some(Parts::Few(1)),
            Some((_, count)) => Some(Parts::Few(count as u32)),
            None => self.parts(ty),
        }
    }

    /// Whether a place must be copied part by part. One `OpCopyLogical` does it otherwise, unless
    /// the place holds a `bool` or a type that the shader can only store.
    pub(super) fn is_copied_in_parts(&self, place: &Place) -> bool {
        let needs_converting = |scalar| scalar == Scalar::Bool || !self.has_arithmetic(scalar);
        place.ty != place.stored
            && (!self.spirv_reaches(4) || self.contents(place.ty).has_scalar(needs_converting))
    }

    /// `value` as its twin type `to`, which differs at most in layout and in how it holds a `bool`.
    #[inline]
    pub(super) fn change_layout(&mut self, value: Rvalue, to: Type) -> Rvalue {
        match to.component() {
            _ if value.ty == to => value,
            Some(scalar) => self.convert(value, scalar),
            None => self.emit(Op::Intrinsic(Intrinsic::CopyLogical), to, &[value]),
        }
    }

    pub(super) fn load_in_parts(&mut self, at: At, place: &Place) -> Result<Rvalue> {
        self.check_size(at)?;
        match self.parts(place.ty).ok_or(Reported)? {
            Parts::Few(count) => {
                let part = |index| {
                    let part = self.part(*place, index);
                    self.load(at, &part)
                };
                let parts = (0..count).map(part).collect::<Result<Vec<_>>>()?;
                Ok(self.emit_with(place.precision, Op::Construct, place.ty, &parts))
            }
            Parts::Many(length) => {
                let copy = self.temporary(place.ty, place.precision);
                self.copy_elements(at, *place, copy, length)?;
                self.load(at, &copy)
            }
        }
    }

    pub(super) fn store_in_parts(&mut self, at: At, place: &Place, value: Rvalue) -> Result<()> {
        self.check_size(at)?;
        match self.parts(place.ty).ok_or(Reported)? {
            Parts::Few(count) => (0..count).try_for_each(|index| {
                let (part, value) = (self.part(*place, index), self.extract(value, index));
                self.store(at, &part, value)
            }),
            Parts::Many(length) => {
                let copy = self.spill(at, value)?;
                self.copy_elements(at, copy, *place, length)
            }
        }
    }

    fn copy_elements(&mut self, at: At, from: Place, to: Place, length: Constant) -> Result<()> {
        self.repeat(at, length, |this, index| {
            let [from, to] = [from, to].map(|array| this.element(array, index));
            let value = this.load(at, &from)?;
            this.store(at, &to, value)
        })
    }

    fn part(&mut self, place: Place, index: u32) -> Place {
        match self.as_struct(place.ty) {
            Some(_) => self.member(place, index as usize),
            None => self.element(place, Rvalue::u32(index)),
        }
    }

    /// Emits a loop that runs `each` for every index below `length`.
    fn repeat(
        &mut self,
        at: At,
        length: Constant,
        each: impl FnOnce(&mut Self, Rvalue) -> Result<()>,
    ) -> Result<()> {
        let counter = self.temporary(Type::U32, Precision::High);
        self.store(at, &counter, Rvalue::u32(0))?;
        let [header, continuing, merge] = self.body.begin_loop(Control::new());
        let (index, length) =
            (self.load(at, &counter)?, self.convert(self.rvalue_of(length), Scalar::U32));
        let goes_on = self.alu(Alu::ULt, Type::BOOL, &[index, length]);
        let goes_on = self.operand(goes_on);
        self.body.continue_if(goes_on, merge);
        each(self, index)?;
        self.body.jump(continuing, continuing);
        let next = self.alu(Alu::IAdd, Type::U32, &[index, Rvalue::u32(1)]);
        self.store(at, &counter, next)?;
        self.body.jump(header, merge);
        Ok(())
    }

    /// Whether two values of one type are equal; or, for `Alu::Or`, whether they differ.
    pub(super) fn compare(
        &mut self,
        at: At,
        join: Alu,
        left: Rvalue,
        right: Rvalue,
    ) -> Result<Rvalue> {
        let (Form::Constant(a), Form::Constant(b), None) =
            (left.form, right.form, left.ty.component())
        else {
            return self.compare_parts(at, join, [left, right], self.parts(left.ty));
        };
        if let Some(&known) = self.comparisons.get(&(join, a, b)) {
            return Ok(known);
        }
        let result =
            self.compare_parts(at, join, [left, right], self.constant_parts(left.ty, [a, b]))?;
        if result.is_known() {
            self.comparisons.insert((join, a, b), result);
        }
        Ok(result)
    }

    fn compare_parts(
        &mut self,
        at: At,
        join: Alu,
        [left, right]: [Rvalue; 2],
        parts: Option<Parts>,
    ) -> Result<Rvalue> {
        self.check_size(at)?;
        let is_equal = join == Alu::And;
        match parts {
            Some(Parts::Few(count)) => {
                let mut result = None;
                for index in 0..count {
                    let (left, right) = (self.extract(left, index), self.extract(right, index));
                    let next = self.compare(at, join, left, right)?;
                    result = Some(
                        result.map_or(next, |so_far| self.alu(join, Type::BOOL, &[so_far, next])),
                    );
                }
                result.ok_or(Reported)
            }
            Some(Parts::Many(length)) => {
                let (left, right) = (self.spill(at, left)?, self.spill(at, right)?);
                let result = self.temporary(Type::BOOL, Precision::Open);
                self.store(at, &result, Rvalue::scalar(Scalar::Bool, is_equal.into()))?;
                self.repeat(at, length, |this, index| {
                    let [left, right] = [left, right].map(|array| this.element(array, index));
                    let (left, right) = (this.load(at, &left)?, this.load(at, &right)?);
                    let both = [this.compare(at, join, left, right)?, this.load(at, &result)?];
                    let both = this.alu(join, Type::BOOL, &both);
                    this.store(at, &result, both)
                })?;
                self.load(at, &result)
            }
            None => {
                let [left, right] = [left, right].map(|side| self.reference_as_integer(side));
                let Some(scalar) = left.ty.component() else {
                    fail!(
                        self,
                        at,
                        "values of type `{}` cannot be compared",
                        self.name_of(left.ty)
                    );
                };
                let [equal, unequal] = match scalar {
                    Scalar::Bool => [Alu::Xnor, Alu::Xor],
                    _ if scalar.is_float() => [Alu::FEq, Alu::FNe],
                    _ => [Alu::IEq, Alu::INe],
                };
                let alu = if is_equal { equal } else { unequal };
                let each = self.alu(alu, left.ty.with_component(Scalar::Bool), &[left, right]);
                Ok(self.reduce(join, each))
            }
        }
    }

    /// Whether all components hold; or, for `Alu::Or`, any.
    fn reduce(&mut self, join: Alu, truths: Rvalue) -> Rvalue {
        if truths.ty == Type::BOOL {
            return truths;
        }
        if !truths.is_constant() {
            let intrinsic = if join == Alu::And { Intrinsic::All } else { Intrinsic::Any };
            return self.intrinsic(intrinsic, Type::BOOL, &[truths]);
        }
        // Specialization constants have no `OpAll`.
        (1..truths.ty.rows()).fold(self.extract(truths, 0), |so_far, row| {
            let next = self.extract(truths, row);
            self.alu(join, Type::BOOL, &[so_far, next])
        })
    }

    /// The element of an array, or any other part that is not a member.
    pub(super) fn element(&mut self, place: Place, index: Rvalue) -> Place {
        let ty = self.module.types.part(place.ty, None).unwrap_or(place.ty);
        self.step(place, index, ty)
    }
}
