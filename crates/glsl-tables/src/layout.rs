//! GLSL's layout qualifiers, image formats, and the keywords that are plain decorations.
//! A qualifier's row gives its [`Meaning`], such as a decoration or an execution mode. What a
//! packing does to a block is in [`raddle_ir::layout`].

use raddle_ir::Scalar;
use raddle_ir::layout::Packing;
use spirv::{Decoration, ExecutionMode, ImageFormat};

use crate::availability::{Availability, Extension::*, Stages};

/// Which side of a stage a qualifier describes, as in `layout(triangles) in;`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// `in`.
    In,
    /// `out`.
    Out,
}

/// What a layout qualifier means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// A decoration that takes the qualifier's value.
    Decoration(Decoration),
    /// An execution mode without operands.
    Mode(ExecutionMode, Side),
    /// An execution mode that takes the qualifier's value.
    CountedMode(ExecutionMode, Side),
    /// The workgroup's size along this axis.
    LocalSize(u8),
    /// The specialization constant for the workgroup's size along this axis.
    LocalSizeId(u8),
    /// The rules of a block.
    Packing(Packing),
    /// Whether matrices are stored row by row.
    RowMajor(bool),
    /// The least alignment of a block's members.
    Align,
    /// The offset in a transform feedback buffer.
    FeedbackOffset,
    /// The block holds push constants.
    PushConstant,
    /// The block is a record of the shader binding table.
    ShaderRecord,
    /// Rays may skip triangles or boxes.
    PrimitiveCulling,
    /// The block declares a pointer type.
    BufferReference,
    /// The alignment of the addresses that a pointer type holds.
    BufferReferenceAlign,
    /// A pointer type may hold the shader record of a hit object.
    HitObjectRecord,
    /// The array is a view of a descriptor heap.
    DescriptorHeap,
    /// The block declares the type of a descriptor in a heap.
    BufferType,
    /// The bytes from the start of a heap to a view of it. They need not be constant.
    HeapOffset,
    /// The bytes from one descriptor of an array to the next.
    DescriptorStride,
    /// The bytes that a descriptor takes in a structured heap.
    DescriptorSize,
}

/// A layout qualifier. Several rows may share a name if their stages or sides differ.
#[derive(Clone, Copy, Debug)]
pub struct Qualifier {
    /// Its name.
    pub name: &'static str,
    /// What it means.
    pub meaning: Meaning,
    /// Where it exists.
    pub availability: Availability,
}

impl Meaning {
    /// Whether the qualifier is written `name = value`.
    pub fn takes_value(self) -> bool {
        !matches!(
            self,
            Self::Mode(..)
                | Self::Packing(_)
                | Self::RowMajor(_)
                | Self::PushConstant
                | Self::ShaderRecord
                | Self::PrimitiveCulling
                | Self::BufferReference
                | Self::HitObjectRecord
                | Self::DescriptorHeap
                | Self::BufferType
        )
    }
}

const fn row(name: &'static str, meaning: Meaning, availability: Availability) -> Qualifier {
    Qualifier { name, meaning, availability }
}

const fn decoration(name: &'static str, kind: Decoration, stages: Stages) -> Qualifier {
    row(name, Meaning::Decoration(kind), ALWAYS.only(stages))
}

const fn input(name: &'static str, mode: ExecutionMode, availability: Availability) -> Qualifier {
    row(name, Meaning::Mode(mode, Side::In), availability)
}

const fn output(name: &'static str, mode: ExecutionMode, availability: Availability) -> Qualifier {
    row(name, Meaning::Mode(mode, Side::Out), availability)
}

const ALWAYS: Availability = Availability::ALWAYS;
const FRAGMENT: Availability = ALWAYS.only(Stages::FRAGMENT);
const GEOMETRY: Availability = ALWAYS.only(Stages::GEOMETRY);
const TESSELLATION: Availability = ALWAYS.only(Stages::TESS_EVALUATION);
const WORKGROUP: Availability = ALWAYS.only(Stages::WORKGROUP);
const MESH: Availability = ALWAYS.only(Stages::MESH);
const EMITTING: Availability = ALWAYS.only(Stages::GEOMETRY.or(Stages::MESH));
const FEEDBACK: Stages = Stages::VERTEX.or(Stages::TESSELLATION).or(Stages::GEOMETRY);
const REFERENCE: Availability = Availability::under(&[EXT_buffer_reference]);
const COVERAGE: Availability =
    Availability::under(&[EXT_post_depth_coverage, ARB_post_depth_coverage]).only(Stages::FRAGMENT);
const INTERLOCK: Availability =
    Availability::under(&[ARB_fragment_shader_interlock]).only(Stages::FRAGMENT);
const QUADS: Availability = Availability::under(&[EXT_shader_quad_control]);
const DERIVATIVES: Availability =
    Availability::under(&[KHR_compute_shader_derivatives]).only(Stages::WORKGROUP);
const TILES: Availability = Availability::under(&[EXT_shader_tile_image]).only(Stages::FRAGMENT);
const HEAP: Availability = Availability::under(&[EXT_descriptor_heap]);
const STRUCTURED_HEAP: Availability = Availability::under(&[EXT_structured_descriptor_heap]);

/// The layout qualifiers, but for [`FORMATS`]. Rows with one name are adjacent.
#[rustfmt::skip]
pub static QUALIFIERS: &[Qualifier] = {
    use ExecutionMode::*;
    use Meaning::{CountedMode, LocalSize, LocalSizeId};
    &[
        decoration("location", Decoration::Location, Stages::ALL),
        decoration("component", Decoration::Component, Stages::ALL),
        decoration("index", Decoration::Index, Stages::FRAGMENT),
        decoration("set", Decoration::DescriptorSet, Stages::ALL),
        decoration("binding", Decoration::Binding, Stages::ALL),
        decoration("offset", Decoration::Offset, Stages::ALL),
        decoration("constant_id", Decoration::SpecId, Stages::ALL),
        decoration("input_attachment_index", Decoration::InputAttachmentIndex, Stages::FRAGMENT),
        decoration("stream", Decoration::Stream, Stages::GEOMETRY),
        decoration("xfb_buffer", Decoration::XfbBuffer, FEEDBACK),
        decoration("xfb_stride", Decoration::XfbStride, FEEDBACK),
        row("xfb_offset", Meaning::FeedbackOffset, ALWAYS.only(FEEDBACK)),
        row("std140", Meaning::Packing(Packing::Std140), ALWAYS),
        row("std430", Meaning::Packing(Packing::Std430), ALWAYS),
        row("scalar", Meaning::Packing(Packing::Scalar), Availability::under(&[EXT_scalar_block_layout])),
        row("row_major", Meaning::RowMajor(true), ALWAYS),
        row("column_major", Meaning::RowMajor(false), ALWAYS),
        row("align", Meaning::Align, ALWAYS),
        row("push_constant", Meaning::PushConstant, ALWAYS),
        row("shaderRecordEXT", Meaning::ShaderRecord, Availability::under(&[EXT_ray_tracing]).only(Stages::RAY)),
        row("shaderRecordNV", Meaning::ShaderRecord, Availability::under(&[NV_ray_tracing]).only(Stages::RAY)),
        row("hitobjectshaderrecordext", Meaning::HitObjectRecord, Availability::under(&[EXT_shader_invocation_reorder])),
        row("primitive_culling", Meaning::PrimitiveCulling, Availability::under(&[EXT_ray_flags_primitive_culling])),
        row("buffer_reference", Meaning::BufferReference, REFERENCE),
        row("buffer_reference_align", Meaning::BufferReferenceAlign, REFERENCE),
        row("descriptor_heap", Meaning::DescriptorHeap, HEAP),
        row("descriptor_stride", Meaning::DescriptorStride, HEAP),
        row("heap_offset", Meaning::HeapOffset, HEAP),
        row("descriptor_size", Meaning::DescriptorSize, STRUCTURED_HEAP),
        row("buffer_type", Meaning::BufferType, STRUCTURED_HEAP),
        row("local_size_x", LocalSize(0), WORKGROUP),
        row("local_size_y", LocalSize(1), WORKGROUP),
        row("local_size_z", LocalSize(2), WORKGROUP),
        row("local_size_x_id", LocalSizeId(0), WORKGROUP),
        row("local_size_y_id", LocalSizeId(1), WORKGROUP),
        row("local_size_z_id", LocalSizeId(2), WORKGROUP),
        input("derivative_group_quadsKHR", DerivativeGroupQuadsKHR, DERIVATIVES),
        input("derivative_group_linearKHR", DerivativeGroupLinearKHR, DERIVATIVES),
        row("vertices", CountedMode(OutputVertices, Side::Out), ALWAYS.only(Stages::TESS_CONTROL)),
        row("max_vertices", CountedMode(OutputVertices, Side::Out), EMITTING),
        row("max_primitives", CountedMode(OutputPrimitivesEXT, Side::Out), MESH),
        row("invocations", CountedMode(Invocations, Side::In), GEOMETRY),
        input("points", InputPoints, GEOMETRY),
        output("points", OutputPoints, EMITTING),
        input("lines", InputLines, GEOMETRY),
        output("lines", OutputLinesEXT, MESH),
        input("triangles", Triangles, ALWAYS.only(Stages::GEOMETRY.or(Stages::TESS_EVALUATION))),
        output("triangles", OutputTrianglesEXT, MESH),
        input("lines_adjacency", InputLinesAdjacency, GEOMETRY),
        input("triangles_adjacency", InputTrianglesAdjacency, GEOMETRY),
        output("line_strip", OutputLineStrip, GEOMETRY),
        output("triangle_strip", OutputTriangleStrip, GEOMETRY),
        input("quads", Quads, TESSELLATION),
        input("isolines", Isolines, TESSELLATION),
        input("equal_spacing", SpacingEqual, TESSELLATION),
        input("fractional_even_spacing", SpacingFractionalEven, TESSELLATION),
        input("fractional_odd_spacing", SpacingFractionalOdd, TESSELLATION),
        input("cw", VertexOrderCw, TESSELLATION),
        input("ccw", VertexOrderCcw, TESSELLATION),
        input("point_mode", PointMode, TESSELLATION),
        input("origin_upper_left", OriginUpperLeft, FRAGMENT),
        input("early_fragment_tests", EarlyFragmentTests, FRAGMENT),
        input("post_depth_coverage", PostDepthCoverage, COVERAGE),
        output("depth_any", DepthReplacing, FRAGMENT),
        output("depth_greater", DepthGreater, FRAGMENT),
        output("depth_less", DepthLess, FRAGMENT),
        output("depth_unchanged", DepthUnchanged, FRAGMENT),
        input("pixel_interlock_ordered", PixelInterlockOrderedEXT, INTERLOCK),
        input("pixel_interlock_unordered", PixelInterlockUnorderedEXT, INTERLOCK),
        input("sample_interlock_ordered", SampleInterlockOrderedEXT, INTERLOCK),
        input("sample_interlock_unordered", SampleInterlockUnorderedEXT, INTERLOCK),
        input("non_coherent_color_attachment_readEXT", NonCoherentColorAttachmentReadEXT, TILES),
        input("non_coherent_depth_attachment_readEXT", NonCoherentDepthAttachmentReadEXT, TILES),
        input("non_coherent_stencil_attachment_readEXT", NonCoherentStencilAttachmentReadEXT, TILES),
        input("quad_derivatives", QuadDerivativesKHR, QUADS),
        input("full_quads", RequireFullQuadsKHR, QUADS.only(Stages::FRAGMENT)),
    ]
};

/// The keywords that stand for a decoration without operands.
pub static KEYWORDS: &[(&str, Decoration)] = &[
    ("flat", Decoration::Flat),
    ("noperspective", Decoration::NoPerspective),
    ("centroid", Decoration::Centroid),
    ("sample", Decoration::Sample),
    ("patch", Decoration::Patch),
    ("invariant", Decoration::Invariant),
    ("perprimitiveEXT", Decoration::PerPrimitiveEXT),
    ("pervertexEXT", Decoration::PerVertexKHR),
    ("perviewNV", Decoration::PerViewNV),
    ("taskNV", Decoration::PerTaskNV),
    ("coherent", Decoration::Coherent),
    ("volatile", Decoration::Volatile),
    ("restrict", Decoration::Restrict),
    ("readonly", Decoration::NonWritable),
    ("writeonly", Decoration::NonReadable),
];

/// The format of a storage image.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// Its layout qualifier.
    pub name: &'static str,
    /// Its name in SPIR-V.
    pub format: ImageFormat,
    /// The component type of a texel, as a shader sees it.
    pub texel: Scalar,
}

macro_rules! format_table {
    ($($texel:ident: $($name:literal $format:ident)*;)*) => {
        &[$($(Format { name: $name, format: ImageFormat::$format, texel: Scalar::$texel },)*)*]
    };
}

/// The image formats.
pub static FORMATS: &[Format] = format_table! {
    F32: "rgba32f" Rgba32f "rgba16f" Rgba16f "r32f" R32f "rgba8" Rgba8 "rgba8_snorm" Rgba8Snorm
        "rg32f" Rg32f "rg16f" Rg16f "r11f_g11f_b10f" R11fG11fB10f "r16f" R16f
        "rgba16" Rgba16 "rgb10_a2" Rgb10A2 "rg16" Rg16 "rg8" Rg8 "r16" R16 "r8" R8
        "rgba16_snorm" Rgba16Snorm "rg16_snorm" Rg16Snorm "rg8_snorm" Rg8Snorm
        "r16_snorm" R16Snorm "r8_snorm" R8Snorm;
    I32: "rgba32i" Rgba32i "rgba16i" Rgba16i "rgba8i" Rgba8i "r32i" R32i
        "rg32i" Rg32i "rg16i" Rg16i "rg8i" Rg8i "r16i" R16i "r8i" R8i;
    U32: "rgba32ui" Rgba32ui "rgba16ui" Rgba16ui "rgba8ui" Rgba8ui "r32ui" R32ui
        "rgb10_a2ui" Rgb10a2ui "rg32ui" Rg32ui "rg16ui" Rg16ui "rg8ui" Rg8ui
        "r16ui" R16ui "r8ui" R8ui;
    I64: "r64i" R64i;
    U64: "r64ui" R64ui;
};

/// The row of `format`, unless it is `Unknown`.
pub fn format(format: ImageFormat) -> Option<&'static Format> {
    FORMATS.iter().find(|row| row.format == format)
}
