//! Statements on the numbers `a`, `b` and `c` of a type `T`, which `put` their results.
//!
//! Each runs for all pairs of `a` and `b` from a list. `V2` to `V4` are vectors of `T`, `BITS` is its width,
//! and `n` and `m` are numbers from 0 to `BITS`.

use raddle_ir::Scalar::{self, *};
use raddle_ir::eval::{from_f64, truncate};

use super::{Job, is_close, module};

/// The most scalars that a statement may put.
const SLOTS: usize = 24;
const INTEGERS: &[Scalar] = &[I8, U8, I16, U16, I32, U32, I64, U64];
const SIGNED: &[Scalar] = &[I8, I16, I32, I64];
const FLOATS: &[Scalar] = &[F16, F32, F64];
const ALL: &[Scalar] = &[I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64];

#[test]
fn integer_operators() {
    #[rustfmt::skip]
    check(INTEGERS, edges, 0.0, &[
        "put(a + b); put(a - b); put(a * b); put(-a); put(~a); put(a & b); put(a | b); put(a ^ b);",
        "put(a / b); put(a % b);",
        "put(a / T(1)); put(a / T(8)); put(a / T(7)); put(a / T(-3)); put(a % T(16)); put(a % T(-7));",
        "put(T(uint(a)) / T(uint(b))); put(T(100) % b);",
        "put(a << b); put(a >> b); put(a << n); put(a >> n); put(a << 5); put(a >> 7);",
        "put(a < b); put(a <= b); put(a > b); put(a >= b); put(a == b); put(a != b);",
        "put(min(a, b)); put(max(a, b)); put(clamp(a, min(b, c), max(b, c))); put(n < m ? a : b);",
        "put(bitCount(a)); put(findLSB(a)); put(findMSB(a));",
        "switch (int(a)) { case -1: put(1); case 0: put(2); break; case 127: case 2: put(3); break; default: put(4); }",
    ]);
    check(SIGNED, edges, 0.0, &["put(abs(a)); put(sign(a)); put(srem(a, b));"]);
    check(&[I64, U64], edges, 0.0, &["put(a << 32); put(a >> 32); put(a >> 45); put(a << 63);"]);
}

#[test]
fn bit_fields_and_wide_products() {
    #[rustfmt::skip]
    check(&[I32, U32], edges, 0.0, &[
        "if (n + m <= BITS) { put(bitfieldExtract(a, n, m)); put(bitfieldInsert(a, b, n, m)); }",
        "put(bitfieldExtract(a, 4, 9)); put(bitfieldExtract(a, 0, 32)); put(bitfieldReverse(a));",
        "uint carry; put(uaddCarry(uint(a), uint(b), carry)); put(carry);",
        "uint borrow; put(usubBorrow(uint(a), uint(b), borrow)); put(borrow);",
        "uint high, low; umulExtended(uint(a), uint(b), high, low); put(high); put(low);",
        "int high, low; imulExtended(int(a), int(b), high, low); put(high); put(low);",
        "put(dotPacked4x8EXT(a, b)); put(dotPacked4x8EXT(int(a), uint(b))); put(dotPacked4x8AccSatEXT(a, b, c));",
        "put(dotEXT(i16vec2(a, b), i16vec2(c, a))); put(dotAccSatEXT(u8vec4(a, b, c, n), u8vec4(b), uint(c)));",
    ]);
    #[rustfmt::skip]
    check(INTEGERS, edges, 0.0, &[
        "Pair p = smul(a, b), q = umul(a, b); put(p.low); put(p.high); put(q.high); put(reverse(a));",
    ]);
}

#[test]
fn conversions() {
    for &to in ALL {
        check(ALL, edges, 0.0, &[&format!("put({0}(a)); put({0}(a > b));", name(to))]);
    }
    #[rustfmt::skip]
    check(&[U64], edges, 0.0, &[
        "put(unpack32(a)); put(unpack16(a)); put(unpack16(uint(a))); put(unpack8(int(a))); put(unpack8(uint16_t(a)));",
        "put(pack64(uvec2(a, b))); put(pack64(i16vec4(a, b, c, n))); put(pack32(i8vec4(a, b, c, n))); put(pack16(u8vec2(a, b)));",
        "put(uint64BitsToDouble(a)); put(uintBitsToFloat(uint(a))); put(uint16BitsToFloat16(uint16_t(a)));",
        "put(packDouble2x32(uvec2(a, b))); put(unpackFloat2x16(uint(a))); put(unpackHalf2x16(uint(a)));",
        "put(unpackUnorm4x8(uint(a))); put(unpackSnorm4x8(uint(a))); put(unpackUnorm2x16(uint(a))); put(unpackSnorm2x16(uint(a)));",
        // The invocations between them try every code.
        "for (uint i = id; i < 65536; i += COUNT) if (unpackUnorm2x16(i).x != float(i) / 65535.0) put(i);",
        "put(unpackUnorm4x8(id).x); put(unpackSnorm4x8(id).x);",
    ]);
    #[rustfmt::skip]
    check(&[F32], edges, 0.0, &[
        "vec4 v = vec4(a, b, c, a / 7); put(packUnorm4x8(v)); put(packSnorm4x8(v)); put(packUnorm2x16(v.xw)); put(packSnorm2x16(v.xw));",
        "if (!isnan(a) && !isnan(b)) { put(packHalf2x16(vec2(a, b))); put(packFloat2x16(f16vec2(a, b))); }",
        "put(quantize(a));",
    ]);
}

#[test]
fn exact_float_functions() {
    #[rustfmt::skip]
    check(FLOATS, edges, 0.0, &[
        "put(a + b); put(a - b); put(a * b); put(a / b); put(-a); put(abs(a)); put(sqrt(a));",
        "put(floor(a)); put(ceil(a)); put(trunc(a)); put(round(a)); put(roundEven(a)); put(fract(a));",
        "put(a < b); put(a <= b); put(a > b); put(a >= b); put(a == b); put(a != b); put(isnan(a)); put(isinf(a));",
        "put(unordered_eq(a, b)); put(unordered_lt(a, b)); put(unordered_ge(a, b)); put(ordered_ne(a, b));",
        "if (a < b || a > b) { put(min(a, b)); put(max(a, b)); put(sign(a)); put(step(a, b)); }",
        "if (a != T(0)) { put(nmin(a, b)); put(nmax(a, b)); put(min(T(1), a)); put(clamp(a, T(0), T(1))); }",
        "T whole; put(modf(a, whole)); put(whole);",
        "int exponent; put(frexp(a, exponent)); put(exponent);",
        "put(ldexp(a, n - m)); put(ldexp(a, (n - m) * 9)); put(ldexp(a, (n - m) * 37)); put(ldexp(a, -130));",
        "V4 v = V4(a, b, c, 1); v[n] = T(5); put(v); put(V3(a, b, c)[m]);",
    ]);
    check(&[F32, F64], edges, 0.0, &["put(fma(a, b, c)); put(mod(a, b));"]);
}

#[test]
fn approximate_float_functions() {
    #[rustfmt::skip]
    let formulas = [
        "put(mix(a, b, c)); put(smoothstep(a, a + T(2), b)); put(inversesqrt(abs(a) + T(1))); put(frem(a, abs(b) + T(0.5)));",
        "V3 u = V3(a, b, c), v = V3(c, 1, a); put(dot(u, v)); put(length(u)); put(distance(u, v)); put(normalize(v)); put(cross(u, v));",
        "V2 u = V2(a, b), v = V2(0.5, -0.75); put(reflect(u, v)); put(faceforward(u, v, u)); put(refract(v, u, T(0.5)));",
        "M2 p = M2(a, b, c, 1); V2 v = V2(b, a); put(p * v); put(v * p); put((p * p)[1]); put(transpose(p)[0]); put(outerProduct(v, p[1])[1]);",
        "M4 p = M4(9); p[0][1] = a; p[2][3] = b; p[3][0] = c; p[1][2] = a; put(determinant(p)); put(inverse(p)[1]); put(inverse(M3(p))[2]);",
    ];
    check(&[F16], quarters, 2e-2, &formulas);
    check(&[F32], quarters, 1e-5, &formulas);
    check(&[F64], quarters, 1e-13, &formulas);
    #[rustfmt::skip]
    let library = [
        "put(sin(a)); put(cos(a)); put(tan(a / T(4))); put(asin(a / T(4))); put(acos(a / T(4))); put(atan(a)); put(atan(a, b + T(0.125)));",
        "put(sinh(a)); put(cosh(a)); put(tanh(a)); put(asinh(a)); put(acosh(abs(a) + T(1))); put(atanh(a / T(8)));",
        "put(exp(a)); put(exp2(a)); put(log(abs(a))); put(log2(abs(a))); put(pow(abs(a) + T(0.5), b)); put(radians(a)); put(degrees(a));",
    ];
    check(&[F16], quarters, 2e-3, &library);
    check(&[F32], quarters, 1e-5, &library);
}

#[test]
fn subgroup_operations() {
    let scans = |names: &[&str]| {
        let all = "put(subgroup@(a)); put(subgroupInclusive@(b)); put(subgroupExclusive@(b)); put(subgroupClustered@(b, 4));";
        let each = names.iter().map(|name| all.replace('@', name));
        format!("if (n % 3 != 0) {{ {} }}", each.collect::<String>())
    };
    check(
        INTEGERS,
        edges,
        0.0,
        &[&scans(&["Add", "Mul", "Min", "Max"]), &scans(&["And", "Or", "Xor"])],
    );
    check(FLOATS, quarters, f64::EPSILON, &[&scans(&["Add", "Min", "Max"])]);
    check(
        FLOATS,
        |ty| [0.5, -1.0, 1.0, 2.0].map(|it| from_f64(it, ty)).repeat(2),
        0.0,
        &[&scans(&["Mul"])],
    );
    #[rustfmt::skip]
    check(ALL, edges, 0.0, &[
        "put(subgroupBroadcast(b, 3)); put(subgroupShuffle(b, n & 15)); put(subgroupShuffleXor(b, 5)); put(subgroupRotate(b, 3)); \
         put(subgroupClusteredRotate(b, 1, 4)); put(subgroupQuadBroadcast(b, 2)); put(subgroupQuadSwapDiagonal(b)); \
         T up = subgroupShuffleUp(b, 2), down = subgroupShuffleDown(b, 3); put(id % 16 < 8 ? down : up);",
        "if (n % 3 != 0) { put(subgroupBroadcastFirst(b)); put(subgroupAllEqual(a)); put(subgroupAllEqual(V2(a, b))); }",
    ]);
    #[rustfmt::skip]
    check(&[U32], edges, 0.0, &[
        "if (n % 3 != 0) { put(subgroupElect()); put(subgroupAll(a < b)); put(subgroupAny(a < b)); put(subgroupBroadcastFirst(a < b)); \
         put(subgroupXor(a < b)); put(subgroupExclusiveAnd(a < b)); put(subgroupQuadAll(a < b)); put(subgroupQuadAny(a < b)); }",
        "if (n % 3 != 0) { uvec4 v = subgroupBallot(a < b); put(v); put(subgroupInverseBallot(v)); put(subgroupBallotBitExtract(v, n & 15)); \
         put(subgroupBallotBitCount(v)); put(subgroupBallotInclusiveBitCount(v)); put(subgroupBallotExclusiveBitCount(v)); \
         if (v.x != 0) { put(subgroupBallotFindLSB(v)); put(subgroupBallotFindMSB(v)); } }",
        "put(gl_SubgroupEqMask); put(gl_SubgroupGeMask); put(gl_SubgroupGtMask); put(gl_SubgroupLeMask); put(gl_SubgroupLtMask); \
         put(gl_SubgroupID); put(gl_NumSubgroups); put(gl_SubgroupSize); put(gl_SubgroupInvocationID);",
    ]);
}

#[test]
fn atomic_operations() {
    for place in ["cells[id]", "tile[gl_LocalInvocationIndex]"] {
        let steps = |names: &[&str]| {
            let step = |name| format!("{place} = a; put(atomic{name}({place}, b)); put({place});");
            names.iter().map(step).collect::<String>()
        };
        let scoped = format!(
            "atomicStore({place}, a, gl_ScopeDevice, 0, 0); put(atomicLoad({place}, gl_ScopeDevice, 0, 0));"
        );
        let swap = format!("{place} = a; put(atomicCompSwap({place}, b, c)); put({place});");
        let bits = steps(&["Add", "Min", "Max", "And", "Or", "Xor", "Exchange"]);
        check(&[I32, U32, I64, U64], edges, 0.0, &[&bits, &swap, &scoped]);
        let extremes =
            format!("if (a != b && !(isnan(a) && isnan(b))) {{ {} }}", steps(&["Min", "Max"]));
        check(&[F32, F64], edges, 0.0, &[&steps(&["Add", "Exchange"]), &extremes, &scoped]);
    }
    let crowded = "atomicAdd(tile[n % 3], a); atomicMax(tile[3], b); barrier(); put(tile[id % 4]);";
    check(&[U32, I64], edges, 0.0, &[crowded]);
}

/// The bits of 32 numbers at the edges of a type, and of the types that it converts to.
fn edges(ty: Scalar) -> Vec<u64> {
    if ty.is_float() {
        let two = |exponent| 2_f64.powi(exponent);
        #[rustfmt::skip]
        let numbers = [
            0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 0.1, 1.0 + two(-11) + two(-30), 127.9, -128.9, 255.5, 65504.0,
            65519.99999, -32769.0, two(-15), two(-24), -two(-140), two(31) - 0.5, -two(31), two(31), two(32) - 256.0,
            two(32), -12345678901234.5, two(63), -two(63), two(64), -3e38, 1e300, f64::INFINITY, f64::NEG_INFINITY, f64::NAN,
        ];
        return numbers.iter().map(|&it| from_f64(it, ty)).chain([3]).collect();
    }
    let top = 1_u64 << (ty.bits() - 1);
    #[rustfmt::skip]
    let numbers = [
        0, 1, 2, 3, 7, 31, 32, 33, 64, 127, 255, 65520, -1, -2, -7, -129, (1 << 24) + 1, (1 << 31) - 1, 1 << 31, (1 << 32) - 1,
        1 << 32, (1 << 53) + 1, (1 << 60) + (1 << 36) + 1, -(1 << 60) - (1 << 36) - 1, 0x1234_5678_9ABC_DEF1,
        -0x0FED_CBA9_8765_4321, 0x5555_5555_5555_5555, 0x0000_0003_8000_80FF_i64,
    ];
    let all = numbers.map(i64::cast_unsigned).into_iter().chain([top, top - 1, top + 1, top >> 1]);
    all.map(|bits| truncate(bits, ty)).collect()
}

/// The bits of floats that are small enough for sums to be exact, and for formulas to be accurate.
fn quarters(ty: Scalar) -> Vec<u64> {
    (-8..8).map(|step| from_f64(f64::from(2 * step + 1) / 4.0, ty)).collect()
}

fn name(ty: Scalar) -> String {
    let kind = if ty.is_float() { "float" } else { ["uint", "int"][usize::from(ty.is_signed())] };
    format!("{kind}{}_t", ty.bits())
}

/// The start of the names of its vectors and matrices.
fn prefix(ty: Scalar) -> String {
    format!("{}{}", &name(ty)[..1], ty.bits())
}

/// The functions that put a value, as a flag for floats and then 64 bits, and those that GLSL lacks.
fn library(ty: Scalar) -> String {
    let mut text = "void put(bool x) { results[slot++] = u64vec2(0, x); }\n".to_owned();
    for &ty in ALL {
        let (name, prefix) = (name(ty), prefix(ty));
        let bits = if ty.is_float() { "1, doubleBitsToUint64(double(x))" } else { "0, x" };
        text += &format!("void put({name} x) {{ results[slot++] = u64vec2({bits}); }}\n");
        for size in 2..=4 {
            let parts: String = (0..size).map(|index| format!("put(x[{index}]);")).collect();
            text += &format!("void put({prefix}vec{size} x) {{ {parts} }}\n");
        }
    }
    text + match ty.is_float() {
        true => {
            "spirv_instruction(id = 116) T quantize(T a);
            spirv_instruction(id = 140) T frem(T a, T b);
            spirv_instruction(id = 181) bool unordered_eq(T a, T b);
            spirv_instruction(id = 182) bool ordered_ne(T a, T b);
            spirv_instruction(id = 185) bool unordered_lt(T a, T b);
            spirv_instruction(id = 191) bool unordered_ge(T a, T b);
            spirv_instruction(set = \"GLSL.std.450\", id = 79) T nmin(T a, T b);
            spirv_instruction(set = \"GLSL.std.450\", id = 80) T nmax(T a, T b);"
        }
        false => {
            "struct Pair { T low, high; };
            spirv_instruction(id = 138) T srem(T a, T b);
            spirv_instruction(id = 151) Pair umul(T a, T b);
            spirv_instruction(id = 152) Pair smul(T a, T b);
            spirv_instruction(id = 204) T reverse(T a);"
        }
    }
}

fn check(types: &[Scalar], operands: fn(Scalar) -> Vec<u64>, tolerance: f64, statements: &[&str]) {
    for &ty in types {
        let operands = operands(ty);
        let (count, size) = (operands.len(), ty.bits() as usize / 8);
        let (name, prefix, bits, library) = (name(ty), prefix(ty), ty.bits(), library(ty));
        let shapes = |short: char, long: &'static str| {
            [2, 3, 4].map(|size| format!("#define {short}{size} {prefix}{long}{size}\n")).concat()
        };
        let (vectors, matrices) = (shapes('V', "vec"), shapes('M', "mat"));
        let invocations = count * count;
        let bytes = operands.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(size));
        let buffers =
            [bytes.collect(), vec![0; 16 * SLOTS * invocations], vec![0; size * invocations]];
        let job = Job::on_buffers(invocations as u32 / 32, buffers);

        for statement in statements {
            let module = module(&format!(
                "#define T {name}\n#define BITS {bits}\n#define COUNT {invocations}\n{vectors}{matrices}
                layout(local_size_x = 32) in;
                layout(binding = 0) readonly buffer Operands {{ T operands[{count}]; }};
                layout(binding = 1) buffer Results {{ u64vec2 results[]; }};
                layout(binding = 2) buffer Cells {{ T cells[]; }};
                shared T tile[32];
                uint slot;
                {library}
                void main() {{
                    uint id = gl_GlobalInvocationID.x;
                    slot = id * {SLOTS};
                    T a = operands[id / {count}], b = operands[id % {count}], c = operands[(id + id / {count} * 5 + 3) % {count}];
                    int n = int(id % (BITS + 1)), m = int(id / 7 % (BITS + 1));
                    {statement}
                }}"
            ));
            // Only the reader of SPIR-V gives the instructions that GLSL lacks their meaning.
            let words = raddle_spv::write(&module, &raddle_spv::Options::vulkan(3)).unwrap();
            job.compare(&raddle_spv::read(&words).unwrap().0, |target, found, expected| {
                let [found, expected] =
                    [found, expected].map(|it| it.as_ref().unwrap()[1].chunks(16));
                for (slot, pair) in found.zip(expected).enumerate() {
                    let [found, expected] =
                        [pair.0, pair.1].map(|it| u64::from_le_bytes(it[8..].try_into().unwrap()));
                    let [x, y] = [found, expected].map(f64::from_bits);
                    let id = slot / SLOTS;
                    assert!(
                        found == expected || pair.1[0] == 1 && is_close(x, y, tolerance),
                        "{statement}\n{name} on {target}, invocation {id}, a = {:#x}, b = {:#x}: \
                         result {} is {found:#x} ({x:e}), not {expected:#x} ({y:e})",
                        operands[id / count],
                        operands[id % count],
                        slot % SLOTS
                    );
                }
            });
        }
    }
}
