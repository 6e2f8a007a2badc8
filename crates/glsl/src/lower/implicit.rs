//! Arrays that are declared without a size, and get one later.
//!
//! The size comes from a redeclaration, from a layout such as `layout(triangles) in;`, or in the end
//! from the greatest constant index. Until then only elements can be used, whose types do not change,
//! so closing the size means changing one variable's or member's type.

use raddle_glsl_tables::availability::{Availability, Extension};
use raddle_ir::spirv::ExecutionMode;
use raddle_ir::{Constant, Global, Struct, Type, TypeData, Value};
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::place::Place;
use crate::ast::At;
use crate::message::{Reported, Result};

#[derive(Clone, Copy)]
pub(super) struct ImplicitId(u32);

#[derive(Clone)]
pub(super) struct Implicit {
    at: At,
    owner: Owner,
    sizing: Sizing,
    /// One more than the greatest constant index so far.
    needed: u32,
    length: Option<Constant>,
}

#[derive(Clone, Copy)]
pub(super) enum Owner {
    Global(Global),
    Member(Struct, usize),
    Local(Value),
}

/// What decides an array's size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sizing {
    /// Its indices, which must be constant.
    Indices,
    /// Its indices, which must be constant and below this.
    UpTo(u32),
    /// Its indices if they are all constant, and else the host.
    Descriptors,
    /// The host, since it has been indexed at run time.
    Host,
    /// The stage: 32 control points, or the three corners of a triangle.
    Fixed(u32),
    /// The input primitive of a geometry shader.
    InputVertices,
    /// The value of this execution mode.
    Mode(ExecutionMode),
}

impl Lowerer<'_> {
    pub(super) fn size_from(&self, sizing: Sizing) -> Option<u32> {
        use ExecutionMode::*;
        match sizing {
            Sizing::Fixed(length) => Some(length),
            Sizing::Mode(mode) => self.settings.mode(mode)?.value.map(|value| value.max(1)),
            Sizing::InputVertices => {
                let counts = [
                    (InputPoints, 1),
                    (InputLines, 2),
                    (Triangles, 3),
                    (InputLinesAdjacency, 4),
                    (InputTrianglesAdjacency, 6),
                ];
                counts.into_iter().find(|row| self.settings.mode(row.0).is_some()).map(|row| row.1)
            }
            Sizing::Indices | Sizing::UpTo(_) | Sizing::Descriptors | Sizing::Host => None,
        }
    }

    /// Starts to follow `ty` if it is an array whose size is open, or must agree with a layout.
    pub(super) fn track_array(
        &mut self,
        at: At,
        owner: Owner,
        ty: Type,
        sizing: Sizing,
    ) -> Result<Option<ImplicitId>> {
        let Some((element, length)) = self.as_array(ty) else { return Ok(None) };
        if self.contents(element).has_unsized && self.as_struct(element).is_none() {
            fail!(self, at, "only the outermost size of an array can be left out");
        }
        if length.is_some()
            && matches!(sizing, Sizing::Indices | Sizing::Descriptors | Sizing::UpTo(_))
        {
            return Ok(None);
        }
        let id = ImplicitId(self.implicit_arrays.len() as u32);
        self.implicit_arrays.push(Implicit { at, owner, sizing, needed: 0, length });
        self.size_from(sizing).map(|size| self.resize(at, id, size)).transpose()?;
        Ok(length.is_none().then_some(id))
    }

    /// Sizes the arrays that a new layout decides.
    pub(super) fn size_by_layout(&mut self, at: At) -> Result<()> {
        for index in 0..self.implicit_arrays.len() {
            if let Some(size) = self.size_from(self.implicit_arrays[index].sizing) {
                self.resize(at, ImplicitId(index as u32), size)?;
            }
        }
        Ok(())
    }

    fn resize(&mut self, at: At, id: ImplicitId, size: u32) -> Result<()> {
        let length = self.fixed_length(size);
        self.give_length(at, id, length)
    }

    pub(super) fn fixed_length(&mut self, size: u32) -> Constant {
        self.module.constants.scalar(Type::U32, size.into())
    }

    /// Gives an array a length, which may be a specialization constant.
    pub(super) fn give_length(&mut self, at: At, id: ImplicitId, new: Constant) -> Result<()> {
        let Implicit { at: declared, owner, needed, length, .. } =
            self.implicit_arrays[id.0 as usize];
        let size = self.default_length(new);
        match length.map(|length| self.default_length(length)) {
            Some(length) if length == size => return Ok(()),
            Some(length) => {
                self.error(at, format!("the array has {length} elements, but must have {size}"))
            }
            None if needed > size => self.error(
                at,
                format!("the array has {size} elements, but element {} is used", needed - 1),
            ),
            None => {
                self.implicit_arrays[id.0 as usize].length = Some(new);
                self.retype(owner, new);
                return Ok(());
            }
        };
        Err(if declared == at { Reported } else { self.also(declared, "it was declared here") })
    }

    fn retype(&mut self, owner: Owner, size: Constant) {
        match owner {
            Owner::Global(global) => {
                self.module.globals[global].ty =
                    self.with_length(self.module.globals[global].ty, size)
            }
            Owner::Local(local) => {
                self.body.function[local].ty = self.with_length(self.body.function[local].ty, size)
            }
            Owner::Member(handle, index) => {
                let ty =
                    self.with_length(self.module.types.structs[handle].members[index].ty, size);
                self.module.types.structs[handle].members[index].ty = ty;
            }
        }
    }

    /// An array, or a pointer to one, with this length.
    pub(super) fn with_length(&mut self, ty: Type, size: Constant) -> Type {
        let data = match self.module.types.get(ty) {
            TypeData::Pointer(class, array) => {
                TypeData::Pointer(class, self.with_length(array, size))
            }
            TypeData::Array { element, stride, .. } => {
                TypeData::Array { element, length: Some(size), stride }
            }
            other => other,
        };
        self.module.types.intern(data)
    }

    /// `place` with its size, if it has got one since it was declared.
    #[inline]
    pub(super) fn settled(&mut self, place: Place) -> Place {
        match place.implicit.and_then(|id| self.implicit_arrays[id.0 as usize].length) {
            Some(size) => {
                let (ty, stored) =
                    (self.with_length(place.ty, size), self.with_length(place.stored, size));
                Place { ty, stored, implicit: None, ..place }
            }
            None => place,
        }
    }

    pub(super) fn note_index(&mut self, at: At, id: ImplicitId, index: Option<i64>) -> Result<()> {
        let array = &mut self.implicit_arrays[id.0 as usize];
        match (index, array.sizing) {
            (Some(index), Sizing::UpTo(most)) if index >= most.into() => {
                fail!(self, at, "this array has at most {most} elements")
            }
            (Some(index), _) => array.needed = array.needed.max(index as u32 + 1),
            (None, Sizing::Indices | Sizing::UpTo(_)) => {
                fail!(self, at, "an array must have a size before an index that is not constant")
            }
            (None, Sizing::Descriptors) => {
                array.sizing = Sizing::Host;
                self.require(
                    at,
                    "an array of descriptors without a size",
                    &Availability::under(&[Extension::EXT_nonuniform_qualifier]),
                )?;
            }
            (None, _) => {}
        }
        Ok(())
    }

    /// Whether the size of some global comes from the indices that the code uses.
    pub(super) fn has_size_from_indices(&self) -> bool {
        let counts = |it: &Implicit| it.needed > 0 && self.size_from(it.sizing).is_none();
        self.implicit_arrays.iter().any(|it| {
            !matches!(it.owner, Owner::Local(_)) && it.sizing != Sizing::Host && counts(it)
        })
    }

    /// The sizes that their indices give the [`Self::inner_arrays`].
    pub(super) fn sizes_of_inner_arrays(&mut self) -> FxHashMap<At, u32> {
        let mut sizes = self.inner_arrays.take().unwrap_or_default();
        for array in &self.implicit_arrays {
            sizes.get_mut(&array.at).into_iter().for_each(|size| *size = array.needed.max(1));
        }
        sizes
    }

    /// Closes the local arrays among those from `first` on.
    pub(super) fn close_implicit_locals(&mut self, first: usize) {
        self.close_some(first, |owner| matches!(owner, Owner::Local(_)));
    }

    pub(super) fn close_implicit(&mut self) {
        self.close_some(0, |_| true);
    }

    /// Sizes by their indices the chosen arrays that are still open.
    fn close_some(&mut self, first: usize, is_chosen: fn(Owner) -> bool) {
        for index in (first..self.implicit_arrays.len()).rev() {
            let Implicit { owner, length, sizing, needed, .. } = self.implicit_arrays[index];
            if is_chosen(owner) && length.is_none() && sizing != Sizing::Host {
                let size = self.fixed_length(needed.max(1));
                self.implicit_arrays[index].length = Some(size);
                self.retype(owner, size);
            }
        }
    }
}
