//! Where the parts of a type lie in a block of memory, and how many locations an input or output takes.
//!
//! The IR itself has no packing rules: as in SPIR-V, a type in memory carries its offsets and
//! strides. A front end uses the rules here to compute those, and a writer uses them to find the
//! [`Packing`] that reproduces them. Each walks its own types, and asks here at every step.
//!
//! ```
//! use raddle_ir::Scalar;
//! use raddle_ir::layout::Packing;
//!
//! // struct { vec3 position; float weights[2]; }
//! let packing = Packing::Std140;
//! let position = packing.vector(Scalar::F32, 3);
//! let weights = packing.array(packing.vector(Scalar::F32, 1), 2);
//! assert_eq!(weights.stride, 16);
//!
//! let members = packing.empty_struct().followed_by(position, 0);
//! let offset = members.offset_of_next(weights.extent);
//! assert_eq!(offset, 16);
//! assert_eq!(packing.finish_struct(members.followed_by(weights.extent, offset)).size, 48);
//! ```

use crate::Scalar;

/// A set of rules that place the members of a block. A new one is a variant and a row of `rules`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    /// As `Std430`, but arrays, matrices and structs are aligned to at least 16 bytes.
    Std140,
    /// Vectors are aligned to their size, rounded up to a power of 2.
    Std430,
    /// Everything is aligned to its components.
    Scalar,
}

/// What tells one packing from another.
struct Rules {
    /// Whether a vector is aligned as a whole. If not, it is aligned like one component.
    aligns_vectors: bool,
    /// The least alignment of an array, a matrix or a struct.
    aggregate_alignment: u64,
    /// Whether such a type ends in padding up to its alignment. If not, the next member may lie there.
    pads_aggregates: bool,
}

/// The room that a type takes in memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The distance from its first byte to the first one that another member may take.
    pub size: u64,
    /// What its offset must be a multiple of.
    pub alignment: u64,
}

/// The layout of an array, or of a matrix as an array of vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strided {
    /// The room that all the elements take.
    pub extent: Extent,
    /// The bytes from one element to the next.
    pub stride: u64,
}

/// The size of an array saturates here. That is far past any 32-bit offset, so callers still see that
/// the array is too large, and far enough below `u64::MAX` that they can add sizes without checks.
const MAX_ARRAY_SIZE: u64 = 1 << 40;

impl Packing {
    const fn rules(self) -> Rules {
        let (aligns_vectors, aggregate_alignment, pads_aggregates) = match self {
            Self::Std140 => (true, 16, true),
            Self::Std430 => (true, 1, true),
            Self::Scalar => (false, 1, false),
        };
        Rules { aligns_vectors, aggregate_alignment, pads_aggregates }
    }

    /// The extent of a vector, or of a scalar if `rows` is 1.
    pub fn vector(self, scalar: Scalar, rows: u32) -> Extent {
        let bytes = u64::from(scalar_size(scalar));
        let aligned_rows = if self.rules().aligns_vectors { rows.next_power_of_two() } else { 1 };
        Extent { size: bytes * u64::from(rows), alignment: bytes * u64::from(aligned_rows) }
    }

    /// The extent of a buffer reference, which is a 64-bit address.
    pub fn pointer(self) -> Extent {
        self.vector(Scalar::U64, 1)
    }

    /// The layout of a matrix, which is an array of its columns or of its rows.
    pub fn matrix(self, scalar: Scalar, columns: u32, rows: u32, is_row_major: bool) -> Strided {
        let (count, components) = if is_row_major { (rows, columns) } else { (columns, rows) };
        self.array(self.vector(scalar, components), count.into())
    }

    /// The layout of `count` elements. An array always has room for at least one.
    pub fn array(self, element: Extent, count: u64) -> Strided {
        let rules = self.rules();
        let alignment = element.alignment.max(rules.aggregate_alignment);
        let stride = element.size.next_multiple_of(alignment);
        let last = if rules.pads_aggregates { stride } else { element.size };
        let size = stride.saturating_mul(count.saturating_sub(1)).saturating_add(last);
        Strided { extent: Extent { size: size.min(MAX_ARRAY_SIZE), alignment }, stride }
    }

    /// The extent of a struct before its first member. [`Extent::followed_by`] adds the members.
    pub fn empty_struct(self) -> Extent {
        Extent { size: 0, alignment: self.rules().aggregate_alignment }
    }

    /// The extent of a whole struct, given that of all its members.
    pub fn finish_struct(self, members: Extent) -> Extent {
        let multiple = if self.rules().pads_aggregates { members.alignment } else { 1 };
        Extent { size: members.size.next_multiple_of(multiple), ..members }
    }
}

impl Extent {
    /// Where `member` goes if it is added to a struct that has this extent so far.
    pub fn offset_of_next(self, member: Self) -> u64 {
        self.size.next_multiple_of(member.alignment)
    }

    /// The extent of that struct once it has `member` at `offset`.
    #[must_use]
    pub fn followed_by(self, member: Self, offset: u64) -> Self {
        Self { size: offset + member.size, alignment: self.alignment.max(member.alignment) }
    }
}

/// The bytes of a scalar in memory that the host can see. A `bool` is stored as a 32-bit integer.
#[inline]
pub fn scalar_size(scalar: Scalar) -> u32 {
    if scalar == Scalar::Bool { 4 } else { scalar.bits() / 8 }
}

/// The locations that a vector takes among a stage's inputs or outputs. Each holds 16 bytes.
pub fn locations(scalar: Scalar, rows: u32) -> u32 {
    (scalar_size(scalar) * rows).div_ceil(16)
}
