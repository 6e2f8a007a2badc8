//! The operators and built-in functions that programs are made of, as [templates](super::template).
//!
//! A template keeps its operands where the result is defined. Floats hold small whole numbers, so
//! that nothing rounds. A template that starts with `~` can leave that range, and its result is
//! brought back into it.

use raddle::ir::Scalar::{self, *};

use super::Level;

/// The type of the result, the scalars that `T` may be, and the template.
type Row = (&'static str, &'static [Scalar], &'static str);

/// What a program needs for some rows, besides their scalars.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Feature {
    None,
    Subgroups,
    Fragments,
}

/// The rows that give exact values, each list with the least level that allows it.
pub(super) const EXACT: &[(Level, Feature, &[Row])] = &[
    (Level::Specialized, Feature::None, ON_SPECIALIZATION_CONSTANTS),
    (Level::Constant, Feature::None, ARITHMETIC),
    (Level::Constant, Feature::None, BITS),
    (Level::Constant, Feature::None, LINEAR_ALGEBRA),
    (Level::Pure, Feature::None, NOT_FOLDED),
    (Level::Effects, Feature::None, EFFECTS),
    (Level::Structured, Feature::Subgroups, SUBGROUP),
    (Level::Uniform, Feature::Subgroups, WHOLE_SUBGROUP),
    (Level::Uniform, Feature::Fragments, DERIVATIVES),
];

/// The rows whose results round. They are stored and compared within a bound, and used no further.
pub(super) const ROUNDED: &[(Level, Feature, &[Row])] = &[
    (Level::Constant, Feature::None, TRANSCENDENTAL),
    (Level::Uniform, Feature::Fragments, INTERPOLATION),
];

pub(super) const ANY: &[Scalar] = &Scalar::ALL;
const NUMBERS: &[Scalar] = &[I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64];
pub(super) const INTEGERS: &[Scalar] = &[I8, U8, I16, U16, I32, U32, I64, U64];
const LOGICAL: &[Scalar] = &[Bool, I8, U8, I16, U16, I32, U32, I64, U64];
const SIGNED: &[Scalar] = &[I8, I16, I32, I64];
const WORDS: &[Scalar] = &[I32, U32];
const ATOMIC: &[Scalar] = &[I32, U32, I64, U64];
pub(super) const FLOATS: &[Scalar] = &[F16, F32, F64];
const SHORT_FLOATS: &[Scalar] = &[F16, F32];
const LONG_FLOATS: &[Scalar] = &[F32, F64];

#[rustfmt::skip]
const ON_SPECIALIZATION_CONSTANTS: &[Row] = &[
    ("T.n", INTEGERS, "({T.n} {? + - * & | ^} {T.e})"),
    ("T.n", INTEGERS, "({T.e} {? + - * & | ^} {T.n})"),
    ("T.n", INTEGERS, "({T.n} {? + - * & | ^} {T.e} {? + - * & | ^} {T.n})"),
    ("T.n", INTEGERS, "(({T.n} {? + - * & | ^} {literal T.n}) {? + - * & | ^} {literal T.e})"),
    ("T.n", INTEGERS, "({? - ~}{T.n})"),
    ("T.n", INTEGERS, "({T.n} / (({T.e} & {#7}) + {#1}))"),
    ("T.n", INTEGERS, "({T.n} / {=T}({? 1 2 3 8}))"),
    ("T.n", SIGNED, "({T.n} / {=T}({? -2 -3}))"),
    ("T.n", INTEGERS, "(({T.n} & {#127}) % (({T.e} & {#7}) + {#1}))"),
    ("T.n", INTEGERS, "({T.n} {? << >>} ({I.e} & {=I}({bits} - 1)))"),
    ("T.n", INTEGERS, "({T.n} {? << >>} ({0..64} % {bits}))"),
    ("T.n", INTEGERS, "{=T.n}({I.n})"),
    ("T.n", INTEGERS, "{=T.n}({bool.n})"),
    ("bool.n", INTEGERS, "{=bool.n}({T.n} & {#2})"),
    ("bool", INTEGERS, "({T} {? < <= > >= == !=} {T})"),
    ("bool", ANY, "({bool} {? ^^ == !=} {bool})"),
    ("bool", ANY, "(!{bool})"),
];

#[rustfmt::skip]
const ARITHMETIC: &[Row] = &[
    ("T.n", INTEGERS, "({T.n} {? + - * & | ^} {<T.e})"),
    ("T.n", INTEGERS, "({<T.e} {? + - * & | ^} {T.n})"),
    ("T.n", INTEGERS, "{=T.n}(abs({F.n}))"),
    ("T.n", SIGNED, "{=T.n}({F.n} * {=F}(0.25))"),
    ("T.n", FLOATS, "~({T.n} {? + - *} {<T.e})"),
    ("T.n", FLOATS, "~({T.e} {? + - *} {T.n})"),
    ("T.n", FLOATS, "~({T.n} - ({T.e} - {T.n}) * {T.e})"),
    ("T.n", FLOATS, "({? - +}{T.n})"),
    ("T.n", FLOATS, "{=T.n}({F.n})"),
    ("T.n", FLOATS, "{=T.n}({bool.n})"),
    ("T.n", FLOATS, "{=T.n}({I.n} & {=I}(15))"),
    ("T.n", FLOATS, "{=T.n}(({i32.n} & 15) - 7)"),
    ("T.n", &[I32, F16, F32, F64], "{? abs sign}({T.n})"),
    ("T.n", NUMBERS, "{? min max}({T.n}, {T.e})"),
    ("T.n", NUMBERS, "clamp({T.n}, {=T.e}({0..5}), {=T.e}({5..12}))"),
    ("T.n", ANY, "mix({T.n}, {T.n}, {bool.n})"),
    ("T.n", FLOATS, "~(mix({T.n}, {T.n}, {T.e} * {#0.25}) * {#4})"),
    ("T.n", FLOATS, "step({T.e}, {T.n})"),
    ("T.n", FLOATS, "{? floor ceil trunc roundEven}({T.n} * {#0.25})"),
    ("T.n", FLOATS, "round({T.n} * {#0.25} + {#0.125})"),
    ("T.n", FLOATS, "(fract({T.n} / {#4}) * {#4})"),
    ("T.n", FLOATS, "mod({T.n}, {=T.e}({? 2 4 -4 8}))"),
    ("T.n", FLOATS, "~fma({T.n}, {T.n}, {T.n})"),
    ("T.n", LONG_FLOATS, "~ldexp({T.n}, {i32.n} & 3)"),
    ("bool.n", FLOATS, "{=bool.n}({T.n})"),
    ("bool.n", FLOATS, "{? isnan isinf}({T.n})"),
    ("bool", FLOATS, "({T} {? < <= > >=} {<T})"),
    ("bool.v", NUMBERS, "{? lessThan lessThanEqual greaterThan greaterThanEqual}({T.v}, {T.v})"),
    ("bool.v", ANY, "{? equal notEqual}({T.v}, {T.v})"),
    ("bool.v", ANY, "not({bool.v})"),
    ("bool", ANY, "{? any all}({bool.v})"),
];

#[rustfmt::skip]
const BITS: &[Row] = &[
    ("T.n", WORDS, "bitfieldExtract({T.n}, {0..17}, {0..17})"),
    ("T.n", WORDS, "bitfieldExtract({T.n}, {i32} & 15, {i32} & 15)"),
    ("T.n", WORDS, "bitfieldInsert({T.n}, {T.n}, {0..17}, {i32} & 15)"),
    ("T.n", WORDS, "bitfieldReverse({T.n})"),
    ("i32.n", WORDS, "{? bitCount findLSB findMSB}({T.n})"),
    // Never a zero, which may have either sign: on lavapipe even as the result of `abs`.
    ("i32.n", ANY, "floatBitsToInt(abs({f32.n}) + 0.5)"),
    ("u32.n", ANY, "floatBitsToUint(abs({f32.n}) + 0.5)"),
    ("i64.n", ANY, "doubleBitsToInt64(abs({f64.n}) + 0.5)"),
    ("u64.n", ANY, "doubleBitsToUint64(abs({f64.n}) + 0.5)"),
    ("i16.n", ANY, "float16BitsToInt16(abs({f16.n}) + 0.5hf)"),
    ("u16.n", ANY, "float16BitsToUint16(abs({f16.n}) + 0.5hf)"),
    // These exponents and mantissas are those of 8 to 15.
    ("f32.n", ANY, "intBitsToFloat({i32.n} & 0x80700000 | 0x41000000)"),
    ("f32.n", ANY, "uintBitsToFloat({u32.n} & 0x80700000u | 0x41000000u)"),
    ("f64.n", ANY, "int64BitsToDouble({i64.n} & 0xEl << 48 | 0x402l << 52)"),
    ("f64.n", ANY, "uint64BitsToDouble({u64.n} & 0xEul << 48 | 0x402ul << 52)"),
    ("f16.n", ANY, "int16BitsToFloat16({i16.n} & 0x380s | 0x4800s)"),
    ("f16.n", ANY, "uint16BitsToFloat16({u16.n} & 0x8380us | 0x4800us)"),
    ("u32", ANY, "{? packUnorm2x16 packSnorm2x16}({f32.2} * 0.125 + 0.03125)"),
    ("u32", ANY, "{? packUnorm4x8 packSnorm4x8}({f32.4} * 0.125 + 0.03125)"),
    ("u32", ANY, "packHalf2x16({f32.2} + 0.5)"),
    ("f32.2", ANY, "unpackHalf2x16({u32} & 0x83808380u | 0x48004800u)"),
    ("u32", ANY, "packFloat2x16(abs({f16.2}) + 0.5hf)"),
    ("f16.2", ANY, "unpackFloat2x16({u32} & 0x83808380u | 0x48004800u)"),
    ("f64", ANY, "packDouble2x32(uvec2(0u, {u32} & 0x800E0000u | 0x40200000u))"),
    ("u32.2", ANY, "unpackDouble2x32(abs({f64}) + 0.5)"),
    ("i16", ANY, "pack16({i8.2})"),
    ("u16", ANY, "pack16({u8.2})"),
    ("i32", ANY, "pack32({i8.4})"),
    ("u32", ANY, "pack32({u8.4})"),
    ("i32", ANY, "{? pack32 packInt2x16}({i16.2})"),
    ("u32", ANY, "{? pack32 packUint2x16}({u16.2})"),
    ("i64", ANY, "{? pack64 packInt2x32}({i32.2})"),
    ("u64", ANY, "{? pack64 packUint2x32}({u32.2})"),
    ("i64", ANY, "{? pack64 packInt4x16}({i16.4})"),
    ("u64", ANY, "{? pack64 packUint4x16}({u16.4})"),
    ("i8.2", ANY, "unpack8({i16})"),
    ("u8.2", ANY, "unpack8({u16})"),
    ("i8.4", ANY, "unpack8({i32})"),
    ("u8.4", ANY, "unpack8({u32})"),
    ("i16.2", ANY, "{? unpack16 unpackInt2x16}({i32})"),
    ("u16.2", ANY, "{? unpack16 unpackUint2x16}({u32})"),
    ("i16.4", ANY, "{? unpack16 unpackInt4x16}({i64})"),
    ("u16.4", ANY, "{? unpack16 unpackUint4x16}({u64})"),
    ("i32.2", ANY, "{? unpack32 unpackInt2x32}({i64})"),
    ("u32.2", ANY, "{? unpack32 unpackUint2x32}({u64})"),
];

#[rustfmt::skip]
const LINEAR_ALGEBRA: &[Row] = &[
    ("T", FLOATS, "~dot({T.n}, {T.n})"),
    ("T.3", FLOATS, "~cross({T.3}, {T.3})"),
    ("T.n", FLOATS, "faceforward({T.n}, {T.n}, {T.n})"),
    ("T.n", FLOATS, "~reflect({T.n}, sign({T.n}))"),
    ("T", FLOATS, "~determinant({T.22})"),
    ("T", LONG_FLOATS, "~determinant({T.cc})"),
    ("T.v", FLOATS, "~({T.cv} * {T.c})"),
    ("T.c", FLOATS, "~({T.v} * {T.cv})"),
    ("T.cv", FLOATS, "~({T.kv} * {T.ck})"),
    ("T.cv", FLOATS, "~({T.cv} {? + -} {T.cv})"),
    ("T.cv", FLOATS, "~({T} {? + - *} {T.cv})"),
    ("T.cv", FLOATS, "~({T.cv} {? + - *} {T})"),
    ("T.cv", FLOATS, "~({T.cv} / {#0.5})"),
    ("T.cv", FLOATS, "~matrixCompMult({T.cv}, {T.cv})"),
    ("T.cv", FLOATS, "~outerProduct({T.v}, {T.c})"),
    ("T.cv", FLOATS, "(-{T.cv})"),
    ("T.cv", FLOATS, "transpose({T.vc})"),
    ("T.cv", FLOATS, "{=T.cv}({T.kj})"),
    ("T.cv", FLOATS, "{=T.cv}({F.cv})"),
    ("T.cv", FLOATS, "{=T.cv}({T})"),
    ("T.v", FLOATS, "{=T.v}({T.2c})"),
];

#[rustfmt::skip]
const NOT_FOLDED: &[Row] = &[
    // glslc folds these wrongly at widths other than 32 bits.
    ("T.n", SIGNED, "{? abs sign}({T.n} + {=T}(lane >> 8))"),
    ("i32", NUMBERS, "{literal T.v}.length()"),
];

#[rustfmt::skip]
const EFFECTS: &[Row] = &[
    ("T.n", INTEGERS, "({@T.n} {? += -= *= &= |= ^=} {<T.e})"),
    ("T.n", INTEGERS, "({@T.n} {? += -= *= &= |= ^=} {T.n})"),
    ("T.n", INTEGERS, "({@T.n} /= ({T.e} & {#7}) + {#1})"),
    ("T.n", INTEGERS, "({@T.n} {? <<= >>=} {I.e} & {=I}(7))"),
    ("T.n", INTEGERS, "({@T.n}{? ++ --})"),
    ("T.n", INTEGERS, "({? ++ --}{@T.n})"),
    ("T.n", FLOATS, "(modf({T.n} * {#0.25}, {out T.n}) * {#4})"),
    ("T.n", LONG_FLOATS, "(frexp({T.n}, {out i32.n}) * {#16})"),
    ("u32.n", ANY, "{? uaddCarry usubBorrow}({u32.n}, {u32.n}, {out u32.n})"),
    // Two outputs must not overlap, as they may be written in any order.
    ("u32", ANY, "(umulExtended({u32}, {u32}, {out u32}, spare), spare)"),
    ("i32.3", ANY, "(imulExtended({i32.3}, {i32.3}, spares, {out i32.3}), spares)"),
    ("T", ATOMIC, "atomic{? Add Min Max And Or Xor Exchange}({atomic T}, {T})"),
    ("T", ATOMIC, "atomicCompSwap({atomic T}, {T} & {#1}, {T})"),
    ("T", WORDS, "atomicLoad({atomic T}, gl_ScopeInvocation, 0, gl_SemanticsRelaxed)"),
    ("u32", WORDS, "(atomicStore({atomic T}, {T}, gl_ScopeInvocation, 0, gl_SemanticsRelaxed), hash)"),
];

#[rustfmt::skip]
const SUBGROUP: &[Row] = &[
    ("bool", ANY, "subgroupElect()"),
    ("bool", ANY, "subgroup{? All Any}({bool})"),
    ("bool", LOGICAL, "subgroupAllEqual({T.n})"),
    ("bool", ANY, "{? anyInvocation allInvocations allInvocationsEqual}({bool})"),
    ("u32.4", ANY, "subgroupBallot({bool})"),
    ("bool", ANY, "subgroupInverseBallot(subgroupBallot({bool}))"),
    ("bool", ANY, "subgroupBallotBitExtract({u32.4}, {u32} & 3u)"),
    ("u32", ANY, "subgroupBallot{? BitCount InclusiveBitCount ExclusiveBitCount}(subgroupBallot({bool}))"),
    ("u32", ANY, "subgroupBallot{? FindLSB FindMSB}({u32.4} & 15u | 4u)"),
    ("T.n", ANY, "subgroupBroadcastFirst({T.n})"),
    ("T.n", NUMBERS, "~subgroup{? Add InclusiveAdd ExclusiveAdd Min Max InclusiveMin InclusiveMax}({T.n})"),
    ("T.n", NUMBERS, "clamp(subgroupExclusive{? Min Max}({T.n}), {#0}, {#15})"),
    ("T.n", INTEGERS, "subgroup{? Mul InclusiveMul ExclusiveMul}({T.n} | {#1})"),
    ("T.n", FLOATS, "subgroup{? Mul InclusiveMul ExclusiveMul}(sign({T.n}))"),
    ("T.n", LOGICAL, "subgroup{? And Or Xor}({T.n})"),
    ("T.n", LOGICAL, "subgroup{? Inclusive Exclusive}{? And Or Xor}({T.n})"),
    ("T.n", NUMBERS, "~subgroupClustered{? Add Min Max}({T.n}, {? 1u 2u 4u})"),
    ("T.n", INTEGERS, "subgroupClustered{? Mul And Or Xor}({T.n}, {? 2u 4u})"),
];

/// These read other invocations, which must be running. A subgroup has at least four.
#[rustfmt::skip]
const WHOLE_SUBGROUP: &[Row] = &[
    ("T.n", ANY, "subgroup{? Broadcast QuadBroadcast}({T.n}, {0..4}u)"),
    ("T.n", ANY, "subgroup{? Shuffle ShuffleXor}({T.n}, {u32} & 3u)"),
    ("T.n", ANY, "mix({literal T.n}, subgroupShuffleUp({T.n}, 1u), {=bool.n}(lane % 4u > 0u))"),
    ("T.n", ANY, "mix({literal T.n}, subgroupShuffleDown({T.n}, 2u), {=bool.n}(lane % 4u < 2u))"),
    ("T.n", ANY, "subgroupQuadSwap{? Horizontal Vertical Diagonal}({T.n})"),
    ("u32", ANY, "(subgroup{? Barrier MemoryBarrier MemoryBarrierBuffer MemoryBarrierImage MemoryBarrierShared}(), hash)"),
    ("u32", ANY, "(gl_SubgroupInvocationID + gl_Subgroup{? Eq Ge Gt Le Lt}Mask.x % 256u)"),
];

#[rustfmt::skip]
const DERIVATIVES: &[Row] = &[
    ("f32.n", ANY, "~{? dFdx dFdy fwidth}({f32.n})"),
    ("f32.n", ANY, "~{? dFdx dFdy fwidth}{? Fine Coarse}({f32.n})"),
];

#[rustfmt::skip]
const TRANSCENDENTAL: &[Row] = &[
    ("T.n", SHORT_FLOATS, "{? radians degrees atan asinh}({T.n})"),
    ("T.n", SHORT_FLOATS, "{? sin cos sinh cosh tanh exp exp2}({T.n} / {#5})"),
    ("T.n", SHORT_FLOATS, "{? tan asin acos atanh}({T.n} / {#17})"),
    ("T.n", SHORT_FLOATS, "{? log log2 acosh}(abs({T.n}) + {#1.5})"),
    ("T.n", SHORT_FLOATS, "atan({T.n} + {#0.5}, {T.n} + {#0.5})"),
    ("T.n", SHORT_FLOATS, "pow(abs({T.n}) + {#0.5}, {T.n} / {#8})"),
    ("T.n", FLOATS, "{? sqrt inversesqrt}(abs({T.n}) + {#0.5})"),
    ("T.n", FLOATS, "({T.n} / ({T.e} + {#0.5}))"),
    ("T.n", FLOATS, "smoothstep({T.e} - {#16}, {T.e} + {#16}, {T.n})"),
    ("T.n", FLOATS, "normalize({T.n} + {#0.5})"),
    ("T.n", FLOATS, "refract(normalize({T.n} + {#0.5}), normalize({T.n} + {#0.5}), {#0.75})"),
    ("T", FLOATS, "length({T.n})"),
    ("T", FLOATS, "distance({T.n}, {T.n})"),
    ("T.c", LONG_FLOATS, "(inverse({T.cc} / {#16} + {=T.cc}(5))[{0..2}] * {#16})"),
    ("f32.2", ANY, "{? unpackUnorm2x16 unpackSnorm2x16}({u32})"),
    ("f32.4", ANY, "{? unpackUnorm4x8 unpackSnorm4x8}({u32})"),
];

#[rustfmt::skip]
const INTERPOLATION: &[Row] = &[
    ("f32.2", ANY, "interpolateAtCentroid(corner)"),
    ("f32", ANY, "interpolateAtSample(corner.{? x y}, 0)"),
    ("f32.2", ANY, "interpolateAtOffset(corner, {f32.2} / 32.0)"),
];
