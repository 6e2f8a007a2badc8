//! MSL's reserved words, literals and constructors.

use raddle_ir::{Scalar, Type};

use super::Msl;
use crate::language::Spelling;
use crate::names::{CLANG_KEYWORDS, Words, has_stem, without_shape};
use crate::text::{Text, text};
use crate::tree::{Expr, Kind};
use crate::unit::literals::integer;
use crate::unit::{Known, Spelled, Unit};
use crate::{Result, unsupported};

/// The keywords of C++ and of Metal, and the macros of its library.
static KEYWORDS: Words = Words::new(
    "alignas alignof and and_eq asm auto bitand bitor break case catch char16_t char32_t char8_t class \
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    decltype default delete do dynamic_cast else enum explicit export extern false for friend goto if \
    inline mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
    register reinterpret_cast requires restrict return signed sizeof static static_assert static_cast \
    struct switch template this thread_local throw true try typedef typeid typename typeof union unsigned \
    using virtual void volatile wchar_t while xor xor_eq constant device fragment kernel main metal \
    object_data ray_data thread threadgroup threadgroup_imageblock vertex visible assert INFINITY NAN \
    NULL MAXFLOAT MAXHALF HUGE_VALF HUGE_VALH CHAR_BIT size_t ptrdiff_t int8_t int16_t int32_t int64_t \
    uint8_t uint16_t uint32_t uint64_t",
);

static SCALARS: Words =
    Words::new("bool char uchar short ushort int uint long ulong half float double bfloat");

/// The names in the namespace `metal`, which a global of the same name would make ambiguous.
static LIBRARY: Words = Words::new(
    "abs absdiff access acos acosh addsat address all any array array_ref as_type asin asinh atan atan2 \
    atanh atomic bias ceil clamp clz component coord copysign cos cosh cospi cross ctz detail determinant \
    dfdx dfdy discard_fragment distance distance_squared divide dot enable_if exp exp10 exp2 extract_bits \
    fabs faceforward fast fdim filter floor fma fmax fmin fmod fract frexp fwidth gradient2d gradient3d \
    gradientcube get_num_samples get_sample_position is_integral packed_vec \
    hadd host ilogb insert_bits interpolant interpolation is_function_constant_defined \
    isfinite isinf isnan isnormal isordered isunordered ldexp length length_squared level log log10 log2 \
    mad24 madhi madsat matrix max max3 median3 mem_flags memory_order memory_order_relaxed mesh min min3 \
    min_lod_clamp mix modf mul24 mulhi nextafter normalize numeric_limits popcount pow powr precise \
    reflect refract reverse_bits rhadd rint rotate round rsqrt sampler saturate select sign signbit simd \
    simdgroup_barrier sin sincos sinh sinpi smoothstep sqrt step subsat tan tanh tanpi \
    threadgroup_barrier transpose trunc uniform vec",
);

/// The greatest index of a function constant.
const MAX_ID: u32 = 0xFFFF;

impl Spelling for Msl {
    fn is_keyword(&self, name: &str) -> bool {
        let is_macro = name.as_bytes().last().is_some_and(u8::is_ascii_uppercase)
            && has_stem(name, &["M_", "FLT_", "HALF_", "INT_", "UINT_", "METAL_"]);
        is_macro
            || KEYWORDS.contains(name)
            || name.starts_with('_') && CLANG_KEYWORDS.contains(name)
            || SCALARS.contains(without_shape(name.strip_prefix("packed_").unwrap_or(name)))
    }

    fn is_function(&self, name: &str) -> bool {
        let stems = [
            "simd_",
            "quad_",
            "atomic_",
            "pack_",
            "unpack_",
            "texture1d",
            "texture2d",
            "texture3d",
            "texturecube",
            "texture_buffer",
            "depth2d",
            "depthcube",
        ];
        LIBRARY.contains(name) || has_stem(name, &stems)
    }

    fn literal(&self, unit: &mut Unit<'_>, scalar: Scalar, bits: u64) -> Option<Expr> {
        let is_short = matches!(scalar, Scalar::I16 | Scalar::U16);
        is_short.then(|| unit.typed_literal(scalar, integer(scalar, bits, "")))
    }

    fn float_suffix(&self, scalar: Scalar) -> &'static str {
        if scalar == Scalar::F16 { "h" } else { "" }
    }

    fn construct(&self, unit: &mut Unit<'_>, ty: Type, parts: Vec<Expr>) -> Expr {
        if ty.component().is_some() {
            return Expr::new(Kind::Build(ty), parts);
        }
        let parts = unit
            .with_padding(ty, parts, |bytes| Vec::from_iter((bytes > 0).then(|| Expr::name("{}"))));
        Expr::new(Kind::List(ty), parts)
    }

    fn constant_keyword(&self, _: Type, _: Known) -> Option<&'static str> {
        Some("constant ")
    }

    fn specializable(
        &self,
        unit: &mut Unit<'_>,
        id: u32,
        wish: &str,
        ty: Type,
        default: Expr,
    ) -> Result<(Text, Spelled)> {
        // A greater id gets an index from the top that no other has, in the order of the ids.
        let is_free = |index: &u32| !unit.owners.contains_key(index);
        let earlier = unit.owners.keys().filter(|other| (MAX_ID + 1..id).contains(other)).count();
        let index =
            if id > MAX_ID { (0..=MAX_ID).rev().filter(is_free).nth(earlier) } else { Some(id) };
        let Some(index) = index else { return unsupported("this many specialization constants") };
        if index != id {
            unit.warn(text!("msl has no index above {MAX_ID}, so set `{wish}` at {index}, or by the name `{wish}_given`"));
        }
        let before = text!("constant {} ", unit.type_name(ty)?);
        let given = Expr::name(unit.declare(
            &before,
            &text!("{wish}_given"),
            &text!(" [[function_constant({index})]];"),
        ));
        let is_given = Expr::call("is_function_constant_defined", [given.clone()]);
        Ok((
            Text::default(),
            Known::Specializing.of(Expr::new(Kind::Ternary(ty), [is_given, given, default])),
        ))
    }

    fn run_time_number(&self, _: &mut Unit<'_>, value: Expr) -> Result<Expr> {
        Ok(value)
    }
}
