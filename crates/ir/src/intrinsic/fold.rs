//! The results of arithmetic and of pure intrinsics on constant scalars, vectors and matrices.
//!
//! GLSL requires built-in functions of constants to be constant. One that GLSL defines by a formula
//! is computed by that formula, with each step rounded to the operands' type as it is at run time.
//! More precision would be allowed, but `mod(1.0, 0.1)` would then be 0.1 here and 0 there. The
//! other functions come from `libm`, so that every machine writes the same bytes, and round once.

mod float;

use smallvec::SmallVec;

use super::Intrinsic::{self, *};
use super::Real;
use crate::eval::{self, from_f64, to_f64, to_i64, truncate};
use crate::{Alu, Op, Scalar, Type};
use float::Float;

/// The bits of each component of a scalar, vector or matrix, column by column.
pub type Components = SmallVec<[u64; 4]>;

type Floats = SmallVec<[Float; 4]>;

impl Op {
    /// The result for constant operands of numeric types, if the operation folds.
    pub fn fold(self, ty: Type, args: &[(Type, Components)]) -> Option<Components> {
        let result = ty.component()?;
        let first = args.first()?.0.component()?;
        Some(match self {
            Self::Alu(Alu::Bitcast) if first.bits().min(result.bits()) < 8 => return None,
            Self::Alu(Alu::Bitcast) => {
                let bytes =
                    |bits: &u64| bits.to_le_bytes().into_iter().take(first.bits() as usize / 8);
                let bytes: SmallVec<[u8; 32]> = args[0].1.iter().flat_map(bytes).collect();
                let join = |bytes: &[u8]| {
                    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
                };
                bytes.chunks(result.bits() as usize / 8).map(join).collect()
            }
            // A select may choose between matrices.
            Self::Alu(alu) => (0..(ty.columns() * ty.rows()) as usize)
                .map(|at| {
                    let operand =
                        |index| args.get(index).map_or(0, |arg: &(_, _)| component(&arg.1, at));
                    eval::alu(alu, result, first, std::array::from_fn(operand))
                })
                .collect(),
            Self::Shuffle => {
                let both = || args[0].1.iter().chain(&args[1].1).copied();
                args[2..]
                    .iter()
                    .map(|(_, index)| both().nth(index[0] as usize))
                    .collect::<Option<_>>()?
            }
            Self::Intrinsic(intrinsic) => intrinsic.fold(ty, args)?,
            _ => return None,
        })
    }
}

/// A scalar operand, such as a condition or an offset, serves every component.
fn component(bits: &Components, index: usize) -> u64 {
    bits[index.min(bits.len() - 1)]
}

impl Intrinsic {
    /// One component of the result, for an intrinsic that works component by component. The first
    /// operand is a `ty`, and so are the others if that is a float. Unused operands are ignored.
    pub fn fold_component(self, result: Scalar, ty: Scalar, operands: [u64; 4]) -> Option<u64> {
        if !ty.is_float() {
            return Some(truncate(self.fold_integer(ty, operands)?, result));
        }
        let [a, b, c, _] = operands.map(|bits| Float::new(to_f64(bits, ty), ty));
        Some(from_f64(self.fold_formula(a, b, c)?.value(), result))
    }

    fn fold(self, result: Type, args: &[(Type, Components)]) -> Option<Components> {
        let to = result.component()?;
        let (first, bits) = args.first()?;
        let from = first.component()?;
        if !from.is_float() {
            return self.fold_integers(result, from, args);
        }
        let decode = |(ty, bits): &(Type, Components)| {
            let scalar = ty.component().unwrap_or(from);
            let number = |&bits| match scalar.is_float() {
                true => Float::new(to_f64(bits, scalar), scalar),
                false => Float::new(to_i64(bits, scalar) as f64, Scalar::F64),
            };
            bits.iter().map(number).collect()
        };
        let args: SmallVec<[Floats; 3]> = args.iter().map(decode).collect();
        let values = || args[0].iter().map(|x| x.value());
        let pack = |scale: f64, low: f64| {
            let width = 32 / bits.len();
            let scaled = values().map(|x| Float::new(x.clamp(low, 1.0) * scale, from).value());
            let fields = scaled.map(|x| x.round_ties_even() as i64 as u64 & ((1 << width) - 1));
            [fields.rfold(0, |packed, field| packed << width | field)].into_iter().collect()
        };
        Some(match self {
            IsNan => values().map(|x| x.is_nan().into()).collect(),
            IsInf => values().map(|x| x.is_infinite().into()).collect(),
            PackUnorm4x8 => pack(255.0, 0.0),
            PackSnorm4x8 => pack(127.0, -1.0),
            PackUnorm2x16 => pack(65535.0, 0.0),
            PackSnorm2x16 => pack(32767.0, -1.0),
            PackHalf2x16 => {
                let half = |index: usize| from_f64(args[0][index].value(), Scalar::F16);
                [half(0) | half(1) << 16].into_iter().collect()
            }
            UnpackDouble2x32 => [bits[0] & 0xFFFF_FFFF, bits[0] >> 32].into_iter().collect(),
            _ => {
                let floats = self.fold_floats(result, *first, &args)?;
                floats.iter().map(|x| from_f64(x.value(), to)).collect()
            }
        })
    }

    fn fold_floats(self, result: Type, first: Type, args: &[Floats]) -> Option<Floats> {
        let a = &args[0];
        let b = args.get(1).unwrap_or(a);
        let c = args.get(2).unwrap_or(a);
        let single = |i: usize| self.fold_formula(a[i], *b.get(i)?, *c.get(i)?);
        self.vector_formula(first, args)
            .or_else(|| (result == first).then(|| (0..a.len()).map(single).collect())?)
    }

    /// The functions of single floats.
    fn fold_formula(self, a: Float, b: Float, c: Float) -> Option<Float> {
        let at_once = || Some(a.like(self.fold_float(a.value(), b.value(), c.value())?));
        self.scalar_formula(a, b, c).or_else(at_once)
    }

    fn fold_float(self, a: f64, b: f64, c: f64) -> Option<f64> {
        Some(match self {
            Round => a.round_ties_even(),
            FSign if a == 0.0 => 0.0,
            FSign => a.signum(),
            Sin => libm::sin(a),
            Cos => libm::cos(a),
            Tan => libm::tan(a),
            Asin => libm::asin(a),
            Acos => libm::acos(a),
            Atan => libm::atan(a),
            Sinh => libm::sinh(a),
            Cosh => libm::cosh(a),
            Tanh => libm::tanh(a),
            Asinh => libm::asinh(a),
            Acosh => libm::acosh(a),
            Atanh => libm::atanh(a),
            Atan2 => libm::atan2(a, b),
            Pow => libm::pow(a, b),
            Exp => libm::exp(a),
            Log => libm::log(a),
            Exp2 => libm::exp2(a),
            Log2 => libm::log2(a),
            InverseSqrt => a.sqrt().recip(),
            Ldexp => libm::ldexp(a, b as i32),
            FMin | NMin => a.min(b),
            FMax | NMax => a.max(b),
            FClamp | NClamp => a.max(b).min(c),
            Step if b < a => 0.0,
            Step => 1.0,
            _ => return None,
        })
    }

    fn fold_integers(
        self,
        result: Type,
        from: Scalar,
        args: &[(Type, Components)],
    ) -> Option<Components> {
        let to = result.component()?;
        let a = &args[0].1;
        let single = |bits: u64| Some([bits].into_iter().collect());
        let unpack = |field: Scalar, decode: &dyn Fn(u64) -> f64| {
            let part = |index| truncate(a[0] >> (index * field.bits()), field);
            Some((0..result.rows()).map(|index| from_f64(decode(part(index)), to)).collect())
        };
        let signed = |field, scale: f64| move |bits| (to_i64(bits, field) as f64 / scale).max(-1.0);
        match self {
            Any => single(a.contains(&1).into()),
            All => single((!a.contains(&0)).into()),
            PackDouble2x32 => single(a[0] | a[1] << 32),
            UnpackUnorm4x8 => unpack(Scalar::U8, &|bits| bits as f64 / 255.0),
            UnpackUnorm2x16 => unpack(Scalar::U16, &|bits| bits as f64 / 65535.0),
            UnpackSnorm4x8 => unpack(Scalar::I8, &signed(Scalar::I8, 127.0)),
            UnpackSnorm2x16 => unpack(Scalar::I16, &signed(Scalar::I16, 32767.0)),
            UnpackHalf2x16 => unpack(Scalar::U16, &|bits| to_f64(bits, Scalar::F16)),
            _ => (0..a.len())
                .map(|index| {
                    let operand = |(_, bits): &(_, Components)| component(bits, index);
                    let operands = std::array::from_fn(|at| args.get(at).map_or(0, operand));
                    self.fold_component(to, from, operands)
                })
                .collect(),
        }
    }

    fn fold_integer(self, ty: Scalar, [a, b, c, d]: [u64; 4]) -> Option<u64> {
        let signed = |bits| to_i64(bits, ty);
        let highest = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
        let field = |offset: u64, count: u64| {
            (offset.checked_add(count)? <= ty.bits().into())
                .then(|| (((1u128 << count) - 1) << offset) as u64)
        };
        Some(match self {
            SSign => signed(a).signum().cast_unsigned(),
            UClamp => a.max(b).min(c),
            SClamp => signed(a).max(signed(b)).min(signed(c)).cast_unsigned(),
            BitCount => a.count_ones().into(),
            BitReverse => a.reverse_bits() >> (64 - ty.bits()),
            FindILsb => highest(a & a.wrapping_neg()),
            FindUMsb => highest(a),
            FindSMsb => highest((signed(a) ^ signed(a) >> 63).cast_unsigned()),
            BitFieldUExtract => (a & field(b, c)?).unbounded_shr(b as u32),
            BitFieldSExtract if field(b, c)? == 0 => 0,
            BitFieldSExtract => ((a << (64 - b - c)).cast_signed() >> (64 - c)).cast_unsigned(),
            BitFieldInsert => a & !field(c, d)? | b.unbounded_shl(c as u32) & field(c, d)?,
            _ => return None,
        })
    }
}
