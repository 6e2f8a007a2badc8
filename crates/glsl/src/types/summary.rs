//! What a type contains, and how much room it takes as an input or output.

use raddle_glsl_tables::signature::Scalars;
use raddle_ir::{Scalar, Type, TypeData};

use super::Types;

/// A summary of a type and all its parts.
///
/// Each struct keeps its own, so a walk stops at the first struct. Otherwise structs that nest each
/// other twice would take exponential time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Summary {
    /// The scalars that it contains.
    scalars: Scalars,
    pub(crate) has_opaque: bool,
    pub(crate) has_reference: bool,
    /// Whether it contains a block with a memory layout.
    pub(crate) has_block: bool,
    pub(crate) has_unsized: bool,
    /// Whether a specialization constant gives the size of an array in it. The counts below are
    /// then for that constant's default.
    pub(crate) has_specialized_size: bool,
    /// Whether it contains a cooperative matrix or a `spirv_type`, whose size is unknown.
    pub(crate) has_abstract: bool,
    /// The locations that it takes as an input or output.
    pub(crate) locations: u32,
    /// The bytes that it takes in a transform feedback buffer.
    pub(crate) feedback_bytes: u32,
    /// How deep its arrays and structs nest.
    pub(crate) depth: u32,
}

impl Summary {
    pub(crate) fn has_scalar(self, test: impl Fn(Scalar) -> bool) -> bool {
        self.scalars.iter().any(test)
    }

    /// Whether it cannot be interpolated, and so must be `flat` as a fragment shader's input.
    pub(crate) fn is_discrete(self) -> bool {
        self.has_reference || self.has_scalar(|scalar| scalar.is_int() || scalar == Scalar::F64)
    }

    /// The bytes of its widest scalar, which is its alignment in a transform feedback buffer.
    pub(crate) fn widest_scalar(self) -> u32 {
        self.scalars.iter().map(|scalar| scalar.bits() / 8).fold(1, u32::max)
    }

    /// Extends the summary of a struct by one more member.
    pub(super) fn add_member(&mut self, member: Self) {
        self.scalars = self.scalars.or(member.scalars);
        self.has_opaque |= member.has_opaque;
        self.has_reference |= member.has_reference;
        self.has_block |= member.has_block;
        self.has_unsized |= member.has_unsized;
        self.has_specialized_size |= member.has_specialized_size;
        self.has_abstract |= member.has_abstract;
        self.locations = self.locations.saturating_add(member.locations);
        self.feedback_bytes = self.end_aligned_for(member).saturating_add(member.feedback_bytes);
        self.depth = self.depth.max(member.depth + 1);
    }

    /// Completes the summary of a struct, whose size is a multiple of its alignment.
    pub(super) fn add_padding(&mut self) {
        self.feedback_bytes = self.end_aligned_for(*self);
    }

    fn end_aligned_for(self, next: Self) -> u32 {
        self.feedback_bytes.checked_next_multiple_of(next.widest_scalar()).unwrap_or(u32::MAX)
    }
}

impl Types {
    pub(crate) fn summary(&self, ty: Type) -> Summary {
        let empty = Summary::default();
        if let Some(scalar) = ty.component() {
            let column_bytes = ty.rows() * scalar.bits() / 8;
            return Summary {
                scalars: Scalars::of(&[scalar]),
                locations: ty.columns() * raddle_ir::layout::locations(scalar, ty.rows()),
                feedback_bytes: ty.columns() * column_bytes,
                ..empty
            };
        }
        match self.get(ty) {
            TypeData::Array { element, length, .. } => {
                let element = self.summary(element);
                let count = length.map_or(1, |length| self.constants.default_length(length));
                let is_specialized =
                    length.is_some_and(|length| self.constants.table.bits(length).is_none());
                Summary {
                    has_unsized: element.has_unsized || length.is_none(),
                    has_specialized_size: element.has_specialized_size || is_specialized,
                    locations: element.locations.saturating_mul(count),
                    feedback_bytes: element.feedback_bytes.saturating_mul(count),
                    depth: element.depth + 1,
                    ..element
                }
            }
            TypeData::Struct(handle) => self.structs[handle].summary,
            TypeData::Pointer(..) => Summary { has_reference: true, locations: 1, ..empty },
            TypeData::CooperativeMatrix { .. } | TypeData::Raw { .. } => {
                Summary { has_abstract: true, ..empty }
            }
            TypeData::Void => empty,
            _ => Summary { has_opaque: true, ..empty },
        }
    }
}
