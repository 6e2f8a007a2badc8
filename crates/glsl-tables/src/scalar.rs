//! How GLSL spells each scalar type, and which extensions provide it.

use raddle_ir::Scalar;

use crate::availability::{Availability, Extension::*, NEVER};

/// A scalar type. A type may have two rows, and then the usual one comes first.
#[derive(Clone, Copy, Debug)]
pub struct ScalarName {
    /// Its name.
    pub name: &'static str,
    /// What stands before `vec` and `mat`.
    pub prefix: &'static str,
    /// The type.
    pub scalar: Scalar,
    /// Where these names exist. The first extension also lets a shader compute with the type.
    pub availability: Availability,
}

macro_rules! scalar_table {
    ($($name:literal $prefix:literal $scalar:ident $availability:expr;)*) => {
        &[$(ScalarName { name: $name, prefix: $prefix, scalar: Scalar::$scalar, availability: $availability },)*]
    };
}

const ALWAYS: Availability = Availability::ALWAYS;
const DOUBLE: Availability =
    Availability::since(400, NEVER).or_under(&[ARB_gpu_shader_fp64, ARB_vertex_attrib_64bit]);
const HALF: Availability = Availability::under(&[
    EXT_shader_explicit_arithmetic_types_float16,
    EXT_shader_16bit_storage,
    AMD_gpu_shader_half_float,
]);
const BYTE: Availability =
    Availability::under(&[EXT_shader_explicit_arithmetic_types_int8, EXT_shader_8bit_storage]);
const SHORT: Availability = Availability::under(&[
    EXT_shader_explicit_arithmetic_types_int16,
    EXT_shader_16bit_storage,
    AMD_gpu_shader_int16,
]);
const LONG: Availability =
    Availability::under(&[EXT_shader_explicit_arithmetic_types_int64, ARB_gpu_shader_int64]);
const SIZED: Availability = Availability::under(&[
    EXT_shader_explicit_arithmetic_types_int32,
    EXT_shader_explicit_arithmetic_types_float32,
]);

/// The scalar types.
pub static SCALARS: &[ScalarName] = scalar_table! {
    "float" "" F32 ALWAYS;
    "int" "i" I32 ALWAYS;
    "uint" "u" U32 ALWAYS;
    "bool" "b" Bool ALWAYS;
    "double" "d" F64 DOUBLE;
    "float16_t" "f16" F16 HALF;
    "int8_t" "i8" I8 BYTE;
    "uint8_t" "u8" U8 BYTE;
    "int16_t" "i16" I16 SHORT;
    "uint16_t" "u16" U16 SHORT;
    "int64_t" "i64" I64 LONG;
    "uint64_t" "u64" U64 LONG;
    "float32_t" "f32" F32 SIZED;
    "int32_t" "i32" I32 SIZED;
    "uint32_t" "u32" U32 SIZED;
    "float64_t" "f64" F64 Availability::under(&[EXT_shader_explicit_arithmetic_types_float64]);
    "bfloat16_t" "bf16" BF16 Availability::under(&[EXT_bfloat16]);
    "floate4m3_t" "fe4m3" E4M3 Availability::under(&[EXT_float_e4m3]);
    "floate5m2_t" "fe5m2" E5M2 Availability::under(&[EXT_float_e5m2]);
    "floate2m1_t" "fe2m1" E2M1 Availability::under(&[EXT_float_e2m1]);
    "floate2m3_t" "fe2m3" E2M3 Availability::under(&[EXT_float_e2m3]);
    "floate3m2_t" "fe3m2" E3M2 Availability::under(&[EXT_float_e3m2]);
    "floatue8m0_t" "fue8m0" UE8M0 Availability::under(&[EXT_float_ue8m0]);
    "floatmxint8_t" "fmxint8" MXInt8 Availability::under(&[EXT_float_mxint8]);
};

impl ScalarName {
    /// The usual row of `scalar`.
    pub fn of(scalar: Scalar) -> &'static Self {
        SCALARS.iter().find(|row| row.scalar == scalar).expect("each scalar has a row")
    }
}
