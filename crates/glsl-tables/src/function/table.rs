//! The rows of GLSL's built-in functions.
//! [`signature`](crate::signature) explains the patterns. Rows with one name must be adjacent.

use raddle_ir::{Alu as A, Intrinsic as I, Op, Scalar};
use spirv::StorageClass;

use super::Operand::*;
use super::{Builtin, Choice, Lowering, Operand, Sampling as S, Special};
use crate::availability::{Availability, Extension, Extension::*, NEVER, Stages};
use crate::signature::{Overloads, Scalars};

/// A function that becomes one instruction, on its arguments in order.
const fn row(name: &'static str, pattern: &str, scalars: Scalars, choice: Choice) -> Builtin {
    Builtin {
        overloads: Overloads::new(scalars, pattern),
        ..shape(name, Lowering::Op(choice, &[]))
    }
}

/// A function that has a pattern, but code of its own to lower it.
const fn special(name: &'static str, pattern: &str, scalars: Scalars, which: Special) -> Builtin {
    Builtin { overloads: Overloads::new(scalars, pattern), ..shape(name, Lowering::Special(which)) }
}

/// A row whose overloads follow from its lowering.
const fn shape(name: &'static str, lowering: Lowering) -> Builtin {
    let overloads = Overloads::new(Scalars::of(&[]), "void()");
    Builtin { name, overloads, lowering, availability: &Availability::ALWAYS, is_highp: false }
}

/// A texture function whose name is made of these parts.
const fn texture(name: &'static str, mut parts: &[S]) -> Builtin {
    let mut sampling = S::PLAIN;
    while let [first, rest @ ..] = parts {
        (sampling, parts) = (sampling.or(*first), rest);
    }
    shape(name, Lowering::Texture(sampling))
}

impl Builtin {
    /// Whether [`Self::overloads`] describes the row. If not, its lowering decides.
    pub fn has_pattern(&self) -> bool {
        self.overloads.scalars != Scalars::of(&[])
    }

    const fn needs(self, availability: &'static Availability) -> Self {
        Self { availability, ..self }
    }

    const fn highp(self) -> Self {
        Self { is_highp: true, ..self }
    }

    const fn operands(self, operands: &'static [Operand]) -> Self {
        let Lowering::Op(choice, _) = self.lowering else { panic!("not an instruction") };
        Self { lowering: Lowering::Op(choice, operands), ..self }
    }

    const fn pair(self, reversed: bool) -> Self {
        let Lowering::Op(choice, _) = self.lowering else { panic!("not an instruction") };
        Self { lowering: Lowering::Pair { choice, reversed }, ..self }
    }
}

impl Choice {
    const fn new(float: Op, signed: Op, unsigned: Op) -> Self {
        Self { float: Some(float), signed: Some(signed), unsigned: Some(unsigned), boolean: None }
    }

    const fn or_bool(self, op: Op) -> Self {
        Self { boolean: Some(op), ..self }
    }
}

const fn one(intrinsic: I) -> Choice {
    numbers(intrinsic, intrinsic, intrinsic).or_bool(Op::Intrinsic(intrinsic))
}

const fn numbers(float: I, signed: I, unsigned: I) -> Choice {
    Choice::new(Op::Intrinsic(float), Op::Intrinsic(signed), Op::Intrinsic(unsigned))
}

const fn integers(signed: I, unsigned: I) -> Choice {
    Choice { float: None, ..numbers(signed, signed, unsigned) }
}

const fn logical(integer: I, boolean: I) -> Choice {
    integers(integer, integer).or_bool(Op::Intrinsic(boolean))
}

const fn alu(alu: A) -> Choice {
    alus(alu, alu, alu).or_bool(Op::Alu(alu))
}

const fn alus(float: A, signed: A, unsigned: A) -> Choice {
    Choice::new(Op::Alu(float), Op::Alu(signed), Op::Alu(unsigned))
}

const MIN: Choice = Choice::new(Op::Intrinsic(I::FMin), Op::Alu(A::SMin), Op::Alu(A::UMin));
const MAX: Choice = Choice::new(Op::Intrinsic(I::FMax), Op::Alu(A::SMax), Op::Alu(A::UMax));
const CLAMP: Choice = numbers(I::FClamp, I::SClamp, I::UClamp);
const GROUP_ADD: Choice =
    numbers(I::GroupNonUniformFAdd, I::GroupNonUniformIAdd, I::GroupNonUniformIAdd);
const GROUP_MUL: Choice =
    numbers(I::GroupNonUniformFMul, I::GroupNonUniformIMul, I::GroupNonUniformIMul);
const GROUP_MIN: Choice =
    numbers(I::GroupNonUniformFMin, I::GroupNonUniformSMin, I::GroupNonUniformUMin);
const GROUP_MAX: Choice =
    numbers(I::GroupNonUniformFMax, I::GroupNonUniformSMax, I::GroupNonUniformUMax);
const GROUP_AND: Choice = logical(I::GroupNonUniformBitwiseAnd, I::GroupNonUniformLogicalAnd);
const GROUP_OR: Choice = logical(I::GroupNonUniformBitwiseOr, I::GroupNonUniformLogicalOr);
const GROUP_XOR: Choice = logical(I::GroupNonUniformBitwiseXor, I::GroupNonUniformLogicalXor);

/// For a pattern without `T`, which has just one overload of each size.
const PLAIN: Scalars = Scalars::of(&[Scalar::F32]);
const SHORT_FLOATS: Scalars = Scalars::of(&[Scalar::F16, Scalar::F32]);
const FLOATS: Scalars = Scalars::of(&[Scalar::F16, Scalar::F32, Scalar::F64]);
const SIGNED: Scalars = Scalars::of(&[Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64]);
const UNSIGNED: Scalars = Scalars::of(&[Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64]);
const BYTES: Scalars = Scalars::of(&[Scalar::I8, Scalar::U8]);
const SHORTS: Scalars = Scalars::of(&[Scalar::I16, Scalar::U16]);
const WORDS: Scalars = Scalars::of(&[Scalar::I32, Scalar::U32]);
const LONGS: Scalars = Scalars::of(&[Scalar::I64, Scalar::U64]);
const UP_TO_WORDS: Scalars = BYTES.or(SHORTS).or(WORDS);
const NUMBERS: Scalars = FLOATS.or(SIGNED).or(UNSIGNED);
const LOGICAL: Scalars = SIGNED.or(UNSIGNED).or(Scalars::of(&[Scalar::Bool]));
const ANY: Scalars = NUMBERS.or(LOGICAL);

const WORKGROUP: Operand = Constant(spirv::Scope::Workgroup as u32);
const SUBGROUP: Operand = Constant(spirv::Scope::Subgroup as u32);
// Memory semantics: acquire and release, and the storage classes that they order.
const BUFFER_MEMORY: Operand = Constant(0x48);
const SHARED_MEMORY: Operand = Constant(0x108);
const IMAGE_MEMORY: Operand = Constant(0x808);
const ALL_MEMORY: Operand = Constant(0xD48);
// The same for the two halves of a split barrier, which release and acquire shared memory.
const RELEASE_SHARED: Operand = Constant(0x104);
const ACQUIRE_SHARED: Operand = Constant(0x102);

const fn payload(argument: u8) -> Operand {
    Located(argument, StorageClass::RayPayloadKHR)
}

const fn attributes(argument: u8) -> Operand {
    Located(argument, StorageClass::HitObjectAttributeEXT)
}

/// A function on tensor layouts or views.
const fn addressing(name: &'static str, intrinsic: I) -> Builtin {
    shape(name, Lowering::Special(Special::Addressing(intrinsic))).needs(&TENSOR_MATRICES)
}

const fn only_of(scalar: Scalar) -> Scalars {
    Scalars::of(&[scalar])
}

const fn under(extensions: &'static [Extension]) -> Availability {
    Availability::under(extensions)
}

const fn only(stages: Stages) -> Availability {
    Availability::ALWAYS.only(stages)
}

const FMA: Availability =
    Availability::since(400, 320).or_under(&[ARB_gpu_shader5, EXT_gpu_shader5]);
const BITS: Availability = Availability::since(400, 310).or_under(&[ARB_gpu_shader5]);
const CASTS: Availability =
    Availability::since(330, 300).or_under(&[ARB_shader_bit_encoding, ARB_gpu_shader5]);
const PACKING: Availability =
    Availability::since(400, 300).or_under(&[ARB_shading_language_packing]);
const DOUBLES: Availability = Availability::since(400, NEVER).or_under(&[ARB_gpu_shader_fp64]);
const SIZED: Availability = Availability::since(450, 310)
    .or_under(&[EXT_shader_explicit_arithmetic_types, ARB_gpu_shader_int64]);
/// A workgroup has derivatives only if it declares a derivative group.
const DERIVATIVES: Availability = only(Stages::FRAGMENT.or(Stages::WORKGROUP));
const DERIVATIVE_CONTROL: Availability =
    Availability::since(450, NEVER).or_under(&[ARB_derivative_control]).only(DERIVATIVES.stages);
const INTERPOLATION: Availability = Availability::since(400, 320)
    .or_under(&[OES_shader_multisample_interpolation, ARB_gpu_shader5])
    .only(Stages::FRAGMENT);
const GATHER: Availability =
    Availability::since(400, 310).or_under(&[ARB_texture_gather, ARB_gpu_shader5]);
const QUERY_LOD: Availability =
    Availability::since(400, NEVER).or_under(&[ARB_texture_query_lod]).only(DERIVATIVES.stages);
const GROUP_VOTE: Availability = Availability::since(460, NEVER);
const FRAGMENT: Availability = only(Stages::FRAGMENT);
const GEOMETRY: Availability = only(Stages::GEOMETRY);
const TESS_CONTROL: Availability = only(Stages::TESS_CONTROL);
const WORKGROUPS: Availability = only(Stages::WORKGROUP);
const MESH: Availability = under(&[EXT_mesh_shader]).only(Stages::MESH);
const TASK: Availability = MESH.only(Stages::TASK);
const MESH_NV: Availability = under(&[NV_mesh_shader]).only(Stages::MESH);
const TRACING: Availability = under(&[EXT_ray_tracing]).only(Stages::TRACING);
const CALLING: Availability = TRACING.only(Stages::TRACING.or(Stages::CALLABLE));
const INTERSECTION: Availability = TRACING.only(Stages::INTERSECTION);
const DEMOTE: Availability = under(&[EXT_demote_to_helper_invocation]).only(Stages::FRAGMENT);
const INTERLOCK: Availability = under(&[ARB_fragment_shader_interlock]).only(Stages::FRAGMENT);
const INTEGER_DOT: Availability = under(&[EXT_integer_dot_product]);
const SPARSE: Availability = under(&[ARB_sparse_texture2]);
const SPARSE_CLAMP: Availability = under(&[ARB_sparse_texture_clamp]);
const SCOPES: Availability = under(&[KHR_memory_scope_semantics]);
const BASIC: Availability = under(&[KHR_shader_subgroup_basic]);
const VOTE: Availability = under(&[KHR_shader_subgroup_vote]);
const BALLOT: Availability = under(&[KHR_shader_subgroup_ballot]);
const SHUFFLE: Availability = under(&[KHR_shader_subgroup_shuffle]);
const RELATIVE: Availability = under(&[KHR_shader_subgroup_shuffle_relative]);
const ROTATE: Availability = under(&[KHR_shader_subgroup_rotate]);
const ARITHMETIC: Availability = under(&[KHR_shader_subgroup_arithmetic]);
const CLUSTERED: Availability = under(&[KHR_shader_subgroup_clustered]);
const QUAD: Availability = under(&[KHR_shader_subgroup_quad]);
const QUAD_CONTROL: Availability = under(&[EXT_shader_quad_control]);
const GROUP_VOTE_ARB: Availability = under(&[ARB_shader_group_vote]);
const BALLOT_ARB: Availability = under(&[ARB_shader_ballot]);
const QUERY: Availability = under(&[EXT_ray_query]);
const POSITION_FETCH: Availability = under(&[EXT_ray_tracing_position_fetch]);
const COOPERATIVE: Availability = under(&[KHR_cooperative_matrix]);
const PRINTF: Availability = under(&[EXT_debug_printf]);
const CLOCK: Availability = under(&[ARB_shader_clock]);
const REALTIME: Availability = under(&[EXT_shader_realtime_clock]);
const EXPECT: Availability = under(&[EXT_expect_assume]);
const TRACING_NV: Availability = under(&[NV_ray_tracing]).only(TRACING.stages);
const CALLING_NV: Availability = TRACING_NV.only(CALLING.stages);
const INTERSECTION_NV: Availability = TRACING_NV.only(Stages::INTERSECTION);
const ANY_HIT_NV: Availability = TRACING_NV.only(Stages::ANY_HIT);
const MOTION: Availability = under(&[NV_ray_tracing_motion_blur]).only(Stages::TRACING);
const HIT_OBJECT: Availability = under(&[EXT_shader_invocation_reorder]).only(Stages::TRACING);
const REORDER: Availability = HIT_OBJECT.only(Stages::RAY_GENERATION);
const TENSOR_MATRICES: Availability = under(&[NV_cooperative_matrix2]);
const TENSORS: Availability = under(&[ARM_tensors]);
const SPLIT_BARRIER: Availability = under(&[EXT_split_barrier]).only(Stages::WORKGROUP);
const TILES: Availability = under(&[EXT_shader_tile_image]).only(Stages::FRAGMENT);
const BFLOAT: Availability = under(&[EXT_bfloat16]);
const FLOAT8: Availability = under(&[EXT_float_e4m3, EXT_float_e5m2]);
const E4M3: Availability = under(&[EXT_float_e4m3]);
const E5M2: Availability = under(&[EXT_float_e5m2]);
const E2M1: Availability = under(&[EXT_float_e2m1]);
const E2M3: Availability = under(&[EXT_float_e2m3]);
const E3M2: Availability = under(&[EXT_float_e3m2]);
const UE8M0: Availability = under(&[EXT_float_ue8m0]);
const MXINT8: Availability = under(&[EXT_float_mxint8]);

/// The built-in functions. Rows with one name are adjacent.
#[rustfmt::skip]
pub static FUNCTIONS: &[Builtin] = &[
    // Angles and exponentials.
    row("radians", "G(G)", SHORT_FLOATS, one(I::Radians)),
    row("degrees", "G(G)", SHORT_FLOATS, one(I::Degrees)),
    row("sin", "G(G)", SHORT_FLOATS, one(I::Sin)),
    row("cos", "G(G)", SHORT_FLOATS, one(I::Cos)),
    row("tan", "G(G)", SHORT_FLOATS, one(I::Tan)),
    row("asin", "G(G)", SHORT_FLOATS, one(I::Asin)),
    row("acos", "G(G)", SHORT_FLOATS, one(I::Acos)),
    row("atan", "G(G)", SHORT_FLOATS, one(I::Atan)),
    row("atan", "G(G, G)", SHORT_FLOATS, one(I::Atan2)),
    row("sinh", "G(G)", SHORT_FLOATS, one(I::Sinh)),
    row("cosh", "G(G)", SHORT_FLOATS, one(I::Cosh)),
    row("tanh", "G(G)", SHORT_FLOATS, one(I::Tanh)),
    row("asinh", "G(G)", SHORT_FLOATS, one(I::Asinh)),
    row("acosh", "G(G)", SHORT_FLOATS, one(I::Acosh)),
    row("atanh", "G(G)", SHORT_FLOATS, one(I::Atanh)),
    row("exp", "G(G)", SHORT_FLOATS, one(I::Exp)),
    row("log", "G(G)", SHORT_FLOATS, one(I::Log)),
    row("exp2", "G(G)", SHORT_FLOATS, one(I::Exp2)),
    row("log2", "G(G)", SHORT_FLOATS, one(I::Log2)),
    row("pow", "G(G, G)", SHORT_FLOATS, one(I::Pow)),
    row("sqrt", "G(G)", FLOATS, alu(A::Sqrt)),
    row("inversesqrt", "G(G)", FLOATS, one(I::InverseSqrt)),

    // Common functions.
    row("abs", "G(G)", FLOATS, alu(A::FAbs)),
    row("abs", "G(G)", SIGNED, alu(A::SAbs)),
    row("sign", "G(G)", FLOATS, one(I::FSign)),
    row("sign", "G(G)", SIGNED, one(I::SSign)),
    row("floor", "G(G)", FLOATS, alu(A::Floor)),
    row("ceil", "G(G)", FLOATS, alu(A::Ceil)),
    row("trunc", "G(G)", FLOATS, alu(A::Trunc)),
    row("roundEven", "G(G)", FLOATS, alu(A::RoundEven)),
    row("round", "G(G)", FLOATS, one(I::Round)),
    row("fract", "G(G)", FLOATS, one(I::Fract)),
    row("mod", "G(G, G)", FLOATS, one(I::FMod)),
    row("mod", "T.v(T.v, T)", FLOATS, one(I::FMod)).operands(&[Argument(0), Splat(1)]),
    row("modf", "G(G, out G)", FLOATS, one(I::ModfStruct)).pair(false),
    row("min", "G(G, G)", NUMBERS, MIN),
    row("min", "T.v(T.v, T)", NUMBERS, MIN).operands(&[Argument(0), Splat(1)]),
    row("max", "G(G, G)", NUMBERS, MAX),
    row("max", "T.v(T.v, T)", NUMBERS, MAX).operands(&[Argument(0), Splat(1)]),
    row("clamp", "G(G, G, G)", NUMBERS, CLAMP),
    row("clamp", "T.v(T.v, T, T)", NUMBERS, CLAMP).operands(&[Argument(0), Splat(1), Splat(2)]),
    row("mix", "G(G, G, G)", FLOATS, one(I::FMix)),
    row("mix", "T.v(T.v, T.v, T)", FLOATS, one(I::FMix)).operands(&[Argument(0), Argument(1), Splat(2)]),
    row("mix", "G(G, G, bool.n)", ANY, alu(A::Select)).operands(&[Argument(2), Argument(1), Argument(0)]),
    row("step", "G(G, G)", FLOATS, one(I::Step)),
    row("step", "T.v(T, T.v)", FLOATS, one(I::Step)).operands(&[Splat(0), Argument(1)]),
    row("smoothstep", "G(G, G, G)", FLOATS, one(I::SmoothStep)),
    row("smoothstep", "T.v(T, T, T.v)", FLOATS, one(I::SmoothStep)).operands(&[Splat(0), Splat(1), Argument(2)]),
    row("isnan", "bool.n(G)", FLOATS, one(I::IsNan)),
    row("isinf", "bool.n(G)", FLOATS, one(I::IsInf)),
    row("fma", "G(G, G, G)", FLOATS, alu(A::Fma)).needs(&FMA),
    row("frexp", "G(G, out i32.n)", FLOATS, one(I::FrexpStruct)).pair(false).needs(&BITS),
    row("frexp", "f16.n(f16.n, out i16.n)", PLAIN, one(I::FrexpStruct)).pair(false).needs(&SIZED),
    row("ldexp", "G(G, i32.n)", FLOATS, one(I::Ldexp)).highp().needs(&BITS),

    // Bit casts and packing.
    row("floatBitsToInt", "i32.n(f32.n)", PLAIN, alu(A::Bitcast)).needs(&CASTS),
    row("intBitsToFloat", "f32.n(i32.n)", PLAIN, alu(A::Bitcast)).needs(&CASTS),
    row("floatBitsToUint", "u32.n(f32.n)", PLAIN, alu(A::Bitcast)).needs(&CASTS),
    row("uintBitsToFloat", "f32.n(u32.n)", PLAIN, alu(A::Bitcast)).needs(&CASTS),
    row("doubleBitsToInt64", "i64.n(f64.n)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("int64BitsToDouble", "f64.n(i64.n)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("doubleBitsToUint64", "u64.n(f64.n)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("uint64BitsToDouble", "f64.n(u64.n)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("float16BitsToInt16", "i16.n(f16.n)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("int16BitsToFloat16", "f16.n(i16.n)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("float16BitsToUint16", "u16.n(f16.n)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("uint16BitsToFloat16", "f16.n(u16.n)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("halfBitsToInt16", "i16.n(f16.n)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("int16BitsToHalf", "f16.n(i16.n)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("halfBitsToUint16", "u16.n(f16.n)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("uint16BitsToHalf", "f16.n(u16.n)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("packUnorm2x16", "u32(f32.2)", PLAIN, one(I::PackUnorm2x16)).needs(&PACKING),
    row("unpackUnorm2x16", "f32.2(u32)", PLAIN, one(I::UnpackUnorm2x16)).needs(&PACKING),
    row("packSnorm2x16", "u32(f32.2)", PLAIN, one(I::PackSnorm2x16)).needs(&PACKING),
    row("unpackSnorm2x16", "f32.2(u32)", PLAIN, one(I::UnpackSnorm2x16)).needs(&PACKING),
    row("packHalf2x16", "u32(f32.2)", PLAIN, one(I::PackHalf2x16)).needs(&PACKING),
    row("unpackHalf2x16", "f32.2(u32)", PLAIN, one(I::UnpackHalf2x16)).needs(&PACKING),
    row("packUnorm4x8", "u32(f32.4)", PLAIN, one(I::PackUnorm4x8)).needs(&PACKING),
    row("unpackUnorm4x8", "f32.4(u32)", PLAIN, one(I::UnpackUnorm4x8)).needs(&PACKING),
    row("packSnorm4x8", "u32(f32.4)", PLAIN, one(I::PackSnorm4x8)).needs(&PACKING),
    row("unpackSnorm4x8", "f32.4(u32)", PLAIN, one(I::UnpackSnorm4x8)).needs(&PACKING),
    row("packDouble2x32", "f64(u32.2)", PLAIN, one(I::PackDouble2x32)).needs(&DOUBLES),
    row("unpackDouble2x32", "u32.2(f64)", PLAIN, one(I::UnpackDouble2x32)).needs(&DOUBLES),
    row("packFloat2x16", "u32(f16.2)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpackFloat2x16", "f16.2(u32)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("packInt2x32", "i64(i32.2)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpackInt2x32", "i32.2(i64)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("packInt2x16", "i32(i16.2)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpackInt2x16", "i16.2(i32)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("packInt4x16", "i64(i16.4)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpackInt4x16", "i16.4(i64)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("packUint2x32", "u64(u32.2)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpackUint2x32", "u32.2(u64)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("packUint2x16", "u32(u16.2)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpackUint2x16", "u16.2(u32)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("packUint4x16", "u64(u16.4)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpackUint4x16", "u16.4(u64)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("pack16", "i16(i8.2)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("pack16", "u16(u8.2)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("pack32", "i32(i16.2)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("pack32", "u32(u16.2)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("pack32", "i32(i8.4)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("pack32", "u32(u8.4)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("pack64", "i64(i32.2)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("pack64", "u64(u32.2)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("pack64", "i64(i16.4)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("pack64", "u64(u16.4)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpack8", "i8.2(i16)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpack8", "u8.2(u16)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpack8", "i8.4(i32)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpack8", "u8.4(u32)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpack16", "i16.2(i32)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpack16", "u16.2(u32)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpack16", "i16.4(i64)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpack16", "u16.4(u64)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpack32", "i32.2(i64)", PLAIN, alu(A::Bitcast)).needs(&SIZED),
    row("unpack32", "u32.2(u64)", PLAIN, alu(A::Bitcast)).needs(&SIZED),

    // Compact floats.
    row("bfloat16BitsToIntEXT", "i16.n(G)", only_of(Scalar::BF16), alu(A::Bitcast)).needs(&BFLOAT),
    row("intBitsToBFloat16EXT", "G(i16.n)", only_of(Scalar::BF16), alu(A::Bitcast)).needs(&BFLOAT),
    row("bfloat16BitsToUintEXT", "u16.n(G)", only_of(Scalar::BF16), alu(A::Bitcast)).needs(&BFLOAT),
    row("uintBitsToBFloat16EXT", "G(u16.n)", only_of(Scalar::BF16), alu(A::Bitcast)).needs(&BFLOAT),
    row("floate4m3BitsToIntEXT", "i8.n(G)", only_of(Scalar::E4M3), alu(A::Bitcast)).needs(&E4M3),
    row("intBitsToFloate4m3EXT", "G(i8.n)", only_of(Scalar::E4M3), alu(A::Bitcast)).needs(&E4M3),
    row("floate4m3BitsToUintEXT", "u8.n(G)", only_of(Scalar::E4M3), alu(A::Bitcast)).needs(&E4M3),
    row("uintBitsToFloate4m3EXT", "G(u8.n)", only_of(Scalar::E4M3), alu(A::Bitcast)).needs(&E4M3),
    row("floate5m2BitsToIntEXT", "i8.n(G)", only_of(Scalar::E5M2), alu(A::Bitcast)).needs(&E5M2),
    row("intBitsToFloate5m2EXT", "G(i8.n)", only_of(Scalar::E5M2), alu(A::Bitcast)).needs(&E5M2),
    row("floate5m2BitsToUintEXT", "u8.n(G)", only_of(Scalar::E5M2), alu(A::Bitcast)).needs(&E5M2),
    row("uintBitsToFloate5m2EXT", "G(u8.n)", only_of(Scalar::E5M2), alu(A::Bitcast)).needs(&E5M2),
    row("floatue8m0BitsToIntEXT", "i8.n(G)", only_of(Scalar::UE8M0), alu(A::Bitcast)).needs(&UE8M0),
    row("intBitsToFloatue8m0EXT", "G(i8.n)", only_of(Scalar::UE8M0), alu(A::Bitcast)).needs(&UE8M0),
    row("floatue8m0BitsToUintEXT", "u8.n(G)", only_of(Scalar::UE8M0), alu(A::Bitcast)).needs(&UE8M0),
    row("uintBitsToFloatue8m0EXT", "G(u8.n)", only_of(Scalar::UE8M0), alu(A::Bitcast)).needs(&UE8M0),
    row("floatmxint8BitsToIntEXT", "i8.n(G)", only_of(Scalar::MXInt8), alu(A::Bitcast)).needs(&MXINT8),
    row("intBitsToFloatmxint8EXT", "G(i8.n)", only_of(Scalar::MXInt8), alu(A::Bitcast)).needs(&MXINT8),
    row("floatmxint8BitsToUintEXT", "u8.n(G)", only_of(Scalar::MXInt8), alu(A::Bitcast)).needs(&MXINT8),
    row("uintBitsToFloatmxint8EXT", "G(u8.n)", only_of(Scalar::MXInt8), alu(A::Bitcast)).needs(&MXINT8),
    row("packFloat2xfe2m1EXT", "u8(T.2)", only_of(Scalar::E2M1), alu(A::Bitcast)).needs(&E2M1),
    row("unpackFloat2xfe2m1EXT", "T.2(u8)", only_of(Scalar::E2M1), alu(A::Bitcast)).needs(&E2M1),
    row("packFloat4xfe2m1EXT", "u16(T.4)", only_of(Scalar::E2M1), alu(A::Bitcast)).needs(&E2M1),
    row("unpackFloat4xfe2m1EXT", "T.4(u16)", only_of(Scalar::E2M1), alu(A::Bitcast)).needs(&E2M1),
    row("packFloat4xfe2m3EXT", "u8.3(T.4)", only_of(Scalar::E2M3), alu(A::Bitcast)).needs(&E2M3),
    row("unpackFloat4xfe2m3EXT", "T.4(u8.3)", only_of(Scalar::E2M3), alu(A::Bitcast)).needs(&E2M3),
    row("packFloat4xfe3m2EXT", "u8.3(T.4)", only_of(Scalar::E3M2), alu(A::Bitcast)).needs(&E3M2),
    row("unpackFloat4xfe3m2EXT", "T.4(u8.3)", only_of(Scalar::E3M2), alu(A::Bitcast)).needs(&E3M2),
    row("bitcastExtractfe2m1EXT", "G(u8.n, u32)", only_of(Scalar::E2M1), one(I::BitcastExtractEXT)).needs(&E2M1),
    row("bitcastExtractfe2m3EXT", "G(u8.n, u32)", only_of(Scalar::E2M3), one(I::BitcastExtractEXT)).needs(&E2M3),
    row("bitcastExtractfe3m2EXT", "G(u8.n, u32)", only_of(Scalar::E3M2), one(I::BitcastExtractEXT)).needs(&E3M2),
    shape("saturatedConvertEXT", Lowering::Special(Special::SaturatedConvert)).needs(&FLOAT8),

    // Geometry and matrices.
    row("length", "T(G)", FLOATS, one(I::Length)),
    row("distance", "T(G, G)", FLOATS, one(I::Distance)),
    row("dot", "T(T.v, T.v)", FLOATS, one(I::Dot)),
    row("dot", "T(T, T)", FLOATS, alu(A::FMul)),
    row("dot", "T(T.v, T.v)", only_of(Scalar::BF16), one(I::Dot)).needs(&BFLOAT),
    row("cross", "T.3(T.3, T.3)", FLOATS, one(I::Cross)),
    row("normalize", "G(G)", FLOATS, one(I::Normalize)),
    row("faceforward", "G(G, G, G)", FLOATS, one(I::FaceForward)),
    row("reflect", "G(G, G)", FLOATS, one(I::Reflect)),
    row("refract", "G(G, G, T)", FLOATS, one(I::Refract)),
    special("matrixCompMult", "T.cv(T.cv, T.cv)", FLOATS, Special::MatrixCompMult),
    row("outerProduct", "T.cv(T.v, T.c)", FLOATS, one(I::OuterProduct)),
    row("transpose", "T.vc(T.cv)", FLOATS, one(I::Transpose)),
    row("determinant", "T(T.vv)", FLOATS, one(I::Determinant)),
    row("inverse", "T.vv(T.vv)", FLOATS, one(I::MatrixInverse)),

    // Comparisons of vectors.
    row("lessThan", "bool.v(T.v, T.v)", NUMBERS, alus(A::FLt, A::SLt, A::ULt)),
    row("lessThanEqual", "bool.v(T.v, T.v)", NUMBERS, alus(A::FLe, A::SLe, A::ULe)),
    row("greaterThan", "bool.v(T.v, T.v)", NUMBERS, alus(A::FGt, A::SGt, A::UGt)),
    row("greaterThanEqual", "bool.v(T.v, T.v)", NUMBERS, alus(A::FGe, A::SGe, A::UGe)),
    row("equal", "bool.v(T.v, T.v)", ANY, alus(A::FEq, A::IEq, A::IEq).or_bool(Op::Alu(A::Xnor))),
    row("notEqual", "bool.v(T.v, T.v)", ANY, alus(A::FNe, A::INe, A::INe).or_bool(Op::Alu(A::Xor))),
    row("any", "bool(bool.v)", PLAIN, one(I::Any)),
    row("all", "bool(bool.v)", PLAIN, one(I::All)),
    row("not", "bool.v(bool.v)", PLAIN, alu(A::Not)),

    // Integers.
    row("uaddCarry", "u32.n(u32.n, u32.n, out u32.n)", PLAIN, one(I::IAddCarry)).pair(false).needs(&BITS),
    row("usubBorrow", "u32.n(u32.n, u32.n, out u32.n)", PLAIN, one(I::ISubBorrow)).pair(false).needs(&BITS),
    row("umulExtended", "void(u32.n, u32.n, out u32.n, out u32.n)", PLAIN, one(I::UMulExtended)).pair(true).needs(&BITS),
    row("imulExtended", "void(i32.n, i32.n, out i32.n, out i32.n)", PLAIN, one(I::SMulExtended)).pair(true).needs(&BITS),
    row("bitfieldExtract", "G(G, i32, i32)", UP_TO_WORDS, integers(I::BitFieldSExtract, I::BitFieldUExtract)).needs(&BITS),
    row("bitfieldInsert", "G(G, G, i32, i32)", UP_TO_WORDS, one(I::BitFieldInsert)).needs(&BITS),
    row("bitfieldReverse", "G(G)", UP_TO_WORDS, one(I::BitReverse)).highp().needs(&BITS),
    row("bitCount", "i32.n(G)", WORDS, one(I::BitCount)).needs(&BITS),
    row("bitCount", "i8.n(G)", BYTES, one(I::BitCount)).needs(&BITS),
    row("bitCount", "i16.n(G)", SHORTS, one(I::BitCount)).needs(&BITS),
    row("bitCount", "i64.n(G)", LONGS, one(I::BitCount)).needs(&BITS),
    row("findLSB", "i32.n(G)", WORDS, one(I::FindILsb)).needs(&BITS),
    row("findLSB", "i8.n(G)", BYTES, one(I::FindILsb)).needs(&BITS),
    row("findLSB", "i16.n(G)", SHORTS, one(I::FindILsb)).needs(&BITS),
    row("findLSB", "i64.n(G)", LONGS, one(I::FindILsb)).needs(&BITS),
    row("findMSB", "i32.n(G)", WORDS, integers(I::FindSMsb, I::FindUMsb)).needs(&BITS),
    row("findMSB", "i8.n(G)", BYTES, integers(I::FindSMsb, I::FindUMsb)).needs(&BITS),
    row("findMSB", "i16.n(G)", SHORTS, integers(I::FindSMsb, I::FindUMsb)).needs(&BITS),
    row("findMSB", "i64.n(G)", LONGS, integers(I::FindSMsb, I::FindUMsb)).needs(&BITS),
    shape("dotEXT", Lowering::Special(Special::IntegerDot)).needs(&INTEGER_DOT),
    shape("dotAccSatEXT", Lowering::Special(Special::IntegerDot)).needs(&INTEGER_DOT),
    shape("dotPacked4x8EXT", Lowering::Special(Special::PackedIntegerDot)).needs(&INTEGER_DOT),
    shape("dotPacked4x8AccSatEXT", Lowering::Special(Special::PackedIntegerDot)).needs(&INTEGER_DOT),

    // Derivatives and interpolation.
    row("dFdx", "G(G)", FLOATS, one(I::DPdx)).needs(&DERIVATIVES),
    row("dFdy", "G(G)", FLOATS, one(I::DPdy)).needs(&DERIVATIVES),
    row("fwidth", "G(G)", FLOATS, one(I::Fwidth)).needs(&DERIVATIVES),
    row("dFdxFine", "G(G)", FLOATS, one(I::DPdxFine)).needs(&DERIVATIVE_CONTROL),
    row("dFdyFine", "G(G)", FLOATS, one(I::DPdyFine)).needs(&DERIVATIVE_CONTROL),
    row("fwidthFine", "G(G)", FLOATS, one(I::FwidthFine)).needs(&DERIVATIVE_CONTROL),
    row("dFdxCoarse", "G(G)", FLOATS, one(I::DPdxCoarse)).needs(&DERIVATIVE_CONTROL),
    row("dFdyCoarse", "G(G)", FLOATS, one(I::DPdyCoarse)).needs(&DERIVATIVE_CONTROL),
    row("fwidthCoarse", "G(G)", FLOATS, one(I::FwidthCoarse)).needs(&DERIVATIVE_CONTROL),
    row("interpolateAtCentroid", "G(ref G)", FLOATS, one(I::InterpolateAtCentroid)).needs(&INTERPOLATION),
    row("interpolateAtSample", "G(ref G, i32)", FLOATS, one(I::InterpolateAtSample)).needs(&INTERPOLATION),
    row("interpolateAtOffset", "G(ref G, T.2)", FLOATS, one(I::InterpolateAtOffset)).needs(&INTERPOLATION),

    // Textures and images.
    texture("texture", &[S::PLAIN]),
    texture("textureOffset", &[S::OFFSET]),
    texture("textureLod", &[S::LOD]),
    texture("textureLodOffset", &[S::LOD, S::OFFSET]),
    texture("textureGrad", &[S::GRAD]),
    texture("textureGradOffset", &[S::GRAD, S::OFFSET]),
    texture("textureProj", &[S::PROJ]),
    texture("textureProjOffset", &[S::PROJ, S::OFFSET]),
    texture("textureProjLod", &[S::PROJ, S::LOD]),
    texture("textureProjLodOffset", &[S::PROJ, S::LOD, S::OFFSET]),
    texture("textureProjGrad", &[S::PROJ, S::GRAD]),
    texture("textureProjGradOffset", &[S::PROJ, S::GRAD, S::OFFSET]),
    texture("texelFetch", &[S::FETCH]),
    texture("texelFetchOffset", &[S::FETCH, S::OFFSET]),
    texture("textureGather", &[S::GATHER]).needs(&GATHER),
    texture("textureGatherOffset", &[S::GATHER, S::OFFSET]).needs(&GATHER),
    texture("textureGatherOffsets", &[S::GATHER, S::OFFSETS]).needs(&GATHER),
    texture("sparseTextureARB", &[S::SPARSE]).needs(&SPARSE),
    texture("sparseTextureLodARB", &[S::SPARSE, S::LOD]).needs(&SPARSE),
    texture("sparseTextureOffsetARB", &[S::SPARSE, S::OFFSET]).needs(&SPARSE),
    texture("sparseTextureLodOffsetARB", &[S::SPARSE, S::LOD, S::OFFSET]).needs(&SPARSE),
    texture("sparseTextureGradARB", &[S::SPARSE, S::GRAD]).needs(&SPARSE),
    texture("sparseTextureGradOffsetARB", &[S::SPARSE, S::GRAD, S::OFFSET]).needs(&SPARSE),
    texture("sparseTexelFetchARB", &[S::SPARSE, S::FETCH]).needs(&SPARSE),
    texture("sparseTexelFetchOffsetARB", &[S::SPARSE, S::FETCH, S::OFFSET]).needs(&SPARSE),
    texture("sparseTextureGatherARB", &[S::SPARSE, S::GATHER]).needs(&SPARSE),
    texture("sparseTextureGatherOffsetARB", &[S::SPARSE, S::GATHER, S::OFFSET]).needs(&SPARSE),
    texture("sparseTextureGatherOffsetsARB", &[S::SPARSE, S::GATHER, S::OFFSETS]).needs(&SPARSE),
    texture("textureClampARB", &[S::CLAMP]).needs(&SPARSE_CLAMP),
    texture("textureOffsetClampARB", &[S::OFFSET, S::CLAMP]).needs(&SPARSE_CLAMP),
    texture("textureGradClampARB", &[S::GRAD, S::CLAMP]).needs(&SPARSE_CLAMP),
    texture("textureGradOffsetClampARB", &[S::GRAD, S::OFFSET, S::CLAMP]).needs(&SPARSE_CLAMP),
    texture("sparseTextureClampARB", &[S::SPARSE, S::CLAMP]).needs(&SPARSE_CLAMP),
    texture("sparseTextureOffsetClampARB", &[S::SPARSE, S::OFFSET, S::CLAMP]).needs(&SPARSE_CLAMP),
    texture("sparseTextureGradClampARB", &[S::SPARSE, S::GRAD, S::CLAMP]).needs(&SPARSE_CLAMP),
    texture("sparseTextureGradOffsetClampARB", &[S::SPARSE, S::GRAD, S::OFFSET, S::CLAMP]).needs(&SPARSE_CLAMP),
    row("sparseTexelsResidentARB", "bool(i32)", PLAIN, one(I::ImageSparseTexelsResident)).needs(&SPARSE),
    shape("textureSize", Lowering::Special(Special::TextureSize)),
    shape("textureQueryLod", Lowering::Special(Special::TextureQueryLod)).needs(&QUERY_LOD),
    shape("textureQueryLOD", Lowering::Special(Special::TextureQueryLod)).needs(&QUERY_LOD),
    shape("textureQueryLevels", Lowering::Special(Special::TextureQueryLevels)),
    shape("textureSamples", Lowering::Special(Special::TextureSamples)),
    shape("imageSize", Lowering::Special(Special::ImageSize)),
    shape("imageSamples", Lowering::Special(Special::ImageSamples)),
    shape("imageLoad", Lowering::Special(Special::ImageLoad)),
    shape("imageStore", Lowering::Special(Special::ImageStore)),
    shape("sparseImageLoadARB", Lowering::Special(Special::SparseImageLoad)).needs(&SPARSE),
    shape("subpassLoad", Lowering::Special(Special::SubpassLoad)).needs(&FRAGMENT),

    // Atomics and barriers.
    shape("atomicAdd", Lowering::Atomic(numbers(I::AtomicFAddEXT, I::AtomicIAdd, I::AtomicIAdd))),
    shape("atomicMin", Lowering::Atomic(numbers(I::AtomicFMinEXT, I::AtomicSMin, I::AtomicUMin))),
    shape("atomicMax", Lowering::Atomic(numbers(I::AtomicFMaxEXT, I::AtomicSMax, I::AtomicUMax))),
    shape("atomicAnd", Lowering::Atomic(integers(I::AtomicAnd, I::AtomicAnd))),
    shape("atomicOr", Lowering::Atomic(integers(I::AtomicOr, I::AtomicOr))),
    shape("atomicXor", Lowering::Atomic(integers(I::AtomicXor, I::AtomicXor))),
    shape("atomicCompSwap", Lowering::Atomic(integers(I::AtomicCompareExchange, I::AtomicCompareExchange))),
    shape("atomicExchange", Lowering::Atomic(one(I::AtomicExchange))),
    shape("atomicLoad", Lowering::Atomic(one(I::AtomicLoad))).needs(&SCOPES),
    shape("atomicStore", Lowering::Atomic(one(I::AtomicStore))).needs(&SCOPES),
    shape("imageAtomicAdd", Lowering::ImageAtomic(numbers(I::AtomicFAddEXT, I::AtomicIAdd, I::AtomicIAdd))),
    shape("imageAtomicMin", Lowering::ImageAtomic(numbers(I::AtomicFMinEXT, I::AtomicSMin, I::AtomicUMin))),
    shape("imageAtomicMax", Lowering::ImageAtomic(numbers(I::AtomicFMaxEXT, I::AtomicSMax, I::AtomicUMax))),
    shape("imageAtomicAnd", Lowering::ImageAtomic(integers(I::AtomicAnd, I::AtomicAnd))),
    shape("imageAtomicOr", Lowering::ImageAtomic(integers(I::AtomicOr, I::AtomicOr))),
    shape("imageAtomicXor", Lowering::ImageAtomic(integers(I::AtomicXor, I::AtomicXor))),
    shape("imageAtomicCompSwap", Lowering::ImageAtomic(integers(I::AtomicCompareExchange, I::AtomicCompareExchange))),
    shape("imageAtomicExchange", Lowering::ImageAtomic(one(I::AtomicExchange))),
    shape("imageAtomicLoad", Lowering::ImageAtomic(one(I::AtomicLoad))).needs(&SCOPES),
    shape("imageAtomicStore", Lowering::ImageAtomic(one(I::AtomicStore))).needs(&SCOPES),
    row("barrier", "void()", PLAIN, one(I::ControlBarrier)).operands(&[WORKGROUP, WORKGROUP, SHARED_MEMORY]).needs(&WORKGROUPS),
    row("barrier", "void()", PLAIN, one(I::ControlBarrier)).operands(&[WORKGROUP, Constant(4), Constant(0)]).needs(&TESS_CONTROL),
    row("controlBarrier", "void(const i32, const i32, const i32, const i32)", PLAIN, one(I::ControlBarrier)).operands(&[Argument(0), Argument(1), Union(2, 3)]).needs(&SCOPES),
    row("controlBarrierArrive", "void()", PLAIN, one(I::ControlBarrierArriveINTEL)).operands(&[WORKGROUP, WORKGROUP, RELEASE_SHARED]).needs(&SPLIT_BARRIER),
    row("controlBarrierArrive", "void(const i32, const i32, const i32, const i32)", PLAIN, one(I::ControlBarrierArriveINTEL)).operands(&[Leading(2), Union(2, 3)]).needs(&SPLIT_BARRIER),
    row("controlBarrierWait", "void()", PLAIN, one(I::ControlBarrierWaitINTEL)).operands(&[WORKGROUP, WORKGROUP, ACQUIRE_SHARED]).needs(&SPLIT_BARRIER),
    row("controlBarrierWait", "void(const i32, const i32, const i32, const i32)", PLAIN, one(I::ControlBarrierWaitINTEL)).operands(&[Leading(2), Union(2, 3)]).needs(&SPLIT_BARRIER),
    row("memoryBarrier", "void()", PLAIN, one(I::MemoryBarrier)).operands(&[DeviceScope, ALL_MEMORY]),
    row("memoryBarrier", "void(const i32, const i32, const i32)", PLAIN, one(I::MemoryBarrier)).operands(&[Argument(0), Union(1, 2)]).needs(&SCOPES),
    row("memoryBarrierBuffer", "void()", PLAIN, one(I::MemoryBarrier)).operands(&[DeviceScope, BUFFER_MEMORY]),
    row("memoryBarrierImage", "void()", PLAIN, one(I::MemoryBarrier)).operands(&[DeviceScope, IMAGE_MEMORY]),
    row("memoryBarrierShared", "void()", PLAIN, one(I::MemoryBarrier)).operands(&[DeviceScope, SHARED_MEMORY]).needs(&WORKGROUPS),
    row("groupMemoryBarrier", "void()", PLAIN, one(I::MemoryBarrier)).operands(&[WORKGROUP, ALL_MEMORY]).needs(&WORKGROUPS),
    row("beginInvocationInterlockARB", "void()", PLAIN, one(I::BeginInvocationInterlockEXT)).needs(&INTERLOCK),
    row("endInvocationInterlockARB", "void()", PLAIN, one(I::EndInvocationInterlockEXT)).needs(&INTERLOCK),

    // Subgroups.
    row("subgroupBarrier", "void()", PLAIN, one(I::ControlBarrier)).operands(&[SUBGROUP, SUBGROUP, ALL_MEMORY]).needs(&BASIC),
    row("subgroupMemoryBarrier", "void()", PLAIN, one(I::MemoryBarrier)).operands(&[SUBGROUP, ALL_MEMORY]).needs(&BASIC),
    row("subgroupMemoryBarrierBuffer", "void()", PLAIN, one(I::MemoryBarrier)).operands(&[SUBGROUP, BUFFER_MEMORY]).needs(&BASIC),
    row("subgroupMemoryBarrierImage", "void()", PLAIN, one(I::MemoryBarrier)).operands(&[SUBGROUP, IMAGE_MEMORY]).needs(&BASIC),
    row("subgroupMemoryBarrierShared", "void()", PLAIN, one(I::MemoryBarrier)).operands(&[SUBGROUP, SHARED_MEMORY]).needs(&BASIC),
    row("subgroupElect", "bool()", PLAIN, one(I::GroupNonUniformElect)).operands(&[SUBGROUP]).needs(&BASIC),
    row("subgroupAll", "bool(bool)", PLAIN, one(I::GroupNonUniformAll)).operands(&[SUBGROUP, Argument(0)]).needs(&VOTE),
    row("subgroupAny", "bool(bool)", PLAIN, one(I::GroupNonUniformAny)).operands(&[SUBGROUP, Argument(0)]).needs(&VOTE),
    row("subgroupAllEqual", "bool(G)", ANY, one(I::GroupNonUniformAllEqual)).operands(&[SUBGROUP, Argument(0)]).needs(&VOTE),
    row("subgroupBroadcast", "G(G, u32)", ANY, one(I::GroupNonUniformBroadcast)).operands(&[SUBGROUP, Argument(0), Argument(1)]).needs(&BALLOT),
    row("subgroupBroadcastFirst", "G(G)", ANY, one(I::GroupNonUniformBroadcastFirst)).operands(&[SUBGROUP, Argument(0)]).needs(&BALLOT),
    row("subgroupBallot", "u32.4(bool)", PLAIN, one(I::GroupNonUniformBallot)).operands(&[SUBGROUP, Argument(0)]).needs(&BALLOT),
    row("subgroupInverseBallot", "bool(u32.4)", PLAIN, one(I::GroupNonUniformInverseBallot)).operands(&[SUBGROUP, Argument(0)]).needs(&BALLOT),
    row("subgroupBallotBitExtract", "bool(u32.4, u32)", PLAIN, one(I::GroupNonUniformBallotBitExtract)).operands(&[SUBGROUP, Argument(0), Argument(1)]).needs(&BALLOT),
    row("subgroupBallotBitCount", "u32(u32.4)", PLAIN, one(I::GroupNonUniformBallotBitCount)).operands(&[SUBGROUP, Immediate(0), Argument(0)]).needs(&BALLOT),
    row("subgroupBallotInclusiveBitCount", "u32(u32.4)", PLAIN, one(I::GroupNonUniformBallotBitCount)).operands(&[SUBGROUP, Immediate(1), Argument(0)]).needs(&BALLOT),
    row("subgroupBallotExclusiveBitCount", "u32(u32.4)", PLAIN, one(I::GroupNonUniformBallotBitCount)).operands(&[SUBGROUP, Immediate(2), Argument(0)]).needs(&BALLOT),
    row("subgroupBallotFindLSB", "u32(u32.4)", PLAIN, one(I::GroupNonUniformBallotFindLSB)).operands(&[SUBGROUP, Argument(0)]).needs(&BALLOT),
    row("subgroupBallotFindMSB", "u32(u32.4)", PLAIN, one(I::GroupNonUniformBallotFindMSB)).operands(&[SUBGROUP, Argument(0)]).needs(&BALLOT),
    row("subgroupShuffle", "G(G, u32)", ANY, one(I::GroupNonUniformShuffle)).operands(&[SUBGROUP, Argument(0), Argument(1)]).needs(&SHUFFLE),
    row("subgroupShuffleXor", "G(G, u32)", ANY, one(I::GroupNonUniformShuffleXor)).operands(&[SUBGROUP, Argument(0), Argument(1)]).needs(&SHUFFLE),
    row("subgroupShuffleUp", "G(G, u32)", ANY, one(I::GroupNonUniformShuffleUp)).operands(&[SUBGROUP, Argument(0), Argument(1)]).needs(&RELATIVE),
    row("subgroupShuffleDown", "G(G, u32)", ANY, one(I::GroupNonUniformShuffleDown)).operands(&[SUBGROUP, Argument(0), Argument(1)]).needs(&RELATIVE),
    row("subgroupRotate", "G(G, u32)", ANY, one(I::GroupNonUniformRotateKHR)).operands(&[SUBGROUP, Argument(0), Argument(1)]).needs(&ROTATE),
    row("subgroupClusteredRotate", "G(G, u32, const u32)", ANY, one(I::GroupNonUniformRotateKHR)).operands(&[SUBGROUP, Argument(0), Argument(1), Argument(2)]).needs(&ROTATE),
    row("subgroupAdd", "G(G)", NUMBERS, GROUP_ADD).operands(&[SUBGROUP, Immediate(0), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupInclusiveAdd", "G(G)", NUMBERS, GROUP_ADD).operands(&[SUBGROUP, Immediate(1), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupExclusiveAdd", "G(G)", NUMBERS, GROUP_ADD).operands(&[SUBGROUP, Immediate(2), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupClusteredAdd", "G(G, const u32)", NUMBERS, GROUP_ADD).operands(&[SUBGROUP, Immediate(3), Argument(0), Argument(1)]).needs(&CLUSTERED),
    row("subgroupMul", "G(G)", NUMBERS, GROUP_MUL).operands(&[SUBGROUP, Immediate(0), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupInclusiveMul", "G(G)", NUMBERS, GROUP_MUL).operands(&[SUBGROUP, Immediate(1), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupExclusiveMul", "G(G)", NUMBERS, GROUP_MUL).operands(&[SUBGROUP, Immediate(2), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupClusteredMul", "G(G, const u32)", NUMBERS, GROUP_MUL).operands(&[SUBGROUP, Immediate(3), Argument(0), Argument(1)]).needs(&CLUSTERED),
    row("subgroupMin", "G(G)", NUMBERS, GROUP_MIN).operands(&[SUBGROUP, Immediate(0), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupInclusiveMin", "G(G)", NUMBERS, GROUP_MIN).operands(&[SUBGROUP, Immediate(1), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupExclusiveMin", "G(G)", NUMBERS, GROUP_MIN).operands(&[SUBGROUP, Immediate(2), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupClusteredMin", "G(G, const u32)", NUMBERS, GROUP_MIN).operands(&[SUBGROUP, Immediate(3), Argument(0), Argument(1)]).needs(&CLUSTERED),
    row("subgroupMax", "G(G)", NUMBERS, GROUP_MAX).operands(&[SUBGROUP, Immediate(0), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupInclusiveMax", "G(G)", NUMBERS, GROUP_MAX).operands(&[SUBGROUP, Immediate(1), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupExclusiveMax", "G(G)", NUMBERS, GROUP_MAX).operands(&[SUBGROUP, Immediate(2), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupClusteredMax", "G(G, const u32)", NUMBERS, GROUP_MAX).operands(&[SUBGROUP, Immediate(3), Argument(0), Argument(1)]).needs(&CLUSTERED),
    row("subgroupAnd", "G(G)", LOGICAL, GROUP_AND).operands(&[SUBGROUP, Immediate(0), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupInclusiveAnd", "G(G)", LOGICAL, GROUP_AND).operands(&[SUBGROUP, Immediate(1), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupExclusiveAnd", "G(G)", LOGICAL, GROUP_AND).operands(&[SUBGROUP, Immediate(2), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupClusteredAnd", "G(G, const u32)", LOGICAL, GROUP_AND).operands(&[SUBGROUP, Immediate(3), Argument(0), Argument(1)]).needs(&CLUSTERED),
    row("subgroupOr", "G(G)", LOGICAL, GROUP_OR).operands(&[SUBGROUP, Immediate(0), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupInclusiveOr", "G(G)", LOGICAL, GROUP_OR).operands(&[SUBGROUP, Immediate(1), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupExclusiveOr", "G(G)", LOGICAL, GROUP_OR).operands(&[SUBGROUP, Immediate(2), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupClusteredOr", "G(G, const u32)", LOGICAL, GROUP_OR).operands(&[SUBGROUP, Immediate(3), Argument(0), Argument(1)]).needs(&CLUSTERED),
    row("subgroupXor", "G(G)", LOGICAL, GROUP_XOR).operands(&[SUBGROUP, Immediate(0), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupInclusiveXor", "G(G)", LOGICAL, GROUP_XOR).operands(&[SUBGROUP, Immediate(1), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupExclusiveXor", "G(G)", LOGICAL, GROUP_XOR).operands(&[SUBGROUP, Immediate(2), Argument(0)]).needs(&ARITHMETIC),
    row("subgroupClusteredXor", "G(G, const u32)", LOGICAL, GROUP_XOR).operands(&[SUBGROUP, Immediate(3), Argument(0), Argument(1)]).needs(&CLUSTERED),
    row("subgroupQuadBroadcast", "G(G, u32)", ANY, one(I::GroupNonUniformQuadBroadcast)).operands(&[SUBGROUP, Argument(0), Argument(1)]).needs(&QUAD),
    row("subgroupQuadSwapHorizontal", "G(G)", ANY, one(I::GroupNonUniformQuadSwap)).operands(&[SUBGROUP, Argument(0), Constant(0)]).needs(&QUAD),
    row("subgroupQuadSwapVertical", "G(G)", ANY, one(I::GroupNonUniformQuadSwap)).operands(&[SUBGROUP, Argument(0), Constant(1)]).needs(&QUAD),
    row("subgroupQuadSwapDiagonal", "G(G)", ANY, one(I::GroupNonUniformQuadSwap)).operands(&[SUBGROUP, Argument(0), Constant(2)]).needs(&QUAD),
    row("subgroupQuadAll", "bool(bool)", PLAIN, one(I::GroupNonUniformQuadAllKHR)).operands(&[Argument(0)]).needs(&QUAD_CONTROL),
    row("subgroupQuadAny", "bool(bool)", PLAIN, one(I::GroupNonUniformQuadAnyKHR)).operands(&[Argument(0)]).needs(&QUAD_CONTROL),
    row("anyInvocation", "bool(bool)", PLAIN, one(I::SubgroupAnyKHR)).needs(&GROUP_VOTE),
    row("allInvocations", "bool(bool)", PLAIN, one(I::SubgroupAllKHR)).needs(&GROUP_VOTE),
    row("allInvocationsEqual", "bool(bool)", PLAIN, one(I::SubgroupAllEqualKHR)).needs(&GROUP_VOTE),
    row("anyInvocationARB", "bool(bool)", PLAIN, one(I::SubgroupAnyKHR)).needs(&GROUP_VOTE_ARB),
    row("allInvocationsARB", "bool(bool)", PLAIN, one(I::SubgroupAllKHR)).needs(&GROUP_VOTE_ARB),
    row("allInvocationsEqualARB", "bool(bool)", PLAIN, one(I::SubgroupAllEqualKHR)).needs(&GROUP_VOTE_ARB),
    special("ballotARB", "u64(bool)", PLAIN, Special::Ballot64).needs(&BALLOT_ARB),
    row("readInvocationARB", "G(G, u32)", NUMBERS, one(I::SubgroupReadInvocationKHR)).needs(&BALLOT_ARB),
    row("readFirstInvocationARB", "G(G)", NUMBERS, one(I::SubgroupFirstInvocationKHR)).needs(&BALLOT_ARB),

    // Geometry, task, mesh and fragment shaders.
    row("EmitVertex", "void()", PLAIN, one(I::EmitVertex)).needs(&GEOMETRY),
    row("EndPrimitive", "void()", PLAIN, one(I::EndPrimitive)).needs(&GEOMETRY),
    row("EmitStreamVertex", "void(const i32)", PLAIN, one(I::EmitStreamVertex)).needs(&GEOMETRY),
    row("EndStreamPrimitive", "void(const i32)", PLAIN, one(I::EndStreamPrimitive)).needs(&GEOMETRY),
    row("SetMeshOutputsEXT", "void(u32, u32)", PLAIN, one(I::SetMeshOutputsEXT)).needs(&MESH),
    row("EmitMeshTasksEXT", "void(u32, u32, u32)", PLAIN, one(I::EmitMeshTasksEXT)).operands(&[Argument(0), Argument(1), Argument(2), TaskPayload]).needs(&TASK),
    row("helperInvocationEXT", "bool()", PLAIN, one(I::IsHelperInvocationEXT)).needs(&DEMOTE),
    row("writePackedPrimitiveIndices4x8NV", "void(u32, u32)", PLAIN, one(I::WritePackedPrimitiveIndices4x8NV)).needs(&MESH_NV),
    shape("colorAttachmentReadEXT", Lowering::Special(Special::AttachmentRead)).needs(&TILES),
    row("depthAttachmentReadEXT", "f32()", PLAIN, one(I::DepthAttachmentReadEXT)).needs(&TILES),
    row("depthAttachmentReadEXT", "f32(i32)", PLAIN, one(I::DepthAttachmentReadEXT)).needs(&TILES),
    row("stencilAttachmentReadEXT", "u32()", PLAIN, one(I::StencilAttachmentReadEXT)).needs(&TILES),
    row("stencilAttachmentReadEXT", "u32(i32)", PLAIN, one(I::StencilAttachmentReadEXT)).needs(&TILES),

    // Ray tracing.
    row("traceRayEXT", "void(accel, u32, u32, u32, u32, u32, f32.3, f32, f32.3, f32, const i32)", PLAIN, one(I::TraceRayKHR)).operands(&[Leading(10), payload(10)]).needs(&TRACING),
    row("reportIntersectionEXT", "bool(f32, u32)", PLAIN, one(I::ReportIntersectionKHR)).needs(&INTERSECTION),
    row("executeCallableEXT", "void(u32, const i32)", PLAIN, one(I::ExecuteCallableKHR)).operands(&[Argument(0), Located(1, StorageClass::CallableDataKHR)]).needs(&CALLING),
    row("traceRayMotionNV", "void(accel, u32, u32, u32, u32, u32, f32.3, f32, f32.3, f32, f32, const i32)", PLAIN, one(I::TraceRayMotionNV)).operands(&[Leading(11), payload(11)]).needs(&MOTION),
    row("traceNV", "void(accel, u32, u32, u32, u32, u32, f32.3, f32, f32.3, f32, const i32)", PLAIN, one(I::TraceNV)).needs(&TRACING_NV),
    row("reportIntersectionNV", "bool(f32, u32)", PLAIN, one(I::ReportIntersectionKHR)).needs(&INTERSECTION_NV),
    row("executeCallableNV", "void(u32, const i32)", PLAIN, one(I::ExecuteCallableNV)).needs(&CALLING_NV),
    row("ignoreIntersectionNV", "void()", PLAIN, one(I::IgnoreIntersectionNV)).needs(&ANY_HIT_NV),
    row("terminateRayNV", "void()", PLAIN, one(I::TerminateRayNV)).needs(&ANY_HIT_NV),
    row("rayQueryInitializeEXT", "void(ref query, accel, u32, u32, f32.3, f32, f32.3, f32)", PLAIN, one(I::RayQueryInitializeKHR)).needs(&QUERY),
    row("rayQueryTerminateEXT", "void(ref query)", PLAIN, one(I::RayQueryTerminateKHR)).needs(&QUERY),
    row("rayQueryGenerateIntersectionEXT", "void(ref query, f32)", PLAIN, one(I::RayQueryGenerateIntersectionKHR)).needs(&QUERY),
    row("rayQueryConfirmIntersectionEXT", "void(ref query)", PLAIN, one(I::RayQueryConfirmIntersectionKHR)).needs(&QUERY),
    row("rayQueryProceedEXT", "bool(ref query)", PLAIN, one(I::RayQueryProceedKHR)).needs(&QUERY),
    row("rayQueryGetRayTMinEXT", "f32(ref query)", PLAIN, one(I::RayQueryGetRayTMinKHR)).needs(&QUERY),
    row("rayQueryGetRayFlagsEXT", "u32(ref query)", PLAIN, one(I::RayQueryGetRayFlagsKHR)).needs(&QUERY),
    row("rayQueryGetWorldRayOriginEXT", "f32.3(ref query)", PLAIN, one(I::RayQueryGetWorldRayOriginKHR)).needs(&QUERY),
    row("rayQueryGetWorldRayDirectionEXT", "f32.3(ref query)", PLAIN, one(I::RayQueryGetWorldRayDirectionKHR)).needs(&QUERY),
    row("rayQueryGetIntersectionCandidateAABBOpaqueEXT", "bool(ref query)", PLAIN, one(I::RayQueryGetIntersectionCandidateAABBOpaqueKHR)).needs(&QUERY),
    row("rayQueryGetIntersectionTypeEXT", "u32(ref query, const bool)", PLAIN, one(I::RayQueryGetIntersectionTypeKHR)).operands(&[Argument(0), Flag(1)]).needs(&QUERY),
    row("rayQueryGetIntersectionTEXT", "f32(ref query, const bool)", PLAIN, one(I::RayQueryGetIntersectionTKHR)).operands(&[Argument(0), Flag(1)]).needs(&QUERY),
    row("rayQueryGetIntersectionInstanceCustomIndexEXT", "i32(ref query, const bool)", PLAIN, one(I::RayQueryGetIntersectionInstanceCustomIndexKHR)).operands(&[Argument(0), Flag(1)]).needs(&QUERY),
    row("rayQueryGetIntersectionInstanceIdEXT", "i32(ref query, const bool)", PLAIN, one(I::RayQueryGetIntersectionInstanceIdKHR)).operands(&[Argument(0), Flag(1)]).needs(&QUERY),
    row("rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT", "u32(ref query, const bool)", PLAIN, one(I::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR)).operands(&[Argument(0), Flag(1)]).needs(&QUERY),
    row("rayQueryGetIntersectionGeometryIndexEXT", "i32(ref query, const bool)", PLAIN, one(I::RayQueryGetIntersectionGeometryIndexKHR)).operands(&[Argument(0), Flag(1)]).needs(&QUERY),
    row("rayQueryGetIntersectionPrimitiveIndexEXT", "i32(ref query, const bool)", PLAIN, one(I::RayQueryGetIntersectionPrimitiveIndexKHR)).operands(&[Argument(0), Flag(1)]).needs(&QUERY),
    row("rayQueryGetIntersectionBarycentricsEXT", "f32.2(ref query, const bool)", PLAIN, one(I::RayQueryGetIntersectionBarycentricsKHR)).operands(&[Argument(0), Flag(1)]).needs(&QUERY),
    row("rayQueryGetIntersectionFrontFaceEXT", "bool(ref query, const bool)", PLAIN, one(I::RayQueryGetIntersectionFrontFaceKHR)).operands(&[Argument(0), Flag(1)]).needs(&QUERY),
    row("rayQueryGetIntersectionObjectRayDirectionEXT", "f32.3(ref query, const bool)", PLAIN, one(I::RayQueryGetIntersectionObjectRayDirectionKHR)).operands(&[Argument(0), Flag(1)]).needs(&QUERY),
    row("rayQueryGetIntersectionObjectRayOriginEXT", "f32.3(ref query, const bool)", PLAIN, one(I::RayQueryGetIntersectionObjectRayOriginKHR)).operands(&[Argument(0), Flag(1)]).needs(&QUERY),
    row("rayQueryGetIntersectionObjectToWorldEXT", "f32.43(ref query, const bool)", PLAIN, one(I::RayQueryGetIntersectionObjectToWorldKHR)).operands(&[Argument(0), Flag(1)]).needs(&QUERY),
    row("rayQueryGetIntersectionWorldToObjectEXT", "f32.43(ref query, const bool)", PLAIN, one(I::RayQueryGetIntersectionWorldToObjectKHR)).operands(&[Argument(0), Flag(1)]).needs(&QUERY),
    shape("rayQueryGetIntersectionTriangleVertexPositionsEXT", Lowering::Special(Special::Positions(I::RayQueryGetIntersectionTriangleVertexPositionsKHR))).needs(&POSITION_FETCH),

    // Hit objects, and the reordering of invocations.
    row("hitObjectRecordEmptyEXT", "void(ref hit)", PLAIN, one(I::HitObjectRecordEmptyEXT)).needs(&HIT_OBJECT),
    row("hitObjectRecordMissEXT", "void(ref hit, u32, u32, f32.3, f32, f32.3, f32)", PLAIN, one(I::HitObjectRecordMissEXT)).needs(&HIT_OBJECT),
    row("hitObjectRecordMissMotionEXT", "void(ref hit, u32, u32, f32.3, f32, f32.3, f32, f32)", PLAIN, one(I::HitObjectRecordMissMotionEXT)).needs(&HIT_OBJECT),
    row("hitObjectRecordFromQueryEXT", "void(ref hit, ref query, u32, const i32)", PLAIN, one(I::HitObjectRecordFromQueryEXT)).operands(&[Leading(3), attributes(3)]).needs(&HIT_OBJECT),
    row("hitObjectRecordFromQueryEXT", "void(ref hit, ref query, u32, const i32, u32)", PLAIN, one(I::HitObjectRecordFromQueryEXT)).operands(&[Leading(3), attributes(3), Argument(4)]).needs(&HIT_OBJECT),
    row("hitObjectSetShaderBindingTableRecordIndexEXT", "void(ref hit, u32)", PLAIN, one(I::HitObjectSetShaderBindingTableRecordIndexEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetAttributesEXT", "void(ref hit, const i32)", PLAIN, one(I::HitObjectGetAttributesEXT)).operands(&[Argument(0), attributes(1)]).needs(&HIT_OBJECT),
    row("hitObjectTraceRayEXT", "void(ref hit, accel, u32, u32, u32, u32, u32, f32.3, f32, f32.3, f32, const i32)", PLAIN, one(I::HitObjectTraceRayEXT)).operands(&[Leading(11), payload(11)]).needs(&HIT_OBJECT),
    row("hitObjectTraceRayMotionEXT", "void(ref hit, accel, u32, u32, u32, u32, u32, f32.3, f32, f32.3, f32, f32, const i32)", PLAIN, one(I::HitObjectTraceRayMotionEXT)).operands(&[Leading(12), payload(12)]).needs(&HIT_OBJECT),
    row("hitObjectExecuteShaderEXT", "void(ref hit, const i32)", PLAIN, one(I::HitObjectExecuteShaderEXT)).operands(&[Argument(0), payload(1)]).needs(&HIT_OBJECT),
    row("hitObjectReorderExecuteEXT", "void(ref hit, const i32)", PLAIN, one(I::HitObjectReorderExecuteShaderEXT)).operands(&[Leading(1), payload(1)]).needs(&REORDER),
    row("hitObjectReorderExecuteEXT", "void(ref hit, u32, u32, const i32)", PLAIN, one(I::HitObjectReorderExecuteShaderEXT)).operands(&[Leading(1), payload(3), Argument(1), Argument(2)]).needs(&REORDER),
    row("hitObjectTraceReorderExecuteEXT", "void(ref hit, accel, u32, u32, u32, u32, u32, f32.3, f32, f32.3, f32, const i32)", PLAIN, one(I::HitObjectTraceReorderExecuteEXT)).operands(&[Leading(11), payload(11)]).needs(&REORDER),
    row("hitObjectTraceReorderExecuteEXT", "void(ref hit, accel, u32, u32, u32, u32, u32, f32.3, f32, f32.3, f32, u32, u32, const i32)", PLAIN, one(I::HitObjectTraceReorderExecuteEXT)).operands(&[Leading(11), payload(13), Argument(11), Argument(12)]).needs(&REORDER),
    row("hitObjectTraceMotionReorderExecuteEXT", "void(ref hit, accel, u32, u32, u32, u32, u32, f32.3, f32, f32.3, f32, f32, const i32)", PLAIN, one(I::HitObjectTraceMotionReorderExecuteEXT)).operands(&[Leading(12), payload(12)]).needs(&REORDER),
    row("hitObjectTraceMotionReorderExecuteEXT", "void(ref hit, accel, u32, u32, u32, u32, u32, f32.3, f32, f32.3, f32, f32, u32, u32, const i32)", PLAIN, one(I::HitObjectTraceMotionReorderExecuteEXT)).operands(&[Leading(12), payload(14), Argument(12), Argument(13)]).needs(&REORDER),
    row("reorderThreadEXT", "void(u32, u32)", PLAIN, one(I::ReorderThreadWithHintEXT)).needs(&REORDER),
    row("reorderThreadEXT", "void(ref hit)", PLAIN, one(I::ReorderThreadWithHitObjectEXT)).needs(&REORDER),
    row("reorderThreadEXT", "void(ref hit, u32, u32)", PLAIN, one(I::ReorderThreadWithHitObjectEXT)).needs(&REORDER),
    row("hitObjectIsEmptyEXT", "bool(ref hit)", PLAIN, one(I::HitObjectIsEmptyEXT)).needs(&HIT_OBJECT),
    row("hitObjectIsHitEXT", "bool(ref hit)", PLAIN, one(I::HitObjectIsHitEXT)).needs(&HIT_OBJECT),
    row("hitObjectIsMissEXT", "bool(ref hit)", PLAIN, one(I::HitObjectIsMissEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetRayFlagsEXT", "u32(ref hit)", PLAIN, one(I::HitObjectGetRayFlagsEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetHitKindEXT", "u32(ref hit)", PLAIN, one(I::HitObjectGetHitKindEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetShaderBindingTableRecordIndexEXT", "u32(ref hit)", PLAIN, one(I::HitObjectGetShaderBindingTableRecordIndexEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetRayTMinEXT", "f32(ref hit)", PLAIN, one(I::HitObjectGetRayTMinEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetRayTMaxEXT", "f32(ref hit)", PLAIN, one(I::HitObjectGetRayTMaxEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetCurrentTimeEXT", "f32(ref hit)", PLAIN, one(I::HitObjectGetCurrentTimeEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetPrimitiveIndexEXT", "i32(ref hit)", PLAIN, one(I::HitObjectGetPrimitiveIndexEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetGeometryIndexEXT", "i32(ref hit)", PLAIN, one(I::HitObjectGetGeometryIndexEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetInstanceIdEXT", "i32(ref hit)", PLAIN, one(I::HitObjectGetInstanceIdEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetInstanceCustomIndexEXT", "i32(ref hit)", PLAIN, one(I::HitObjectGetInstanceCustomIndexEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetObjectRayOriginEXT", "f32.3(ref hit)", PLAIN, one(I::HitObjectGetObjectRayOriginEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetObjectRayDirectionEXT", "f32.3(ref hit)", PLAIN, one(I::HitObjectGetObjectRayDirectionEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetWorldRayOriginEXT", "f32.3(ref hit)", PLAIN, one(I::HitObjectGetWorldRayOriginEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetWorldRayDirectionEXT", "f32.3(ref hit)", PLAIN, one(I::HitObjectGetWorldRayDirectionEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetObjectToWorldEXT", "f32.43(ref hit)", PLAIN, one(I::HitObjectGetObjectToWorldEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetWorldToObjectEXT", "f32.43(ref hit)", PLAIN, one(I::HitObjectGetWorldToObjectEXT)).needs(&HIT_OBJECT),
    row("hitObjectGetShaderRecordBufferHandleEXT", "u32.2(ref hit)", PLAIN, one(I::HitObjectGetShaderRecordBufferHandleEXT)).needs(&HIT_OBJECT),
    shape("hitObjectGetIntersectionTriangleVertexPositionsEXT", Lowering::Special(Special::Positions(I::HitObjectGetIntersectionTriangleVertexPositionsEXT))).needs(&HIT_OBJECT),

    // Cooperative matrices and tensors.
    shape("coopMatLoad", Lowering::Special(Special::MatrixLoad)).needs(&COOPERATIVE),
    shape("coopMatStore", Lowering::Special(Special::MatrixStore)).needs(&COOPERATIVE),
    shape("coopMatMulAdd", Lowering::Special(Special::MatrixMulAdd)).needs(&COOPERATIVE),
    shape("coopMatLoadTensorNV", Lowering::Special(Special::MatrixLoadTensor)).needs(&TENSOR_MATRICES),
    shape("coopMatStoreTensorNV", Lowering::Special(Special::MatrixStoreTensor)).needs(&TENSOR_MATRICES),
    shape("coopMatReduceNV", Lowering::Special(Special::MatrixReduce)).needs(&TENSOR_MATRICES),
    shape("coopMatPerElementNV", Lowering::Special(Special::MatrixPerElement)).needs(&TENSOR_MATRICES),
    shape("coopMatTransposeNV", Lowering::Special(Special::MatrixTranspose)).needs(&TENSOR_MATRICES),
    addressing("createTensorLayoutNV", I::CreateTensorLayoutNV),
    addressing("setTensorLayoutDimensionNV", I::TensorLayoutSetDimensionNV),
    addressing("setTensorLayoutStrideNV", I::TensorLayoutSetStrideNV),
    addressing("setTensorLayoutBlockSizeNV", I::TensorLayoutSetBlockSizeNV),
    addressing("setTensorLayoutClampValueNV", I::TensorLayoutSetClampValueNV),
    addressing("sliceTensorLayoutNV", I::TensorLayoutSliceNV),
    addressing("createTensorViewNV", I::CreateTensorViewNV),
    addressing("setTensorViewDimensionsNV", I::TensorViewSetDimensionNV),
    addressing("setTensorViewStrideNV", I::TensorViewSetStrideNV),
    addressing("setTensorViewClipNV", I::TensorViewSetClipNV),
    shape("tensorReadARM", Lowering::Special(Special::TensorRead)).needs(&TENSORS),
    shape("tensorWriteARM", Lowering::Special(Special::TensorWrite)).needs(&TENSORS),
    shape("tensorSizeARM", Lowering::Special(Special::TensorSize)).needs(&TENSORS),

    // The rest.
    shape("debugPrintfEXT", Lowering::Special(Special::DebugPrintf)).needs(&PRINTF),
    row("clock2x32ARB", "u32.2()", PLAIN, one(I::ReadClockKHR)).operands(&[SUBGROUP]).needs(&CLOCK),
    row("clockARB", "u64()", PLAIN, one(I::ReadClockKHR)).operands(&[SUBGROUP]).needs(&CLOCK),
    row("clockRealtime2x32EXT", "u32.2()", PLAIN, one(I::ReadClockKHR)).operands(&[Constant(1)]).needs(&REALTIME),
    row("clockRealtimeEXT", "u64()", PLAIN, one(I::ReadClockKHR)).operands(&[Constant(1)]).needs(&REALTIME),
    row("assumeEXT", "void(bool)", PLAIN, one(I::AssumeTrueKHR)).needs(&EXPECT),
    row("expectEXT", "G(G, G)", LOGICAL, one(I::ExpectKHR)).needs(&EXPECT),
];
