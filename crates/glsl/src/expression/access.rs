//! The parts of a value or place: elements, members, swizzles and lengths.

use raddle_ir::spirv::StorageClass;
use raddle_ir::{Intrinsic, Op, Scalar, Type, TypeData};

use super::Expressions;
use crate::emit::is_identity;
use crate::syntax::{At, Expression, Keyword, Keywords, Kind, Reported, Result, Symbol};
use crate::types::MemberInfo;
use crate::value::{Place, Root, Rvalue, Swizzle, Term};

impl Expressions<'_, '_> {
    /// `base[index]`.
    pub(super) fn index(&mut self, at: At, base: &Expression, index: &Expression) -> Result<Term> {
        let mut base = self.term(base)?;
        let ty = base.ty();
        if self.types.is_reference(ty) {
            base = Term::Value(self.emit().read_anyway(at, &base)?);
        }
        let index_at = index.at;
        let mut index = self.rvalue_anyway(index)?;
        self.check_index_type(index_at, index)?;

        // Check the index against the length, if both are known.
        let length = match (self.types.get(ty), base) {
            (TypeData::Vector(_, count) | TypeData::Matrix { columns: count, .. }, _) => {
                Some(count.into())
            }
            (TypeData::Array { length, .. }, _) => {
                length.and_then(|length| self.types.constants.table.bits(length))
            }
            (TypeData::CooperativeMatrix { .. }, _) => None,
            (TypeData::Pointer(..), Term::Value(reference)) => {
                return self.emit().binary(at, Kind::Plus, reference, index).map(Term::Value);
            }
            _ => fail!(self.cx, at, "`{}` cannot be indexed", self.types.name_of(ty)),
        };
        let known = index.integer();
        if let Some(known) = known
            && !(0..length.unwrap_or(1 << 31) as i64).contains(&known)
        {
            fail!(
                self.cx,
                index_at,
                "the index {known} is out of range for `{}`",
                self.types.name_of(ty)
            );
        }

        // SPIR-V reads every index as signed, which would be wrong for a large `uint8_t`.
        if index.ty.as_scalar().is_some_and(|scalar| scalar.bits() < 32) {
            index = self.emit().convert(index, Scalar::I32);
        }
        match (base, known) {
            (Term::Place(place), _) => self.index_place(at, place, index).map(Term::Place),
            (Term::Value(value), Some(known)) if length.is_some() => {
                Ok(Term::Value(self.emit().extract(value, known as u32)))
            }
            (Term::Value(value), _) => self.index_value(at, value, index).map(Term::Value),
        }
    }

    pub(crate) fn check_index_type(&mut self, at: At, index: Rvalue) -> Result<()> {
        if !index.has_integer_type() {
            fail!(
                self.cx,
                at,
                "an index must be an integer, not `{}`",
                self.types.name_of(index.ty)
            );
        }
        Ok(())
    }

    fn index_place(&mut self, at: At, place: Place, mut index: Rvalue) -> Result<Place> {
        if let Some(id) = place.implicit {
            self.interface.arrays.note_index(self.cx, at, id, index.integer())?;
        }
        // An index into a swizzle picks one of its letters, which is the index into the vector.
        if let Some(Swizzle { components: [x, y, z, w], len }) = place.swizzle {
            let letters = &[x.into(), y.into(), z.into(), w.into()][..len.into()];
            index = match index.integer() {
                Some(known) => Rvalue::scalar(Scalar::U32, letters[known as usize]),
                None => {
                    let letters =
                        self.types.constants.numeric(place.ty.with_component(Scalar::U32), letters);
                    self.index_value(at, letters, index)?
                }
            };
        }
        Ok(self.emit().element(place, index))
    }

    /// Indexes a value at run time. SPIR-V can do that only to a vector, or through memory.
    #[inline(never)]
    fn index_value(&mut self, at: At, value: Rvalue, index: Rvalue) -> Result<Rvalue> {
        let mut emit = self.emit();
        if let TypeData::Vector(scalar, _) = emit.types.get(value.ty) {
            let op = Op::Intrinsic(Intrinsic::VectorExtractDynamic);
            return Ok(emit.op_with_precision(
                value.precision,
                op,
                Type::scalar(scalar),
                &[value, index],
            ));
        }
        let whole = emit.spill(at, value)?;
        let element = emit.element(whole, index);
        let is_from_constants = value.is_from_constants && index.is_from_constants;
        Ok(Rvalue { is_from_constants, ..emit.load(at, &element)? })
    }

    /// `base.name`.
    pub(super) fn field(&mut self, at: At, base: &Expression, name: Symbol) -> Result<Term> {
        let mut base = self.term(base)?;
        if base.ty().component().is_some() {
            return self.swizzle(at, &base, self.cx.text(name));
        }
        if self.types.is_reference(base.ty()) {
            base = Term::Place(self.referenced_block(at, &base)?);
        }
        let members = self.types.members(base.ty());
        let Some(index) = members.iter().position(|member| member.name == name) else {
            return Err(self.no_member(at, base.ty(), self.cx.text(name)));
        };
        let MemberInfo { builtin, precision, keywords, .. } = members[index];
        let mut emit = self.emit();
        if let Some(row) = builtin {
            crate::builtin::variable::note_use(&mut emit, at, row)?;
        }
        Ok(match base {
            Term::Place(place) => {
                let member = emit.member(place, index);
                Term::Place(emit.with_known_size(member))
            }
            Term::Value(value) => {
                let is_non_uniform = value.is_non_uniform || keywords.has(Keyword::NonUniform);
                Term::Value(
                    emit.extract(Rvalue { precision, is_non_uniform, ..value }, index as u32),
                )
            }
        })
    }

    #[inline(never)]
    fn referenced_block(&mut self, at: At, reference: &Term) -> Result<Place> {
        let is_writeonly =
            matches!(reference, Term::Place(place) if place.keywords.has(Keyword::Writeonly));
        let reference = self.emit().read_anyway(at, reference)?;
        match self
            .emit()
            .dereference(reference, Keywords::NONE.with_if(Keyword::Writeonly, is_writeonly))
        {
            Some(block) => Ok(block),
            None => fail!(
                self.cx,
                at,
                "`{}` is declared, but its members are not",
                self.types.name_of(reference.ty)
            ),
        }
    }

    #[cold]
    fn no_member(&mut self, at: At, ty: Type, name: &str) -> Reported {
        error!(self.cx, at, "`{}` has no member `{name}`", self.types.name_of(ty));
        let members: Vec<_> =
            self.types.members(ty).iter().map(|member| self.cx.text(member.name)).collect();
        self.cx.report.suggest(name, &members)
    }

    fn swizzle(&mut self, at: At, base: &Term, letters: &str) -> Result<Term> {
        let ty = base.ty();
        let mut swizzle = self.parse_swizzle(at, ty, letters)?;
        let place = match *base {
            Term::Place(place) if ty.rows() > 1 => place,
            _ if ty.rows() == 1 && swizzle.len == 1 => return Ok(*base),
            _ => {
                let value = self.emit().read(at, base)?;
                return Ok(Term::Value(self.emit().shuffle(value, swizzle.components())));
            }
        };
        // A swizzle of a swizzle is one swizzle of the variable.
        if let Some(outer) = place.swizzle {
            for component in &mut swizzle.components {
                *component = outer.components[usize::from(*component)];
            }
        }
        let ty = Type::vector(ty.component().ok_or(Reported)?, swizzle.len.into());
        Ok(Term::Place(match *swizzle.components() {
            [only] => self.emit().part(place, Rvalue::u32(only.into()), ty),
            ref all if is_identity(all, place.stored.rows()) => {
                Place { ty, swizzle: None, ..place }
            }
            _ => Place { ty, swizzle: Some(swizzle), ..place },
        }))
    }

    fn parse_swizzle(&mut self, at: At, ty: Type, letters: &str) -> Result<Swizzle> {
        let mut swizzle = Swizzle { components: [0; 4], len: letters.len() as u8 };
        let mut sets = 0u8;
        for (position, letter) in letters.bytes().enumerate() {
            let found = b"xyzwrgbastpq".iter().position(|&known| known == letter);
            let Some(found) = found.filter(|_| position < 4 && ty.columns() == 1) else {
                return Err(self.no_member(at, ty, letters));
            };
            if found as u32 % 4 >= ty.rows() {
                fail!(
                    self.cx,
                    at,
                    "`{}` has no component `{}`",
                    self.types.name_of(ty),
                    char::from(letter)
                );
            }
            swizzle.components[position] = found as u8 % 4;
            sets |= 1 << (found / 4);
        }
        if !sets.is_power_of_two() {
            fail!(
                self.cx,
                at,
                "a swizzle takes its letters from just one of `xyzw`, `rgba` and `stpq`"
            );
        }
        Ok(swizzle)
    }

    /// `base.length()`.
    #[inline(never)]
    pub(super) fn length(&mut self, at: At, base: &Expression) -> Result<Rvalue> {
        let base = self.term(base)?;
        let ty = base.ty();
        let length = match (self.types.get(ty), base) {
            (TypeData::Vector(_, count) | TypeData::Matrix { columns: count, .. }, _) => {
                Rvalue::u32(count)
            }
            (TypeData::Array { length: Some(length), .. }, _) => self.types.constants.value(length),
            (TypeData::Array { .. }, Term::Place(place)) => self.run_time_length(at, place)?,
            (TypeData::CooperativeMatrix { .. }, _) => {
                // The instruction takes a type, for which an undefined value stands in the IR.
                let matrix = Rvalue::runtime(self.builder.leaf(Op::Undef, ty), ty);
                self.emit().intrinsic(Intrinsic::CooperativeMatrixLengthKHR, Type::U32, &[matrix])
            }
            _ => fail!(self.cx, at, "`{}` has no length", self.types.name_of(ty)),
        };
        Ok(self.emit().convert(length, Scalar::I32))
    }

    /// The length of the array that ends a buffer. SPIR-V takes the block and the member's index.
    fn run_time_length(&mut self, at: At, array: Place) -> Result<Rvalue> {
        let whole = match array.root {
            Root::Global(global) => Some(self.interface.type_of(self.types, global)),
            // A descriptor in a heap has led to this buffer.
            Root::Pointer(block) if array.class == StorageClass::StorageBuffer => {
                self.types.table.pointee(self.builder.function[block].ty)
            }
            _ => None,
        };
        let (Some(whole), Some(member), None) =
            (whole, self.builder.paths.last_step(array.path), array.implicit)
        else {
            fail!(self.cx, at, "the length of this array is not known");
        };
        let stored = self.types.innermost(whole);
        let block = self.emit().address(&Place { path: member.parent, stored, ..array });
        let index = Rvalue::immediate(member.index.integer().ok_or(Reported)? as u32);
        Ok(self.emit().intrinsic(Intrinsic::ArrayLength, Type::U32, &[block, index]))
    }
}
