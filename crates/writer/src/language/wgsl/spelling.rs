//! WGSL's reserved words, literals and constructors.

use raddle_ir::{Scalar, Type};

use super::Wgsl;
use crate::language::Spelling;
use crate::names::{Words, has_stem, without_shape};
use crate::text::{Text, text};
use crate::tree::Expr;
use crate::unit::literals::integer;
use crate::unit::{Known, Spelled, Unit};
use crate::{Result, unsupported};

static KEYWORDS: Words = Words::new(
    "alias break case const const_assert continue continuing default diagnostic discard else enable \
    false fn for if let loop override requires return struct switch true var while NULL Self abstract \
    active alignas alignof as asm asm_fragment async attribute auto await become binding_array cast \
    catch class co_await co_return co_yield coherent column_major common compile compile_fragment \
    concept const_cast consteval constexpr constinit crate debugger decltype delete demote \
    demote_to_helper do dynamic_cast enum explicit export extends extern external fallthrough filter \
    final finally friend from fxgroup get goto groupshared highp impl implements import inline \
    instanceof interface layout lowp macro macro_rules match mediump meta mod module move mut mutable \
    namespace new nil noexcept noinline nointerpolation non_coherent noncoherent noperspective null \
    nullptr of operator package packoffset partition pass patch pixelfragment precise precision \
    premerge priv protected pub public readonly ref regardless register reinterpret_cast require \
    resource restrict self set shared sizeof smooth snorm static static_assert static_cast std \
    subroutine super target template this thread_local throw trait try type typedef typeid typename \
    typeof union unless unorm unsafe unsized use using varying virtual volatile wgsl where with \
    writeonly yield",
);

/// The predeclared names that the output may use, which a declaration would hide.
static PREDECLARED: Words = Words::new(
    "array atomic bool f16 f32 i32 u32 ptr sampler sampler_comparison function private workgroup \
    uniform storage read write read_write abs acos acosh all any arrayLength asin asinh atan atan2 \
    atanh bitcast ceil clamp cos cosh countOneBits cross degrees determinant distance dot dpdx \
    dpdxCoarse dpdxFine dpdy dpdyCoarse dpdyFine exp exp2 extractBits faceForward firstLeadingBit \
    firstTrailingBit floor fma fract fwidth fwidthCoarse fwidthFine insertBits inverseSqrt ldexp length \
    log log2 max min mix normalize pow quadBroadcast quantizeToF16 radians reflect refract reverseBits \
    round select sign sin sinh smoothstep sqrt step storageBarrier tan tanh transpose trunc \
    workgroupBarrier workgroupUniformLoad atomicAdd atomicAnd atomicCompareExchangeWeak atomicExchange \
    atomicLoad atomicMax atomicMin atomicOr atomicStore atomicSub atomicXor textureBarrier \
    textureDimensions textureGather textureGatherCompare textureLoad textureNumLayers textureNumLevels \
    textureNumSamples textureSample textureSampleBias textureSampleCompare textureSampleCompareLevel \
    textureSampleGrad textureSampleLevel textureStore",
);

/// The greatest id of an `override`.
const MAX_ID: u32 = 0xFFFF;

impl Spelling for Wgsl {
    fn is_keyword(&self, name: &str) -> bool {
        KEYWORDS.contains(name)
    }

    fn is_function(&self, name: &str) -> bool {
        let textures = [
            "texture_1d",
            "texture_2d",
            "texture_3d",
            "texture_cube",
            "texture_depth",
            "texture_storage",
            "texture_multisampled",
        ];
        let is_type = |name: &str| name.len() > 3 && without_shape(name).len() == 3;
        // These are such as `pack4x8snorm` and `rgba8unorm`.
        let is_format = |stem| {
            name.strip_prefix(stem)
                .is_some_and(|rest: &str| rest.len() > 3 && rest.as_bytes()[0].is_ascii_digit())
                && has_stem(name, &[stem])
        };
        PREDECLARED.contains(name)
            || has_stem(name, &textures)
            || has_stem(name, &["subgroup"])
            || has_stem(name, &["vec", "mat"])
                && is_type(name.trim_end_matches(['f', 'h', 'i', 'u']))
            || ["pack", "unpack", "r", "rg", "rgb", "rgba"].into_iter().any(is_format)
    }

    fn literal(&self, unit: &mut Unit<'_>, scalar: Scalar, bits: u64) -> Option<Expr> {
        (scalar == Scalar::I32 && bits == 1 << 31)
            .then(|| unit.typed_literal(scalar, integer(scalar, bits, "")))
    }

    fn float_suffix(&self, scalar: Scalar) -> &'static str {
        if scalar == Scalar::F16 { "h" } else { "" }
    }

    fn constant_keyword(&self, ty: Type, known: Known) -> Option<&'static str> {
        match known {
            Known::Compiling => Some("const "),
            Known::Specializing if ty.as_scalar().is_some() => Some("override "),
            _ => None,
        }
    }

    fn specializable(
        &self,
        unit: &mut Unit<'_>,
        id: u32,
        wish: &str,
        _: Type,
        default: Expr,
    ) -> Result<(Text, Spelled)> {
        if default.is_call() {
            return unsupported(format!("the default of the specialization constant `{wish}`"));
        }
        if id > MAX_ID {
            unit.warn(text!("wgsl has no id above {MAX_ID}, so set `{wish}` by its name"));
            return Ok((Text::default(), Known::Specializing.of(default)));
        }
        Ok((text!("@id({id}) "), Known::Specializing.of(default)))
    }

    fn run_time_number(&self, unit: &mut Unit<'_>, value: Expr) -> Result<Expr> {
        Ok(Expr::name(unit.declare_value("var<private> ", "index", Type::I32, &value)?))
    }
}
