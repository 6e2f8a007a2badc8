//! Places: variables and their parts, before anything reads or writes them.
//!
//! A place is a root and a path of indices. Indexing only lengthens the path, and one access chain
//! is emitted when the place is used.

use raddle_ir::spirv::StorageClass;
use raddle_ir::{Global, Type, Value};

use super::{Precision, Rvalue};
use crate::syntax::Keywords;

#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) root: Root,
    pub(crate) path: Path,
    /// The type as GLSL sees it, after any swizzle.
    pub(crate) ty: Type,
    /// The type in memory, before any swizzle. In a buffer it has offsets and strides.
    pub(crate) stored: Type,
    pub(crate) class: StorageClass,
    /// The qualifiers of the variable and of the members on the path.
    pub(crate) keywords: Keywords,
    pub(crate) precision: Precision,
    pub(crate) swizzle: Option<Swizzle>,
    /// Behind a buffer reference, a number whose lowest set bit is the alignment of the address.
    pub(crate) address_bits: u32,
    /// Set if it is an array that had no size yet when the place was made.
    pub(crate) implicit: Option<ImplicitId>,
}

impl Place {
    /// A whole variable.
    pub(crate) fn new(
        root: Root,
        ty: Type,
        class: StorageClass,
        keywords: Keywords,
        precision: Precision,
    ) -> Self {
        Self {
            root,
            path: Path::EMPTY,
            ty,
            stored: ty,
            class,
            keywords,
            precision,
            swizzle: None,
            address_bits: 0,
            implicit: None,
        }
    }

    /// Whether it lies among descriptors. Memory qualifiers are then about what those lead to.
    #[inline]
    pub(crate) fn is_among_descriptors(&self) -> bool {
        matches!(self.class, StorageClass::UniformConstant | raddle_ir::heap::CLASS)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Root {
    Global(Global),
    /// A local, a parameter or a buffer reference.
    Pointer(Value),
    /// A view of a descriptor heap, by its position among those of the interface.
    Heap(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct Swizzle {
    pub(crate) components: [u8; 4],
    pub(crate) len: u8,
}

impl Swizzle {
    pub(crate) fn components(&self) -> &[u8] {
        &self.components[..self.len.into()]
    }
}

/// Names an implicitly sized array among those that `interface::implicit` tracks.
#[derive(Clone, Copy)]
pub(crate) struct ImplicitId(pub(crate) u32);

/// A sequence of indices. It is the number of its last step in [`Paths`], counting from 1.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Path(u32);

impl Path {
    pub(crate) const EMPTY: Self = Self(0);
}

/// The last index of a path, and the path that leads up to it.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) index: Rvalue,
    pub(crate) parent: Path,
}

/// The steps of all paths. Paths share their prefixes, which lets a [`Place`] be `Copy`.
#[derive(Clone, Default)]
pub(crate) struct Paths {
    pub(crate) steps: Vec<Step>,
}

impl Paths {
    pub(crate) fn extend(&mut self, parent: Path, index: Rvalue) -> Path {
        self.steps.push(Step { index, parent });
        Path(self.steps.len() as u32)
    }

    pub(crate) fn last_step(&self, path: Path) -> Option<Step> {
        Some(self.steps[path.0.checked_sub(1)? as usize])
    }

    /// The indices of a path, starting at the root.
    pub(crate) fn indices(&self, mut path: Path) -> Vec<Rvalue> {
        let mut indices = Vec::new();
        while let Some(step) = self.last_step(path) {
            indices.push(step.index);
            path = step.parent;
        }
        indices.reverse();
        indices
    }
}
