//! Gives each resource of a pipeline its slot in the target's API.

use crate::{Language, Refusal};

/// What the host binds, by the name that it knows it by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    /// The descriptor with this set and binding.
    Binding(u32, u32),
    /// The push constants.
    Push,
    /// An added uniform block of two `int`s: the draw's first vertex and first instance.
    Base,
    /// An added uniform block of a `uvec3`: the number of workgroups in the dispatch.
    Groups,
    /// An added buffer of `uint`s: the size in bytes of the buffer in each slot.
    Sizes,
}

/// What a resource is in the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A uniform block or constant buffer.
    UniformBuffer,
    /// An array of `vec4` that stands for a uniform block, and has no slot.
    UniformArray,
    /// A storage buffer that the shader may write.
    StorageBuffer,
    /// A storage buffer that is declared as read-only.
    ReadOnlyBuffer,
    /// A storage image.
    StorageImage,
    /// A texture. In OpenGL it comes with its sampler.
    Texture,
    /// A sampler that is a descriptor of its own.
    Sampler,
    /// The sampler of a combined sampler, which has the key of its texture.
    SplitSampler,
}

/// Where a resource is bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    /// WGSL's group, or the register space of shader model 6. Elsewhere it is 0.
    pub group: u32,
    /// The binding, unit, register or index. An array takes one for each element, from this one on.
    pub number: u32,
}

/// A resource of a written shader.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resource {
    /// What the host binds to it.
    pub key: Key,
    /// In OpenGL, the separate sampler that this texture is combined with.
    pub sampler: Option<Key>,
    /// What it is.
    pub kind: Kind,
    /// The elements of an array, and otherwise 1.
    pub count: u32,
    /// Its name in the text. For a block in OpenGL and a `cbuffer`, that is the block's.
    pub name: String,
    /// Its slot.
    pub slot: Slot,
}

/// How resources get their slots.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bindings {}

/// What one stage needs slots for.
pub(crate) struct Needs<'a> {
    pub resources: &'a mut [Resource],
    /// The number after the last location that a fragment shader writes, and otherwise 0.
    pub render_targets: u32,
}

/// Sets the slot of each resource, in one numbering for all stages.
pub(crate) fn assign(
    _language: Language,
    _bindings: &Bindings,
    _stages: &mut [Needs<'_>],
) -> Result<(), Refusal> {
    Ok(())
}
