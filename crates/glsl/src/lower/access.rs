//! The parts of a value or place: elements, members, swizzles and lengths.

use raddle_ir::{Intrinsic, Op, Scalar, Type, TypeData};
use smallvec::SmallVec;

use super::Lowerer;
use super::place::{Place, Root, Swizzle, Term};
use super::types::MemberInfo;
use super::value::Rvalue;
use crate::ast::{At, Expression, Id, Keywords};
use crate::message::{Reported, Result};
use crate::symbol::Symbol;
use crate::token::Kind;
use crate::word::Keyword;

impl Lowerer<'_> {
    pub(super) fn index(
        &mut self,
        at: At,
        base: Id<Expression>,
        index: Id<Expression>,
    ) -> Result<Term> {
        let mut base = self.term_at(base)?;
        if self.as_reference(base.ty()).is_some() {
            base = Term::Value(self.read_anyway(at, base)?);
        }
        let (index_at, index) = (self.tree.expressions[index].at, self.any_rvalue_at(index)?);
        if !index.ty.as_scalar().is_some_and(Scalar::is_int) {
            fail!(self, index_at, "an index must be an integer, not `{}`", self.name_of(index.ty));
        }
        let length = match (self.module.types.get(base.ty()), base) {
            (TypeData::Vector(_, count) | TypeData::Matrix { columns: count, .. }, _) => {
                Some(count.into())
            }
            (TypeData::Array { length, .. }, _) => {
                length.and_then(|length| self.module.constants.bits(length))
            }
            (TypeData::CooperativeMatrix { .. }, _) => None,
            (TypeData::Pointer(..), Term::Value(reference)) => {
                return self.binary(at, Kind::Plus, reference, index).map(Term::Value);
            }
            _ => fail!(self, at, "`{}` cannot be indexed", self.name_of(base.ty())),
        };
        let known = index.integer();
        if let Some(known) =
            known.filter(|&it| !(0..length.unwrap_or(1 << 31) as i64).contains(&it))
        {
            fail!(
                self,
                index_at,
                "the index {known} is out of range for `{}`",
                self.name_of(base.ty())
            );
        }
        // SPIR-V reads every index as signed.
        let is_narrow = index.ty.as_scalar().is_some_and(|scalar| scalar.bits() < 32);
        let index = if is_narrow { self.convert(index, Scalar::I32) } else { index };
        match (base, known) {
            (Term::Place(place), _) => self.index_place(at, place, index).map(Term::Place),
            (Term::Value(value), Some(known)) if length.is_some() => {
                Ok(Term::Value(self.extract(value, known as u32)))
            }
            (Term::Value(value), _) => self.index_value(at, value, index).map(Term::Value),
        }
    }

    fn index_place(&mut self, at: At, place: Place, mut index: Rvalue) -> Result<Place> {
        if let Some(id) = place.implicit {
            self.note_index(at, id, index.integer())?;
        }
        if let Some(swizzle) = place.swizzle {
            let components: SmallVec<[u64; 4]> =
                swizzle.components().iter().map(|&it| it.into()).collect();
            index = match index.integer() {
                Some(known) => Rvalue::u32(components[known as usize] as u32),
                None => {
                    let table =
                        self.join_components(place.ty.with_component(Scalar::U32), &components);
                    self.index_value(at, table, index)?
                }
            };
        }
        Ok(self.element(place, index))
    }

    fn index_value(&mut self, at: At, value: Rvalue, index: Rvalue) -> Result<Rvalue> {
        if let TypeData::Vector(scalar, _) = self.module.types.get(value.ty) {
            let op = Op::Intrinsic(Intrinsic::VectorExtractDynamic);
            return Ok(self.emit_with(value.precision, op, Type::scalar(scalar), &[value, index]));
        }
        let whole = self.spill(at, value)?;
        let part = self.element(whole, index);
        Ok(Rvalue {
            is_from_constants: value.is_from_constants && index.is_from_constants,
            ..self.load(at, &part)?
        })
    }

    pub(super) fn field(&mut self, at: At, base: Id<Expression>, name: Symbol) -> Result<Term> {
        let mut base = self.term_at(base)?;
        if base.ty().component().is_some() {
            return self.swizzle(at, base, self.text(name));
        }
        if self.as_reference(base.ty()).is_some() {
            let keywords = match base {
                Term::Place(place) => place.keywords.and(Keywords::of(&[Keyword::Writeonly])),
                Term::Value(_) => Keywords::default(),
            };
            let reference = self.read_anyway(at, base)?;
            let Some(block) = self.dereference(reference, keywords) else {
                fail!(
                    self,
                    at,
                    "`{}` is declared, but its members are not",
                    self.name_of(reference.ty)
                );
            };
            base = Term::Place(block);
        }
        let members =
            self.as_struct(base.ty()).map_or(&[][..], |handle| &self.structs[handle].members);
        let Some(index) = members.iter().position(|member| member.name == name) else {
            let names: Vec<_> = members.iter().map(|member| self.text(member.name)).collect();
            self.error(
                at,
                format!("`{}` has no member `{}`", self.name_of(base.ty()), self.text(name)),
            );
            return Err(self.suggest(self.text(name), names));
        };
        let MemberInfo { builtin, precision, keywords, .. } = members[index];
        if let Some(row) = builtin {
            self.use_builtin(at, row)?;
        }
        Ok(match base {
            Term::Place(place) => {
                let member = self.member(place, index);
                Term::Place(self.settled(member))
            }
            Term::Value(value) => {
                let is_non_uniform = value.is_non_uniform || keywords.has(Keyword::NonUniform);
                Term::Value(
                    self.extract(Rvalue { precision, is_non_uniform, ..value }, index as u32),
                )
            }
        })
    }

    fn swizzle(&mut self, at: At, base: Term, letters: &str) -> Result<Term> {
        let ty = base.ty();
        let (mut swizzle, mut sets) =
            (Swizzle { components: [0; 4], len: letters.len() as u8 }, 0u8);
        for (position, letter) in letters.bytes().enumerate() {
            let found = b"xyzwrgbastpq".iter().position(|&it| it == letter);
            let Some(found) = found.filter(|_| position < 4 && ty.columns() == 1) else {
                fail!(self, at, "`{}` has no member `{letters}`", self.name_of(ty));
            };
            if found as u32 % 4 >= ty.rows() {
                fail!(self, at, "`{}` has no component `{}`", self.name_of(ty), char::from(letter));
            }
            swizzle.components[position] = found as u8 % 4;
            sets |= 1 << (found / 4);
        }
        if !sets.is_power_of_two() {
            fail!(
                self,
                at,
                "a swizzle takes its letters from just one of `xyzw`, `rgba` and `stpq`"
            );
        }
        let place = match base {
            Term::Place(place) if ty.rows() > 1 => place,
            _ if ty.rows() == 1 && swizzle.len == 1 => return Ok(base),
            _ => {
                let value = self.read(at, base)?;
                return Ok(Term::Value(self.shuffle(value, swizzle.components())));
            }
        };
        if let Some(outer) = place.swizzle {
            swizzle.components =
                swizzle.components.map(|component| outer.components[usize::from(component)]);
        }
        let (ty, rows) = (
            Type::vector(ty.component().ok_or(Reported)?, swizzle.len.into()),
            place.stored.rows(),
        );
        Ok(Term::Place(match swizzle.components() {
            &[only] => self.step(place, Rvalue::u32(only.into()), ty),
            all if all.iter().copied().eq(0..rows as u8) => Place { ty, swizzle: None, ..place },
            _ => Place { ty, swizzle: Some(swizzle), ..place },
        }))
    }

    pub(super) fn length(&mut self, at: At, base: Id<Expression>) -> Result<Rvalue> {
        let base = self.term_at(base)?;
        let length = match (self.module.types.get(base.ty()), base) {
            (TypeData::Vector(_, count) | TypeData::Matrix { columns: count, .. }, _) => {
                Rvalue::u32(count)
            }
            (TypeData::Array { length: Some(length), .. }, _) => self.rvalue_of(length),
            (TypeData::Array { .. }, Term::Place(place)) => self.run_time_length(at, place)?,
            (TypeData::CooperativeMatrix { .. }, _) => {
                let ty = Rvalue::runtime(self.body.function.leaf(Op::Undef, base.ty()), base.ty());
                self.intrinsic(Intrinsic::CooperativeMatrixLengthKHR, Type::U32, &[ty])
            }
            _ => fail!(self, at, "`{}` has no length", self.name_of(base.ty())),
        };
        Ok(self.convert(length, Scalar::I32))
    }

    /// The length of the array that ends a buffer.
    fn run_time_length(&mut self, at: At, array: Place) -> Result<Rvalue> {
        let last = array.last_step.checked_sub(1).map(|index| self.steps[index as usize]);
        let (Root::Global(global), Some(last), None) = (array.root, last, array.implicit) else {
            fail!(self, at, "the length of this array is not known");
        };
        let variable = self.module.types.pointee(self.module.globals[global].ty).ok_or(Reported)?;
        let block = Place { last_step: last.previous, stored: self.innermost(variable), ..array };
        let operands =
            [self.address(&block), Rvalue::immediate(last.index.integer().ok_or(Reported)? as u32)];
        Ok(self.intrinsic(Intrinsic::ArrayLength, Type::U32, &operands))
    }
}
