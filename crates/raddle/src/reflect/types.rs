//! The results of reflection. Their field names are also the keys of the JSON form, which leaves
//! out most empty lists and absent values.

use std::collections::BTreeSet;
use std::fmt;

use raddle_glsl::numeric_name;
use raddle_glsl_tables::layout::KEYWORDS;
use raddle_ir::spirv::{Decoration, ExecutionMode};
use raddle_ir::{Annotations, Image, Scalar};
#[cfg(feature = "serde")]
use {super::serialize, serde::Serialize};

use super::{DescriptorType, Format, Stages};
use crate::glsl::{Stage, Value};

/// Declares public structs that may gain fields later. `#[json(..)]` stands for a `serde` attribute
/// that applies only with that feature.
macro_rules! records {
    ($(
        $(#[doc = $about:literal])*
        pub struct $name:ident {
            $($(#[doc = $doc:literal])* $(#[json($($serde:tt)*)])? pub $field:ident: $ty:ty,)*
        }
    )*) => {$(
        $(#[doc = $about])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "serde", derive(Serialize))]
        #[non_exhaustive]
        pub struct $name {$(
            $(#[doc = $doc])*
            $(#[cfg_attr(feature = "serde", serde($($serde)*))])?
            pub $field: $ty,
        )*}
    )*};
}

/// The interface of a pipeline.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[non_exhaustive]
pub struct Reflection {
    /// The entry points, in the order of the shaders.
    pub entry_points: Vec<EntryPoint>,
    /// The descriptor sets that have a binding, in order.
    pub sets: Vec<Set>,
    /// The ranges for `VkPipelineLayoutCreateInfo`. No stage is in two of them.
    pub push_constant_ranges: Vec<PushConstantRange>,
    /// The blocks that lie in those ranges.
    pub push_constants: Vec<PushConstants>,
    /// The constants that the host can set, by id.
    pub specialization_constants: Vec<SpecializationConstant>,
    /// The blocks that buffer references point to; see [`Member::reference`].
    pub references: Vec<Block>,
    /// The slots and names in another language, if the caller has added them.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub target: Option<super::Target>,
}

records! {
    /// One stage of the pipeline.
    pub struct EntryPoint {
        /// The name to give Vulkan when creating the pipeline.
        pub name: String,
        /// Its stage.
        #[json(serialize_with = "serialize::stage")]
        pub stage: Stage,
        /// The capabilities that its SPIR-V module declares, such as `Int64`, in alphabetical order.
        pub capabilities: Vec<String>,
        /// The same for extensions, such as `SPV_KHR_ray_query`.
        pub extensions: Vec<String>,
        /// What it reads from vertex buffers or the previous stage, by location, without built-ins.
        pub inputs: Vec<Variable>,
        /// What it writes, by location, without built-ins.
        pub outputs: Vec<Variable>,
        /// The inputs of a vertex stage, as `VkVertexInputAttributeDescription` counts them.
        #[json(skip_serializing_if = "Vec::is_empty")]
        pub attributes: Vec<Attribute>,
        /// The size of a workgroup along each axis, in a stage that has workgroups.
        #[json(skip_serializing_if = "Option::is_none")]
        pub workgroup_size: Option<[u32; 3]>,
        /// The ids of the specialization constants that each axis depends on.
        #[json(skip_serializing_if = "serialize::is_default")]
        pub workgroup_size_constants: [Vec<u32>; 3],
        /// The primitive that a geometry stage takes, or that a tessellation stage subdivides.
        #[json(skip_serializing_if = "Option::is_none", serialize_with = "serialize::primitive")]
        pub primitive: Option<ExecutionMode>,
        /// The vertices of a patch, or the most that a geometry or mesh stage emits.
        #[json(skip_serializing_if = "Option::is_none")]
        pub output_vertices: Option<u32>,
        /// The data that a ray-tracing stage reads from the shader binding table.
        #[json(skip_serializing_if = "Option::is_none")]
        pub shader_record: Option<Block>,
    }

    /// An input or output, or a member of one.
    pub struct Variable {
        /// Its name. That of a block is the instance name.
        pub name: String,
        /// Its type, or that of its elements.
        #[json(rename = "type")]
        pub ty: Type,
        /// Its array dimensions, outermost first, without the one that makes it [`Self::arrayed`].
        #[json(skip_serializing_if = "Vec::is_empty")]
        pub array: Vec<Dimension>,
        /// Whether it is an array with one element for each vertex or primitive.
        #[json(skip_serializing_if = "serialize::is_default")]
        pub arrayed: bool,
        /// Its first location.
        pub location: u32,
        /// The number of locations that it takes.
        pub locations: u32,
        /// Its first component within a location.
        #[json(skip_serializing_if = "serialize::is_default")]
        pub component: u32,
        /// 1 for the second source of dual-source blending.
        #[json(skip_serializing_if = "serialize::is_default")]
        pub index: u32,
        /// Its qualifiers, such as `flat` and `patch`.
        #[json(skip_serializing_if = "serialize::is_default")]
        pub qualifiers: Qualifiers,
        /// The members of a struct or block, with their locations in its first element.
        #[json(skip_serializing_if = "Vec::is_empty")]
        pub members: Vec<Variable>,
    }

    /// One vertex attribute. A matrix or an array takes several, and inputs that share a location
    /// share one.
    pub struct Attribute {
        /// The name of the input.
        pub name: String,
        /// Its location.
        pub location: u32,
        /// The format that holds it without conversion.
        pub format: Format,
        /// Whether the pipeline must supply it. An unused input is still listed, as not required.
        pub required: bool,
    }

    /// A descriptor set.
    pub struct Set {
        /// Its number.
        pub set: u32,
        /// Its bindings, in order.
        pub bindings: Vec<Binding>,
    }

    /// A `VkDescriptorSetLayoutBinding`, and what the shaders declare there.
    pub struct Binding {
        /// The name of its first resource.
        pub name: String,
        /// The number of its set.
        #[json(skip)]
        pub set: u32,
        /// Its number.
        pub binding: u32,
        /// The descriptor type that suits all its resources.
        pub descriptor_type: DescriptorType,
        /// The number of descriptors, or `None` for an array whose length the host chooses.
        pub count: Option<u32>,
        /// The stages that use it. There are none if it is only declared.
        pub stages: Stages,
        /// The declarations at this binding. There are several if they differ, as aliases do.
        pub resources: Vec<Resource>,
    }

    /// The declaration of a buffer, image, sampler or acceleration structure.
    pub struct Resource {
        /// The variable's name, or that of its block if it has none.
        pub name: String,
        /// The type of descriptor that it needs.
        pub descriptor_type: DescriptorType,
        /// Its array dimensions, outermost first.
        #[json(skip_serializing_if = "Vec::is_empty")]
        pub array: Vec<Dimension>,
        /// The stages that use it.
        pub stages: Stages,
        /// Its qualifiers, such as `readonly`. A buffer has those that all its members have.
        #[json(skip_serializing_if = "serialize::is_default")]
        pub qualifiers: Qualifiers,
        /// The layout of a buffer.
        #[json(skip_serializing_if = "Option::is_none")]
        pub block: Option<Block>,
        /// The kind of an image or texel buffer.
        #[json(skip_serializing_if = "Option::is_none", serialize_with = "serialize::image")]
        pub image: Option<Image>,
        /// The position of an input attachment in its subpass.
        #[json(skip_serializing_if = "Option::is_none")]
        pub input_attachment_index: Option<u32>,
    }

    /// A `VkPushConstantRange`.
    pub struct PushConstantRange {
        /// The stages that use it.
        pub stages: Stages,
        /// Its offset in bytes, a multiple of 4.
        pub offset: u32,
        /// Its size in bytes, a multiple of 4.
        pub size: u32,
    }

    /// A block of push constants.
    pub struct PushConstants {
        /// The variable's name, or that of its block if it has none.
        pub name: String,
        /// The stages that use it.
        pub stages: Stages,
        /// Its layout. The offsets count from byte 0 of all push constants.
        pub block: Block,
    }

    /// The layout of a block in memory.
    pub struct Block {
        /// The block's name.
        pub name: String,
        /// Its size in bytes, up to the end of its last member. A run-time array counts as empty.
        pub size: u64,
        /// Its members.
        pub members: Vec<Member>,
    }

    /// A member of a block or struct in memory.
    pub struct Member {
        /// Its name.
        pub name: String,
        /// Its type, or that of its elements.
        #[json(rename = "type")]
        pub ty: Type,
        /// Its array dimensions, outermost first.
        #[json(skip_serializing_if = "Vec::is_empty")]
        pub array: Vec<Dimension>,
        /// Its offset in bytes from the start of the struct that it belongs to.
        pub offset: u32,
        /// Its size in bytes. A run-time array counts as empty.
        pub size: u64,
        /// The bytes from one column of a matrix to the next, or from one row if it is row-major.
        #[json(skip_serializing_if = "Option::is_none")]
        pub matrix_stride: Option<u32>,
        /// Whether a matrix is stored row by row.
        #[json(skip_serializing_if = "serialize::is_default")]
        pub row_major: bool,
        /// The members of a struct.
        #[json(skip_serializing_if = "Vec::is_empty")]
        pub members: Vec<Member>,
        /// What a buffer reference points to, as a position in [`Reflection::references`].
        #[json(skip_serializing_if = "Option::is_none")]
        pub reference: Option<usize>,
    }

    /// One dimension of an array.
    pub struct Dimension {
        /// The number of elements, or `None` if that is known only at run time.
        pub length: Option<u32>,
        /// The bytes from one element to the next, in memory.
        #[json(skip_serializing_if = "Option::is_none")]
        pub stride: Option<u32>,
        /// The ids of the specialization constants that the length depends on.
        #[json(skip_serializing_if = "Vec::is_empty")]
        pub constants: Vec<u32>,
    }
}

/// A constant that the host can set when it creates the pipeline.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(Serialize))]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// Its name.
    pub name: String,
    /// Its `constantID`.
    pub id: u32,
    /// Its type, which is a scalar.
    #[cfg_attr(feature = "serde", serde(rename = "type"))]
    pub ty: Type,
    /// The size in bytes of its value in a `VkSpecializationInfo`.
    pub size: u32,
    /// The value that it has unless the host sets it.
    #[cfg_attr(feature = "serde", serde(serialize_with = "serialize::value"))]
    pub default: Value,
    /// The stages that declare it.
    pub stages: Stages,
}

impl SpecializationConstant {
    /// The bytes of `value` for a `VkSpecializationInfo`, if the constant can hold it.
    pub fn encode(&self, value: impl Into<Value>) -> Option<Vec<u8>> {
        let Type::Numeric { scalar, .. } = self.ty else { return None };
        let mut bytes = value.into().to_bits(scalar)?.to_le_bytes()[..self.size as usize].to_vec();
        if cfg!(target_endian = "big") {
            bytes.reverse();
        }
        Some(bytes)
    }
}

/// A type other than an array. It displays as it is written in GLSL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// A scalar, vector or matrix.
    #[non_exhaustive]
    Numeric {
        /// The type of each component.
        scalar: Scalar,
        /// The components of a vector or of a column.
        rows: u32,
        /// The columns of a matrix, or else 1.
        columns: u32,
    },
    /// The struct or block with this name.
    Struct(String),
    /// The 64-bit address of the block with this name, or of something else, as in `float*`.
    Reference(String),
    /// A type whose representation the host cannot know.
    Opaque,
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Numeric { scalar, rows, columns } => {
                f.write_str(&numeric_name(raddle_ir::Type::matrix(scalar, columns, rows)))
            }
            Self::Struct(ref name) | Self::Reference(ref name) => f.write_str(name),
            Self::Opaque => f.write_str("opaque"),
        }
    }
}

/// A set of those decorations that GLSL writes as a keyword.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers(BTreeSet<Decoration>);

impl Qualifiers {
    /// The qualifiers of `variable`, and those that all the `members` of its block have.
    pub(super) fn of(variable: &Annotations, members: &[raddle_ir::Member]) -> Self {
        let has = |&kind: &Decoration| {
            variable.get(kind).is_some()
                || !members.is_empty()
                    && members.iter().all(|member| member.annotations.get(kind).is_some())
        };
        Self(KEYWORDS.iter().map(|row| row.1).filter(has).collect())
    }

    /// Whether it has this decoration, such as `Flat` or `NonWritable`.
    pub fn contains(&self, decoration: Decoration) -> bool {
        self.0.contains(&decoration)
    }

    /// Their keywords, such as `flat` or `readonly`.
    pub fn keywords(&self) -> impl Iterator<Item = &'static str> {
        KEYWORDS.iter().filter(|row| self.contains(row.1)).map(|row| row.0)
    }
}
