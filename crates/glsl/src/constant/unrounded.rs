//! Keeps the digits that a `float` constant loses, in case it is converted to `double`.
//!
//! By the specification, `const double PI = 3.141592653589793;` has only the digits of a `float`,
//! because the literal has no suffix. With glslc it has all of them, and shaders rely on that. So
//! a constant that comes from such a literal also carries its unrounded value in `double`s, through
//! names, composites and arithmetic. This is done only in shaders that mention `double`.

use std::num::NonZeroU32;

use raddle_ir::intrinsic::Components;
use raddle_ir::{Op, Scalar, Type, eval};

use super::Constants;
use crate::context::Context;
use crate::value::{Form, Rvalue, UnroundedId};

/// How far the unrounded value may drift from the `float`, relative to its size. Beyond that, as
/// after `floor` or a difference that cancels, it is a different number and is dropped.
const MOST_DRIFT: f64 = 64.0 * f32::EPSILON as f64;

#[derive(Clone)]
pub(super) enum Unrounded {
    /// The components of a scalar, vector or matrix, as `double`s.
    Numbers(Components),
    /// The unrounded values of the parts of an array or struct.
    Parts(Vec<Option<UnroundedId>>),
}

impl Constants {
    /// The value of a literal in the syntax tree, where every float has the bits of a `double`.
    #[inline]
    pub(crate) fn literal(&mut self, cx: &Context, scalar: Scalar, bits: u64) -> Rvalue {
        if !scalar.is_float() {
            return Rvalue::scalar(scalar, bits);
        }
        let mut value = Rvalue::scalar(scalar, eval::from_f64(f64::from_bits(bits), scalar));
        if cx.tree.has_doubles && scalar == Scalar::F32 {
            value.unrounded = self.keep_if_close(value, &[bits]);
        }
        value
    }

    /// `value` converted to `double`s, if it has digits to get back.
    pub(crate) fn widen_unrounded(&mut self, value: Rvalue) -> Option<Rvalue> {
        value.unrounded?;
        let numbers = self.as_doubles(value)?;
        Some(self.numeric(widened(value.ty), &numbers))
    }

    /// Repeats in double precision the operation that made the constant `result` from `args`.
    pub(crate) fn fold_unrounded(
        &mut self,
        op: Op,
        args: &[Rvalue],
        result: Rvalue,
    ) -> Option<UnroundedId> {
        if !result.is_known() || args.iter().all(|arg| arg.unrounded.is_none()) {
            return None;
        }
        let numbers = match (op, args) {
            (Op::Construct, _) if result.ty.component().is_none() => {
                return self.keep(Unrounded::Parts(args.iter().map(|arg| arg.unrounded).collect()));
            }
            (Op::Extract, &[whole, Rvalue { form: Form::Bits(index), .. }]) => {
                match self.kept(whole.unrounded?) {
                    Unrounded::Parts(parts) => return *parts.get(index as usize)?,
                    Unrounded::Numbers(numbers) => Components::from_slice(
                        numbers.chunks(result.ty.rows() as usize).nth(index as usize)?,
                    ),
                }
            }
            _ if result.ty.component() != Some(Scalar::F32) => return None,
            (Op::Construct, _) => {
                let mut numbers = Vec::new();
                for &arg in args {
                    numbers.extend_from_slice(&self.as_doubles(arg)?);
                }
                Components::from_slice(&numbers)
            }
            _ => {
                let mut operands = Vec::with_capacity(args.len());
                for &arg in args {
                    operands.push((widened(arg.ty), self.as_doubles(arg)?));
                }
                op.fold(widened(result.ty), &operands)?
            }
        };
        self.keep_if_close(result, &numbers)
    }

    /// The components of a known value, with each `float` as a `double`.
    fn as_doubles(&self, value: Rvalue) -> Option<Components> {
        let mut components = self.components(value)?;
        if let Some(Unrounded::Numbers(numbers)) = value.unrounded.map(|id| self.kept(id)) {
            return Some(Components::from_slice(numbers));
        }
        if value.ty.component() == Some(Scalar::F32) {
            for bits in &mut components {
                *bits = eval::to_f64(*bits, Scalar::F32).to_bits();
            }
        }
        Some(components)
    }

    /// Records `numbers` as the unrounded form of `value`, if they are that value with more digits.
    fn keep_if_close(&mut self, value: Rvalue, numbers: &[u64]) -> Option<UnroundedId> {
        let rounded = self.as_doubles(Rvalue { unrounded: None, ..value })?;
        let is_close = |(&rounded, &unrounded): (&u64, &u64)| {
            let rounded = f64::from_bits(rounded);
            let unrounded = f64::from_bits(unrounded);
            // The first test is for a literal such as 1e-300 or 1e300, which no `float` is near.
            unrounded as f32 == rounded as f32
                || (unrounded - rounded).abs() <= MOST_DRIFT * rounded.abs()
        };
        if *rounded == *numbers || !rounded.iter().zip(numbers).all(is_close) {
            return None;
        }
        self.keep(Unrounded::Numbers(Components::from_slice(numbers)))
    }

    fn keep(&mut self, unrounded: Unrounded) -> Option<UnroundedId> {
        self.unrounded.push(unrounded);
        NonZeroU32::new(self.unrounded.len() as u32).map(UnroundedId)
    }

    fn kept(&self, id: UnroundedId) -> &Unrounded {
        &self.unrounded[id.0.get() as usize - 1]
    }
}

fn widened(ty: Type) -> Type {
    if ty.component() == Some(Scalar::F32) { ty.with_component(Scalar::F64) } else { ty }
}
