//! The digits that a `float` constant has lost, which it gets back if it becomes a `double`.
//!
//! By the specification `const double PI = 3.141592653589793;` has the digits of a `float`. With glslc
//! it has them all, and shaders rely on that. So a constant that comes from such a literal has a twin
//! of `double`s, through names, composites and arithmetic, and constants that are equal as `float`s
//! stay equal once they are converted.

use std::num::NonZeroU32;

use raddle_ir::intrinsic::Components;
use raddle_ir::{Op, Scalar, Type, eval};
use smallvec::SmallVec;

use super::Lowerer;
use super::value::{Form, Rvalue};

/// How far, relative to a `float`, its twin may drift by rounding. Beyond that, as after `floor` or a
/// difference that cancels, it would be another number.
const MOST_DRIFT: f64 = 64.0 * f32::EPSILON as f64;

#[derive(Clone, Copy, Debug)]
pub(super) struct DigitsId(NonZeroU32);

/// The twin of a constant.
#[derive(Clone)]
pub(super) enum Digits {
    /// The components of a scalar, vector or matrix, as `double`s.
    Numbers(Components),
    /// The twins of an array's or a struct's parts.
    Parts(Vec<Option<DigitsId>>),
}

impl Lowerer<'_> {
    /// A literal of the syntax tree, where any float has the bits of a `double`.
    #[inline]
    pub(super) fn literal(&mut self, scalar: Scalar, bits: u64) -> Rvalue {
        if !scalar.is_float() {
            return Rvalue::scalar(scalar, bits);
        }
        let value = Rvalue::scalar(scalar, eval::from_f64(f64::from_bits(bits), scalar));
        if !self.tree.has_doubles || scalar != Scalar::F32 {
            return value;
        }
        Rvalue { digits: self.twin(value, Components::from_elem(bits, 1)), ..value }
    }

    /// `value` as `double`s, if it has digits to get back.
    pub(super) fn with_all_digits(&mut self, value: Rvalue) -> Option<Rvalue> {
        let numbers = self.as_doubles(value).filter(|_| value.digits.is_some())?;
        Some(self.join_components(widened(value.ty), &numbers))
    }

    /// The twin of the constant `result`, which `op` has made from `args`.
    pub(super) fn fold_digits(
        &mut self,
        op: Op,
        args: &[Rvalue],
        result: Rvalue,
    ) -> Option<DigitsId> {
        if !result.is_known() || args.iter().all(|arg| arg.digits.is_none()) {
            return None;
        }
        let numbers = match (op, args) {
            (Op::Construct, _) if result.ty.component().is_none() => {
                return self.add_digits(Digits::Parts(args.iter().map(|arg| arg.digits).collect()));
            }
            (Op::Extract, &[whole, Rvalue { form: Form::Bits(index), .. }]) => {
                match self.digits(whole.digits?) {
                    Digits::Parts(parts) => return *parts.get(index as usize)?,
                    Digits::Numbers(numbers) => {
                        numbers.chunks(result.ty.rows() as usize).nth(index as usize)?.into()
                    }
                }
            }
            _ if result.ty.component() != Some(Scalar::F32) => return None,
            (Op::Construct, _) => {
                let each = args.iter().map(|&arg| self.as_doubles(arg));
                each.collect::<Option<SmallVec<[_; 4]>>>()?.into_iter().flatten().collect()
            }
            _ => {
                let operands =
                    args.iter().map(|&arg| Some((widened(arg.ty), self.as_doubles(arg)?)));
                op.fold(widened(result.ty), &operands.collect::<Option<SmallVec<[_; 3]>>>()?)?
            }
        };
        self.twin(result, numbers)
    }

    /// The components of a known value, with each `float` as a `double`.
    fn as_doubles(&self, value: Rvalue) -> Option<Components> {
        let own = self.components(value)?;
        Some(match value.digits.map(|id| self.digits(id)) {
            Some(Digits::Numbers(numbers)) => numbers.clone(),
            _ if value.ty.component() != Some(Scalar::F32) => own,
            _ => own.iter().map(|&bits| eval::to_f64(bits, Scalar::F32).to_bits()).collect(),
        })
    }

    /// Keeps `numbers` as the twin of `value`, if they are the same numbers with more digits.
    fn twin(&mut self, value: Rvalue, numbers: Components) -> Option<DigitsId> {
        let own =
            self.as_doubles(Rvalue { digits: None, ..value }).filter(|own| *own != numbers)?;
        let is_near = |(&own, &twin): (&u64, &u64)| {
            let (own, twin) = (f64::from_bits(own), f64::from_bits(twin));
            // A literal such as 1e-300 or 1e300 is beyond a `float` altogether.
            twin as f32 == own as f32 || (twin - own).abs() <= MOST_DRIFT * own.abs()
        };
        own.iter().zip(&numbers).all(is_near).then(|| self.add_digits(Digits::Numbers(numbers)))?
    }

    fn add_digits(&mut self, digits: Digits) -> Option<DigitsId> {
        self.digits.push(digits);
        NonZeroU32::new(self.digits.len() as u32).map(DigitsId)
    }

    fn digits(&self, id: DigitsId) -> &Digits {
        &self.digits[id.0.get() as usize - 1]
    }
}

fn widened(ty: Type) -> Type {
    if ty.component() == Some(Scalar::F32) { ty.with_component(Scalar::F64) } else { ty }
}
