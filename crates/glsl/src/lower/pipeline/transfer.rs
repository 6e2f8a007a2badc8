//! Types across stages. Each stage has a table of its own, so they are compared and copied by structure.

use raddle_ir::spirv::Decoration;
use raddle_ir::{Constant, ConstantKind, Member, Op, Struct, StructData, Type, TypeData};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ast::At;
use crate::limit;
use crate::lower::Lowerer;
use crate::lower::scope::Meaning;
use crate::lower::types::MemberInfo;
use crate::lower::value::Rvalue;
use crate::message::{Reported, Result};

/// What has been copied from the previous stage.
#[derive(Clone, Default)]
pub(super) struct Transferred {
    structs: FxHashMap<Struct, Type>,
    constants: FxHashMap<Constant, Constant>,
}

/// Compares the types of two stages.
pub(super) struct Comparison<'b, 'a> {
    stages: [&'b Lowerer<'a>; 2],
    /// The structs that are equal, or are being compared.
    equal: FxHashSet<[Struct; 2]>,
}

/// Two types that differ, and the members that have them if they are in blocks.
type Difference = ([Type; 2], Option<[MemberInfo; 2]>);

impl<'b, 'a> Comparison<'b, 'a> {
    pub(super) fn new(ours: &'b Lowerer<'a>, theirs: &'b Lowerer<'a>) -> Self {
        Self { stages: [ours, theirs], equal: FxHashSet::default() }
    }

    /// Whether the types have the same structure, names and layout.
    pub(super) fn are_equal(&mut self, ours: Type, theirs: Type) -> bool {
        let [a, b] = self.stages;
        match (a.module.types.get(ours), b.module.types.get(theirs)) {
            (
                TypeData::Array { element, length, stride },
                TypeData::Array { element: other, length: size, stride: step },
            ) => {
                stride == step
                    && length.map(|it| a.default_length(it)) == size.map(|it| b.default_length(it))
                    && self.are_equal(element, other)
            }
            (TypeData::Struct(ours), TypeData::Struct(theirs)) => {
                !self.equal.insert([ours, theirs]) || self.have_equal_members(ours, theirs)
            }
            (TypeData::SampledImage(ours), TypeData::SampledImage(theirs)) => {
                self.are_equal(ours, theirs)
            }
            // References may lead on without end.
            (TypeData::Pointer(..), TypeData::Pointer(..)) => a.name_of(ours) == b.name_of(theirs),
            (ours, theirs) => ours == theirs,
        }
    }

    fn have_equal_members(&mut self, ours: Struct, theirs: Struct) -> bool {
        use Decoration::{MatrixStride, Offset, RowMajor};
        let (ours, theirs) = (
            &self.stages[0].module.types.structs[ours],
            &self.stages[1].module.types.structs[theirs],
        );
        let is_equal = |(a, b): (&Member, &Member)| {
            a.annotations.name == b.annotations.name
                && [Offset, MatrixStride, RowMajor]
                    .iter()
                    .all(|&it| a.annotations.get(it) == b.annotations.get(it))
                && self.are_equal(a.ty, b.ty)
        };
        ours.annotations.name == theirs.annotations.name
            && ours.members.len() == theirs.members.len()
            && ours.members.iter().zip(&theirs.members).all(is_equal)
    }

    /// Where an input and its output differ. The names of blocks and their members do not count.
    pub(super) fn of_varyings(
        &mut self,
        ours: Type,
        theirs: Type,
        are_blocks: bool,
    ) -> Option<Difference> {
        let ([a, b], whole) = (self.stages, Some(([ours, theirs], None)));
        if !are_blocks {
            return whole.filter(|_| !self.are_equal(ours, theirs));
        }
        if a.dimensions(ours)
            .map(|it| it.map(|it| a.default_length(it)))
            .ne(b.dimensions(theirs).map(|it| it.map(|it| b.default_length(it))))
        {
            return whole;
        }
        let (ours, theirs) = (a.as_struct(a.innermost(ours))?, b.as_struct(b.innermost(theirs))?);
        let parts = a.module.types.structs[ours]
            .members
            .iter()
            .zip(&b.module.types.structs[theirs].members);
        let (index, (left, right)) =
            parts.enumerate().find(|(_, (a, b))| !self.are_equal(a.ty, b.ty))?;
        Some((
            [left.ty, right.ty],
            Some([a.structs[ours].members[index], b.structs[theirs].members[index]]),
        ))
    }
}

impl Lowerer<'_> {
    /// The lengths of an array, the outermost first.
    fn dimensions(&self, ty: Type) -> impl Iterator<Item = Option<Constant>> {
        std::iter::successors(self.as_array(ty), |&(element, _)| self.as_array(element))
            .map(|(_, length)| length)
    }

    /// This stage's type for one of the previous stage. A struct that both declare stays one type.
    pub(super) fn transfer(&mut self, at: At, previous: &Self, ty: Type) -> Result<Type> {
        let inner = previous.innermost(ty);
        let inner = match previous.as_struct(inner) {
            _ if inner.component().is_some() => inner,
            Some(theirs) => self.transfer_struct(at, previous, inner, theirs)?,
            None => match self.namesake(previous, inner) {
                Some(ours) => ours,
                None => fail!(
                    self,
                    at,
                    "this input is a `{}`, which this stage does not declare",
                    previous.name_of(inner)
                ),
            },
        };
        self.transfer_arrays(at, previous, ty, inner)
    }

    /// An array of `inner` with the dimensions of `ty`, if that has any.
    pub(super) fn transfer_arrays(
        &mut self,
        at: At,
        previous: &Self,
        ty: Type,
        inner: Type,
    ) -> Result<Type> {
        let Some((element, length)) = previous.as_array(ty) else { return Ok(inner) };
        let element = self.transfer_arrays(at, previous, element, inner)?;
        let length = length.map(|it| self.transfer_constant(at, previous, it, 0)).transpose()?;
        Ok(self.array_of(element, length))
    }

    /// The global type of this stage that has the name and structure of `ty`.
    fn namesake(&self, previous: &Self, ty: Type) -> Option<Type> {
        match self.scopes.outermost(self.unit.symbols.find(&previous.name_of(ty))?)?.meaning {
            Meaning::Type(ours) => {
                Comparison::new(self, previous).are_equal(ours, ty).then_some(ours)
            }
            _ => None,
        }
    }

    fn transfer_struct(
        &mut self,
        at: At,
        previous: &Self,
        ty: Type,
        theirs: Struct,
    ) -> Result<Type> {
        let known = self.link.transferred.structs.get(&theirs).copied();
        let ours = match known.or_else(|| self.namesake(previous, ty)) {
            Some(ours) => ours,
            None => {
                let mut data: StructData = previous.module.types.structs[theirs].clone();
                let mut infos = previous.structs[theirs].members.clone();
                for (info, member) in infos.iter_mut().zip(&mut data.members) {
                    info.ty = self.transfer(at, previous, info.ty)?;
                    member.ty = info.ty;
                }
                let ours = self.add_struct(data);
                self.define_struct(at, ours, infos).and(Ok(ours))?
            }
        };
        self.link.transferred.structs.insert(theirs, ours);
        Ok(ours)
    }

    /// The length of an array, which may follow from specialization constants.
    fn transfer_constant(
        &mut self,
        at: At,
        previous: &Self,
        constant: Constant,
        depth: u32,
    ) -> Result<Constant> {
        if let Some(&known) = self.link.transferred.constants.get(&constant) {
            return Ok(known);
        }
        if depth == limit::NESTING {
            fail!(self, at, "the size of this input is nested more than {depth} deep");
        }
        let (data, table) = (&previous.module.constants[constant], &previous.module.constants);
        let operands = |this: &mut Self, theirs: &[Constant]| -> Result<Vec<Rvalue>> {
            theirs
                .iter()
                .map(|&it| {
                    this.transfer_constant(at, previous, it, depth + 1).map(|it| this.rvalue_of(it))
                })
                .collect()
        };
        let value = match &data.kind {
            _ if data.ty.component().is_none() && data.ty != Type::VOID => {
                fail!(self, at, "declare this input, since its size comes from an array or struct")
            }
            ConstantKind::Specializable(_) => {
                let annotations = &table.annotations[&constant];
                match self.module.constants.annotations.iter().find(|it| it.1 == annotations) {
                    Some((&ours, _)) => self.rvalue_of(ours),
                    None => self.specializable(
                        previous.default_of(previous.rvalue_of(constant)),
                        annotations.clone(),
                    ),
                }
            }
            ConstantKind::Operation(op, theirs) => {
                operands(self, theirs).map(|args| self.emit(*op, data.ty, &args))?
            }
            ConstantKind::Composite(theirs) => {
                operands(self, theirs).map(|args| self.emit(Op::Construct, data.ty, &args))?
            }
            _ => previous.rvalue_of(constant),
        };
        let ours = self.constant(value).ok_or(Reported)?;
        self.link.transferred.constants.insert(constant, ours);
        Ok(ours)
    }
}
