//! Which conversions are implicit, and which of two is the better one when overloads compete.

use raddle_glsl_tables::availability::Extension::*;
use raddle_ir::{Scalar, Type};

use crate::context::Context;

/// The rank of an implicit conversion, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Distance {
    Exact,
    /// To the next usual type of the same kind, as from `float` to `double`.
    Promotion,
    Conversion,
    /// To `double`, from anything but `float`.
    Far,
}

/// How `from` converts to `to` without a constructor, if it does.
#[inline]
pub(crate) fn distance(cx: &Context, from: Type, to: Type) -> Option<Distance> {
    if from == to {
        return Some(Distance::Exact);
    }
    if (from.columns(), from.rows()) != (to.columns(), to.rows()) {
        return None;
    }
    scalar_distance(cx, from.component()?, to.component()?)
}

pub(crate) fn scalar_distance(cx: &Context, from: Scalar, to: Scalar) -> Option<Distance> {
    use Scalar::*;
    let distance = match (from, to) {
        _ if from == to => return Some(Distance::Exact),
        (Bool, _) | (_, Bool) => return None,
        // A compact float widens to the types that hold all its values, and nothing else becomes one.
        (BF16 | UE8M0, F16) => return None,
        (_, F32) if from.is_compact() => Distance::Promotion,
        (_, F16 | BF16) if from.is_compact() => Distance::Conversion,
        (_, F64) if from.is_compact() => Distance::Far,
        _ if to.is_compact() => return None,
        (F16, F32) | (F32, F64) | (I8 | U8 | I16 | U16, I32) => Distance::Promotion,
        (F16, F64) => Distance::Far,
        _ if from.is_float() || from.bits() > to.bits() => return None,
        (_, F64) => Distance::Far,
        _ if from.bits() < to.bits() || !to.is_signed() => Distance::Conversion,
        _ => return None,
    };
    let sized_types = EXT_shader_explicit_arithmetic_types.implies();
    let is_allowed = match (from, to) {
        _ if cx.version.es => {
            cx.has(EXT_shader_implicit_conversions)
                || sized_types.iter().any(|&extension| cx.has(extension))
        }
        (I32, U32) => cx.version.number >= 400 || cx.has(ARB_gpu_shader5),
        _ => true,
    };
    is_allowed.then_some(distance)
}

/// The integer type with this width and signedness.
pub(crate) fn integer_type(bits: u32, is_signed: bool) -> Scalar {
    let fits = |scalar: &Scalar| {
        scalar.is_int() && scalar.bits() == bits && scalar.is_signed() == is_signed
    };
    Scalar::ALL.into_iter().find(fits).unwrap_or(Scalar::U32)
}

/// The 32-bit type of the same kind as a number type: `float`, `int` or `uint`.
pub(crate) fn usual_type(scalar: Scalar) -> Scalar {
    if scalar.is_float() { Scalar::F32 } else { integer_type(32, scalar.is_signed()) }
}
