//! Vulkan's numbers and names for stages, descriptors and formats, so that reflection needs no
//! Vulkan crate. A name is Vulkan's in lower case, without its prefix and vendor suffix.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

use raddle_ir::Scalar;
use raddle_ir::layout::scalar_size;

use crate::glsl::Stage;

/// A set of stages.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Stages(u32);

/// Each stage and its name, in the order of their bits in `VkShaderStageFlags`.
const STAGES: [(Stage, &str); 14] = [
    (Stage::Vertex, "vertex"),
    (Stage::TessellationControl, "tessellation_control"),
    (Stage::TessellationEvaluation, "tessellation_evaluation"),
    (Stage::Geometry, "geometry"),
    (Stage::Fragment, "fragment"),
    (Stage::GLCompute, "compute"),
    (Stage::TaskEXT, "task"),
    (Stage::MeshEXT, "mesh"),
    (Stage::RayGenerationKHR, "raygen"),
    (Stage::AnyHitKHR, "any_hit"),
    (Stage::ClosestHitKHR, "closest_hit"),
    (Stage::MissKHR, "miss"),
    (Stage::IntersectionKHR, "intersection"),
    (Stage::CallableKHR, "callable"),
];

impl Stages {
    /// No stage.
    pub const NONE: Self = Self(0);

    /// Its `VkShaderStageFlags`.
    pub fn bits(self) -> u32 {
        self.0
    }

    /// Whether it has no stage.
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// Whether it has this stage.
    pub fn contains(self, stage: Stage) -> bool {
        self.0 & Self::from(stage).0 != 0
    }

    /// Its stages, in Vulkan's order.
    pub fn iter(self) -> impl Iterator<Item = Stage> {
        self.rows().map(|row| row.0)
    }

    /// The names of its stages.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        self.rows().map(|row| row.1)
    }

    fn rows(self) -> impl Iterator<Item = (Stage, &'static str)> {
        STAGES.into_iter().filter(move |row| self.contains(row.0))
    }
}

impl From<Stage> for Stages {
    fn from(stage: Stage) -> Self {
        let stage = match stage {
            Stage::TaskNV => Stage::TaskEXT,
            Stage::MeshNV => Stage::MeshEXT,
            _ => stage,
        };
        Self(STAGES.iter().position(|row| row.0 == stage).map_or(0, |bit| 1 << bit))
    }
}

impl FromIterator<Stage> for Stages {
    fn from_iter<I: IntoIterator<Item = Stage>>(stages: I) -> Self {
        stages.into_iter().map(Self::from).fold(Self::NONE, Self::bitor)
    }
}

impl BitOr for Stages {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Stages {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl fmt::Debug for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// A `VkDescriptorType`, whose number `as i32` gives. A shader does not say whether a buffer is
/// dynamic, so those types never occur.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
#[repr(i32)]
pub enum DescriptorType {
    /// `sampler`.
    Sampler = 0,
    /// Such as `sampler2D`, or a texture and a sampler on one binding.
    CombinedImageSampler = 1,
    /// Such as `texture2D`.
    SampledImage = 2,
    /// Such as `image2D`.
    StorageImage = 3,
    /// `textureBuffer` or `samplerBuffer`.
    UniformTexelBuffer = 4,
    /// `imageBuffer`.
    StorageTexelBuffer = 5,
    /// A `uniform` block.
    UniformBuffer = 6,
    /// A `buffer` block.
    StorageBuffer = 7,
    /// `subpassInput`.
    InputAttachment = 10,
    /// `accelerationStructureEXT`.
    AccelerationStructure = 1_000_150_000,
    /// Resources of different types share the binding. That is a mistake, unless the host uses
    /// `VK_EXT_mutable_descriptor_type`.
    Mutable = 1_000_351_000,
    /// `tensorARM`.
    Tensor = 1_000_460_000,
}

/// A `VkFormat` with one to four components of one type. It displays like `r32g32b32_sfloat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub(super) scalar: Scalar,
    pub(super) components: u32,
}

impl Format {
    /// The type of each component.
    pub fn scalar(self) -> Scalar {
        self.scalar
    }

    /// The number of components.
    pub fn components(self) -> u32 {
        self.components
    }

    /// The size in bytes of one value.
    pub fn size(self) -> u32 {
        scalar_size(self.scalar) * self.components
    }

    /// Its number in Vulkan.
    pub fn as_raw(self) -> i32 {
        // These are the unsigned formats with one to four components. The signed format and the
        // float format come right after each.
        let unsigned = match scalar_size(self.scalar) {
            1 => [13, 20, 27, 41],
            2 => [74, 81, 88, 95],
            4 => [98, 101, 104, 107],
            _ => [110, 113, 116, 119],
        };
        unsigned[self.components as usize - 1] + self.class() as i32
    }

    /// 0 for unsigned, 1 for signed and 2 for float.
    fn class(self) -> usize {
        if self.scalar.is_float() { 2 } else { self.scalar.is_signed().into() }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for channel in "rgba".chars().take(self.components as usize) {
            write!(f, "{channel}{}", 8 * scalar_size(self.scalar))?;
        }
        write!(f, "_{}", ["uint", "sint", "sfloat"][self.class()])
    }
}
