//! The intrinsics that are functions of numbers: GLSL's built-in functions, matrix products, bit
//! manipulation and packing.

use raddle_ir::Intrinsic::{self, *};
use raddle_ir::Scalar::{self, F16, F64, U32};
use raddle_ir::dispatch::Channel;
use raddle_ir::intrinsic::Real;
use raddle_ir::{Alu, Math, Op, Type};
use smallvec::smallvec;

use super::texel::{decode, encode, stored_as};
use crate::number::{Number, Numbers, reinterpret};

/// The least half that is not subnormal.
const LEAST_NORMAL_HALF: f64 = 1.0 / 16384.0;

/// The components of the result of a pure intrinsic, if it is such a function and its operands suit it.
///
/// `result` has the types of the result's components, and `first` is the type of the first operand.
pub(super) fn expand<'a>(
    intrinsic: Intrinsic,
    result: &[Scalar],
    first: Type,
    args: &[Numbers<'a>],
) -> Option<Numbers<'a>> {
    let (a, &to) = (args.first().filter(|a| !a.is_empty())?, result.first()?);
    let each =
        |f: &dyn Fn(Number<'a>) -> Number<'a>| a.iter().map(|&x| f(x)).collect::<Numbers<'a>>();
    let pack = |channel| reinterpret(&each(&|x| encode(channel, x)), to);
    let unpack = |channel| {
        reinterpret(a, stored_as(channel)).into_iter().map(|bits| decode(channel, bits)).collect()
    };
    Some(match intrinsic {
        Any => smallvec![a.iter().copied().reduce(|x, y| x | y)?],
        All => smallvec![a.iter().copied().reduce(|x, y| x & y)?],
        ExpectKHR => a.clone(),
        VectorExtractDynamic => smallvec![args[1][0].to_index().pick(a)],
        VectorInsertDynamic => {
            let index = args[2][0].to_index().min(first.rows() - 1);
            (0..).zip(a).map(|(at, old)| old.unless(index.equals(at), args[1][0])).collect()
        }

        PackUnorm4x8 => pack(Channel::Unorm8),
        PackSnorm4x8 => pack(Channel::Snorm8),
        PackUnorm2x16 => pack(Channel::Unorm16),
        PackSnorm2x16 => pack(Channel::Snorm16),
        PackHalf2x16 => pack(Channel::Float16),
        UnpackUnorm4x8 => unpack(Channel::Unorm8),
        UnpackSnorm4x8 => unpack(Channel::Snorm8),
        UnpackUnorm2x16 => unpack(Channel::Unorm16),
        UnpackSnorm2x16 => unpack(Channel::Snorm16),
        UnpackHalf2x16 => unpack(Channel::Float16),
        PackDouble2x32 | UnpackDouble2x32 => reinterpret(a, to),

        SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => {
            smallvec![integer_dot(intrinsic, to, args)?]
        }
        ModfStruct | FrexpStruct | IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
            let b = args.last().filter(|b| b.len() == a.len())?;
            let pairs =
                a.iter().zip(b).map(|(&x, &y)| two_results(intrinsic, *result.last()?, x, y));
            let pairs: Vec<_> = pairs.collect::<Option<_>>()?;
            (0..2).flat_map(|member| pairs.iter().map(move |pair| pair[member])).collect()
        }
        _ => match intrinsic.vector_formula(first, args) {
            Some(numbers) => numbers,
            None => {
                (0..a.len()).map(|at| component(intrinsic, to, args, at)).collect::<Option<_>>()?
            }
        },
    })
}

/// One component of a function that works on each by itself. A scalar operand serves them all.
fn component<'a>(
    intrinsic: Intrinsic,
    to: Scalar,
    args: &[Numbers<'a>],
    at: usize,
) -> Option<Number<'a>> {
    let operand = |index: usize| {
        let numbers = &args[index.min(args.len() - 1)];
        numbers.get(at).or(numbers.first()).copied()
    };
    let operands = [operand(0)?, operand(1)?, operand(2)?, operand(3)?];
    match operands[0].scalar {
        scalar if scalar.is_float() => of_floats(intrinsic, operands),
        _ => Some(of_integers(intrinsic, operands)?.to(to)),
    }
}

fn of_floats(intrinsic: Intrinsic, [a, b, c, _]: [Number<'_>; 4]) -> Option<Number<'_>> {
    let math = |math: Math, args: &[Number<'_>]| a.emitter.op(Op::Math(math), a.scalar, args);
    let one = || a.constant(1.0);
    Some(match intrinsic {
        Ldexp => a.ldexp(b),
        // The verifier does not check the operands of all of these.
        _ if b.scalar != a.scalar => return None,
        // A product that fused into these would make them disagree with `floor`.
        Fract | FMod => a.emitter.precise_if(true, || intrinsic.scalar_formula(a, b, c))?,
        Radians | Degrees | FMix | SmoothStep => intrinsic.scalar_formula(a, b, c)?,
        Round => a.unary(Alu::RoundEven),
        FSign => a.constant(0.0).unless(a.gt(0.0), 1.0).unless(a.lt(0.0), -1.0),
        InverseSqrt => one() / a.sqrt(),
        FmaKHR => a.mul_add(b, c),
        Step => one().unless(b.lt(a), 0.0),
        FMin => extreme_of(Alu::FMin, a, b),
        FMax => extreme_of(Alu::FMax, a, b),
        FClamp => a.clamp(b, c),
        NMin => a.min(b).unless(b.is_nan(), a),
        NMax => a.max(b).unless(b.is_nan(), a),
        NClamp => {
            let raised = a.max(b).unless(b.is_nan(), a);
            raised.min(c).unless(c.is_nan(), raised)
        }
        IsNan => a.is_nan(),
        IsInf => a.rounded().abs().equals(f64::INFINITY),
        FOrdNotEqual => a.lt(b) | a.gt(b),
        FUnordEqual => !(a.lt(b) | a.gt(b)),
        FUnordLessThan => !a.ge(b),
        FUnordLessThanEqual => !a.gt(b),
        FUnordGreaterThan => !a.le(b),
        FUnordGreaterThanEqual => !a.lt(b),
        FRem if a.scalar == F64 => (-b).mul_add((a / b).unary(Alu::Trunc), a),

        // The math library has no doubles.
        _ if a.scalar == F64 => return None,
        QuantizeToF16 => {
            let half = a.to(F16).to(a.scalar);
            half.unless(half.abs().lt(LEAST_NORMAL_HALF), half.signed_zero())
        }
        FRem => math(Math::Rem, &[a, b]),
        Pow => math(Math::Pow, &[a, b]),
        Atan2 => math(Math::Atan2, &[a, b]),
        Sin => math(Math::Sin, &[a]),
        Cos => math(Math::Cos, &[a]),
        Tan => math(Math::Tan, &[a]),
        Asin => math(Math::Asin, &[a]),
        Acos => math(Math::Acos, &[a]),
        Atan => math(Math::Atan, &[a]),
        Sinh => math(Math::Sinh, &[a]),
        Cosh => math(Math::Cosh, &[a]),
        Tanh => math(Math::Tanh, &[a]),
        Exp => math(Math::Exp, &[a]),
        Exp2 => math(Math::Exp2, &[a]),
        Log => math(Math::Log, &[a]),
        Log2 => math(Math::Log2, &[a]),
        // Vulkan takes the accuracy of these three from these formulas.
        Asinh => math(Math::CopySign, &[math(Math::Log, &[a.abs() + a.mul_add(a, 1.0).sqrt()]), a]),
        Acosh => math(Math::Log, &[a + a.mul_add(a, -1.0).sqrt()]),
        Atanh => math(Math::Log, &[(a + 1.0) / (one() - a)]) * 0.5,
        _ => return None,
    })
}

/// A minimum or a maximum. GLSL leaves open what a NaN gives, but GPUs ignore it, and so does the
/// instruction if it is the first operand. So a literal goes second.
fn extreme_of<'a>(alu: Alu, a: Number<'a>, b: Number<'a>) -> Number<'a> {
    if a.literal().is_some() { b.binary(alu, a) } else { a.binary(alu, b) }
}

fn of_integers(intrinsic: Intrinsic, [a, b, c, d]: [Number<'_>; 4]) -> Option<Number<'_>> {
    Some(match intrinsic {
        SSign => a.signed().clamp(-1, 1),
        SClamp => a.signed().clamp(b, c),
        UClamp => a.unsigned().clamp(b, c),
        BitCount => a.count_ones(),
        BitReverse => a.reverse_bits(),
        FindILsb => a.lowest_one(),
        FindUMsb => a.highest_one(),
        FindSMsb => (a ^ (a.signed() >> (a.scalar.bits() - 1))).highest_one(),
        BitFieldUExtract => a.unsigned().extract_field(b.to(U32), c.to(U32)),
        BitFieldSExtract => a.signed().extract_field(b.to(U32), c.to(U32)),
        BitFieldInsert => a.insert_field(b, c.to(U32), d.to(U32)),
        _ => return None,
    })
}

/// One component of both members of a result that is a struct. The second member has the type `last`.
fn two_results<'a>(
    intrinsic: Intrinsic,
    last: Scalar,
    a: Number<'a>,
    b: Number<'a>,
) -> Option<[Number<'a>; 2]> {
    let are_integers = a.scalar.is_int() && a.unsigned().scalar == b.unsigned().scalar;
    Some(match intrinsic {
        ModfStruct if a.scalar.is_float() => {
            let whole = a.unary(Alu::Trunc);
            let rest = a.emitter.precise_if(true, || a - whole);
            // A whole number, even an infinite one, leaves a zero of its sign.
            [rest.unless(a.equals(whole), a.signed_zero()), whole]
        }
        FrexpStruct if a.scalar.is_float() && last.is_int() => {
            let [fraction, exponent] = a.frexp();
            [fraction, exponent.to(last)]
        }
        IAddCarry if are_integers => {
            let sum = a.unsigned() + b;
            [sum, sum.lt(b).to(a.scalar)]
        }
        ISubBorrow if are_integers => [a - b, a.unsigned().lt(b).to(a.scalar)],
        UMulExtended if are_integers => [a * b, a.unsigned().mul_high(b)],
        SMulExtended if are_integers => [a * b, a.signed().mul_high(b)],
        _ => return None,
    })
}

/// A dot product of integer vectors, or of words that hold four bytes each.
fn integer_dot<'a>(intrinsic: Intrinsic, to: Scalar, args: &[Numbers<'a>]) -> Option<Number<'a>> {
    let are_signed = match intrinsic {
        SDot | SDotAccSat => [true, true],
        SUDot | SUDotAccSat => [true, false],
        _ => [false, false],
    };
    let to = Some(to.with_sign(are_signed[0])).filter(|to| to.is_int())?;
    let factors = |index: usize| {
        let numbers =
            args.get(index).filter(|numbers| numbers.iter().all(|it| it.scalar.is_int()))?;
        let numbers =
            if numbers.len() == 1 { reinterpret(numbers, Scalar::U8) } else { numbers.clone() };
        Some(
            numbers
                .into_iter()
                .map(move |it| it.retyped(it.scalar.with_sign(are_signed[index])).to(to)),
        )
    };
    let sum = factors(0)?.zip(factors(1)?).map(|(x, y)| x * y).reduce(|sum, term| sum + term)?;
    match intrinsic {
        SDot | UDot | SUDot => Some(sum),
        _ => Some(sum.saturating_add(args.get(2)?.first()?.to(to))),
    }
}
