//! HLSL's reserved words, literals and constructors.

use raddle_ir::{Scalar, Type};

use super::{Hlsl, cast};
use crate::Result;
use crate::language::Spelling;
use crate::names::{CLANG_KEYWORDS, Words, has_stem, without_shape};
use crate::tree::{Advice, Expr, Kind};
use crate::unit::literals::integer;
use crate::unit::{Known, Unit, number};

static KEYWORDS: Words = Words::new(
    "AppendStructuredBuffer BlendState Buffer ByteAddressBuffer CompileShader ComputeShader \
    ConstantBuffer ConsumeStructuredBuffer DepthStencilState DepthStencilView DomainShader \
    GeometryShader HullShader InputPatch LineStream NULL OutputPatch PixelShader PointStream RWBuffer \
    RWByteAddressBuffer RWStructuredBuffer \
    RasterizerState RayDesc RayQuery RenderTargetView SamplerComparisonState SamplerState \
    StructuredBuffer Texture Texture1D Texture1DArray Texture2D Texture2DArray Texture2DMS \
    Texture2DMSArray Texture3D TextureBuffer TextureCube TextureCubeArray TriangleStream VertexShader \
    asm_fragment auto break case catch cbuffer center centroid char class column_major compile \
    compile_fragment const const_cast continue default delete discard do dynamic_cast else enum \
    explicit export extern false for friend fxgroup globallycoherent goto groupshared if in indices \
    inline inout interface line lineadj linear long matrix mutable namespace new nointerpolation \
    noperspective operator out packoffset payload pixelfragment pixelshader point precise \
    primitives private protected public register reinterpret_cast return row_major sample sampler \
    sampler1D sampler2D sampler3D samplerCUBE sampler_state shared short signed sizeof snorm \
    stateblock stateblock_state static static_cast string struct switch tbuffer technique10 \
    technique11 template texture texture1D texture2D texture3D textureCUBE this throw triangle \
    triangleadj true try typedef typename uniform union unorm unsigned using vector vertexfragment \
    vertexshader vertices virtual void volatile while Sampler Vector Matrix String \
    BuiltInTriangleIntersectionAttributes D3D10_COMPILER D3DX D3DX_VERSION DIRECT3D GlobalRootSignature \
    HLSL_VERSION LocalRootSignature ProceduralPrimitiveHitGroup StateObjectConfig \
    SubobjectToExportsAssociation TriangleHitGroup ext_result_id ext_type int8_t4_packed uint8_t4_packed",
);

/// FXC takes these for keywords in any mix of cases.
const CASELESS: [&str; 4] = ["asm", "decl", "pass", "technique"];

/// How the names of the families of types and constants start that DXC declares.
const FAMILIES: [&str; 11] = [
    "CANDIDATE_",
    "COMMITTED_",
    "FeedbackTexture",
    "HIT_KIND_",
    "RAYTRACING_",
    "RAY_FLAG",
    "RWTexture",
    "RasterizerOrdered",
    "Raytracing",
    "SAMPLER_FEEDBACK_",
    "SubpassInput",
];

static SCALARS: Words = Words::new(
    "bool int uint dword half float double min10float min16float min12int min16int min16uint int16_t \
    int32_t int64_t uint16_t uint32_t uint64_t float16_t float32_t float64_t",
);

/// The intrinsics that the output may call, and those that a compiler prefers to a user's function.
static FUNCTIONS: Words = Words::new(
    "abort abs acos all and any asdouble asfloat asfloat16 asin asint asint16 asuint asuint16 atan \
    atan2 ceil clamp clip cos cosh countbits cross ddx ddx_coarse ddx_fine ddy ddy_coarse ddy_fine \
    degrees determinant distance dot dst exp exp2 f16tof32 f32tof16 faceforward firstbithigh \
    firstbitlow floor fma fmod frac frexp fwidth isfinite isinf isnan ldexp length lerp lit log log10 \
    log2 mad max min modf mul noise normalize or pow printf radians rcp reflect refract reversebits \
    round rsqrt saturate select sign sin sincos sinh smoothstep sqrt step tan tanh tex1D tex2D tex3D \
    texCUBE transpose trunc AllMemoryBarrier AllMemoryBarrierWithGroupSync DeviceMemoryBarrier \
    DeviceMemoryBarrierWithGroupSync GroupMemoryBarrier GroupMemoryBarrierWithGroupSync \
    NonUniformResourceIndex",
);

impl Spelling for Hlsl {
    fn is_keyword(&self, name: &str) -> bool {
        KEYWORDS.contains(name)
            || SCALARS.contains(without_shape(name))
            || CASELESS.iter().any(|word| word.eq_ignore_ascii_case(name))
            || has_stem(name, &FAMILIES)
            || name.starts_with('_') && CLANG_KEYWORDS.contains(name)
    }

    fn is_function(&self, name: &str) -> bool {
        let stems = ["Wave", "Interlocked", "EvaluateAttribute", "QuadRead", "pack_", "unpack_"];
        FUNCTIONS.contains(name) || has_stem(name, &stems)
    }

    fn literal(&self, unit: &mut Unit<'_>, scalar: Scalar, bits: u64) -> Option<Expr> {
        let digits = match scalar {
            Scalar::I16 | Scalar::U16 => integer(scalar, bits, ""),
            Scalar::I64 if bits != 1 << 63 => integer(scalar, bits, "ll"),
            Scalar::I64 | Scalar::U64 => integer(Scalar::U64, bits, "ull"),
            _ => return None,
        };
        Some(unit.typed_literal(scalar, digits))
    }

    fn float_suffix(&self, scalar: Scalar) -> &'static str {
        match scalar {
            Scalar::F16 => "h",
            Scalar::F32 => "f",
            _ => "L",
        }
    }

    fn construct(&self, unit: &mut Unit<'_>, ty: Type, mut parts: Vec<Expr>) -> Expr {
        match (ty.component(), parts.len()) {
            (Some(_), 1) => cast(ty, parts.remove(0)),
            (Some(_), _) => Expr::new(Kind::Build(ty), parts),
            (None, _) => {
                let parts =
                    unit.with_padding(ty, parts, |bytes| vec![number(0u32); bytes as usize / 4]);
                Expr::new(Kind::List(ty), parts)
            }
        }
    }

    fn constant_keyword(&self, _: Type, _: Known) -> Option<&'static str> {
        Some("static const ")
    }

    fn run_time_number(&self, _: &mut Unit<'_>, _: Expr) -> Result<Expr> {
        // A compiler sees through any disguise. What such an access does is undefined anyway.
        Ok(number(0u32))
    }

    /// `[unroll]` is left out, since it is an error where a compiler cannot follow it.
    fn attribute(&self, _: &mut Unit<'_>, advice: Advice) -> &'static str {
        if advice == Advice::DontUnroll { "[loop] " } else { "" }
    }

    fn non_uniform(&self, _: &mut Unit<'_>, index: Expr) -> Expr {
        Expr::call("NonUniformResourceIndex", [index])
    }
}
