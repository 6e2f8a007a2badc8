//! Chooses among the rows of a built-in function, by the types of its arguments.

use raddle_glsl_tables::function::{Builtin, FUNCTIONS, Lowering, Sampling, Special};
use raddle_glsl_tables::scalar::{SCALARS, ScalarName};
use raddle_glsl_tables::signature::{Instance, Parameter, Passing, Pattern};
use raddle_ir::{Scalar, TypeData};

use super::BuiltinCall;
use super::argument::Argument;
use crate::context::Context;
use crate::syntax::{Symbol, Word, rows_from};
use crate::types::{Distance, distance};

/// One overload of a built-in function: a row, with the types that its pattern stands for.
#[derive(Clone, Copy)]
pub(crate) struct Overload {
    pub(super) row: &'static Builtin,
    pub(super) instance: Instance,
}

/// The rows of the built-in function with this name, if there is one.
pub(crate) fn rows_named(cx: &Context, name: Symbol) -> &'static [Builtin] {
    match cx.word(name) {
        Word::Function(first) => rows_from(FUNCTIONS, first, |row| row.name),
        _ => &[],
    }
}

/// Whether a row may need the argument at `index` as a place, and not just its value.
pub(crate) fn takes_place(row: &Builtin, index: usize) -> bool {
    use Special::*;
    match row.lowering {
        Lowering::Atomic(_) => index == 0,
        Lowering::Texture(sampling) => sampling.has(Sampling::SPARSE),
        Lowering::Special(MatrixLoad | MatrixLoadTensor) => index < 2,
        Lowering::Special(MatrixStore | MatrixStoreTensor) => index == 1,
        Lowering::Special(MatrixReduce | MatrixPerElement | MatrixTranspose | SaturatedConvert) => {
            index == 0
        }
        Lowering::Special(TensorRead) => index == 2,
        Lowering::Special(SparseImageLoad | Positions(_)) => true,
        _ => matches!(
            row.overloads.parameters().get(index),
            Some(Parameter { passing: Passing::Out | Passing::Reference, .. })
        ),
    }
}

/// Whether an argument of this row may be the name of a function.
pub(crate) fn takes_callback(row: &Builtin) -> bool {
    use Special::*;
    matches!(row.lowering, Lowering::Special(MatrixLoadTensor | MatrixReduce | MatrixPerElement))
}

impl BuiltinCall<'_, '_> {
    /// The first overload that takes the arguments without converting any.
    pub(crate) fn exact_overload(&self, rows: &'static [Builtin]) -> Option<Overload> {
        for row in rows {
            if let Some(instance) = self.deduce(row)
                && row.overloads.scalars.contains(instance.scalar)
                && self.cx.has_arithmetic(instance.scalar)
                && self.cost(row, instance) == Some(0)
            {
                return Some(Overload { row, instance });
            }
        }
        None
    }

    /// The overload that takes the arguments with the cheapest conversions.
    pub(crate) fn nearest_overload(&self, rows: &'static [Builtin]) -> Option<Overload> {
        let mut best = None;
        let mut best_rank = (u32::MAX, true);
        for row in rows {
            let Some(shape) = self.deduce(row) else { continue };
            for scalar in row.overloads.scalars.iter() {
                let instance = Instance { scalar, ..shape };
                // Among equals, 16-bit floats come last because they lose precision.
                if self.has_type(scalar)
                    && let Some(cost) = self.cost(row, instance)
                    && (cost, scalar == Scalar::F16) < best_rank
                {
                    best = Some(Overload { row, instance });
                    best_rank = (cost, scalar == Scalar::F16);
                }
            }
        }
        best
    }

    /// If the shader has this row for so many arguments, the types that the arguments suggest.
    #[inline]
    fn deduce(&self, row: &Builtin) -> Option<Instance> {
        let fits = row.overloads.parameters().len() == self.rest.len()
            && self.cx.is_available(row.availability);
        fits.then(|| row.overloads.deduce(self.rest.iter().map(Argument::ty)))
    }

    /// Whether the shader has overloads for this component type.
    fn has_type(&self, scalar: Scalar) -> bool {
        let is_named =
            |row: &ScalarName| row.scalar == scalar && self.cx.is_available(&row.availability);
        match scalar {
            Scalar::I64 | Scalar::U64 | Scalar::F64 => SCALARS.iter().any(is_named),
            _ => self.cx.has_arithmetic(scalar),
        }
    }

    /// The sum of the arguments' distances from the parameters, if they all fit.
    fn cost(&self, row: &Builtin, instance: Instance) -> Option<u32> {
        let mut sum = 0;
        for (parameter, argument) in row.overloads.parameters().iter().zip(self.rest) {
            let given = argument.ty();
            let exactly = |fits: bool| fits.then_some(Distance::Exact);
            let distance = match (parameter.pattern.instantiate(instance), parameter.passing) {
                (Some(wanted), Passing::In | Passing::Constant) => distance(self.cx, given, wanted),
                (Some(wanted), Passing::Out) => distance(self.cx, wanted, given),
                (Some(wanted), Passing::Reference) => exactly(given == wanted),
                (None, _) => exactly(matches!(
                    (parameter.pattern, self.types.get(given)),
                    (Pattern::RayQuery, TypeData::RayQuery)
                        | (Pattern::HitObject, TypeData::HitObject)
                        | (Pattern::AccelerationStructure, TypeData::AccelerationStructure)
                )),
            };
            sum += distance? as u32;
        }
        Some(sum)
    }
}
