//! Arithmetic, and the intrinsics that are functions of their operands.
//!
//! What works component by component takes a step for each. So do the products of vectors and matrices,
//! which are too common to leave to the constant folder. They add in its order, and never fuse.

use raddle_ir::eval::{from_f64, to_f64, truncate};
use raddle_ir::spirv::{Decoration, FPRoundingMode};
use raddle_ir::{Alu, Intrinsic, Op, Scalar, Type, Value};

use super::{Call, Decoder, Registers, Result};
use crate::arithmetic::{self, saturate, widen};
use crate::program::{Fold, Register, ScalarFunction, Step};

impl Decoder<'_, '_> {
    /// Computes one scalar. `operand` is the type of the first operand.
    pub(super) fn alu(
        &mut self,
        alu: Alu,
        result: Scalar,
        operand: Scalar,
        operands: &[Register],
    ) -> Register {
        let Some(function) = arithmetic::vector_function(alu, result, operand) else {
            let function =
                move |[a, b, c, _]: [u64; 4]| arithmetic::alu(alu, result, operand, [a, b, c]);
            return self.map(operands, function);
        };
        let result = self.unit.register();
        self.emit(Step::Vector { function, result, operands: padded(operands) });
        result
    }

    /// Computes one scalar from the bits of up to four.
    pub(super) fn map(
        &mut self,
        operands: &[Register],
        function: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static,
    ) -> Register {
        self.apply(operands, Box::new(function))
    }

    fn apply(&mut self, operands: &[Register], function: ScalarFunction) -> Register {
        let result = self.unit.register();
        self.emit(Step::Scalar { function, result, operands: padded(operands) });
        result
    }

    /// Calls `compute` with the operands of each component. A scalar operand serves all components.
    fn each_component(
        &mut self,
        args: &[Value],
        compute: &dyn Fn(&mut Self, &[Register]) -> Register,
    ) -> Result<Vec<Register>> {
        let operands = args.iter().map(|&arg| self.value(arg)).collect::<Result<Vec<_>>>()?;
        let count = operands.iter().map(|operand| operand.len()).max().unwrap_or(0);
        let component = |index: usize| {
            let pick = |operand: &Registers| operand[index.min(operand.len() - 1)];
            compute(self, &operands.iter().map(pick).collect::<Vec<_>>())
        };
        Ok((0..count).map(component).collect())
    }

    pub(super) fn arithmetic(&mut self, inst: Value, alu: Alu) -> Result<Vec<Register>> {
        let args = self.function.args(inst);
        let (ty, first) = (self.function[inst].ty, self.function[args[0]].ty);
        if alu == Alu::Select {
            return self.each_component(args, &|it, operands| {
                it.alu(alu, Scalar::U64, Scalar::Bool, operands)
            });
        }
        // The only other type that arithmetic takes is a cooperative matrix, which has no shape.
        self.unit.shape(ty)?;
        self.unit.shape(first)?;
        let [ty, first] = [ty, first].map(|ty| self.numeric(ty).expect("it is verified"));
        let [to, from] = [ty, first].map(|ty| ty.component().expect("it is a number"));

        let annotations = self.function.value_annotations.get(&inst);
        let rounding = annotations.and_then(|it| it.word(Decoration::FPRoundingMode));
        match (alu, rounding.and_then(FPRoundingMode::from_u32)) {
            (Alu::Bitcast, _) if to.bits() == from.bits() => self.concatenate(args),
            (Alu::Bitcast, _) => self.fold(Op::Alu(alu), ty, args),
            (Alu::FConvert, Some(mode)) => self.each_component(args, &|it, operands| {
                it.map(operands, move |[a, ..]| arithmetic::round(to_f64(a, from), to, mode))
            }),
            _ => self.each_component(args, &|it, operands| it.alu(alu, to, from, operands)),
        }
    }

    fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Result<Vec<Register>> {
        let mut operands = Vec::new();
        for &arg in args {
            let ty = self.numeric(self.function[arg].ty).expect("it is verified");
            operands.push((ty, self.value(arg)?[..].into()));
        }
        let results = self.unit.registers(ty)?;
        self.emit(Step::Fold(Box::new(Fold { op, ty, operands, results: results[..].into() })));
        Ok(results.to_vec())
    }

    pub(super) fn arithmetic_intrinsic(&mut self, call: Call<'_>) -> Result<Option<Vec<Register>>> {
        use Intrinsic::*;
        let Call { intrinsic, ty, args } = call;
        Ok(Some(match intrinsic {
            CopyLogical | ExpectKHR => self.value(call.arg(0)?)?.to_vec(),
            CompositeConstructReplicateEXT => {
                let count = self.unit.spend_on(ty)?;
                self.value(args[0])?.iter().copied().cycle().take(count).collect()
            }

            Round | FSign | SSign | Fract | Radians | Degrees | Sin | Cos | Tan | Asin | Acos
            | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Atan2 | Pow | Exp | Log
            | Exp2 | Log2 | InverseSqrt | FMod | FMin | FMax | FClamp | UClamp | SClamp | NMin
            | NMax | NClamp | FMix | Step | SmoothStep | BitFieldInsert | BitFieldSExtract
            | BitFieldUExtract | BitReverse | BitCount | FindILsb | FindSMsb | FindUMsb => {
                let (to, (from, _)) = (call.result()?, self.components(call, 0, |_| true)?);
                self.each_component(args, &|it, operands| {
                    it.apply(operands, arithmetic::component(intrinsic, to, from))
                })?
            }
            Any | All | IsNan | IsInf | Ldexp | Length | Distance | Cross | Normalize
            | FaceForward | Reflect | Refract | Transpose | Determinant | MatrixInverse
            | PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16
            | PackDouble2x32 | UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16
            | UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackDouble2x32 => {
                self.fold(Op::Intrinsic(intrinsic), ty, args)?
            }

            VectorTimesScalar | MatrixTimesScalar | FmaKHR => {
                let scalar = call.result()?;
                let alu = if intrinsic == FmaKHR { Alu::Fma } else { Alu::FMul };
                self.each_component(args, &|it, operands| it.alu(alu, scalar, scalar, operands))?
            }
            Dot | VectorTimesMatrix => self.product(call, 1)?,
            MatrixTimesVector | MatrixTimesMatrix | OuterProduct => {
                self.product(call, ty.rows() as usize)?
            }

            FRem => self.floats(call, 2, |a, b, ty| from_f64(libm::fmod(a, b), ty))?,
            QuantizeToF16 => {
                self.floats(call, 1, |a, _, ty| from_f64(arithmetic::quantize(a), ty))?
            }
            FOrdNotEqual => self
                .floats(call, 2, |a, b, _| a.partial_cmp(&b).is_some_and(|it| it.is_ne()).into())?,
            FUnordEqual => self.floats(call, 2, |a, b, _| unordered_or(a, b, a == b))?,
            FUnordLessThan => self.floats(call, 2, |a, b, _| unordered_or(a, b, a < b))?,
            FUnordGreaterThan => self.floats(call, 2, |a, b, _| unordered_or(a, b, a > b))?,
            FUnordLessThanEqual => self.floats(call, 2, |a, b, _| unordered_or(a, b, a <= b))?,
            FUnordGreaterThanEqual => self.floats(call, 2, |a, b, _| unordered_or(a, b, a >= b))?,
            Modf | ModfStruct | Frexp | FrexpStruct => self.split_float(call)?,

            IAddCarry => self.extended(call, false, i128::wrapping_add)?,
            ISubBorrow => self.extended(call, false, i128::wrapping_sub)?,
            UMulExtended => self.extended(call, false, i128::wrapping_mul)?,
            SMulExtended => self.extended(call, true, i128::wrapping_mul)?,
            SDot | SDotAccSat => vec![self.integer_dot(call, [true, true])?],
            UDot | UDotAccSat => vec![self.integer_dot(call, [false, false])?],
            SUDot | SUDotAccSat => vec![self.integer_dot(call, [true, false])?],
            _ => return Ok(None),
        }))
    }

    /// The product of a matrix with so many rows and one that has as many rows as that has columns.
    fn product(&mut self, call: Call<'_>, rows: usize) -> Result<Vec<Register>> {
        let scalar = call.result()?;
        let (a, b) = (self.value(call.args[0])?, self.value(call.args[1])?);
        let mut entries = Vec::new();
        for column in b.chunks(a.len() / rows) {
            for row in 0..rows {
                let mut sum = None;
                for (&x, &y) in a[row..].iter().step_by(rows).zip(column) {
                    let term = self.alu(Alu::FMul, scalar, scalar, &[x, y]);
                    sum = Some(
                        sum.map_or(term, |sum| self.alu(Alu::FAdd, scalar, scalar, &[sum, term])),
                    );
                }
                entries.extend(sum);
            }
        }
        Ok(entries)
    }

    /// Applies a function to each component of the first `count` operands, which are floats.
    fn floats(
        &mut self,
        call: Call<'_>,
        count: usize,
        function: fn(f64, f64, Scalar) -> u64,
    ) -> Result<Vec<Register>> {
        let (ty, _) = self.components(call, 0, Scalar::is_float)?;
        self.components(call, count - 1, Scalar::is_float)?;
        self.each_component(&call.args[..count], &|it, operands| {
            it.map(operands, move |[a, b, ..]| function(to_f64(a, ty), to_f64(b, ty), ty))
        })
    }

    /// `modf` and `frexp`, whose second result is either stored or a member of a struct.
    fn split_float(&mut self, call: Call<'_>) -> Result<Vec<Register>> {
        use Intrinsic::*;
        let is_stored = matches!(call.intrinsic, Modf | Frexp);
        let (first, second) = if matches!(call.intrinsic, Modf | ModfStruct) {
            let fractions = self.floats(call, 1, |a, _, ty| from_f64(libm::modf(a).0, ty))?;
            (fractions, self.floats(call, 1, |a, _, ty| from_f64(a.trunc(), ty))?)
        } else {
            let types = &self.unit.module.types;
            let ty = match is_stored {
                true => types.pointee(self.function[call.arg(1)?].ty),
                false => types.part(call.ty, Some(1)),
            };
            let integer = ty.and_then(Type::component).ok_or_else(|| call.malformed())?;
            let exponents = self.floats(call, 1, |a, _, _| libm::frexp(a).1 as u64)?;
            let narrow = |wide| self.alu(Alu::UConvert, integer, Scalar::U64, &[wide]);
            let exponents = exponents.into_iter().map(narrow).collect();
            (self.floats(call, 1, |a, _, ty| from_f64(libm::frexp(a).0, ty))?, exponents)
        };
        if is_stored {
            let place = self.place(call.arg(1)?)?;
            self.store(&place, &second)?;
        }
        Ok([first, second].concat())
    }

    /// The lower halves of an operation at twice the width, and then the upper halves.
    fn extended(
        &mut self,
        call: Call<'_>,
        is_signed: bool,
        operation: fn(i128, i128) -> i128,
    ) -> Result<Vec<Register>> {
        let (ty, _) = self.components(call, 0, Scalar::is_int)?;
        self.components(call, 1, Scalar::is_int)?;
        let wide =
            move |[a, b, ..]: [u64; 4]| operation(widen(a, ty, is_signed), widen(b, ty, is_signed));
        // The upper half of a difference is all ones, but the borrow is 1.
        let kept = if call.intrinsic == Intrinsic::ISubBorrow { Scalar::Bool } else { ty };
        let mut half = |shift: u32, ty: Scalar| {
            self.each_component(&call.args[..2], &|it, operands| {
                it.map(operands, move |bits| truncate((wide(bits) >> shift) as u64, ty))
            })
        };
        Ok([half(0, ty)?, half(ty.bits(), kept)?].concat())
    }

    fn integer_dot(&mut self, call: Call<'_>, are_signed: [bool; 2]) -> Result<Register> {
        use Intrinsic::{SDotAccSat, SUDotAccSat, UDotAccSat};
        let result = call.result()?;
        let (ty, a) = self.components(call, 0, Scalar::is_int)?;
        let (_, b) = self.components(call, 1, Scalar::is_int)?;
        // A scalar operand is four packed bytes.
        let (ty, packed) = if a.len() == 1 { (Scalar::U8, 4) } else { (ty, 1) };
        let mut sum = Register::ZERO;
        for (&a, &b) in a.iter().zip(b.iter()) {
            sum = self.map(&[sum, a, b], move |[sum, a, b, _]| {
                (0..packed).fold(sum, |sum, index| {
                    let part = |bits: u64, sign| widen(truncate(bits >> (8 * index), ty), ty, sign);
                    let term = part(a, are_signed[0]).wrapping_mul(part(b, are_signed[1]));
                    sum.wrapping_add(term as u64)
                })
            });
        }
        if !matches!(call.intrinsic, SDotAccSat | UDotAccSat | SUDotAccSat) {
            return Ok(self.alu(Alu::UConvert, result, Scalar::U64, &[sum]));
        }
        let (accumulator, is_signed) = (self.scalar(call, 2)?, are_signed[0]);
        Ok(self.map(&[sum, accumulator], move |[sum, accumulator, ..]| {
            let total = widen(sum, Scalar::U64, is_signed) + widen(accumulator, result, is_signed);
            saturate(total, result, is_signed)
        }))
    }
}

fn unordered_or(a: f64, b: f64, holds: bool) -> u64 {
    (holds || a.is_nan() || b.is_nan()).into()
}

/// The first `N` of `registers`, with zeros for those that it lacks.
pub(super) fn padded<const N: usize>(registers: &[Register]) -> [Register; N] {
    std::array::from_fn(|index| registers.get(index).copied().unwrap_or(Register::ZERO))
}
