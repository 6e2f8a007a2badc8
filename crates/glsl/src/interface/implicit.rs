//! Implicitly sized arrays: those that are declared without a size, and get one later.
//!
//! The size comes from a redeclaration, from a layout such as `layout(triangles) in;`, or in the
//! end from the greatest constant index. Until then the shader can use only elements, whose types
//! do not depend on the size. So giving the size changes the type of just one variable or member.

use raddle_glsl_tables::availability::Extension;
use raddle_ir::spirv::ExecutionMode;
use raddle_ir::{Constant, Function, Global, Struct, Type, Value};
use rustc_hash::FxHashMap;

use super::Globals;
use super::modes::{INPUT_PRIMITIVES, Modes, OUTPUT_PRIMITIVES};
use crate::constant::Constants;
use crate::context::Context;
use crate::qualifier::Qualified;
use crate::syntax::{At, Reported, Result};
use crate::types::Types;
use crate::value::{ImplicitId, Place};

#[derive(Clone, Default)]
pub(crate) struct ImplicitArrays {
    list: Vec<ImplicitArray>,
    /// The sizes of the arrays that other members of a block follow, by their tokens.
    ///
    /// The offsets of those members depend on a size that only the end of the shader tells. So a
    /// first lowering finds these sizes, and a second one starts with them. This is `None` in a
    /// pipeline, which is lowered only once.
    pub(crate) inner_sizes: Option<FxHashMap<At, u32>>,
}

#[derive(Clone, Copy)]
struct ImplicitArray {
    at: At,
    owner: Owner,
    sizing: Sizing,
    /// One more than the greatest constant index so far.
    needed: u32,
    length: Option<Constant>,
}

/// The variable or member whose type is the array.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    Global(Global),
    Member(Struct, usize),
    Local(Value),
}

/// What decides an array's size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sizing {
    /// Its indices, which must be constant.
    Indices,
    /// Its indices, which must be constant and below this.
    UpTo(u32),
    /// Its indices if they are all constant, and otherwise the host.
    Descriptors,
    /// The host, since it is an array of descriptors that has been indexed at run time.
    Host,
    /// The stage: the most control points of a patch, or the three corners of a triangle.
    Fixed(u32),
    /// The input primitive of a geometry shader.
    InputVertices,
    /// The corners of all the primitives of a mesh.
    Corners,
    /// The value of this execution mode.
    Mode(ExecutionMode),
}

impl Sizing {
    /// The size, if the stage or the modes that have been set so far decide it.
    pub(crate) fn size(self, modes: &Modes) -> Option<u32> {
        use ExecutionMode::*;
        match self {
            Self::Fixed(size) => Some(size),
            Self::Mode(mode) => Some(modes.find(&[mode])?.value?.max(1)),
            Self::Corners => {
                let kind = modes.find(OUTPUT_PRIMITIVES)?.kind;
                let corners =
                    1 + u32::from(kind != OutputPoints) + u32::from(kind == OutputTrianglesEXT);
                Some(Self::Mode(OutputPrimitivesEXT).size(modes)?.saturating_mul(corners))
            }
            Self::InputVertices => match modes.find(INPUT_PRIMITIVES)?.kind {
                InputPoints => Some(1),
                InputLines => Some(2),
                Triangles => Some(3),
                InputLinesAdjacency => Some(4),
                InputTrianglesAdjacency => Some(6),
                _ => None,
            },
            Self::Indices | Self::UpTo(_) | Self::Descriptors | Self::Host => None,
        }
    }
}

impl ImplicitArrays {
    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    /// `place` with its size, if it has been given one since the place was made.
    #[inline]
    pub(crate) fn with_known_size(&self, types: &mut Types, mut place: Place) -> Place {
        if let Some(length) = place.implicit.and_then(|id| self.list[id.0 as usize].length) {
            place.ty = types.with_length(place.ty, length);
            place.stored = types.with_length(place.stored, length);
            place.implicit = None;
        }
        place
    }

    /// Records that an array is indexed. `index` is `None` if it is not known now.
    pub(crate) fn note_index(
        &mut self,
        cx: &mut Context,
        at: At,
        id: ImplicitId,
        index: Option<i64>,
    ) -> Result<()> {
        let array = &mut self.list[id.0 as usize];
        match (index, array.sizing) {
            (Some(index), Sizing::UpTo(most)) if index >= most.into() => {
                fail!(cx, at, "this array has at most {most} elements")
            }
            (Some(index), _) => array.needed = array.needed.max(index as u32 + 1),
            (None, Sizing::Indices | Sizing::UpTo(_)) => {
                fail!(cx, at, "an array must have a size before an index that is not constant")
            }
            (None, Sizing::Descriptors) => {
                array.sizing = Sizing::Host;
                let providers = &[Extension::EXT_nonuniform_qualifier];
                cx.require_extension(at, "an array of descriptors without a size", providers)?;
            }
            (None, _) => {}
        }
        Ok(())
    }

    /// Whether the size of some global comes from the indices that the code uses.
    pub(crate) fn has_global_sized_by_code(&self, modes: &Modes) -> bool {
        self.list.iter().any(|array| {
            !matches!(array.owner, Owner::Local(_))
                && array.sizing != Sizing::Host
                && array.needed > 0
                && array.sizing.size(modes).is_none()
        })
    }

    /// Takes out [`Self::inner_sizes`], with the sizes that the indices call for.
    pub(crate) fn take_inner_sizes(&mut self) -> FxHashMap<At, u32> {
        let mut sizes = self.inner_sizes.take().unwrap_or_default();
        for array in &self.list {
            if let Some(size) = sizes.get_mut(&array.at) {
                *size = array.needed.max(1);
            }
        }
        sizes
    }

    /// Sizes by their indices the locals of `function`, whose arrays are those from `first` on.
    pub(crate) fn close_locals(
        &mut self,
        types: &mut Types,
        function: &mut Function,
        first: usize,
    ) {
        for array in self.list[first..].iter_mut().rev() {
            if let Owner::Local(local) = array.owner
                && let Some(length) = array.close(&mut types.constants)
            {
                function[local].ty = types.with_length(function[local].ty, length);
            }
        }
    }
}

impl ImplicitArray {
    /// Gives it the length that its indices call for, unless it has or needs none.
    fn close(&mut self, constants: &mut Constants) -> Option<Constant> {
        if self.length.is_some() || self.sizing == Sizing::Host {
            return None;
        }
        self.length = Some(constants.length(self.needed.max(1)));
        self.length
    }
}

impl Globals<'_, '_> {
    /// Starts to track `ty` if it is an array whose size is missing, or must agree with a layout.
    /// Returns an id only if the size is missing.
    pub(crate) fn track_array(
        &mut self,
        at: At,
        owner: Owner,
        ty: Type,
        sizing: Sizing,
    ) -> Result<Option<ImplicitId>> {
        let Some((element, length)) = self.types.as_array(ty) else { return Ok(None) };
        if self.types.summary(element).has_unsized && self.types.as_struct(element).is_none() {
            fail!(self.cx, at, "only the outermost size of an array can be left out");
        }
        if length.is_some()
            && matches!(sizing, Sizing::Indices | Sizing::Descriptors | Sizing::UpTo(_))
        {
            return Ok(None);
        }
        let id = ImplicitId(self.interface.arrays.len() as u32);
        self.interface.arrays.list.push(ImplicitArray { at, owner, sizing, needed: 0, length });
        self.size_by_modes(at, id)?;
        Ok(length.is_none().then_some(id))
    }

    /// Sets the execution modes that these qualifiers name, and sizes the arrays that those decide.
    pub(crate) fn apply_modes(&mut self, qualified: &Qualified) -> Result<()> {
        self.interface.modes.apply(self.cx, qualified)?;
        for index in 0..self.interface.arrays.len() {
            self.size_by_modes(qualified.at, ImplicitId(index as u32))?;
        }
        Ok(())
    }

    fn size_by_modes(&mut self, at: At, id: ImplicitId) -> Result<()> {
        let sizing = self.interface.arrays.list[id.0 as usize].sizing;
        let Some(size) = sizing.size(&self.interface.modes) else { return Ok(()) };
        let length = self.types.constants.length(size);
        self.give_length(at, id, length)
    }

    /// Gives a global array or a member its length, which may be a specialization constant.
    pub(crate) fn give_length(&mut self, at: At, id: ImplicitId, length: Constant) -> Result<()> {
        let array = self.interface.arrays.list[id.0 as usize];
        let size = self.types.constants.default_length(length);
        match array.length.map(|earlier| self.types.constants.default_length(earlier)) {
            Some(earlier) if earlier == size => return Ok(()),
            Some(earlier) => {
                error!(self.cx, at, "the array has {earlier} elements, but must have {size}")
            }
            None if array.needed > size => {
                let used = array.needed - 1;
                error!(self.cx, at, "the array has {size} elements, but element {used} is used")
            }
            None => {
                self.interface.arrays.list[id.0 as usize].length = Some(length);
                self.retype(array.owner, length);
                return Ok(());
            }
        };
        Err(if array.at == at { Reported } else { self.cx.also(array.at, "it was declared here") })
    }

    /// Sizes by their indices the globals and members that still have no size.
    pub(crate) fn close_arrays(&mut self) {
        for index in (0..self.interface.arrays.len()).rev() {
            let array = &mut self.interface.arrays.list[index];
            let owner = array.owner;
            if !matches!(owner, Owner::Local(_))
                && let Some(length) = array.close(&mut self.types.constants)
            {
                self.retype(owner, length);
            }
        }
    }

    fn retype(&mut self, owner: Owner, length: Constant) {
        match owner {
            Owner::Global(global) => {
                let data = &mut self.interface.globals[global];
                data.ty = self.types.with_length(data.ty, length);
            }
            Owner::Member(block, index) => {
                let ty = self
                    .types
                    .with_length(self.types.table.structs[block].members[index].ty, length);
                self.types.table.structs[block].members[index].ty = ty;
            }
            Owner::Local(_) => unreachable!("a local gets its size when its function ends"),
        }
    }
}
