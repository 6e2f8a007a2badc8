//! Describes what a host must bind, and the slots that those resources have in the target's API.

mod assign;

use std::collections::BTreeMap;
use std::fmt;

pub(crate) use assign::{Needs, assign};

use crate::Language;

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

impl Key {
    /// Each key that is no descriptor, and its name.
    pub const NAMED: &[(&str, Self)] = &[
        ("push", Self::Push),
        ("base", Self::Base),
        ("groups", Self::Groups),
        ("sizes", Self::Sizes),
    ];

    /// The group and number that it has if nothing moves it.
    pub(crate) fn home(self) -> (u32, u32) {
        match self {
            Self::Binding(set, binding) => (set, binding),
            Self::Groups => (0, 11),
            Self::Base => (0, 12),
            Self::Push => (0, 13),
            Self::Sizes => (0, 25),
        }
    }
}

/// Writes `SET.BINDING`, or the name.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Binding(set, binding) => write!(f, "{set}.{binding}"),
            _ => f.write_str(
                Self::NAMED.iter().find(|row| row.1 == *self).expect("each has a row").0,
            ),
        }
    }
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

impl Kind {
    /// The class of slot that it takes in `language`, if it takes one.
    pub fn class(self, language: Language) -> Option<Class> {
        let [opengl, hlsl, msl] = match self {
            Self::UniformArray => return None,
            Self::UniformBuffer => [Class::UniformBlock, Class::B, Class::Buffer],
            Self::StorageBuffer => [Class::StorageBlock, Class::U, Class::Buffer],
            Self::ReadOnlyBuffer => [Class::StorageBlock, Class::T, Class::Buffer],
            Self::StorageImage => [Class::ImageUnit, Class::U, Class::Texture],
            Self::Texture => [Class::TextureUnit, Class::T, Class::Texture],
            Self::Sampler | Self::SplitSampler if language.is_opengl() => return None,
            Self::Sampler | Self::SplitSampler => [Class::TextureUnit, Class::S, Class::Sampler],
        };
        match language {
            Language::Glsl => None,
            Language::Wgsl => Some(Class::Binding),
            Language::Hlsl | Language::Hlsl50 => Some(hlsl),
            Language::Msl => Some(msl),
            _ => Some(opengl),
        }
    }
}

/// A range of slots that is numbered apart from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Class {
    /// OpenGL's binding points for uniform blocks.
    UniformBlock,
    /// OpenGL's binding points for storage blocks.
    StorageBlock,
    /// OpenGL's texture units.
    TextureUnit,
    /// OpenGL's image units.
    ImageUnit,
    /// WGSL's bindings, which all resources of a group share.
    Binding,
    /// HLSL's `b` registers, for constant buffers.
    B,
    /// HLSL's `t` registers, for what is only read.
    T,
    /// HLSL's `u` registers, for what is written.
    U,
    /// HLSL's `s` registers, for samplers.
    S,
    /// Metal's buffer indices.
    Buffer,
    /// Metal's texture indices.
    Texture,
    /// Metal's sampler indices.
    Sampler,
}

impl Class {
    /// Its name in reflection, such as `texture_unit`, `t` or `buffer`.
    pub fn name(self) -> &'static str {
        match self {
            Self::UniformBlock => "uniform_block",
            Self::StorageBlock => "storage_block",
            Self::TextureUnit => "texture_unit",
            Self::ImageUnit => "image_unit",
            Self::Binding => "binding",
            Self::B => "b",
            Self::T => "t",
            Self::U => "u",
            Self::S => "s",
            Self::Buffer => "buffer",
            Self::Texture => "texture",
            Self::Sampler => "sampler",
        }
    }

    /// How many slots it has in a group.
    fn size(self, language: Language) -> u64 {
        match self {
            // The driver decides, but glslang rejects a texture unit from here on.
            Self::UniformBlock | Self::StorageBlock | Self::TextureUnit | Self::ImageUnit => 80,
            Self::Binding => 1000,
            _ if language == Language::Hlsl => u32::MAX.into(),
            Self::B => 14,
            // Direct3D 11.0 has 8, but the same shader model serves 11.1.
            Self::U => 64,
            Self::T | Self::Texture => 128,
            Self::S | Self::Sampler => 16,
            Self::Buffer => 31,
        }
    }

    /// One of its slots, as a message calls it.
    fn slot(self, number: u64) -> String {
        match self {
            Self::B | Self::T | Self::U | Self::S => format!("register {}{number}", self.name()),
            Self::Buffer | Self::Texture | Self::Sampler => format!("{}({number})", self.name()),
            _ => format!("{} {number}", self.name().replace('_', " ")),
        }
    }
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

/// How resources get their slots. The default is [`Self::keep`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bindings {
    is_packed: bool,
    numbers: BTreeMap<Key, u32>,
    /// The numbers for the samplers of combined samplers.
    samplers: BTreeMap<Key, u32>,
}

impl Bindings {
    /// Each resource has its binding as its slot, and its set as its group where there are groups.
    pub fn keep() -> Self {
        Self::default()
    }

    /// Each class of slot is numbered from 0, in the order of the keys, and all in group 0.
    pub fn packed() -> Self {
        Self { is_packed: true, ..Self::default() }
    }

    /// Gives one resource the slot with this number. Its group stays as the rule has it.
    #[must_use]
    pub fn bind(mut self, key: Key, number: u32) -> Self {
        self.numbers.insert(key, number);
        self
    }

    /// Does the same for the sampler of a combined sampler, where the language splits those.
    #[must_use]
    pub fn bind_sampler(mut self, key: Key, number: u32) -> Self {
        self.samplers.insert(key, number);
        self
    }
}
