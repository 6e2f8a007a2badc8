//! Sets of qualifier keywords, and the groups that the rules of GLSL speak of.

use super::word::Keyword::{self, *};

/// A set of qualifier keywords, with one bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Keywords(u64);

impl Keywords {
    pub(crate) const NONE: Self = Self(0);

    pub(crate) const fn of(mut list: &[Keyword]) -> Self {
        let mut set = Self::NONE;
        while let [first, rest @ ..] = list {
            set = set.with(*first);
            list = rest;
        }
        set
    }

    pub(crate) fn has(self, keyword: Keyword) -> bool {
        self.0 >> keyword as u8 & 1 != 0
    }

    pub(crate) fn has_any(self, group: Self) -> bool {
        self.0 & group.0 != 0
    }

    pub(crate) const fn with(self, keyword: Keyword) -> Self {
        Self(self.0 | 1 << keyword as u8)
    }

    pub(crate) fn with_if(self, keyword: Keyword, condition: bool) -> Self {
        if condition { self.with(keyword) } else { self }
    }

    pub(crate) const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub(crate) const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The member that comes first in [`Keyword::ALL`].
    pub(crate) fn first(self) -> Option<Keyword> {
        if self.is_empty() { None } else { Some(Keyword::ALL[self.0.trailing_zeros() as usize]) }
    }

    pub(crate) fn iter(mut self) -> impl Iterator<Item = Keyword> {
        std::iter::from_fn(move || {
            let first = self.first();
            self.0 &= self.0.wrapping_sub(1);
            first
        })
    }
}

pub(crate) const STORAGE: Keywords = Keywords::of(&[
    In,
    Out,
    Inout,
    Uniform,
    Buffer,
    Shared,
    Attribute,
    Varying,
    RayPayload,
    RayPayloadIn,
    HitAttribute,
    CallableData,
    CallableDataIn,
    TaskPayload,
    HitObjectAttribute,
    ResourceHeap,
    SamplerHeap,
    TileImage,
]);

pub(crate) const PRECISIONS: Keywords = Keywords::of(&[Highp, Mediump, Lowp]);

pub(crate) const INTERPOLATIONS: Keywords = Keywords::of(&[Flat, Smooth, NoPerspective, PerVertex]);

/// The qualifiers that only inputs and outputs may have.
pub(crate) const VARYING: Keywords = INTERPOLATIONS.or(Keywords::of(&[
    Centroid,
    Sample,
    Patch,
    Invariant,
    PerPrimitive,
    PerView,
    PerTask,
]));

pub(crate) const COHERENCE: Keywords = Keywords::of(&[
    Coherent,
    DeviceCoherent,
    QueueFamilyCoherent,
    WorkgroupCoherent,
    SubgroupCoherent,
    ShaderCallCoherent,
    Volatile,
]);

/// The qualifiers that say how other invocations see an access.
pub(crate) const SHARING: Keywords = COHERENCE.with(NonPrivate);

/// The promises that memory is not read, or not written. On a variable that holds a buffer
/// reference, they are about the block that it points to.
pub(crate) const PROMISES: Keywords = Keywords::of(&[Readonly, Writeonly]);

/// The qualifiers that buffers and images may have.
pub(crate) const MEMORY: Keywords = SHARING.or(PROMISES).with(Restrict).with(Nontemporal);

/// The qualifiers that any variable may have.
pub(crate) const GENERAL: Keywords = PRECISIONS.or(Keywords::of(&[
    Precise,
    NonUniform,
    SpirvDecorate,
    SpirvDecorateId,
    SpirvDecorateString,
]));

/// A declaration can have at most one keyword from each of these groups.
pub(crate) const EXCLUSIVE: [Keywords; 5] = [
    STORAGE,
    PRECISIONS,
    INTERPOLATIONS,
    COHERENCE.without(Keywords::of(&[Volatile])),
    Keywords::of(&[Centroid, Sample, Patch]),
];
